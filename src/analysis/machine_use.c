// SPDX-License-Identifier: MIT
#include "analysis/machine_use.h"

/* /proc/stat counts whole ticks, so a shorter stretch would show spikes. */
#define MIN_DRAWN_US (4 * US_PER_TICK)

static void begin_run(struct machine_use *use)
{
	use->time_us = use->elapsed_us = UNKNOWN;
	for_each_machine_measure (id)
		use->now[id] = use->reached[id] = UNKNOWN;
}

void machine_use_init(struct machine_use *use)
{
	*use = (struct machine_use){ .cpus = UNKNOWN };
	for_each_machine_measure (id)
		use->total[id] = UNKNOWN;
	begin_run(use);
}

void machine_use_begin_sample(struct machine_use *use, const struct sample *sample)
{
	use->elapsed_us = UNKNOWN;
	if (sample->new_run)
		begin_run(use);
	if (!sample->lead_in || sample->lead_in->machine.event != EVENT_MACHINE)
		return;
	use->time_us = sample->lead_in->machine.time_us;
	for_each_machine_measure (id)
		use->reached[id] = machine_measure_value(id, &sample->lead_in->machine);
}

void machine_use_add(struct machine_use *use, const struct row *row)
{
	use->rows++;
	use->elapsed_us = growth_of(use->time_us, row->time_us);
	use->time_us = row->time_us;
	use->cpus = row->cpus;
	for_each_machine_measure (id) {
		int64_t value = machine_measure_value(id, row);

		if (machine_measures[id].kind == MEASURE_COUNTER) {
			use->now[id] = growth_of(use->reached[id], value);
			use->total[id] = add_known(use->total[id], use->now[id]);
		} else {
			use->now[id] = value;
			use->total[id] = MAX(use->total[id], value);
		}
		use->reached[id] = value;
	}
}

double machine_use_level(const struct machine_use *use, enum machine_measure_id id)
{
	const struct measure *measure = &machine_measures[id];
	double now = (double)use->now[id], us = (double)MAX(use->elapsed_us, MIN_DRAWN_US);

	if (!known(use->now[id]))
		return -1;
	if (measure->kind == MEASURE_GAUGE)
		return now;
	if (measure->unit == UNIT_NS)
		return MIN(now / NS_PER_US / us, (double)MAX(use->cpus, 1)) * 100;
	return measure->unit == UNIT_US ? MIN(now / us, 1) * 100 : now / us * US_PER_S;
}
