// SPDX-License-Identifier: MIT
#include "procfs/smaps.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "procfs/fields.h"

#define KEY(key, member) FIELD(key, struct map_sizes, member)

static const struct field fields[] = {
	KEY("Size", size),
	KEY("Rss", rss),
	KEY("Pss", pss),
	KEY("Shared_Clean", shared_clean),
	KEY("Shared_Dirty", shared_dirty),
	KEY("Private_Clean", private_clean),
	KEY("Private_Dirty", private_dirty),
	KEY("Anonymous", anonymous),
	KEY("Shared_Hugetlb", shared_hugetlb),
	KEY("Private_Hugetlb", private_hugetlb),
	KEY("Swap", swap),
};

static const struct field_table table = { fields, ARRAY_SIZE(fields) };

static int64_t value_of(const struct map_sizes *sizes, size_t field)
{
	return *(const int64_t *)((const char *)sizes + fields[field].offset);
}

void map_sizes_clear(struct map_sizes *sizes)
{
	fields_clear(&table, sizes);
}

void map_sizes_add(struct map_sizes *sum, const struct map_sizes *more)
{
	for (size_t i = 0; i < table.count; i++)
		*(int64_t *)((char *)sum + fields[i].offset) =
			add_known(value_of(sum, i), value_of(more, i));
}

static const char *skip_blanks(const char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

/* A copy from a terminal is padded to the screen's width. */
static void cut_padding(char *text)
{
	for (size_t length = strlen(text); length && isblank((unsigned char)text[length - 1]);)
		text[--length] = '\0';
}

/* "start-end perms offset device inode name", where only the name may hold blanks. */
static bool parse_heading(const char *line, struct smaps_entry *mapping)
{
	char *end;

	/* A key may begin with one hex digit, as "Anonymous" does, but not with two. */
	if (!isxdigit((unsigned char)line[0]) || !isxdigit((unsigned char)line[1]))
		return false;
	mapping->start = strtoull(line, &end, 16);
	if (*end != '-' || !isxdigit((unsigned char)end[1]))
		return false;
	mapping->end = strtoull(end + 1, &end, 16);
	line = skip_blanks(end);
	if (mapping->end < mapping->start || strspn(line, "rwxsp-") != 4)
		return false;
	*(char *)mempcpy(mapping->perms, line, 4) = '\0';
	mapping->file_offset = strtoull(line + 4, NULL, 16);
	for (int field = 0; field < 4; field++)
		line = skip_blanks(line + strcspn(line, " \t"));
	mapping->name = xstrdup(line);
	cut_padding(mapping->name);
	map_sizes_clear(&mapping->kb);
	mapping->kb.size = (int64_t)((mapping->end - mapping->start) / 1024);
	return true;
}

int smaps_parse_line(struct smaps *smaps, const char *line)
{
	struct smaps_entry mapping;

	line = skip_blanks(line);
	if (parse_heading(line, &mapping)) {
		smaps->mappings = grow_array(smaps->mappings, smaps->count, sizeof(mapping));
		smaps->mappings[smaps->count++] = mapping;
		return 0;
	}
	if (!smaps->count)
		return 0;
	return MIN(fields_parse_line(&table, line, &smaps->mappings[smaps->count - 1].kb,
				     &smaps->next_key),
		   0);
}

void smaps_free(struct smaps *smaps)
{
	for (size_t i = 0; i < smaps->count; i++)
		free(smaps->mappings[i].name);
	free(smaps->mappings);
}

bool smaps_is_cut_short(const struct smaps *smaps)
{
	for (size_t i = 0; i < table.count && smaps->count; i++)
		if (known(value_of(&smaps->mappings[0].kb, i)) &&
		    !known(value_of(&smaps->mappings[smaps->count - 1].kb, i)))
			return true;
	return false;
}

bool mapping_is_anonymous(const struct smaps_entry *mapping)
{
	const char *name = mapping->name;

	/* The kernel backs shared and hugetlb anonymous memory with files of these names. */
	return !*name || *name == '[' || strcmp(name, "/dev/zero (deleted)") == 0 ||
	       strcmp(name, "/anon_hugepage (deleted)") == 0;
}
