// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "csv/read/guess.h"

struct run_guess guess_run(const struct layout *layout)
{
	uint64_t measured = HAS_LIVE | HAS_RSS | HAS_PSS;

	if (layout->has_cpu)
		measured |= HAS_CPU;
	if (layout->extended)
		measured |= HAS_TIMES | HAS_CPU_SPLIT | HAS_PEAKS;
	return (struct run_guess){ .measured = measured, .began_us = UNKNOWN };
}

/* A run that wraps a command begins just before the recorder forks it. */
static bool is_command(const struct run_guess *guess, const struct row *row)
{
	return row->sample == 1 && known(guess->began_us) && row->start_us >= guess->began_us &&
	       row->start_us < guess->began_us + US_PER_S && row->parent_comm &&
	       text_starts_with(row->parent_comm, "gossip");
}

/* The command outlived the run if its latest live row has the end row's Total_CPU_Time. */
static void follow_command(struct run_guess *guess, struct row *row)
{
	if (row->kind == ROW_START)
		guess->began_us = row->time_us;
	if (row->kind == ROW_LIVE && !guess->command_pid && is_command(guess, row))
		guess->command_pid = row->pid;
	if (guess->command_pid && row->pid == guess->command_pid)
		guess->command_ticks = row->kind == ROW_LIVE ? row->total_ticks : UNKNOWN;
	if (row->kind == ROW_END && guess->command_pid && !known(row->end_reason) &&
	    row->total_ticks == guess->command_ticks)
		row->end_reason = END_NUM_SAMPLES;
	if (row->kind == ROW_END && guess->command_pid && known(row->end_reason))
		guess->measured |= WITH_COMMAND;
}

void guess_run_add(struct run_guess *guess, struct row *row)
{
	if (!(guess->measured & HAS_TIMES)) {
		if (row->kind == ROW_EXIT)
			guess->measured |= HAS_EXITS;
		return;
	}
	if (known(row->lost))
		guess->measured |= HAS_EXITS | HAS_CAUSES;
	follow_command(guess, row);

	/* Only a vfork child, which is in its parent's memory, has a Vss but no Peak_Rss. */
	guess->peaks_seen |= known(row->peak_rss_kb);
	if (guess->peaks_seen && known(row->vss_kb) && !known(row->peak_rss_kb) &&
	    !known(row->memory_owner))
		row->memory_owner = row->ppid;
}

/*
 * A sample in which no process matched a filter has no rows, and looks like a lost sample. When in
 * doubt, this says that rows are missing.
 */
bool guess_rows_missing(int64_t sample, int64_t total_ticks, const struct row *row)
{
	if (row->kind == ROW_END)
		return row->total_ticks != total_ticks;
	return row->sample > sample + 1;
}
