// SPDX-License-Identifier: MIT
#include "commands/report/html/timeline.h"

#include <stdlib.h>
#include <string.h>

#define SLOT_BYTES 8
#define FIRST_WIDTH_US (US_PER_S / 8)
#define MIN_DETAIL_US (2 * US_PER_S)

/* A moment of interest can be reported this late, so the latest slots are not merged yet. */
#define UNSETTLED_US (2 * MAX_DETAIL_US)

static size_t digits_of(int64_t number)
{
	size_t digits = number < 0;

	for (; number; number /= TIMELINE_RADIX)
		digits++;
	return digits;
}

/* A level is written as its change. */
static size_t bytes_of(const struct track *track, size_t index)
{
	const struct point *point = &track->points[index];
	size_t bytes = 3 + TRACK_VALUES;

	for (int i = 0; i < TRACK_VALUES; i++)
		bytes += digits_of(point->value[i] - (index && i >= track->type->first_level
							      ? point[-1].value[i]
							      : 0));
	return bytes;
}

static void merge_values(const struct track_type *type, int64_t *into, const int64_t *values)
{
	for (int i = 0; i < TRACK_VALUES; i++)
		into[i] = i < type->first_peak ? add_known(into[i], values[i])
					       : MAX(into[i], values[i]);
}

/* The track's implied values in a slot without a point. `before` is its last point, or NULL. */
static struct point quiet_point(const struct track_type *type, const struct point *before,
				size_t slot)
{
	struct point point = { .slot = slot };

	for (int i = type->first_level; before && i < TRACK_VALUES; i++)
		point.value[i] = before->value[i];
	return point;
}

static struct point *last_point(const struct track *track)
{
	return track->count ? &track->points[track->count - 1] : NULL;
}

/* Appends the point unless its values are implied already. Returns whether it did. */
static bool append(struct track *track, const struct point *point)
{
	const struct point quiet = quiet_point(track->type, last_point(track), point->slot);

	if (memcmp(point->value, quiet.value, sizeof(quiet.value)) == 0)
		return false;
	track->points = grow_array(track->points, track->count, sizeof(*point));
	track->points[track->count++] = *point;
	return true;
}

void timeline_add_track(struct timeline *timeline, struct track *track,
			const struct track_type *type)
{
	track->type = type;
	timeline->tracks = grow_array(timeline->tracks, timeline->track_count, sizeof(void *));
	timeline->tracks[timeline->track_count++] = track;
}

void timeline_add_slot(struct timeline *timeline, int64_t from_us, int64_t to_us)
{
	timeline->slots = grow_array(timeline->slots, timeline->count, sizeof(*timeline->slots));
	timeline->slots[timeline->count++] = (struct slot){
		.from_us = from_us,
		.to_us = to_us,
		.distance_us = MAX(from_us - timeline->interest_us, 0) + timeline->merge_penalty_us,
	};
	timeline->bytes += SLOT_BYTES;
}

void timeline_add_values(struct timeline *timeline, struct track *track,
			 const int64_t values[TRACK_VALUES])
{
	struct point point = { .slot = timeline->count - 1 }, *last = last_point(track);

	memcpy(point.value, values, sizeof(point.value));
	if (last && last->slot == point.slot)
		merge_values(track->type, last->value, values);
	else if (append(track, &point))
		timeline->bytes += bytes_of(track, track->count - 1);
}

void timeline_add_interest(struct timeline *timeline, int64_t time_us, int64_t merge_penalty_us)
{
	for (size_t i = timeline->count;
	     i-- && timeline->slots[i].to_us > time_us - MAX_DETAIL_US;) {
		struct slot *slot = &timeline->slots[i];
		int64_t apart_us = MAX(MAX(slot->from_us - time_us, time_us - slot->to_us), 0);

		slot->distance_us = MIN(slot->distance_us, apart_us + merge_penalty_us);
	}
	/* Remember the moment that is nearer to future slots, counting its penalty. */
	if (time_us - merge_penalty_us > timeline->interest_us - timeline->merge_penalty_us) {
		timeline->interest_us = time_us;
		timeline->merge_penalty_us = merge_penalty_us;
	}
}

/* Returns the bytes of each slot, which the caller frees. Also sets timeline->bytes. */
static size_t *count_bytes(struct timeline *timeline)
{
	size_t *bytes = xcalloc(timeline->count, sizeof(*bytes));

	for (size_t i = 0; i < timeline->track_count; i++)
		for (size_t at = 0; at < timeline->tracks[i]->count; at++)
			bytes[timeline->tracks[i]->points[at].slot] +=
				bytes_of(timeline->tracks[i], at);
	timeline->bytes = 0;
	for (size_t i = 0; i < timeline->count; i++)
		timeline->bytes += bytes[i] += SLOT_BYTES;
	return bytes;
}

static bool is_detail(const struct timeline *timeline, size_t index)
{
	return !timeline->slots[index].merged &&
	       timeline->slots[index].distance_us <= timeline->detail_us;
}

/*
 * Marks the slots that stay unmerged. They get half of max_bytes: first the window around every
 * moment of interest shrinks, and then the oldest moments lose theirs.
 */
static void choose_kept(struct timeline *timeline, const size_t *bytes, bool final, bool *kept)
{
	int64_t settled_us = timeline->slots[timeline->count - 1].to_us - UNSETTLED_US;
	size_t detail, unsettled = 0;

	for (;; timeline->detail_us = MAX(timeline->detail_us * 3 / 4, MIN_DETAIL_US)) {
		detail = 0;
		for (size_t i = timeline->count; i--;) {
			detail += is_detail(timeline, i) ? bytes[i] : 0;
			kept[i] = is_detail(timeline, i) && detail <= timeline->max_bytes / 2;
		}
		if (detail <= timeline->max_bytes / 2 || timeline->detail_us == MIN_DETAIL_US)
			break;
	}
	if (detail > timeline->max_bytes / 2)
		timeline->short_of_detail = true;
	for (size_t i = timeline->count; !final && i-- && timeline->slots[i].to_us > settled_us &&
					 (unsettled += bytes[i]) <= timeline->max_bytes / 4;)
		kept[i] = true;
}

/* Returns the *count new slots, and sets moved_to[] to each old slot's new index. */
static struct slot *merge_slots(const struct timeline *timeline, const bool *kept, size_t *moved_to,
				size_t *count)
{
	struct slot *merged = NULL;
	int64_t width_us = timeline->width_us;

	*count = 0;
	for (size_t i = 0; i < timeline->count; i++) {
		const struct slot *slot = &timeline->slots[i];

		/*
		 * A slot longer than the width is a time without samples, which must stay visible.
		 */
		if (i && !kept[i] && !kept[i - 1] &&
		    slot->to_us / width_us == slot[-1].to_us / width_us &&
		    (slot[-1].merged || slot[-1].to_us - slot[-1].from_us <= width_us)) {
			merged[*count - 1].to_us = slot->to_us;
			merged[*count - 1].merged = true;
		} else {
			merged = grow_array(merged, *count, sizeof(*merged));
			merged[(*count)++] = *slot;
		}
		moved_to[i] = *count - 1;
	}
	return merged;
}

static void merge_track(struct track *track, const struct timeline *timeline,
			const size_t *moved_to, const struct slot *new_slots, size_t new_count)
{
	const struct point *before = NULL, *end = track->points + track->count;
	const struct track_type *type = track->type;
	struct track merged = { .type = type };

	for (struct point *point = track->points; point < end;) {
		size_t slot = moved_to[point->slot];
		/* If the first merged slot has no point, the earlier levels count too. */
		bool late = point->slot && moved_to[point->slot - 1] == slot;
		struct point sum = quiet_point(type, late ? before : NULL, slot);

		for (; point < end && moved_to[point->slot] == slot; before = point++) {
			const struct slot *old = &timeline->slots[point->slot];

			if (type->derive_peaks && new_slots[slot].merged && !old->merged)
				type->derive_peaks(point, old->to_us - old->from_us);
			merge_values(type, sum.value, point->value);
		}
		append(&merged, &sum);
		/* After a merged slot, the track goes on at its last level, not its highest. */
		sum = quiet_point(type, before, slot + 1);
		if (sum.slot < new_count && (point == end || moved_to[point->slot] > sum.slot))
			append(&merged, &sum);
	}
	free(track->points);
	*track = merged;
}

static void merge(struct timeline *timeline, bool final)
{
	size_t *bytes = count_bytes(timeline), *moved_to = xcalloc(timeline->count, sizeof(size_t));
	bool *kept = xcalloc(timeline->count, sizeof(*kept));
	struct slot *slots;
	size_t count;

	choose_kept(timeline, bytes, final, kept);
	slots = merge_slots(timeline, kept, moved_to, &count);
	for (size_t i = 0; i < timeline->track_count; i++)
		if (timeline->tracks[i]->count)
			merge_track(timeline->tracks[i], timeline, moved_to, slots, count);
	free(timeline->slots);
	timeline->slots = slots;
	timeline->count = count;
	free(kept);
	free(moved_to);
	free(bytes);
	free(count_bytes(timeline));
}

void timeline_shrink(struct timeline *timeline, bool final)
{
	/* Until the end the timeline may exceed max_bytes, so that merging is rare. */
	size_t limit = final ? timeline->max_bytes : timeline->max_bytes / 4 * 5;

	if (timeline->bytes <= (final ? limit : 2 * timeline->max_bytes))
		return;
	if (!timeline->width_us) {
		timeline->width_us = FIRST_WIDTH_US;
		timeline->detail_us = MAX_DETAIL_US;
	}
	for (merge(timeline, final);
	     timeline->bytes > limit &&
	     timeline->width_us <= timeline->slots[timeline->count - 1].to_us;
	     merge(timeline, final))
		timeline->width_us *= 2;
}

void timeline_free(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->track_count; i++)
		free(timeline->tracks[i]->points);
	free(timeline->tracks);
	free(timeline->slots);
}
