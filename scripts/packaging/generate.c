// SPDX-License-Identifier: MIT
/*
 * Copies standard input to standard output, and writes anew each part that stands between a line
 * with "generated: NAME" and a line with "end of generated". See `make docs`.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "findings/leaks/leaks.h"
#include "model/columns.h"

#define BEGIN_MARK "generated: "
#define END_MARK "end of generated"

#define for_each_command(command) \
	for (const struct subcommand *const *at = commands, *(command); ((command) = *at); at++)

typedef void option_visit_fn(const struct subcommand *command, const struct option_spec *option);

static void visit_table(const struct subcommand *command, const struct option_spec *option,
			option_visit_fn *visit)
{
	for (; option->name; option++)
		visit(command, option);
}

static void visit_options(const struct subcommand *command, option_visit_fn *visit)
{
	for (const struct option_group *group = command->syntax->groups; group->options; group++)
		visit_table(command, group->options, visit);
	visit_table(command, common_options, visit);
}

/* Prints `text`, with each byte of `from` replaced by the text at its place in `to`. */
static void print_replacing(const char *text, const char *from, const char *const *to)
{
	for (; *text; text++)
		if (strchr(from, *text))
			fputs(to[strchr(from, *text) - from], stdout);
		else
			putchar(*text);
}

static bool takes(const struct option_spec *option, const char *value)
{
	return option->value && strcmp(option->value, value) == 0;
}

static bool has_choices(const struct option_spec *option)
{
	return takes(option, "KINDS") || (option->value && strchr(option->value, '|'));
}

static void print_choices(const struct option_spec *option)
{
	if (!takes(option, "KINDS")) {
		print_replacing(option->value, "|", (const char *[]){ " " });
		return;
	}
	fputs("all", stdout);
	for (enum leak_kind kind = LEAK_MEMORY + 1; kind < LEAK_KINDS; kind++)
		printf(" %s", leak_types[kind].name);
}

/* \& keeps a line that begins with a dot or a quote from being taken for a request. */
static void man_text(const char *before, const char *text, const char *after)
{
	fputs(before, stdout);
	print_replacing(text, "\\-\n", (const char *[]){ "\\e", "\\-", "\n\\&" });
	fputs(after, stdout);
}

static void man_option(const struct subcommand *command, const struct option_spec *option)
{
	puts(".TP");
	if (option->letter)
		printf("\\fB\\-%c\\fR, ", option->letter);
	man_text("\\fB\\-\\-", option->name, "\\fR");
	if (option->value)
		man_text(" \\fI", option->value, "\\fR");
	man_text("\n\\&", option->help, "\n");
}

static void man_synopsis(void)
{
	for_each_command(command)
	{
		char operands[256], *rest = operands;

		snprintf(operands, sizeof(operands), "%s", command->syntax->operands);
		man_text("\\fB", command->syntax->command, "\\fR");
		man_text(" ", strsep(&rest, "\n"), "\n.br\n");
		if (rest)
			man_text("", rest + strspn(rest, " "), "\n.br\n");
	}
	puts("\\fBgossip\\-bpf\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR | \\fB\\-\\-version\\fR");
}

static void man_commands(void)
{
	for_each_command(command)
	{
		const struct syntax *syntax = command->syntax;

		man_text(".SH \"", *command->name ? syntax->command : "RECORDING", "\"\n");
		man_text("", syntax->about, "\n");
		for (const struct option_group *group = syntax->groups; group->options; group++) {
			if (group->title)
				man_text(".SS \"", group->title, "\"\n");
			visit_table(command, group->options, man_option);
		}
		if (syntax->epilogue)
			man_text(".PP\n", syntax->epilogue, "\n");
	}
}

static void bash_name(const struct subcommand *command, const struct option_spec *option)
{
	printf(" --%s", option->name);
}

static void bash_values(const struct subcommand *command, const struct option_spec *option)
{
	if (takes(option, "USER"))
		printf("\t%s:--%s) words=$(compgen -u) ;;\n", command->name, option->name);
	if (!has_choices(option))
		return;
	printf("\t%s:--%s) words='", command->name, option->name);
	print_choices(option);
	puts("' ;;");
}

static void bash_commands(void)
{
	fputs("\tlocal commands='", stdout);
	for_each_command(command) printf("%s ", command->name);
	puts("'");
}

static void bash_options(void)
{
	for_each_command(command)
	{
		visit_options(command, bash_values);
		printf("\t%s:*) options='", command->name);
		visit_options(command, bash_name);
		puts("' ;;");
	}
}

static const char *zsh_action(const struct option_spec *option)
{
	static const char *const actions[][2] = {
		{ "FILE", "_files" },	{ "OLD", "_files" },
		{ "DIR", "_files -/" }, { "USER", "_users" },
		{ "LIST", "_pids" },	{ "PATH", "_files -/ -W /sys/fs/cgroup" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (takes(option, actions[i][0]))
			return actions[i][1];
	return "";
}

/* Within single quotes. */
static void zsh_text(const char *text)
{
	print_replacing(text, "'[]:", (const char *[]){ "'\\''", "\\[", "\\]", "\\:" });
}

static void zsh_option(const struct subcommand *command, const struct option_spec *option)
{
	if (option->letter)
		printf("\t\t'*'{-%c,--%s}'[", option->letter, option->name);
	else
		printf("\t\t'*--%s[", option->name);
	zsh_text(option->help);
	putchar(']');
	if (has_choices(option)) {
		fputs(":value:(", stdout);
		print_choices(option);
		putchar(')');
	} else if (option->value) {
		putchar(':');
		zsh_text(option->value);
		printf(":%s", zsh_action(option));
	}
	puts("'");
}

static void zsh_commands(void)
{
	for_each_command(command)
	{
		if (!*command->name)
			continue;
		printf("\t'%s:", command->name);
		zsh_text(command->summary);
		puts("'");
	}
}

static void zsh_options(void)
{
	for_each_command(command)
	{
		printf("'%s')\n\tspecs=(\n", command->name);
		visit_options(command, zsh_option);
		if (command->operands && strstr(command->operands, "FILE"))
			puts("\t\t'*:file:_files'");
		puts("\t) ;;");
	}
}

static void table_of_columns(void)
{
	puts("\n| Column | Unit | Meaning |\n|---|---|---|");
	for (const struct column *column = columns; column < columns + column_count; column++)
		printf("| `%s` |%s%s | %s |\n", column->name, *column->unit ? " " : "",
		       column->unit, column->help);
	putchar('\n');
}

static void table_of_measured(void)
{
	puts("\n| Word | The run |\n|---|---|");
#define MEASURED(name, word, sentence) puts("| `" word "` | " sentence " |");
#include "model/measured.def"
	putchar('\n');
}

static bool print_part(const char *name)
{
	static const struct {
		const char *name;
		void (*print)(void);
	} parts[] = {
		{ "man-synopsis", man_synopsis },   { "man-commands", man_commands },
		{ "bash-commands", bash_commands }, { "bash-options", bash_options },
		{ "zsh-commands", zsh_commands },   { "zsh-options", zsh_options },
		{ "columns", table_of_columns },    { "measured", table_of_measured },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (strncmp(name, parts[i].name, strlen(parts[i].name)) == 0) {
			parts[i].print();
			return true;
		}
	}
	return false;
}

int main(void)
{
	bool in_part = false, known_part = true;
	char *line = NULL;
	size_t room = 0;

	while (known_part && getline(&line, &room, stdin) > 0) {
		in_part &= !strstr(line, END_MARK);
		if (in_part)
			continue;
		fputs(line, stdout);
		in_part = strstr(line, BEGIN_MARK);
		if (in_part)
			known_part = print_part(strstr(line, BEGIN_MARK) + strlen(BEGIN_MARK));
	}
	free(line);
	if (in_part)
		fputs(known_part ? "generate: a part has no end\n" : "generate: no such part\n",
		      stderr);
	return in_part || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
