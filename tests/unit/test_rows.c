// SPDX-License-Identifier: MIT
/* From a kernel record to a line of CSV. */
#include "unit.h"

#include <signal.h>

#include "collect/bpf/sharing.h"
#include "csv/write/writer.h"
#include "model/columns.h"

static void assert_written(const struct row *row, size_t count, const char *expected)
{
	struct buffer line = { 0 };

	csv_write_row(&line, row, count);
	assert_string_equal(buffer_string(&line), expected);
	buffer_free(&line);
}

TEST(the_column_table_covers_the_row)
{
	bool seen[offsetof(struct row, derived) / sizeof(int64_t)] = { 0 };

	assert_int_equal(ARRAY_SIZE(seen), column_count);
	for (size_t i = 0; i < column_count; i++) {
		assert_false(seen[columns[i].offset / sizeof(int64_t)]);
		seen[columns[i].offset / sizeof(int64_t)] = true;
	}
}

TEST(what_was_not_measured_is_empty)
{
	struct row row;

	row_clear(&row);
	row.comm = "a,\"b\"";
	row.memory.swap = 0;
	row.process_time_us = 20633;
	row.kind = ROW_EXIT;
	assert_written(&row, DEFAULT_COLUMNS, ",,,\"a,\"\"b\"\"\",,,,,,,,,,,,,,,,,,0,,,2.0633,\n");
	row.kind = ROW_LIVE;
	row.comm = "@x";
	assert_written(&row, DEFAULT_COLUMNS, ",,,\\x40x,,,,,,,,,,,,,,,,,,0,,,2,\n");
}

TEST(all_words_of_measured_fit_and_are_read_back)
{
	char text[MEASURED_BYTES];
	uint64_t all;

	*measured_write(text, ~UINT64_C(0)) = '\0';
	all = measured_parse(text);
	assert_int_equal(all, BIT(MEASURED_BITS) - 1);
	for (int bit = 0; bit < 64; bit++) {
		uint64_t measured = BIT(bit) | (BIT(bit) == WITH_CHANGED_ROWS ? HAS_LIVE : 0) |
				    (BIT(bit) == ONLY_FAILURES ? HAS_EXITS : 0);

		*measured_write(text, measured) = '\0';
		assert_int_equal(measured_parse(text), measured & all);
	}
	*measured_write(text, HAS_LIVE | WITH_CHANGED_ROWS | HAS_EXITS | ONLY_FAILURES) = '\0';
	assert_string_equal(text, "live exits changed only-failures");
	assert_int_equal(measured_parse("changed only-failures"), measured_parse(text));
	assert_int_equal(measured_parse("live\u00a0rss"), HAS_LIVE | HAS_RSS);
	assert_int_equal(measured_parse("later  CPU exit exits"), HAS_CPU | HAS_EXITS);
}

static void list_process(struct buffer *listing, __u32 pid, __u64 mm_id, __u64 start_ns,
			 __u32 flags)
{
	const struct process_record record = {
		.flags = RECORD_HAS_MM | flags, .id.start_ns = start_ns, .pid = pid, .mm_id = mm_id
	};

	buffer_append(listing, &record, sizeof(record));
}

TEST(the_oldest_user_owns_a_shared_address_space)
{
	const int64_t expected[] = { 900, UNKNOWN, UNKNOWN, 900 };
	struct buffer listing = { 0 };
	struct process_record record;
	struct mm_owner *owners;
	size_t at = 0;

	list_process(&listing, 5, 0xa000, 30, RECORD_MM_HAS_OTHER_USERS);
	list_process(&listing, 6, 0xb000, 10, RECORD_MM_HAS_OTHER_USERS);
	list_process(&listing, 900, 0xa000, 20, 0);
	list_process(&listing, 901, 0xa000, 40, 0);
	owners = mm_owners_find(&listing);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		assert_non_null(decode_next(&listing, &at, &record));
		assert_int_equal(mm_owner_of(owners, &record), expected[i]);
	}
	mm_owners_free(owners);
	buffer_free(&listing);
}

TEST(every_signal_has_a_name_of_its_own)
{
	assert_string_equal(signal_name(SIGSEGV), "SIGSEGV");
	assert_string_equal(signal_name(37), "SIGRTMIN+3");
	for (int signal = 1; signal <= 64; signal++)
		assert_int_equal(signal_number(signal_name(signal)), signal);
}

TEST(cpu_time_is_split_by_the_ticks_and_never_falls)
{
	struct cputime time = { .runtime_ns = 1000 };

	assert_int_equal(cputime_split(&time).user_ns, 1000);
	time.ticked = (struct cpu_split){ 1, 3 };
	assert_int_equal(cputime_split(&time).system_ns, 750);
	time = (struct cputime){ 0 };
	for (int i = 0; i < 5000; i++) {
		struct cpu_split split;

		time.runtime_ns += (int64_t)random_below(1U << 31) * 1000;
		time.ticked.user_ns += (int64_t)random_below(1U << 31) * (i / 100 % 2);
		time.ticked.system_ns += (int64_t)random_below(1U << 31);
		split = cputime_split(&time);
		assert_int_equal(cpu_split_total(split), time.runtime_ns);
		assert_true(split.user_ns >= time.shown.user_ns);
		assert_true(split.system_ns >= time.shown.system_ns);
		time.shown = split;
	}
}

TEST(an_exit_is_decoded)
{
	static struct decoder decoder = { .page_kb = 16 };
	struct process_record record = {
		.flags = RECORD_HAS_MM | RECORD_HAS_COUNTERS | RECORD_EXE_DELETED,
		.rss_pages = 3,
		.exit_event = { .site_offset = 0x1a2b,
				.fatal_signal = { .signal = SIGSEGV, .flags = SIGNAL_FAULT } },
		.exe_bytes = 6,
		.cgroup_bytes = 1,
		.site_bytes = 5,
	};
	struct final_stats stats = { .exit_status.wait_status = SIGSEGV | 0x80 };
	const char *text = "x\0bin\0\0a.so";
	struct process process;

	decode_exit(&decoder, &record, text, &stats, &process);
	assert_string_equal(process.row.exe, "/bin/x (deleted)");
	assert_string_equal(process.row.cgroup, "/");
	assert_string_equal(process.row.fault_site, "a.so+0x1a2b");
	assert_null(process.row.fault_addr);
	assert_int_equal(process.row.memory.rss, 48);
	assert_int_equal(process.row.cause, CAUSE_FAULT);
	assert_int_equal(process.row.core, 1);

	stats = (struct final_stats){ .exit_status = { SIGKILL, .oom_victim = true } };
	decode_exit(&decoder, &record, text, &stats, &process);
	assert_int_equal(process.row.cause, CAUSE_OOM);
	assert_null(process.row.fault_site);

	record.flags = 0;
	record.exit_event.fatal_signal =
		(struct fatal_signal){ .signal = SIGKILL, .flags = SIGNAL_SENT, .sender_pid = 7 };
	decode_exit(&decoder, &record, text, &stats, &process);
	assert_int_equal(process.row.cause, CAUSE_SIGNAL);
	assert_int_equal(process.row.killer_pid, 7);
	assert_false(known(process.row.memory.rss));
}

TEST(an_exit_without_final_stats_claims_no_more_than_it_knows)
{
	static struct decoder decoder;
	struct process_record record = { .exit_event.exit_status.wait_status = 7 << 8 };
	const struct final_stats gone = { .kind = RECORD_NO_FINAL_STATS };
	struct cpu_split written = { 0 };
	struct process process;

	decode_exit(&decoder, &record, "", &gone, &process);
	cputime_fill_row(process.cputime, &written, &process.row);
	assert_int_equal(process.row.exit_code, 7);
	assert_false(known(process.row.process_time_us) || known(process.row.minor_faults));

	record.exit_event.runtime_so_far_ns = 5000;
	decode_exit(&decoder, &record, "", &gone, &process);
	cputime_fill_row(process.cputime, &written, &process.row);
	assert_int_equal(process.row.runtime_ns, 5000);
	assert_false(known(process.row.user_ns));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_column_table_covers_the_row),
		CASE(what_was_not_measured_is_empty),
		CASE(all_words_of_measured_fit_and_are_read_back),
		CASE(the_oldest_user_owns_a_shared_address_space),
		CASE(every_signal_has_a_name_of_its_own),
		CASE(cpu_time_is_split_by_the_ticks_and_never_falls),
		CASE(an_exit_is_decoded),
		CASE(an_exit_without_final_stats_claims_no_more_than_it_knows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
