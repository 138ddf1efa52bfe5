// SPDX-License-Identifier: MIT
/* The kernel's reports in its log. Each line here is a level, a semicolon, and the text. */
#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "model/kernel_report.h"
#include "unit.h"

#define WHO "4;CPU: 1 PID: 75 Comm: test Tainted: G    B D W          6.1.195 #1 \n"
#define TRACE "4;Call Trace:\n4; <TASK>\n4; dump_stack_lvl+0x4c/0x5f\n4; ? stale+0x1/0x2\n"
#define END "4;---[ end trace 0000000000000000 ]---\n"

static void describe(void *context, const struct kernel_report *report)
{
	char message[KERNEL_MESSAGE_BYTES];

	kernel_message_write(message, report->kind, report->function);
	assert_int_equal(kernel_message_kind(message), report->kind);
	buffer_printf(context, "%s: %s %" PRId64 ". ", message, report->comm, MAX(report->tid, -1));
}

static void assert_reports(const char *log, const char *expected)
{
	struct kmsg_parser parser = { 0 };
	struct buffer found = { 0 };

	for (const char *line = log; *line; line = strchr(line, '\n') + 1) {
		int level = (int)strcspn(line, ";");
		struct kmsg_record record;
		char bytes[512];

		snprintf(bytes, sizeof(bytes), "%.*s,7,123,-%.*s\n SUBSYSTEM=x\n", level, line,
			 (int)strcspn(line + level, "\n"), line + level);
		assert_int_equal(kmsg_parse_record(bytes, &record), 0);
		kmsg_parser_add(&parser, &record, describe, &found);
	}
	kmsg_parser_flush(&parser, describe, &found);
	assert_string_equal(buffer_string(&found), expected);
	buffer_free(&found);
	kmsg_parser_free(&parser);
}

TEST(a_warning_in_each_of_its_forms)
{
	assert_reports(
		"4;WARNING: CPU: 1 PID: 75 at fs/a.c:10 do_thing.isra.0+0x19/0x190 [mod]\n" WHO END,
		"WARNING in do_thing: test 75. ");
	assert_reports("4;WARNING: CPU: 1 PID: 75 at do_thing+0x19/0x190\n" WHO,
		       "WARNING in do_thing: test 75. ");
	assert_reports(
		"4;WARNING: [!ok] fs/a.c:10 at do_thing+0x19/0x190 [mod], CPU#1: kworker/1:2/75\n" WHO,
		"WARNING in do_thing: kworker/1:2 75. ");
	assert_reports("4;WARNING: CPU: 1 PID: 75 at fs/a.c:10 0xffffffff81000010\n" WHO
		       "4;RIP: 0010:0xffffffff81000010\n" END,
		       "WARNING: test 75. ");
}

TEST(reports_without_the_usual_form_or_level)
{
	assert_reports("3;INFO: trying to register non-static key.\n" WHO, "lockdep: test 75. ");
	assert_reports("7;BUG: MAX_LOCKDEP_CHAIN_HLOCKS too low!\n" WHO, "lockdep: test 75. ");
	assert_reports("4;WARNING: chain_key collision\n" WHO, "lockdep: test 75. ");
	assert_reports("0;unregister_netdevice: waiting for lo to become free. Usage count = 2\n"
		       "6;kmemleak: 2 new suspected memory leaks (see /sys/kernel/debug/kmemleak)\n"
		       "6;kmemleak: Automatic memory scanning thread started\n"
		       "14;kmemleak: 2 new suspected memory leaks\n",
		       "netdev leak:  -1. kmemleak:  -1. ");
}

TEST(a_checker_warns_for_its_caller)
{
	assert_reports(
		"4;WARNING: CPU: 1 PID: 75 at lib/refcount.c:25 refcount_warn_saturate+0x1/0x2\n" WHO
		"4;RIP: 0010:refcount_warn_saturate+0x1/0x2\n" TRACE "4; get_thing+0x1/0x2\n" END,
		"WARNING in get_thing: test 75. ");
}

TEST(an_oops_is_one_report_though_it_has_two_headlines)
{
	assert_reports(
		"1;BUG: kernel NULL pointer dereference, address: 0000000000000000\n"
		"4;Oops: Oops: 0002 [#1] PREEMPT SMP NOPTI\n"
		"4;CPU: 0 UID: 0 PID: 223 Comm: a b\\x0a Kdump: loaded Not tainted 6.12.0 #1\n"
		"4;RIP: 0010:first+0x75/0x190 [mod]\n" END "4;RIP: 0010:earlier+0x1/0x2\n",
		"oops in first: a b\n 223. ");
	assert_reports(
		"2;kernel BUG at fs/a.c:14!\n0;Internal error: Oops - BUG: 00000000f2000800 [#2] SMP\n" WHO
		"4;pc : do_thing+0xa0/0x1e0 [mod]\n" END,
		"BUG in do_thing: test 75. ");
	assert_reports(
		"4;general protection fault, probably for non-canonical address 0xdead: 0000 [#3] SMP\n" WHO
		"4;RIP: 0010:0x0\n" TRACE "4; caller+0x1/0x2\n",
		"oops in caller: test 75. ");
}

TEST(sanitizers_and_checks_of_locking)
{
	assert_reports("3;BUG: KASAN: slab-out-of-bounds in overflow+0x43/0x58\n" WHO,
		       "KASAN in overflow: test 75. ");
	assert_reports(
		"3;BUG: KFENCE: invalid free in free_it+0xbe/0xdc\\x0a\n4; other+0x1/0x2\n" WHO,
		"KFENCE in free_it: test 75. ");
	assert_reports("3;BUG: KCSAN: data-race in reader / writer\n" WHO,
		       "KCSAN in reader: test 75. ");
	assert_reports("3;UBSAN: array-index-out-of-bounds in drivers/a.c:349:16\n" WHO TRACE
		       "4; __ubsan_handle_out_of_bounds+0x60/0x69\n4; index_it+0x16b/0x1dd\n",
		       "UBSAN in index_it: test 75. ");
	assert_reports("4;WARNING: possible circular locking dependency detected\n"
		       "4;ffffffffa0002188 (a){+.+.}-{3:3}, at: take_both+0x19/0x2b [m]\n" WHO,
		       "lockdep in take_both: test 75. ");
	assert_reports(
		"3;BUG: sleeping function called from invalid context at include/linux/sched/mm.h:274\n" WHO
			TRACE
		"4; __might_resched+0x2c4/0x2ef\n4; kmalloc_trace+0x1f/0x53\n4; culprit+0x2e/0x42 [m]\n",
		"BUG in culprit: test 75. ");
}

TEST(stalls_hangs_and_oom_kills)
{
	assert_reports("0;watchdog: BUG: soft lockup - CPU#1 stuck for 6s! [test:75]\n" WHO
		       "4;RIP: 0010:spin+0x1/0x2\n",
		       "soft lockup in spin: test 75. ");
	assert_reports("3;rcu: INFO: rcu_sched self-detected stall on CPU\n" WHO TRACE
		       "4; rcu_sched_clock_irq+0x1/0x2\n4;RIP: 0010:spin+0x1/0x2\n",
		       "RCU stall in spin: test 75. ");
	assert_reports(
		"0;BUG: workqueue lockup - pool cpus=1 node=0 flags=0x0 nice=0 stuck for 40s!\n" WHO,
		"workqueue lockup:  -1. ");
	assert_reports(
		"3;INFO: task jbd2/vda:1:50 blocked for more than 3 seconds.\n6;Call Trace:\n"
		"6; __schedule+0x7ce/0x831\n6; schedule_preempt_disabled+0x1/0x2\n"
		"6; __mutex_lock.constprop.0+0x1/0x2\n6; commit+0xbe/0xdc\n",
		"hung task in commit: jbd2/vda:1 50. ");
	assert_reports(
		"4;test invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0\n" WHO TRACE
		"3;Memory cgroup out of memory: Killed process 80 (hog (1)) total-vm:9kB, anon-rss:8kB\n",
		"OOM kill: hog (1) 80. ");
}

TEST(two_reports_at_once_keep_their_own_threads)
{
	assert_reports("4;WARNING: CPU: 1 PID: 75 at a.c:1 one+0x1/0x2\n"
		       "4;WARNING: CPU: 0 PID: 76 at a.c:2 two+0x1/0x2\n" WHO
		       "4;CPU: 0 PID: 76 Comm: other Not tainted 6.1.0 #1\n",
		       "WARNING in one:  75. WARNING in two: other 76. ");
}

TEST(neither_user_space_nor_a_name_can_make_a_report)
{
	assert_reports("12;WARNING: CPU: 1 PID: 75 at a.c:1 one+0x1/0x2\n"
		       "8;Oops: 0002 [#1] SMP\n"
		       "6;Oops: 0002 [#1][343]: segfault at 10 ip 0000000000401000\n"
		       "6;kernel BUG at x[342]: segfault at 10 in a.c:1!\n"
		       "4;Oops: 0002 [#1] invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0\n"
		       "4;BUG: KASAN: a b: page allocation failure: order:4\n"
		       "3;BUG: bad thing[12]: something of its own\n"
		       "4;WARNING: CPU: 1 (12): /proc/12/oom_adj is deprecated\n"
		       "4;WARNING: the mand mount option is being deprecated\n" WHO TRACE END,
		       "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_warning_in_each_of_its_forms),
		CASE(reports_without_the_usual_form_or_level),
		CASE(a_checker_warns_for_its_caller),
		CASE(an_oops_is_one_report_though_it_has_two_headlines),
		CASE(sanitizers_and_checks_of_locking),
		CASE(stalls_hangs_and_oom_kills),
		CASE(two_reports_at_once_keep_their_own_threads),
		CASE(neither_user_space_nor_a_name_can_make_a_report),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
