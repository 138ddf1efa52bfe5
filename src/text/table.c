// SPDX-License-Identifier: MIT
#include "text/table.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "text/fmt.h"

#define MAX_PADDED_WIDTH 48 /* one long name must not push every other row off the screen */

const char *style(FILE *out, enum style wanted)
{
	static const char *const codes[] = { "\033[0m", "\033[1m", "\033[1;31m" };
	const char *no_color = getenv("NO_COLOR");

	return isatty(fileno(out)) && !(no_color && *no_color) ? codes[wanted] : "";
}

void table_cell(struct table *table, const char *text)
{
	table->cells = grow_array(table->cells, table->count, sizeof(*table->cells));
	table->cells[table->count++] = xstrdup(fmt_name(text).text);
}

void table_column(struct table *table, char alignment, const char *heading)
{
	assert(table->count < MAX_TABLE_COLUMNS);
	table->alignments[table->count] = alignment;
	table_cell(table, heading);
}

void table_row(struct table *table, ...)
{
	va_list cells;

	va_start(cells, table);
	for (const char *column = table->alignments; *column; column++)
		table_cell(table, va_arg(cells, const char *));
	va_end(cells);
}

static void print_row(const char *alignments, char **cells, const int *widths, FILE *out)
{
	int blanks = 0; /* written only if something follows them */

	for (size_t i = 0; alignments[i]; i++) {
		int padding = MAX(widths[i] - text_width(cells[i]), 0);

		blanks += alignments[i] == 'r' ? padding : 0;
		if (*cells[i]) {
			fprintf(out, "%*s%s", blanks, "", cells[i]);
			blanks = 0;
		}
		blanks += 2 + (alignments[i] == 'r' ? 0 : padding);
	}
}

static void measure_from(struct table *table, size_t first)
{
	size_t columns = strlen(table->alignments);

	for (size_t i = first; i < table->count; i++)
		table->widths[i % columns] =
			MAX(table->widths[i % columns],
			    MIN(text_width(table->cells[i]), MAX_PADDED_WIDTH));
}

static void remove_from(struct table *table, size_t first)
{
	while (table->count > first)
		free(table->cells[--table->count]);
}

void table_measure_row(struct table *table)
{
	size_t first = table->count - strlen(table->alignments);

	measure_from(table, first);
	remove_from(table, first);
}

void table_flush(struct table *table, FILE *out)
{
	size_t columns = strlen(table->alignments);

	measure_from(table, 0);
	for (size_t i = 0; i < table->count; i += columns) {
		bool chosen = i && i == table->chosen * columns;

		/* The chosen row is reversed even under NO_COLOR: nothing else marks it. */
		fputs(chosen ? "\033[7m" : table->begun ? "" : style(out, STYLE_BOLD), out);
		print_row(table->alignments, table->cells + i, table->widths, out);
		fputs(chosen ? "\033[0m" : table->begun ? "" : style(out, STYLE_PLAIN), out);
		fputc('\n', out);
		table->begun = true;
	}
	remove_from(table, 0);
}

void table_print(struct table *table, FILE *out)
{
	table_flush(table, out);
	free(table->cells);
}
