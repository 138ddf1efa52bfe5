// SPDX-License-Identifier: MIT
/* Deadlocks, heat, the frames that samples share, and a runtime's frames among the native ones. */
#include "capture.h"

#include "collect/threads/heat.h"
#include "stacks/helper/java.h"
#include "stacks/profile.h"
#include "stacks/python.h"
#include "stacks/splice.h"
#include "stacks/threads.h"

#define THREADS 12
#define OWN_TID(index) ((index) + 1)
#define TID(index) ((index) + 101) /* as seen from outside the process's PID namespace */

static struct thread *add_waiter(struct threads *threads, uint32_t owner)
{
	uint32_t index = (uint32_t)threads->count;
	struct thread *thread = threads_add(
		threads,
		&(struct thread_facts){
			.tid = TID(index),
			.own_tid = OWN_TID(index),
			.state = 1,
			.has_user_stack = true,
			.mutex = { owner, owner, owner ? MUTEX_PLAIN : MUTEX_NONE, true } });

	thread->is_steady = true;
	return thread;
}

/* The other way to find rings: take away each thread that waits for nobody or that nobody waits
 * for. */
static void peel(const uint32_t owners[THREADS], bool in_ring[THREADS])
{
	memset(in_ring, true, THREADS);
	for (int round = 0; round < THREADS; round++) {
		bool awaited[THREADS] = { 0 };

		for (size_t i = 0; i < THREADS; i++)
			if (in_ring[i] && owners[i])
				awaited[owners[i] - 1] = true;
		for (size_t i = 0; i < THREADS; i++)
			in_ring[i] = in_ring[i] && awaited[i] && owners[i];
	}
}

TEST(the_deadlocked_threads_are_those_in_a_ring)
{
	for (int round = 0; round < 2000; round++) {
		struct threads threads = { .is_whole = true };
		uint32_t owners[THREADS];
		bool in_ring[THREADS];

		for (size_t i = 0; i < THREADS; i++)
			add_waiter(&threads,
				   owners[i] = random_below(4)
						       ? OWN_TID((uint32_t)random_below(THREADS))
						       : 0);
		peel(owners, in_ring);
		threads_find_deadlocks(&threads);
		for (size_t i = 0; i < THREADS; i++) {
			assert_int_equal(known(threads.at[i].deadlock_tid), in_ring[i]);
			if (in_ring[i])
				assert_int_equal(threads.at[i].deadlock_tid,
						 threads.at[owners[i] - 1].deadlock_tid);
		}
		threads_free(&threads);
	}
}

TEST(an_owner_is_dead_only_if_no_thread_and_no_process_can_be_it)
{
	struct threads threads = { .is_whole = true };
	struct thread *waiter = add_waiter(&threads, 77);

	assert_true(threads_find_deadlocks(&threads));
	assert_int_equal(waiter->owner_tid, ENDED_OWNER);
	threads.is_whole = false;
	assert_false(threads_find_deadlocks(&threads));
	threads.is_whole = true;
	waiter->facts.mutex.is_private = false;
	assert_false(threads_find_deadlocks(&threads));
	threads_free(&threads);
}

TEST(a_ring_with_a_thread_that_has_run_is_no_deadlock)
{
	struct threads threads = { 0 };

	add_waiter(&threads, OWN_TID(1));
	add_waiter(&threads, OWN_TID(0))->is_steady = false;
	assert_false(threads_find_deadlocks(&threads));
	threads_free(&threads);
}

/* Each digit is a second, with the tenths of a CPU used in it. Returns the last row's Hot_Time. */
static int64_t hot_seconds(const char *seconds, int *begun)
{
	struct heat heat = { 0 };
	struct row row;

	*begun = 0;
	for (int64_t i = 0; seconds[i]; i++) {
		row_clear(&row);
		row.tid = 7;
		row.time_us = (100 + i) * US_PER_S;
		row.interval_us = US_PER_S;
		row.interval_cpu_ns = (seconds[i] - '0') * NS_PER_S / 10;
		if (row.interval_cpu_ns)
			*begun += heat_add(&heat, &row) == HEAT_HAS_BEGUN;
		heat_end_sample(&heat, row.time_us);
	}
	free(heat.threads.at);
	return MAX(row.hot_us, 0) / US_PER_S;
}

TEST(a_thread_is_hot_after_ten_seconds_with_most_of_a_cpu)
{
	int begun;

	assert_int_equal(hot_seconds("999999999", &begun), 0);
	assert_int_equal(hot_seconds("9999999999", &begun), 10);
	assert_int_equal(hot_seconds("44444444444444", &begun), 0);
	assert_int_equal(hot_seconds("99999099999", &begun), 11);
	assert_int_equal(hot_seconds("999990099999", &begun), 0);
	assert_int_equal(hot_seconds("606060606060606", &begun), 0);
	assert_int_equal(hot_seconds("999999999999009999999999", &begun), 10);
	assert_int_equal(begun, 2);
}

#define IN(function, line) function " (app+0x" #line ") app.c:" #line
#define OUTER " | " IN("serve", 20) " | " IN("main", 30)

static void assert_shared(const char *const *cells, size_t count, const char *stack,
			  int64_t samples)
{
	struct shared_stack shared = profile_shared_stack((char *const *)cells, count);

	assert_string_equal(shared.stack, stack);
	assert_int_equal(shared.samples, samples);
	free(shared.stack);
}

TEST(the_shared_frames_are_the_deepest_that_most_samples_have)
{
	const char *const one_function[] = { IN("hash", 1) OUTER, IN("log", 9) OUTER,
					     IN("hash", 2) OUTER, IN("hash", 2) OUTER };
	const char *const many_callees[] = { IN("read", 1) OUTER, IN("parse", 2) OUTER,
					     IN("write", 3) OUTER };
	const char *const stripped[] = { "(app+0x1) | (app+0x50) | (app+0x90)",
					 "(app+0x2) | (app+0x50) | (app+0x90)" };

	assert_shared(one_function, ARRAY_SIZE(one_function), IN("hash", 2) OUTER, 3);
	assert_shared(many_callees, ARRAY_SIZE(many_callees), IN("serve", 20) " | " IN("main", 30),
		      3);
	assert_shared(stripped, ARRAY_SIZE(stripped), "(app+0x50) | (app+0x90)", 2);
}

static void assert_spliced(const char *native, const char *runtime, const char *expected)
{
	char *both = stack_splice(native, runtime);

	assert_string_equal(both, expected);
	free(both);
}

#define EVAL "_PyEval_EvalFrameDefault (python3+0x1)"

TEST(a_runtime_s_frames_take_the_place_of_its_interpreter)
{
	const char *const native = "f (ext.so+0x1) | " EVAL " | g (python3+0x2) | " EVAL
				   " | Py_Main (python3+0x3) | main (app+0x4)";

	assert_spliced(native, "load (python) a.py:2",
		       "f (ext.so+0x1) | load (python) a.py:2 | main (app+0x4)");
	assert_spliced(native, "load (python) a.py:2 | ...",
		       "f (ext.so+0x1) | load (python) a.py:2 | ...");
	assert_spliced("f (ext.so+0x1) | ...", "load (python) a.py:2",
		       "f (ext.so+0x1) | load (python) a.py:2");
	assert_spliced("f (jni.so+0x1) | (0x7f00) | (0x7f10) | call (libjvm.so+0x2)",
		       "Shop.main (java)",
		       "f (jni.so+0x1) | Shop.main (java) | call (libjvm.so+0x2)");
	assert_spliced(native, "", native);
}

TEST(a_line_table_that_is_cut_short_gives_no_line)
{
	static const unsigned char one_line_further[] = { 0x80 | 11 << 3 | 3, 0, 0 };
	struct python_frame frame = { .first_line = 10, .offset = 6, .table_bytes = 3 };

	assert_int_equal(python_line(12, &frame, one_line_further), 11);
	frame.offset = 8;
	assert_int_equal(python_line(12, &frame, one_line_further), 0);
}

static void assert_java(const char *report, int64_t pid, const char *expected)
{
	char *text = xstrdup(report), *frames = java_frames(text, pid);

	assert_string_equal(frames, expected);
	free(frames);
	free(text);
}

TEST(only_the_java_frames_of_that_pid_s_report_are_taken)
{
	const char *const report =
		"#\n# A fatal error\n#  SIGSEGV (0xb) at pc=0x1, pid=42, tid=43\n\nNative frames: (J=compiled)\n"
		"C  [libshop.so+0x1]\nJ 7%  c2 Shop.price(I)I (10 bytes) @ 0x7f10\nj  Shop.main([Ljava/lang/String;)V+3\n"
		"v  ~StubRoutines::call_stub\n\nEnvironment Variables:\nj  SECRET(1)\n";

	assert_java(report, 42, "Shop.price (java) | Shop.main (java)");
	assert_java(report, 4, "");
	assert_java(report + 2, 42, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_deadlocked_threads_are_those_in_a_ring),
		CASE(an_owner_is_dead_only_if_no_thread_and_no_process_can_be_it),
		CASE(a_ring_with_a_thread_that_has_run_is_no_deadlock),
		CASE(a_thread_is_hot_after_ten_seconds_with_most_of_a_cpu),
		CASE(the_shared_frames_are_the_deepest_that_most_samples_have),
		CASE(a_runtime_s_frames_take_the_place_of_its_interpreter),
		CASE(a_line_table_that_is_cut_short_gives_no_line),
		CASE(only_the_java_frames_of_that_pid_s_report_are_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
