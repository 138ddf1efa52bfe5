// SPDX-License-Identifier: MIT
/* gossip-bpf stack PID */
#include "commands/stack/print.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "commands/commands.h"
#include "commands/living.h"

#define AT(member) offsetof(struct living_options, member)

static const struct option_spec specs[] = {
	{ 0, "for", "SECONDS", option_period, AT(for_ns),
	  "how long to sample running threads (0.3)" },
	{ 0, "json", NULL, option_flag, AT(json), "print JSON" },
	{ 0, "debug", NULL, option_flag, AT(debug), "print libbpf's messages" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf stack",
	.operands = "[OPTION...] PID",
	.about = "Show where each thread of a running process is, and who waits for whose mutex.\n"
		 "The process is neither stopped nor woken.",
	.groups = { { "Options", specs, 0 } },
};

static int explain(int err, const struct probe *probe, int64_t pid)
{
	const struct refusal *refusal = probe_refusal(probe);

	if (refusal)
		return log_error(-err, "cannot take stacks: %s; %s", refusal->cause, refusal->cure);
	if (err == -ESRCH)
		return log_error(ESRCH, "process %" PRId64 " has ended", pid);
	return log_errno(-err, "cannot list the threads of process %" PRId64, pid);
}

static int run(void *context, const struct words *operands)
{
	const struct living_options *options = context;
	struct seen_process process = { .for_ns = options->for_ns, .name = "" };
	int err = living_find_process("stack", operands, &process.pid);
	const struct thread *main_thread;
	struct looker looker;

	if (err)
		return err;
	err = living_open(&looker, options->debug)
		      ?: look_at_all(&looker, process.pid, &process.for_ns, &process.threads);
	main_thread = threads_find(&process.threads, process.pid);
	if (main_thread)
		process.name = main_thread->facts.name;
	if (err)
		explain(err, looker.probe, process.pid);
	else
		(options->json ? stack_print_json : stack_print_text)(&process, stdout);
	threads_free(&process.threads);
	living_close(&looker);
	return err;
}

static int stack_main(int argc, char **argv)
{
	return options_run(&syntax, argc, argv, &(struct living_options){ .for_ns = LOOK_NS }, run);
}

const struct subcommand stack_command = {
	.name = "stack",
	.operands = "PID",
	.summary = "where each thread of a running process is",
	.syntax = &syntax,
	.main = stack_main,
	.failure = EXIT_FAILURE,
};
