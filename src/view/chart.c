// SPDX-License-Identifier: MIT
#include "view/chart.h"

#include <math.h>

#include "view/fmt.h"
#include "view/json.h"
#include "view/markup.h"

/* In the units of the viewBox */
#define WIDTH 1000
#define LEFT 112
#define PLOT_WIDTH 872
#define TOP 10
#define PLOT_HEIGHT 190
#define AXIS_HEIGHT 36
#define LANE_HEIGHT 18

#define LABEL_BYTES 16
#define NAME_BYTES 64

/* What a slot can show besides its levels. */
enum {
	SLOT_EXITS = LEVELS,
	SLOT_CRASHES,
	SLOT_SAMPLED,
};

static double value_at(const struct track *track, int32_t index, int what)
{
	struct slot slot = track_get(track, index);

	if (what < LEVELS)
		return MIN(slot.level[what], 1e15);
	return what == SLOT_EXITS ? slot.exits : what == SLOT_CRASHES ? slot.crashes : slot.sampled;
}

/* The same for every chart of the page. */
static int32_t slots_of(const struct chart *chart)
{
	const struct track *total = &chart->report->plot.total;
	const struct track *machine = &chart->report->plot.machine[MACHINE_MEM_TOTAL];

	return MAX(MAX(total->first + total->count, machine->first + machine->count), 1);
}

static double x_of(const struct chart *chart, double slot)
{
	return LEFT + PLOT_WIDTH * slot / slots_of(chart);
}

static int64_t time_of(const struct chart *chart, int32_t slot)
{
	const struct timeline *timeline = &chart->report->plot.timeline;

	return timeline->start_us + slot * timeline_slot_us(timeline);
}

/* Ends a figure, and says if one of its lines is incomplete. */
static void close_figure(const struct chart *chart)
{
	fputs("</figure>\n", chart->out);
	for (size_t i = 0; i < chart->count; i++) {
		if (!chart->lines[i].track->cut)
			continue;
		fputs("<p class=\"note\">There were too many programs to follow all: the line of ",
		      chart->out);
		markup_text(chart->out, chart->lines[i].name, NAME_BYTES);
		fputs(" lacks the time while it was a minor one.</p>\n", chart->out);
	}
}

static void open_svg(const struct chart *chart, const char *label, int plot_height)
{
	fprintf(chart->out,
		"<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\" data-left=\"%d\" data-width=\"%d\" data-top=\"%d\" data-height=\"%d\">\n",
		WIDTH, TOP + plot_height + AXIS_HEIGHT, label, LEFT, PLOT_WIDTH, TOP, plot_height);
}

/* The time axis, with a mark for each slot in which something crashed. */
static void close_svg(const struct chart *chart, int plot_height)
{
	static const int64_t steps[] = { 1,   2,   5,	 10,   30,    60,    120,  300,
					 600, 900, 1800, 3600, 10800, 21600, 43200 };
	const struct report *report = chart->report;
	int64_t start_us = time_of(chart, 0), span_us = time_of(chart, slots_of(chart)) - start_us;
	int64_t step_us = US_PER_S, first_us;
	int y = TOP + plot_height;

	for (size_t i = 1; span_us / step_us > 7; i++)
		step_us = i < ARRAY_SIZE(steps) ? steps[i] * US_PER_S : step_us * 2;
	first_us = step_us - start_us % step_us;
	fprintf(chart->out, "<path class=\"axis\" d=\"M%d %dh%d\"/>\n", LEFT, y, PLOT_WIDTH);
	/* A recording that lies within one second is labelled at its start. */
	for (int64_t us = first_us < span_us ? first_us : 0; us < span_us; us += step_us) {
		double x = LEFT + PLOT_WIDTH * (double)us / (double)span_us;

		fprintf(chart->out,
			"<path class=\"grid\" d=\"M%.1f %dV%d\"/><text class=\"time\" x=\"%.1f\" y=\"%d\">%s</text>\n",
			x, TOP, y, MIN(x, WIDTH - 30), y + 28,
			fmt_time(report_coverage(report), start_us + us).text);
	}
	fputs("<path class=\"crash\" d=\"", chart->out);
	for (int32_t i = 0; i < slots_of(chart); i++)
		if (track_get(&report->plot.total, i).crashes)
			fprintf(chart->out, "M%.1f %dl4 9h-8z", x_of(chart, i + 0.5), y + 2);
	fprintf(chart->out, "\"/><path class=\"cursor\" d=\"M0 %dV%d\"/></svg>\n", TOP, y);
}

static void write_values(struct json *json, const struct chart *chart, const char *key,
			 const struct track *track, int what)
{
	json_open(json, key, '[');
	for (int32_t i = 0; i < slots_of(chart); i++)
		json_fixed(json, NULL, llround(value_at(track, i, what) * 10), 1);
	json_close(json, ']');
}

static void write_data(const struct chart *chart, const char *unit, int what)
{
	struct json json = { .out = chart->out };

	fputs("<script type=\"application/json\">", chart->out);
	json_open(&json, NULL, '{');
	json_text(&json, "unit", unit);
	json_open(&json, "times", '[');
	for (int32_t i = 0; i < slots_of(chart); i++)
		json_text(&json, NULL,
			  fmt_time(report_coverage(chart->report), time_of(chart, i)).text);
	json_close(&json, ']');
	write_values(&json, chart, "sampled", chart->lines->track, SLOT_SAMPLED);
	json_open(&json, "series", '[');
	for (const struct chart_line *line = chart->lines; line < chart->lines + chart->count;
	     line++) {
		json_open(&json, NULL, '{');
		json_text(&json, "name", fmt_name(line->name).text);
		write_values(&json, chart, "values", line->track, what);
		write_values(&json, chart, "crashes", line->track, SLOT_CRASHES);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
	fputs("</script>\n", chart->out);
}

static void draw_line(const struct chart *chart, size_t series, enum level level, double ceiling)
{
	double x = LEFT;
	bool begun = false;

	fprintf(chart->out, "<path class=\"line s%zu\" d=\"", series);
	for (int32_t i = 0; i < slots_of(chart); i++) {
		if (!track_get(chart->lines->track, i).sampled)
			continue;
		x = x_of(chart, i + 0.5);
		/* The first is an area, from the axis and back to it. */
		if (!begun && !series)
			fprintf(chart->out, "M%.1f %d", x, TOP + PLOT_HEIGHT);
		fprintf(chart->out, "%c%.1f %.1f", begun || !series ? 'L' : 'M', x,
			TOP + PLOT_HEIGHT *
					(1 - value_at(chart->lines[series].track, i, (int)level) /
						     ceiling));
		begun = true;
	}
	if (begun && !series)
		fprintf(chart->out, "L%.1f %d", x, TOP + PLOT_HEIGHT);
	fputs("\"/>\n", chart->out);
}

/* 1, 2 or 5 times a power of ten, in the unit that the labels will have. */
static double grid_step(double highest, bool sizes)
{
	double unit = 1, step;

	while (sizes && highest / unit >= 2048)
		unit *= 1024;
	step = pow(10, floor(log10(highest / unit / 5)));
	while (highest / unit / step > 5)
		step *= highest / unit / step > 10 && highest / unit / step <= 25 ? 5 : 2;
	return step * unit;
}

static void draw_grid(const struct chart *chart, const char *unit, int steps, double step)
{
	bool sizes = *unit == 'k';

	for (int i = 0; i <= steps; i++) {
		double y = TOP + PLOT_HEIGHT * (1 - (double)i / steps);
		int64_t level = llround(i * step);

		fprintf(chart->out,
			"<path class=\"grid\" d=\"M%d %.1fh%d\"/><text x=\"%d\" y=\"%.1f\">%s%s</text>\n",
			LEFT, y, PLOT_WIDTH, LEFT - 8, y + 4,
			sizes && i ? fmt_size(level).text : fmt_count(level).text,
			!sizes ? unit
			: i    ? unit + strlen("kB")
			       : "");
	}
}

void chart_draw_lines(const struct chart *chart, const char *label, const char *unit,
		      enum level level)
{
	double highest = 5, step;
	FILE *out = chart->out;
	int steps;

	fputs("<figure><figcaption>", out);
	for (size_t line = 0; line < chart->count; line++) {
		fprintf(out, "<span class=\"s%zu\">", line);
		markup_text(out, chart->lines[line].name, NAME_BYTES);
		fputs("</span>", out);
		for (int32_t i = 0; i < slots_of(chart); i++)
			highest = MAX(highest, value_at(chart->lines[line].track, i, (int)level));
	}
	fputs(chart->report->groups.all.crashes ? "<span class=\"crash\">crash</span>" : "", out);
	fputs("</figcaption>\n", out);

	step = grid_step(highest, *unit == 'k');
	steps = (int)ceil(highest / step);
	open_svg(chart, label, PLOT_HEIGHT);
	draw_grid(chart, unit, steps, step);
	draw_line(chart, 0, level, steps * step);
	for (size_t line = chart->count - 1; line; line--)
		draw_line(chart, line, level, steps * step);
	close_svg(chart, PLOT_HEIGHT);
	write_data(chart, unit, (int)level);
	close_figure(chart);
}

static void draw_lane(const struct chart *chart, const struct chart_line *line, int y)
{
	FILE *out = chart->out;

	fprintf(out, "<text x=\"%d\" y=\"%d\">", LEFT - 8, y + 13);
	markup_text(out, line->name, LABEL_BYTES);
	fputs("</text><path class=\"life\" d=\"", out);
	for (int32_t from = 0, to; from < slots_of(chart); from = to + 1) {
		for (to = from; track_get(line->track, to).alive;)
			to++;
		if (to > from)
			fprintf(out, "M%.1f %dH%.1fv10H%.1fz", x_of(chart, from), y + 4,
				x_of(chart, to), x_of(chart, from));
	}
	for (int crashed = 0; crashed < 2; crashed++) {
		fprintf(out, "\"/><path class=\"%s\" d=\"", crashed ? "died" : "ended");
		for (int32_t i = 0; i < slots_of(chart); i++) {
			struct slot slot = track_get(line->track, i);

			if (crashed ? slot.crashes : slot.exits)
				fprintf(out, "M%.1f %dv%d", x_of(chart, i + 1) - 0.7,
					y + 4 - 2 * crashed, 10 + 4 * crashed);
		}
	}
	fputs("\"/>\n", out);
}

void chart_draw_lanes(const struct chart *chart, const char *label)
{
	int height = (int)(chart->count - 1) * LANE_HEIGHT + 4;

	fputs("<figure><figcaption><span class=\"life\">alive</span><span class=\"ended\">exit</span><span class=\"crash\">crash</span></figcaption>\n",
	      chart->out);
	open_svg(chart, label, height);
	for (size_t i = 1; i < chart->count; i++)
		draw_lane(chart, &chart->lines[i], TOP + (int)(i - 1) * LANE_HEIGHT);
	close_svg(chart, height);
	write_data(chart, "exits", SLOT_EXITS);
	close_figure(chart);
}
