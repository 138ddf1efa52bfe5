// SPDX-License-Identifier: MIT
/* Where a probe goes, and what it takes to name a stack for a leak. */
#include "unit.h"

#include <math.h>

#include "collect/leaks/census.h"
#include "collect/leaks/instructions.h"
#include "collect/leaks/suspects.h"

#define COUNTED_NS (4 * NS_PER_S)
#define WATCHED_NS (10 * NS_PER_S)
#define CALLS_A_SECOND 500
#define BLOCK_CLASS 10
#define FOR_EVER_NS (1000000 * NS_PER_S)

#define ENTRY(only_frees, ...) \
	instruction_for_entry((const uint8_t[CODE_BYTES]){ __VA_ARGS__ }, only_frees)

TEST(a_probe_moves_only_past_known_instructions_and_only_to_a_cheap_one)
{
	/* endbr64; test %rdi,%rdi; je */
	assert_int_equal(ENTRY(false, 0xf3, 0x0f, 0x1e, 0xfa, 0x48, 0x85, 0xff, 0x0f, 0x84).offset,
			 7);
	/* cmp $0x5555,%rdi, whose number looks like a push; ja */
	assert_int_equal(ENTRY(false, 0x48, 0x81, 0xff, 0x55, 0x55, 0, 0, 0x77).offset, 7);
	/* endbr64; sub $0x50,%rsp; push */
	assert_int_equal(ENTRY(false, 0xf3, 0x0f, 0x1e, 0xfa, 0x48, 0x83, 0xec, 0x50, 0x55).offset,
			 0);
	/* mov %rdi,%rdx; push */
	assert_int_equal(ENTRY(false, 0x48, 0x89, 0xfa, 0x55).offset, 0);
	assert_int_equal(ENTRY(true, 0x48, 0x89, 0xfa, 0x55).offset, 3);
	/* mov %rsi,%rdi; push */
	assert_false(ENTRY(true, 0x48, 0x89, 0xf7, 0x55).is_emulated);
	/* vmovdqu */
	assert_true(ENTRY(false, 0xc5, 0xfe, 0x7f, 0x00).is_unsafe);
}

/* A caller that has been taking blocks for long, each of which lives about so long. */
static void add_caller(struct census *census, uint64_t caller, int64_t life_ns, bool at_random)
{
	const struct call_site key = { caller, .size_class = BLOCK_CLASS };
	int64_t since_ns = life_ns == FOR_EVER_NS ? 0 : -8 * life_ns;
	struct site_counts counts = { 0 };

	census_add_site(census, &key, &counts);
	for (int64_t taken_ns = since_ns; taken_ns < COUNTED_NS;
	     taken_ns += NS_PER_S / CALLS_A_SECOND) {
		double factor = at_random ? -log((double)(1 + random_below(9999)) / 10000) : 1;
		int64_t age_ns = (int64_t)((double)life_ns * factor), freed_ns = taken_ns + age_ns;

		if (taken_ns < 0 && freed_ns >= 0 && freed_ns < COUNTED_NS)
			census->old_frees
				.count[BLOCK_CLASS][class_of((uint64_t)(freed_ns / NS_PER_US))]++;
		else if (taken_ns >= 0 && freed_ns < WATCHED_NS)
			census_find(census, &key)
				->freed[class_of((uint64_t)(age_ns / NS_PER_US))]++;
		else if (taken_ns >= 0)
			census_add_block(census, &(struct block){ key, 1000,
								  .taken_ns = (uint64_t)taken_ns });
	}
}

/* The share of the first caller's remaining blocks that are taken for turnover. */
static double turnover_share(int64_t life_ns, bool at_random, int64_t beside_ns)
{
	struct census census = { 0, COUNTED_NS, .watched_until_ns = WATCHED_NS };
	double share;

	add_caller(&census, 1, life_ns, at_random);
	if (beside_ns)
		add_caller(&census, 2, beside_ns, at_random);
	census_find_turnover(&census);
	share = census.sites->blocks ? census.sites->turnover / (double)census.sites->blocks : 1;
	census_free(&census);
	return share;
}

TEST(a_cache_is_turnover_however_long_its_entries_live)
{
	for (int64_t life_ns = NS_PER_S / 10; life_ns < 200 * NS_PER_S; life_ns += life_ns / 2) {
		assert_true(turnover_share(life_ns, false, 0) > 0.5);
		assert_true(turnover_share(life_ns, true, 0) > 0.5);
	}
}

TEST(a_leak_is_none_beside_a_cache_whose_entries_are_seen_to_go)
{
	assert_true(turnover_share(FOR_EVER_NS, false, 0) == 0);
	for (int64_t life_ns = NS_PER_S / 10; life_ns < 6 * NS_PER_S; life_ns += life_ns / 2)
		assert_true(turnover_share(FOR_EVER_NS, false, life_ns) < 0.25);
}

static bool is_named(struct suspect evidence, struct circumstances process)
{
	struct suspects suspects = { 0 };
	struct suspect *suspect = suspects_add(&suspects, "f (app+0x10)", NULL);
	bool named;

	evidence.stack = suspect->stack;
	*suspect = evidence;
	process.counted_seconds = 4;
	process.looked_seconds = 10;
	process.slowdown = 1;
	suspects_judge_blocks(&suspects, &process);
	named = suspects.count;
	suspects_free(&suspects);
	return named;
}

TEST(nobody_is_named_without_evidence)
{
	const struct suspect large = { .bytes = 4e6, .blocks = 4000, .quarters = 15 };
	const struct suspect small = { .bytes = 4e4, .blocks = 40, .quarters = 15 };
	struct suspect burst = large, cache = large;

	burst.quarters = 2;
	cache.turnover = 3000;
	assert_true(is_named(large, (struct circumstances){ .growth = 1e6 }));
	assert_false(is_named(burst, (struct circumstances){ .growth = 1e6 }));
	assert_false(is_named(cache, (struct circumstances){ .growth = 1e6 }));
	assert_false(is_named(large, (struct circumstances){ .growth = 0 }));
	assert_true(is_named(large, (struct circumstances){ .address_growth = 1e6 }));

	assert_true(is_named(small, (struct circumstances){ .growth = 0 }));
	assert_false(is_named(small, (struct circumstances){ .was_wait_short = true }));
	assert_false(is_named(small, (struct circumstances){ .growth = 1e6 }));
	assert_true(is_named(small, (struct circumstances){ .growth = 1e6, .has_own_heap = true }));
}

TEST(stacks_that_differ_only_in_the_runtime_are_one_suspect)
{
	struct suspects suspects = { .runtime_module = "python3" };

	suspects_add(&suspects, "(python3+0x10) | load (python) a.py:3", NULL);
	suspects_add(&suspects, "(python3+0x20) | (python3+0x30) | load (python) a.py:3", NULL);
	suspects_add(&suspects, "(python3+0x10) | load (python) a.py:4", NULL);
	suspects_add(&suspects, "operator new (libstdc++.so.6+0x9) | f (ext.so+0x5) ext.cc:7",
		     NULL);
	assert_int_equal(suspects.count, 3);
	assert_string_equal(suspects.at[0].stack, "load (python) a.py:3");
	assert_string_equal(suspects.at[2].stack, "f (ext.so+0x5) ext.cc:7");
	assert_true(suspects.at[0].is_runtime && !suspects.at[2].is_runtime);
	suspects_free(&suspects);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_probe_moves_only_past_known_instructions_and_only_to_a_cheap_one),
		CASE(a_cache_is_turnover_however_long_its_entries_live),
		CASE(a_leak_is_none_beside_a_cache_whose_entries_are_seen_to_go),
		CASE(nobody_is_named_without_evidence),
		CASE(stacks_that_differ_only_in_the_runtime_are_one_suspect),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
