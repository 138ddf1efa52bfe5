// SPDX-License-Identifier: MIT
#include "model/kernel_report.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define IN " in "

/* Released recordings and --expect-kernel hold these names: never change one. */
const struct report_type report_types[REPORT_KINDS] = {
	[REPORT_OOPS] = { "oops", TAINT_DIE },
	[REPORT_BUG] = { "BUG", TAINT_DIE | TAINT_BAD_PAGE | TAINT_WARN },
	[REPORT_WARNING] = { "WARNING", TAINT_WARN },
	[REPORT_KASAN] = { "KASAN", TAINT_BAD_PAGE },
	[REPORT_KCSAN] = { "KCSAN", 0 },
	[REPORT_KFENCE] = { "KFENCE", TAINT_BAD_PAGE },
	[REPORT_KMSAN] = { "KMSAN", TAINT_BAD_PAGE },
	[REPORT_UBSAN] = { "UBSAN", 0 },
	[REPORT_LOCKDEP] = { "lockdep", 0 },
	[REPORT_RCU_STALL] = { "RCU stall", 0 },
	[REPORT_SOFT_LOCKUP] = { "soft lockup", TAINT_SOFT_LOCKUP },
	[REPORT_HARD_LOCKUP] = { "hard lockup", 0 },
	[REPORT_WORKQUEUE_LOCKUP] = { "workqueue lockup", 0 },
	[REPORT_HUNG_TASK] = { "hung task", 0 },
	[REPORT_NETDEV_LEAK] = { "netdev leak", 0 },
	[REPORT_KMEMLEAK] = { "kmemleak", 0 },
	[REPORT_OOM_KILL] = { "OOM kill", 0 },
};

const char *kernel_message_write(char out[KERNEL_MESSAGE_BYTES], enum report_kind kind,
				 const char *function)
{
	snprintf(out, KERNEL_MESSAGE_BYTES, "%s%s%s", report_types[kind].name, *function ? IN : "",
		 function);
	return out;
}

enum report_kind kernel_message_kind(const char *message)
{
	enum report_kind kind = message ? 0 : REPORT_KINDS;

	for (; kind < REPORT_KINDS; kind++) {
		size_t length = strlen(report_types[kind].name);

		if (strncasecmp(message, report_types[kind].name, length) == 0 &&
		    strchr(" ", message[length]))
			break;
	}
	return kind;
}

const char *kernel_message_function(const char *message)
{
	const char *in = message ? strstr(message, IN) : NULL;

	return in ? in + strlen(IN) : NULL;
}
