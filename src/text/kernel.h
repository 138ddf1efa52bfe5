/* SPDX-License-Identifier: MIT */
/* The kernel's errors, and where threads wait in it, in words and as JSON. */
#pragma once

#include "text/findings.h"
#include "text/json.h"

struct finding_text fmt_kernel_error(const struct coverage *coverage,
				     const struct kernel_error *error);
/* Goes on from a headline that has the name. */
void describe_hang(struct finding_text *text, const struct coverage *coverage,
		   const struct hang *hang);

/* The first frames of a Kernel_Stack: "percpu_rwsem_wait < mnt_want_write < path_openat" */
struct phrase fmt_kernel_stack(const char *stack);

/* The members of a finding's JSON object, other than its identity and time. */
void kernel_error_json(struct json *json, const struct kernel_error *error);
void hang_json(struct json *json, const struct hang *hang);
void kernel_stack_json(struct json *json, const char *stack);
