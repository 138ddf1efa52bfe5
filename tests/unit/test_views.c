// SPDX-License-Identifier: MIT
/* Every view, from one fake source. */
#include <signal.h>

#include "capture.h"
#include "commands/check/verdicts.h"
#include "commands/export/trace.h"
#include "commands/mem/print.h"
#include "commands/record/metrics_file.h"
#include "commands/record/summary_text.h"
#include "commands/report/print.h"
#include "commands/top/draw.h"
#include "fake_fixture.h"

static const struct filter no_filter;
static const char *cc1 = "cc1";
static const struct filter only_cc1 = { .comms = { &cc1, 1 } };

/* Ten seconds of a compiler at half a CPU, a leak of 2 MB a second, and a crash loop. */
static void play_trouble(void)
{
	for (int64_t second = 1; second <= 10; second++, fake_next_sample(fake)) {
		fake_live(fake, 7, "cc1", 9000 + 500 * second, 60);
		fake_live(fake, 8, "<leaky>", 0, 10 + 2 * second);
		fake_exit(fake, 200 + second, "worker", 20, 3, KILLED_BY(SIGSEGV))->fault_site =
			"libfoo.so+0x10";
	}
	fake->sample--;
	fake_mark(fake, ROW_END);
}

enum form {
	TEXT,
	JSON,
	PAGE,
};

static const char *show(enum form form, const struct filter *filter)
{
	struct report *report = fake_report(fake, filter);

	if (form == PAGE)
		report_html(report, "title", UNKNOWN, capture_begin());
	else
		(form == TEXT ? report_text : report_json)(report, UNKNOWN, capture_begin());
	report_free(report);
	return capture_end();
}

TEST(the_text_report)
{
	play_trouble();
	assert_string_equal(
		show(TEXT, NULL),
		"Crash loops\n"
		"  worker: 10 runs in 9.2 s, SIGSEGV at libfoo.so+0x10, restarted by init (1), still going\n"
		"    every 1.0 s from 00:00:00; each run lives 250 ms; 200 ms of CPU in all\n"
		"Leaks\n"
		"  <leaky>: grows by 2.0 MB/s, but so far for only 8.0 s: it may be a warm-up\n"
		"    PID 8 went from 14.0 MB to 30.0 MB of its own memory in 8.0 s, until 00:00:10\n"
		"\n"
		"PROGRAM  PROCS     CPU    USER  SYSTEM  PEAK RSS  PEAK PSS  PEAK USS\n"
		"cc1          1   4.5 s   3.4 s   1.1 s   60.0 MB   60.0 MB   60.0 MB\n"
		"worker      10  200 ms  150 ms   50 ms    3.0 MB         -         -\n"
		"<leaky>      1     0 s     0 s     0 s   30.0 MB   30.0 MB   30.0 MB\n"
		"In all, 4.7 s of CPU (3.5 s user, 1.2 s system); total PSS peaked at 90.0 MB at 00:00:10.\n"
		"\n"
		"10 samples and 10 exits in 10 s, from 2026-01-01 00:00:00 +0000, on Linux 6.1.0.\n"
		"The recording is complete: no exit lost, no gap.\n");
}

TEST(the_json_report)
{
	const char *json;

	play_trouble();
	json = show(JSON, NULL);
	assert_holds(json,
		     "\"samples\": 10,*\"lost\": 0,*\"caveats\": \\[],*\"cpu_seconds\": 4.7000");
	assert_holds(
		json,
		"\"comm\":\"worker\",\"program\":\"worker\",*\"service\":null,\"kind\":\"crash\","
		"\"exits\":10,*\"endings\":\\[{\"count\":10,*\"period_seconds\":1.0");
	assert_holds(json, "\"comm\":\"\\\\u003cleaky>\",*\"pid\":8,\"kb_per_second\":2048.000");
	assert_holds(
		json,
		"{\"comm\":\"worker\",\"processes\":10,\"exits\":10,\"crashes\":10,\"cpu_seconds\":0.200000000,\"user_seconds\":0.150000000,\"system_seconds\":0.050000000,\"peak_rss_kb\":3072,\"peak_pss_kb\":null,\"peak_uss_kb\":null,\"wait_seconds\":null,\"read_bytes\":null,*}");
}

TEST(the_page)
{
	const char *page;

	play_trouble();
	page = show(PAGE, NULL);
	assert_holds(page, "card bad*worker: 10 runs*card warn*&#60;leaky&#62;: grows");
	assert_lacks(page, "<leaky");
	/* 500 ms and 61,440 kB, in base 36 */
	assert_holds(page, "\\[\"cc1\",null,null,\"*,1beo,1beo,1;1,apsw;1,apsw;");
	assert_holds(page, "Peak USS</button><tbody>\n<tr><td>cc1*\"4500000000\">4.5 s");
}

TEST(every_form_names_its_filter)
{
	play_trouble();
	for (enum form form = TEXT; form <= PAGE; form++)
		assert_holds(show(form, &only_cc1), "Filtered by --comm cc1");
	assert_lacks(show(PAGE, &only_cc1), "card good");
	assert_holds(show(TEXT, &only_cc1),
		     "found among the processes that the filter lets through");
	fake->source.sample.measured |= ONLY_CGROUP;
	for (enum form form = TEXT; form <= PAGE; form++)
		assert_holds(show(form, NULL), "Recorded with the filter --cgroup");
}

TEST(good_news_is_green_only_if_crashes_could_be_seen)
{
	fake_live(fake, 7, "app", 0, 1);
	fake_mark(fake, ROW_END);
	assert_holds(show(PAGE, NULL), "card good*No crashes*too short to show a leak");
	fake->source.sample.measured &= ~(HAS_EXITS | HAS_CAUSES);
	assert_lacks(show(PAGE, NULL), "card good");
	assert_holds(show(PAGE, NULL), "lacks</h2>*cannot show crashes");
	assert_holds(show(JSON, NULL), "\"exits\":null,\"crashes\":null");
}

TEST(a_table_is_padded_by_display_width)
{
	fake_live(fake, 100, "编译程序", 20, 1);
	fake_live(fake, 101, "compiler", 10, 1);
	assert_holds(show(TEXT, NULL), "\n编译程序      1  20 ms*\ncompiler      1  10 ms");
}

TEST(the_verdicts)
{
	const struct rule rules[] = { { .type = rule_type_named("no-oom") },
				      { .type = rule_type_named("no-leaks") },
				      { rule_type_named("max-cpu"), "#=1", "#",
					.limit = NS_PER_S } };
	struct result results[ARRAY_SIZE(rules)];
	struct report *report;

	play_trouble();
	report = fake_report_for_rules(fake);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		const struct verdict verdict =
			rule_judge(&rules[i], &(struct check_input){ .report = report });

		results[i] = (struct result){ .rule = &rules[i] };
		result_add(&results[i], report, &verdict, NULL);
	}
	results_ktap(results, 3, capture_begin());
	assert_holds(capture_end(), "1..3\nok 1 no-oom\n# no-leaks: <leaky>*\nnot ok 2 no-leaks\n"
				    "*not ok 3 max-cpu \\\\x23=1 # ERROR cannot judge\n");
	results_junit(results, 3, capture_begin());
	assert_holds(capture_end(),
		     "tests=\"3\" failures=\"1\" errors=\"1\"*<failure message=\"&#60;l");
	results_json(results, 3, capture_begin());
	assert_holds(capture_end(),
		     "\"passed\": false*\"pass\"*\"fail\"*\"unknown\"*no process matc");
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		words_free(&results[i].lines);
	report_free(report);
}

TEST(the_trace)
{
	const char *trace;

	play_trouble();
	assert_int_equal(trace_write(fake_source(fake), &no_filter, capture_begin()), 0);
	trace = capture_end();
	assert_holds(trace, "\"worker\",\"ph\":\"X\",\"pid\":2,\"tid\":1000001,\"ts\":9500000,"
			    "\"cat\":\"process\",\"dur\":250000,\"args\":{\"pid\":210,");
	assert_holds(trace, "\"worker: SIGSEGV at libfoo.so+0x10\",\"ph\":\"i\"");
	assert_holds(trace, "\"CPU of cc1\",\"ph\":\"C\",\"pid\":1,\"tid\":0,\"ts\":1000000,"
			    "\"args\":{\"percent\":50.0}");
	assert_holds(trace,
		     "\"cc1\",\"ph\":\"X\",\"pid\":3,*\"cpu_seconds\":4.5*\"peak_pss_kb\":61440}");
	assert_lacks(trace, "1000002");
}

TEST(a_life_takes_the_lane_that_fell_free_last)
{
	int64_t ends[2000] = { 0 }, now = 0;
	struct lanes lanes = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++, now += (int64_t)random_below(2)) {
		int64_t from = now - (int64_t)random_below(100);
		size_t best = lanes.count;

		for (size_t lane = 0; lane < lanes.count; lane++)
			if (ends[lane] < from && (best == lanes.count || ends[lane] > ends[best]))
				best = lane;
		assert_int_equal(lanes_take(&lanes, from, now), best);
		ends[best] = now;
	}
	lanes_free(&lanes);
}

/* The summary first. */
static const char *show_recorder(bool with_metrics)
{
	const struct command_result result = { .wait_status = 3 << 8, .wall_ns = NS_PER_S };
	struct summary summary;
	struct metrics metrics;
	FILE *out = capture_begin();
	struct feed feed;

	feed_init(&feed, fake_source(fake));
	summary_attach(&summary, &feed, SUMMARY_FINDINGS);
	metrics_attach(&metrics, &feed, &summary);
	assert_int_equal(feed_run(&feed), 0);
	findings_finish(&summary.findings);
	summary.elapsed_ns = 9 * NS_PER_S;
	if (with_metrics) {
		metrics_print(&metrics, out);
	} else {
		fprintf(out, "%s\n", summary_progress(&summary, 12).text);
		summary_print(&summary,
			      &(struct summary_file){ .path = "out.csv", .filter = &only_cc1 },
			      out);
		summary_print_command(&summary, &result, out);
	}
	metrics_free(&metrics);
	summary_free(&summary);
	feed_free(&feed);
	return capture_end();
}

TEST(the_summary)
{
	fake->source.sample.measured |= WITH_COMMAND | ONLY_COMMAND;
	play_trouble();
	assert_holds(
		show_recorder(false),
		"sample 10 of 12: 2 processes, 10 exits, 10 crashes\n"
		"Recorded 10 samples in 9.0 s to out.csv: 10 exits, 10 crashes, 0 lost.\n"
		"Filtered by --comm cc1.\nCrash loops:\n  worker: 10 runs*\nLeaks:\n  <leaky>*\n"
		"Left running:\n  <leaky> (8) outlived the command\n  cc1 (7) outlived the command\n"
		"The CSV has no full recording beside it*\nCost*\n"
		"The command exited with 3 after 1.0 s: 4.7 s of CPU, 12 processes, "
		"a sampled peak PSS of 90.0 MB.\n");
	fake->rows[fake->count - 1].end_reason = END_NUM_SAMPLES;
	assert_holds(show_recorder(false), "ended before its command did");
	assert_lacks(show_recorder(false), "Left running");
}

TEST(the_metrics)
{
	const char *metrics;

	play_trouble();
	fake->rows[3].cause = UNKNOWN;
	metrics = show_recorder(true);
	assert_holds(metrics, "counter\ngossip_cpu_seconds_total{comm=\"cc1\"} 4.500000000\n");
	assert_holds(metrics, "gauge\ngossip_processes{comm=\"cc1\"} 1\n*{comm=\"worker\"} 0\n");
	assert_holds(metrics, "gossip_pss_bytes{comm=\"<leaky>\"} 31457280\n");
	assert_holds(metrics, "\"worker\",cause=\"fault\"} 9\n*\"worker\",cause=\"unknown\"} 1\n");
	assert_holds(metrics, "gossip_crash_loop_runs_total{comm=\"worker\"} 10\n");
	assert_holds(metrics,
		     "gossip_program_crash_loop_runs_total{program=\"worker\",service=\"\"} 10\n");
	assert_holds(metrics, "gossip_last_sample_timestamp_seconds 1767225610.000000\n");
	fake->source.sample.measured &= ~(HAS_PSS | HAS_EXITS | HAS_CAUSES);
	metrics = show_recorder(true);
	assert_lacks(metrics, "\ngossip_pss");
	assert_lacks(metrics, "gossip_crash");
}

TEST(the_metrics_keep_few_names_but_make_room_for_a_crash)
{
	const char *metrics;

	for (int64_t pid = 100; pid < 100 + METRICS_PROGRAMS + 7; pid++)
		fake_exit(fake, pid, fake_text(fake, "p%d", (int)pid), 1, 1, 0);
	fake_exit(fake, 999, "late", 1, 1, KILLED_BY(SIGABRT));
	metrics = show_recorder(true);
	assert_holds(metrics, "{comm=\"(other)\",cause=\"exit\"} 7\n");
	assert_holds(metrics, "gossip_crashes_total{comm=\"late\"} 1\n");
	assert_holds(metrics, "{program=\"(other)\",service=\"(other)\",cause=\"exit\"} 7\n");
	assert_holds(metrics, "gossip_program_crashes_total{program=\"late\",service=\"\"} 1\n");
}

TEST(short_lived_instances_of_one_unit_share_a_series)
{
	const char *metrics;

	for (int64_t pid = 100; pid < 100 + METRICS_PROGRAMS + 10; pid++)
		fake_exit(fake, pid, "job", 1, 1, 0)->cgroup =
			fake_text(fake, "/system.slice/job@%d.service", (int)pid);
	fake_exit(fake, 999, "late", 1, 1, 0)->cgroup = "/system.slice/late.service";
	metrics = show_recorder(true);
	assert_holds(metrics, "{program=\"job\",service=\"job@[*].service\",cause=\"exit\"} 206\n");
	assert_holds(metrics, "{program=\"late\",service=\"late.service\",cause=\"exit\"} 1\n");
}

TEST(top_shows_the_last_interval)
{
	const struct filter filter = { .comms = { (const char *[]){ "[!o]*" }, 1 } };
	const struct top_view view = { .order = MEASURE_CPU, .filter = &filter };
	struct intervals intervals;
	struct top top = { 0 };
	struct feed feed;

	fake->source.sample.measured &= ~HAS_PSS;
	fake->extra_sample = 2;
	for (int64_t i = 0; i < 3; i++, fake_next_sample(fake)) {
		fake_live(fake, 7, "veteran", 9000, 60);
		fake_live(fake, 8, "busy", 900 * i, 2);
		fake_live(fake, 9, "hidden", 0, 1);
		fake_live(fake, 10, "other", 50 * i, 1);
		if (i == 1)
			fake_live(fake, 100, "worker", 100, 3);
	}
	fake->sample--;
	fake_exit(fake, 100, "worker", 160, 3, KILLED_BY(SIGSEGV))->peak_rss_kb = 5 << 10;
	feed_init(&feed, fake_source(fake));
	intervals_attach(&intervals, &feed, SIZE_MAX);
	assert_int_equal(feed_run(&feed), 0);
	assert_int_equal(intervals.count, 2);
	top_rank(&top, &view, intervals_latest(&intervals), &fake->source);
	top_print(&top, &(struct top_room){ .width = 80, .lines = 2, .failed = true },
		  &(struct top_cursor){ 0 }, capture_begin());
	assert_string_equal(
		capture_end(),
		"00:00:03  CPU 98.0% of 200%, 3 processes, 1 exit, 1 crash, in 2.0 s; only --comm [!o]*\n\n"
		"    PID    CPU%   USER%    SYS%        RSS        PSS  NAME\n"
		"      8    90.0    67.5    22.5     2.0 MB       8 kB  busy\n"
		"      7     0.0     0.0     0.0    60.0 MB       7 kB  veteran\n\n"
		"  ENDED    CPU%   USER%    SYS%   PEAK RSS    CRASHES  NAME\n"
		"      1     8.0     6.0     2.0     5.0 MB          1  worker\n\n"
		" FAILED  AT            NAME    ENDING\n"
		"    100  00:00:02.750  worker  SIGSEGV\n");
	assert_int_equal(fake->pss_reads, 2);
	intervals_clear(&intervals);
	top_free(&top);
}

TEST(mem_shows_the_last_sample)
{
	struct mem mem;

	fake_live(fake, 6, "gone", 0, 500);
	fake_next_sample(fake);
	fake_live(fake, 7, "web", 0, 10)->memory.private_dirty = 4 << 10;
	fake_live(fake, 8, "web", 0, 10);
	fake_live(fake, 9, "db", 0, 30);
	fake_live(fake, 10, "observer", 0, 30);
	assert_int_equal(mem_read(&mem, fake_source(fake),
				  &(struct mem_config){ .order = MEASURE_PSS, .left_out_pid = 10 }),
			 0);
	mem_print(&mem, &only_cc1, capture_begin());
	assert_string_equal(capture_end(),
			    "    USS  + SHARE    = PSS      RSS      VSS  SWAP  PROCS  PROGRAM\n"
			    "30.0 MB     0 kB  30.0 MB  30.0 MB  60.0 MB  0 kB      1  db\n"
			    "14.0 MB   6.0 MB  20.0 MB  20.0 MB  40.0 MB  0 kB      2  web\n"
			    "44.0 MB   6.0 MB  50.0 MB                    0 kB         total\n"
			    "3 processes with --comm cc1.\n");
	mem_json(&mem, &no_filter, capture_begin());
	assert_holds(capture_end(),
		     "\"processes\": 3,\n    \"pss_kb\": 51200,*\"web\"*\"vss_kb\":40960");
	mem_free(&mem);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FIXTURE_CASE(the_text_report),
		FIXTURE_CASE(the_json_report),
		FIXTURE_CASE(the_page),
		FIXTURE_CASE(every_form_names_its_filter),
		FIXTURE_CASE(good_news_is_green_only_if_crashes_could_be_seen),
		FIXTURE_CASE(a_table_is_padded_by_display_width),
		FIXTURE_CASE(the_verdicts),
		FIXTURE_CASE(the_trace),
		FIXTURE_CASE(a_life_takes_the_lane_that_fell_free_last),
		FIXTURE_CASE(the_summary),
		FIXTURE_CASE(the_metrics),
		FIXTURE_CASE(the_metrics_keep_few_names_but_make_room_for_a_crash),
		FIXTURE_CASE(short_lived_instances_of_one_unit_share_a_series),
		FIXTURE_CASE(top_shows_the_last_interval),
		FIXTURE_CASE(mem_shows_the_last_sample),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
