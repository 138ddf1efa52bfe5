// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "base/users.h"
#include "commands/top/draw.h"
#include "text/process.h"
#include "text/threads.h"

#define MAX_DETAILED 200 /* processes of one group */

static void add_field(struct buffer *out, const char *label, const char *text)
{
	add_labelled(out, "  ", label, text, NULL);
}

static void add_life(struct buffer *out, const struct top *top, const struct row *row)
{
	struct phrase parent = { "" }, life = { "" }, state = { "" };

	if (known(row->ppid))
		phrase_add(&parent, "%" PRId64 " %s", row->ppid,
			   fmt_names(row->parent_comm ?: "", row->parent_program).text);
	if (known(row->first_ppid) && row->first_ppid != row->ppid)
		phrase_add(&parent, "; started by %" PRId64, row->first_ppid);
	add_field(out, "parent:", parent.text);
	if (known(row->start_us))
		phrase_add(&life, "%s, %s before%s",
			   top_fmt_clock(top, row->start_us, TIME_WITH_DAY).text,
			   fmt_duration(growth_of(row->start_us, row->time_us)).text,
			   row->kind == ROW_EXIT ? " its end" : "");
	add_field(out, "started:", life.text);
	if (row->kind == ROW_EXIT)
		phrase_add(&state, "%s, %s%s", top_fmt_clock(top, row->time_us, TIME_WITH_MS).text,
			   fmt_ending(row).text, row->core > 0 ? ", core dumped" : "");
	else if (row->state)
		phrase_add(&state, "%s, with %s", row->state,
			   fmt_counted(row->threads, "thread").text);
	add_field(out, row->kind == ROW_EXIT ? "ended:" : "state:", state.text);
	add_field(out, "fault address:", row->fault_addr);
	add_field(out, "waits in:", row->kernel_stack);
}

static void add_use(struct buffer *out, const struct top *top, const struct interval_entry *entry)
{
	struct phrase now = { "" }, life = { "" }, memory = { "" };

	for_each_measure (id) {
		const struct measure *measure = &measures[id];
		int64_t value = measure_value(id, &entry->row), amount = entry->amount[id];

		if (!measure_is_counter(id) && MAX(value, amount) > 0)
			phrase_add(&memory, "%s%s %s", *memory.text ? ", " : "", measure->title,
				   fmt_measure(id, MAX(value, amount)).text);
		if (!measure_is_counter(id) || !(measure->shown & IN_REPORT_TEXT) ||
		    !known(MAX(value, amount)))
			continue;
		if (known(value))
			phrase_add(&life, "%s%s %s", *life.text ? ", " : "", measure->title,
				   fmt_measure(id, value).text);
		if (known(top->interval->elapsed_us))
			phrase_add(&now, "%s%s %s", *now.text ? ", " : "", measure->title,
				   fmt_measure(id, amount).text);
	}
	if (entry->row.open_files > 0 && known(entry->row.max_open_files))
		phrase_add(&memory, " of at most %s", fmt_count(entry->row.max_open_files).text);
	if (known(entry->row.peak_rss_kb))
		phrase_add(&memory, "%speak RSS %s", *memory.text ? ", " : "",
			   fmt_size(entry->row.peak_rss_kb).text);
	add_field(out, "this interval:", now.text);
	add_field(out, "since birth:", life.text);
	add_field(out, "holds:", memory.text);
}

static void add_process(struct buffer *out, const struct top *top,
			const struct interval_entry *entry)
{
	const struct row *row = &entry->row;

	buffer_printf(out, "%" PRId64 " %s\n", row_process_id(row),
		      fmt_name(fmt_names(row->comm, row->program).text).text);
	add_field(out,
		  "thread:", row->thread_name ? fmt_thread(row->thread_name, row->tid).text : NULL);
	add_field(out, "service:", row->derived.service);
	add_field(out, "user:", known(row->uid) ? user_name(row->uid) : NULL);
	if (known(row->euid) && row->euid != row->uid)
		add_field(out, "runs as:", user_name(row->euid));
	add_field(out, "executable:", row->exe);
	add_field(out, "cgroup:", row->cgroup);
	add_field(out, "in cgroup v1:", row->cgroup_v1);
	add_life(out, top, row);
	add_use(out, top, entry);
	add_details(out, "  ", row, row);
	buffer_puts(out, "\n");
}

void top_details(struct buffer *out, const struct top *top, enum top_list_id list,
		 const struct group_key *key)
{
	int64_t found = 0;

	for_each_entry (entry, top->interval) {
		if (!top_line_holds(top->view, list, key, &entry.row) || found++ >= MAX_DETAILED)
			continue;
		if (top->source)
			interval_fill_pss(top->interval, &entry, top->source);
		add_process(out, top, &entry);
	}
	if (found > MAX_DETAILED)
		buffer_printf(out, "and %s more\n", fmt_count(found - MAX_DETAILED).text);
	if (!found)
		buffer_printf(out, "%s is not in this interval.\n",
			      fmt_name(fmt_names(key->name, key->qualifier).text).text);
}
