/* SPDX-License-Identifier: MIT */
/* Threads, their waits and their stacks, in words and as JSON. Names are not escaped. */
#pragma once

#include "text/crash_sites.h"
#include "text/findings.h"

struct word fmt_thread(const char *name, int64_t tid); /* worker (1234) */

/* "waits for a mutex that audit (1235) holds". `owner` is a Mutex_Owner; its name may be NULL. */
struct phrase fmt_mutex_wait(int64_t tid, int64_t owner, const char *owner_name);

/* As a percentage of one CPU: "99%", and the key cpu_percent. */
struct word fmt_cpu_share(int64_t cpu_ns, int64_t in_us);
void cpu_share_json(struct json *json, int64_t cpu_ns, int64_t in_us);

/* Both go on from a headline that has the name. */
void describe_deadlock(struct finding_text *text, const struct coverage *coverage,
		       const struct deadlock *deadlock);
void describe_hot_thread(struct finding_text *text, const struct coverage *coverage,
			 const struct hot_thread *thread);

/* Adds a line for each of the most telling threads. An only thread is named only if `named`. */
void fmt_thread_stacks(struct site_lines *lines, const struct thread_stacks *threads, bool named);

/* The key threads[]. */
void thread_stacks_json(struct json *json, const struct thread_stacks *threads);

/* The members of a finding's JSON object, other than its identity and time. */
void deadlock_json(struct json *json, const struct deadlock *deadlock);
void hot_thread_json(struct json *json, const struct hot_thread *thread);
