// SPDX-License-Identifier: MIT
#include "commands/record/metrics_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "csv/recognize.h"

#define METRICS_PATH_BYTES 512
#define LIMIT_SHOWN_US (120 * US_PER_S) /* after it was last reached, so that a scrape sees it */

struct family {
	const char *prefix; /* between "gossip_" and the name */
	const char *name;
	const char *help;
	int decimals;
};

/* One of the two sets of families: by Comm, or by program and service. */
struct family_set {
	const char *prefix;
	const struct group *groups;
	uint64_t measured;
	FILE *out;
};

static void print_heading(const struct family *family, FILE *out)
{
	fprintf(out, "# HELP gossip_%s%s %s\n# TYPE gossip_%s%s %s\n", family->prefix, family->name,
		family->help, family->prefix, family->name,
		strstr(family->name, "_total") ? "counter" : "gauge");
}

/* `before` is the bracket or the comma, and the label's name. */
static void print_label(const char *before, const char *value, FILE *out)
{
	char cut[METRICS_PATH_BYTES], label[TEXT_ESCAPED_BYTES(METRICS_PATH_BYTES)];

	snprintf(cut, sizeof(cut), "%s", value);
	text_escape(label, cut, ESCAPE_NAME);
	fputs(before, out);
	fputs("=\"", out);
	for (const char *at = label; *at; at++) {
		if (*at == '"' || *at == '\\')
			putc_unlocked('\\', out);
		putc_unlocked(*at, out);
	}
	putc_unlocked('"', out);
}

static void print_value(const struct family *family, int64_t value, FILE *out)
{
	char digits[NUMBER_BYTES];

	*number_write(digits, value, family->decimals) = '\0';
	fprintf(out, " %s\n", digits);
}

/* What was not measured has no series. */
static void print_series(const struct family *family, const struct group *group, const char *cause,
			 int64_t value, FILE *out)
{
	if (!known(value))
		return;
	fprintf(out, "gossip_%s%s", family->prefix, family->name);
	if (group) {
		print_label(group->key.qualifier ? "{program" : "{comm", group->key.name, out);
		if (group->key.qualifier)
			print_label(",service", group->key.qualifier, out);
		if (cause)
			print_label(",cause", cause, out);
		putc_unlocked('}', out);
	}
	print_value(family, value, out);
}

static int64_t kb_to_bytes(int64_t kb)
{
	return known(kb) ? MIN(kb, INT64_MAX / 1024) * 1024 : UNKNOWN;
}

static void print_measure(const struct family_set *set, enum measure_id id)
{
	const struct measure *measure = &measures[id];
	const struct family family = { set->prefix, measure->metric, measure->help,
				       unit_decimals(measure->unit) };

	print_heading(&family, set->out);
	if (measure->needs & ~set->measured)
		return;
	for (const struct group *group = set->groups; group; group = group->hh.next) {
		int64_t value = measure_is_counter(id) ? group->total[id]
				: group->live	       ? group->now[id]
						       : 0;

		print_series(&family, group, NULL,
			     measure->unit == UNIT_KB ? kb_to_bytes(value) : value, set->out);
	}
}

static void print_measures(const struct family_set *set, enum measure_kind kind)
{
	for_each_measure (id)
		if (measures[id].metric && measures[id].kind == kind)
			print_measure(set, id);
}

/* `offset` is that of an int64_t in struct metrics_group. */
static void print_count(const struct family_set *set, const char *name, const char *help,
			size_t offset)
{
	const struct family family = { set->prefix, name, help, 0 };

	print_heading(&family, set->out);
	for (const struct group *group = set->groups; group; group = group->hh.next)
		print_series(&family, group, NULL, *(const int64_t *)((const char *)group + offset),
			     set->out);
}

static void print_exits(const struct family_set *set)
{
	const struct family family = { set->prefix, "exits_total",
				       "Processes that ended, by cause.", 0 };

	print_heading(&family, set->out);
	for (const struct group *group = set->groups; group; group = group->hh.next) {
		const struct metrics_group *program = (const struct metrics_group *)group;

		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
			if (cause != CAUSE_OOPS || program->exits_by_cause[cause])
				print_series(&family, group, cause_names[cause],
					     program->exits_by_cause[cause], set->out);
		if (program->exits_unexplained)
			print_series(&family, group, "unknown", program->exits_unexplained,
				     set->out);
	}
}

static void print_set(const struct family_set *set)
{
	print_measures(set, MEASURE_COUNTER);
	print_count(set, "processes", "Live processes.",
		    offsetof(struct metrics_group, group.live));
	print_measures(set, MEASURE_GAUGE);
	if (set->measured & HAS_EXITS)
		print_exits(set);
	if (!(set->measured & HAS_CAUSES))
		return;
	print_count(set, "crashes_total", "Processes that crashed or were OOM-killed.",
		    offsetof(struct metrics_group, group.crashes));
	print_count(set, "crash_loop_runs_total", "Runs that were part of a crash loop.",
		    offsetof(struct metrics_group, loop_lives));
	if (*set->prefix)
		print_count(set, "oom_kills_total",
			    "Processes that the kernel or a daemon killed for lack of memory.",
			    offsetof(struct metrics_group, oom_kills));
}

/* A resource's counter is the kernel's own value, so it counts from boot. */
static void print_resource_measure(const struct resources *resources, enum row_kind kind,
				   size_t index, FILE *out)
{
	const struct measure *measure = &row_kinds[kind].measures[index];
	char prefix[32];
	const struct family family = { prefix, measure->metric, measure->help,
				       unit_decimals(measure->unit) };
	size_t count = 0;

	snprintf(prefix, sizeof(prefix), "%s_", row_kind_names[kind]);
	for_each_resource (resource, resources, kind) {
		int64_t value = resource->value[index];

		/* Two names that were cut could be equal, and that would spoil the whole file. */
		if (!known(value) || count == METRICS_PROGRAMS ||
		    strlen(resource->name ?: "") >= METRICS_PATH_BYTES)
			continue;
		if (!count++)
			print_heading(&family, out);
		fprintf(out, "gossip_%s%s", family.prefix, family.name);
		if (resource->name) {
			print_label("{name", resource->name, out);
			putc_unlocked('}', out);
		}
		print_value(&family, measure->unit == UNIT_KB ? kb_to_bytes(value) : value, out);
	}
}

static void print_resources(const struct resources *resources, FILE *out)
{
	for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
		for (size_t i = 0; kind != ROW_LIVE && i < row_kinds[kind].measure_count; i++)
			if (row_kinds[kind].measures[i].metric)
				print_resource_measure(resources, kind, i, out);
}

static bool have_same_labels(const struct limit_hit *a, const struct limit_hit *b)
{
	return a->kind == b->kind &&
	       strncmp(a->name ?: "", b->name ?: "", METRICS_PATH_BYTES - 1) == 0 &&
	       strcmp(identity_name(&a->who) ?: "", identity_name(&b->who) ?: "") == 0 &&
	       strcmp(a->who.service ?: "", b->who.service ?: "") == 0;
}

static bool is_shown(const struct limit *limit, int64_t now_us)
{
	return limit->is_finding && limit_is_recent(limit, now_us, LIMIT_SHOWN_US);
}

static bool repeats_earlier(const struct limits *limits, const struct limit *limit, int64_t now_us)
{
	for (const struct limit *earlier = limits->all; earlier != limit;
	     earlier = earlier->hh.next)
		if (is_shown(earlier, now_us) && have_same_labels(&earlier->last, &limit->last))
			return true;
	return false;
}

static void print_limits(const struct limits *limits, int64_t now_us, FILE *out)
{
	const struct family family = {
		"", "limit_reached",
		"1 if that limit has held something back in the last two minutes.", 0
	};

	print_heading(&family, out);
	for (const struct limit *limit = limits->all; limit; limit = limit->hh.next) {
		const struct limit_hit *hit = &limit->last;

		if (!is_shown(limit, now_us) || repeats_earlier(limits, limit, now_us))
			continue;
		fprintf(out, "gossip_%s", family.name);
		print_label("{kind", limit_kind_names[hit->kind], out);
		print_label(",name", hit->name ?: "", out);
		print_label(",program", identity_name(&hit->who) ?: "", out);
		print_label(",service", hit->who.service ?: "", out);
		fputs("} 1\n", out);
	}
}

static void print_kernel(const struct metrics *metrics, uint64_t measured, FILE *out)
{
	const struct family reports = { "kernel_", "reports_total",
					"Reports in the kernel's log, by kind.", 0 };
	const struct family blocked = {
		"", "longest_blocked_seconds",
		"How long a thread has now been in uninterruptible sleep, at most.", 6
	};

	if (measured & HAS_KERNEL_LOG) {
		print_heading(&reports, out);
		for (enum report_kind kind = 0; kind < REPORT_KINDS; kind++)
			fprintf(out, "gossip_%s%s{kind=\"%s\"} %" PRId64 "\n", reports.prefix,
				reports.name, report_types[kind].name,
				metrics->summary->findings.kernel.reports[kind]);
	}
	if (measured & HAS_HANGS) {
		print_heading(&blocked, out);
		print_series(&blocked, NULL, NULL, metrics->blocked_us, out);
	}
}

static void print_recorder(const struct summary *summary, FILE *out)
{
	const struct source *source = summary->coverage->source;
	const struct recorder_cost *cost = &summary->cost;
	const struct {
		struct family family;
		int64_t value;
	} own[] = {
		{ { "", "lost_exits_total", "Exits that could not be recorded.", 0 },
		  summary_lost(summary) },
		{ { "", "skipped_hooks_total",
		    "BPF calls that the kernel skipped, with no row lost.", 0 },
		  summary->skipped_hooks },
		{ { "", "missing_stacks_total", "Crashes and kills whose stack could not be had.",
		    0 },
		  source->sample.measured & HAS_STACKS ? summary->coverage->missing_stacks
						       : UNKNOWN },
		{ { "", "samples_total", "Samples taken.", 0 },
		  summary->samples + summary->extra_samples },
		{ { "", "last_sample_timestamp_seconds", "When the latest sample was taken.", 6 },
		  wall_clock_us(&source->clock, source->sample.time_us) },
		{ { "", "recorder_cpu_seconds_total", "The recorder's own CPU time.", 9 },
		  cost->startup_cpu_ns + cost->sampling_cpu_ns + cost->helper_cpu_ns },
		{ { "", "recorder_memory_bytes", "The recorder's anonymous memory.", 0 },
		  kb_to_bytes(cost->own_kb) },
		{ { "", "recorder_kernel_memory_bytes",
		    "An estimate of the recorder's maps and open files.", 0 },
		  kb_to_bytes(cost->kernel_kb) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(own); i++) {
		if (known(own[i].value))
			print_heading(&own[i].family, out);
		print_series(&own[i].family, NULL, NULL, own[i].value, out);
	}
}

void metrics_print(const struct metrics *metrics, FILE *out)
{
	uint64_t measured = metrics->summary->coverage->source->sample.measured;

	print_set(
		&(struct family_set){ "", metrics->tables[METRICS_BY_COMM].groups, measured, out });
	print_set(&(struct family_set){ "program_", metrics->tables[METRICS_BY_PROGRAM].groups,
					measured, out });
	print_resources(&metrics->resources, out);
	print_limits(&metrics->summary->findings.limits.limits, metrics->resources.machine->time_us,
		     out);
	print_kernel(metrics, measured, out);
	print_recorder(metrics->summary, out);
}

static const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* The file is replaced by a rename, which would destroy a device node or the recording. */
int metrics_file_check(const char *path, const char *recording)
{
	char copy[PATH_MAX], other[PATH_MAX];
	const char *folder;
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return log_error(EINVAL, "--prometheus %s is not a regular file", path);
	snprintf(copy, sizeof(copy), "%s", path);
	snprintf(other, sizeof(other), "%s", recording);
	folder = dirname(copy);
	/* Compare the names too, since neither file need exist yet. */
	if (is_same_file(path, strcmp(recording, "-") == 0 ? "/proc/self/fd/1" : recording) ||
	    (strcmp(file_name(path), file_name(recording)) == 0 &&
	     is_same_file(folder, dirname(other))))
		return log_error(EINVAL, "--prometheus %s is the recording itself", path);
	if (is_recording(path))
		return log_error(EEXIST, "--prometheus %s is a recording; name another file", path);
	return eaccess(folder, W_OK) ? log_errno(errno, "cannot write %s", path) : 0;
}

static int write_and_rename(const char *path, const struct metrics *metrics)
{
	char temporary[PATH_MAX];
	FILE *out;
	int fd, err;

	/* node_exporter reads only names that end in .prom, so it skips the temporary file. */
	snprintf(temporary, sizeof(temporary), "%s.XXXXXX", path);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	out = fdopen(fd, "w");
	if (!out)
		out_of_memory();
	metrics_print(metrics, out);
	/* node_exporter runs as a user of its own. */
	err = fchmod(fd, 0644) || ferror(out) ? -errno : 0;
	if (fclose(out) || (!err && rename(temporary, path)))
		err = -errno;
	if (err)
		unlink(temporary);
	return err;
}

void metrics_file_replace(struct metrics_file *file, const struct metrics *metrics)
{
	int err = write_and_rename(file->path, metrics);

	if (err && !file->failing)
		log_warning("cannot write %s: %s", file->path, strerror(-err));
	file->failing = err;
}
