// SPDX-License-Identifier: MIT
#include "csv/read/part_order.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/number.h"
#include "model/wall_clock.h"

static int move_to_row(struct row_position *position, const struct part *part)
{
	const struct row *row = &part->row;
	struct timestamp stamp = { 0 };
	int err = 0;

	if (!known(row->time_us) &&
	    (row->total_ticks != position->ticks || !known(row->total_ticks)))
		err = csv_reader_timestamp(part->reader, row, &stamp);
	if (known(row->time_us) || stamp.unix_us)
		position->time_us = MAX(row->time_us, stamp.unix_us);
	position->ticks = row->total_ticks;
	position->cpus = row->cpus;
	if (row->boot_id)
		snprintf(position->boot_id, sizeof(position->boot_id), "%s", row->boot_id);
	return err;
}

int part_open(struct part *part)
{
	int got = csv_reader_open(&part->reader, part->path);

	if (!got)
		got = csv_reader_next(part->reader, &part->row);
	if (got <= 0)
		return got;
	part->first = (struct row_position){ .ticks = UNKNOWN };
	got = move_to_row(&part->first, part);
	part->last = part->first;
	return got ? got : 1;
}

void part_close(struct part *part)
{
	csv_reader_close(part->reader);
	part->reader = NULL;
}

/* A pipe can be read only once, so its first row stands in for its last. */
static int find_last_row(struct part *part)
{
	int got;

	if (part->reader)
		return 0;
	got = part_open(part);
	while (got > 0 && (got = csv_reader_next(part->reader, &part->row)) > 0) {
		int64_t before = part->last.ticks;
		int err = move_to_row(&part->last, part);

		if (err)
			got = err;
		else if (known(before) && known(part->last.ticks))
			part->longest_interval_us =
				MAX(part->longest_interval_us,
				    ticks_to_us(part->last.ticks - before, part->last.cpus));
	}
	part_close(part);
	return got;
}

static int compare_times(const void *a, const void *b)
{
	const struct row_position *first = &((const struct part *)a)->first;
	const struct row_position *second = &((const struct part *)b)->first;
	int order = descending(second->time_us, first->time_us);

	return order ? order : descending(second->ticks, first->ticks);
}

int64_t part_rotation(const char *path, const char *name)
{
	size_t stem = strlen(name);
	int64_t number;

	if (strcmp(path, name) == 0)
		return 0;
	if (strncmp(path, name, stem) != 0 && stem > 3 && strcmp(name + stem - 3, ".gz") == 0)
		stem -= 3;
	if (strncmp(path, name, stem) != 0 || path[stem] != '.')
		return UNKNOWN;
	path += stem + 1;
	number = number_scan(&path);
	return !*path || strcmp(path, ".gz") == 0 ? number : UNKNOWN;
}

/* Returns NAME if every part is NAME or a rotation of it; else NULL. */
static const char *rotated_name(const struct part *parts, size_t count)
{
	const char *name = parts->path;

	for (size_t i = 0; i < count; i++)
		if (strlen(parts[i].path) < strlen(name))
			name = parts[i].path;
	for (size_t i = 0; i < count; i++)
		if (!known(part_rotation(parts[i].path, name)))
			return NULL;
	return name;
}

static int compare_rotations(const void *a, const void *b, void *name)
{
	return descending(part_rotation(((const struct part *)a)->path, name),
			  part_rotation(((const struct part *)b)->path, name));
}

/* Whether the ticks, boot IDs or rotation numbers cast doubt on the order by time. */
static bool is_order_in_doubt(const struct part *parts, size_t count, const char *name)
{
	const char *boot_id = parts->first.boot_id;

	for (const struct part *part = parts + 1; part < parts + count; part++) {
		if (!*boot_id)
			boot_id = part->first.boot_id;
		if (part->first.ticks < part[-1].first.ticks ||
		    (*part->first.boot_id && strcmp(part->first.boot_id, boot_id) != 0) ||
		    (name && compare_rotations(part - 1, part, (void *)name) > 0))
			return true;
	}
	return false;
}

/* The time from the end of `part` to the start of `other`, by ticks; UNKNOWN if in another boot. */
static int64_t distance_us(const struct part *part, const struct part *other)
{
	const struct row_position *from = &part->last, *to = &other->first;
	int64_t us;

	if (!known(from->ticks) || !known(to->ticks) || to->ticks < from->ticks ||
	    (to->ticks == part->first.ticks && compare_times(other, part) <= 0))
		return UNKNOWN;
	us = ticks_to_us(to->ticks - from->ticks, to->cpus);
	if (*from->boot_id && *to->boot_id)
		return strcmp(from->boot_id, to->boot_id) == 0 ? us : UNKNOWN;
	/* Without boot IDs, `other` must begin when the next sample was due, or agree in time. */
	if (us <= US_PER_S + 2 * part->longest_interval_us ||
	    imaxabs(to->time_us - from->time_us - us) <= MIN_CLOCK_STEP_US + us / 20)
		return us;
	return UNKNOWN;
}

static void link_to_nearest(struct part *part, struct part *parts, size_t count)
{
	int64_t nearest_us = INT64_MAX;

	for (struct part *other = parts; other < parts + count; other++) {
		int64_t us = other == part || other->follows_another ? UNKNOWN
								     : distance_us(part, other);

		if (known(us) && us < nearest_us) {
			nearest_us = us;
			part->next = other;
		}
	}
	if (part->next)
		part->next->follows_another = true;
}

/* Each part that follows no other begins a chain. A second round takes any that form a ring. */
static void put_chains_in_order(struct part *parts, size_t count)
{
	struct part *ordered = xcalloc(count, sizeof(*ordered));
	size_t placed = 0;

	for (int round = 0; round < 2; round++) {
		for (struct part *head = parts; head < parts + count; head++) {
			if (!round && head->follows_another)
				continue;
			for (struct part *part = head; part && part->path; part = part->next) {
				ordered[placed++] = *part;
				part->path = NULL;
			}
		}
	}
	memcpy(parts, ordered, count * sizeof(*parts));
	free(ordered);
}

/*
 * Within one boot the machine's ticks give the order, and a file that spans a reboot links two
 * boots. Parts that are not linked are ordered by logrotate's numbers, or else by time.
 */
int parts_sort(struct part *parts, size_t count)
{
	const char *name;
	int err = 0;

	if (count < 2)
		return 0;
	qsort(parts, count, sizeof(*parts), compare_times);
	for (size_t i = 1; i < count; i++)
		if (compare_times(&parts[i - 1], &parts[i]) == 0)
			return log_error(EINVAL, "%s and %s begin with the same sample",
					 parts[i - 1].path, parts[i].path);
	name = rotated_name(parts, count);
	if (!is_order_in_doubt(parts, count, name))
		return 0;
	if (name)
		qsort_r(parts, count, sizeof(*parts), compare_rotations, (void *)name);
	for (size_t i = 0; i < count && !err; i++)
		err = find_last_row(&parts[i]);
	for (size_t i = 0; i < count && !err; i++)
		link_to_nearest(&parts[i], parts, count);
	if (!err)
		put_chains_in_order(parts, count);
	return err;
}
