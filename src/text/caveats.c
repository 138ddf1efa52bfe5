// SPDX-License-Identifier: MIT
#include "text/caveats.h"

#include <inttypes.h>

#define MAX_LISTED 8 /* values of one filter */

static bool is_shown(size_t bit, uint64_t problems)
{
	return (problems & BIT(bit)) && !(problems & problem_table[bit].hidden_by);
}

const char *fmt_reason(uint64_t problems)
{
	for (size_t bit = 0; bit < PROBLEM_BITS; bit++)
		if (is_shown(bit, problems))
			return problem_table[bit].reason;
	return "lacks what this needs";
}

struct phrase fmt_caveats(uint64_t problems)
{
	struct phrase phrase = { "" };

	for (size_t bit = 0; bit < PROBLEM_BITS; bit++)
		if (is_shown(bit, problems) && problem_table[bit].sentence)
			phrase_add(&phrase, "%s\n", problem_table[bit].sentence);
	/* The 26-column CSV does not say whether exits were watched. */
	if ((problems & NO_FULL_RECORDING) && (problems & NO_EXITS))
		phrase_add(
			&phrase,
			"It has no exit rows, and does not say whether nothing ended or exits were not watched.\n");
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
	    coverage->source->clock.largest_step_at_us > coverage->source->range.since_us)
		add_clock_steps(&phrase, coverage);
	return phrase;
}

/* Begins the option for its value number `index`, and returns whether to list the value. */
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
