// SPDX-License-Identifier: MIT
#include "model/message.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define CUT "..."
#define KEPT_END_BYTES 100 /* of a long line: Perl and Ruby put the place there */

/* Distances count the lines that are neither frames nor noise. */
#define NEAR_LINES 5  /* complaints this close together are about one failure */
#define FAR_LINES 10  /* a complaint with more lines after it may have been survived */
#define FAR_PENALTY 2 /* ranks that such a complaint loses */
#define PLACE_LINES 2 /* a configuration file's line number stands this close to the cause */

struct line {
	const char *text;
	enum line_rank rank;
	long distance; /* from the first line */
	bool chosen;
};

/* The lines of some last words, and those that make the message, in the message's order. */
struct choice {
	char *text;
	struct line *lines;
	struct line *end;
	struct line *cause; /* NULL if there is no message */
	struct line *at[MESSAGE_LINES];
	size_t count;
};

static char *without_colours(const char *text)
{
	char *copy = xstrdup(text), *out = copy;

	for (const char *at = text; *at;)
		if (at[0] == '\x1b' && at[1] == '[') {
			at += 2 + strspn(at + 2, "0123456789;");
			at += *at != '\0';
		} else {
			*out++ = *at++;
		}
	*out = '\0';
	return copy;
}

static bool is_python_frame(const struct line *line)
{
	return text_starts_with(line->text + strspn(line->text, " "), "File \"") &&
	       line->rank == RANK_FRAME;
}

static void split_lines(struct choice *choice, const char *last_words)
{
	char *rest = choice->text = without_colours(last_words ?: "");
	bool in_traceback = false;
	size_t count = 0;
	long distance = 0;

	while (rest && *rest) {
		char *text = strsep(&rest, "\n"), *end = strchr(text, '\0');
		struct line line = { .text = text };

		while (end > text && isspace((unsigned char)end[-1]))
			*--end = '\0';
		line.rank = line_rank(text);
		/* A Python exception can have any name, but it follows the frames. */
		if (in_traceback && line.rank > RANK_FRAME)
			line.rank = RANK_RUNTIME;
		in_traceback = is_python_frame(&line) || (in_traceback && line.rank == RANK_FRAME);
		/* Go gives each frame a line for the function, and an indented one for the place.
		 */
		if (count && text_starts_with(text, "\t/") &&
		    choice->lines[count - 1].rank < RANK_RUNTIME &&
		    choice->lines[count - 1].rank > RANK_FRAME) {
			choice->lines[count - 1].rank = RANK_NOISE;
			choice->lines[count - 1].distance = --distance;
		}
		line.distance = distance += line.rank > RANK_FRAME;
		choice->lines = grow_array(choice->lines, count, sizeof(line));
		choice->lines[count++] = line;
	}
	choice->end = count ? choice->lines + count : NULL;
}

static int score_of(const struct choice *choice, const struct line *line)
{
	bool far = choice->end[-1].distance - line->distance > FAR_LINES;

	if (!far || line->rank < RANK_GIVING_UP || line->rank == RANK_SANITIZER)
		return (int)line->rank;
	return MAX((int)line->rank - FAR_PENALTY, RANK_GIVING_UP);
}

/* Of equal complaints in a row the first is the cause. Otherwise the latest line is. */
static struct line *find_cause(const struct choice *choice)
{
	struct line *best = NULL;

	for (struct line *line = choice->lines; line < choice->end; line++) {
		int gain = best ? score_of(choice, line) - score_of(choice, best) : 1;
		bool follows_from_best = best && line->rank > RANK_PLAIN &&
					 line->rank < RANK_RUNTIME &&
					 line->distance - best->distance <= NEAR_LINES;

		if (gain > 0 || (!gain && line->rank > RANK_FRAME && !follows_from_best))
			best = line;
	}
	return best && best->rank != RANK_NOISE && best->rank != RANK_FAREWELL ? best : NULL;
}

/* Equal but for their numbers, as when a program tries the same thing five times. */
static bool is_repeat(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "0123456789");
		b += strspn(b, "0123456789");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

/* `line` may be NULL. Leaves `spare` places in the message free. */
static void choose(struct choice *choice, struct line *line, size_t spare)
{
	if (!line || choice->count + spare >= MESSAGE_LINES)
		return;
	for (size_t i = 0; i < choice->count; i++)
		if (is_repeat(choice->at[i]->text, line->text))
			return;
	line->chosen = true;
	choice->at[choice->count++] = line;
}

static bool is_java_cause(const struct line *line)
{
	return text_starts_with(line->text, "Caused by: ");
}

/* The exception that Java has wrapped around the cause; or NULL. */
static struct line *find_outer_exception(const struct choice *choice)
{
	struct line *line = choice->cause;

	while (line > choice->lines && (is_java_cause(line) || line->rank != RANK_RUNTIME))
		line--;
	return line != choice->cause && line->rank == RANK_RUNTIME && !is_java_cause(line) ? line
											   : NULL;
}

/*
 * Searches a backtrace from its headline, backwards if `step` is -1. Returns the innermost frame
 * in the program's own code; or NULL, and then sets *any to the innermost of all.
 */
static struct line *find_own_frame(const struct choice *choice, struct line *headline, int step,
				   struct line **any)
{
	struct line *last = step > 0 ? choice->end - 1 : choice->lines;

	for (struct line *line = headline; line != last;) {
		line += step;
		/* Go and Rust put a few plain lines between the headline and the frames. */
		if (line->rank > (step > 0 && !*any ? RANK_SEVERE_REASON : RANK_FRAME))
			break;
		if (labs(line->distance - headline->distance) > NEAR_LINES && !*any)
			break;
		if (line->rank != RANK_FRAME || !line_has_place(line->text) ||
		    (step < 0 && !is_python_frame(line)))
			continue;
		if (!line_is_in_library(line->text))
			return line;
		*any = *any ?: line;
	}
	return NULL;
}

/* Python's frames come before the exception, and all others' after it. Python has libraries
 * that are programs, such as gunicorn, so there any frame is better than none. */
static struct line *find_frame(const struct choice *choice, struct line *outer)
{
	struct line *any = NULL, *own = find_own_frame(choice, choice->cause, -1, &any);

	if (own || any)
		return own ?: any;
	own = find_own_frame(choice, choice->cause, 1, &any);
	if (!own && outer)
		own = find_own_frame(choice, outer, 1, &any);
	return own;
}

static bool is_within(const struct choice *choice, const struct line *line, long distance)
{
	return labs(line->distance - choice->cause->distance) <= distance;
}

/* "Reading the configuration file, at line 2"; or NULL. */
static struct line *find_line_number(const struct choice *choice)
{
	for (struct line *line = choice->lines; line < choice->end; line++)
		if (line->rank == RANK_PLAIN && is_within(choice, line, PLACE_LINES) &&
		    strstr(line->text, " line ") && line_has_place(line->text))
			return line;
	return NULL;
}

static void choose_neighbours(struct choice *choice, size_t spare)
{
	struct line *last = choice->end - 1;

	/* A mere complaint before the cause was survived. After a runtime's message, none is news.
	 */
	for (enum line_rank rank = RANK_RUNTIME; rank >= RANK_COMPLAINT; rank--)
		for (struct line *line = choice->lines; line < choice->end; line++)
			if (line->rank == rank && is_within(choice, line, NEAR_LINES) &&
			    (rank > RANK_COMPLAINT ||
			     (line > choice->cause && choice->cause->rank < RANK_RUNTIME)))
				choose(choice, line, spare);
	/* What looks like the cause may have been survived, so the latest complaint comes too. */
	for (struct line *line = last; line > choice->cause && choice->cause->rank < RANK_RUNTIME;
	     line--)
		if (line->rank >= RANK_COMPLAINT) {
			choose(choice, line, spare);
			break;
		}
	/* After a vague complaint, what the program said last may matter more. */
	while (last->rank <= RANK_FAREWELL && last > choice->cause)
		last--;
	if (choice->cause->rank <= RANK_COMPLAINT && last->rank == RANK_PLAIN)
		choose(choice, last, spare);
}

static struct choice choose_lines(const char *last_words)
{
	struct choice choice = { 0 };
	struct line *outer, *place;

	split_lines(&choice, last_words);
	choice.cause = find_cause(&choice);
	if (!choice.cause || choice.cause->rank <= RANK_PLAIN) {
		choose(&choice, choice.cause, 0);
		return choice;
	}
	outer = is_java_cause(choice.cause) ? find_outer_exception(&choice) : NULL;
	place = find_frame(&choice, outer) ?: find_line_number(&choice);
	choose(&choice, outer, 0);
	choose(&choice, choice.cause, 0);
	if (choice.cause->rank < RANK_SANITIZER && !outer)
		choose_neighbours(&choice, place != NULL);
	choose(&choice, place, 0);
	return choice;
}

static void choice_free(struct choice *choice)
{
	free(choice->text);
	free(choice->lines);
}

/* Rust and C++ give the reason in a second line. Returns that line, or NULL. */
static struct line *second_half(const struct choice *choice, struct line *line)
{
	if (line + 1 == choice->end || line[1].rank == RANK_NOISE)
		return NULL;
	if (text_starts_with(line[1].text, "  what(): ") ||
	    (strstr(line->text, "panicked at ") && line->text[strlen(line->text) - 1] == ':'))
		return line + 1;
	return NULL;
}

static void shorten(char out[MESSAGE_BYTES + 1], const char *line)
{
	size_t length = strlen(line);
	const char *end = line + length - MIN(length, KEPT_END_BYTES);

	if (length <= MESSAGE_BYTES) {
		stpcpy(out, line);
		return;
	}
	while (*end && !text_char_bytes(end))
		end++;
	out = mempcpy(out, line,
		      text_fitting_bytes(line, MESSAGE_BYTES - KEPT_END_BYTES - strlen(CUT)));
	stpcpy(stpcpy(out, CUT), end);
}

static const char *unindented(const struct line *line)
{
	return line->text + strspn(line->text, " \t");
}

struct message message_of(const char *last_words)
{
	struct choice choice = choose_lines(last_words);
	struct message message = { .rank = choice.cause ? choice.cause->rank : RANK_NOISE };
	const struct line *half = NULL;

	for (size_t i = 0; i < choice.count; i++) {
		struct buffer joined = { 0 };

		if (choice.at[i] == half)
			continue;
		half = second_half(&choice, choice.at[i]);
		buffer_printf(&joined, "%s%s%s", unindented(choice.at[i]), half ? " " : "",
			      half ? unindented(half) : "");
		if (choice.at[i] == choice.cause)
			message.cause = message.count;
		shorten(message.lines[message.count++], buffer_string(&joined));
		buffer_free(&joined);
	}
	choice_free(&choice);
	return message;
}

char *message_text(const struct message *message)
{
	struct buffer text = { 0 };

	for (size_t i = 0; i < message->count; i++)
		buffer_printf(&text, "%s%s", i ? "\n" : "", message->lines[i]);
	return message->count ? buffer_string(&text) : NULL;
}

enum line_rank message_keep_lines(struct buffer *out, const char *last_words)
{
	struct choice choice = choose_lines(last_words);
	enum line_rank rank = choice.cause ? choice.cause->rank : RANK_NOISE;

	for (size_t i = 0; i < choice.count; i++)
		if (second_half(&choice, choice.at[i]))
			choice.at[i][1].chosen = true;
	for (const struct line *line = choice.lines; line < choice.end; line++)
		if (line->chosen)
			buffer_printf(out, "%s\n", line->text);
	choice_free(&choice);
	return rank;
}

void message_append_shortened(struct buffer *out, const char *line)
{
	char text[MESSAGE_BYTES + 1];

	shorten(text, line);
	buffer_printf(out, "%s\n", text);
}
