// SPDX-License-Identifier: MIT
#include "commands/living.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "model/stack.h"
#include "procfs/stat.h"
#include "text/fmt.h"

int living_find_process(const char *command, const struct words *operands, int64_t *pid)
{
	struct process_status status;
	struct buffer text = { 0 };
	int err;

	if (operands->count != 1)
		return log_error(EINVAL, "%s needs one PID; see 'gossip-bpf %s --help'", command,
				 command);
	if (!WITH_STACKS)
		return log_error(ENOSYS,
				 "this gossip-bpf was built with MINIMAL=1, so it takes no stacks");
	*pid = number_parse(*operands->words, 0);
	if (*pid <= 0 || *pid > INT32_MAX)
		return log_error(EINVAL, "'%s' is not a PID", *operands->words);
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

int living_open(struct looker *looker, bool debug)
{
	struct file_access access;
	int err;

	*looker = (struct looker){ probe_new(debug), .cancel_fd = -1 };
	err = probe_file_access(looker->probe, &access);
	if (!err)
		looker->stacks = stack_queue_new(access);
	return err;
}

void living_close(struct looker *looker)
{
	stack_queue_free(looker->stacks);
	probe_free(looker->probe);
}

size_t living_print_stack(const char *cell, FILE *out)
{
	struct buffer line = { 0 };
	struct stack stack;

	stack_parse(&stack, cell);
	for (size_t i = 0; i < stack.count; i++) {
		line.length = 0;
		frame_write(&line, &stack.frames[i]);
		fprintf(out, "    %s\n", fmt_sentence(buffer_string(&line)).text);
	}
	if (stack.cut)
		fputs("    " FRAME_CUT "\n", out);
	buffer_free(&line);
	return stack.count;
}
