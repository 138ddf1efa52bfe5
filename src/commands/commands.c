// SPDX-License-Identifier: MIT
#include "commands/commands.h"

#include <stdio.h>
#include <string.h>

#define SUMMARY_COLUMN 19

extern const struct subcommand record_command, report_command, check_command, diff_command,
	export_command, ps_command, top_command, stack_command, leak_command, mem_command,
	maps_command;

const struct subcommand *const commands[] = {
	&record_command, &report_command, &check_command, &diff_command,
	&export_command, &ps_command,	  &top_command,	  &stack_command,
	&leak_command,	 &mem_command,	  &maps_command,  NULL,
};

void commands_print(void)
{
	puts("\nOther commands, each with its own --help:");
	for (const struct subcommand *const *at = commands + 1; *at; at++)
		printf("  %s %-*s %s\n", (*at)->name, SUMMARY_COLUMN - (int)strlen((*at)->name),
		       (*at)->operands, (*at)->summary);
}
