// SPDX-License-Identifier: MIT
#include "pipeline/downtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const hole_kind_names[] = { "stopped", "cut_off", "reboot" };

void downtime_begin_sample(struct downtime *downtime, const struct sample *sample)
{
	downtime->new_run |= sample->new_run;
	downtime->new_sample = true;
}

static void add_hole(struct downtime *downtime, const struct time_range *range, enum hole_kind kind,
		     int64_t to_us)
{
	if ((range->until_us && downtime->last_us >= range->until_us) ||
	    (known(to_us) && to_us <= range->since_us))
		return;
	if (downtime->count == MAX_HOLES) {
		downtime->dropped++;
		return;
	}
	downtime->holes = grow_array(downtime->holes, downtime->count, sizeof(struct hole));
	downtime->holes[downtime->count++] =
		(struct hole){ kind, downtime->last_us, to_us,
			       downtime->extended && !downtime->ended, downtime->last };
}

/* Without boot IDs, as in a 26-column CSV, a reboot shows as a fall in the total ticks. */
static bool has_rebooted(const struct downtime *downtime, const struct row *row)
{
	if (row->boot_id && *downtime->boot_id)
		return strncmp(row->boot_id, downtime->boot_id, sizeof(downtime->boot_id) - 1) != 0;
	return known(row->total_ticks) && row->total_ticks < downtime->last_ticks;
}

static void begin_run(struct downtime *downtime, const struct source *source, const struct row *row)
{
	bool rebooted = downtime->in_run && has_rebooted(downtime, row);

	/* A run without a start row is no sign of downtime: a rotated part may be missing. */
	if (rebooted || (downtime->in_run && downtime->extended && row->kind == ROW_START))
		add_hole(downtime, &source->range,
			 rebooted	   ? HOLE_REBOOT
			 : downtime->ended ? HOLE_STOPPED
					   : HOLE_CUT_OFF,
			 row->time_us);
	downtime->boots += rebooted;
	downtime->in_run = true;
	downtime->extended = source->sample.measured & HAS_TIMES;
	downtime->new_run = downtime->ended = false;
	downtime->last_us = row->time_us;
	*downtime->boot_id = '\0';
	downtime->last = (struct last_moments){ 0 };
}

static bool ranks_higher(const struct sighting *a, const struct sighting *b)
{
	if (a->active != b->active)
		return a->active;
	return a->time_us != b->time_us ? a->time_us > b->time_us : a->pid > b->pid;
}

static void set_name(struct sighting *sighting, const char *name)
{
	*(char *)mempcpy(sighting->name, name, strnlen(name, sizeof(sighting->name) - 1)) = '\0';
}

/* Keeps the LAST_PROCESSES that rank highest, unsorted. downtime_finish() sorts them. */
static void note_running(struct last_moments *last, const struct row *row)
{
	struct sighting *lowest = last->running, process;

	process.pid = row->pid;
	process.time_us = row->start_us;
	process.active = row->state && (*row->state == 'R' || *row->state == 'D');
	for (size_t i = 1; i < last->running_count; i++)
		lowest = ranks_higher(lowest, &last->running[i]) ? &last->running[i] : lowest;
	if (last->running_count < LAST_PROCESSES)
		lowest = &last->running[last->running_count];
	else if (!ranks_higher(&process, lowest))
		return;
	/* Leave out the recorder, which is running in every sample. */
	if (strcmp(row->comm, "gossip-bpf") == 0 || strcmp(row->comm, HELPER_COMM) == 0)
		return;
	last->running_count += last->running_count < LAST_PROCESSES;
	lowest->pid = process.pid;
	lowest->time_us = process.time_us;
	lowest->active = process.active;
	set_name(lowest, row_program(row));
}

static struct sighting *next_event(struct sighting events[LAST_EVENTS], size_t *count,
				   const struct row *row)
{
	if (*count == LAST_EVENTS)
		memmove(events, events + 1, --*count * sizeof(*events));
	events[*count].pid = row->pid;
	events[*count].time_us = row->time_us;
	return &events[(*count)++];
}

static void note_last_moments(struct downtime *downtime, const struct row *row)
{
	struct last_moments *last = &downtime->last;
	struct sighting *report;

	/* Keep the list until a live row comes: a sample may be cut off after a kernel report. */
	if (row->kind == ROW_LIVE && downtime->new_sample) {
		last->running_count = 0;
		downtime->new_sample = false;
	}
	if (row->kind == ROW_LIVE)
		note_running(last, row);
	if (row->kind == ROW_EXIT)
		set_name(next_event(last->exits, &last->exit_count, row), row_program(row));
	if (row->kind != ROW_KERNEL)
		return;
	report = next_event(last->reports, &last->report_count, row);
	snprintf(report->name, sizeof(report->name), "%s%s%s", row->message ?: "a report",
		 row->comm && *row->comm ? ": " : "", row->comm ?: "");
}

void downtime_add(struct downtime *downtime, const struct source *source, const struct row *row)
{
	if (downtime->new_run)
		begin_run(downtime, source, row);
	downtime->last_us = MAX(downtime->last_us, row->time_us);
	downtime->last_ticks = row->total_ticks;
	downtime->ended |= row->kind == ROW_END;
	if (row->boot_id)
		snprintf(downtime->boot_id, sizeof(downtime->boot_id), "%s", row->boot_id);
	if (downtime->extended)
		note_last_moments(downtime, row);
}

static int compare_running(const void *a, const void *b)
{
	return ranks_higher(b, a) - ranks_higher(a, b);
}

void downtime_finish(struct downtime *downtime, const struct source *source)
{
	if (downtime->extended && !downtime->ended && source->is_finished)
		add_hole(downtime, &source->range, HOLE_CUT_OFF, UNKNOWN);
	for (size_t i = 0; i < downtime->count; i++) {
		struct last_moments *last = &downtime->holes[i].last;

		qsort(last->running, last->running_count, sizeof(*last->running), compare_running);
	}
}

void downtime_free(struct downtime *downtime)
{
	free(downtime->holes);
}
