// SPDX-License-Identifier: MIT
#include "collect/backend.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/number.h"

#define INITIAL_PID_NAMESPACE_INODE 0xeffffffc

/* In order of preference. /proc can always be used. */
static const struct {
	const char *name;
	backend_open_fn *open;
	const char *as_fallback;
} backends[BACKEND_CHOICES] = {
	[BACKEND_BPF] = { "BPF", backend_open_bpf, NULL },
	[BACKEND_TASKSTATS] = { "taskstats", backend_open_taskstats,
				"Using taskstats instead, whose exits have no stack, killer or cgroup, and only approximate CPU time" },
	[BACKEND_PROC] = { "/proc", backend_open_proc,
			   "Polling /proc instead, which misses exits and short-lived processes" },
};

int refuse(struct refusal *refusal, int err, const char *cause, const char *cure)
{
	snprintf(refusal->cause, sizeof(refusal->cause), "%s", cause);
	refusal->cure = cure;
	return err;
}

static int open_best(struct backend **backend, const struct backend_config *config)
{
	struct buffer reasons = { 0 };
	size_t choice = BACKEND_BPF;
	int err;

	for (;; choice++) {
		struct refusal refusal = { 0 };

		if (choice == BACKEND_TASKSTATS && !config->exits)
			continue;
		err = backends[choice].open(backend, config, &refusal);
		if (!refusal.cure)
			break;
		buffer_printf(&reasons, "%s %s: %s; %s. ",
			      reasons.length ? "Also cannot use" : "cannot use",
			      backends[choice].name, refusal.cause, refusal.cure);
	}
	if (reasons.length)
		log_warning("%s%s", buffer_string(&reasons), backends[choice].as_fallback);
	buffer_free(&reasons);
	return err;
}

int backend_open(struct backend **backend, enum backend_choice choice,
		 const struct backend_config *config)
{
	struct refusal refusal = { 0 };
	int err;

	if (choice == BACKEND_AUTO)
		return open_best(backend, config);
	err = backends[choice].open(backend, config, &refusal);
	return refusal.cure ? log_error(-err, "cannot use %s: %s; %s", backends[choice].name,
					refusal.cause, refusal.cure)
			    : err;
}

pid_t backend_own_pid(void)
{
	char link[NUMBER_BYTES] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 ? (pid_t)number_parse(link, 0)
								  : 0;
}

bool backend_in_pid_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino != INITIAL_PID_NAMESPACE_INODE;
}

int64_t dead_threads_find(const __u64 table[DEAD_THREADS], int64_t tid)
{
	__u64 ids = __atomic_load_n(&table[(uint64_t)tid % DEAD_THREADS], __ATOMIC_RELAXED);

	return tid > 0 && (__u32)ids == tid ? (int64_t)(ids >> 32) : UNKNOWN;
}
