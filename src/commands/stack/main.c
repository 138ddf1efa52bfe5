// SPDX-License-Identifier: MIT
/* gossip-bpf stack PID */
#include "commands/stack/print.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/number.h"
#include "commands/commands.h"
#include "procfs/stat.h"

struct stack_options {
	int64_t for_ns;
	bool json;
	bool debug;
};

#define AT(member) offsetof(struct stack_options, member)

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

/* The ID of any of its threads will do. */
static int find_process(const char *word, int64_t *pid)
{
	struct process_status status;
	struct buffer text = { 0 };
	int err;

	*pid = number_parse(word, 0);
	if (*pid <= 0 || *pid > INT32_MAX)
		return log_error(EINVAL, "'%s' is not a PID", word);
	if (backend_own_pid() != getpid())
		return log_error(EINVAL,
				 "/proc is not this PID namespace's; use unshare --mount-proc");
	err = buffer_read_file(&text, "/proc/%" PRId64 "/status", *pid)
		      ?: stat_parse_status(text.data, &status);
	buffer_free(&text);
	if (err)
		return log_error(ESRCH, "there is no process %" PRId64, *pid);
	*pid = status.tgid;
	return 0;
}

static int explain(int err, const struct probe *probe, int64_t pid)
{
	const struct refusal *refusal = probe_refusal(probe);

	if (refusal)
		return log_error(-err, "cannot take stacks: %s; %s", refusal->cause, refusal->cure);
	if (err == -ESRCH)
		return log_error(ESRCH, "process %" PRId64 " has ended", pid);
	return log_errno(-err, "cannot list the threads of process %" PRId64, pid);
}

static int look_at(struct seen_process *process, struct probe *probe)
{
	struct looker looker = { .probe = probe, .cancel_fd = -1 };
	struct file_access access;
	int err = probe_file_access(probe, &access);

	if (err)
		return err;
	looker.stacks = stack_queue_new(access);
	err = look_at_all(&looker, process->pid, &process->for_ns, &process->threads);
	stack_queue_free(looker.stacks);
	return err;
}

static int run(void *context, const struct words *operands)
{
	const struct stack_options *options = context;
	struct seen_process process = { .for_ns = options->for_ns, .name = "" };
	const struct thread *main_thread;
	struct probe *probe;
	int err;

	if (operands->count != 1)
		return log_error(EINVAL, "stack needs one PID; see 'gossip-bpf stack --help'");
	if (!WITH_STACKS)
		return log_error(ENOSYS,
				 "this gossip-bpf was built with MINIMAL=1, so it takes no stacks");
	err = find_process(*operands->words, &process.pid);
	if (err)
		return err;
	probe = probe_new(options->debug);
	err = look_at(&process, probe);
	main_thread = threads_find(&process.threads, process.pid);
	if (main_thread)
		process.name = main_thread->facts.name;
	if (err)
		explain(err, probe, process.pid);
	else
		(options->json ? stack_print_json : stack_print_text)(&process, stdout);
	threads_free(&process.threads);
	probe_free(probe);
	return err;
}

static int stack_main(int argc, char **argv)
{
	return options_run(&syntax, argc, argv, &(struct stack_options){ .for_ns = LOOK_NS }, run);
}

const struct subcommand stack_command = {
	.name = "stack",
	.operands = "PID",
	.summary = "where each thread of a running process is",
	.syntax = &syntax,
	.main = stack_main,
	.failure = EXIT_FAILURE,
};
