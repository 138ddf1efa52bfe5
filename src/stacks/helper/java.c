// SPDX-License-Identifier: MIT
#include "stacks/helper/java.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "model/stack.h"

static bool is_report_of(const char *report, int64_t pid)
{
	const char *at = strstr(report, " pid=");

	if (!text_starts_with(report, "#\n# ") || !at)
		return false;
	at += strlen(" pid=");
	return number_scan(&at) == pid;
}

/*
 * The method in "j  Shop.main([Ljava/lang/String;)V+3", which is interpreted, or in
 * "J 42 c2 Shop.price(I)I (10 bytes) @ 0x7f10", which is compiled. NULL for any other line.
 */
static const char *take_method(char *line)
{
	char *end = strchr(line, '(');

	if (!end || !(text_starts_with(line, "j ") || text_starts_with(line, "J ")))
		return NULL;
	*end = '\0';
	return strrchr(line, ' ') + 1;
}

char *java_frames(char *report, int64_t pid)
{
	/* After a fault in compiled Java code there is only the list of all frames. */
	char *rest = strstr(report, "\nJava frames: ") ?: strstr(report, "\nNative frames: ");
	struct frame frames[MAX_FRAMES];
	struct buffer cell = { 0 };
	size_t count = 0;
	bool cut = false;

	rest = rest && is_report_of(report, pid) ? rest + 1 : NULL;
	for (char *line; count < MAX_FRAMES && (line = strsep(&rest, "\n")) && *line;) {
		cut |= text_starts_with(line, "...<more frames>");
		frames[count] = (struct frame){ .kind = FRAME_JAVA, .function = take_method(line) };
		count += frames[count].function != NULL;
	}
	stack_write(&cell, frames, count, cut && count);
	return buffer_string(&cell);
}
