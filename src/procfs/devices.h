/* SPDX-License-Identifier: MIT */
/* /proc/diskstats, and the files in /proc/net. */
#pragma once

#include "base/base.h"

struct disk_stats {
	const char *name;
	int64_t reads;
	int64_t read_bytes;
	int64_t read_us;
	int64_t writes;
	int64_t write_bytes;
	int64_t write_us;
	int64_t busy_us;
};

struct interface_stats {
	const char *name;
	int64_t received_bytes;
	int64_t receive_errors;
	int64_t receive_drops;
	int64_t sent_bytes;
	int64_t send_errors;
	int64_t send_drops;
};

/* Each parses the next line of *text, which it modifies. They return false at the end. */
bool devices_next_disk(char **text, struct disk_stats *disk);
bool devices_next_interface(char **text, struct interface_stats *interface);

/* In snmp and netstat, a line of names is followed by one of values. Both begin with `group`. */
int64_t devices_parse_snmp(const char *text, const char *group, const char *name);
