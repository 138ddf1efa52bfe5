// SPDX-License-Identifier: MIT
#include "commands/record/sinks.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "procfs/stat.h"

/* The machine row decides whether the file is due a sample with all rows. */
static int write_row(void *context, const struct row *row)
{
	struct sinks *sinks = context;
	int err = output_row(sinks->output, row);

	if (row_opens_sample(row) && output_needs_all_rows(sinks->output))
		sinks->feed.source->may_leave_out = false;
	return err;
}

static int write_sample(void *context, const struct sample *sample)
{
	return output_end_sample(((struct sinks *)context)->output, sample->left_out);
}

int sinks_open(struct sinks *sinks, struct live *live, const struct recorder_config *config)
{
	int err = 0;

	sinks->live = live;
	feed_init(&sinks->feed, live_source(live));
	summary_attach(&sinks->summary, &sinks->feed,
		       !config->quiet	      ? SUMMARY_FINDINGS
		       : config->metrics_path ? SUMMARY_LOOPS
					      : SUMMARY_COUNTS);
	if (config->live.collector.traces_leaks)
		leak_tracing_attach(&sinks->leak_tracing, &sinks->feed, live_collector(live));
	sinks->metrics_file.path = config->metrics_path;
	if (config->metrics_path) {
		metrics_attach(&sinks->metrics, &sinks->feed, &sinks->summary);
		err = metrics_file_check(config->metrics_path, config->output.path)
			      ?: metrics_file_check(config->metrics_path,
						    full_recording_name(config->output.path).text);
	}
	if (!err && config->snapshots.path)
		err = snapshots_open(&sinks->snapshots, &sinks->feed, &config->snapshots);
	if (!err)
		err = output_open(&sinks->output, &config->output);
	/* Check again now that the recording exists, since its name may be a link. */
	if (!err && config->metrics_path)
		err = metrics_file_check(config->metrics_path, config->output.path);
	if (err)
		return err;
	feed_add_sink(&sinks->feed, (struct sink){ .context = sinks,
						   .needs_only_changes = true,
						   .add_row = write_row,
						   .add_gone = write_row,
						   .end_sample = write_sample });
	return 0;
}

void sinks_measure_cost(struct sinks *sinks)
{
	struct process_status status = { .anonymous = UNKNOWN };
	struct recorder_cost *cost = &sinks->summary.cost;
	struct buffer file = { 0 };

	if (!buffer_read_file(&file, "/proc/self/status"))
		stat_parse_status(file.data, &status);
	buffer_free(&file);
	sinks->summary.skipped_hooks = collector_skipped_hooks(live_collector(sinks->live));
	cost->helper_cpu_ns = collector_helper_cpu_ns(live_collector(sinks->live));
	cost->own_kb = status.anonymous;
	cost->kernel_kb = collector_kernel_bytes(live_collector(sinks->live)) / 1024;
	cost->sampling_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cost->startup_cpu_ns;
}

void sinks_publish(struct sinks *sinks)
{
	if (sinks->metrics_file.path) {
		sinks_measure_cost(sinks);
		metrics_file_replace(&sinks->metrics_file, &sinks->metrics);
	}
	if (sinks->snapshots)
		snapshots_take_due(sinks->snapshots, live_collector(sinks->live));
}

int sinks_check_output(struct sinks *sinks, bool rotated)
{
	int err = output_check(sinks->output, rotated);

	if (err <= 0)
		return err;
	err = live_mark_part(sinks->live, feed_add_row, &sinks->feed);
	return err ? err : output_end_sample(sinks->output, 0);
}

int sinks_close(struct sinks *sinks)
{
	int err;

	sinks->has_full_recording = output_has_full_recording(sinks->output);
	err = output_close(sinks->output);
	sinks->output = NULL;
	return err;
}

void sinks_free(struct sinks *sinks)
{
	output_close(sinks->output);
	feed_free(&sinks->feed);
	summary_free(&sinks->summary);
	leak_tracing_free(&sinks->leak_tracing);
	metrics_free(&sinks->metrics);
	snapshots_close(sinks->snapshots);
}
