// SPDX-License-Identifier: MIT
/* The input as a Stack cell, as a Stderr cell, and as mountinfo. */
#include "fuzz.h"

#include "model/masking.h"
#include "model/message.h"
#include "procfs/mounts.h"
#include "view/places.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = fuzz_text(data, size), *rest = text;
	struct buffer masked = { 0 }, kept = { 0 };
	struct mount_line mount;

	clues_json(&(struct json){ .out = stdout }, &(struct clues){ text, text, text, text });
	assert(strlen(fmt_stack(text).text) < sizeof(struct phrase));
	assert(!strchr(message_of(text).text, '\n'));
	mask_secrets(&masked, text);
	message_keep_telling_lines(&kept, buffer_string(&masked));
	buffer_free(&masked);
	buffer_free(&kept);
	while (mounts_next_line(&rest, &mount))
		assert(mount.device >= 0);
	free(text);
	return 0;
}
