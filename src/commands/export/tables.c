// SPDX-License-Identifier: MIT
#include "commands/export/tables.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/log.h"
#include "commands/export/table_layout.h"
#include "commands/export/warnings.h"
#include "csv/write/writer.h"
#include "model/service.h"
#include "pipeline/feed.h"

struct table_file {
	struct table_layout layout;
	FILE *out; /* NULL for a kind without a table */
	bool is_private;
};

struct tables {
	const struct recording *recording;
	const struct filter *filter;
	const char *folder;
	bool is_open;
	struct table_file of[ROW_KINDS];
	const struct source *source; /* of the host that is being read */
	struct buffer line;
	int err; /* of a function that cannot return one */
};

struct path {
	char text[PATH_MAX];
};

static struct path path_of(const struct tables *tables, const char *name, const char *suffix)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s/%s%s", tables->folder, name, suffix);
	return path;
}

static int write_loader(const struct tables *tables, enum database database)
{
	static const char *const names[DATABASES] = { "load-sqlite", "load-duckdb" };
	const struct path path = path_of(tables, names[database], ".sql");
	FILE *out;
	int err = reading_open_result(&out, path.text, &tables->recording->files);

	if (err)
		return err;
	for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
		if (tables->of[kind].out)
			table_layout_write_loader(&tables->of[kind].layout, database, out);
	return reading_close_result(out, path.text);
}

static int open_table(struct tables *tables, struct table_file *table)
{
	FILE *out;
	int err = reading_open_result(&out, path_of(tables, table->layout.name, ".csv").text,
				      &tables->recording->files);

	if (err)
		return err;
	table->out = out;
	fputs("Host,Service", out);
	for (size_t i = 0; i < table->layout.count; i++)
		fprintf(out, ",%s", table->layout.columns[i]->name);
	fputc('\n', out);
	return 0;
}

static int open_tables(struct tables *tables)
{
	int err = 0;

	tables->is_open = true;
	if (mkdir(tables->folder, 0777) && errno != EEXIST)
		return log_errno(errno, "cannot make the folder %s", tables->folder);
	for (enum row_kind kind = 0; kind < ROW_KINDS && !err; kind++)
		if (table_layout_of(&tables->of[kind].layout, kind))
			err = open_table(tables, &tables->of[kind]);
	for (enum database database = 0; database < DATABASES && !err; database++)
		err = write_loader(tables, database);
	return err;
}

static int write_row(struct tables *tables, struct row row)
{
	struct table_file *table = &tables->of[row_is_of_sample(&row) ? row.kind : ROW_START];
	const struct table_layout *layout = &table->layout;
	int err = 0;

	if (!table->out || ((row_is_process(&row) || row_is_detail(&row)) &&
			    !filter_accepts(tables->filter, &row)))
		return 0;
	if ((row.cmdline || row.last_words) && !table->is_private) {
		table->is_private = true;
		err = reading_protect(table->out, true);
	}
	if (err)
		return err;
	row.time_us = wall_clock_us(&tables->source->clock, row.time_us);
	row.start_us = wall_clock_us(&tables->source->clock, row.start_us);
	tables->line.length = 0;
	csv_write_text(&tables->line, row.derived.host);
	csv_write_text(&tables->line,
		       row.kind == ROW_CGROUP
			       ? service_of_cgroup((char[SERVICE_BYTES]){ 0 }, row.name)
			       : row.derived.service);
	for (size_t i = 0; i < layout->count; i++)
		csv_write_cell(&tables->line, layout->columns[i], &row,
			       i + 1 < layout->count ? ',' : '\n');
	fwrite(tables->line.data, 1, tables->line.length, table->out);
	return 0;
}

static int add_row(void *context, const struct row *row)
{
	struct tables *tables = context;

	return tables->err ?: row_is_process(row) ? 0 : write_row(tables, *row);
}

/* A counter is since birth, which may be before the recording. What it gained can be summed. */
static void add_delta(void *context, const struct row *given, const struct delta *delta,
		      void **data)
{
	struct tables *tables = context;
	struct row row = *given;

	row.interval_us = growth_of(delta->since_us, row.time_us);
	row.interval_cpu_ns = delta->amount[MEASURE_CPU];
	row.interval_wait_ns = delta->amount[MEASURE_WAIT];
	row.program = row_program(given);
	tables->err = tables->err ?: write_row(tables, row);
}

static int write_host(void *context, struct recording *recording, const char *host)
{
	struct tables *tables = context;
	struct source *source = NULL;
	struct feed feed;
	int err = reading_open(&source, recording, tables->filter);

	/* The input is opened first, so that a wrong name costs no earlier tables. */
	if (!err && !tables->is_open)
		err = open_tables(tables);
	if (!err) {
		tables->source = source;
		feed_init(&feed, source);
		feed_add_sink(&feed, (struct sink){ .context = tables,
						    .add_row = add_row,
						    .add_delta = add_delta });
		err = feed_run(&feed) ?: tables->err;
		log_progress_end();
		if (!err)
			warn_of_problems(&feed.coverage, host);
		feed_free(&feed);
	}
	source_close(source);
	reading_free(recording);
	return err;
}

int tables_write(const struct recording *recording, const struct filter *filter, const char *folder)
{
	struct tables *tables = xcalloc(1, sizeof(*tables));
	int err;

	*tables = (struct tables){ .recording = recording, .filter = filter, .folder = folder };
	err = reading_each_host(recording, write_host, tables);
	for (const struct table_file *table = tables->of; table < tables->of + ROW_KINDS; table++)
		if (table->out &&
		    reading_close_result(table->out,
					 path_of(tables, table->layout.name, ".csv").text))
			err = -EIO;
	buffer_free(&tables->line);
	free(tables);
	return err;
}
