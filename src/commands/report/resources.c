// SPDX-License-Identifier: MIT
#include "commands/report/resources.h"

#include <ctype.h>

#include "text/markup.h"
#include "text/resources.h"

#define MAX_LINES 100
#define NAME_BYTES 200

/* A bit for each measure that gets a column: those that any of the resources has. */
static uint64_t choose_columns(const struct resources *resources, enum row_kind kind)
{
	uint64_t chosen = 0;

	for_each_resource (resource, resources, kind)
		for (size_t i = 0; i < row_kinds[kind].measure_count; i++)
			if ((row_kinds[kind].measures[i].shown & IN_REPORT) &&
			    known(resource->total[i]))
				chosen |= BIT(i);
	return chosen;
}

static void write_heading(enum row_kind kind, uint64_t chosen, FILE *out)
{
	fprintf(out,
		"<h2>%s</h2>\n<div class=\"scroll\" tabindex=\"0\"><table id=\"%s\"><thead><tr><th>Name",
		row_kinds[kind].title, row_kinds[kind].json_key);
	for (size_t i = 0; i < row_kinds[kind].measure_count; i++) {
		const struct word title = fmt_resource_title(&row_kinds[kind].measures[i]);

		if (chosen & BIT(i))
			fprintf(out, "<th>%c%s", toupper(*title.text), title.text + 1);
	}
	fprintf(out, "%s<tbody>\n", kind == ROW_DISK ? "<th>Latency" : "");
}

static void write_line(const struct resource *resource, uint64_t chosen, FILE *out)
{
	const struct row_kind_info *kind = &row_kinds[resource->kind];

	fputs("<tr><td>", out);
	markup_text(out, resource->name, NAME_BYTES);
	for (size_t i = 0; i < kind->measure_count; i++)
		if (chosen & BIT(i))
			fprintf(out, "<td>%s",
				fmt_resource_total(&kind->measures[i], resource->total[i]).text);
	if (resource->kind == ROW_DISK)
		fprintf(out, "<td>%s", fmt_duration(disk_latency_us(resource->total)).text);
	fputc('\n', out);
}

void resources_html(const struct resources *resources, FILE *out)
{
	for (enum row_kind kind = 0; kind < ROW_KINDS; kind++) {
		uint64_t chosen = row_kinds[kind].title ? choose_columns(resources, kind) : 0;
		int64_t lines = 0;

		if (!chosen)
			continue;
		write_heading(kind, chosen, out);
		for_each_resource (resource, resources, kind)
			if (lines++ < MAX_LINES)
				write_line(resource, chosen, out);
		fputs("</table></div>\n<p class=\"note\">Of the whole recording.", out);
		if (lines > MAX_LINES)
			fprintf(out, " The JSON has %s more.", fmt_count(lines - MAX_LINES).text);
		fputs("</p>\n", out);
	}
}
