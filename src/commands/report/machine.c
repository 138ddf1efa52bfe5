// SPDX-License-Identifier: MIT
#include "commands/report/machine.h"

#include "text/resources.h"

size_t machine_shortages(const struct report *report, enum shortage_kind kinds[SHORTAGE_KINDS])
{
	const struct shortage *of = report->pressure.of;
	size_t count = 0;

	for (enum shortage_kind kind = 0; kind < SHORTAGE_KINDS; kind++) {
		size_t at = count;

		if (!of[kind].periods)
			continue;
		for (count++; at && kinds[at - 1] != SHORT_OF_MEMORY &&
			      of[kinds[at - 1]].total_us < of[kind].total_us;
		     at--)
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

static void add_user(struct phrase *phrase, const struct program_use *user, enum shortage_kind kind)
{
	phrase_add(phrase, "; %.256s ", user->program);
	if (kind == SHORT_OF_MEMORY)
		phrase_add(phrase, "held %s", fmt_size(user->held_kb).text);
	else if (kind == SHORT_OF_CPU)
		phrase_add(phrase, "used %s", fmt_cpu(user->cpu_ns).text);
	else if (user->read_bytes && user->dirtied_bytes)
		phrase_add(phrase, "read %s and dirtied %s", fmt_bytes(user->read_bytes).text,
			   fmt_bytes(user->dirtied_bytes).text);
	else
		phrase_add(phrase, "%s %s", user->read_bytes ? "read" : "dirtied",
			   fmt_bytes(MAX(user->read_bytes, user->dirtied_bytes)).text);
}

static void add_blame(struct phrase *phrase, const struct period *period, const struct blame *blame,
		      enum shortage_kind kind)
{
	if (blame->disk)
		phrase_add(phrase, "; %s",
			   fmt_disk(blame->disk->name, blame->disk->amount, period->us).text);
	else if (kind == SHORT_OF_IO && period->has_disks)
		phrase_add(phrase, "; no disk was busy");
	if (blame->is_outside)
		phrase_add(phrase, "; most of the load is not in the recording");
	if (blame->user)
		add_user(phrase, blame->user, kind);
	if (blame->waiter && blame->waiter == blame->user)
		phrase_add(phrase, " and waited %s", fmt_cpu(blame->waiter->wait_ns).text);
	else if (blame->waiter)
		phrase_add(phrase, "; %.256s waited %s", blame->waiter->program,
			   fmt_cpu(blame->waiter->wait_ns).text);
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
	add_blame(&phrase, period, &shortage->blame, kind);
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
	const struct blame *blame = &shortage->blame;
	const struct program_use *named =
		kind == SHORT_OF_CPU || kind == SHORT_OF_STEAL ? blame->waiter : blame->user;

	json_open(json, NULL, '{');
	json_text(json, "resource", shortage_names[kind]);
	json_fixed(json, "start_time", wall_clock_us(clock, shortage->longest.from_us), 6);
	json_fixed(json, "end_time", wall_clock_us(clock, shortage->longest.to_us), 6);
	json_text(json, "program", named ? named->program : NULL);
	json_text(json, "used_by", blame->user ? blame->user->program : NULL);
	json_bool(json, "mostly_outside", blame->is_outside);
	json_text(json, "disk", blame->disk ? blame->disk->name : NULL);
	json_integer(json, "stretches", shortage->periods);
	json_fixed(json, "seconds", shortage->total_us, 6);
	json_text(json, "message", fmt_shortage(report, kind).text);
	json_close(json, '}');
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
	resource_totals_json(json, report->resources.machine);
	json_fixed(json, "attributed_seconds", known(rest_ns) ? report->attributed_ns : UNKNOWN, 9);
	json_fixed(json, "unattributed_seconds", rest_ns, 9);
	json_open(json, "scarce", '[');
	for (size_t i = 0; i < count; i++)
		write_shortage(json, report, kinds[i]);
	json_close(json, ']');
	json_close(json, '}');
}
