// SPDX-License-Identifier: MIT
/* Sizes are in kB, as in smaps, so that they can be checked against it. */
#include <inttypes.h>
#include <stdlib.h>

#include "commands/maps/print.h"
#include "text/fmt.h"
#include "text/table.h"

#define DEFAULT_TOP 40

/* A mapping's private pages, or its shared ones. */
struct share {
	const struct region *region;
	int64_t clean_kb;
	int64_t dirty_kb;
};

static size_t shown_of(size_t count, int64_t top)
{
	return MIN(count, known(top) ? (size_t)top : DEFAULT_TOP);
}

static const char *name_of(const struct region *region)
{
	return *region->name ? region->name : "[anon]";
}

static struct word address_of(const struct region *region)
{
	struct word word;

	snprintf(word.text, sizeof(word.text), "%" PRIx64, region->start);
	return word;
}

static void print_rest(size_t count, size_t shown, FILE *out)
{
	if (shown < count)
		fprintf(out, "and %s more; --top inf shows all\n",
			fmt_count((int64_t)(count - shown)).text);
}

/* Hugetlb pages cannot be dropped and read again, so they count as dirty. */
static struct share share_of(const struct region *region, bool private)
{
	const struct map_sizes *kb = &region->kb;

	if (private)
		return (struct share){ region, kb->private_clean,
				       add_known(kb->private_dirty, kb->private_hugetlb) };
	return (struct share){ region, kb->shared_clean,
			       add_known(kb->shared_dirty, kb->shared_hugetlb) };
}

static int64_t share_kb(struct share share)
{
	return add_known(share.clean_kb, share.dirty_kb);
}

static int compare_shares(const void *a, const void *b)
{
	const struct share *first = a, *second = b;
	int order = descending(share_kb(*first), share_kb(*second));

	return order ? order : (first->region > second->region) - (first->region < second->region);
}

static void print_shares(const struct regions *mappings, bool private, int64_t top, FILE *out)
{
	struct share *shares = xcalloc(mappings->count, sizeof(*shares));
	struct table table = { .alignments = "rrrlll" };
	size_t count = 0;

	for (size_t i = 0; i < mappings->count; i++) {
		shares[count] = share_of(&mappings->at[i], private);
		count += share_kb(shares[count]) > 0;
	}
	qsort(shares, count, sizeof(*shares), compare_shares);
	fprintf(out, "\n%s mappings, in kB\n", private ? "Private" : "Shared");
	table_row(&table, "SIZE", "CLEAN", "DIRTY", "PERMS", "ADDRESS", "FILE");
	for (size_t i = 0; i < shown_of(count, top); i++) {
		const struct region *region = shares[i].region;

		table_row(&table, fmt_count(region->kb.size).text,
			  fmt_count(shares[i].clean_kb).text, fmt_count(shares[i].dirty_kb).text,
			  region->perms, address_of(region).text, name_of(region));
	}
	table_print(&table, out);
	print_rest(count, shown_of(count, top), out);
	free(shares);
}

void maps_print_overview(const struct regions *mappings, int64_t top, FILE *out)
{
	const struct region total = regions_total(mappings);
	const struct {
		const char *name;
		int64_t kb;
		bool always;
	} lines[] = {
		{ "Size", total.kb.size, true },
		{ "RSS", total.kb.rss, true },
		{ "  shared", add_known(total.kb.shared_clean, total.kb.shared_dirty), true },
		{ "  private clean", total.kb.private_clean, true },
		{ "  private dirty", total.kb.private_dirty, true },
		{ "PSS", total.kb.pss, false },
		{ "Hugetlb", map_sizes_hugetlb(&total.kb), false },
		{ "Swap", total.kb.swap, false },
	};
	struct table table = { .alignments = "lr" };

	table_row(&table, fmt_counted(total.mappings, "mapping").text, "kB");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		if (lines[i].always || lines[i].kb > 0)
			table_row(&table, lines[i].name, fmt_count(lines[i].kb).text);
	table_print(&table, out);
	print_shares(mappings, true, top, out);
	print_shares(mappings, false, top, out);
}

void maps_print_list(const struct regions *regions, enum grouping grouping, int64_t top, FILE *out)
{
	const struct region total = regions_total(regions);
	struct table table = grouping == BY_FILE ? (struct table){ .alignments = "rrrrrrrl" }
						 : (struct table){ .alignments = "rrrrrrlll" };
	size_t shown = shown_of(regions->count, top);

	table_row(&table, "SIZE", "RSS", "PSS", "SHARED", "PRIVATE", "SWAP",
		  grouping == BY_FILE ? "MAPS" : "PERMS", grouping == BY_FILE ? "FILE" : "ADDRESS",
		  "FILE");
	for (const struct region *region = regions->at; region < regions->at + shown; region++)
		table_row(&table, fmt_count(region->kb.size).text, fmt_count(region->kb.rss).text,
			  fmt_count(region->kb.pss).text,
			  fmt_count(share_kb(share_of(region, false))).text,
			  fmt_count(share_kb(share_of(region, true))).text,
			  fmt_count(region->kb.swap).text,
			  grouping == BY_FILE ? fmt_count(region->mappings).text : region->perms,
			  grouping == BY_FILE ? name_of(region) : address_of(region).text,
			  name_of(region));
	table_print(&table, out);
	print_rest(regions->count, shown, out);
	fprintf(out, "%s: %s kB in size, %s kB resident\n",
		fmt_counted(total.mappings, "mapping").text, fmt_count(total.kb.size).text,
		fmt_count(add_known(total.kb.rss, map_sizes_hugetlb(&total.kb))).text);
}

static const char *purpose_of(const char *perms)
{
	if (perms[2] == 'x')
		return perms[1] == 'w' ? "writable code" : "code";
	if (perms[1] == 'w')
		return "data";
	return perms[0] == 'r' ? "read-only data" : "no access";
}

static void add_perms_row(struct table *table, const char *kind, const char *purpose,
			  const struct region *group)
{
	struct share shared = share_of(group, false), private = share_of(group, true);

	table_row(table, kind, group->perms, purpose, fmt_count(group->kb.size).text,
		  fmt_count(shared.clean_kb).text, fmt_count(shared.dirty_kb).text,
		  fmt_count(private.clean_kb).text, fmt_count(private.dirty_kb).text,
		  fmt_count(add_known(share_kb(shared), share_kb(private))).text);
}

void maps_print_perms(const struct regions *groups, FILE *out)
{
	const struct region total = regions_total(groups);
	struct table table = { .alignments = "lllrrrrrr" };

	table_row(&table, "kB", "PERMS", "", "SIZE", "SHARED CLEAN", "SHARED DIRTY",
		  "PRIVATE CLEAN", "PRIVATE DIRTY", "RESIDENT");
	for (int anonymous = 0; anonymous < 2; anonymous++) {
		const char *kind = anonymous ? "anonymous" : "file-backed";
		struct region sum = region_empty();

		for (const struct region *group = groups->at; group < groups->at + groups->count;
		     group++) {
			if (group->anonymous != anonymous)
				continue;
			add_perms_row(&table, sum.mappings++ ? "" : kind, purpose_of(group->perms),
				      group);
			map_sizes_add(&sum.kb, &group->kb);
		}
		if (sum.mappings)
			add_perms_row(&table, "", "total", &sum);
	}
	add_perms_row(&table, "all", "total", &total);
	table_print(&table, out);
}

static struct word signed_count(int64_t count)
{
	struct word word = { "+" };

	snprintf(word.text + (count > 0), sizeof(word.text) - 1, "%.40s", fmt_count(count).text);
	return word;
}

static void add_change_row(struct table *table, const struct change *change, bool total)
{
	const struct region *region = change_region(change);
	struct word mappings;

	snprintf(mappings.text, sizeof(mappings.text), "%" PRId64 " > %" PRId64,
		 change->before.mappings, change->after.mappings);
	table_row(table, signed_count(change_used_kb(change)).text,
		  fmt_count(map_sizes_used(&change->before.kb)).text,
		  fmt_count(map_sizes_used(&change->after.kb)).text,
		  signed_count(change_size_kb(change)).text, mappings.text,
		  total ? "" : region->perms, total ? "" : address_of(region).text,
		  total ? "whole process" : name_of(region));
}

void maps_print_diff(const struct changes *changes, int64_t top, FILE *out)
{
	struct table table = { .alignments = "rrrrrlll" };
	size_t shown = shown_of(changes->count, top);

	fputs("Memory in use (resident or in swap), in kB\n", out);
	table_row(&table, "GREW", "BEFORE", "AFTER", "SIZE", "MAPS", "PERMS", "ADDRESS", "FILE");
	for (size_t i = 0; i < shown; i++)
		add_change_row(&table, &changes->at[i], false);
	add_change_row(&table, &changes->total, true);
	table_print(&table, out);
	print_rest(changes->count, shown, out);
}
