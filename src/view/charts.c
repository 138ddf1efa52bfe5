// SPDX-License-Identifier: MIT
#include "view/charts.h"

#include "view/chart.h"
#include "view/fmt.h"

typedef double rank_fn(const struct group *group);

static struct chart_line line_of(const struct program *program)
{
	return (struct chart_line){ program_name(program), &program->track };
}

/* All programs together; then those that rank highest, and above zero, up to `limit` lines. */
static struct chart chart_of(const struct report *report, FILE *out, rank_fn *rank, size_t limit)
{
	struct chart chart = { report, out, { { "all programs", &report->plot.total } }, 1 };
	double ranks[ARRAY_SIZE(chart.lines)] = { 0 };

	for (size_t i = 0; i < report->program_count; i++) {
		double own = rank(&report->programs[i]->group);
		size_t at = chart.count;

		if (own <= 0 || (at == limit && ranks[--at] >= own))
			continue;
		for (; at > 1 && ranks[at - 1] < own; at--) {
			chart.lines[at] = chart.lines[at - 1];
			ranks[at] = ranks[at - 1];
		}
		chart.lines[at] = line_of(report->programs[i]);
		ranks[at] = own;
		chart.count = MIN(chart.count + 1, limit);
	}
	return chart;
}

static double rank_by_cpu(const struct group *group)
{
	return (double)group->total[MEASURE_CPU];
}

static double rank_by_pss(const struct group *group)
{
	return (double)group->total[MEASURE_PSS];
}

static double rank_by_rss(const struct group *group)
{
	return (double)group->total[MEASURE_RSS];
}

static double rank_by_wait(const struct group *group)
{
	return (double)group->total[MEASURE_WAIT];
}

static double rank_by_io(const struct group *group)
{
	return (double)add_known(group->total[MEASURE_READ], group->total[MEASURE_WRITE]);
}

/* Those that crash come first, and then the busiest. */
static double rank_by_trouble(const struct group *group)
{
	return (double)group->crashes * 1e19 + (double)MAX(group->total[MEASURE_CPU], 0) + 1;
}

static void write_heading(const char *title, const char *note, FILE *out)
{
	fprintf(out, "<h2>%s <small>%s</small></h2>\n", title, note);
}

static void draw_programs(const struct report *report, rank_fn *rank, enum level level, FILE *out)
{
	static const char *const labels[LEVELS] = { "CPU over time", "Memory over time",
						    "Waiting over time", "I/O over time" };
	static const char *const units[LEVELS] = { "%", "kB", "%", "kB/s" };
	const struct chart cpu = chart_of(report, out, rank_by_cpu, CHART_LINES);
	struct chart chart = chart_of(report, out, rank, CHART_LINES);

	/* The place gives the colour, and a program should keep the one it has in the CPU chart. */
	for (size_t place = 1; place < MIN(cpu.count, chart.count); place++) {
		for (size_t i = 1; i < chart.count; i++) {
			if (chart.lines[i].track == cpu.lines[place].track) {
				chart.lines[i] = chart.lines[place];
				chart.lines[place] = cpu.lines[place];
			}
		}
	}
	chart_draw_lines(&chart, labels[level], units[level], level);
}

static void write_program_charts(const struct report *report, FILE *out)
{
	const struct chart lanes = chart_of(report, out, rank_by_trouble, 1 + CHART_LANES);
	const struct group *all = &report->groups.all;
	bool pss = known(all->total[MEASURE_PSS]);

	if (known(all->total[MEASURE_CPU])) {
		write_heading("CPU", "percent of one CPU, short-lived processes included", out);
		draw_programs(report, rank_by_cpu, LEVEL_CPU, out);
	}
	write_heading(pss ? "PSS" : "RSS",
		      pss ? "shared pages divided among their users" : "this recording has no PSS",
		      out);
	draw_programs(report, pss ? rank_by_pss : rank_by_rss, LEVEL_MEMORY, out);
	if (rank_by_wait(all) > 0) {
		write_heading("Waiting for a CPU", "100% is one thread that waits all the time",
			      out);
		draw_programs(report, rank_by_wait, LEVEL_WAIT, out);
	}
	if (rank_by_io(all) > 0) {
		write_heading("Storage", "read and written", out);
		draw_programs(report, rank_by_io, LEVEL_IO, out);
	}
	fputs("<h2>Lifetimes</h2>\n", out);
	chart_draw_lanes(&lanes, "When each program's processes lived and died");
}

/* A line for each measure from `first` to `last` that the recording has. */
static void draw_machine(const struct report *report, const char *title, const char *note,
			 enum machine_measure_id first, enum machine_measure_id last, FILE *out)
{
	struct chart chart = { .report = report, .out = out };

	for (enum machine_measure_id id = first; id <= last; id++)
		if (known(report->machine.total[id]))
			chart.lines[chart.count++] =
				(struct chart_line){ machine_measures[id].title,
						     &report->plot.machine[id] };
	if (!chart.count)
		return;
	write_heading(title, note, out);
	chart_draw_lines(&chart, title, machine_measures[first].unit == UNIT_KB ? "kB" : "%",
			 LEVEL_MACHINE);
}

static void write_machine_charts(const struct report *report, FILE *out)
{
	struct phrase cpus = { "" }, memory = { "" };

	phrase_add(&cpus, "percent of one CPU; it has %s", fmt_count(report->machine.cpus).text);
	phrase_add(&memory, "of %s", fmt_size(report->machine.total[MACHINE_MEM_TOTAL]).text);
	draw_machine(report, "The machine's CPUs", cpus.text, MACHINE_BUSY, MACHINE_STEAL, out);
	draw_machine(report, "The machine's memory", memory.text, MACHINE_MEM_USED, MACHINE_SLAB,
		     out);
	draw_machine(report, "Pressure", "percent of the time in which some task had to wait",
		     MACHINE_PRESSURE_CPU, MACHINE_PRESSURE_IO, out);
}

void charts_write(const struct report *report, FILE *out)
{
	if (report->program_count)
		write_program_charts(report, out);
	write_machine_charts(report, out);
	if (report->program_count || report->machine.rows)
		fprintf(out, "<p class=\"note\">Each point is the highest sample within %s.</p>\n",
			fmt_duration(timeline_slot_us(&report->plot.timeline)).text);
}
