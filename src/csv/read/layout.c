// SPDX-License-Identifier: MIT
#include "csv/read/layout.h"

#include <stdio.h>
#include <string.h>

#include "model/measured.h"

#define MIN_HEADER_NAMES 8 /* more than a data row could match by chance */

static const struct column *find_column(struct cell cell)
{
	if (cell.length && *cell.text == '#') {
		cell.text++;
		cell.length--;
	}
	cell = cell_trim(cell);
	return column_find(cell.text, cell.length);
}

size_t layout_cell(const struct layout *layout, size_t offset)
{
	size_t at = 0;

	while (at < layout->count &&
	       !(layout->columns[at] && layout->columns[at]->offset == offset))
		at++;
	return at;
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
		layout->columns[i] = find_column(cell_trim(cells_at(&cells, i)));
		named += layout->columns[i] != NULL;
		if (cell_trim(cells_at(&cells, i)).length)
			layout->count = i + 1;
	}
	return named;
}

static bool is_cpu_column(const struct column *column)
{
	return column->offset == offsetof(struct row, total_ticks) ||
	       column->offset == offsetof(struct row, cpus) ||
	       column->offset == offsetof(struct row, process_time_us);
}

static void check_names(struct layout *layout, char *problem, size_t size)
{
	static const char *const extended[] = { "Event", "Sample", "Time", "Start_Time", "Cause" };
	size_t at = 0;

	for (const struct column *column = columns; column < columns + column_count; column++) {
		size_t count = occurrences(layout, column);

		layout->extended |= count && column >= columns + DEFAULT_COLUMNS;
		layout->has_cpu |= layout->extended || (count && is_cpu_column(column));
		if (count > 1)
			snprintf(problem, size, "the header names %s twice", column->name);
	}
	layout->as_original = true;
	for (const struct column *column = columns; column < columns + DEFAULT_COLUMNS; column++) {
		if (!layout->has_cpu && is_cpu_column(column))
			continue;
		layout->as_original &= layout->columns[at++] == column;
		if (!occurrences(layout, column))
			snprintf(problem, size, "the header lacks %s", column->name);
	}
	layout->as_original &= at == layout->count;
	for (size_t i = 0; i < ARRAY_SIZE(extended) && layout->extended; i++)
		if (!occurrences(layout, column_find(extended[i], strlen(extended[i]))))
			snprintf(problem, size, "the header has extended columns, but not %s",
				 extended[i]);
}

static uint64_t lacks_without(const struct layout *layout, size_t offset, uint64_t words)
{
	return layout_cell(layout, offset) == layout->count ? words : 0;
}

bool layout_from_header(struct layout *layout, char *line, char *problem, size_t size)
{
	*problem = '\0';
	for (const char *separator = ",;\t|"; *separator; separator++) {
		struct layout tried;

		if (read_names(&tried, line, *separator) >= MIN_HEADER_NAMES) {
			*layout = tried;
			check_names(layout, problem, size);
			layout->lacks =
				lacks_without(layout, offsetof(struct row, blocked_us), HAS_HANGS) |
				lacks_without(layout, offsetof(struct row, hot_us), HAS_THREADS) |
				lacks_without(layout, offsetof(struct row, deadlock_tid),
					      HAS_DEADLOCKS) |
				lacks_without(layout, offsetof(struct row, name),
					      HAS_RESOURCES | HAS_CGROUPS) |
				lacks_without(layout, offsetof(struct row, message),
					      HAS_TAINT | HAS_KERNEL_LOG);
			return true;
		}
	}
	return false;
}
