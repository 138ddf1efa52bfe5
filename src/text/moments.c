// SPDX-License-Identifier: MIT
#include "text/moments.h"

#include <inttypes.h>
#include <string.h>

#include "text/shell.h"

struct phrase fmt_bad_moment(const struct outline *outline, const struct moment *moment,
			     bool in_run)
{
	const struct occurrences found = outline_find(outline, moment);
	struct phrase phrase = { "" };

	if (!outline->run_count) {
		phrase_add(&phrase, "%.64s is outside the recording, which has no rows",
			   moment->text);
	} else if (!found.count || (found.between_runs && in_run)) {
		phrase_add(&phrase, "%.64s is %s the recording, which spans %s to %s (%s)",
			   moment->text, found.count ? "between two runs of" : "outside",
			   fmt_clock(&outline->clock, outline_first_us(outline), TIME_IN_FULL).text,
			   fmt_clock(&outline->clock, outline_last_us(outline), TIME_IN_FULL).text,
			   fmt_duration(outline_last_us(outline) - outline_first_us(outline)).text);
	} else if (found.count > 1) {
		phrase_add(&phrase, "%.64s occurs ", moment->text);
		if (found.count == 2)
			phrase_add(&phrase, "twice");
		else
			phrase_add(&phrase, "%zu times", found.count);
		phrase_add(&phrase, " in the recording; say which, such as ");
		for (size_t i = 0; i < ARRAY_SIZE(found.at_us); i++)
			phrase_add(&phrase, "%s'%s' (+%" PRId64 "s)", i ? " or " : "",
				   fmt_clock(&outline->clock, found.at_us[i], TIME_IN_FULL).text,
				   (found.at_us[i] - outline_first_us(outline)) / US_PER_S);
	}
	return phrase;
}

struct phrase fmt_range(const struct source *source)
{
	const struct time_range *range = &source->range;
	struct phrase phrase = { "" };

	phrase_add(&phrase, "from %s",
		   range->since_us ? fmt_clock(&source->clock, range->since_us, TIME_WITH_DAY).text
				   : "the start");
	phrase_add(&phrase, " to %s",
		   range->until_us ? fmt_clock(&source->clock, range->until_us, TIME_WITH_DAY).text
				   : "the end");
	return phrase;
}

/* Whether no time on this clock came twice. */
static bool only_ran_forward(const struct wall_clock *clock)
{
	for (size_t i = 1; i < clock->count; i++)
		if (clock->settings[i].offset_us + clock->settings[i].zone_us <
		    clock->settings[i - 1].offset_us + clock->settings[i - 1].zone_us)
			return false;
	return true;
}

char *command_for_moment(char *const *paths, size_t count, const struct source *source,
			 int64_t time_us)
{
	const struct wall_clock *clock = &source->clock;
	struct word date = fmt_clock(clock, time_us, TIME_IN_FULL);
	struct buffer command = { 0 };

	buffer_puts(&command, "gossip-bpf top");
	for (size_t i = 0; i < count; i++)
		shell_add_word(&command, strcmp(paths[i], "-") ? paths[i] : "FILE");
	if (only_ran_forward(clock)) {
		buffer_printf(&command, " --at %.10sT%.8s.%06" PRId64, date.text, date.text + 11,
			      wall_clock_us(clock, time_us) % US_PER_S);
	} else {
		time_us = MAX(time_us - clock->settings->since_us, 0);
		buffer_printf(&command, " --at +%" PRId64 ".%06" PRId64 "s", time_us / US_PER_S,
			      time_us % US_PER_S);
	}
	return buffer_string(&command);
}
