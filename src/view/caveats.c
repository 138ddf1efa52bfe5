// SPDX-License-Identifier: MIT
#include "view/caveats.h"

#include <inttypes.h>

#define MAX_LISTED 8 /* values of one filter */

static const struct lack {
	uint64_t bit;
	uint64_t follows_from; /* if one of these is lacking too, that says it already */
	const char *reason;
	const char *sentence; /* NULL if a report says it in another place */
} table[] = {
	{ HAS_START, HAS_TIMES, "has no start row: an earlier part is missing",
	  "It has no start row: an earlier part is missing." },
	{ HAS_END, HAS_TIMES, "has no end row: it was cut off, or goes on",
	  "A run has no end row: it was cut off, or goes on." },
	{ HAS_WHOLE_ROWS, 0, "ends in a torn row", "The last row is torn, and was left out." },
	{ HAS_NO_DAMAGE, 0, "is damaged: it has zeroes or broken gzip data",
	  "It is damaged: what stood in place of its zeroes or broken gzip data is not known." },
	{ HAS_ALL_ROWS, HAS_NO_DAMAGE, "has rows missing: was a rotated part left out?",
	  "Rows are missing from the middle of a run: was a rotated part left out?" },
	{ HAS_TIMES, 0, "is a 26-column CSV without its full recording",
	  "It is a 26-column CSV without its full recording (NAME.full.csv.gz), so it has no causes of death, peaks or losses, and cannot show crashes." },
	{ HAS_NO_DOWNTIME, 0, "does not cover all of that time",
	  "The recorder was not running for all of the time that was asked for." },
	{ HAS_EXITS, HAS_TIMES, "did not watch exits: use --backend bpf, without --no-exits",
	  "Exits were not watched, so it cannot show crashes, and short-lived processes may be missing: record with --backend bpf, without --no-exits." },
	{ HAS_ALL_EXITS, 0, "lost exits", NULL },
	{ HAS_COMMAND_END, 0, "ended before its command did: leave out -n",
	  "It ended before its command did, so what that did later is not in it: leave out -n." },
	{ HAS_WHOLE_PROC, 0, "covers only part of its /proc: use unshare --mount-proc",
	  "It covers only the recorder's own PID namespace, which was just a part of its /proc." },
	{ HAS_FILTERED_CELLS, 0,
	  "was made with taskstats, whose exits have no cgroup for this filter",
	  "Its exit rows have no cgroup, as with taskstats, so this filter lets none through." },
	{ ONLY_COMMAND, 0,
	  "is not of a wrapped command alone: record with -- COMMAND, without --all", NULL },
	{ HAS_NO_TIMEOUT, 0, "is of a command that --timeout ended",
	  "--timeout ended its command." },
	{ HAS_TAINT, HAS_TIMES,
	  "does not tell of the kernel's errors: it is of an earlier release, or has its header",
	  NULL },
	{ HAS_KERNEL_LOG, HAS_TAINT,
	  "was made without the kernel's log: reading /dev/kmsg takes CAP_SYSLOG",
	  "The kernel's log could not be read, so its errors may be missing: /dev/kmsg takes CAP_SYSLOG." },
	{ HAS_WHOLE_LOG, 0,
	  "lacks a part of the kernel's log, as after an overrun: boot with a larger log_buf_len",
	  "A part of the kernel's log is lacking, as after an overrun, so its errors may be missing." },
	{ HAS_LOG_COUNTS, HAS_TAINT,
	  "has no end row, which would say whether the kernel's log is whole", NULL },
	{ HAS_LAST_SAMPLE, 0, "goes on after --until, so its command had not ended", NULL },
	{ HAS_HANGS, HAS_TIMES | HAS_LIVE, "does not say which threads were blocked", NULL },
	{ HAS_PROCESSES, 0, "holds no process, or none that matches", NULL },
	{ HAS_NAMES, 0, "has an empty Comm column", "Its Comm column is empty." },
	{ HAS_CAUSES, HAS_TIMES | HAS_EXITS, "has exit rows that do not say how the process ended",
	  "Some exit rows do not say how the process ended, so crashes may be missing." },
	{ HAS_PARENTS, HAS_TIMES, "does not name parents",
	  "Its exit rows do not name parents, so crash loops may be missing." },
	{ HAS_GOOD_EXITS, 0, "was made with --rows failures, so it lacks all other rows",
	  "It was made with --rows failures, so it cannot judge totals, leaks or hangs, and a loop here may be a program that mostly succeeds." },
	{ HAS_LIVE, HAS_GOOD_EXITS, "has no live rows, as with --rows exits or failures",
	  "It has no live rows, as with --rows exits, so its figures are only of processes that ended, and it cannot judge leaks or hangs." },
	{ HAS_CPU, 0, "has no CPU time", "It has no CPU time." },
	{ HAS_EXACT_CPU, 0, "has only approximate CPU time, from taskstats: use --backend bpf",
	  "Its exits are from taskstats, so the CPU time of short runs is too low, and they have no stack, killer or cgroup." },
	{ HAS_RSS | HAS_PEAKS, HAS_TIMES, "has no peaks of memory", NULL },
	{ HAS_PSS, HAS_LIVE, "has no PSS",
	  "Some processes have no PSS: record as root, without --no-smaps." },
	{ HAS_IO | HAS_WAIT, 0, "has no I/O or waiting",
	  "Some rows have no I/O or waiting, as with --backend proc or an older header, so those totals are too low." },
	{ HAS_FILES, 0, "lacks Open_Files",
	  "Some rows have no Open_Files, so a leak of files may be missing." },
	{ HAS_ZOMBIES, 0, "lacks Zombies", NULL },
	{ HAS_LIVE_PARENTS, 0, "has live rows without a PPID", NULL },
	{ HAS_MACHINE, 0, "lacks machine rows", NULL },
	{ HAS_ALL_TOTALS, 0, "has more processes without rows than can be followed",
	  "More processes went without rows than can be followed, so some CPU time is missing." },
	{ HAS_ALL_LOOPS, 0, "has more failing programs than can be followed",
	  "More programs failed than can be followed, so crash loops may be missing." },
	{ HAS_PRIVATE_MEMORY, 0, "has processes whose memory was not read: record as root", NULL },
	{ HAS_HISTORY, 0,
	  "is too short to show a leak: that takes six samples of one process, over 2 s", NULL },
	{ HAS_SLAB_HISTORY, 0,
	  "is too short to show a leak: that takes six readings of Slab_Unreclaimable, over 2 s",
	  NULL },
};

static bool applies(const struct lack *lack, uint64_t lacks)
{
	return (lacks & lack->bit) && !(lacks & lack->follows_from);
}

const char *fmt_lack(uint64_t lacks)
{
	for (const struct lack *lack = table; lack < table + ARRAY_SIZE(table); lack++)
		if (applies(lack, lacks))
			return lack->reason;
	return "lacks what this needs";
}

struct phrase fmt_lacks(uint64_t lacks)
{
	struct phrase phrase = { "" };

	for (const struct lack *lack = table; lack < table + ARRAY_SIZE(table); lack++)
		if (applies(lack, lacks) && lack->sentence)
			phrase_add(&phrase, "%s\n", lack->sentence);
	/* The default format does not say whether exits were watched. */
	if ((lacks & HAS_TIMES) && (lacks & HAS_EXITS))
		phrase_add(
			&phrase,
			"It has no exit rows, so short-lived processes may be missing: record with --backend bpf, without --no-exits.\n");
	return phrase;
}

static void add_clock_steps(struct phrase *phrase, const struct coverage *coverage)
{
	const struct wall_clock *clock = &coverage->source->clock;

	phrase_add(phrase, "The clock was stepped ");
	if (clock->steps > 1)
		phrase_add(phrase, "%s times, at most ", fmt_count(clock->steps).text);
	phrase_add(phrase,
		   "%s by %s, from %s to %s; times are the clock's, and durations are true.\n",
		   clock->largest_step_us < 0 ? "back" : "forward",
		   fmt_duration(imaxabs(clock->largest_step_us)).text,
		   fmt_time(coverage, clock->largest_step_at_us - 1).text,
		   fmt_time(coverage, clock->largest_step_at_us).text);
}

struct phrase fmt_breaks(const struct coverage *coverage)
{
	struct pace pace = coverage_pace(coverage);
	struct phrase phrase = { "" };

	if (coverage_lost(coverage) > 0)
		phrase_add(&phrase, "%s lost, and with them their CPU time and causes.\n",
			   fmt_counted(coverage_lost(coverage), "exit").text);
	if (pace.gaps)
		phrase_add(&phrase, "%s between samples %s apart; the longest is %s, from %s.\n",
			   fmt_counted(pace.gaps, "gap").text, fmt_duration(pace.interval_us).text,
			   fmt_duration(pace.longest_gap_us).text,
			   fmt_time(coverage, pace.longest_gap_at_us).text);
	if (coverage->runs > 1)
		phrase_add(&phrase, "%s; nothing is known of the time between them.\n",
			   fmt_counted(coverage->runs, "run").text);
	if (coverage->source->clock.steps > 1 ||
	    coverage->source->clock.largest_step_at_us > coverage->source->stretch.since_us)
		add_clock_steps(&phrase, coverage);
	return phrase;
}

/* Begins the option for its value number `index`, and returns whether that is to be listed. */
static bool add_option(struct phrase *phrase, const char *name, size_t index)
{
	if (index < MAX_LISTED)
		phrase_add(phrase, "%s--%s ", *phrase->text ? " " : "", name);
	else if (index == MAX_LISTED)
		phrase_add(phrase, " ...");
	return index < MAX_LISTED;
}

struct phrase fmt_filter(const struct filter *filter)
{
	struct phrase phrase = { "" };

	for (size_t i = 0; i < filter->comms.count && add_option(&phrase, "comm", i); i++)
		phrase_add(&phrase, "%.64s", filter->comms.texts[i]);
	for (size_t i = 0; i < filter->services.count && add_option(&phrase, "service", i); i++)
		phrase_add(&phrase, "%.64s", filter->services.texts[i]);
	for (size_t i = 0; i < filter->users.count && add_option(&phrase, "user", i); i++)
		phrase_add(&phrase, "%u", filter->users.uids[i]);
	for (size_t i = 0; i < filter->cgroups.count && add_option(&phrase, "cgroup", i); i++)
		phrase_add(&phrase, "%.128s", filter->cgroups.texts[i]);
	for (size_t i = 0; i < filter->pids.count && add_option(&phrase, "pids", i); i++)
		phrase_add(&phrase, "%d", filter->pids.pids[i]);
	if (filter->follow && filter->pids.count)
		phrase_add(&phrase, " --follow");
	return phrase;
}

struct phrase fmt_filter_kinds(uint64_t measured)
{
	static const struct {
		uint64_t bit;
		const char *option;
	} kinds[] = {
		{ ONLY_COMM, "--comm" },     { ONLY_SERVICE, "--service" }, { ONLY_USER, "--user" },
		{ ONLY_CGROUP, "--cgroup" }, { ONLY_PIDS, "--pids" },
	};
	struct phrase phrase = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (measured & kinds[i].bit)
			phrase_add(&phrase, "%s%s", *phrase.text ? " and " : "", kinds[i].option);
	return phrase;
}
