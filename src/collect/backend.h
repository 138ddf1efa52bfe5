/* SPDX-License-Identifier: MIT */
/* Where live processes and exits come from: BPF, taskstats or /proc, behind one interface. */
#pragma once

#include <sys/types.h>

#include "base/privilege.h"
#include "collect/cputime.h"
#include "collect/memory/sharers.h"
#include "collect/naming/images.h"
#include "model/filter.h"
#include "record.h"

#define CMDLINE_BYTES 2048

/* What is left once a back end is open: enough to read any process and to write the output. */
#define COLLECTOR_CAPABILITIES(config)                    \
	(FILE_CAPABILITIES | CAPABILITY(CAP_SYS_PTRACE) | \
	 ((config)->command ? CAPABILITY(CAP_KILL) : 0))

struct backend_config {
	struct pid_list only; /* if empty, all */
	bool follow;	      /* with their descendants */
	pid_t command;	      /* one that the recorder runs, or 0 */
	bool kthreads;
	bool exits;
	bool needs_cgroups; /* of the dead too, for a filter */
	bool args;	    /* of the dead; those of the living are in /proc */
	bool walks_all;	    /* most processes' smaps_rollup will be read at each sample */
	bool activity;	    /* I/O, waiting, context switches, open files, zombies and hangs */
	bool skips_idle;    /* a process that sleeps may be taken to be as it was, for a while */
	bool stacks;
	enum last_words last_words;
	bool debug;
	int64_t interval_ns;
	struct images *images;	 /* for the names of the execs that it sees */
	struct sharers *sharers; /* to fill at each listing */
	int64_t boot_unix_ns;	 /* the Unix time of boot, fixed for the whole run */
};

/* What a back end knows. The collector completes the row from the rest. */
struct process {
	struct process_key key;
	struct row row;
	struct cputime cputime;
	bool kthread;
	bool idle;	  /* all of this but the time and the zombies is from the sample before */
	bool exiting;	  /* all its threads have begun to, and one of them is blocked */
	pid_t reader_tid; /* a thread that has the memory */
	uint64_t mm_id;	  /* changes with the address space; 0 if that cannot be told */
	int64_t env_end;  /* an address, which changes with an exec and not with a fork */
	int64_t shmem_kb; /* the part of Rss in shared memory */
	uint64_t image;	  /* 0 if it is not known */
	uint64_t earlier_image; /* the one that had Earlier_Peak_Rss */
	uint64_t parent_image;
	bool forked_only; /* it has not called exec */
	bool renamed;	  /* and is known to have taken a name of its own */
	bool exec_unseen; /* unless it has an image, only its Comm is known */
	const char *args; /* NUL-separated */
	size_t args_bytes;
};

/* A visitor of an exit returns this to see it again next time. */
#define VISIT_LATER 1

/* Returns 0, or a negative errno that ends the walk. */
typedef int visit_fn(void *context, struct process *process);

struct backend {
	/* Begins a sample. `last` is for the last of a run. */
	int (*list_live)(struct backend *backend, bool last);
	/* Runs under guard_run(): when called again, it goes on with the process that it was at. */
	int (*visit_live)(struct backend *backend, visit_fn *visit, void *context);
	void (*close)(struct backend *backend);

	/*
	 * These are NULL unless exits are watched. The first makes ready the exits so far. With a
	 * time, which is the end of the run, it waits a little for all that came before it.
	 */
	void (*gather_exits)(struct backend *backend, int64_t end_ns);
	int (*visit_exits)(struct backend *backend, visit_fn *visit, void *context);
	int64_t (*lost)(struct backend *backend);
	int64_t (*skipped_hooks)(struct backend *backend);
	/* Warns of exits that were lost, or recorded only in part. */
	void (*explain_losses)(struct backend *backend);

	/* As the collector's functions of these names; may be NULL. */
	int64_t (*helper_cpu_ns)(struct backend *backend);
	int64_t (*command_signalled_ns)(struct backend *backend, int signal);
	int64_t (*process_of_dead_thread)(struct backend *backend, int64_t tid);

	bool all_waits;	   /* the caller's to set: this sample gives every sleeper's Kernel_Stack */
	uint64_t provides; /* the words of Measured that depend on it */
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

/* For BACKEND_AUTO, the first that can be used, with one warning for those that cannot. */
int backend_open(struct backend **backend, enum backend_choice choice,
		 const struct backend_config *config);

/* This process's number in /proc, which may be an outer namespace's. */
pid_t backend_own_pid(void);

/* Whether this process is in a PID namespace other than the machine's own. */
bool backend_in_pid_namespace(void);

/* In a table as record.h describes it. UNKNOWN if that thread is not there. */
int64_t dead_threads_find(const __u64 table[DEAD_THREADS], int64_t tid);
