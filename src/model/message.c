// SPDX-License-Identifier: MIT
#include "model/message.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/globs.h"
#include "base/text.h"

#define RANK_STEP 3 /* this many later lines lower a line by one rank */

/* A later line wins unless its rank is lower. */
enum rank {
	RANK_NOISE = -1,
	RANK_FRAME,	/* indented, as a backtrace is */
	RANK_PLAIN,	/* any other line */
	RANK_COMPLAINT, /* it has a word such as "error" */
	RANK_FATAL,	/* a runtime's own last message */
	RANK_SANITIZER, /* a sanitizer's headline, which pages of detail follow */
};

/* In these globs, _ also matches a blank. The first pattern that matches gives the rank. */
static const struct {
	const char *globs;
	enum rank rank;
} patterns[] = {
	{ "[...] Node.js_v* note:_run_with_* note:_Some_details* stack_backtrace: } ^* "
	  "Aborted* Segmentation_fault* Traceback_(most_* goroutine_* exit_status_* "
	  "created_by_* main.* runtime.* ",
	  RANK_NOISE },
	{ "SUMMARY:_*Sanitizer* ==*ERROR:_*Sanitizer* ", RANK_SANITIZER },
	{ "Exception_in_thread_* Caused_by:_* thread_*_panicked_at_* terminate_called_* "
	  "panic:_* fatal_error:_* Fatal_Python_error:_* FATAL_ERROR:_* PHP_Fatal_error:* "
	  "*:_Assertion_*failed* *error_while_loading_shared_libraries* *symbol_lookup_error* "
	  "*double_free* *():_invalid_* *():_corrupted_* corrupted_* *_detected_*:_terminated ",
	  RANK_FATAL },
	{ "*rror* *ERROR* *atal* *FATAL* *ailed* *annot_* *an't_* *ot_found* *enied* *efused* ",
	  RANK_COMPLAINT },
};

/* Copies the next line without colour codes or trailing white space. False at the end. */
static bool next_line(const char **text, struct message *line)
{
	const char *end = strchrnul(*text, '\n');
	size_t length = 0;

	if (!**text)
		return false;
	for (const char *at = *text; at < end && length < MESSAGE_BYTES; at++)
		if (at[0] == '\x1b' && at[1] == '[')
			at += 2 + strspn(at + 2, "0123456789;");
		else
			line->text[length++] = *at;
	while (length && isspace((unsigned char)line->text[length - 1]))
		length--;
	line->text[length] = '\0';
	*text = end + (*end == '\n');
	return true;
}

/* As Python, Node and Ruby write one: `KeyError: ...`, `app.rb:3:in ... (RuntimeError)`. */
static bool names_exception(const char *line)
{
	return globs_match_part("*Error *Exception ", line, strcspn(line, ": ")) ||
	       globs_match("*:in*Error) ", line);
}

static enum rank rank_of(const char *line)
{
	char joined[MESSAGE_BYTES + 1];

	if (!*line)
		return RANK_NOISE;
	if (isblank((unsigned char)*line))
		return RANK_FRAME;
	if (names_exception(line))
		return RANK_FATAL;
	for (size_t i = 0; (joined[i] = (char)(line[i] == ' ' ? '_' : line[i]));)
		i++;
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (globs_match(patterns[i].globs, joined))
			return patterns[i].rank;
	return RANK_PLAIN;
}

/* Rust and C++ give the reason in a second line, and Java gives the cause after the frames. */
static bool continues(const char *message, const char *line, bool adjacent)
{
	if (text_starts_with(line, "Caused by: "))
		return text_starts_with(message, "Exception in thread ");
	return adjacent &&
	       (text_starts_with(line, "  what(): ") ||
		(strstr(message, "panicked at ") && message[strlen(message) - 1] == ':'));
}

static void join(struct message *message, const char *line)
{
	char *cause = strstr(message->text, " Caused by: ");
	size_t length = cause ? (size_t)(cause - message->text) : strlen(message->text);

	line += strspn(line, " ");
	snprintf(message->text + length, sizeof(message->text) - length, " %s", line);
}

/* Sets *start to where the message's line begins. */
static struct message find_message(const char *last_words, const char **start)
{
	struct message best = { "" }, line;
	bool adjacent = false, in_traceback = false;
	int score = 0;

	for (const char *at = last_words; next_line(&last_words, &line); at = last_words) {
		enum rank rank = rank_of(line.text);

		/* A Python exception can have any name, but it follows the frames. */
		if (in_traceback && rank > RANK_FRAME)
			rank = RANK_FATAL;
		in_traceback = text_starts_with(line.text, "  File \"") ||
			       (in_traceback && rank == RANK_FRAME);
		if (continues(best.text, line.text, adjacent)) {
			join(&best, line.text);
			adjacent = false;
			continue;
		}
		/* If all lines are frames, the first is the message. */
		adjacent = rank == RANK_FRAME ? !*best.text : (int)rank * RANK_STEP >= score;
		if (adjacent) {
			*start = at;
			best.text[0] = '\0';
			strncat(best.text, line.text + strspn(line.text, " \t"), MESSAGE_BYTES);
			score = (int)rank * RANK_STEP;
		} else if (rank > RANK_FRAME && score < RANK_SANITIZER * RANK_STEP) {
			score--;
		}
	}
	return best;
}

struct message message_of(const char *last_words)
{
	const char *start;

	return find_message(last_words ?: "", &start);
}

static void keep_line(struct buffer *out, const struct message *line)
{
	if (*line->text)
		buffer_printf(out, "%s\n", line->text);
}

void message_keep_telling_lines(struct buffer *out, const char *last_words)
{
	const char *start = last_words, *at = last_words;
	const struct message message = find_message(last_words, &start);
	struct message complaints[2] = { 0 }, python_frame = { "" }, line;

	while (at < start && next_line(&at, &line)) {
		enum rank rank = rank_of(line.text);

		if (text_starts_with(line.text, "  File \""))
			python_frame = line;
		else if (rank > RANK_FRAME)
			*python_frame.text = '\0';
		/* A line that outranks the message is stale: it lost only by being far back. */
		if (rank >= RANK_COMPLAINT && rank <= rank_of(message.text)) {
			complaints[0] = complaints[1];
			complaints[1] = line;
		}
	}
	keep_line(out, &complaints[0]);
	keep_line(out, &complaints[1]);
	keep_line(out, &python_frame);
	keep_line(out, &message);
	/* Java and Node begin with the message, and Go's frames are a few lines further down. */
	next_line(&at, &line);
	while (!*python_frame.text && next_line(&at, &line))
		if (text_starts_with(line.text, "\t") || text_starts_with(line.text, "    at ")) {
			keep_line(out, &line);
			break;
		}
}
