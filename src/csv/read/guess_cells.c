// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "csv/read/guess.h"

#define MIN_CELLS_AFTER_NAME 4

/* The keys of smaps_rollup in the kernel's order, each with the first kernel that has it. */
enum kernel {
	LINUX_4_14,
	LINUX_5_3,
	LINUX_5_4,
	LINUX_6_0,
	LINUX_6_6,
	KERNELS,
};

static const struct {
	const char *name;
	enum kernel since;
} keys[] = {
	{ "Rss", LINUX_4_14 },
	{ "Pss", LINUX_4_14 },
	{ "Pss_Dirty", LINUX_6_0 },
	{ "Pss_Anon", LINUX_5_3 },
	{ "Pss_File", LINUX_5_3 },
	{ "Pss_Shmem", LINUX_5_3 },
	{ "Shared_Clean", LINUX_4_14 },
	{ "Shared_Dirty", LINUX_4_14 },
	{ "Private_Clean", LINUX_4_14 },
	{ "Private_Dirty", LINUX_4_14 },
	{ "Referenced", LINUX_4_14 },
	{ "Anonymous", LINUX_4_14 },
	{ "KSM", LINUX_6_6 },
	{ "LazyFree", LINUX_4_14 },
	{ "AnonHugePages", LINUX_4_14 },
	{ "ShmemPmdMapped", LINUX_4_14 },
	{ "FilePmdMapped", LINUX_5_4 },
	{ "Shared_Hugetlb", LINUX_4_14 },
	{ "Private_Hugetlb", LINUX_4_14 },
	{ "Swap", LINUX_4_14 },
	{ "SwapPss", LINUX_4_14 },
	{ "Locked", LINUX_4_14 },
};

static size_t comm_cell(const struct layout *header)
{
	return header->has_cpu ? 3 : 1;
}

/* Only gossip-bpf writes exit rows, which have no Pss. */
enum writer guess_writer(const struct layout *header, const char *text)
{
	size_t pss = layout_cell(header, offsetof(struct row, memory.pss));
	char *copy = xstrdup(text), *rest = copy, *line;
	enum writer writer = header->has_cpu ? WRITER_UNKNOWN : WRITER_ORIGINAL;
	struct cells cells;

	while (writer == WRITER_UNKNOWN && (line = strsep(&rest, "\r\n"))) {
		cells_split(&cells, line, header->separator);
		if (cells.count >= header->count && cell_trim(cells.at[0]).length &&
		    !cell_trim(cells_at(&cells, pss)).length)
			writer = WRITER_GOSSIP_BPF;
	}
	free(copy);
	return writer;
}

bool guess_begins_row(const struct layout *header, const char *line)
{
	line += *line == '-';
	for (size_t i = 0; i < comm_cell(header); i++) {
		size_t digits = strspn(line, "0123456789");

		if (!digits || line[digits] != header->separator)
			return false;
		line += digits + 1;
	}
	return true;
}

bool guess_ends_inside_name(const struct layout *header, const struct cells *cells)
{
	return header->as_original && cells->count <= comm_cell(header) + MIN_CELLS_AFTER_NAME;
}

/* The header's columns, with that kernel's smaps_rollup keys between Comm and the last cells. */
static const struct layout *layout_of_kernel(const struct layout *header, enum kernel kernel)
{
	static struct layout layouts[2][KERNELS];
	struct layout *layout = &layouts[header->has_cpu][kernel];

	if (layout->count)
		return layout;
	*layout = *header;
	layout->count = comm_cell(header) + 1;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].since <= kernel)
			layout->columns[layout->count++] =
				column_find(keys[i].name, strlen(keys[i].name));
	for (size_t i = header->count - 1 - header->has_cpu; i < header->count; i++)
		layout->columns[layout->count++] = header->columns[i];
	return layout;
}

static int64_t number_in(struct cell cell)
{
	const char *text;
	int64_t value;

	cell = cell_trim(cell);
	text = cell.text;
	value = number_scan(&text);
	return text == cell.text + cell.length ? value : UNKNOWN;
}

/* Rss must equal the shared plus private cells. This tells a comma in Comm from an extra key. */
static bool rss_adds_up(const struct layout *layout, const struct cell *cells)
{
	const struct cell *rss = &cells[comm_cell(layout) + 1];
	const struct cell *parts =
		&cells[layout_cell(layout, offsetof(struct row, memory.shared_clean))];
	int64_t sum = 0;

	for (size_t i = 0; i < 4; i++)
		sum = add_known(sum, number_in(parts[i]));
	return sum == number_in(*rss) && known(number_in(rss[1]));
}

const struct layout *guess_original_layout(const struct layout *header, struct cells *cells)
{
	const struct cell *timestamp = &cells->at[cells->stored - 1];
	struct cell *comm = &cells->at[comm_cell(header)];

	if (!header->as_original || cells->stored != cells->count ||
	    !memchr(timestamp->text, ':', timestamp->length))
		return NULL;
	for (enum kernel kernel = KERNELS; kernel--;) {
		const struct layout *layout = layout_of_kernel(header, kernel);
		size_t commas = cells->count - layout->count;

		if (cells->count < layout->count || !rss_adds_up(layout, cells->at + commas))
			continue;
		if (commas) {
			const struct cell *last = comm + commas;

			comm->length = (uint32_t)(last->text + last->length - comm->text);
			comm->quoted = false;
			cells->count = cells->stored = layout->count;
			memmove(comm + 1, last + 1,
				(cells->count - comm_cell(header) - 1) * sizeof(*comm));
			for (size_t i = 0; i < cells->count; i++)
				cells->at[i].index = (uint8_t)i;
		}
		return layout;
	}
	return NULL;
}

/* The original gossip sums ticks in a signed 32-bit number: with 8 CPUs, that lasts 31 days. */
void guess_negative_ticks(const struct layout *layout, struct cells *cells)
{
	struct cell *cell, digits;
	size_t index;
	int64_t value;

	if (layout->extended || !layout->has_cpu)
		return;
	index = layout_cell(layout, offsetof(struct row, total_ticks));
	if (index >= DENSE_CELLS)
		return;
	cell = &cells->at[index];
	if (!cell->length || *cell->text != '-')
		return;
	digits = (struct cell){ .text = cell->text + 1, .length = cell->length - 1 };
	value = number_in(digits);
	if (value > 0 && value <= TICKS_RANGE / 2)
		cell->number = TICKS_RANGE - value;
}

void guess_missing_cells(const struct layout *layout, struct row *row)
{
	if (!layout->extended)
		row->kind = known(row->memory.pss) ? ROW_LIVE : ROW_EXIT;
	if (!known(row->runtime_ns) && known(row->process_time_us))
		row->runtime_ns = MIN(row->process_time_us, INT64_MAX / 2 / NS_PER_US) * NS_PER_US;
}
