// SPDX-License-Identifier: MIT
#include "run/sinks.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/log.h"
#include "procfs/stat.h"

/* The file is replaced by a rename, which would do away with a device or with the recording. */
static int check_metrics_path(const char *path, const char *output_path)
{
	struct stat status, output;
	bool exists = !stat(path, &status);
	char folder[PATH_MAX];

	if (exists && !S_ISREG(status.st_mode))
		return log_error(EINVAL, "--prometheus %s is not a regular file", path);
	if (strcmp(path, output_path) == 0 ||
	    (exists && !stat(output_path, &output) && output.st_dev == status.st_dev &&
	     output.st_ino == status.st_ino))
		return log_error(EINVAL, "--prometheus %s is the recording itself", path);
	snprintf(folder, sizeof(folder), "%s", path);
	return eaccess(dirname(folder), W_OK) ? log_errno(errno, "cannot write %s", path) : 0;
}

void sinks_measure_cost(struct sinks *sinks, const struct collector *collector)
{
	struct process_status status = { .anonymous = UNKNOWN };
	struct summary *summary = &sinks->summary;
	struct buffer file = { 0 };

	if (!buffer_read_file(&file, "/proc/self/status"))
		stat_parse_status(file.data, &status);
	buffer_free(&file);
	summary->own_kb = status.anonymous;
	summary->kernel_kb = collector_kernel_bytes(collector) / 1024;
	summary->sampling_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - summary->startup_cpu_ns;
}

/* The recording matters more, so it goes on if this fails. */
static void publish_metrics(struct sinks *sinks, const struct collector *collector)
{
	const struct summary *summary = &sinks->summary;
	int err;

	sinks_measure_cost(sinks, collector);
	meter_end_sample(&sinks->meter, summary->loops);
	err = metrics_replace_file(
		sinks->metrics_path, &sinks->meter,
		&(struct recorder_state){
			.samples = summary->samples + summary->extra_samples,
			.lost = collector_lost(collector),
			.cpu_ns = summary->startup_cpu_ns + summary->sampling_cpu_ns,
			.own_kb = summary->own_kb,
			.kernel_kb = summary->kernel_kb,
		});
	if (err && !sinks->metrics_failing)
		log_warning("cannot write %s: %s", sinks->metrics_path, strerror(-err));
	sinks->metrics_failing = err;
}

int sinks_open(struct sinks *sinks, const struct recording_config *config)
{
	int err = 0;

	sinks->summary.loops = loops_new();
	if (config->command && !config->all)
		tree_init(&sinks->tree);
	sinks->metrics_path = config->metrics_path;
	if (sinks->metrics_path) {
		meter_init(&sinks->meter);
		err = check_metrics_path(sinks->metrics_path, config->output.path);
	}
	if (!err && config->snapshots.path)
		err = snapshots_open(&sinks->snapshots, &config->snapshots);
	return err ? err : output_open(&sinks->output, &config->output);
}

void sinks_begin_sample(struct sinks *sinks)
{
	sinks->summary.live = 0;
	tree_begin_sample(&sinks->tree);
	meter_begin_sample(&sinks->meter);
}

int sinks_add(void *context, const struct row *row)
{
	struct sinks *sinks = context;

	summary_add(&sinks->summary, row);
	if (sinks->tree.ledger)
		tree_add(&sinks->tree, row);
	if (sinks->metrics_path)
		meter_add(&sinks->meter, row);
	if (sinks->snapshots)
		snapshots_add(sinks->snapshots, row);
	return output_row(sinks->output, row);
}

int sinks_end_sample(struct sinks *sinks, struct collector *collector)
{
	int err = output_end_sample(sinks->output);

	if (!err && sinks->metrics_path)
		publish_metrics(sinks, collector);
	if (!err && sinks->snapshots)
		snapshots_take_due(sinks->snapshots, collector);
	return err;
}

int sinks_close(struct sinks *sinks)
{
	int err = output_close(sinks->output);

	sinks->output = NULL;
	return err;
}

void sinks_free(struct sinks *sinks)
{
	loops_free(sinks->summary.loops);
	tree_free(&sinks->tree);
	meter_free(&sinks->meter);
	snapshots_close(sinks->snapshots);
}
