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
#define HAS_MACHINE BIT(19) /* a machine row at each sample */

/* How it was run. These have words too. */
#define WITH_COMMAND BIT(20)
#define WITH_MAX_AGE BIT(21)
#define ONLY_COMMAND BIT(22) /* the command and its descendants */
#define ONLY_PIDS BIT(23)
#define ONLY_COMM BIT(24)
#define ONLY_USER BIT(25)
#define ONLY_CGROUP BIT(26)
#define ONLY_NAMESPACE BIT(27) /* the recorder's PID namespace, though its /proc shows more */
#define ONLY_SERVICE BIT(28)
#define IN_PID_NAMESPACE BIT(29) /* as in a container: the machine has other processes too */

#define ONLY_FILTERED (ONLY_PIDS | ONLY_COMM | ONLY_USER | ONLY_CGROUP | ONLY_SERVICE)

/* What only reading all of it can tell. A recording has each of these until something is amiss. */
#define HAS_START BIT(32)	   /* every run has its start row */
#define HAS_END BIT(33)		   /* and its end row */
#define HAS_WHOLE_ROWS BIT(34)	   /* no file ends in a torn row */
#define HAS_NO_DAMAGE BIT(35)	   /* no zeroes or broken gzip data */
#define HAS_ALL_ROWS BIT(36)	   /* no part or row has been left out */
#define HAS_ALL_EXITS BIT(37)	   /* Lost is 0 */
#define HAS_COMMAND_END BIT(38)	   /* a wrapped command ended before the recording did */
#define HAS_WHOLE_PROC BIT(39)	   /* no run was ONLY_NAMESPACE */
#define HAS_PROCESSES BIT(40)	   /* at least one */
#define HAS_NAMES BIT(41)	   /* the Comm column is not empty */
#define HAS_PARENTS BIT(42)	   /* nor PPID and Parent_Comm */
#define HAS_ALL_TOTALS BIT(43)	   /* the process table had room */
#define HAS_ALL_LOOPS BIT(44)	   /* and so had the loop detector */
#define HAS_HISTORY BIT(45)	   /* some process was followed for long enough to show a leak */
#define HAS_PRIVATE_MEMORY BIT(46) /* of every process that lived that long */
#define HAS_LIVE_PARENTS BIT(47)   /* every live row has a PPID */
#define HAS_SLAB_HISTORY BIT(48)   /* enough readings of Slab_Unreclaimable to show a leak */

#define HAS_BY_READING (~UINT64_C(0) << 32)

/* What every rule needs in order to pass: nothing can have happened unseen. */
#define NEEDS_WHOLE_RECORDING                                                              \
	(HAS_TIMES | HAS_EXITS | HAS_START | HAS_END | HAS_WHOLE_ROWS | HAS_NO_DAMAGE |    \
	 HAS_ALL_ROWS | HAS_ALL_EXITS | HAS_COMMAND_END | HAS_WHOLE_PROC | HAS_PROCESSES | \
	 HAS_NAMES)

#define MEASURED_BYTES 384

/* The words of the Measured cell, without a NUL. Returns the end. */
char *measured_write(char *out, uint64_t measured);

/* Words of a later release are passed over. */
uint64_t measured_parse(const char *text);
