// SPDX-License-Identifier: MIT
/* What the page is drawn from: merging must lose no count and no peak. */
#include "unit.h"

#include <signal.h>

#include "fake_fixture.h"

#define SLOTS 3000

enum {
	SUM,
	PEAK,
	LEVEL
};

static const struct track_type type = { PEAK, LEVEL, NULL };

/* The values of a slot, whether or not the track has a point there. */
static struct point values_at(const struct track *track, size_t slot)
{
	struct point found = { 0 };

	for (size_t i = 0; i < track->count && track->points[i].slot <= slot; i++)
		found = track->points[i];
	if (found.slot != slot)
		found.value[SUM] = found.value[PEAK] = 0;
	return found;
}

TEST(a_merged_slot_has_the_sum_and_the_highest_of_its_samples)
{
	static int64_t given[SLOTS][TRACK_VALUES];

	for (size_t round = 1; round <= 12; round++) {
		struct timeline timeline = { .max_bytes = 700 * round };
		struct track track = { 0 };
		size_t second = 0;

		timeline_add_track(&timeline, &track, &type);
		for (int64_t i = 0; i < SLOTS; i++) {
			given[i][SUM] = random_below(round) ? 0 : (int64_t)random_below(1000);
			given[i][PEAK] = random_below(50) ? 0 : (int64_t)random_below(1000);
			given[i][LEVEL] = i && random_below(8 * round)
						  ? given[i - 1][LEVEL]
						  : (int64_t)random_below(4) * 100;
			timeline_add_slot(&timeline, i * US_PER_S, (i + 1) * US_PER_S);
			timeline_add_values(&timeline, &track, given[i]);
			timeline_shrink(&timeline, i + 1 == SLOTS);
		}
		assert_in_range(timeline.bytes, timeline.max_bytes / 4, timeline.max_bytes);
		for (size_t slot = 0; slot < timeline.count; slot++) {
			int64_t expected[TRACK_VALUES] = { 0 };

			assert_int_equal(timeline.slots[slot].from_us, (int64_t)second * US_PER_S);
			for (; (int64_t)second * US_PER_S < timeline.slots[slot].to_us; second++) {
				expected[SUM] += given[second][SUM];
				expected[PEAK] = MAX(expected[PEAK], given[second][PEAK]);
				expected[LEVEL] = MAX(expected[LEVEL], given[second][LEVEL]);
			}
			assert_memory_equal(values_at(&track, slot).value, expected,
					    sizeof(expected));
		}
		assert_int_equal(second, SLOTS);
		timeline_free(&timeline);
	}
}

static void read_plot(struct plot *plot, size_t max_bytes)
{
	static const struct filter no_filter;
	struct feed feed;

	feed_init(&feed, fake_source(fake));
	plot_attach(plot, &feed, &no_filter, group_by_program, max_bytes);
	assert_int_equal(feed_run(&feed), 0);
	plot_finish(plot);
}

static const struct slot *slot_at(const struct plot *plot, int64_t second)
{
	const struct slot *slot = plot->timeline.slots;

	while (slot->to_us < FAKE_START_US + second * US_PER_S)
		slot++;
	return slot;
}

static const struct member *member_named(const struct plot *plot, const char *name)
{
	const struct group *group = plot->members.groups;

	while (strcmp(group->key.name, name) != 0)
		group = group->hh.next;
	return (const struct member *)group;
}

TEST(the_seconds_round_a_crash_and_at_both_ends_of_a_loop_are_not_merged)
{
	struct plot plot;

	for (int64_t second = 1; second <= 4000; second++, fake_next_sample(fake)) {
		fake_live(fake, 7, "busy", second * 500, 10);
		if (second == 700)
			fake_exit(fake, 100, "once", 1, 1, KILLED_BY(SIGABRT));
		if (second >= 2000 && second <= 3000)
			fake_exit(fake, 100 + second, "looping", 1, 1, KILLED_BY(SIGSEGV));
	}
	read_plot(&plot, 30000);
	for (int64_t apart = -10; apart <= 10; apart++)
		assert_false(slot_at(&plot, 700 + apart)->merged ||
			     slot_at(&plot, 2000 + apart)->merged ||
			     slot_at(&plot, 3000 + apart)->merged);
	assert_true(slot_at(&plot, 1300)->merged && slot_at(&plot, 2500)->merged);
	assert_int_equal(
		values_at(&plot.total.track, (size_t)(slot_at(&plot, 1300) - plot.timeline.slots))
			.value[PLOT_CPU_RATE],
		500000);
	plot_free(&plot);
}

TEST(good_runs_are_thinned_and_push_out_no_crash)
{
	const struct life_list *runs;
	struct plot plot;

	for (int64_t i = 0; i < 40000; i++)
		fake_exit(fake, 100 + i % 1000, "cc1", 1, 1, i % 4000 ? 0 : KILLED_BY(SIGSEGV))
			->pid = 100 + i;
	fake_exit(fake, 100, "rare", 1, 1, 0);
	read_plot(&plot, PLOT_BYTES);
	runs = member_named(&plot, "cc1")->lives;
	assert_int_equal(runs[CLASS_CRASHED].count, 10);
	assert_int_equal(runs[CLASS_ENDED].seen, 39990);
	assert_in_range(runs[CLASS_ENDED].count, 5000, 15000);
	assert_int_equal(runs[CLASS_ENDED].at[runs[CLASS_ENDED].count - 1].pid, 100 + 39999);
	assert_int_equal(member_named(&plot, "rare")->lives[CLASS_ENDED].count, 1);
	plot_free(&plot);
}

TEST(of_too_many_programs_the_minor_ones_count_together)
{
	struct plot plot;
	int64_t exits = 0;

	for (int64_t pid = 100; pid < 6000; pid++)
		fake_exit(fake, pid, fake_text(fake, "p%d", (int)pid), 1, 1, 0);
	fake_exit(fake, 6000, "heavy", 5000, 1, 0);
	fake_exit(fake, 6001, "crasher", 1, 1, KILLED_BY(SIGSEGV));
	read_plot(&plot, PLOT_BYTES);
	assert_true(member_named(&plot, "heavy")->track.count &&
		    member_named(&plot, "crasher")->track.count);
	assert_int_equal(plot.others->track.points->value[PLOT_EXITS], plot.minor_members);
	for (const struct group *group = plot.members.groups; group; group = group->hh.next)
		exits += values_at(&((const struct member *)group)->track, 0).value[PLOT_EXITS];
	assert_int_equal(exits, 5902);
	plot_free(&plot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_merged_slot_has_the_sum_and_the_highest_of_its_samples),
		FIXTURE_CASE(the_seconds_round_a_crash_and_at_both_ends_of_a_loop_are_not_merged),
		FIXTURE_CASE(good_runs_are_thinned_and_push_out_no_crash),
		FIXTURE_CASE(of_too_many_programs_the_minor_ones_count_together),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
