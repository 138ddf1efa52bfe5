// SPDX-License-Identifier: MIT
#include "commands/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

#define MAX_OPTIONS 48
#define FIRST_LONG 256 /* getopt_long() codes for options that have no letter */
#define HELP_COLUMN 30

struct parser {
	const struct syntax *syntax;
	size_t count;
	const struct option_spec *specs[MAX_OPTIONS];
	size_t offsets[MAX_OPTIONS];
	struct option longs[MAX_OPTIONS + 1];
	char letters[2 * MAX_OPTIONS + 3];
};

const struct option_spec common_options[] = {
	{ 'h', "help", NULL, NULL, 0, "print this help" },
	{ 'v', "version", NULL, NULL, 0, "print the version" },
	{ 0 },
};

static void add_options(struct parser *parser, const struct option_spec *spec, size_t offset)
{
	for (; spec->name; spec++) {
		size_t at = parser->count++;
		char *end = strchr(parser->letters, '\0');

		parser->specs[at] = spec;
		parser->offsets[at] = offset + spec->offset;
		parser->longs[at] = (struct option){
			.name = spec->name,
			.has_arg = spec->value ? required_argument : no_argument,
			.val = spec->letter ? spec->letter : FIRST_LONG + (int)at,
		};
		if (spec->letter)
			*end++ = spec->letter;
		if (spec->letter && spec->value)
			*end = ':';
	}
}

static void print_options(const struct option_spec *spec)
{
	for (; spec->name; spec++) {
		int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

		width += printf("--%s %s", spec->name, spec->value ? spec->value : "");
		printf("%*s%s\n", MAX(HELP_COLUMN - width, 1), "", spec->help);
	}
}

static void print_help(const struct syntax *syntax)
{
	printf("Usage: %s %s\n%s\n", syntax->command, syntax->operands, syntax->about);
	if (syntax->print_more)
		syntax->print_more();
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		if (group->title)
			printf("\n%s:\n", group->title);
		print_options(group->options);
	}
	putchar('\n');
	print_options(common_options);
	if (syntax->epilogue)
		printf("\n%s\n", syntax->epilogue);
}

static int apply(const struct parser *parser, int code, void *config)
{
	const struct option_spec *spec;
	const char *expected;
	size_t at = 0;

	while (at < parser->count && parser->longs[at].val != code)
		at++;
	if (at == parser->count)
		return -EINVAL;
	spec = parser->specs[at];
	if (!spec->parse) {
		if (code == 'h')
			print_help(parser->syntax);
		else
			puts("gossip-bpf " VERSION BUILD_NOTE);
		return OPTIONS_ANSWERED;
	}
	expected = spec->parse(spec, optarg, (char *)config + parser->offsets[at]);
	if (!expected)
		return 0;
	if (spec->letter)
		return log_error(EINVAL, "invalid value '%s' for -%c/--%s: expected %s", optarg,
				 spec->letter, spec->name, expected);
	return log_error(EINVAL, "invalid value '%s' for --%s: expected %s", optarg, spec->name,
			 expected);
}

static int reject(const struct syntax *syntax, int code, const char *word)
{
	if (code == ':')
		return log_error(EINVAL, "%s needs a value; see '%s --help'", word,
				 syntax->command);
	return log_error(EINVAL, "invalid option '%s'; see '%s --help'", word, syntax->command);
}

int options_parse(const struct syntax *syntax, int argc, char **argv, void *config,
		  struct operands *operands)
{
	/* '-' hands over other words in order, and ':' leaves the messages to us. */
	struct parser parser = { .syntax = syntax, .letters = "-:" };
	struct words *words = &operands->words;
	int err = 0;

	for (const struct option_group *group = syntax->groups; group->options; group++)
		add_options(&parser, group->options, group->offset);
	add_options(&parser, common_options, 0);
	*operands = (struct operands){ .words.words = xcalloc((size_t)argc + 1, sizeof(char *)) };

	for (optind = 0; !err;) {
		int at = MAX(optind, 1);
		int code = getopt_long(argc, argv, parser.letters, parser.longs, NULL);

		if (code == -1) {
			if (at < argc)
				operands->after_dashes = words->words + words->count;
			while (optind < argc)
				words->words[words->count++] = argv[optind++];
			break;
		}
		if (code == 1)
			words->words[words->count++] = optarg;
		else if (code == '?' || code == ':')
			err = reject(syntax, code, argv[at]);
		else
			err = apply(&parser, code, config);
	}
	return err;
}

int options_run(const struct syntax *syntax, int argc, char **argv, void *config,
		int (*run)(void *config, const struct words *operands))
{
	struct operands operands;
	int err = options_parse(syntax, argc, argv, config, &operands);

	if (!err)
		err = run(config, &operands.words);
	free(operands.words.words);
	return err < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

void words_free(struct words *words)
{
	while (words->count)
		free(words->words[--words->count]);
	free(words->words);
}
