// SPDX-License-Identifier: MIT
#include "text/process.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/stack.h"
#include "text/findings.h"

#define LABEL_WIDTH 14

struct phrase fmt_names(const char *comm, const char *program)
{
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%.256s", program ? program : comm);
	if (program &&
	    strncmp(program, comm, strlen(comm) < COMM_LENGTH ? SIZE_MAX : COMM_LENGTH) != 0)
		phrase_add(&phrase, " [%.64s]", comm);
	return phrase;
}

struct phrase fmt_ending(const struct row *exit)
{
	struct exit_reason reason;

	if (!known(exit->signal) && !known(exit->exit_code) && exit->cause != CAUSE_OOM)
		return (struct phrase){ "ended" };
	exit_reason_from_row(&reason, exit);
	return fmt_exit_reason(&reason);
}

void add_labelled(struct buffer *out, const char *indent, const char *label, const char *text,
		  const char *separator)
{
	char *copy = xstrdup(text ? text : ""), *next;

	for (char *line = copy; line && *line; line = next, label = "") {
		next = separator ? strstr(line, separator) : NULL;
		if (next) {
			*next = '\0';
			next += strlen(separator);
		}
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		buffer_printf(out, "%s%-*s", indent, LABEL_WIDTH, label);
		out->length += text_escape(buffer_reserve(out, TEXT_ESCAPED_BYTES(strlen(line))),
					   line, ESCAPE_NAME);
		buffer_puts(out, "\n");
	}
	free(copy);
}

void add_details(struct buffer *out, const char *indent, const struct row *row,
		 const struct row *exit)
{
	add_labelled(out, indent, "arguments:", row->cmdline, NULL);
	if (!exit)
		return;
	add_labelled(out, indent, "stack:", exit->stack, FRAME_SEPARATOR);
	add_labelled(out, indent, "build IDs:", exit->build_ids, " ");
	add_labelled(out, indent, "last words:", exit->last_words, "\n");
}
