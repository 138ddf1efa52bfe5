/* SPDX-License-Identifier: MIT */
/* Command lines. One table row gives an option its parsing, its errors and its line in --help. */
#pragma once

#include "base/base.h"

struct option_spec;

/* Stores `value` in `field`. Returns NULL, or what was expected in its place. */
typedef const char *option_fn(const struct option_spec *option, const char *value, void *field);

struct option_spec {
	char letter; /* or 0 */
	const char *name;
	const char *value; /* the value's name in --help; NULL for a flag */
	option_fn *parse;
	size_t offset;
	const char *help;
};

/* Options that fill one struct, at `offset` in the command's own. The table ends with { 0 }. */
struct option_group {
	const char *title; /* NULL to continue the previous group's list */
	const struct option_spec *options;
	size_t offset;
};

struct syntax {
	const char *command; /* "gossip-bpf report" */
	const char *operands;
	const char *about;
	const char *epilogue;
	void (*print_more)(void); /* for --help, after `about`; may be NULL */
	struct option_group groups[8];
};

/* -h and -v, which every command has. */
extern const struct option_spec common_options[];

struct words {
	char **words;
	size_t count;
};

struct operands {
	struct words words;  /* ends in NULL; the caller frees the array */
	char **after_dashes; /* the words that followed "--", or NULL without a "--" */
};

/* Frees each word, and the array. */
void words_free(struct words *words);

/* A default that no option can give. */
#define NOT_GIVEN (-1)

/* Not an error: --help or --version has been answered. */
#define OPTIONS_ANSWERED 1

int options_parse(const struct syntax *syntax, int argc, char **argv, void *config,
		  struct operands *operands);

/* Parses into `config`, then calls `run`, which returns 0 or -errno. Returns the exit status. */
int options_run(const struct syntax *syntax, int argc, char **argv, void *config,
		int (*run)(void *config, const struct words *operands));

option_fn option_flag;	    /* bool */
option_fn option_text;	    /* const char * */
option_fn option_texts;	    /* struct text_list; repeats add up */
option_fn option_seconds;   /* int64_t, in ns */
option_fn option_period;    /* int64_t, in ns, above 0 */
option_fn option_count;	    /* int64_t */
option_fn option_limit;	    /* int64_t; UNKNOWN for "inf" */
option_fn option_top;	    /* int64_t; INT64_MAX for "inf" */
option_fn option_moment;    /* struct moment */
option_fn option_permille;  /* int64_t, from a percentage */
option_fn option_cpu_share; /* int64_t, in millionths of one CPU, from a percentage */
option_fn option_size;	    /* int64_t, in kB */
option_fn option_choice;    /* int: the word's index in the value's name, "a|b|c" */
option_fn option_measure;   /* int: the enum measure_id of a word from "a|b|c" */
option_fn option_pids;	    /* struct pid_list; repeats add up */
