/* SPDX-License-Identifier: MIT */
/* The options that say what to collect. A command sets them, and the back ends read them too. */
#pragma once

#include "model/filter.h"
#include "record.h"

enum name_source {
	NAME_COMM,
	NAME_ARGV0,
};

/* A command that the recorder runs. */
struct command_tree {
	pid_t pid; /* or 0 */
	int64_t forked_ns;
	bool only; /* record nothing but the command and its descendants */
};

struct memory_policy {
	bool no_smaps;	    /* rows get only the kernel's page counters */
	bool single_look;   /* there is only one sample */
	int64_t max_age_ns; /* UNKNOWN without --max-age */
	int64_t budget_ppm; /* of one CPU; 0 for no limit */
};

struct collector_config {
	int backend; /* enum backend_choice */
	int name;    /* enum name_source */
	int64_t interval_ns;
	struct memory_policy memory;
	struct filter filter;
	struct command_tree command;
	bool activity;	/* I/O, waiting, context switches, open files, zombies, hangs and busy
			   threads */
	bool resources; /* with `activity`: the machine, cgroups, disks, file systems and interfaces
			 */
	bool keep_unreadable; /* a row even for a process whose memory may not be read */
	bool skips_idle;      /* a sleeping process's previous record may be reused for a while */
	bool cmdline;
	bool stacks;
	bool looks;	   /* with `stacks`: also those of hot, deadlocked and hung threads */
	bool traces_leaks; /* with `looks`: see collector_trace_leak() */
	enum last_words last_words;
	bool kthreads;
	bool no_exits;
	bool debug;
};
