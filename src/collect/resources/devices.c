// SPDX-License-Identifier: MIT
/* Disks and network interfaces. Each kind has one file, with a line for each device. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "collect/resources/readers.h"
#include "procfs/devices.h"

/* A device that has had any traffic. The others get no row. */
struct device {
	UT_hash_handle hh;
	int64_t start_us; /* the last sample before its first traffic; or UNKNOWN */
	int64_t sample;
	int64_t sum; /* of its counters, to see whether any has moved */
	bool is_counted_elsewhere;
	char name[];
};

struct devices {
	int fd;
	struct buffer text;
	struct device *all;
	int64_t previous_us;
};

static void *open_devices(const char *path)
{
	struct devices *devices = xcalloc(1, sizeof(*devices));

	devices->fd = open(path, O_RDONLY | O_CLOEXEC);
	devices->previous_us = UNKNOWN;
	return devices;
}

static void close_devices(void *state)
{
	struct devices *devices = state;

	if (devices->fd >= 0)
		close(devices->fd);
	buffer_free(&devices->text);
	HASH_RELEASE(devices->all, free);
	free(devices);
}

static struct device *find_or_add(struct devices *devices, const char *name)
{
	size_t length = strlen(name);
	struct device *device;

	HASH_FIND(hh, devices->all, name, length, device);
	if (device)
		return device;
	device = xcalloc(1, sizeof(*device) + length + 1);
	memcpy(device->name, name, length + 1);
	device->start_us = devices->previous_us;
	HASH_ADD_KEYPTR(hh, devices->all, device->name, length, device);
	return device;
}

static int give_row(struct device *device, int64_t sum, struct row *row,
		    const struct resource_sample *sample)
{
	row->name = device->name;
	row->start_us = device->start_us;
	row->derived.unchanged = sum == device->sum;
	device->sum = sum;
	device->sample = row->sample;
	return device->is_counted_elsewhere ? 0 : sample->take(sample->context, row);
}

static void end_sample(struct devices *devices, const struct resource_sample *sample)
{
	struct device *device, *next;

	HASH_ITER (hh, devices->all, device, next) {
		if (device->sample == sample->blank.sample)
			continue;
		HASH_REMOVE(devices->all, device);
		free(device);
	}
	devices->previous_us = sample->blank.time_us;
}

/* A partition is not in /sys/block. A device of LVM or RAID has the disks under it in `slaves`. */
static bool is_on_other_disk(const char *name)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *slaves;

	snprintf(path, sizeof(path), "/sys/block/%s/slaves", name);
	/* In sysfs, a slash in a disk's name is a '!'. */
	for (size_t i = 0; name[i]; i++)
		if (name[i] == '/')
			path[strlen("/sys/block/") + i] = '!';
	slaves = opendir(path);
	if (!slaves)
		return true;
	while ((entry = readdir(slaves)) && *entry->d_name == '.')
		;
	closedir(slaves);
	return entry;
}

static void *open_disks(void)
{
	return open_devices("/proc/diskstats");
}

static int read_disks(void *state, const struct resource_sample *sample)
{
	struct devices *devices = state;
	struct row row = sample->blank;
	struct disk_stats disk;
	int err = 0;

	buffer_reread_fd(&devices->text, devices->fd);
	for (char *rest = devices->text.data; !err && devices_next_disk(&rest, &disk);) {
		struct device *device;

		if (!disk.reads && !disk.writes)
			continue;
		device = find_or_add(devices, disk.name);
		if (!device->sample)
			device->is_counted_elsewhere = is_on_other_disk(disk.name);
		row.reads = disk.reads;
		row.disk_read_bytes = disk.read_bytes;
		row.read_us = disk.read_us;
		row.writes = disk.writes;
		row.disk_write_bytes = disk.write_bytes;
		row.write_us = disk.write_us;
		row.disk_busy_us = disk.busy_us;
		err = give_row(device, disk.reads + disk.writes + disk.busy_us, &row, sample);
	}
	end_sample(devices, sample);
	return err;
}

static void *open_interfaces(void)
{
	return open_devices("/proc/net/dev");
}

static int read_interfaces(void *state, const struct resource_sample *sample)
{
	struct devices *devices = state;
	struct row row = sample->blank;
	struct interface_stats net;
	int err = 0;

	buffer_reread_fd(&devices->text, devices->fd);
	for (char *rest = devices->text.data; !err && devices_next_interface(&rest, &net);) {
		int64_t sum = net.received_bytes + net.sent_bytes + net.receive_drops +
			      net.send_drops + net.receive_errors + net.send_errors;

		if (!sum)
			continue;
		row.received_bytes = net.received_bytes;
		row.sent_bytes = net.sent_bytes;
		row.receive_drops = net.receive_drops;
		row.send_drops = net.send_drops;
		row.receive_errors = net.receive_errors;
		row.send_errors = net.send_errors;
		err = give_row(find_or_add(devices, net.name), sum, &row, sample);
	}
	end_sample(devices, sample);
	return err;
}

const struct resource_reader disk_reader = { ROW_DISK, open_disks, read_disks, close_devices };
const struct resource_reader interface_reader = { ROW_INTERFACE, open_interfaces, read_interfaces,
						  close_devices };
