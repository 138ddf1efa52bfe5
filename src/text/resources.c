// SPDX-License-Identifier: MIT
#include "text/resources.h"

#include <math.h>
#include <stdio.h>

#define NOTABLE_BYTES_A_SECOND 100000
#define NOTABLE_BUSY 0.05
#define NOTABLY_FULL 0.9
#define NOTABLE_RETRANSMITS 0.01
#define TROUBLE 1e30 /* ranks above any traffic */

static double share_of(int64_t part, int64_t whole)
{
	return part > 0 && whole > 0 ? MIN((double)part / (double)whole, 1) : 0;
}

struct phrase fmt_disk(const char *name, const int64_t *amounts, int64_t in_us)
{
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%.64s was %.0f%% busy, read %s and wrote %s", name,
		   100 * share_of(amounts[DISK_BUSY], in_us), fmt_bytes(amounts[DISK_READ]).text,
		   fmt_bytes(amounts[DISK_WRITTEN]).text);
	if (known(disk_latency_us(amounts)))
		phrase_add(&phrase, ", at %s an operation",
			   fmt_duration(disk_latency_us(amounts)).text);
	return phrase;
}

/* One resource in the time that the lines are about. */
struct resource_view {
	const char *name;
	const int64_t *amounts;
	int64_t us;
	double rank; /* from 1 on, it is worth a line */
};

static double rank_of_traffic(int64_t one_way, int64_t other_way, int64_t us)
{
	return (double)MAX(add_known(one_way, other_way), 0) * US_PER_S / (double)MAX(us, 1) /
	       NOTABLE_BYTES_A_SECOND;
}

static double rank_of_disk(const struct resource_view *disk)
{
	return MAX(share_of(disk->amounts[DISK_BUSY], disk->us) / NOTABLE_BUSY,
		   MIN(rank_of_traffic(disk->amounts[DISK_READ], disk->amounts[DISK_WRITTEN],
				       disk->us),
		       1));
}

static void describe_disk(struct phrase *line, const struct resource_view *disk)
{
	phrase_add(line, "Disk %s", fmt_disk(disk->name, disk->amounts, disk->us).text);
}

/* As df has it: the blocks that are reserved for root count for nothing. */
static double share_of_bytes(const int64_t *amounts)
{
	return share_of(amounts[FS_USED], add_known(amounts[FS_USED], amounts[FS_AVAILABLE]));
}

static double share_of_inodes(const int64_t *amounts)
{
	return share_of(growth_of(amounts[FS_FREE_INODES], amounts[FS_INODES]), amounts[FS_INODES]);
}

static double rank_of_fs(const struct resource_view *fs)
{
	return MAX(share_of_bytes(fs->amounts), share_of_inodes(fs->amounts)) / NOTABLY_FULL;
}

static void describe_fs(struct phrase *line, const struct resource_view *fs)
{
	const int64_t *amounts = fs->amounts;

	phrase_add(line, "File system %.256s ", fs->name);
	if (!known(amounts[FS_SIZE])) {
		phrase_add(line, "did not answer");
		return;
	}
	phrase_add(line, "was %.0f%% full, with %s of %s left", ceil(100 * share_of_bytes(amounts)),
		   fmt_size(amounts[FS_AVAILABLE]).text, fmt_size(amounts[FS_SIZE]).text);
	if (share_of_inodes(amounts) >= NOTABLY_FULL)
		phrase_add(line, ", and %s of %s", fmt_count(amounts[FS_FREE_INODES]).text,
			   fmt_counted(amounts[FS_INODES], "inode").text);
}

static int64_t drops_of(const int64_t *amounts)
{
	return add_known(amounts[NET_RECEIVE_DROPS], amounts[NET_SEND_DROPS]);
}

static int64_t errors_of(const int64_t *amounts)
{
	return add_known(amounts[NET_RECEIVE_ERRORS], amounts[NET_SEND_ERRORS]);
}

static double rank_of_interface(const struct resource_view *net)
{
	if (drops_of(net->amounts) > 0 || errors_of(net->amounts) > 0)
		return TROUBLE;
	return rank_of_traffic(net->amounts[NET_RECEIVED], net->amounts[NET_SENT], net->us);
}

static void describe_interface(struct phrase *line, const struct resource_view *net)
{
	phrase_add(line, "Interface %.64s received %s and sent %s", net->name,
		   fmt_bytes(net->amounts[NET_RECEIVED]).text,
		   fmt_bytes(net->amounts[NET_SENT]).text);
	if (drops_of(net->amounts) > 0)
		phrase_add(line, "; it dropped %s",
			   fmt_counted(drops_of(net->amounts), "packet").text);
	if (errors_of(net->amounts) > 0)
		phrase_add(line, "; it had %s", fmt_counted(errors_of(net->amounts), "error").text);
}

/* A cgroup is worth a line only at its limit, and that is a finding's to tell. */
static double rank_of_cgroup(const struct resource_view *cgroup)
{
	const int64_t *amounts = cgroup->amounts;

	return MAX(share_of(amounts[CGROUP_MEMORY], amounts[CGROUP_MEMORY_MAX]),
		   share_of(amounts[CGROUP_PIDS], amounts[CGROUP_PIDS_MAX])) /
	       2;
}

static void describe_cgroup(struct phrase *line, const struct resource_view *cgroup)
{
	const char *separator = ":";

	phrase_add(line, "Cgroup %.256s", cgroup->name);
	for (size_t i = 0; i < CGROUP_MEASURES; i++) {
		const struct measure *measure = &cgroup_measures[i];

		if (!(measure->shown & IN_REPORT) || cgroup->amounts[i] <= 0)
			continue;
		phrase_add(line, "%s %s %s", separator, measure->title,
			   fmt_resource_total(measure, cgroup->amounts[i]).text);
		separator = ",";
	}
}

static const struct line_type {
	enum row_kind kind;
	double (*rank)(const struct resource_view *view);
	void (*describe)(struct phrase *line, const struct resource_view *view);
} line_types[] = {
	{ ROW_DISK, rank_of_disk, describe_disk },
	{ ROW_FS, rank_of_fs, describe_fs },
	{ ROW_INTERFACE, rank_of_interface, describe_interface },
	{ ROW_CGROUP, rank_of_cgroup, describe_cgroup },
};

static int compare_ranks(const void *a, const void *b)
{
	const struct resource_view *first = a, *second = b;

	return (first->rank < second->rank) - (first->rank > second->rank)
		       ?: strcmp(first->name, second->name);
}

static struct resource_view view_of(const struct resource *resource, bool of_latest_sample)
{
	return (struct resource_view){
		.name = resource->name,
		.amounts = of_latest_sample ? resource->now : resource->total,
		.us = of_latest_sample ? resource->elapsed_us : resource->total_us
	};
}

static void add_line(struct buffer *out, const struct phrase *line)
{
	buffer_printf(out, "%s.\n", fmt_sentence(line->text).text);
}

static void add_lines_of(struct buffer *out, const struct resources *resources,
			 const struct line_type *type, struct resource_lines wanted)
{
	struct resource_view *views = NULL;
	size_t count = 0;

	for_each_resource (resource, resources, type->kind) {
		struct resource_view view = view_of(resource, wanted.of_latest_sample);

		view.rank = type->rank(&view);
		if ((view.rank < 1 && !wanted.all) ||
		    (wanted.of_latest_sample && !resource_is_present(resources, resource)))
			continue;
		views = grow_array(views, count, sizeof(view));
		views[count++] = view;
	}
	if (count)
		qsort(views, count, sizeof(*views), compare_ranks);
	for (size_t i = 0; i < MIN(count, wanted.most); i++) {
		struct phrase line = { "" };

		type->describe(&line, &views[i]);
		if (i + 1 == wanted.most && count > wanted.most)
			phrase_add(&line, "; and %s more",
				   fmt_count((int64_t)(count - wanted.most)).text);
		add_line(out, &line);
	}
	free(views);
}

static void add_tcp_lines(struct buffer *out, const int64_t *machine, bool all)
{
	int64_t retransmits = machine[MACHINE_RETRANSMITS],
		segments = machine[MACHINE_TCP_SEGMENTS];

	if (machine[MACHINE_LISTEN_OVERFLOWS] > 0)
		buffer_printf(out,
			      "A server did not accept in time: its listen queue overflowed %s.\n",
			      fmt_counted(machine[MACHINE_LISTEN_OVERFLOWS], "time").text);
	if (share_of(retransmits, segments) >= NOTABLE_RETRANSMITS || (all && known(retransmits)))
		buffer_printf(out, "TCP sent %s, and %s again.\n",
			      fmt_counted(segments, "segment").text, fmt_count(retransmits).text);
}

void resources_add_lines(struct buffer *out, const struct resources *resources,
			 struct resource_lines wanted)
{
	add_tcp_lines(out, view_of(resources->machine, wanted.of_latest_sample).amounts,
		      wanted.all);
	for (size_t i = 0; i < ARRAY_SIZE(line_types); i++)
		add_lines_of(out, resources, &line_types[i], wanted);
}

static const char *prefix_of(const struct measure *measure)
{
	if (measure->kind == MEASURE_COUNTER || measure->is_capacity)
		return "";
	return measure->is_room ? "least" : "peak";
}

struct word fmt_resource_title(const struct measure *measure)
{
	const char *prefix = prefix_of(measure);
	struct word title;

	snprintf(title.text, sizeof(title.text), "%s%s%s", prefix, *prefix ? " " : "",
		 measure->title);
	return title;
}

struct word fmt_resource_total(const struct measure *measure, int64_t total)
{
	if (measure->unit == UNIT_US)
		return measure->kind == MEASURE_GAUGE ? fmt_cpus(total) : fmt_duration(total);
	if (measure->unit == UNIT_KB)
		return fmt_size(total);
	return measure->unit == UNIT_BYTES ? fmt_bytes(total) : fmt_count(total);
}

void resource_totals_json(struct json *json, const struct resource *resource)
{
	const struct row_kind_info *kind = &row_kinds[resource->kind];

	for (size_t i = 0; i < kind->measure_count; i++) {
		const struct measure *measure = &kind->measures[i];
		const char *prefix = prefix_of(measure);
		struct word key;

		snprintf(key.text, sizeof(key.text), "%s%s%s", prefix, *prefix ? "_" : "",
			 measure->key);
		json_fixed(json, key.text, resource->total[i], unit_decimals(measure->unit));
	}
}

void resources_json(struct json *json, const struct resources *resources)
{
	for (enum row_kind kind = 0; kind < ROW_KINDS; kind++) {
		if (!row_kinds[kind].json_key)
			continue;
		json_open(json, row_kinds[kind].json_key, '[');
		for_each_resource (resource, resources, kind) {
			json_open(json, NULL, '{');
			json_text(json, "name", resource->name);
			if (resource->device)
				json_text(json, "device", resource->device);
			json_fixed(json, "seconds", resource->total_us, 6);
			resource_totals_json(json, resource);
			if (kind == ROW_DISK)
				json_fixed(json, "latency_seconds",
					   disk_latency_us(resource->total), 6);
			json_close(json, '}');
		}
		json_close(json, ']');
	}
}
