/* SPDX-License-Identifier: MIT */
/* Where live processes and exits come from: BPF, taskstats or /proc, behind one interface. */
#pragma once

#include <sys/types.h>

#include "base/privilege.h"
#include "collect/config.h"
#include "collect/cputime.h"
#include "collect/memory/sharers.h"
#include "collect/naming/images.h"
#include "stacks/threads.h"

#define CMDLINE_BYTES 2048

/* The capabilities kept once a back end is open: to read any process and to write the output. */
#define COLLECTOR_CAPABILITIES(config)                    \
	(FILE_CAPABILITIES | CAPABILITY(CAP_SYS_PTRACE) | \
	 ((config)->options->command.pid ? CAPABILITY(CAP_KILL) : 0))

/* To load more programs and to sample later on; and to open a deleted library through /proc. */
#define LOOKING_CAPABILITIES (CAPABILITY(CAP_PERFMON) | CAPABILITY(CAP_CHECKPOINT_RESTORE))

/* The options, what follows from several of them together, and the tables that a back end fills. */
struct backend_config {
	const struct collector_config *options;
	struct pid_list only; /* the processes to watch; if empty, all */
	bool follow;	      /* also watch their descendants */
	bool exits;
	bool stacks;
	struct images *images;	 /* for the program names of the execs that it sees */
	struct sharers *sharers; /* to fill at each listing */
	int64_t boot_unix_ns;	 /* the Unix time of boot, fixed for the whole run */
};

/* One process as a back end sees it. The collector fills in the rest of the row. */
struct process {
	struct process_key key;
	struct row row;
	struct cputime cputime;
	bool kthread;
	bool idle;		/* copied from the previous sample, except the time and zombies */
	bool exiting;		/* all threads have begun to exit, and one of them is blocked */
	pid_t reader_tid;	/* a thread that has the memory */
	uint64_t mm_id;		/* changes with the address space; 0 if that cannot be told */
	uint64_t cgroups_id;	/* equal for processes that share all their cgroups; or 0 */
	int64_t env_end;	/* an address, which changes with an exec and not with a fork */
	int64_t shmem_kb;	/* the part of Rss in shared memory */
	uint64_t image;		/* 0 if it is not known */
	uint64_t earlier_image; /* the image that had Earlier_Peak_Rss */
	uint64_t parent_image;
	uint64_t birth_image; /* its parent's at the fork */
	uint64_t killer_image;
	bool forked_only; /* it has not called exec */
	bool renamed;	  /* it has not called exec, but is known to have changed its Comm */
	bool exec_unseen; /* the back end sees no execs: without an image, only Comm is known */
	const char *args; /* NUL-separated */
	size_t args_bytes;

	/* Only from the BPF back end */
	uint64_t start_ns; /* on the kernel's clock */
	bool exe_is_deleted;
	const struct thread_record *threads; /* those that there is news of */
	size_t thread_count;
	int64_t interval_ns;		   /* which their figures cover */
	const struct threads *last_stacks; /* of an exit; or NULL */
};

/* The little that is needed of an `idle` process that is to have no row. */
struct sleeper {
	struct process_key key;
	int64_t time_us;
	int64_t zombies;
	uint64_t cgroups_id;
	uint64_t images[3]; /* those that its row is named from; each may be 0 */
};

/* A visit_fn returns this for an exit that is to be visited again in the next sample. */
#define VISIT_LATER 1

/* Returns 0, or a negative errno that ends the walk. */
typedef int visit_fn(void *context, struct process *process);

struct backend {
	/* Begins a sample. `last` is set for the last sample of a run. */
	int (*list_live)(struct backend *backend, bool last);
	/* Runs under guard_run(): if restarted, it resumes at the process that it had reached. */
	int (*visit_live)(struct backend *backend, visit_fn *visit, void *context);
	void (*close)(struct backend *backend);

	/*
	 * From here to explain_losses, NULL unless exits are watched. gather_exits readies the
	 * exits so far for visit_exits. At the end of the run `end_ns` is known, and it waits
	 * briefly for all exits up to that time.
	 */
	void (*gather_exits)(struct backend *backend, int64_t end_ns);
	int (*visit_exits)(struct backend *backend, visit_fn *visit, void *context);
	int64_t (*lost)(struct backend *backend);
	int64_t (*skipped_hooks)(struct backend *backend);
	/* Warns of exits that were lost, or recorded only in part. */
	void (*explain_losses)(struct backend *backend);

	/* See collector_helper_cpu_ns() and so on. Each may be NULL. */
	int64_t (*helper_cpu_ns)(struct backend *backend);
	int64_t (*command_signalled_ns)(struct backend *backend, int signal);
	int64_t (*process_of_dead_thread)(struct backend *backend, int64_t tid);

	struct watcher *watcher; /* NULL without HAS_DEADLOCKS */
	struct watcher *tracer;	 /* for leaks; NULL unless asked for, and without `watcher` */
	struct kept_files *kept_files;

	/* Set by the caller; may be NULL. Takes visit_live's context. If true, there is no visit.
	 */
	bool (*leave_out)(void *context, struct sleeper *sleeper);
	bool all_waits;	   /* set by the caller: every sleeping process gets a Kernel_Stack */
	uint64_t provides; /* the bits of Measured that depend on the back end */
	int backlog_fd;	   /* readable while too many exits wait; or -1 */
	int64_t kernel_bytes;
};

/* What every back end provides. */
#define BACKEND_BASICS (HAS_LIVE | HAS_TIMES | HAS_CPU | HAS_CPU_SPLIT | HAS_RSS | HAS_PEAKS)

/* Why a back end cannot be used here, for the caller to turn into a warning or an error. */
struct refusal {
	char cause[128];
	const char *cure;
};

/* Returns `err`. */
int refuse(struct refusal *refusal, int err, const char *cause, const char *cure);

typedef int backend_open_fn(struct backend **backend, const struct backend_config *config,
			    struct refusal *refusal);

backend_open_fn backend_open_bpf, backend_open_taskstats, backend_open_proc;

/* As --backend lists them. */
enum backend_choice {
	BACKEND_AUTO,
	BACKEND_BPF,
	BACKEND_TASKSTATS,
	BACKEND_PROC,
	BACKEND_CHOICES,
};

/* BACKEND_AUTO opens the first usable back end, with one warning about those that are not. */
int backend_open(struct backend **backend, enum backend_choice choice,
		 const struct backend_config *config);

/* This process's PID in /proc, which may belong to an outer PID namespace. 0 on failure. */
pid_t backend_own_pid(void);

/* Whether this process is in a PID namespace other than the machine's own. */
bool backend_in_pid_namespace(void);

/* The PID of a thread that has just exited, or UNKNOWN. See DEAD_THREADS in record.h. */
int64_t dead_threads_find(const __u64 table[DEAD_THREADS], int64_t tid);
