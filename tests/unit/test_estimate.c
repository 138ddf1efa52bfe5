// SPDX-License-Identifier: MIT
/* Memory cells between two walks. */
#include "unit.h"

#include "collect/memory/estimate.h"

/* 1,000 kB of heap that a child shares, 400 kB of shared memory among four, and its own 100 kB. */
static const struct rollup walk = {
	.rss = 1500,
	.pss = 700,
	.pss_anon = 500,
	.pss_shmem = 100,
	.pss_file = 100,
	.pss_dirty = UNKNOWN,
	.anonymous = 1000,
	.shared_dirty = 1400,
	.private_clean = 100,
};

static struct rollup estimate(int64_t anonymous, int64_t shmem, int64_t file)
{
	return estimate_from_walk(
		&walk, 400, &(struct page_counts){ anonymous + shmem + file, anonymous, shmem, 0 });
}

TEST(before_its_first_walk_a_process_shares_nothing)
{
	const struct rollup cells = estimate_unwalked(&(struct page_counts){ 100, 60, 10, 7 });

	assert_int_equal(cells.pss, 100);
	assert_int_equal(cells.private_clean + cells.private_dirty, 100);
	assert_int_equal(cells.pss_file, 30);
	assert_int_equal(cells.swap_pss, 7);
	assert_false(known(cells.referenced) || known(cells.locked));
}

TEST(new_heap_is_private_and_new_shared_memory_is_shared_as_before)
{
	assert_int_equal(estimate(3000, 400, 100).pss, 2700);
	assert_int_equal(estimate(3000, 400, 100).private_dirty, 2000);
	assert_int_equal(estimate(1000, 800, 100).pss, 800);
	assert_int_equal(estimate(1000, 800, 100).shared_dirty, 1800);
}

TEST(pages_that_go_take_their_share_with_them)
{
	assert_int_equal(estimate(400, 400, 100).pss, 400);
	assert_int_equal(estimate(1000, 400, 0).pss, 600);
	assert_int_equal(estimate(0, 0, 0).pss, 0);
}

TEST(the_cells_stay_in_order_whatever_the_counters_do)
{
	for (int round = 0; round < 10000; round++) {
		const struct rollup cells =
			estimate((int64_t)random_below(3000), (int64_t)random_below(900),
				 (int64_t)random_below(300));

		assert_in_range(cells.pss, 0, cells.rss);
		assert_in_range(cells.private_clean + cells.private_dirty, 0, cells.pss);
		assert_false(known(cells.pss_dirty));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(before_its_first_walk_a_process_shares_nothing),
		CASE(new_heap_is_private_and_new_shared_memory_is_shared_as_before),
		CASE(pages_that_go_take_their_share_with_them),
		CASE(the_cells_stay_in_order_whatever_the_counters_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
