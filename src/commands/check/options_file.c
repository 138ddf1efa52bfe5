// SPDX-License-Identifier: MIT
#include "commands/check/options_file.h"

#include <string.h>
#include <strings.h>

#include "input/lines.h"

#define BLANKS " \t"
#define MAX_OPTIONS_IN_FILE 10000

static const struct option_spec *find_option(const struct syntax *syntax, const char *name,
					     size_t *offset)
{
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		for (const struct option_spec *spec = group->options; spec->name; spec++) {
			*offset = group->offset + spec->offset;
			if (strcasecmp(spec->name, name) == 0)
				return spec;
		}
	}
	return NULL;
}

/* Strips a comment, blanks and shell quotes. NULL if a quote is not closed or more follows it. */
static char *trim_value(char *value)
{
	char *end;

	value += strspn(value, BLANKS);
	if (*value == '\'' || *value == '"') {
		end = strchr(value + 1, *value);
		if (!end || !strchr("#", end[1 + strspn(end + 1, BLANKS)]))
			return NULL;
		*end = '\0';
		return value + 1;
	}
	for (end = value; *end && !(*end == '#' && (end == value || strchr(BLANKS, end[-1])));)
		end++;
	while (end > value && strchr(BLANKS, end[-1]))
		end--;
	*end = '\0';
	return value;
}

static int apply_line(const struct syntax *syntax, const struct lines *lines, char *line,
		      void *config)
{
	char *rest = line + strspn(line, "-"), *name = strsep(&rest, BLANKS "=");
	const char *value = "", *expected;
	const struct option_spec *spec;
	size_t offset;

	spec = find_option(syntax, name, &offset);
	if (!spec)
		return lines_error(lines, "'%.60s' is no option; see '%s --help'", name,
				   syntax->command);
	if (rest)
		value = trim_value(rest + strspn(rest, BLANKS "="));
	if (!value)
		return lines_error(
			lines, "a quote is not closed, or more follows it; give one option a line");
	if (spec->value && !*value)
		return lines_error(lines, "--%s needs a value", spec->name);
	if (spec->value ? strstr(value, " --") != NULL : *value)
		return lines_error(lines, "'%.60s' follows --%s; give one option a line", value,
				   spec->name);
	expected = spec->parse(spec, spec->value ? value : NULL, (char *)config + offset);
	return expected ? lines_error(lines, "invalid value '%.60s' for --%s: expected %s", value,
				      spec->name, expected)
			: 0;
}

int options_read_file(const struct syntax *syntax, const char *path, void *config,
		      struct words *kept)
{
	struct lines *lines = NULL;
	struct line line;
	int err = lines_open(&lines, path);

	while (!err && (err = lines_next(lines, &line)) > 0) {
		const char *text = line.text + strspn(line.text, BLANKS);

		err = line.after_hole ? lines_error(lines, "it has zero bytes, so it is no text")
				      : 0;
		if (!err && kept->count == MAX_OPTIONS_IN_FILE)
			err = lines_error(lines, "there are more than %d options",
					  MAX_OPTIONS_IN_FILE);
		if (err || !*text || *text == '#')
			continue;
		kept->words = grow_array(kept->words, kept->count, sizeof(*kept->words));
		kept->words[kept->count++] = xstrdup(text);
		err = apply_line(syntax, lines, kept->words[kept->count - 1], config);
	}
	lines_close(lines);
	return err;
}
