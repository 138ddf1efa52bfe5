// SPDX-License-Identifier: MIT
#include "procfs/kmsg.h"

#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

#include "base/globs.h"
#include "base/number.h"
#include "base/text.h"

#define NAME "([A-Za-z_][A-Za-z0-9_.]*)"
#define SYMBOL NAME "\\+0x[0-9a-f]+/0x"
#define GROUPS 6

/* The only headlines below the level of a warning begin with these. */
#define LOCKDEP_OUT_OF_ROOM "BUG: MAX_"
#define KMEMLEAK_PREFIX "kmemleak: "

/* A regex, and the numbers of the groups that capture each field. 0 is none. */
struct pattern {
	const char *regex;
	struct {
		int tid, comm, function;
	} in;
};

/* The lines that begin a kernel report. The first that matches wins. */
static const struct headline {
	enum report_kind kind; /* REPORT_KINDS for a line that only looks like one */
	enum report_count counted_in;
	int level; /* or a more urgent one */
	struct pattern pattern;
} headlines[] = {
#define HEADLINE(kind, counted_in, level, regex, ...)   \
	{                                               \
		REPORT_##kind, counted_in, LOG_##level, \
		{                                       \
			regex,                          \
			{                               \
				__VA_ARGS__             \
			}                               \
		}                                       \
	}
	HEADLINE(WARNING, COUNT_WARNINGS, WARNING,
		 "^WARNING: CPU: [0-9]+ PID: ([0-9]+) at( .*)? " SYMBOL, 1, 0, 3),
	HEADLINE(WARNING, COUNT_WARNINGS, WARNING, "^WARNING: CPU: [0-9]+ PID: ([0-9]+) at ", 1, 0,
		 0),
	/* Since Linux 6.19 */
	HEADLINE(WARNING, COUNT_WARNINGS, WARNING,
		 "^WARNING: (.* )?at (" SYMBOL ")?.*, CPU#[0-9]+: (.*)/([0-9]+)$", 5, 4, 3),
	HEADLINE(OOPS, COUNT_OOPSES, WARNING,
		 "^(Oops|Internal error|general protection fault|invalid opcode|divide error|"
		 "stack segment|stack guard page|double fault|int3|Bad pagetable)"
		 ".* \\[#[0-9]+\\][A-Z_ ]*$",
		 0),
	HEADLINE(BUG, COUNT_OOPSES, CRIT,
		 "^[Kk]ernel BUG at .*(:[0-9]+!|debug info unavailable\\])$", 0),
	/* Not reports themselves: these lines come just before an oops. */
	HEADLINE(KINDS, NOT_COUNTED, ERR,
		 "^BUG: (kernel NULL pointer|unable to handle|.*stack guard page was hit)", 0),
	HEADLINE(KASAN, COUNT_WARNINGS, ERR, "^BUG: KASAN: (.* in " SYMBOL ")?", 0, 0, 2),
	HEADLINE(KCSAN, COUNT_WARNINGS, ERR, "^BUG: KCSAN: (.* in " NAME ")?", 0, 0, 2),
	HEADLINE(KFENCE, COUNT_WARNINGS, ERR, "^BUG: KFENCE: (.* in " SYMBOL ")?", 0, 0, 2),
	HEADLINE(KMSAN, NOT_COUNTED, ERR, "^BUG: KMSAN: (.* in " SYMBOL ")?", 0, 0, 2),
	HEADLINE(UBSAN, COUNT_WARNINGS, ERR, "^UBSAN: .* in .*:[0-9]+", 0),
	HEADLINE(LOCKDEP, NOT_COUNTED, WARNING,
		 "^(WARNING: (possible (circular|recursive|irq) lock|inconsistent lock state|"
		 "suspicious RCU usage|bad (unlock balance|contention) detected|held lock freed|"
		 "Nested lock was not taken|lock held when returning|.* still has locks held!$|"
		 "[A-Za-z-]+safe -> .* lock order detected)|\\[ BUG: Invalid wait context|"
		 "WARNING: chain_key collision|INFO: trying to register non-static key)",
		 0),
	HEADLINE(LOCKDEP, NOT_COUNTED, DEBUG,
		 "^" LOCKDEP_OUT_OF_ROOM "(LOCK|STACK_TRACE)[A-Z_]* too low", 0),
	HEADLINE(NETDEV_LEAK, NOT_COUNTED, EMERG,
		 "^unregister_netdevice: waiting for .* to become free", 0),
	HEADLINE(KMEMLEAK, NOT_COUNTED, INFO,
		 "^" KMEMLEAK_PREFIX "[0-9]+ new suspected memory leaks", 0),
	HEADLINE(RCU_STALL, NOT_COUNTED, ERR,
		 "^(rcu: )?INFO: rcu_[a-z_]+ (self-)?detected (expedited )?stall", 0),
	HEADLINE(SOFT_LOCKUP, NOT_COUNTED, EMERG, "^watchdog: BUG: soft lockup - CPU#", 0),
	HEADLINE(HARD_LOCKUP, NOT_COUNTED, EMERG,
		 "^((NMI )?watchdog: )?(CPU[0-9]+: )?Watchdog detected hard LOCKUP", 0),
	HEADLINE(WORKQUEUE_LOCKUP, NOT_COUNTED, EMERG, "^BUG: workqueue lockup - pool", 0),
	HEADLINE(HUNG_TASK, NOT_COUNTED, ERR,
		 "^INFO: task (.*):([0-9]+) blocked (in I/O wait )?for more than [0-9]+ seconds", 2,
		 1, 0),
	HEADLINE(
		OOM_KILL, NOT_COUNTED, ERR,
		"^(Memory cgroup o|O)ut of memory[ a-z_()]*: Killed process ([0-9]+) \\((.*)\\) total-vm:",
		2, 3, 0),
	HEADLINE(BUG, COUNT_WARNINGS, ERR, "^BUG: scheduling while atomic: ", 0),
	/* The second alternative is the report of a corrupt slab cache. */
	HEADLINE(BUG, NOT_COUNTED, ERR, "^BUG(: [A-Za-z]| [^ ]+ \\((Not t|T)ainted.*\\): )", 0),
#undef HEADLINE
};

enum detail {
	BY_PROCESS,
	THREAD,
	INSTRUCTION,
	FRAME,
	LOCK_SITE,
	END,
	DETAILS,
};

static const struct pattern details[DETAILS] = {
	/* Lines that begin with a process's name, which may be anything at all. */
	[BY_PROCESS] = { "^.{1,15}(\\[[0-9]+\\]| \\([0-9]+\\)| invoked oom-killer|"
			 ": page allocation failure|: vmalloc error)",
			 { 0 } },
	[THREAD] = { "^CPU: [0-9]+ (UID: [0-9]+ )?PID: ([0-9]+) Comm: (.*) (Not tainted|Tainted:) ",
		     { 2, 3, 0 } },
	/* x86 has 0033 for user space. */
	[INSTRUCTION] = { "^(RIP: 0010:|pc : )" SYMBOL, { .function = 2 } },
	/* Not frames marked "?", which are left over from earlier calls. */
	[FRAME] = { "^ " SYMBOL, { .function = 1 } },
	[LOCK_SITE] = { ", at: " SYMBOL, { .function = 1 } },
	[END] = { "^---\\[ end trace ", { 0 } },
};

/* Frames of the reporting, locking and sleeping code. The first other frame is blamed. */
static const char ignored_frames[] =
	"dump_* __dump_stack show_stack print_* *ubsan_* *_report bad_page *_err *_bug __might_* "
	"*lockdep* *lock_acquire *lock_release check_* debug_* *spin_*lock* __switch_to* "
	"context_switch *schedule *schedule_* msleep* *mutex_lock* *rwsem_* down down_* __down* "
	"*wait_for_co* *_wait_on_bit* bit_wait* *kmalloc* *kmem_cache_* slab_* ";

/* Functions that warn on their caller's behalf. */
static const char checkers[] = "refcount_warn_saturate __list_*_valid* debug_print_object ";

/* Compiled only once the kernel logs a warning or worse, which in most runs it never does. */
struct kmsg_patterns {
	regex_t headlines[ARRAY_SIZE(headlines)];
	regex_t details[DETAILS];
};

int kmsg_parse_record(char *bytes, struct kmsg_record *record)
{
	char *text = strchr(bytes, ';');
	const char *at = bytes;

	record->priority = number_scan(&at);
	at += *at == ',';
	record->sequence = number_scan(&at);
	if (!text || !known(record->priority) || !known(record->sequence))
		return -EINVAL;
	*strchrnul(text, '\n') = '\0';
	record->text = text + 1;
	return 0;
}

static struct kmsg_patterns *compile_patterns(void)
{
	struct kmsg_patterns *patterns = xcalloc(1, sizeof(*patterns));
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(headlines); i++)
		err |= regcomp(&patterns->headlines[i], headlines[i].pattern.regex, REG_EXTENDED);
	for (size_t i = 0; i < DETAILS; i++)
		err |= regcomp(&patterns->details[i], details[i].regex, REG_EXTENDED);
	if (err)
		out_of_memory();
	return patterns;
}

static void copy_comm(char comm[KMSG_COMM_BYTES], const char *text, int length)
{
	char *kdump;

	snprintf(comm, KMSG_COMM_BYTES, "%.*s", length, text);
	kdump = strstr(comm, " Kdump: loaded");
	if (kdump)
		*kdump = '\0';
	text_unescape(comm);
}

/* If the line matches, `found` is cleared and gets the captured fields. */
static bool match(const regex_t *regex, const struct pattern *pattern, const char *text,
		  struct kernel_report *found)
{
	regmatch_t groups[GROUPS];
	const regmatch_t *tid = &groups[pattern->in.tid], *comm = &groups[pattern->in.comm],
			 *function = &groups[pattern->in.function];

	if (regexec(regex, text, GROUPS, groups, 0))
		return false;
	*found = (struct kernel_report){ .tid = UNKNOWN };
	if (pattern->in.tid)
		found->tid = number_scan(&(const char *){ text + tid->rm_so });
	if (pattern->in.comm)
		copy_comm(found->comm, text + comm->rm_so, comm->rm_eo - comm->rm_so);
	if (pattern->in.function && function->rm_so >= 0)
		snprintf(found->function, sizeof(found->function), "%.*s",
			 (int)kernel_function_length(text + function->rm_so),
			 text + function->rm_so);
	if (globs_match(checkers, found->function))
		*found->function = '\0';
	return true;
}

static bool match_detail(const struct kmsg_parser *parser, enum detail detail, const char *text,
			 struct kernel_report *found)
{
	return match(&parser->patterns->details[detail], &details[detail], text, found);
}

static bool match_headline(const struct kmsg_parser *parser, const struct kmsg_record *record,
			   struct kernel_report *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(headlines); i++) {
		if (record->priority > headlines[i].level ||
		    !match(&parser->patterns->headlines[i], &headlines[i].pattern, record->text,
			   found))
			continue;
		found->kind = headlines[i].kind;
		found->counted_in = headlines[i].counted_in;
		return found->kind != REPORT_KINDS;
	}
	return false;
}

/* A stall's frames are the timer interrupt's, so only the interrupted instruction is of use. */
static bool is_stall(enum report_kind kind)
{
	return kind == REPORT_RCU_STALL || kind == REPORT_SOFT_LOCKUP || kind == REPORT_HARD_LOCKUP;
}

static bool match_function(const struct kmsg_parser *parser, const char *text,
			   struct kernel_report *found)
{
	enum report_kind kind = parser->report.kind;

	if (match_detail(parser, INSTRUCTION, text, found))
		return true;
	if (kind == REPORT_LOCKDEP && match_detail(parser, LOCK_SITE, text, found))
		return true;
	return !is_stall(kind) && match_detail(parser, FRAME, text, found) &&
	       !globs_match(ignored_frames, found->function);
}

/* Returns whether the report has ended. */
static bool add_detail(struct kmsg_parser *parser, const char *text)
{
	struct kernel_report *report = &parser->report, found;

	if (match_detail(parser, THREAD, text, &found)) {
		/* If another thread is named, two reports are being printed at once. */
		if (!known(report->tid) || report->tid == found.tid) {
			report->tid = found.tid;
			memcpy(report->comm, found.comm, sizeof(found.comm));
		}
	} else if (!*report->function && match_function(parser, text, &found)) {
		memcpy(report->function, found.function, sizeof(found.function));
	}
	return match_detail(parser, END, text, &found);
}

static bool is_complete(const struct kernel_report *report)
{
	return report->kind == REPORT_OOM_KILL || report->kind == REPORT_WORKQUEUE_LOCKUP ||
	       report->kind == REPORT_NETDEV_LEAK || report->kind == REPORT_KMEMLEAK ||
	       (*report->comm && *report->function);
}

void kmsg_parser_add(struct kmsg_parser *parser, const struct kmsg_record *record,
		     kernel_report_fn *take, void *context)
{
	struct kernel_report found;
	bool ended = false;

	if (record->priority >
	    (parser->open || text_starts_with(record->text, LOCKDEP_OUT_OF_ROOM) ||
			     text_starts_with(record->text, KMEMLEAK_PREFIX)
		     ? LOG_DEBUG
		     : LOG_WARNING))
		return;
	if (!parser->patterns)
		parser->patterns = compile_patterns();
	if (match_detail(parser, BY_PROCESS, record->text, &found))
		return;
	if (!match_headline(parser, record, &found)) {
		ended = parser->open && add_detail(parser, record->text);
	} else if (found.kind == REPORT_OOPS && parser->awaits_die) {
		parser->awaits_die = false;
	} else {
		kmsg_parser_flush(parser, take, context);
		parser->report = found;
		parser->open = true;
		parser->awaits_die = found.kind == REPORT_BUG && found.counted_in == COUNT_OOPSES;
	}
	if (ended || is_complete(&parser->report))
		kmsg_parser_flush(parser, take, context);
}

void kmsg_parser_flush(struct kmsg_parser *parser, kernel_report_fn *take, void *context)
{
	if (parser->open)
		take(context, &parser->report);
	parser->open = parser->awaits_die = false;
}

void kmsg_parser_free(struct kmsg_parser *parser)
{
	for (size_t i = 0; parser->patterns && i < ARRAY_SIZE(headlines); i++)
		regfree(&parser->patterns->headlines[i]);
	for (size_t i = 0; parser->patterns && i < DETAILS; i++)
		regfree(&parser->patterns->details[i]);
	free(parser->patterns);
}
