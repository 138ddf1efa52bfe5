// SPDX-License-Identifier: MIT
#include "model/wall_clock.h"

#include <inttypes.h>
#include <stdlib.h>

struct clock_setting wall_clock_setting(const struct wall_clock *clock, int64_t time_us)
{
	size_t low = 0, high = clock->count;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (clock->settings[middle].since_us <= time_us)
			low = middle;
		else
			high = middle;
	}
	return clock->count ? clock->settings[low] : (struct clock_setting){ 0 };
}

void wall_clock_set(struct wall_clock *clock, struct clock_setting setting)
{
	struct clock_setting latest = wall_clock_setting(clock, INT64_MAX);

	if (clock->count && latest.offset_us == setting.offset_us &&
	    latest.zone_us == setting.zone_us)
		return;
	setting.since_us = MAX(setting.since_us, latest.since_us);
	if (clock->count && setting.since_us == latest.since_us)
		clock->count--;
	clock->settings = grow_array(clock->settings, clock->count, sizeof(setting));
	clock->settings[clock->count++] = setting;
}

void wall_clock_step(struct wall_clock *clock, int64_t at_us, int64_t by_us)
{
	struct clock_setting setting = wall_clock_setting(clock, INT64_MAX);

	setting.since_us = at_us;
	setting.offset_us += by_us;
	wall_clock_set(clock, setting);
	clock->steps++;
	if (imaxabs(by_us) > imaxabs(clock->largest_step_us)) {
		clock->largest_step_us = by_us;
		clock->largest_step_at_us = at_us;
	}
}

int64_t wall_clock_us(const struct wall_clock *clock, int64_t time_us)
{
	return known(time_us) ? time_us + wall_clock_setting(clock, time_us).offset_us : UNKNOWN;
}

void wall_clock_free(struct wall_clock *clock)
{
	free(clock->settings);
	*clock = (struct wall_clock){ 0 };
}
