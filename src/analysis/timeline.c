// SPDX-License-Identifier: MIT
#include "analysis/timeline.h"

#include <string.h>

int64_t timeline_slot_us(const struct timeline *timeline)
{
	return INT64_C(1000) << timeline->widenings;
}

int32_t timeline_index(struct timeline *timeline, int64_t time_us)
{
	int64_t offset_us = MAX(time_us - timeline->start_us, 0);

	while (offset_us / timeline_slot_us(timeline) >= TIMELINE_SLOTS)
		timeline->widenings++;
	return (int32_t)(offset_us / timeline_slot_us(timeline));
}

static struct slot merged(struct slot a, struct slot b)
{
	for (enum level level = 0; level < LEVELS; level++)
		a.level[level] = MAX(a.level[level], b.level[level]);
	a.exits += b.exits;
	a.crashes += b.crashes;
	a.alive |= b.alive;
	a.sampled |= b.sampled;
	return a;
}

struct slot track_get(const struct track *track, int32_t index)
{
	index -= track->first;
	return index >= 0 && index < track->count ? track->slots[index] : (struct slot){ 0 };
}

void track_catch_up(struct track *track, const struct timeline *timeline)
{
	for (; track->widenings < timeline->widenings; track->widenings++) {
		int32_t first = track->first / 2;
		int32_t count = track->count ? (track->first + track->count + 1) / 2 - first : 0;

		for (int32_t i = 0; i < count; i++)
			track->slots[i] = merged(track_get(track, 2 * (first + i)),
						 track_get(track, 2 * (first + i) + 1));
		track->first = first;
		track->count = count;
	}
}

struct slot *track_slot(struct track *track, const struct timeline *timeline, int32_t index)
{
	size_t before, after, count;

	track_catch_up(track, timeline);
	if (!track->count)
		track->first = index;
	before = (size_t)MAX(track->first - index, 0);
	after = (size_t)MAX(index + 1 - track->first - track->count, 0);
	count = (size_t)track->count;
	if (before || after) {
		struct slot *slots =
			xreallocarray(track->slots, before + count + after, sizeof(*slots));

		memmove(slots + before, slots, count * sizeof(*slots));
		memset(slots, 0, before * sizeof(*slots));
		memset(slots + before + count, 0, after * sizeof(*slots));
		track->slots = slots;
		track->first -= (int32_t)before;
		track->count += (int32_t)(before + after);
	}
	return &track->slots[index - track->first];
}
