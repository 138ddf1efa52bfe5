/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What the BPF programs and user space say to each other. Times are CLOCK_BOOTTIME, as it is
 * outside any time namespace.
 */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#define COMM_BYTES 16
#define PATHS_BYTES 4096 /* executable and cgroup together */
#define ARGS_BYTES 2048
#define EXEC_NAMES_BYTES 4608
#define FOLDER_BYTES 1024     /* a longer working directory is left out */
#define EXEC_ARGS_BYTES 16384 /* a Java class path can be this long, and the class follows it */

#define STDERR_BYTES 2048
#define BURST_HEAD_BYTES 1024
#define LONG_BURST_BYTES 65536
#define WRITE_MARKS 48
#define WRITE_MARK_MS 250

#define STANDARD_SIGNALS 32
#define BLOCK_BYTES 512

/* The sizes on a large machine. struct settings has the sizes in use. */
#define RING_BYTES (8 << 20)
#define SIGNATURES 32768
#define LONG_BURSTS 16
#define YOUNG_PROCS 4096
#define SPARE_PROCS 32768 /* room beyond the tasks that exist at start */

enum last_words {
	WORDS_NONE,
	WORDS_OF_LOOPS, /* user space attaches the hook when a program keeps failing */
	WORDS_STDERR,
	WORDS_STDERR_AND_STDOUT,
};

/* Fixed before loading, so that the verifier removes what is switched off. */
struct settings {
	__u32 page_bytes;
	__u32 cpus;	   /* possible, not online */
	__u32 command_pid; /* one that the recorder runs, or 0 */
	__u32 ring_bytes;
	__u32 spare_procs;
	__u32 young_procs; /* a power of two, or 0 */
	__u32 signatures;  /* a power of two, or 0; see idle.bpf.h */
	__u8 selective;	   /* watch only the processes in `target_pids` */
	__u8 follow;	   /* also watch the descendants of `target_pids` */
	__u8 kthreads;	   /* watch kernel threads */
	__u8 args;	   /* copy the arguments of exiting processes */
	__u8 exits;	   /* the exit hooks are attached */
	__u8 stacks;
	__u8 last_words;       /* enum last_words */
	__u8 activity;	       /* count I/O, waiting, context switches, open files and zombies */
	__u8 reads_other_task; /* stacks are of another task, and not of the current one */
};

/* Names one process whatever PIDs are reused, and survives an exec by any of its threads. */
struct process_id {
	__u64 start_ns;
	__u32 tgid; /* in the initial namespace */
	__u32 pad;
};

/* All threads, dead ones included. */
struct usage {
	__u64 runtime_ns;
	__u64 ticked_user_ns; /* sampled by the timer tick: good only as a ratio */
	__u64 ticked_system_ns;
	__u64 shown_user_ns; /* the split that /proc or getrusage() last gave */
	__u64 shown_system_ns;
	__u64 minor_faults;
	__u64 major_faults;

	/* With settings.activity */
	__u64 read_blocks; /* of BLOCK_BYTES, as getrusage() counts */
	__u64 written_blocks;
	__u64 wait_ns;
	__u64 voluntary_switches;
	__u64 involuntary_switches;
};

/* How the process ended: the status that wait() gives, and whether the OOM killer chose it. */
struct exit_status {
	__u16 wait_status;
	__u8 oom_victim;
	__u8 handler_exited; /* as SIGNAL_HANDLER_EXITED */
};

/* The latest signal that would kill the process, and what is known of its origin. */
struct fatal_signal {
	union {
		struct {
			__u64 fault_addr;
			__u64 fault_ip;
		};
		struct { /* with SIGNAL_AT_MEMORY_LIMIT */
			__u64 limit_pages;
			__u64 limit_levels_up; /* from the process's own memory cgroup */
		};
	};
	__u64 sender_image; /* 0 if it is not known */
	__u32 sender_pid;   /* 0 if outside the namespace */
	__u32 culprit_tid;  /* the thread that faulted or raised it; 0 if it came from outside */
	__u32 time_ms;	    /* wraps around */
	__u16 signal;
	__u16 flags;
	char sender_comm[COMM_BYTES];
};

enum signal_flag {
	SIGNAL_SENT = 1 << 0,	    /* by a process, not by the kernel */
	SIGNAL_FAULT = 1 << 1,	    /* raised by the CPU */
	SIGNAL_HAS_IP = 1 << 2,	    /* a fault, or sent from the handler of one */
	SIGNAL_HAS_ADDR = 1 << 3,   /* some faults have no address */
	SIGNAL_DUMPED = 1 << 4,	    /* it began a core dump, which did not end in the usual way */
	SIGNAL_IN_HANDLER = 1 << 5, /* the fault is one whose handler was running */
	SIGNAL_HANDLER_EXITED = 1 << 6,	  /* a fault's handler called exit; no signal was fatal */
	SIGNAL_SURVIVED = 1 << 7,	  /* the process took the signal, and later called exit */
	SIGNAL_OVERFLOW = 1 << 8,	  /* the fault was at the end of the stack */
	SIGNAL_RELAYED = 1 << 9,	  /* the sender had just been sent a signal itself */
	SIGNAL_AT_MEMORY_LIMIT = 1 << 10, /* the kernel's SIGKILL, while its cgroup was full */
};

/* The crashes, and SIGKILL and SIGQUIT, in the numbering of x86 and Arm. */
static inline int signal_has_stack(__u32 signal)
{
	return (signal >= 3 && signal <= 9) || signal == 11 || signal == 31;
}

/* SIGINT, SIGQUIT, SIGABRT and SIGTERM. A handler of another signal often goes on. */
static inline int signal_asks_to_stop(__u32 signal)
{
	return signal == 2 || signal == 3 || signal == 6 || signal == 15;
}

/* The Socket column. Of several, a process has the one that is latest in this list. */
enum socket_use {
	SOCKET_NONE,
	SOCKET_LISTENING,
	SOCKET_SERVING,	  /* it has accepted a connection, which is still open */
	SOCKET_INHERITED, /* its parent had just accepted a connection when it forked */
};

enum record_kind {
	RECORD_LIVE,
	RECORD_EXIT_EVENT,
	RECORD_FINAL_STATS,
	RECORD_NO_FINAL_STATS, /* the task is gone, so stop waiting for its final stats */
	RECORD_EXEC,
	RECORD_STDERR,
	RECORD_ZOMBIE,
	RECORD_IDLE_PROCESS,
	RECORD_THREAD,
};

enum record_flag {
	RECORD_KTHREAD = 1 << 0,
	RECORD_HAS_MM = 1 << 1,	      /* vss_pages and peak_pages are valid */
	RECORD_HAS_COUNTERS = 1 << 2, /* the other page counts are valid */
	RECORD_BORROWED_MM = 1 << 3,  /* a vfork child, still in its parent's memory */
	RECORD_EXE_DELETED = 1 << 4,
	RECORD_MM_HAS_OTHER_USERS = 1 << 5, /* besides its threads; a /proc reader counts */
	RECORD_MM_REAPED = 1 << 6,	    /* its pages were taken after a SIGKILL */
	RECORD_HAS_EXECS = 1 << 7,
	RECORD_FORKED_ONLY = 1 << 8, /* it has not called exec */
	RECORD_RENAMED = 1 << 9,     /* it has changed its Comm without an exec */
	RECORD_HAS_FILES = 1 << 10,
	RECORD_EXITING = 1 << 11, /* it is listed only because it is blocked while exiting */
	RECORD_IDLE = 1 << 12,	  /* user space has carried it over from the listing before */
	RECORD_HAS_SOCKET_USE = 1 << 13,
};

/*
 * A live or dying process. Four texts follow, in the order of their lengths here. Paths are
 * NUL-terminated names, leaf first; the root alone is one empty name. Length 0 means unknown.
 */
struct process_record {
	__u32 kind;
	__u32 flags;
	struct process_id id;
	__u32 pid; /* as in the recorder's /proc */
	__u32 ppid;
	__u32 uid;
	__u32 euid;
	__u32 execs;
	__u32 open_files;
	__u32 max_open_files;
	__u32 first_ppid;  /* 0 if the fork was not seen */
	__u64 image;	   /* 0 if it is not known */
	__u64 birth_image; /* its parent's at the fork; or 0 */
	__u64 cgroups_id;  /* equal for processes that share all their cgroups; or 0 */
	char comm[COMM_BYTES];
	char parent_comm[COMM_BYTES];
	__u64 vss_pages;
	__u64 peak_pages;
	__u64 rss_pages;
	__u64 anon_pages;
	__u64 swap_pages;
	__u64 mm_id; /* changes at exec */
	__u64 env_end;
	__u64 earlier_image;	  /* the image, before an exec, that had earlier_peak_pages */
	__u32 earlier_peak_pages; /* 0 if none is known */
	__u32 shmem_pages;
	union {
		struct {
			struct usage usage;
			__u32 reader_tid; /* a thread that still has the memory */
			__u32 threads;
			__u32 state; /* task->__state */
			__u32 pad;
		} live;
		struct {
			__u64 time_ns;
			__u64 site_offset;
			__u64 parent_image; /* 0 also if the parent is renamed */
			struct fatal_signal fatal_signal;
			/* These two are used if the final stats never come. */
			__u64 runtime_so_far_ns;
			struct exit_status exit_status;
			__u32 socket_use;
		} exit_event;
	};
	__u16 exe_bytes;
	__u16 cgroup_bytes;
	__u16 site_bytes; /* the faulting file; with SIGNAL_AT_MEMORY_LIMIT, that cgroup's path */
	__u16 args_bytes;
};

/* In a listing, between the live records: a process that waits to be reaped. */
struct zombie_record {
	__u32 kind;
	__u32 ppid;
};

#define BUSY_PERCENT 5 /* of one CPU, since the previous listing */
#define MIN_BUSY_NS 5000000
#define DEADLOCK_NS 9900000000LL /* ten seconds, less the jitter of samples that are ten apart */
#define RECHECK_NS 60000000000LL

enum thread_news {
	THREAD_BUSY = 1 << 0,
	THREAD_STUCK = 1 << 1,	 /* it has waited for one mutex for long: look for a deadlock */
	THREAD_UNWOKEN = 1 << 2, /* it has not run since that wait began */
};

/* In a listing, between the live records: a thread that is busy, or stuck at a mutex. */
struct thread_record {
	__u32 kind;
	__u32 news; /* enum thread_news */
	__u32 pid;
	__u32 tid;
	char name[COMM_BYTES];
	__u64 cpu_ns; /* both since the previous listing */
	__u64 wait_ns;
	__u64 stuck_ns;
};

/* In a listing, in place of a process_record that is unchanged since the previous listing. */
struct idle_record {
	__u32 kind;
	__u32 tgid;
};

/*
 * An image is what one exec has loaded. It has a number, which forked children inherit.
 *
 * Two NUL-terminated names follow: the path that exec was given, and the executable's own name.
 * Then comes the working directory, as a path in a process_record does. The rest of the record is
 * the arguments, as far as they fit.
 */
struct exec_record {
	__u32 kind;
	__u32 folder_bytes;
	__u64 image;
	char parent_comm[COMM_BYTES];
};

/* What is kept of a process's writes, each apart from the other; see stderr.bpf.h. */
enum stream {
	STREAM_STDERR,
	STREAM_ELSEWHERE, /* standard output and log files, which may hold data as well as words */
	STREAMS,
};

/* The bytes from `offset` to the next mark were written within WRITE_MARK_MS of `time_ms`. */
struct write_mark {
	__u32 time_ms; /* both wrap around */
	__u32 offset;
};

/* What a process wrote to one stream. It follows the exit event. */
struct stderr_record {
	__u32 kind;
	__u32 stream;
	struct process_id id;
	__u32 victim_pid; /* not 0 if these are the words of the parent that killed it, which knows
			     it by this PID */
	__u32 mark_count;
	__u64 total;		     /* bytes written since its exec */
	__u64 burst_start;	     /* bytes written before the latest burst of writes */
	__u64 long_start;	     /* bytes written before it got a long_stderr_record's ring */
	char tail[STDERR_BYTES];     /* a ring: byte N is at N % STDERR_BYTES */
	char head[BURST_HEAD_BYTES]; /* the beginning of that burst */
	struct write_mark marks[WRITE_MARKS]; /* a ring */
};

/* In place of a stderr_record, after a burst that was longer than `head`. Only its size tells. */
struct long_stderr_record {
	struct stderr_record record;
	char ring[LONG_BURST_BYTES]; /* byte N is at N % LONG_BURST_BYTES */
};

/* The figures that are final only once the last thread has left the CPU. */
struct final_stats {
	__u32 kind;
	struct exit_status exit_status;
	struct process_id id;
	struct usage usage;
};

/*
 * The latest threads to exit, each at its TID modulo the size: the TID in the lower half, and its
 * process in the upper. Both are the initial namespace's, as in the kernel's log.
 */
#define DEAD_THREADS 1024

struct losses {
	__u64 ring_full;
	__u64 table_full;
	__u64 hook_skipped;  /* the kernel skipped every program that reports an exit */
	__u64 execs;	     /* exec records dropped as the ring filled; this costs no row */
	__u64 last_words;    /* stderr records that were dropped or missed; no row is lost */
	__u64 memory;	     /* exits that were seen only when their memory was gone */
	__u64 thread_stacks; /* of a killed process's further threads, for lack of room */
};

_Static_assert(sizeof(struct process_record) == 304, "no implicit padding");
_Static_assert(sizeof(struct final_stats) == 120, "no implicit padding");
