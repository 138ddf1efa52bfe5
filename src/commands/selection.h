/* SPDX-License-Identifier: MIT */
/* The options that choose processes, which the commands share. */
#pragma once

#include "collect/collector.h"
#include "commands/options.h"

#define EXPECTED_USER "a name in /etc/passwd, or a number"

/* These fill a struct filter: the first for any command, the second for a live one as well. */
extern const struct option_spec filter_options[];
extern const struct option_spec pid_options[];

/* This fills a struct collector_config. */
extern const struct option_spec backend_options[];

/* Refuses stray words, and options that mean nothing alone. */
int selection_check(const struct collector_config *config, const char *stray, const char *command);
/* It is an error if -p names only processes that are not there. */
int selection_check_pids(const struct collector_config *config);
/* options_parse() and selection_check(), for a command without operands. */
int selection_parse(const struct syntax *syntax, int argc, char **argv, void *options,
		    const struct collector_config *config);
void selection_free(struct collector_config *config);
