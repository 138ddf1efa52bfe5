// SPDX-License-Identifier: MIT
#include "view/summary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/log.h"
#include "view/fmt.h"

#define MAX_LOOPS_SHOWN 20

void summary_add(struct summary *summary, const struct row *row)
{
	summary->live += row->event == EVENT_LIVE;
	summary->lost = row->lost;
	if (row->event != EVENT_EXIT)
		return;
	summary->exits++;
	summary->crashes += row_is_crash(row);
	loops_add(summary->loops, row);
}

void summary_show_progress(const struct summary *summary, int64_t planned)
{
	char exits[128] = "";

	if (known(summary->lost))
		snprintf(exits, sizeof(exits), ", %s, %s", fmt_counted(summary->exits, "exit").text,
			 fmt_counted(summary->crashes, "crash").text);
	log_progress("sample %s%s%s: %s%s", fmt_count(summary->samples).text,
		     known(planned) ? " of " : "", known(planned) ? fmt_count(planned).text : "",
		     fmt_counted(summary->live, "process").text, exits);
}

static void print_loops(const struct summary *summary, FILE *out)
{
	struct crash_loop *found;
	size_t count = loops_find(summary->loops, &found), shown = MIN(count, MAX_LOOPS_SHOWN);
	int64_t more = (int64_t)(count - shown) + loops_dropped(summary->loops);

	fputs(count ? "Crash loops:\n" : "No crash loops.\n", out);
	for (size_t i = 0; i < shown; i++)
		fprintf(out, "  %s\n", fmt_name(fmt_loop(&found[i]).text).text);
	if (more)
		fprintf(out, "  and %s more\n", fmt_count(more).text);
	free(found);
}

static void print_cost(const struct summary *summary, FILE *out)
{
	fprintf(out, "Cost: %s of CPU to start, then %s a sample",
		fmt_duration(summary->startup_cpu_ns / NS_PER_US).text,
		fmt_duration(summary->sampling_cpu_ns / NS_PER_US / MAX(summary->samples, 1)).text);
	if (summary->samples > 1)
		fprintf(out, " (%.2f%% of one CPU)",
			100.0 * (double)summary->sampling_cpu_ns / (double)summary->elapsed_ns);
	fprintf(out, "; %s of memory", fmt_size(summary->own_kb).text);
	if (summary->kernel_kb)
		fprintf(out, ", and %s in the kernel", fmt_size(summary->kernel_kb).text);
	fputs(".\n", out);
}

static struct phrase member(const struct tree_member *one)
{
	struct phrase phrase = fmt_name(one->comm);

	phrase_add(&phrase, " (%s)", fmt_id(one->pid).text);
	return phrase;
}

static void print_tree(const struct tree *tree, FILE *out)
{
	if (tree->busiest.amount)
		fprintf(out, "  Heaviest: %s, with %s of CPU", member(&tree->busiest).text,
			fmt_cpu(tree->busiest.amount).text);
	if (tree->largest.amount)
		fprintf(out, "; %s, with a peak RSS of %s", member(&tree->largest).text,
			fmt_size(tree->largest.amount).text);
	fputs(tree->busiest.amount ? ".\n" : "", out);
	if (!tree->survivors)
		return;
	fputs("  Left running:", out);
	for (int64_t i = 0; i < MIN(tree->survivors, SURVIVORS_NAMED); i++)
		fprintf(out, "%s %s", i ? "," : "", member(&tree->named[i]).text);
	if (tree->survivors > SURVIVORS_NAMED)
		fprintf(out, " and %s more", fmt_count(tree->survivors - SURVIVORS_NAMED).text);
	fputs(".\n", out);
}

void summary_print_command(int wait_status, int64_t wall_ns, int64_t reaped_cpu_ns,
			   const struct tree *tree, FILE *out)
{
	if (WIFSIGNALED(wait_status))
		fprintf(out, "The command died of %s", signal_name(WTERMSIG(wait_status)));
	else
		fprintf(out, "The command exited with %d", WEXITSTATUS(wait_status));
	/* Rows miss what polling or a filter misses, and wait4() misses daemons. */
	fprintf(out, " after %s: %s of CPU", fmt_duration(wall_ns / NS_PER_US).text,
		fmt_cpu(MAX(reaped_cpu_ns, tree ? tree->cpu_ns : 0)).text);
	if (tree)
		fprintf(out, ", %s", fmt_counted(tree->processes, "process").text);
	if (tree && known(tree->peak_pss_kb))
		fprintf(out, ", a sampled peak PSS of %s", fmt_size(tree->peak_pss_kb).text);
	fputs(".\n", out);
	if (tree)
		print_tree(tree, out);
}

/* As a shell must be given it. */
static void print_snapshot_path(const char *folder, const char *name, FILE *out)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-";
	const char *quote = folder[strspn(folder, plain)] ? "'" : "";

	fprintf(out, " %s%s", *folder == '-' ? "./" : "", quote);
	for (const char *at = folder; *at; at++)
		if (*at == '\'')
			fputs("'\\''", out);
		else
			fputc(*at, out);
	fprintf(out, "%s/%s/smaps", quote, name);
}

void summary_print_snapshots(const struct store *store, const char *path, FILE *out)
{
	struct crash_pair pairs[CRASHES_KEPT];
	size_t count = store_crashes(store, pairs);

	if (count)
		fputs("Memory before the crash:\n", out);
	for (size_t i = 0; i < count; i++) {
		fputs("  gossip-bpf maps", out);
		if (pairs[i].first != pairs[i].latest) {
			fputs(" --diff", out);
			print_snapshot_path(path, pairs[i].first, out);
		}
		print_snapshot_path(path, pairs[i].latest, out);
		fputc('\n', out);
	}
}

void summary_print(const struct summary *summary, const char *path, FILE *out)
{
	fprintf(out, "Recorded %s", fmt_counted(summary->samples, "sample").text);
	if (summary->extra_samples)
		fprintf(out, " and %s extra", fmt_count(summary->extra_samples).text);
	fprintf(out, " in %s to %s", fmt_duration(summary->elapsed_ns / NS_PER_US).text,
		strcmp(path, "-") == 0 ? "standard output" : fmt_name(path).text);
	if (summary->skipped_slots)
		fprintf(out, " (%s skipped)", fmt_counted(summary->skipped_slots, "slot").text);
	if (known(summary->lost)) {
		fprintf(out, ": %s, %s, %s lost.\n", fmt_counted(summary->exits, "exit").text,
			fmt_counted(summary->crashes, "crash").text, fmt_count(summary->lost).text);
		print_loops(summary, out);
	} else {
		fputs("; exits were not watched.\n", out);
	}
	print_cost(summary, out);
}
