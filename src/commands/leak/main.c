// SPDX-License-Identifier: MIT
/* gossip-bpf leak PID */
#include "commands/leak/print.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/signals.h"
#include "commands/commands.h"
#include "commands/living.h"
#include "text/fmt.h"

#define MAX_TRACE_NS (3600 * NS_PER_S) /* the programs' classes of time end soon after */

#define AT(member) offsetof(struct living_options, member)

static const struct option_spec specs[] = {
	{ 0, "for", "SECONDS", option_period, AT(for_ns), "how long to watch the allocator (10)" },
	{ 0, "json", NULL, option_flag, AT(json), "print JSON" },
	{ 0, "debug", NULL, option_flag, AT(debug), "print libbpf's messages" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf leak",
	.operands = "[OPTION...] PID",
	.about =
		"Show which calls take the memory that a running process does not give back.\n"
		"This costs the process up to 0.5 s of CPU time. Ctrl-C shows what was seen so far.",
	.groups = { { "Options", specs, 0 } },
};

static void show_progress(const struct trace_progress *progress)
{
	static const char *const stages[] = {
		[STAGE_COUNTING] = "counting calls",
		[STAGE_WAITING] = "waiting for frees",
		[STAGE_TOUCHES] = "sampling page faults",
	};
	struct phrase line = { "" };

	phrase_add(&line, "%" PRId64 " s: %s; %s, at a cost of %s", progress->elapsed_ns / NS_PER_S,
		   stages[progress->stage], fmt_counted(progress->blocks_seen, "block").text,
		   fmt_cpu(progress->cost_ns).text);
	log_progress(line.text);
	log_try_flush();
}

/* A trace cannot be stopped and taken up again, so Ctrl-Z ends it as Ctrl-C does. */
static int trace_until_signal(struct trace_request *request, struct leak_trace *trace)
{
	static const int stops[] = { SIGTSTP, SIGTTIN, SIGTTOU, 0 };
	struct phrase line = { "" };
	int err;

	request->looker->cancel_fd = signals_catch(stops);
	request->on_progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	phrase_add(&line, "Watching process %" PRId64 " for %s.\n", request->pid,
		   fmt_duration(request->for_ns / NS_PER_US).text);
	log_begin_queue();
	log_text(line.text);
	log_try_flush();
	err = trace_leak(request, trace);
	log_progress_end();
	log_end_queue();
	return err;
}

static void explain(int err, const struct refusal *refusal, int64_t pid)
{
	if (refusal && refusal->cure)
		log_error(-err, "cannot trace process %" PRId64 ": %s; %s", pid, refusal->cause,
			  refusal->cure);
	else
		log_error(-err, "process %" PRId64 " has ended, or has no memory of its own", pid);
}

static int run(void *context, const struct words *operands)
{
	const struct living_options *options = context;
	struct looker looker;
	struct trace_request request = { .for_ns = options->for_ns, .looker = &looker };
	int err = living_find_process("leak", operands, &request.pid);
	struct leak_trace trace = { 0 };
	struct buffer name = { 0 };

	if (!err && request.for_ns > MAX_TRACE_NS)
		err = log_error(EINVAL, "--for can be an hour at most");
	if (err)
		return err;
	buffer_read_file(&name, "/proc/%" PRId64 "/comm", request.pid);
	name.length -= name.length > 0;
	err = living_open(&looker, options->debug) ?: trace_until_signal(&request, &trace);
	if (err)
		explain(err, probe_refusal(looker.probe) ?: &trace.refusal, request.pid);
	else
		(options->json ? leak_print_json : leak_print_text)(buffer_string(&name),
								    request.pid, &trace, stdout);
	buffer_free(&name);
	leak_trace_free(&trace);
	living_close(&looker);
	return err;
}

static int leak_main(int argc, char **argv)
{
	return options_run(&syntax, argc, argv, &(struct living_options){ .for_ns = TRACE_NS },
			   run);
}

const struct subcommand leak_command = {
	.name = "leak",
	.operands = "PID",
	.summary = "which calls take the memory that it does not give back",
	.syntax = &syntax,
	.main = leak_main,
	.failure = EXIT_FAILURE,
};
