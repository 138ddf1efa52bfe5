// SPDX-License-Identifier: MIT
/* gossip-bpf mem */
#include "commands/mem/print.h"

#include <errno.h>

#include "base/log.h"
#include "collect/live.h"
#include "commands/commands.h"
#include "commands/selection.h"

struct mem_options {
	struct collector_config collector;
	int order;
	int by;
	bool per_process;
	bool json;
};

static const char *option_order(const struct option_spec *option, const char *value, void *field)
{
	if (strcasecmp(value, "count") == 0)
		*(int *)field = MEM_BY_COUNT;
	else if (strcasecmp(value, "name") == 0)
		*(int *)field = MEM_BY_NAME;
	else
		return option_measure(option, value, field);
	return NULL;
}

#define AT(member) offsetof(struct mem_options, member)

static const struct option_spec specs[] = {
	{ 0, "by", GROUPING_CHOICES, option_choice, AT(by),
	  "what to group the processes by (comm)" },
	{ 0, "per-process", NULL, option_flag, AT(per_process), "print a line for each process" },
	{ 0, "sort", "pss|uss|rss|vss|swap|count|name", option_order, AT(order),
	  "what to sort the lines by (pss)" },
	{ 0, "json", NULL, option_flag, AT(json), "print JSON" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf mem",
	.operands = "[OPTION...]",
	.about =
		"Show each program's private memory (USS) plus its share of what is shared (= PSS).",
	.groups = { { "Options", specs, 0 },
		    { "Which processes", pid_options, AT(collector.filter) },
		    { NULL, filter_options, AT(collector.filter) } },
};

static int run(void *context, const struct words *operands)
{
	const struct mem_options *options = context;
	const struct mem_config config = {
		.per_process = options->per_process,
		.grouping = options->by == NOT_GIVEN ? NULL : &groupings[options->by],
		.order = options->order,
		.left_out_pid = backend_own_pid(),
	};
	struct live *live;
	struct mem mem;
	int err = selection_check(&options->collector, *operands->words, syntax.command);

	if (!err && options->per_process && options->by != NOT_GIVEN)
		err = log_error(EINVAL, "--by cannot go with --per-process");
	if (!err)
		err = live_open(&live, &(struct live_config){ options->collector, .samples = 1 });
	if (err)
		return err;
	err = mem_read(&mem, live_source(live), &config);
	if (!err)
		(options->json ? mem_json : mem_print)(&mem, &options->collector.filter, stdout);
	mem_free(&mem);
	source_close(live_source(live));
	return err;
}

static int mem_main(int argc, char **argv)
{
	/* For a single sample, loading BPF would cost more than it saves. */
	struct mem_options options = { .collector = { .backend = BACKEND_PROC,
						      .memory.max_age_ns = UNKNOWN },
				       .order = MEASURE_PSS,
				       .by = NOT_GIVEN };
	int status = options_run(&syntax, argc, argv, &options, run);

	filter_free(&options.collector.filter);
	return status;
}

const struct subcommand mem_command = {
	.name = "mem",
	.operands = "",
	.summary = "private, shared and proportional memory by program",
	.syntax = &syntax,
	.main = mem_main,
	.failure = EXIT_FAILURE,
};
