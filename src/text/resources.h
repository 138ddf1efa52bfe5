/* SPDX-License-Identifier: MIT */
/* Disks, file systems and the network, in words and as JSON. Names are not escaped. */
#pragma once

#include "base/buffer.h"
#include "pipeline/resources.h"
#include "text/fmt.h"
#include "text/json.h"

/* "vda was 98% busy, read 1 MB and wrote 24 MB, at 12 ms an operation" */
struct phrase fmt_disk(const char *name, const int64_t *amounts, int64_t in_us);

struct resource_lines {
	bool of_latest_sample; /* and not of the whole recording */
	bool all;	       /* also those that were idle, or have plenty of room */
	size_t most;	       /* of each kind */
};

/* Appends a line for each that is worth one, the most used first. These are escaped. */
void resources_add_lines(struct buffer *out, const struct resources *resources,
			 struct resource_lines wanted);

/* The title of a resource's total, and a total as text: "peak memory"; "1.5 MB". */
struct word fmt_resource_title(const struct measure *measure);
struct word fmt_resource_total(const struct measure *measure, int64_t total);

/* Writes a key for each measure. */
void resource_totals_json(struct json *json, const struct resource *resource);

/* Writes a list for each kind of resource that has names. */
void resources_json(struct json *json, const struct resources *resources);
