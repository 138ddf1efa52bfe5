// SPDX-License-Identifier: MIT
#include "analysis/meter.h"

#include <stdio.h>

void meter_init(struct meter *meter)
{
	*meter = (struct meter){ .ledger = ledger_new(NULL, NULL) };
}

void meter_free(struct meter *meter)
{
	ledger_free(meter->ledger);
	HASH_RELEASE(meter->programs, free);
}

static void empty_gauges(struct metered *program)
{
	program->processes = 0;
	program->rss_kb = program->pss_kb = UNKNOWN;
}

void meter_begin_sample(struct meter *meter)
{
	for (struct metered *program = meter->programs; program; program = program->hh.next)
		empty_gauges(program);
}

static struct metered *find(const struct meter *meter, const char *comm)
{
	struct metered *program;

	HASH_FIND(hh, meter->programs, comm, strnlen(comm, METER_NAME_BYTES - 1), program);
	return program;
}

/* A name keeps its place for good: a series that came back would have to start from zero. */
static struct metered *find_or_add(struct meter *meter, const char *comm, bool troubled)
{
	unsigned int places = METERED_PROGRAMS + (troubled ? METERED_TROUBLEMAKERS : 0);
	struct metered *program = find(meter, comm);

	if (!program && HASH_COUNT(meter->programs) >= places) {
		comm = METER_OVERFLOW;
		program = find(meter, comm);
	}
	if (program)
		return program;
	program = xcalloc(1, sizeof(*program));
	snprintf(program->comm, sizeof(program->comm), "%s", comm);
	empty_gauges(program);
	HASH_ADD_STR(meter->programs, comm, program);
	return program;
}

void meter_add(struct meter *meter, const struct row *row)
{
	struct metered *program;
	struct charge charge;

	if (!ledger_add(meter->ledger, row, &charge))
		return;
	program = find_or_add(meter, row->comm, row_is_crash(row));
	program->cpu_ns = add_known(program->cpu_ns, charge.cpu.total_ns);
	if (row->event == EVENT_EXIT) {
		program->exits[row->cause]++;
		program->crashes += row_is_crash(row);
		return;
	}
	program->processes++;
	program->rss_kb = add_known(program->rss_kb, row->memory.rss);
	program->pss_kb = add_known(program->pss_kb, row->memory.pss);
}

void meter_end_sample(struct meter *meter, const struct loops *loops)
{
	struct crash_loop *found;
	size_t count = loops_find(loops, &found);

	for (size_t i = 0; i < count; i++)
		find_or_add(meter, found[i].comm, true)->loop_runs_found += found[i].streak.runs;
	free(found);
	for (struct metered *program = meter->programs; program; program = program->hh.next) {
		program->loop_runs += MAX(program->loop_runs_found - program->loop_runs_before, 0);
		program->loop_runs_before = program->loop_runs_found;
		program->loop_runs_found = 0;
	}
}
