// SPDX-License-Identifier: MIT
#include "view/metrics.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"

struct family {
	const char *name;
	const char *help;
	int decimals;
};

static void print_heading(const struct family *family, FILE *out)
{
	fprintf(out, "# HELP gossip_%s %s\n# TYPE gossip_%s %s\n", family->name, family->help,
		family->name, strstr(family->name, "_total") ? "counter" : "gauge");
}

/* What was not measured has no series. */
static void print_series(const struct family *family, const char *comm, const char *cause,
			 int64_t value, FILE *out)
{
	char label[TEXT_ESCAPED_BYTES(METER_NAME_BYTES)], digits[NUMBER_BYTES];

	if (!known(value))
		return;
	fprintf(out, "gossip_%s", family->name);
	if (comm) {
		text_escape(label, comm, ESCAPE_NAME);
		fputs("{comm=\"", out);
		for (const char *at = label; *at; at++) {
			if (*at == '"' || *at == '\\')
				putc_unlocked('\\', out);
			putc_unlocked(*at, out);
		}
		fprintf(out, "%s%s\"}", cause ? "\",cause=\"" : "", cause ? cause : "");
	}
	*number_write(digits, value, family->decimals) = '\0';
	fprintf(out, " %s\n", digits);
}

static int64_t bytes(int64_t kb)
{
	return known(kb) ? kb * 1024 : UNKNOWN;
}

enum {
	OF_CPU,
	OF_PROCESSES,
	OF_RSS,
	OF_PSS,
	OF_EXITS, /* from here on, only if exits are watched */
	OF_CRASHES,
	OF_LOOP_RUNS,
	PROGRAM_FAMILIES,
};

static const struct family program_families[PROGRAM_FAMILIES] = {
	{ "cpu_seconds_total", "CPU time, short-lived processes included.", 9 },
	{ "processes", "Live processes.", 0 },
	{ "rss_bytes", "Resident memory of the live processes.", 0 },
	{ "pss_bytes", "Resident memory, with shared pages divided among their users.", 0 },
	{ "exits_total", "Processes that ended, by cause.", 0 },
	{ "crashes_total", "Processes that crashed or were OOM-killed.", 0 },
	{ "crash_loop_runs_total", "Runs that were part of a crash loop.", 0 },
};

static void print_program(int of, const struct metered *program, FILE *out)
{
	const struct family *family = &program_families[of];
	const int64_t values[PROGRAM_FAMILIES] = {
		[OF_CPU] = program->cpu_ns,
		[OF_PROCESSES] = program->processes,
		[OF_RSS] = program->processes ? bytes(program->rss_kb) : 0,
		[OF_PSS] = program->processes ? bytes(program->pss_kb) : 0,
		[OF_CRASHES] = program->crashes,
		[OF_LOOP_RUNS] = program->loop_runs,
	};

	if (of != OF_EXITS) {
		print_series(family, program->comm, NULL, values[of], out);
		return;
	}
	for (size_t cause = 0; cause < ARRAY_SIZE(program->exits); cause++)
		print_series(family, program->comm, cause_names[cause], program->exits[cause], out);
}

void metrics_print(const struct meter *meter, const struct recorder_state *recorder, FILE *out)
{
	const struct {
		struct family family;
		int64_t value;
	} own[] = {
		{ { "lost_exits_total", "Exits that could not be recorded.", 0 }, recorder->lost },
		{ { "samples_total", "Samples taken.", 0 }, recorder->samples },
		{ { "last_sample_timestamp_seconds", "When the latest was taken.", 6 },
		  clock_ns(CLOCK_REALTIME) / NS_PER_US },
		{ { "recorder_cpu_seconds_total", "The recorder's own CPU time.", 9 },
		  recorder->cpu_ns },
		{ { "recorder_memory_bytes", "Its anonymous memory.", 0 },
		  bytes(recorder->own_kb) },
		{ { "recorder_kernel_memory_bytes", "An estimate of its maps and open files.", 0 },
		  bytes(recorder->kernel_kb) },
	};

	for (int of = 0; of < (known(recorder->lost) ? PROGRAM_FAMILIES : OF_EXITS); of++) {
		print_heading(&program_families[of], out);
		for (const struct metered *program = meter->programs; program;
		     program = program->hh.next)
			print_program(of, program, out);
	}
	for (size_t i = 0; i < ARRAY_SIZE(own); i++) {
		if (known(own[i].value))
			print_heading(&own[i].family, out);
		print_series(&own[i].family, NULL, NULL, own[i].value, out);
	}
}

int metrics_replace_file(const char *path, const struct meter *meter,
			 const struct recorder_state *recorder)
{
	char draft[PATH_MAX];
	FILE *out;
	int fd, err;

	/* The collector reads only names that end in .prom. */
	snprintf(draft, sizeof(draft), "%s.XXXXXX", path);
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	out = fdopen(fd, "w");
	if (!out)
		out_of_memory();
	metrics_print(meter, recorder, out);
	/* node_exporter runs as a user of its own. */
	err = (fchmod(fd, 0644) | ferror(out) | fclose(out)) || rename(draft, path) ? -errno : 0;
	if (err)
		unlink(draft);
	return err;
}
