// SPDX-License-Identifier: MIT
/* gossip-bpf mem */
#include "view/mem.h"

#include "cli/commands.h"
#include "cli/selection.h"

struct mem_options {
	struct collector_config collector;
	int order;
	bool per_process;
	bool json;
};

#define AT(member) offsetof(struct mem_options, member)

static const struct option_spec specs[] = {
	{ 0, "per-process", NULL, option_flag, AT(per_process), "a line for each process" },
	{ 0, "sort", "pss|uss|rss|vss|swap|count|name", option_choice, AT(order),
	  "the order (pss)" },
	{ 0, "json", NULL, option_flag, AT(json), "print JSON" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf mem",
	.operands = "[OPTION...]",
	.about =
		"Show each program's private memory (USS) plus its share of what is shared (= PSS).",
	.groups = { { "Options", specs, 0 },
		    { "Which processes", selection_options, AT(collector) } },
};

static int run(const struct mem_options *options)
{
	struct census census = { .per_process = options->per_process,
				 .left_out_pid = backend_own_pid() };
	const struct sample sample = { .number = 1 };
	struct collector *collector = NULL;
	int err = collector_open(&collector, &options->collector);

	if (!err)
		err = collector_sample(collector, &sample, true, census_add, &census);
	if (!err) {
		census.unreadable = collector_unreadable(collector);
		census_sort(&census, (enum census_order)options->order);
		(options->json ? mem_json : mem_print)(&census, stdout);
	}
	collector_close(collector);
	census_free(&census);
	return err;
}

int mem_main(int argc, char **argv)
{
	/* For a single look, loading BPF would cost more than it saves. */
	struct mem_options options = { .collector = { .backend = BACKEND_PROC, .details = true } };
	int err = selection_parse(&syntax, argc, argv, &options, &options.collector);

	if (!err)
		err = run(&options);
	selection_free(&options.collector);
	return err < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
