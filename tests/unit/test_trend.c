// SPDX-License-Identifier: MIT
/* The shape of a leak. */
#include "unit.h"

#include "findings/leaks/trend.h"

typedef int64_t shape_fn(int64_t second, int64_t seconds);

/* In kB/s, or 0 for no leak. */
static int64_t leak_rate(shape_fn *shape, int64_t seconds)
{
	struct trend trend = { 0 };
	struct growth growth;

	for (int64_t i = 0; i < seconds; i++)
		trend_add(&trend,
			  (struct trend_point){ i * US_PER_S, 50000 + shape(i, seconds) +
								      (int64_t)random_below(64) },
			  1, i * US_PER_S);
	return trend_is_leak(&trend, 1024, &growth) ? (int64_t)growth.per_second : 0;
}

static int64_t steady_leak(int64_t second, int64_t seconds)
{
	return 1000 * second;
}

static int64_t late_leak(int64_t second, int64_t seconds)
{
	return 1000 * MAX(second - seconds / 2, 0);
}

static int64_t leak_under_a_sawtooth(int64_t second, int64_t seconds)
{
	return 1000 * second + 3000 * (second % 3);
}

static int64_t warm_up(int64_t second, int64_t seconds)
{
	return 1000 * MIN(second, seconds * 2 / 3);
}

static int64_t sawtooth(int64_t second, int64_t seconds)
{
	return 1000 * (second % (seconds / 3 + 1));
}

static int64_t step(int64_t second, int64_t seconds)
{
	return second > seconds * 3 / 4 ? 90000 : 0;
}

TEST(leaks_are_found_at_any_length)
{
	for (int64_t seconds = 24; seconds < 100000; seconds += 1 + seconds / 7) {
		assert_in_range(leak_rate(steady_leak, seconds), 980, 1020);
		assert_in_range(leak_rate(late_leak, seconds), 980, 1020);
		assert_in_range(leak_rate(leak_under_a_sawtooth, seconds), 980, 1020);
	}
}

TEST(other_growth_is_no_leak)
{
	for (int64_t seconds = 8; seconds < 100000; seconds += 1 + seconds / 7) {
		assert_int_equal(leak_rate(warm_up, seconds), 0);
		assert_int_equal(leak_rate(sawtooth, seconds), 0);
		assert_int_equal(leak_rate(step, seconds), 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(leaks_are_found_at_any_length),
		CASE(other_growth_is_no_leak),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
