// SPDX-License-Identifier: MIT
/* gossip-bpf ps FILE... */
#include "commands/ps/print.h"

#include <errno.h>
#include <strings.h>

#include "base/log.h"
#include "commands/commands.h"
#include "commands/reading.h"
#include "commands/selection.h"
#include "model/packed_row.h"

struct ps_options {
	struct recording recording;
	struct process_query query;
	bool details;
	bool json;

	/* While it prints */
	size_t hosts_printed;
	struct json out;
	struct buffer caveats; /* for the JSON */
};

static const char *option_order(const struct option_spec *option, const char *value, void *field)
{
	*(int *)field = strcasecmp(value, "duration") == 0 ? ORDER_DURATION : ORDER_START;
	return option_measure(option, value, field);
}

#define AT(member) offsetof(struct ps_options, member)

static const struct option_spec specs[] = {
	{ 0, "tree", NULL, option_flag, AT(query.tree), "show each process under its parent" },
	{ 0, "long", NULL, option_flag, AT(details),
	  "add each process's arguments, stack and last standard error" },
	{ 0, "sort", "start|duration|cpu|wait|rss|read|write", option_order, AT(query.order),
	  "what to sort the lines by (start)" },
	{ 0, "top", "N", option_top, AT(query.top), "only the first N lines (inf)" },
	{ 0, "json", NULL, option_flag, AT(json), "print JSON" },
	{ 0 },
};

static const struct option_spec choice_specs[] = {
	{ 0, "at", "TIME", option_moment, AT(recording.at),
	  "only processes that were alive at TIME" },
	{ 0, "failed", NULL, option_flag, AT(query.failed), "only processes that ended badly" },
	{ 'p', "pids", "LIST", option_pids, AT(query.filter.pids),
	  "only processes with these PIDs" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf ps",
	.operands = "[OPTION...] FILE...",
	.about = "List a recording's processes: when each ran, what it used and how it ended.",
	.groups = { { "Options", specs, 0 },
		    { "Which processes", choice_specs, 0 },
		    { NULL, filter_options, AT(query.filter) },
		    { "When", range_options, AT(recording) } },
	.epilogue = TIME_HELP,
};

static bool holds_secrets(const struct process_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		struct row row;

		row_unpack(&row, list->at[i]->exit ?: list->at[i]->row);
		if (row.cmdline || row.last_words)
			return true;
	}
	return false;
}

static void begin_json(struct json *json)
{
	json_open(json, NULL, '{');
	json_open(json, "processes", '[');
}

static void end_json(struct json *json, struct buffer *caveats)
{
	json_close(json, ']');
	json_open(json, "caveats", '[');
	for (char *rest = buffer_string(caveats); *rest;)
		json_text(json, NULL, strsep(&rest, "\n"));
	json_close(json, ']');
	json_close(json, '}');
}

static int print(struct ps_options *options, const struct process_list *list, const char *host)
{
	struct phrase caveats = ps_caveats(list), prefix = { "" };
	int err =
		reading_protect(stdout, (options->details || options->json) && holds_secrets(list));

	if (err)
		return err;
	if (host)
		phrase_add(&prefix, "%s: ", fmt_name(host).text);
	for (char *rest = caveats.text; *rest;)
		if (options->json)
			buffer_printf(&options->caveats, "%s%s\n", prefix.text,
				      strsep(&rest, "\n"));
		else
			log_warning("%s%s", prefix.text, strsep(&rest, "\n"));
	if (options->json && !options->hosts_printed)
		begin_json(&options->out);
	if (!options->json && host)
		printf("%sOn %s:\n", options->hosts_printed ? "\n" : "", fmt_name(host).text);
	options->hosts_printed++;
	if (options->json)
		ps_json(list, &options->out);
	else
		ps_text(list, options->details, stdout);
	return 0;
}

static int list_processes(struct ps_options *options, struct source *source, const char *host)
{
	struct process_list list;
	int err;

	if ((options->query.failed || options->query.tree) &&
	    !(source->sample.measured & HAS_TIMES))
		return log_error(EINVAL, "%s " NEEDS_MORE_COLUMNS,
				 options->query.failed ? "--failed" : "--tree");
	err = process_list_read(&list, source, &options->query);
	log_progress_end();
	if (!err)
		err = print(options, &list, host);
	process_list_free(&list);
	return err;
}

static int list_host(void *context, struct recording *recording, const char *host)
{
	struct ps_options *options = context;
	struct source *source = NULL;
	int err = reading_open(&source, recording, &options->query.filter);

	options->query.at_us = recording->at_us;
	if (!err)
		err = list_processes(options, source, host);
	source_close(source);
	reading_free(recording);
	return err;
}

static int run(void *context, const struct words *files)
{
	struct ps_options *options = context;
	struct recording *recording = &options->recording;
	int err;

	if (!files->count)
		return log_error(EINVAL, "ps needs a FILE; see 'gossip-bpf ps --help'");
	if (recording->at.kind && (recording->since.kind || recording->until.kind))
		return log_error(EINVAL, "--at is one moment, so it takes no --since or --until");
	recording->files = *files;
	options->out = (struct json){ .out = stdout, .lines_to_depth = 2 };
	err = reading_each_host(recording, list_host, options);
	if (options->json && options->hosts_printed)
		end_json(&options->out, &options->caveats);
	buffer_free(&options->caveats);
	return err;
}

static int ps_main(int argc, char **argv)
{
	struct ps_options options = { .query = { .order = ORDER_START, .top = INT64_MAX } };
	int status = options_run(&syntax, argc, argv, &options, run);

	filter_free(&options.query.filter);
	return status;
}

const struct subcommand ps_command = {
	.name = "ps",
	.operands = "FILE...",
	.summary = "list a recording's processes, one line each",
	.syntax = &syntax,
	.main = ps_main,
	.failure = EXIT_FAILURE,
};
