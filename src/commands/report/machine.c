// SPDX-License-Identifier: MIT
#include "commands/report/machine.h"

size_t machine_shortages(const struct report *report, enum shortage_kind kinds[SHORTAGE_KINDS])
{
	const struct shortage *of = report->pressure.of;
	size_t count = 0;

	for (enum shortage_kind kind = 0; kind < SHORTAGE_KINDS; kind++) {
		size_t at = count;

		if (!of[kind].periods)
			continue;
		for (count++; at && of[kinds[at - 1]].total_us < of[kind].total_us; at--)
			kinds[at] = kinds[at - 1];
		kinds[at] = kind;
	}
	return count;
}

static void add_share(struct phrase *phrase, const struct period *period,
		      enum machine_measure_id id, const char *before, const char *after)
{
	double share = period_share(period, id);

	if (share >= 0)
		phrase_add(phrase, "; %s %.0f%% of %s", before, share * 100, after);
}

static void add_evidence(struct phrase *phrase, const struct period *period,
			 enum shortage_kind kind)
{
	if (kind == SHORT_OF_MEMORY) {
		phrase_add(phrase, "; %s of %s in use",
			   fmt_size(period->machine[MACHINE_MEM_USED]).text,
			   fmt_size(period->machine[MACHINE_MEM_TOTAL]).text);
		add_share(phrase, period, MACHINE_PRESSURE_MEMORY, "tasks stalled", "the time");
	} else if (kind == SHORT_OF_STEAL) {
		add_share(phrase, period, MACHINE_STEAL, "the hypervisor took", "the CPUs' time");
	} else if (kind == SHORT_OF_IO && known(period->machine[MACHINE_PRESSURE_IO])) {
		add_share(phrase, period, MACHINE_PRESSURE_IO, "tasks stalled", "the time");
	} else if (kind == SHORT_OF_IO) {
		add_share(phrase, period, MACHINE_IOWAIT, "iowait was", "the CPUs' time");
	}
}

struct phrase fmt_shortage(const struct report *report, enum shortage_kind kind)
{
	static const char *const titles[SHORTAGE_KINDS] = { "Short of memory",
							    "Slowed by steal time", "CPU-bound",
							    "I/O-bound" };
	const struct shortage *shortage = &report->pressure.of[kind];
	const struct period *period = &shortage->longest;
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%s from %s to %s", titles[kind],
		   fmt_time(report_coverage(report), period->from_us).text,
		   fmt_time(report_coverage(report), period->to_us).text);
	add_evidence(&phrase, period, kind);
	if (shortage->program && kind == SHORT_OF_MEMORY)
		phrase_add(&phrase, "; %.256s held %s", shortage->program,
			   fmt_size(shortage->amount).text);
	else if (shortage->program && kind == SHORT_OF_IO)
		phrase_add(&phrase, "; %.256s read and wrote %s", shortage->program,
			   fmt_bytes(shortage->amount).text);
	else if (shortage->program)
		phrase_add(&phrase, "; %.256s waited %s", shortage->program,
			   fmt_cpu(shortage->amount).text);
	if (shortage->periods > 1)
		phrase_add(&phrase, ". That is the longest of %s, %s in all",
			   fmt_counted(shortage->periods, "stretch").text,
			   fmt_duration(shortage->total_us).text);
	phrase_add(&phrase, ".");
	return phrase;
}

struct phrase fmt_audit(const struct report *report)
{
	int64_t rest_ns = report_unattributed_ns(report);
	int64_t busy_ns = report->resources.machine->total[MACHINE_BUSY];
	struct phrase phrase = { "" };

	if (!known(rest_ns))
		return phrase;
	phrase_add(&phrase, "The machine was busy for %s, and all processes account for %s",
		   fmt_cpu(busy_ns).text, fmt_cpu(report->attributed_ns).text);
	if (rest_ns)
		phrase_add(&phrase, "; that leaves %s (%.0f%%) for %s.", fmt_cpu(rest_ns).text,
			   100 * (double)rest_ns / (double)busy_ns,
			   coverage_all(report_coverage(report)) & HAS_KTHREADS
				   ? "interrupts"
				   : "the kernel's threads and interrupts");
	else
		phrase_add(&phrase, "; nothing is left over.");
	return phrase;
}

static void write_shortage(struct json *json, const struct report *report, enum shortage_kind kind)
{
	const struct wall_clock *clock = &report_coverage(report)->source->clock;
	const struct shortage *shortage = &report->pressure.of[kind];

	json_open(json, NULL, '{');
	json_text(json, "resource", shortage_names[kind]);
	json_fixed(json, "start_time", wall_clock_us(clock, shortage->longest.from_us), 6);
	json_fixed(json, "end_time", wall_clock_us(clock, shortage->longest.to_us), 6);
	json_text(json, "program", shortage->program);
	json_integer(json, "stretches", shortage->periods);
	json_fixed(json, "seconds", shortage->total_us, 6);
	json_text(json, "message", fmt_shortage(report, kind).text);
	json_close(json, '}');
}

static void write_totals(struct json *json, const struct resource *resource)
{
	const struct row_kind_info *kind = &row_kinds[resource->kind];

	for (size_t i = 0; i < kind->measure_count; i++) {
		const struct measure *measure = &kind->measures[i];
		bool peak = measure->kind == MEASURE_GAUGE && !measure->is_capacity;
		struct word key;

		snprintf(key.text, sizeof(key.text), "%s%s", peak ? "peak_" : "", measure->key);
		json_fixed(json, key.text, resource->total[i], unit_decimals(measure->unit));
	}
}

void resources_json(struct json *json, const struct resources *resources)
{
	for (enum row_kind kind = 0; kind < ROW_KINDS; kind++) {
		if (!row_kinds[kind].json_key)
			continue;
		json_open(json, row_kinds[kind].json_key, '[');
		for_each_resource (resource, resources, kind) {
			json_open(json, NULL, '{');
			json_text(json, "name", resource->name);
			write_totals(json, resource);
			json_close(json, '}');
		}
		json_close(json, ']');
	}
}

void machine_json(struct json *json, const struct report *report)
{
	int64_t rest_ns = report_unattributed_ns(report);
	enum shortage_kind kinds[SHORTAGE_KINDS];
	size_t count = machine_shortages(report, kinds);

	if (!report->resources.machine->rows) {
		json_text(json, "machine", NULL);
		return;
	}
	json_open(json, "machine", '{');
	json_integer(json, "cpus", report->resources.machine->cpus);
	write_totals(json, report->resources.machine);
	json_fixed(json, "attributed_seconds", known(rest_ns) ? report->attributed_ns : UNKNOWN, 9);
	json_fixed(json, "unattributed_seconds", rest_ns, 9);
	json_open(json, "scarce", '[');
	for (size_t i = 0; i < count; i++)
		write_shortage(json, report, kinds[i]);
	json_close(json, ']');
	json_close(json, '}');
}
