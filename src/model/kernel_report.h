/* SPDX-License-Identifier: MIT */
/* What a kernel row says: the kind of report, as in "oops in do_thing", and the taint mask. */
#pragma once

#include "model/measured.h"
#include "procfs/kmsg.h"

#define KERNEL_MESSAGE_BYTES (32 + KMSG_FUNCTION_BYTES)

/* The bits of /proc/sys/kernel/tainted that mark an error. The others tell of modules and such. */
#define TAINT_MACHINE_CHECK BIT(4)
#define TAINT_BAD_PAGE BIT(5)
#define TAINT_DIE BIT(7)
#define TAINT_WARN BIT(9)
#define TAINT_SOFT_LOCKUP BIT(14)
#define TAINT_ERRORS \
	(TAINT_MACHINE_CHECK | TAINT_BAD_PAGE | TAINT_DIE | TAINT_WARN | TAINT_SOFT_LOCKUP)

struct report_type {
	const char *name; /* as Message begins */
	uint64_t taint;	  /* the bits that such a report can set */
};

extern const struct report_type report_types[REPORT_KINDS];

/* `function` may be empty. */
const char *kernel_message_write(char out[KERNEL_MESSAGE_BYTES], enum report_kind kind,
				 const char *function);

/* REPORT_KINDS if `message` is NULL, or of a kind that this release does not know. */
enum report_kind kernel_message_kind(const char *message);

/* The function's name within `message`; NULL if there is none. */
const char *kernel_message_function(const char *message);
