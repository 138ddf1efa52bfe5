/* SPDX-License-Identifier: MIT */
/* The options that choose processes, which the commands share. */
#pragma once

#include "collect/collector.h"
#include "commands/options.h"

#define EXPECTED_USER "a name in /etc/passwd, or a number"

/* Both fill a struct filter. pid_options has --follow, so it is for live commands. */
extern const struct option_spec filter_options[];
extern const struct option_spec pid_options[];

/* backend_options fills a struct collector_config. */
extern const struct option_spec backend_options[];

/* Refuses stray words, and options that mean nothing alone. */
int selection_check(const struct collector_config *config, const char *stray, const char *command);
/* Fails if -p names no live process. */
int selection_check_pids(const struct collector_config *config);
