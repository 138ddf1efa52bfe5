// SPDX-License-Identifier: MIT
#include "view/charts.h"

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

#define SERIES 6
#define LANES 16
#define LABEL_BYTES 16
#define NAME_BYTES 64

struct chart {
	const struct report *report;
	FILE *out;
	int32_t slots;
	const struct program *programs[LANES];
	size_t count;
};

typedef double value_fn(struct slot slot);
typedef double rank_fn(const struct program *program);

static double x_of(const struct chart *chart, double slot)
{
	return LEFT + PLOT_WIDTH * slot / chart->slots;
}

static int64_t time_of(const struct chart *chart, int32_t slot)
{
	const struct timeline *timeline = &chart->report->plot.timeline;

	return timeline->start_us + slot * timeline_slot_us(timeline);
}

/* With the `limit` programs that rank highest, and above zero. */
static struct chart chart_of(const struct report *report, FILE *out, rank_fn *rank, size_t limit)
{
	struct chart chart = {
		.report = report,
		.out = out,
		.slots = MAX(report->plot.total.first + report->plot.total.count, 1),
	};

	for (size_t i = 0; i < report->program_count; i++) {
		const struct program *program = report->programs[i];
		size_t at = chart.count;

		if (rank(program) <= 0)
			continue;
		for (; at && rank(chart.programs[at - 1]) < rank(program); at--)
			if (at < limit)
				chart.programs[at] = chart.programs[at - 1];
		if (at < limit)
			chart.programs[at] = program;
		chart.count = MIN(chart.count + 1, limit);
	}
	return chart;
}

/* Ends a figure, and says if one of its lines is incomplete. */
static void close_figure(const struct chart *chart)
{
	fputs("</figure>\n", chart->out);
	for (size_t i = 0; i < chart->count; i++) {
		if (!chart->programs[i]->track.cut)
			continue;
		fputs("<p class=\"note\">There were too many programs to follow all: the line of ",
		      chart->out);
		markup_text(chart->out, program_name(chart->programs[i]), NAME_BYTES);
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
	int64_t start_us = time_of(chart, 0), span_us = time_of(chart, chart->slots) - start_us;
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
	for (int32_t i = 0; i < chart->slots; i++)
		if (track_get(&report->plot.total, i).crashes)
			fprintf(chart->out, "M%.1f %dl4 9h-8z", x_of(chart, i + 0.5), y + 2);
	fprintf(chart->out, "\"/><path class=\"cursor\" d=\"M0 %dV%d\"/></svg>\n", TOP, y);
}

static void write_values(struct json *json, const struct chart *chart, const char *key,
			 const struct track *track, value_fn *value)
{
	json_open(json, key, '[');
	for (int32_t i = 0; i < chart->slots; i++)
		json_fixed(json, NULL, llround(MIN(value(track_get(track, i)), 1e15) * 10), 1);
	json_close(json, ']');
}

static double crashes_in(struct slot slot)
{
	return slot.crashes;
}

static double is_sampled(struct slot slot)
{
	return slot.sampled;
}

static void write_data(const struct chart *chart, const char *unit, value_fn *value)
{
	struct json json = { .out = chart->out };

	fputs("<script type=\"application/json\">", chart->out);
	json_open(&json, NULL, '{');
	json_text(&json, "unit", unit);
	json_open(&json, "times", '[');
	for (int32_t i = 0; i < chart->slots; i++)
		json_text(&json, NULL,
			  fmt_time(report_coverage(chart->report), time_of(chart, i)).text);
	json_close(&json, ']');
	write_values(&json, chart, "sampled", &chart->report->plot.total, is_sampled);
	json_open(&json, "series", '[');
	for (size_t i = 0; i <= chart->count; i++) {
		const struct program *program = i ? chart->programs[i - 1] : NULL;
		const struct track *track = program ? &program->track : &chart->report->plot.total;

		json_open(&json, NULL, '{');
		json_text(&json, "name",
			  program ? fmt_name(program_name(program)).text : "all programs");
		write_values(&json, chart, "values", track, value);
		write_values(&json, chart, "crashes", track, crashes_in);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
	fputs("</script>\n", chart->out);
}

static void draw_line(const struct chart *chart, const struct track *track, size_t series,
		      value_fn *value, double ceiling)
{
	double x = LEFT;
	bool begun = false;

	fprintf(chart->out, "<path class=\"line s%zu\" d=\"", series);
	for (int32_t i = 0; i < chart->slots; i++) {
		if (!track_get(&chart->report->plot.total, i).sampled)
			continue;
		x = x_of(chart, i + 0.5);
		/* The total is an area, from the axis and back to it. */
		if (!begun && !series)
			fprintf(chart->out, "M%.1f %d", x, TOP + PLOT_HEIGHT);
		fprintf(chart->out, "%c%.1f %.1f", begun || !series ? 'L' : 'M', x,
			TOP + PLOT_HEIGHT * (1 - value(track_get(track, i)) / ceiling));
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

static void draw_lines(const struct chart *chart, const char *label, const char *unit,
		       value_fn *value)
{
	bool sizes = *unit == 'k';
	double highest = 5, step;
	FILE *out = chart->out;
	int steps;

	for (int32_t i = 0; i < chart->slots; i++)
		highest = MAX(highest, MIN(value(track_get(&chart->report->plot.total, i)), 1e15));
	step = grid_step(highest, sizes);
	steps = (int)ceil(highest / step);

	fputs("<figure><figcaption><span class=\"s0\">all programs</span>", out);
	for (size_t i = 0; i < chart->count; i++) {
		fprintf(out, "<span class=\"s%zu\">", i + 1);
		markup_text(out, program_name(chart->programs[i]), NAME_BYTES);
		fputs("</span>", out);
	}
	fputs(chart->report->groups.all.crashes ? "<span class=\"crash\">crash</span>" : "", out);
	fputs("</figcaption>\n", out);
	open_svg(chart, label, PLOT_HEIGHT);
	for (int i = 0; i <= steps; i++) {
		double y = TOP + PLOT_HEIGHT * (1 - (double)i / steps);
		int64_t level = llround(i * step);

		fprintf(out,
			"<path class=\"grid\" d=\"M%d %.1fh%d\"/><text x=\"%d\" y=\"%.1f\">%s%s</text>\n",
			LEFT, y, PLOT_WIDTH, LEFT - 8, y + 4,
			sizes && i ? fmt_size(level).text : fmt_count(level).text,
			sizes ? "" : "%");
	}
	draw_line(chart, &chart->report->plot.total, 0, value, steps * step);
	for (size_t i = chart->count; i; i--)
		draw_line(chart, &chart->programs[i - 1]->track, i, value, steps * step);
	close_svg(chart, PLOT_HEIGHT);
	write_data(chart, unit, value);
	close_figure(chart);
}

static double cpu_in(struct slot slot)
{
	return slot.cpu_percent;
}

static double rank_by_cpu(const struct program *program)
{
	return (double)program->group.total[MEASURE_CPU];
}

void chart_cpu(const struct report *report, FILE *out)
{
	const struct chart chart = chart_of(report, out, rank_by_cpu, SERIES);

	draw_lines(&chart, "CPU over time", "%", cpu_in);
}

static double memory_in(struct slot slot)
{
	return slot.memory_kb;
}

static double rank_by_pss(const struct program *program)
{
	return (double)program->group.total[MEASURE_PSS];
}

static double rank_by_rss(const struct program *program)
{
	return (double)program->group.total[MEASURE_RSS];
}

void chart_memory(const struct report *report, FILE *out)
{
	const struct chart cpu = chart_of(report, out, rank_by_cpu, SERIES);
	struct chart chart = chart_of(
		report, out,
		known(report->groups.all.total[MEASURE_PSS]) ? rank_by_pss : rank_by_rss, SERIES);

	/* The place gives the colour, and a program should keep the one it has in the CPU chart. */
	for (size_t place = 0; place < MIN(cpu.count, chart.count); place++) {
		for (size_t i = 0; i < chart.count; i++) {
			if (chart.programs[i] == cpu.programs[place]) {
				chart.programs[i] = chart.programs[place];
				chart.programs[place] = cpu.programs[place];
			}
		}
	}
	draw_lines(&chart, "Memory over time", "kB", memory_in);
}

static double exits_in(struct slot slot)
{
	return slot.exits;
}

/* Those that crash come first, and then the busiest. */
static double rank_by_trouble(const struct program *program)
{
	return (double)program->group.crashes * 1e19 +
	       (double)MAX(program->group.total[MEASURE_CPU], 0) + 1;
}

static void draw_lane(const struct chart *chart, const struct program *program, int y)
{
	FILE *out = chart->out;

	fprintf(out, "<text x=\"%d\" y=\"%d\">", LEFT - 8, y + 13);
	markup_text(out, program_name(program), LABEL_BYTES);
	fputs("</text><path class=\"life\" d=\"", out);
	for (int32_t from = 0, to; from < chart->slots; from = to + 1) {
		for (to = from; track_get(&program->track, to).alive;)
			to++;
		if (to > from)
			fprintf(out, "M%.1f %dH%.1fv10H%.1fz", x_of(chart, from), y + 4,
				x_of(chart, to), x_of(chart, from));
	}
	for (int crashed = 0; crashed < 2; crashed++) {
		fprintf(out, "\"/><path class=\"%s\" d=\"", crashed ? "died" : "ended");
		for (int32_t i = 0; i < chart->slots; i++) {
			struct slot slot = track_get(&program->track, i);

			if (crashed ? slot.crashes : slot.exits)
				fprintf(out, "M%.1f %dv%d", x_of(chart, i + 1) - 0.7,
					y + 4 - 2 * crashed, 10 + 4 * crashed);
		}
	}
	fputs("\"/>\n", out);
}

void chart_lifetimes(const struct report *report, FILE *out)
{
	const struct chart chart = chart_of(report, out, rank_by_trouble, LANES);
	int height = (int)chart.count * LANE_HEIGHT + 4;

	fputs("<figure><figcaption><span class=\"life\">alive</span><span class=\"ended\">exit</span><span class=\"crash\">crash</span></figcaption>\n",
	      out);
	open_svg(&chart, "When each program's processes lived and died", height);
	for (size_t i = 0; i < chart.count; i++)
		draw_lane(&chart, chart.programs[i], TOP + (int)i * LANE_HEIGHT);
	close_svg(&chart, height);
	write_data(&chart, "exits", exits_in);
	close_figure(&chart);
}
