// SPDX-License-Identifier: MIT
#include "unit.h"

#include "commands/maps/region_diff.h"

static struct smaps parse(const char *text)
{
	char *copy = xstrdup(text), *rest = copy, *line;
	struct smaps smaps = { 0 };

	while ((line = strsep(&rest, "\n")))
		assert_int_equal(smaps_parse_line(&smaps, line), 0);
	free(copy);
	return smaps;
}

TEST(an_old_kernel_has_only_six_keys)
{
	struct smaps smaps = parse("08048000-080bc000 r-xp 00000000 03:02 13130      /bin/bash\n"
				   "Size:               464 kB\nRss:                424 kB\n"
				   "Shared_Clean:       400 kB\nShared_Dirty:         0 kB\n"
				   "Private_Clean:       20 kB\nPrivate_Dirty:        4 kB\n");
	const struct map_sizes *kb = &smaps.mappings->kb;

	assert_int_equal(kb->size, 464);
	assert_int_equal(kb->private_clean, 20);
	assert_int_equal(map_sizes_used(kb), 424);
	assert_false(known(kb->pss) || known(kb->swap) || known(kb->anonymous));
	smaps_free(&smaps);
}

TEST(labelled_and_hugetlb_regions_belong_to_no_file)
{
	struct smaps smaps = parse("1000-2000 rw-p 00000000 00:00 0    [anon:scudo: primary]\n"
				   "200000-600000 rw-p 00000000 00:0f 9 /anon_hugepage (deleted)\n"
				   "Rss: 0 kB\nPrivate_Hugetlb: 4096 kB\n"
				   "600000-601000 rw-p 00000000 00:00 0 \n"
				   "601000-602000 r--p 00000000 08:01 7 /a dir/[x] (deleted)\n");

	assert_int_equal(smaps.count, 4);
	assert_string_equal(smaps.mappings[0].name, "[anon:scudo: primary]");
	assert_int_equal(map_sizes_used(&smaps.mappings[1].kb), 4096);
	assert_string_equal(smaps.mappings[3].name, "/a dir/[x] (deleted)");
	for (size_t i = 0; i < smaps.count; i++)
		assert_int_equal(mapping_is_anonymous(&smaps.mappings[i]), i < 3);
	smaps_free(&smaps);
}

#define ANON(range, rss) range " rw-p 00000000 00:00 0\nRss: " #rss " kB\n"

static void assert_one_change(const char *old, const char *new, int64_t grew_kb)
{
	struct smaps before = parse(old), after = parse(new);
	struct changes changes = regions_diff(&before, &after, &(struct region_filter){ 0 });

	assert_int_equal(changes.count, 1);
	assert_int_equal(change_used_kb(changes.at), grew_kb);
	assert_int_equal(change_used_kb(&changes.total), grew_kb);
	free(changes.at);
	smaps_free(&before);
	smaps_free(&after);
}

TEST(a_region_is_followed_as_it_moves_merges_and_splits)
{
	assert_one_change(ANON("8000-9000", 4) ANON("a000-b000", 4),
			  ANON("6000-9000", 12) ANON("a000-b000", 4), 8);
	assert_one_change(ANON("1000-2000", 4) ANON("4000-5000", 4), ANON("1000-5000", 16), 8);
	assert_one_change(ANON("1000-5000", 16), ANON("1000-2000", 4) ANON("4000-5000", 4), -8);
	assert_one_change(ANON("1000-2000", 4) ANON("f000-10000", 4),
			  ANON("7000-a000", 12) ANON("f000-10000", 4), 8);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(an_old_kernel_has_only_six_keys),
		CASE(labelled_and_hugetlb_regions_belong_to_no_file),
		CASE(a_region_is_followed_as_it_moves_merges_and_splits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
