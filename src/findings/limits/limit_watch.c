// SPDX-License-Identifier: MIT
#include "findings/limits/limit_watch.h"

#include "findings/limits/writers.h"
#include "model/packed_row.h"

#define SLOWED_PERCENT 10 /* of the time */
#define AT_RATE_PERCENT 80

/* A file system refuses writes a little before it has no room at all. */
#define FULL_SHARE 200
#define FULL_KB 8192
#define FULL_INODES 16

struct watched_fs {
	UT_hash_handle hh;
	int64_t sample;
	int64_t size_kb;
	int64_t available_kb;
	int64_t inodes;
	int64_t free_inodes;
	int64_t shrunk_kb; /* in this sample */
	int64_t shrunk_us; /* when it last did */
	bool is_tmpfs;	   /* which no process's Write_Bytes counts */
	struct writers writers;
	char key[];
};

static struct limit_hit hit_at(const struct limit_watch *watch, enum limit_kind kind, int64_t size,
			       int64_t time_us)
{
	return (struct limit_hit){ .kind = kind,
				   .size = size,
				   .pid = UNKNOWN,
				   .since_us = time_us,
				   .time_us = time_us,
				   .gap_us = MAX(growth_of(watch->previous_us, watch->now_us), 0),
				   .cost = NO_COST,
				   .machine_free_kb = watch->machine_free_kb };
}

static void add_hit_of_process(struct limit_watch *watch, struct limit_hit hit,
			       const struct row *row, bool wanted)
{
	hit.who = identity_of(row);
	hit.weight = INT64_MAX; /* it is known, and not inferred */
	hit.pid = row->pid;
	hit.wanted = wanted;
	limit_add_victim(limits_add(&watch->limits, &hit), &hit.who);
}

/* Most programs close their files on the way out, but say why they go. */
static bool died_at_file_limit(const struct row *row)
{
	const char *words =
		row->last_words ? strcasestr(row->last_words, "too many open files") : NULL;

	return row_ended_badly(row) &&
	       (row_is_at_file_limit(row) ||
		(words && !strstr(words, "files in system") && known(row->max_open_files)));
}

static void add_delta(void *context, const struct row *row, const struct delta *delta, void **data)
{
	struct limit_watch *watch = context;
	bool wanted = filter_wants(watch->filter, row);

	if (!known(watch->now_us)) /* there are no machine rows */
		return;
	members_add(&watch->members, row, delta, wanted, data);
	if (row->kind == ROW_LIVE && row_is_at_file_limit(row)) {
		add_hit_of_process(watch,
				   hit_at(watch, LIMIT_FILES, row->max_open_files, watch->now_us),
				   row, wanted);
		source_repeat(watch->source, row->pid);
	}
	if (row->kind != ROW_EXIT)
		return;
	if (died_at_file_limit(row))
		add_hit_of_process(watch,
				   hit_at(watch, LIMIT_FILES, row->max_open_files, row->time_us),
				   row, wanted);
	if (known(row->memory_max) && row_is_oom_kill(row)) {
		struct limit_hit hit = hit_at(watch, LIMIT_MEMORY, row->memory_max, row->time_us);

		hit.name = row->name;
		hit.cost.kills = 1;
		add_hit_of_process(watch, hit, row, wanted);
	}
}

static void absent(void *context, int64_t last_us, void *data)
{
	members_take_back(data);
}

static void release(void *context, void *data)
{
	members_release(&((struct limit_watch *)context)->members, data);
}

/* It is the parent that is refused a fork, so a process counts for its parent's program. */
static int64_t tasks_started_by(const struct members *members, const char *path,
				const struct identity *parent)
{
	int64_t tasks = 0;

	for_each_member_in (member, members, path)
		if (member->parent && (strcmp(member->parent, identity_name(parent)) == 0 ||
				       strcmp(member->parent, parent->comm) == 0))
			tasks += member_levels(member).processes;
	return tasks;
}

static int64_t weight_of(const struct members *members, const struct cgroup_member *member,
			 const struct limit_hit *hit)
{
	const struct member_use *use = &member->now;

	switch (hit->kind) {
	case LIMIT_CPU_QUOTA:
		return use->runnable_ns;
	case LIMIT_MEMORY:
		return hit->cost.kills > 0 && use->ended_badly
			       ? INT64_MAX
			       : add_known(member_levels(member).rss_kb, use->read_bytes / 1024);
	case LIMIT_PIDS:
		return add_known(member_levels(member).further_threads,
				 tasks_started_by(members, hit->name, &member->identity) + 1);
	default:
		return hit->is_of_writes ? use->dirtied_bytes : use->read_bytes;
	}
}

static void add_hit_of_cgroup(struct limit_watch *watch, struct limit_hit hit)
{
	hit.wanted = !watch->filter || !filter_kinds(watch->filter);
	for_each_member_in (member, &watch->members, hit.name) {
		int64_t weight = weight_of(&watch->members, member, &hit);

		hit.wanted |= member_levels(member).wanted > 0;
		if (weight > hit.weight) {
			hit.weight = weight;
			hit.who = member->identity;
		}
	}
	limits_add(&watch->limits, &hit);
}

static bool reaches(int64_t amount, double whole, int percent)
{
	return amount > 0 && (double)amount * 100 >= whole * percent;
}

static double seconds_of(const struct limit_hit *hit)
{
	return (double)(hit->time_us - hit->since_us) / US_PER_S;
}

static void judge_quota(struct limit_watch *watch, struct limit_hit hit, const struct row *row,
			const int64_t *amount)
{
	hit.kind = LIMIT_CPU_QUOTA;
	hit.size = row->quota_us;
	hit.cost.lost_us = amount[CGROUP_THROTTLED];
	if (known(hit.size) &&
	    reaches(hit.cost.lost_us, seconds_of(&hit) * US_PER_S, SLOWED_PERCENT))
		add_hit_of_cgroup(watch, hit);
}

/* Any cgroup that reads files fills up with page cache, so reaching the limit is not enough. */
static void judge_memory(struct limit_watch *watch, struct limit_hit hit, const struct row *row,
			 const int64_t *amount)
{
	uint64_t measured = watch->source->sample.measured;
	bool exits_tell = (measured & (HAS_CAUSES | WITH_BARE_EXITS)) == HAS_CAUSES;
	bool is_slowed;

	hit.kind = LIMIT_MEMORY;
	hit.is_soft = amount[CGROUP_MAX_EVENTS] <= 0;
	hit.size = hit.is_soft ? row->memory_high : row->memory_max;
	if (!known(hit.size) || (hit.is_soft && amount[CGROUP_HIGH_EVENTS] <= 0))
		return;
	hit.cost.lost_us = amount[CGROUP_MEMORY_STALL];
	hit.cost.reread_kb = amount[CGROUP_REFAULTED];
	hit.cost.kills = exits_tell || hit.is_soft ? UNKNOWN : amount[CGROUP_OOM_KILLS];
	is_slowed = known(hit.cost.lost_us)
			    ? reaches(hit.cost.lost_us, seconds_of(&hit) * US_PER_S, SLOWED_PERCENT)
			    : reaches(hit.cost.reread_kb, seconds_of(&hit) * (double)hit.size,
				      SLOWED_PERCENT);
	if (is_slowed || hit.cost.kills > 0)
		add_hit_of_cgroup(watch, hit);
}

/* Of forks that were refused before its first row, it is known only that it is still full. */
static void judge_pids(struct limit_watch *watch, struct limit_hit hit, const struct row *row,
		       const int64_t *amount)
{
	hit.kind = LIMIT_PIDS;
	hit.size = row->pids_max;
	hit.cost.refused_forks = amount[CGROUP_REFUSED_FORKS];
	if (known(hit.size) && (hit.cost.refused_forks > 0 ||
				(row->refused_forks > 0 && row->pids_current >= hit.size)))
		add_hit_of_cgroup(watch, hit);
}

static void judge_io(struct limit_watch *watch, struct limit_hit hit, const struct row *row,
		     const int64_t *amount)
{
	const int64_t sizes[] = { row->max_read_bytes, row->max_write_bytes, row->max_reads,
				  row->max_writes };

	hit.device = row->device;
	hit.cost.lost_us = amount[CGROUP_IO_STALL];
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		hit.kind = i < 2 ? LIMIT_IO_BYTES : LIMIT_IO_OPERATIONS;
		hit.is_of_writes = i % 2;
		hit.size = sizes[i];
		if (known(hit.size) &&
		    reaches(amount[CGROUP_READ + i], seconds_of(&hit) * (double)hit.size,
			    AT_RATE_PERCENT))
			add_hit_of_cgroup(watch, hit);
	}
}

/* A cgroup is judged at the end of its sample, when all of its processes' rows have come. */
static void keep_cgroup(struct limit_watch *watch, const struct row *row, const struct delta *delta)
{
	bool has_moved = row->refused_forks > 0;

	for (size_t i = 0; i < CGROUP_MEASURES; i++)
		has_moved |= cgroup_measures[i].kind == MEASURE_COUNTER && delta->amount[i] > 0;
	if (!has_moved)
		return;
	buffer_append(&watch->cgroups, delta, sizeof(*delta));
	row_pack(&watch->cgroups, row);
}

static void judge_cgroups(struct limit_watch *watch)
{
	const struct buffer *kept = &watch->cgroups;

	for (size_t at = 0; at < kept->length;) {
		struct limit_hit hit = hit_at(watch, LIMIT_KINDS, UNKNOWN, watch->now_us);
		struct delta delta;
		struct row row;

		memcpy(&delta, kept->data + at, sizeof(delta));
		at = (size_t)(row_unpack(&row, kept->data + at + sizeof(delta)) - kept->data);
		hit.name = row.name;
		hit.since_us =
			known(delta.since_us) ? MIN(delta.since_us, hit.time_us) : hit.time_us;
		judge_quota(watch, hit, &row, delta.amount);
		judge_memory(watch, hit, &row, delta.amount);
		judge_pids(watch, hit, &row, delta.amount);
		judge_io(watch, hit, &row, delta.amount);
	}
	watch->cgroups.length = 0;
}

static void keep_file_system(struct limit_watch *watch, const struct row *row)
{
	struct buffer *key = &watch->limits.key;
	struct watched_fs *fs;

	key->length = 0;
	key_add(key, row->name);
	HASH_FIND(hh, watch->file_systems, key->data, key->length, fs);
	if (!fs) {
		HASH_ADD_NEW(watch->file_systems, fs, key);
		fs->shrunk_us = row->time_us;
	}
	fs->sample = watch->limits.sample;
	fs->shrunk_kb = growth_of(row->available_kb, fs->available_kb);
	fs->size_kb = row->size_kb;
	fs->available_kb = row->available_kb;
	fs->inodes = row->inodes;
	fs->free_inodes = row->free_inodes;
	fs->is_tmpfs = row->device && strcmp(row->device, "tmpfs") == 0;
}

static void judge_room(struct limit_watch *watch, const struct watched_fs *fs, enum limit_kind kind)
{
	bool bytes = kind == LIMIT_DISK_FULL;
	int64_t size = bytes ? fs->size_kb : fs->inodes,
		room = bytes ? fs->available_kb : fs->free_inodes;
	struct limit_hit hit = hit_at(watch, kind, size, watch->now_us);

	if (!known(room) || size <= 0 ||
	    room > MIN(size / FULL_SHARE, bytes ? FULL_KB : FULL_INODES))
		return;
	hit.name = fs->key;
	hit.writer = bytes ? writers_leader(&fs->writers) : NULL;
	hit.wanted = true;
	limits_add(&watch->limits, &hit);
}

static void judge_file_systems(struct limit_watch *watch)
{
	struct watched_fs *fs, *next;

	HASH_ITER (hh, watch->file_systems, fs, next) {
		if (fs->sample != watch->limits.sample) {
			HASH_REMOVE(watch->file_systems, fs);
			free(fs);
			continue;
		}
		if (fs->shrunk_kb > 0 && !fs->is_tmpfs) {
			writers_add(&fs->writers, &watch->members, fs->shrunk_kb,
				    growth_of(fs->shrunk_us, watch->now_us));
			fs->shrunk_us = watch->now_us;
		}
		judge_room(watch, fs, LIMIT_DISK_FULL);
		judge_room(watch, fs, LIMIT_INODES);
	}
}

/* An exit row can come some seconds after the death, and so after the limit was last reached. */
static void note_victims(struct limit_watch *watch)
{
	for (struct limit *limit = watch->limits.all; limit; limit = limit->hh.next) {
		if (!limit->last.name || limit_is_of_file_system(limit->last.kind) ||
		    !limit_is_recent(limit, watch->now_us, limit->last.gap_us + MAX_EXIT_DELAY_US))
			continue;
		for_each_member_in (member, &watch->members, limit->last.name)
			if (member->now.ended_badly)
				limit_add_victim(limit, &member->identity);
	}
}

static void add_resource(void *context, const struct row *row, const struct delta *delta)
{
	struct limit_watch *watch = context;

	if (row_opens_sample(row)) {
		watch->previous_us = delta->since_us;
		watch->now_us = row->time_us;
		watch->machine_free_kb = row->mem_available;
	} else if (row->kind == ROW_CGROUP && row->name) {
		keep_cgroup(watch, row, delta);
	} else if (row->kind == ROW_FS && row->name) {
		keep_file_system(watch, row);
	}
}

static void begin_sample(void *context, bool new_run)
{
	struct limit_watch *watch = context;

	limits_begin_sample(&watch->limits, MAX(watch->now_us, 0));
	if (new_run)
		HASH_RELEASE(watch->file_systems, free);
}

static int end_sample(void *context, const struct sample *sample)
{
	struct limit_watch *watch = context;

	if (!known(watch->now_us))
		return 0;
	judge_cgroups(watch);
	judge_file_systems(watch);
	note_victims(watch);
	members_end_sample(&watch->members);
	return 0;
}

void limit_watch_attach(struct limit_watch *watch, struct feed *feed, const struct filter *filter)
{
	*watch =
		(struct limit_watch){ .filter = filter, .source = feed->source, .now_us = UNKNOWN };
	feed_add_sink(feed, (struct sink){ .context = watch,
					   .needs_only_changes = true,
					   .begin_sample = begin_sample,
					   .add_delta = add_delta,
					   .add_resource = add_resource,
					   .absent = absent,
					   .release = release,
					   .end_sample = end_sample });
}

void limit_watch_free(struct limit_watch *watch)
{
	limits_free(&watch->limits);
	members_free(&watch->members);
	HASH_RELEASE(watch->file_systems, free);
	buffer_free(&watch->cgroups);
}
