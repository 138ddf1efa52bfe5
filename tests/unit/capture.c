// SPDX-License-Identifier: MIT
#include "capture.h"

#include <fnmatch.h>

struct capture {
	FILE *stream;
	char *text;
	size_t length;
};

static struct capture printed, messages;
static FILE *real_stderr;

static FILE *begin(struct capture *capture)
{
	free(capture->text);
	capture->stream = open_memstream(&capture->text, &capture->length);
	assert_non_null(capture->stream);
	return capture->stream;
}

static const char *end(const struct capture *capture)
{
	assert_int_equal(fclose(capture->stream), 0);
	return capture->text;
}

FILE *capture_begin(void)
{
	return begin(&printed);
}

const char *capture_end(void)
{
	return end(&printed);
}

void capture_messages(void)
{
	real_stderr = stderr;
	stderr = begin(&messages);
}

const char *captured_messages(void)
{
	stderr = real_stderr;
	return end(&messages);
}

void check_glob(const char *text, const char *glob, bool wanted, const char *file, int line)
{
	char pattern[1024];

	snprintf(pattern, sizeof(pattern), "*%s*", glob);
	if ((fnmatch(pattern, text, 0) == 0) != wanted)
		fail_msg("%s:%d: %s \"%s\" in:\n%.3000s", file, line, wanted ? "no" : "unwanted",
			 glob, text);
}
