// SPDX-License-Identifier: MIT
#include "commands/report/usage.h"

#include "model/names.h"
#include "model/service.h"

#define FIRST_SLOT_US (US_PER_S / 10)

const enum measure_id aspect_measures[ASPECTS] = {
	[ASPECT_CPU] = MEASURE_CPU,	  [ASPECT_RSS] = MEASURE_RSS,
	[ASPECT_WAIT] = MEASURE_WAIT,	  [ASPECT_READ] = MEASURE_READ,
	[ASPECT_WRITE] = MEASURE_WRITE,	  [ASPECT_FILES] = MEASURE_FILES,
	[ASPECT_RUNS] = PROCESS_MEASURES,
};

void usages_init(struct usages *usages, bool with_curves)
{
	*usages = (struct usages){ .slot_us = FIRST_SLOT_US };
	group_table_init(&usages->groups, NULL, sizeof(struct program_usage));
	usages->all.curves = with_curves ? xcalloc(1, sizeof(struct curves)) : NULL;
}

void usages_free(struct usages *usages)
{
	for (struct group *group = usages->groups.groups; group; group = group->hh.next) {
		program_release(program_of(group));
		identity_free(&usage_of(group)->identity);
		free(usage_of(group)->curves);
	}
	group_table_clear(&usages->groups);
	buffer_free(&usages->qualifier);
	free(usages->all.curves);
}

static struct program_usage *find_usage(struct usages *usages, const struct row *row)
{
	struct group_key key = group_named(row_program(row));
	struct identity identity = identity_of(row);
	char family[SERVICE_BYTES];
	struct program_usage *usage;

	identity.service = service_family(family, identity.service);
	identity.chain = NULL;
	usages->qualifier.length = 0;
	folder_add_family(&usages->qualifier, identity.folder);
	buffer_printf(&usages->qualifier, "\n%s", identity.service ?: "");
	key.qualifier = buffer_string(&usages->qualifier);
	usage = usage_of(group_table_get(&usages->groups, key));
	if (!usage->identity.comm) {
		usage->identity = identity_copy(&identity);
		usage->curves = usages->all.curves ? xcalloc(1, sizeof(struct curves)) : NULL;
	}
	return usage;
}

void usages_add(struct usages *usages, struct program_usage **cached, const struct row *row,
		const struct delta *delta, const struct coverage *coverage)
{
	struct program_usage *before = *cached;
	struct program_usage *usage = before && !delta->changed ? before : find_usage(usages, row);

	*cached = usage;
	usages->has_programs |= row->program != NULL;
	usage->outlives |=
		known(row->start_us) ? row->start_us < coverage->first_us : !usages->samples;
	/* A run counts where it ends, since an exec that a sample saw would count it twice. */
	usage->new_runs += row->kind != ROW_LIVE;
	usage->peak_kb = MAX(usage->peak_kb, row->kind == ROW_LIVE ? 0 : delta->peak[MEASURE_RSS]);
	group_table_add_to(&usages->groups, &usage->program.group, row, delta);
	program_add(&usage->program, row, delta, 0);
}

static float merge(enum aspect id, float a, float b)
{
	return aspect_is_level(id) ? MAX(a, b) : a + b;
}

static void halve_curves(struct curves *curves)
{
	for_each_aspect (id)
		for (size_t i = 0; i < CURVE_SLOTS; i++)
			curves->of[id][i] = i < CURVE_SLOTS / 2 ? merge(id, curves->of[id][2 * i],
									curves->of[id][2 * i + 1])
								: 0;
}

/* Doubles the slots' length until the latest sample has one. */
static size_t find_slot(struct usages *usages)
{
	int64_t *time_us = usages->time_in_slot_us;

	while (usages->elapsed_us / usages->slot_us >= CURVE_SLOTS) {
		usages->slot_us *= 2;
		halve_curves(usages->all.curves);
		for (struct group *group = usages->groups.groups; group; group = group->hh.next)
			halve_curves(usage_of(group)->curves);
		for (size_t i = 0; i < CURVE_SLOTS; i++)
			time_us[i] = i < CURVE_SLOTS / 2 ? time_us[2 * i] + time_us[2 * i + 1] : 0;
	}
	return (size_t)(usages->elapsed_us / usages->slot_us);
}

static int64_t amount_now(const struct program_usage *usage, enum aspect id)
{
	return id == ASPECT_RUNS ? usage->new_runs : usage->program.group.now[aspect_measures[id]];
}

static void add_sample(struct program_usage *usage, int64_t lasted_us)
{
	usage->samples++;
	usage->present_us += lasted_us;
	for_each_aspect (id) {
		double amount = (double)MAX(amount_now(usage, id), 0);

		usage->is_measured[id] |= known(amount_now(usage, id));
		usage->sum[id] += amount;
		if (aspect_is_level(id))
			usage->squares[id] += amount * amount;
		else if (lasted_us)
			usage->squares[id] += amount * amount * US_PER_S / (double)lasted_us;
	}
}

static void draw_sample(struct usages *usages, int64_t lasted_us)
{
	size_t slot = find_slot(usages);

	usages->time_in_slot_us[slot] += lasted_us;
	for_each_aspect (id) {
		float *all = &usages->all.curves->of[id][slot], sum = 0;

		for (struct group *group = usages->groups.in_sample; group;
		     group = group->next_in_sample) {
			struct program_usage *usage = usage_of(group);
			float *own = &usage->curves->of[id][slot];
			float amount = (float)MAX(amount_now(usage, id), 0);

			sum += amount;
			*own = merge(id, *own,
				     MAX(amount, id == ASPECT_RSS ? (float)usage->peak_kb : 0));
		}
		*all = merge(id, *all, sum);
	}
}

void usages_end_sample(struct usages *usages, const struct coverage *coverage)
{
	int64_t lasted_us = MAX(coverage->recorded_us - usages->elapsed_us, 0);

	group_table_end_sample(&usages->groups);
	if (coverage->samples == usages->samples && !usages->groups.in_sample)
		return;
	usages->samples = coverage->samples;
	usages->elapsed_us += lasted_us;
	if (usages->all.curves)
		draw_sample(usages, lasted_us);
	for (struct group *group = usages->groups.in_sample; group; group = group->next_in_sample) {
		struct program_usage *usage = usage_of(group);

		if (group->live || usage->new_runs)
			add_sample(usage, lasted_us);
		usage->live_sample = group->live ? usages->samples : 0;
		usage->new_runs = usage->peak_kb = 0;
	}
}

void usages_finish(struct usages *usages)
{
	for (struct group *group = usages->groups.groups; group; group = group->hh.next)
		usage_of(group)->outlives |= usage_of(group)->live_sample == usages->samples;
}

bool usage_is_resident(const struct usages *usages, const struct program_usage *usage)
{
	return usage->outlives && 2 * usage->samples > usages->samples;
}

struct average usage_average(const struct usages *usages, const struct program_usage *usage,
			     enum aspect id)
{
	bool is_resident = usage_is_resident(usages, usage);
	double samples = (double)MAX(is_resident ? usage->samples : usages->samples, 1);
	double seconds =
		(double)MAX(is_resident ? usage->present_us : usages->elapsed_us, 1) / US_PER_S;
	double weight = aspect_is_level(id) ? samples : seconds, mean = usage->sum[id] / weight;

	return (struct average){ mean,
				 MAX(usage->squares[id] / weight - mean * mean, 0) / samples };
}
