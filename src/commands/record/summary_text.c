// SPDX-License-Identifier: MIT
#include "commands/record/summary_text.h"

#include <string.h>
#include <sys/wait.h>

#include "text/caveats.h"
#include "text/crash_sites.h"
#include "text/findings.h"
#include "text/leaks.h"
#include "text/shell.h"

/* Of each kind */
#define SHOWN_IN_FULL 20
#define SHOWN_AT_ALL 100

#define SPOILS_SUMMARY                                                                    \
	(COMMAND_UNFINISHED | PART_OF_PROC | KERNEL_LOG_OVERRUN | HUNG_TASKS_UNREPORTED | \
	 MISSED_DEADLOCK_CHECKS)

static bool shows_crashes(const struct summary *summary)
{
	return summary->coverage->source->sample.measured & HAS_CAUSES;
}

struct phrase summary_progress(const struct summary *summary, int64_t planned)
{
	const struct coverage *coverage = summary->coverage;
	struct phrase phrase = { "" };

	phrase_add(&phrase, "sample %s", fmt_count(summary->samples).text);
	if (known(planned))
		phrase_add(&phrase, " of %s", fmt_count(planned).text);
	phrase_add(&phrase, ": %s", fmt_counted(coverage->live, "process").text);
	if (shows_crashes(summary))
		phrase_add(&phrase, ", %s, %s", fmt_counted(coverage->exits, "exit").text,
			   fmt_counted(coverage->crashes, "crash").text);
	return phrase;
}

static void print_finding(const struct summary *summary, const struct finding *finding, FILE *out)
{
	struct site_lines sites;

	fprintf(out, "  %s\n",
		fmt_sentence(fmt_finding(summary->coverage, finding).headline.text).text);
	fmt_sites(&sites, summary->coverage, finding, false);
	add_leak_command(&sites, finding);
	for (size_t i = 0; i < sites.count; i++)
		fprintf(out, "    %s\n", fmt_sentence(sites.at[i].text).text);
}

static void print_kind(const struct summary *summary, enum finding_kind kind, FILE *out)
{
	int64_t more = findings_dropped(&summary->findings, kind);
	int64_t seen = 0;
	const struct finding *finding = findings_next(&summary->findings, kind, NULL);

	if (finding)
		fprintf(out, "%s:\n", finding_titles[kind]);
	for (; finding; finding = findings_next(&summary->findings, kind, finding))
		if (++seen <= SHOWN_IN_FULL)
			print_finding(summary, finding, out);
		else if (seen <= SHOWN_AT_ALL)
			fprintf(out, "  %s\n",
				fmt_sentence(fmt_in_one_line(summary->coverage, finding).text)
					.text);
		else
			more++;
	if (more)
		fprintf(out, "  and %s more\n", fmt_count(more).text);
}

static void print_findings(const struct summary *summary, bool extended, FILE *out)
{
	const struct findings *findings = &summary->findings;

	for (enum finding_kind kind = 0; kind < FINDING_LOOP; kind++)
		print_kind(summary, kind, out);
	if (shows_crashes(summary) && !findings->loops.count)
		fputs("No crash loops.\n", out);
	print_kind(summary, FINDING_LOOP, out);
	if (findings->loops.forgotten)
		fputs(fmt_caveats(TOO_MANY_LOOPS).text, out);
	for (enum finding_kind kind = FINDING_LOOP + 1; kind < FINDING_KINDS; kind++)
		print_kind(summary, kind, out);
	fputs(fmt_hints(findings).text, out);
	if (!extended &&
	    (summary->coverage->crashes || findings->loops.count || findings->failures.all ||
	     findings->kernel.all || findings->deadlocks.all || findings->limits.limits.all ||
	     findings_next(findings, FINDING_HUNG, NULL)))
		fputs("The CSV has no full recording beside it, so report cannot show these findings again.\n",
		      out);
}

/* A program that exits 1 in a loop has not crashed, but "0 crashes" would deny its loop. */
static struct word count_crashes(const struct summary *summary)
{
	const struct loop_list *loops = &summary->findings.loops;
	int64_t failed = 0;

	if (summary->coverage->crashes || !loops->count)
		return fmt_counted(summary->coverage->crashes, "crash");
	for (size_t i = 0; i < loops->count; i++)
		failed += streak_bad_lives(&loops->at[i].streak);
	return fmt_counted(failed, "failed run");
}

static void print_cost(const struct summary *summary, FILE *out)
{
	const struct recorder_cost *cost = &summary->cost;

	fprintf(out, "Cost: %s of CPU to start, then %s a sample",
		fmt_duration(cost->startup_cpu_ns / NS_PER_US).text,
		fmt_duration(cost->sampling_cpu_ns / NS_PER_US / MAX(summary->samples, 1)).text);
	if (summary->samples > 1)
		fprintf(out, " (%.2f%% of one CPU)",
			100.0 * (double)cost->sampling_cpu_ns / (double)summary->elapsed_ns);
	if (cost->helper_cpu_ns)
		fprintf(out, ", and %s to name stacks", fmt_cpu(cost->helper_cpu_ns).text);
	fprintf(out, "; %s of memory", fmt_size(cost->own_kb).text);
	if (cost->kernel_kb)
		fprintf(out, ", and %s in the kernel", fmt_size(cost->kernel_kb).text);
	fputs(".\n", out);
}

static struct phrase fmt_process(const struct named_process *one)
{
	struct phrase phrase = fmt_name(one->name);

	phrase_add(&phrase, " (%s)", fmt_id(one->pid).text);
	return phrase;
}

static void print_tree(const struct tree_totals *tree, FILE *out)
{
	if (tree->busiest.amount)
		fprintf(out, "  Heaviest: %s, with %s of CPU", fmt_process(&tree->busiest).text,
			fmt_cpu(tree->busiest.amount).text);
	if (tree->largest.amount)
		fprintf(out, "; %s, with a peak RSS of %s", fmt_process(&tree->largest).text,
			fmt_size(tree->largest.amount).text);
	fputs(tree->busiest.amount ? ".\n" : "", out);
}

void summary_print_command(const struct summary *summary, const struct command_result *result,
			   FILE *out)
{
	const uint64_t spoiled_by = NOT_ONLY_COMMAND | NO_END_ROW | COMMAND_UNFINISHED;
	bool whole_tree = !(spoiled_by & coverage_problems(summary->coverage));
	const int64_t *total = summary->tree.groups.all.total;

	if (result->timed_out)
		fputs("The command timed out", out);
	else if (WIFSIGNALED(result->wait_status))
		fprintf(out, "The command died of %s", signal_name(WTERMSIG(result->wait_status)));
	else
		fprintf(out, "The command exited with %d", WEXITSTATUS(result->wait_status));
	/* Rows miss what polling or a filter misses, and wait4() misses daemons. */
	fprintf(out, " after %s: %s of CPU", fmt_duration(result->wall_ns / NS_PER_US).text,
		fmt_cpu(MAX(result->reaped_cpu_ns, whole_tree ? total[MEASURE_CPU] : 0)).text);
	if (whole_tree)
		fprintf(out, ", %s", fmt_counted(summary->tree.processes, "process").text);
	if (whole_tree && known(total[MEASURE_PSS]))
		fprintf(out, ", a sampled peak PSS of %s", fmt_size(total[MEASURE_PSS]).text);
	fputs(".\n", out);
	if (whole_tree)
		print_tree(&summary->tree, out);
}

static void add_snapshot_path(struct buffer *command, const char *folder, const char *name)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s/%s/smaps", folder, name);
	shell_add_word(command, buffer_string(&path));
	buffer_free(&path);
}

void summary_print_snapshots(const struct store *store, const char *path, FILE *out)
{
	struct crash_pair pairs[CRASHES_KEPT];
	size_t count = store_crashes(store, pairs);

	if (count)
		fputs("Memory before the crash:\n", out);
	for (size_t i = 0; i < count; i++) {
		struct buffer operands = { 0 };

		if (pairs[i].first != pairs[i].latest) {
			buffer_puts(&operands, " --diff");
			add_snapshot_path(&operands, path, pairs[i].first);
		}
		add_snapshot_path(&operands, path, pairs[i].latest);
		fprintf(out, "  gossip-bpf maps%s\n", buffer_string(&operands));
		buffer_free(&operands);
	}
}

static void print_next_step(const struct summary_file *file, FILE *out)
{
	struct buffer operand = { 0 };

	shell_add_word(&operand, file->path);
	fprintf(out, "The full recording is %s. To read it: gossip-bpf report%s\n",
		fmt_name(file->full_path).text, buffer_string(&operand));
	buffer_free(&operand);
}

void summary_print(const struct summary *summary, const struct summary_file *file, FILE *out)
{
	const struct coverage *coverage = summary->coverage;

	fprintf(out, "Recorded %s", fmt_counted(summary->samples, "sample").text);
	if (summary->extra_samples)
		fprintf(out, " and %s extra", fmt_count(summary->extra_samples).text);
	fprintf(out, " in %s to %s", fmt_duration(summary->elapsed_ns / NS_PER_US).text,
		strcmp(file->path, "-") == 0 ? "standard output" : fmt_name(file->path).text);
	if (summary->skipped_slots)
		fprintf(out, " (%s skipped)", fmt_counted(summary->skipped_slots, "slot").text);
	if (shows_crashes(summary))
		fprintf(out, ": %s, %s, %s lost.\n", fmt_counted(coverage->exits, "exit").text,
			count_crashes(summary).text, fmt_count(summary_lost(summary)).text);
	else
		fputs("; exits were not watched.\n", out);
	if (filter_kinds(file->filter))
		fprintf(out, "Filtered by %s.\n", fmt_name(fmt_filter(file->filter).text).text);
	fputs(fmt_caveats(SPOILS_SUMMARY & coverage_problems(coverage)).text, out);
	print_findings(summary, file->extended || file->full_path, out);
	if (file->full_path)
		print_next_step(file, out);
	print_cost(summary, out);
}
