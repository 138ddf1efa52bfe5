// SPDX-License-Identifier: MIT
#include "view/machine.h"

size_t machine_scarce(const struct report *report, enum resource scarce[RESOURCES])
{
	const struct shortage *of = report->scarcity.of;
	size_t count = 0;

	for (enum resource resource = 0; resource < RESOURCES; resource++) {
		size_t at = count;

		if (!of[resource].stretches)
			continue;
		for (count++; at && of[scarce[at - 1]].total_us < of[resource].total_us; at--)
			scarce[at] = scarce[at - 1];
		scarce[at] = resource;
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

static void add_evidence(struct phrase *phrase, const struct period *period, enum resource resource)
{
	if (resource == RESOURCE_MEMORY) {
		phrase_add(phrase, "; %s of %s in use",
			   fmt_size(period->machine[MACHINE_MEM_USED]).text,
			   fmt_size(period->machine[MACHINE_MEM_TOTAL]).text);
		add_share(phrase, period, MACHINE_PRESSURE_MEMORY, "tasks stalled", "the time");
	} else if (resource == RESOURCE_STEAL) {
		add_share(phrase, period, MACHINE_STEAL, "the hypervisor took", "the CPUs' time");
	} else if (resource == RESOURCE_IO && known(period->machine[MACHINE_PRESSURE_IO])) {
		add_share(phrase, period, MACHINE_PRESSURE_IO, "tasks stalled", "the time");
	} else if (resource == RESOURCE_IO) {
		add_share(phrase, period, MACHINE_IOWAIT, "iowait was", "the CPUs' time");
	}
}

struct phrase fmt_shortage(const struct report *report, enum resource resource)
{
	static const char *const titles[RESOURCES] = { "Short of memory", "Slowed by steal time",
						       "CPU-bound", "I/O-bound" };
	const struct shortage *shortage = &report->scarcity.of[resource];
	const struct period *period = &shortage->longest;
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%s from %s to %s", titles[resource],
		   fmt_time(report_coverage(report), period->from_us).text,
		   fmt_time(report_coverage(report), period->to_us).text);
	add_evidence(&phrase, period, resource);
	if (shortage->program && resource == RESOURCE_MEMORY)
		phrase_add(&phrase, "; %.256s held %s", shortage->program,
			   fmt_size(shortage->amount).text);
	else if (shortage->program && resource == RESOURCE_IO)
		phrase_add(&phrase, "; %.256s read and wrote %s", shortage->program,
			   fmt_bytes(shortage->amount).text);
	else if (shortage->program)
		phrase_add(&phrase, "; %.256s waited %s", shortage->program,
			   fmt_cpu(shortage->amount).text);
	if (shortage->stretches > 1)
		phrase_add(&phrase, ". That is the longest of %s, %s in all",
			   fmt_counted(shortage->stretches, "stretch").text,
			   fmt_duration(shortage->total_us).text);
	phrase_add(&phrase, ".");
	return phrase;
}

struct phrase fmt_audit(const struct report *report)
{
	int64_t rest_ns = report_unattributed_ns(report);
	int64_t busy_ns = report->machine.total[MACHINE_BUSY];
	struct phrase phrase = { "" };

	if (!known(rest_ns))
		return phrase;
	phrase_add(&phrase, "The machine was busy for %s, and all processes account for %s",
		   fmt_cpu(busy_ns).text, fmt_cpu(report->attributed_ns).text);
	if (rest_ns)
		phrase_add(&phrase, "; that leaves %s (%.0f%%) for %s.", fmt_cpu(rest_ns).text,
			   100 * (double)rest_ns / (double)busy_ns,
			   report->has & HAS_KTHREADS ? "interrupts"
						      : "the kernel's threads and interrupts");
	else
		phrase_add(&phrase, "; nothing is left over.");
	return phrase;
}

static void write_shortage(struct json *json, const struct report *report, enum resource resource)
{
	const struct wall_clock *clock = &report_coverage(report)->source->clock;
	const struct shortage *shortage = &report->scarcity.of[resource];

	json_open(json, NULL, '{');
	json_text(json, "resource", resource_names[resource]);
	json_fixed(json, "start_time", wall_clock_us(clock, shortage->longest.from_us), 6);
	json_fixed(json, "end_time", wall_clock_us(clock, shortage->longest.to_us), 6);
	json_text(json, "program", shortage->program);
	json_integer(json, "stretches", shortage->stretches);
	json_fixed(json, "seconds", shortage->total_us, 6);
	json_text(json, "message", fmt_shortage(report, resource).text);
	json_close(json, '}');
}

void machine_json(struct json *json, const struct report *report)
{
	int64_t rest_ns = report_unattributed_ns(report);
	enum resource scarce[RESOURCES];
	size_t count = machine_scarce(report, scarce);

	if (!report->machine.rows) {
		json_text(json, "machine", NULL);
		return;
	}
	json_open(json, "machine", '{');
	json_integer(json, "cpus", report->machine.cpus);
	for_each_machine_measure (id) {
		const struct measure *measure = &machine_measures[id];
		bool peak = measure->kind == MEASURE_GAUGE && id != MACHINE_MEM_TOTAL;
		struct word key;

		snprintf(key.text, sizeof(key.text), "%s%s", peak ? "peak_" : "", measure->key);
		json_fixed(json, key.text, report->machine.total[id], unit_decimals(measure->unit));
	}
	json_fixed(json, "attributed_seconds", known(rest_ns) ? report->attributed_ns : UNKNOWN, 9);
	json_fixed(json, "unattributed_seconds", rest_ns, 9);
	json_open(json, "scarce", '[');
	for (size_t i = 0; i < count; i++)
		write_shortage(json, report, scarce[i]);
	json_close(json, ']');
	json_close(json, '}');
}
