// SPDX-License-Identifier: MIT
#include "view/frame.h"

#include <inttypes.h>

#include "view/fmt.h"
#include "view/table.h"

static struct word percent(const struct frame *frame, int64_t ns)
{
	struct word word;

	snprintf(word.text, sizeof(word.text), "%.1f",
		 100 * (double)MAX(ns, 0) / (double)MAX(frame->elapsed_ns, 1));
	return word;
}

static void print_heading(const struct frame *frame, FILE *out)
{
	const struct ranking *ranking = frame->ranking;
	int64_t exits = 0, crashes = 0;

	for (const struct contender *group = ranking->dead; group; group = group->hh.next) {
		exits += group->exits;
		crashes += group->crashes;
	}
	fprintf(out, "%.8s  CPU %s%% of %" PRId64 "%%, %s", strchr(frame->timestamp, ' ') + 1,
		percent(frame, ranking->cpu.total_ns).text, 100 * frame->cpus,
		fmt_counted(HASH_COUNT(ranking->living), "process").text);
	if (known(frame->lost))
		fprintf(out, ", %s, %s", fmt_counted(exits, "exit").text,
			fmt_counted(crashes, "crash").text);
	else
		fputs(", exits not watched", out);
	if (frame->lost > 0)
		fprintf(out, ", %s lost so far", fmt_count(frame->lost).text);
	fprintf(out, ", in %s\n\n", fmt_duration(frame->elapsed_ns / NS_PER_US).text);
}

static void print_living(const struct frame *frame, FILE *out)
{
	const struct contender *one = frame->ranking->living;
	struct table table = { .alignments = "rrrrrrl" };

	table_row(&table, "    PID", "  CPU%", " USER%", "  SYS%", "      RSS", "      PSS",
		  "NAME");
	for (size_t i = 0; one && i < frame->living; i++, one = one->hh.next)
		table_row(&table, fmt_id(one->key.pid).text, percent(frame, one->cpu.total_ns).text,
			  percent(frame, one->cpu.user_ns).text,
			  percent(frame, one->cpu.system_ns).text, fmt_size(one->rss_kb).text,
			  fmt_size(one->pss_kb).text, one->comm);
	table_print(&table, out);
}

static void print_dead(const struct frame *frame, FILE *out)
{
	const struct contender *group = frame->ranking->dead;
	struct table table = { .alignments = "rrrrrrl" };

	fputc('\n', out);
	table_row(&table, "  ENDED", "  CPU%", " USER%", "  SYS%", " PEAK RSS", "  CRASHES",
		  "NAME");
	for (size_t i = 0; group && i < frame->dead; i++, group = group->hh.next)
		table_row(&table, fmt_count(group->exits).text,
			  percent(frame, group->cpu.total_ns).text,
			  percent(frame, group->cpu.user_ns).text,
			  percent(frame, group->cpu.system_ns).text, fmt_size(group->rss_kb).text,
			  fmt_count(group->crashes).text, group->comm);
	table_print(&table, out);
}

void frame_print(const struct frame *frame, FILE *out)
{
	print_heading(frame, out);
	print_living(frame, out);
	if (frame->ranking->dead)
		print_dead(frame, out);
}
