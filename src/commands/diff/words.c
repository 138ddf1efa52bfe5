// SPDX-License-Identifier: MIT
#include "commands/diff/words.h"

#include <math.h>

#include "commands/report/overview.h"
#include "text/findings.h"

#define DOUBTS_NAMED 5

const char *const aspect_titles[ASPECTS] = {
	[ASPECT_CPU] = "CPU time", [ASPECT_RSS] = "peak RSS",  [ASPECT_WAIT] = "waiting for a CPU",
	[ASPECT_READ] = "reads",   [ASPECT_WRITE] = "dirtied", [ASPECT_FILES] = "descriptors",
	[ASPECT_RUNS] = "runs",
};

struct word fmt_aspect(enum aspect id, double value, bool by_rate)
{
	int64_t whole = llround(MIN(value, (double)(INT64_MAX / 2)));
	struct word word;

	if (!by_rate)
		return id == ASPECT_RUNS ? fmt_count(whole)
					 : fmt_measure(aspect_measures[id], whole);
	if (id == ASPECT_RUNS)
		snprintf(word.text, sizeof(word.text), "%.1f a minute", value * 60);
	else if (measures[aspect_measures[id]].unit == UNIT_NS)
		snprintf(word.text, sizeof(word.text), "%.1f%% of a CPU", value * 100 / NS_PER_S);
	else
		snprintf(word.text, sizeof(word.text), "%.40s/s", fmt_bytes(whole).text);
	return word;
}

struct phrase fmt_growth(const struct change *change)
{
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%s grew from %s to %s%s", aspect_titles[change->aspect],
		   fmt_aspect(change->aspect, change->value[SIDE_OLD], change->by_rate).text,
		   fmt_aspect(change->aspect, change->value[SIDE_NEW], change->by_rate).text,
		   change->certainty == CHANGE_UNEVEN
			   ? ", but varies as much between samples: record for longer"
			   : "");
	return phrase;
}

struct phrase fmt_pair(const struct comparison *comparison, const struct pair *pair)
{
	enum side_id side = pair->of[SIDE_NEW].count ? SIDE_NEW : SIDE_OLD;
	const struct pool *pool = &pair->of[side];
	struct identity identity = pool->at[0]->identity;

	if (pool->count == 1)
		identity.shown_folder =
			namesakes_telling_folder(&comparison->of[side]->feed.namesakes,
						 identity_name(&identity), identity.folder);
	for (size_t i = 1; i < pool->count; i++) {
		if (strcmp(identity_name(&identity), identity_name(&pool->at[i]->identity)) != 0)
			identity.program = NULL;
		if (strcmp(identity.service ?: "", pool->at[i]->identity.service ?: "") != 0)
			identity.service = NULL;
	}
	return fmt_identity(&identity);
}

struct phrase fmt_method(const struct comparison *comparison)
{
	struct phrase phrase = { "" }, lacking = { "" };
	const char *separator = "Taken for noise: ";

	phrase_add(
		&phrase, "%s\n",
		comparison->of_jobs
			? "Both are whole commands, so they are compared by total."
			: "Compared by rate; by total only what ran from start to end as often in both.");
	for_each_aspect (id) {
		const struct noise *noise = &comparison->noise[id];

		if (id == ASPECT_FILES && comparison->of_jobs)
			continue;
		if (!comparison->is_compared[id]) {
			phrase_add(&lacking, "%s%s", *lacking.text ? ", " : "", aspect_titles[id]);
			continue;
		}
		phrase_add(&phrase, "%s%s within %.0f%% or %s", separator, aspect_titles[id],
			   noise->share * 100, fmt_aspect(id, (double)noise->floor, false).text);
		separator = "; ";
	}
	if (!comparison->of_jobs)
		phrase_add(&phrase, "; a rate within %d standard errors of its samples",
			   STANDARD_ERRORS);
	phrase_add(&phrase, ".\n");
	if (*lacking.text)
		phrase_add(&phrase, "Not compared, as one of them does not have it: %s.\n",
			   lacking.text);
	return phrase;
}

static void add_unsure(struct phrase *phrase, const struct comparison *comparison,
		       enum certainty certainty, const char *opening)
{
	int64_t count = 0;

	for (size_t i = 0; i < comparison->change_count; i++) {
		const struct change *change = &comparison->changes[i];

		if (change->certainty == certainty && count++ < DOUBTS_NAMED)
			phrase_add(phrase, "%s%s of %.80s", count > 1 ? ", " : opening,
				   aspect_titles[change->aspect],
				   fmt_pair(comparison, change->pair).text);
	}
	if (count > DOUBTS_NAMED)
		phrase_add(phrase, " and %s more", fmt_count(count - DOUBTS_NAMED).text);
	phrase_add(phrase, "%s", count ? ".\n" : "");
}

struct phrase fmt_doubts(const struct comparison *comparison)
{
	struct phrase phrase = { "" };

	add_unsure(&phrase, comparison, CHANGE_UNEVEN,
		   "Too uneven to tell without a longer recording: ");
	add_unsure(&phrase, comparison, CHANGE_UNMEASURED, "Not measured in all its rows: ");
	for (enum side_id side = 0; side < SIDES; side++) {
		struct phrase caveats = overview_caveats(comparison->of[side]);

		for (char *rest = caveats.text; rest && *rest;)
			phrase_add(&phrase, "%s: %s\n", side == SIDE_OLD ? "Old" : "New",
				   strsep(&rest, "\n"));
	}
	return phrase;
}
