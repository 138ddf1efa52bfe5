/* SPDX-License-Identifier: MIT */
/*
 * What a recording has, as a set of bits. A source says what it provides, a rule or a view says
 * what it needs, and `needs & ~has` is the reason for a caveat or for "cannot judge".
 */
#pragma once

#include "base/base.h"

#define BIT(number) (UINT64_C(1) << (number))

/* What a run records. Each has a word in the Measured cell; see measured.c. */
#define HAS_LIVE BIT(0)	     /* a row for each live process at each sample */
#define HAS_EXITS BIT(1)     /* a row for each exit */
#define HAS_CAUSES BIT(2)    /* how each one ended */
#define HAS_TIMES BIT(3)     /* times of birth and death, and the rows that begin and end a run */
#define HAS_CPU BIT(4)	     /* CPU time */
#define HAS_CPU_SPLIT BIT(5) /* divided into user and system time */
#define HAS_RSS BIT(6)
#define HAS_PEAKS BIT(7)   /* each process's highest RSS, and its VSS */
#define HAS_PSS BIT(8)	   /* and the rest of smaps_rollup */
#define HAS_SHARING BIT(9) /* which processes share an address space */
#define HAS_CMDLINE BIT(10)
#define HAS_KTHREADS BIT(11)
#define HAS_STACKS BIT(12)
#define HAS_STDERR BIT(13)
#define HAS_IO BIT(14)
#define HAS_WAIT BIT(15)
#define HAS_SWITCHES BIT(16)
#define HAS_FILES BIT(17)
#define HAS_ZOMBIES BIT(18)
#define HAS_MACHINE BIT(19)    /* a machine row at each sample */
#define HAS_HANGS BIT(20)      /* which threads are in uninterruptible sleep */
#define HAS_TAINT BIT(21)      /* the taint mask, and the kernel's own counts of its errors */
#define HAS_KERNEL_LOG BIT(22) /* a row for each report in it */

/* How it was run. These have words too. */
#define WITH_COMMAND BIT(23)
#define WITH_MAX_AGE BIT(24)
#define ONLY_COMMAND BIT(25) /* the command and its descendants */
#define ONLY_PIDS BIT(26)
#define ONLY_COMM BIT(27)
#define ONLY_USER BIT(28)
#define ONLY_CGROUP BIT(29)
#define ONLY_NAMESPACE BIT(30) /* the recorder's PID namespace, though its /proc shows more */
#define ONLY_SERVICE BIT(31)
#define IN_PID_NAMESPACE BIT(32)     /* as in a container: the machine has other processes too */
#define WITH_APPROXIMATE_CPU BIT(33) /* in its exit rows */
#define WITH_BARE_EXITS BIT(34)	     /* exit rows have no cgroup, executable, killer or fault */
#define WITH_CHANGED_ROWS BIT(35)    /* the reader fills in the other live rows */
#define ONLY_FAILURES BIT(36)	     /* of the exits */
#define WITH_READ_BUDGET BIT(37)
#define HAS_LAST_WORDS BIT(38) /* of some runs of the programs that keep failing */

#define ONLY_FILTERED (ONLY_PIDS | ONLY_COMM | ONLY_USER | ONLY_CGROUP | ONLY_SERVICE)

/* What only reading all of it can tell. A recording has each of these until something is amiss. */
#define HAS_NO_DOWNTIME BIT(39)	   /* the recorder ran for all of the time that was asked for */
#define HAS_START BIT(40)	   /* every run has its start row */
#define HAS_END BIT(41)		   /* and its end row */
#define HAS_WHOLE_ROWS BIT(42)	   /* no file ends in a torn row */
#define HAS_NO_DAMAGE BIT(43)	   /* no zeroes or broken gzip data */
#define HAS_ALL_ROWS BIT(44)	   /* no part or row has been left out */
#define HAS_ALL_EXITS BIT(45)	   /* Lost is 0 */
#define HAS_COMMAND_END BIT(46)	   /* a wrapped command ended before the recording did */
#define HAS_WHOLE_PROC BIT(47)	   /* no run was ONLY_NAMESPACE */
#define HAS_PROCESSES BIT(48)	   /* at least one */
#define HAS_NAMES BIT(49)	   /* the Comm column is not empty */
#define HAS_PARENTS BIT(50)	   /* nor PPID and Parent_Comm */
#define HAS_ALL_TOTALS BIT(51)	   /* the process table had room */
#define HAS_ALL_LOOPS BIT(52)	   /* and so had the loop detector */
#define HAS_HISTORY BIT(53)	   /* some process was followed for long enough to show a leak */
#define HAS_PRIVATE_MEMORY BIT(54) /* of every process that lived that long */
#define HAS_LIVE_PARENTS BIT(55)   /* every live row has a PPID */
#define HAS_SLAB_HISTORY BIT(56)   /* enough readings of Slab_Unreclaimable to show a leak */
#define HAS_WHOLE_LOG BIT(57)	   /* every report of the kernel has its row */
#define HAS_EXACT_CPU BIT(58)	   /* no run was WITH_APPROXIMATE_CPU */
#define HAS_FILTERED_CELLS BIT(59) /* its exit rows have what the reader's filter goes by */
#define HAS_NO_TIMEOUT BIT(60)	   /* --timeout ended no command */
#define HAS_LOG_COUNTS                                                                            \
	BIT(61)			/* a run that a stretch cuts has the row that vouches for its log \
				 */
#define HAS_LAST_SAMPLE BIT(62) /* no stretch ends before its run does */
#define HAS_GOOD_EXITS BIT(63)	/* no run was ONLY_FAILURES */

#define HAS_BY_READING (~UINT64_C(0) << 39)

/* What every rule needs in order to pass: no stretch of time can be missing. */
#define NEEDS_ALL_TIME                                                                     \
	(HAS_TIMES | HAS_START | HAS_END | HAS_WHOLE_ROWS | HAS_NO_DAMAGE | HAS_ALL_ROWS | \
	 HAS_COMMAND_END | HAS_NO_DOWNTIME)

/* A rule about the living also needs to have seen them all, and any other every exit too. */
#define NEEDS_ALL_PROCESSES (NEEDS_ALL_TIME | HAS_WHOLE_PROC | HAS_PROCESSES | HAS_NAMES)
#define NEEDS_WHOLE_RECORDING (NEEDS_ALL_PROCESSES | HAS_EXITS | HAS_ALL_EXITS | HAS_FILTERED_CELLS)

#define NEEDS_FOR_KERNEL \
	(NEEDS_ALL_TIME | HAS_TAINT | HAS_KERNEL_LOG | HAS_WHOLE_LOG | HAS_LOG_COUNTS)

#define MEASURED_BYTES 512

/* The words of the Measured cell, without a NUL. Returns the end. */
char *measured_write(char *out, uint64_t measured);

/* Words of a later release are passed over. */
uint64_t measured_parse(const char *text);
