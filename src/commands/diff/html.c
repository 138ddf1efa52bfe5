// SPDX-License-Identifier: MIT
/* A page without scripts: what changed, and for each change both recordings in one chart. */
#include "commands/diff/print.h"
#include "commands/diff/words.h"
#include "commands/report/html/frame.h"
#include "commands/report/print.h"
#include "text/findings.h"

#define MAX_CHARTS 12
#define HEIGHT 120
#define WIDTH 1000

struct chart {
	enum aspect aspect;
	double value[SIDES][CURVE_SLOTS]; /* a level, or a rate */
	double highest;
};

static void add_curve(struct chart *chart, enum side_id side, const struct usages *usages,
		      const struct program_usage *usage)
{
	for (size_t i = 0; i < CURVE_SLOTS; i++) {
		double seconds = (double)MAX(usages->time_in_slot_us[i], 1) / US_PER_S;

		if (!usages->time_in_slot_us[i])
			continue;
		chart->value[side][i] += (double)usage->curves->of[chart->aspect][i] /
					 (aspect_is_level(chart->aspect) ? 1 : seconds);
		chart->highest = MAX(chart->highest, chart->value[side][i]);
	}
}

/* Each value holds for the time that its samples cover. */
static void write_line(const struct chart *chart, enum side_id side, const struct usages *usages,
		       int64_t span_us, FILE *out)
{
	int64_t reached_us = 0;

	fprintf(out, "<polyline class=\"line %s\" points=\"", side == SIDE_OLD ? "old" : "new");
	for (size_t i = 0; i < CURVE_SLOTS; i++) {
		double y = HEIGHT * (1 - chart->value[side][i] / MAX(chart->highest, 1e-9));

		if (!usages->time_in_slot_us[i])
			continue;
		fprintf(out, "%.1f,%.1f ", (double)reached_us * WIDTH / (double)span_us, y);
		reached_us += usages->time_in_slot_us[i];
		fprintf(out, "%.1f,%.1f ", (double)reached_us * WIDTH / (double)span_us, y);
	}
	fputs("\"/>\n", out);
}

/* Of all programs if `pair` is NULL. */
static void write_chart(const struct comparison *comparison, const struct pair *pair,
			enum aspect id, FILE *out)
{
	struct chart chart = { .aspect = id };
	struct phrase title = { "" };
	int64_t span_us = 1;

	for (enum side_id side = 0; side < SIDES; side++) {
		const struct usages *usages = &comparison->of[side]->usages;

		span_us = MAX(span_us, usages->elapsed_us);
		if (!pair)
			add_curve(&chart, side, usages, &usages->all);
		for (size_t i = 0; pair && i < pair->of[side].count; i++)
			add_curve(&chart, side, usages, pair->of[side].at[i]);
	}
	phrase_add(&title, "%s: %s", pair ? fmt_pair(comparison, pair).text : "All programs",
		   id == ASPECT_RSS ? "RSS" : aspect_titles[id]);
	fputs("<figure>", out);
	page_element(out, "h2", title.text);
	fprintf(out,
		"<figcaption><span class=\"old\"><i></i>old, dashed</span><span class=\"new\"><i></i>new</span>"
		"<span>from 0 to %s, over %s from each one's start</span></figcaption>\n"
		"<svg class=\"still\" role=\"img\" aria-label=\"Old and new over time\" height=\"%d\" viewBox=\"0 -4 %d %d\" preserveAspectRatio=\"none\">"
		"<path class=\"grid\" d=\"M0 0H%d\"/><path class=\"axis\" d=\"M0 %dH%d\"/>\n",
		fmt_aspect(id, chart.highest, !aspect_is_level(id)).text,
		fmt_duration(span_us).text, HEIGHT + 8, WIDTH, HEIGHT + 8, WIDTH, HEIGHT, WIDTH);
	for (enum side_id side = 0; side < SIDES; side++)
		write_line(&chart, side, &comparison->of[side]->usages, span_us, out);
	fputs("</svg></figure>\n", out);
}

static void write_charts(const struct comparison *comparison, FILE *out)
{
	for (size_t i = 0, drawn = 0; i < comparison->change_count && drawn < MAX_CHARTS; i++) {
		if (comparison->changes[i].certainty != CHANGE_CERTAIN)
			continue;
		write_chart(comparison, comparison->changes[i].pair, comparison->changes[i].aspect,
			    out);
		drawn++;
	}
	for (enum aspect id = ASPECT_CPU; id <= ASPECT_RSS; id++)
		if (comparison->is_compared[id])
			write_chart(comparison, NULL, id, out);
}

static void write_findings(const struct comparison *comparison, enum side_id side, FILE *out)
{
	const struct finding *first = diff_next_finding(comparison, side, NULL);
	size_t spent = 0;

	if (!first)
		return;
	fputs(side == SIDE_NEW ? "<section class=\"card bad\"><h2>New findings</h2>\n"
			       : "<section class=\"card good\"><h2>Findings that are gone</h2>\n",
	      out);
	for (const struct finding *finding = first; finding;
	     finding = diff_next_finding(comparison, side, finding)) {
		fputs("<div class=\"finding\">", out);
		finding_html(comparison->of[side], finding, &spent, out);
		fputs("</div>\n", out);
	}
	fputs("</section>\n", out);
}

static void write_table(const char *title, struct table *table, int64_t count, int64_t top,
			FILE *out)
{
	if (!count || !top)
		return;
	page_element(out, "h2", title);
	page_table(table, out);
	if (count > top)
		fprintf(out, "<p class=\"note\">and %s more</p>\n", fmt_count(count - top).text);
}

void diff_html(const struct comparison *comparison, int64_t top, FILE *out)
{
	struct table table;

	page_begin("What changed", out);
	for (enum side_id side = 0; side < SIDES; side++)
		page_element(out, "p class=\"note\"", fmt_side(comparison, side).text);
	if (!diff_finds_anything(comparison))
		page_element(out, "p class=\"card good headline\"",
			     "Nothing changed by more than the noise.");
	write_findings(comparison, SIDE_NEW, out);
	write_table("Changed", &table, diff_fill_changes(&table, comparison, top), top, out);
	write_table("Came", &table, diff_fill_only_in(&table, comparison, SIDE_NEW, top), top, out);
	write_table("Went", &table, diff_fill_only_in(&table, comparison, SIDE_OLD, top), top, out);
	write_findings(comparison, SIDE_OLD, out);
	write_charts(comparison, out);
	page_sentences("How they were compared", fmt_method(comparison), out);
	page_sentences("What is in doubt", fmt_doubts(comparison), out);
	page_end(out);
}
