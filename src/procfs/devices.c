// SPDX-License-Identifier: MIT
#include "procfs/devices.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

#define SECTOR_BYTES 512
#define US_PER_MS 1000
#define MAX_COUNT (INT64_C(1) << 53) /* so that it can be scaled */

/* After the name, as Documentation/admin-guide/iostats.rst lists them */
enum {
	DISK_READS,
	DISK_READ_SECTORS = 2,
	DISK_READ_MS,
	DISK_WRITES,
	DISK_WRITTEN_SECTORS = 6,
	DISK_WRITE_MS,
	DISK_BUSY_MS = 9,
	DISK_FIELDS,
};

/* The fields for what was received, and then the same for what was sent */
enum {
	NET_BYTES,
	NET_ERRORS = 2,
	NET_DROPS,
	NET_FIELDS = 8,
};

static bool scan_numbers(const char *text, int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		while (*text == ' ')
			text++;
		numbers[i] = number_scan(&text);
		if (!known(numbers[i]) || numbers[i] > MAX_COUNT)
			return false;
	}
	return true;
}

static char *next_word(char **line)
{
	if (*line)
		*line += strspn(*line, " ");
	return strsep(line, " ");
}

bool devices_next_disk(char **text, struct disk_stats *disk)
{
	for (char *line; (line = strsep(text, "\n"));) {
		int64_t fields[DISK_FIELDS];
		const char *name = NULL;

		for (int word = 0; word < 3; word++) /* major, minor, name */
			name = next_word(&line);
		if (!line || !scan_numbers(line, fields, DISK_FIELDS))
			continue;
		*disk = (struct disk_stats){ name,
					     fields[DISK_READS],
					     fields[DISK_READ_SECTORS] * SECTOR_BYTES,
					     fields[DISK_READ_MS] * US_PER_MS,
					     fields[DISK_WRITES],
					     fields[DISK_WRITTEN_SECTORS] * SECTOR_BYTES,
					     fields[DISK_WRITE_MS] * US_PER_MS,
					     fields[DISK_BUSY_MS] * US_PER_MS };
		return true;
	}
	return false;
}

bool devices_next_interface(char **text, struct interface_stats *interface)
{
	for (char *line; (line = strsep(text, "\n"));) {
		const char *name = strsep(&line, ":");
		int64_t in[2 * NET_FIELDS], *out = in + NET_FIELDS;

		if (!line || !scan_numbers(line, in, ARRAY_SIZE(in)))
			continue;
		*interface = (struct interface_stats){
			name + strspn(name, " "), in[NET_BYTES],   in[NET_ERRORS], in[NET_DROPS],
			out[NET_BYTES],		  out[NET_ERRORS], out[NET_DROPS]
		};
		return true;
	}
	return false;
}

int64_t devices_parse_snmp(const char *text, const char *group, const char *name)
{
	const char *names = strstr(text, group), *values = names ? strchr(names, '\n') : NULL;
	size_t length = strlen(name);

	if (!values || !text_starts_with(++values, group))
		return UNKNOWN;
	do {
		names += strcspn(names, " \n");
		values += strcspn(values, " \n");
		if (*names++ != ' ' || *values++ != ' ')
			return UNKNOWN;
	} while (strncmp(names, name, length) != 0 || !strchr(" \n", names[length]));
	return number_scan(&values);
}
