// SPDX-License-Identifier: MIT
#include "csv/layout.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

#define COMM_CELL 3
#define NEWER_KEYS 2 /* Pss_Dirty, then KSM too */

static const struct column *find_column(struct cell cell)
{
	if (cell.length && *cell.text == '#') {
		cell.text++;
		cell.length--;
	}
	cell = cell_trim(cell);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		if (strlen(columns[i].name) == cell.length &&
		    strncasecmp(columns[i].name, cell.text, cell.length) == 0)
			return &columns[i];
	return NULL;
}

static const struct column *column_named(const char *name)
{
	return find_column((struct cell){ .text = (char *)name, .length = (uint32_t)strlen(name) });
}

static size_t occurrences(const struct layout *layout, const struct column *column)
{
	size_t count = 0;

	for (size_t i = 0; i < layout->count; i++)
		count += layout->columns[i] == column;
	return count;
}

/* Returns how many of the names are known. */
static size_t read_names(struct layout *layout, char *line, char separator)
{
	struct cells cells;
	size_t named = 0;

	cells_split(&cells, line, separator);
	*layout = (struct layout){ .separator = separator,
				   .spaced = cells.count > 1 && *cells.at[1].text == ' ' };
	for (size_t i = 0; i < cells.count; i++) {
		layout->columns[i] = find_column(cell_trim(cells.at[i]));
		named += layout->columns[i] != NULL;
		if (cell_trim(cells.at[i]).length)
			layout->count = i + 1;
	}
	return named;
}

static void check_names(struct layout *layout, char *problem, size_t size)
{
	static const char *const extended[] = { "Event", "Sample", "Time", "Start_Time", "Cause" };

	layout->as_original = layout->count == DEFAULT_COLUMNS;
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		size_t count = occurrences(layout, &columns[i]);

		layout->extended |= count && i >= DEFAULT_COLUMNS;
		layout->as_original &= i >= DEFAULT_COLUMNS || layout->columns[i] == &columns[i];
		if (count > 1)
			snprintf(problem, size, "the header names %s twice", columns[i].name);
		else if (!count && i < DEFAULT_COLUMNS)
			snprintf(problem, size, "the header lacks %s", columns[i].name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(extended) && layout->extended; i++)
		if (!occurrences(layout, column_named(extended[i])))
			snprintf(problem, size, "the header has extended columns, but not %s",
				 extended[i]);
}

bool layout_from_header(struct layout *layout, char *line, char *problem, size_t size)
{
	*problem = '\0';
	for (const char *separator = ",;\t|"; *separator; separator++) {
		struct layout tried;

		/* More names than a row's texts could be by chance. */
		if (read_names(&tried, line, *separator) >= 8) {
			*layout = tried;
			check_names(layout, problem, size);
			return true;
		}
	}
	return false;
}

static const struct layout *original_layout(size_t newer_keys)
{
	static struct layout layouts[NEWER_KEYS + 1];
	struct layout *layout = &layouts[newer_keys];

	for (size_t i = 0; layout->count < DEFAULT_COLUMNS + newer_keys; i++) {
		layout->columns[layout->count++] = &columns[i];
		if (newer_keys >= 1 && strcmp(columns[i].name, "Pss") == 0)
			layout->columns[layout->count++] = column_named("Pss_Dirty");
		if (newer_keys >= 2 && strcmp(columns[i].name, "Anonymous") == 0)
			layout->columns[layout->count++] = column_named("KSM");
	}
	return layout;
}

static int64_t number_in(struct cell cell)
{
	const char *text = cell_trim(cell).text;
	int64_t value = number_scan(&text);

	return text == cell_trim(cell).text + cell_trim(cell).length ? value : UNKNOWN;
}

/* Rss is the sum of the shared and private cells. That tells a comma in the name from a key. */
static bool adds_up(const struct cell *memory, size_t newer_keys)
{
	const struct cell *parts = memory + 5 + (newer_keys > 0);
	int64_t sum = 0;

	for (size_t i = 0; i < 4; i++)
		sum = add_known(sum, number_in(parts[i]));
	return sum == number_in(*memory) && known(number_in(memory[1]));
}

const struct layout *layout_fit_original(struct cells *cells)
{
	for (size_t keys = NEWER_KEYS + 1; keys--;) {
		const struct layout *layout = original_layout(keys);
		struct cell *comm = &cells->at[COMM_CELL];
		size_t commas = cells->count - layout->count;

		if (cells->count < layout->count || !adds_up(comm + commas + 1, keys))
			continue;
		if (commas) {
			const struct cell *last = comm + commas;

			comm->length = (uint32_t)(last->text + last->length - comm->text);
			comm->quoted = false;
			cells->count = layout->count;
			memmove(comm + 1, last + 1, (cells->count - COMM_CELL - 1) * sizeof(*comm));
		}
		return layout;
	}
	return NULL;
}
