// SPDX-License-Identifier: MIT
/* The input as a Stack cell, as a Stderr cell, and as mountinfo. */
#include "fuzz.h"

#include "collect/bpf/secrets.h"
#include "model/message.h"
#include "model/stack.h"
#include "procfs/mounts.h"
#include "text/crash_sites.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *rest = text;
	struct buffer masked = { 0 }, kept = { 0 };
	struct mount_line mount;
	struct message message;
	struct stack stack;

	crash_details_json(&(struct json){ .out = stdout },
			   &(struct crash_details){ text, text, text, text, false });
	fmt_stack(text, false);
	fmt_stack(text, true);
	stack_parse(&stack, text);
	for (const struct frame *frame = stack.frames; frame < stack.frames + stack.count; frame++)
		assert(!frame->source || frame->line > 0);
	message = message_of(text);
	assert(!strchr(message_cause(&message), '\n'));
	mask_secrets(&masked, text);
	message_keep_lines(&kept, buffer_string(&masked));
	buffer_free(&masked);
	buffer_free(&kept);
	while (mounts_next_line(&rest, &mount))
		assert(mount.device >= 0);
	free(text);
	return 0;
}
