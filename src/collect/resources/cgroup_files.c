// SPDX-License-Identifier: MIT
#include "collect/resources/cgroup_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "procfs/cgroup.h"
#include "procfs/counters.h"

/* Those that are read at every sample come first, and are kept open. */
enum file {
	CPU_STAT,
	MEMORY_CURRENT,
	MEMORY_EVENTS,
	PIDS_CURRENT,
	PIDS_OWN_EVENTS,
	PIDS_EVENTS,
	IO_BYTES,
	IO_OPERATIONS,
	IO_PRESSURE,

	CPU_MAX,
	CPU_PERIOD,
	MEMORY_MAX,
	MEMORY_HIGH,
	MEMORY_KILLS,
	MEMORY_STAT,
	MEMORY_PRESSURE,
	PIDS_MAX,
	IO_MAX_READ_BYTES,
	IO_MAX_WRITE_BYTES,
	IO_MAX_READS,
	IO_MAX_WRITES,
	FILES,
};

_Static_assert(CPU_MAX == KEPT_CGROUP_FILES, "each has a descriptor");

/* A name is NULL if that version has no such file. */
static const struct {
	enum controller controller;
	const char *v2;
	const char *v1;
} names[FILES] = {
	[CPU_STAT] = { CONTROLLER_CPU, "cpu.stat", "cpu.stat" },
	[CPU_MAX] = { CONTROLLER_CPU, "cpu.max", "cpu.cfs_quota_us" },
	[CPU_PERIOD] = { CONTROLLER_CPU, NULL, "cpu.cfs_period_us" },
	[MEMORY_CURRENT] = { CONTROLLER_MEMORY, "memory.current", "memory.usage_in_bytes" },
	[MEMORY_EVENTS] = { CONTROLLER_MEMORY, "memory.events.local", "memory.failcnt" },
	[MEMORY_MAX] = { CONTROLLER_MEMORY, "memory.max", "memory.limit_in_bytes" },
	[MEMORY_HIGH] = { CONTROLLER_MEMORY, "memory.high" },
	[MEMORY_KILLS] = { CONTROLLER_MEMORY, "memory.events", "memory.oom_control" },
	[MEMORY_STAT] = { CONTROLLER_MEMORY, "memory.stat", "memory.stat" },
	[MEMORY_PRESSURE] = { CONTROLLER_MEMORY, "memory.pressure" },
	[PIDS_CURRENT] = { CONTROLLER_PIDS, "pids.current", "pids.current" },
	[PIDS_OWN_EVENTS] = { CONTROLLER_PIDS, "pids.events.local" },
	[PIDS_EVENTS] = { CONTROLLER_PIDS, "pids.events", "pids.events" },
	[PIDS_MAX] = { CONTROLLER_PIDS, "pids.max", "pids.max" },
	[IO_BYTES] = { CONTROLLER_IO, "io.stat", "blkio.throttle.io_service_bytes" },
	[IO_OPERATIONS] = { CONTROLLER_IO, NULL, "blkio.throttle.io_serviced" },
	[IO_PRESSURE] = { CONTROLLER_IO, "io.pressure" },
	[IO_MAX_READ_BYTES] = { CONTROLLER_IO, "io.max", "blkio.throttle.read_bps_device" },
	[IO_MAX_WRITE_BYTES] = { CONTROLLER_IO, "io.max", "blkio.throttle.write_bps_device" },
	[IO_MAX_READS] = { CONTROLLER_IO, "io.max", "blkio.throttle.read_iops_device" },
	[IO_MAX_WRITES] = { CONTROLLER_IO, "io.max", "blkio.throttle.write_iops_device" },
};

#define READ_BYTES 4096 /* the longest, memory.stat, has half as many */

static bool is_v1(const struct cgroup_files *files, enum controller controller)
{
	return files->reader->mounts.of[controller].v1_name;
}

static int open_file(const struct cgroup_files *files, enum file file)
{
	enum controller controller = names[file].controller;
	const char *name = is_v1(files, controller) ? names[file].v1 : names[file].v2;
	char folder[PATH_MAX], path[PATH_MAX + NAME_MAX];

	if (!name || !(files->controllers & BIT(controller)) ||
	    !cgroup_folder(&files->reader->mounts.of[controller], files->path, folder))
		return -1;
	snprintf(path, sizeof(path), "%s/%s", folder, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Empty if it cannot be read. The text lasts until the next call. */
static const char *read_file(struct cgroup_files *files, enum file file)
{
	struct file_budget *budget = files->reader->budget;
	char *text = buffer_reserve(&files->reader->text, READ_BYTES);
	bool is_open = files->open & BIT(file);
	int fd = is_open ? files->fds[file] : open_file(files, file);
	ssize_t got = fd < 0 ? 0 : pread(fd, text, READ_BYTES, 0);

	text[MAX(got, 0)] = '\0';
	files->was_removed |= got < 0 && errno == ENODEV;
	if (is_open || fd < 0)
		return text;
	if (file < KEPT_CGROUP_FILES && budget->open < budget->limit) {
		files->fds[file] = fd;
		files->open |= (unsigned int)BIT(file);
		budget->open++;
	} else {
		close(fd);
	}
	return text;
}

void cgroup_files_close(struct cgroup_files *files)
{
	for (enum file file = 0; file < KEPT_CGROUP_FILES; file++) {
		if (!(files->open & BIT(file)))
			continue;
		close(files->fds[file]);
		files->reader->budget->open--;
	}
	files->open = 0;
	files->was_removed = false;
}

bool cgroup_files_stat(const struct cgroup_files *files, struct stat *status)
{
	char folder[PATH_MAX];

	for (enum controller controller = 0; controller < CONTROLLERS; controller++)
		if ((files->controllers & BIT(controller)) &&
		    cgroup_folder(&files->reader->mounts.of[controller], files->path, folder))
			return !stat(folder, status);
	return false;
}

static int64_t divided(int64_t value, int64_t by)
{
	return known(value) ? value / by : UNKNOWN;
}

static int64_t read_number(struct cgroup_files *files, enum file file)
{
	return cgroup_parse_limit(read_file(files, file));
}

/* v2 has "QUOTA PERIOD" in one file. */
static int64_t read_quota_us(struct cgroup_files *files)
{
	const char *text = read_file(files, CPU_MAX), *blank = strchr(text, ' ');
	int64_t quota_us = cgroup_parse_limit(text), period_us;

	if (!known(quota_us))
		return UNKNOWN;
	period_us = blank ? cgroup_parse_limit(blank + 1) : read_number(files, CPU_PERIOD);
	return period_us > 0 ? (int64_t)((double)quota_us * US_PER_S / (double)period_us) : UNKNOWN;
}

/* The keys are what stands before the number. */
static int64_t of_device(const struct cgroup_files *files, const char *text, const char *device,
			 const char *v2_key, const char *v1_key)
{
	return cgroup_parse_of_device(text, device, is_v1(files, CONTROLLER_IO) ? v1_key : v2_key);
}

/* Of the devices on which it has a limit, a row tells of the one that it has used most. */
static void choose_device(struct cgroup_files *files)
{
	enum file last = is_v1(files, CONTROLLER_IO) ? IO_MAX_WRITES : IO_MAX_READ_BYTES;
	struct buffer limits = { 0 };
	int64_t most = -1;

	*files->device = '\0';
	for (enum file file = IO_MAX_READ_BYTES; file <= last; file++)
		buffer_puts(&limits, read_file(files, file));
	for (char *rest = buffer_string(&limits), *line; (line = strsep(&rest, "\n")) && *line;) {
		const char *device = strsep(&line, " "), *text = read_file(files, IO_BYTES);
		int64_t bytes = add_known(of_device(files, text, device, "rbytes=", "Read "),
					  of_device(files, text, device, "wbytes=", "Write "));

		if (MAX(bytes, 0) > most)
			snprintf(files->device, sizeof(files->device), "%s", device);
		most = MAX(most, MAX(bytes, 0));
	}
	buffer_free(&limits);
}

static void read_io_limits(struct cgroup_files *files, struct row *row)
{
	static const char *const keys[] = { "rbps=", "wbps=", "riops=", "wiops=" };
	int64_t *const cells[] = { &row->max_read_bytes, &row->max_write_bytes, &row->max_reads,
				   &row->max_writes };
	char link[48], target[PATH_MAX] = "";

	choose_device(files);
	for (enum file i = 0; i < ARRAY_SIZE(keys); i++)
		*cells[i] = *files->device
				    ? of_device(files, read_file(files, IO_MAX_READ_BYTES + i),
						files->device, keys[i], "")
				    : UNKNOWN;
	row->device = *files->device ? files->disk : NULL;
	if (!row->device)
		return;
	snprintf(link, sizeof(link), "/sys/dev/block/%s", files->device);
	snprintf(files->disk, sizeof(files->disk), "%.31s",
		 readlink(link, target, sizeof(target) - 1) > 0 ? basename(target) : files->device);
}

/* A bit for each controller that has a limit. */
static uint64_t limits_in(const struct row *row)
{
	return (known(row->quota_us) ? BIT(CONTROLLER_CPU) : 0) |
	       (known(MAX(row->memory_max, row->memory_high)) ? BIT(CONTROLLER_MEMORY) : 0) |
	       (known(row->pids_max) ? BIT(CONTROLLER_PIDS) : 0) |
	       (row->device ? BIT(CONTROLLER_IO) : 0);
}

static void read_limits(struct cgroup_files *files, struct row *row)
{
	row->quota_us = read_quota_us(files);
	row->memory_max = divided(read_number(files, MEMORY_MAX), 1024);
	row->memory_high = divided(read_number(files, MEMORY_HIGH), 1024);
	row->pids_max = read_number(files, PIDS_MAX);
	read_io_limits(files, row);
}

bool cgroup_files_read_limits(struct cgroup_files *files, struct row *row)
{
	uint64_t before = limits_in(row);

	read_limits(files, row);
	/* What goes with a limit that has been lifted is no longer read. */
	if (before & ~limits_in(row)) {
		row_clear(row);
		read_limits(files, row);
	}
	return limits_in(row);
}

static void read_cpu(struct cgroup_files *files, struct row *row)
{
	const char *text = read_file(files, CPU_STAT);

	row->periods = counters_parse_line(text, "nr_periods");
	row->throttled_periods = counters_parse_line(text, "nr_throttled");
	row->throttled_us =
		is_v1(files, CONTROLLER_CPU)
			? divided(counters_parse_line(text, "throttled_time"), NS_PER_US)
			: counters_parse_line(text, "throttled_usec");
}

/* What a limit costs. It is read seldom, since memory.stat can be slow. */
static void read_memory_costs(struct cgroup_files *files, struct row *row)
{
	int64_t pages = counters_parse_line(read_file(files, MEMORY_STAT),
					    is_v1(files, CONTROLLER_MEMORY)
						    ? "total_workingset_refault_file"
						    : "workingset_refault_file");

	row->refaulted = known(pages) ? pages * (getpagesize() / 1024) : UNKNOWN;
	row->oom_kills = counters_parse_line(read_file(files, MEMORY_KILLS), "oom_kill");
	row->memory_stall_us = counters_parse_pressure(read_file(files, MEMORY_PRESSURE));
}

static void read_memory(struct cgroup_files *files, struct row *row)
{
	int64_t before = add_known(row->high_events, row->max_events);
	const char *text = read_file(files, MEMORY_EVENTS);
	bool is_at_limit;

	row->high_events = counters_parse_line(text, "high");
	row->max_events = is_v1(files, CONTROLLER_MEMORY) ? cgroup_parse_limit(text)
							  : counters_parse_line(text, "max");
	row->memory_current = divided(read_number(files, MEMORY_CURRENT), 1024);
	is_at_limit = add_known(row->high_events, row->max_events) != before;
	/* Once more afterwards, since a kill is counted later than the event that led to it. */
	if (is_at_limit || files->was_at_memory_limit)
		read_memory_costs(files, row);
	files->was_at_memory_limit = is_at_limit && known(before);
}

/* A device that it has never used has no line. */
static int64_t count_of(const struct cgroup_files *files, const char *text, const char *v2_key,
			const char *v1_key)
{
	return MAX(of_device(files, text, files->device, v2_key, v1_key), 0);
}

static void read_io(struct cgroup_files *files, struct row *row)
{
	const char *text = read_file(files, IO_BYTES);

	row->disk_read_bytes = count_of(files, text, "rbytes=", "Read ");
	row->disk_write_bytes = count_of(files, text, "wbytes=", "Write ");
	if (is_v1(files, CONTROLLER_IO))
		text = read_file(files, IO_OPERATIONS);
	row->reads = count_of(files, text, "rios=", "Read ");
	row->writes = count_of(files, text, "wios=", "Write ");
	row->io_stall_us = counters_parse_pressure(read_file(files, IO_PRESSURE));
}

void cgroup_files_read_use(struct cgroup_files *files, struct row *row)
{
	if (known(row->quota_us))
		read_cpu(files, row);
	if (known(row->memory_max) || known(row->memory_high))
		read_memory(files, row);
	if (known(row->pids_max))
		row->pids_current = read_number(files, PIDS_CURRENT);
	if (row->device)
		read_io(files, row);
}

int64_t cgroup_files_read_refusals(struct cgroup_files *files, bool *by_own_limit)
{
	const char *text = files->open & BIT(PIDS_EVENTS) ? "" : read_file(files, PIDS_OWN_EVENTS);

	*by_own_limit = *text;
	return counters_parse_line(*text ? text : read_file(files, PIDS_EVENTS), "max");
}
