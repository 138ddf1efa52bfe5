// SPDX-License-Identifier: MIT
/* The reader, and everything that is made of what it reads. */
#include "fuzz.h"

#include "commands/check/verdicts.h"
#include "commands/export/trace.h"
#include "commands/ps/print.h"
#include "commands/report/print.h"
#include "commands/top/draw.h"
#include "commands/top/player.h"
#include "csv/read/replay.h"

static void show_and_judge(struct source *source, bool for_rules)
{
	const struct report_config config = { .for_rules = for_rules,
					      .also_by = BIT(BY_COMM),
					      .to_compare = true,
					      .with_curves = true,
					      .plot = true };
	struct report *report;

	if (report_read(&report, source, &config))
		return;
	assert(!known(report->totals->groups.all.total[MEASURE_CPU]) ||
	       report->totals->groups.all.total[MEASURE_CPU] >= 0);
	report_text(report, UNKNOWN, stdout);
	report_json(report, UNKNOWN, stdout);
	report_html(report, "fuzz", UNKNOWN, stdout);
	for (const struct rule_type *type = rule_types; type->name; type++) {
		const struct rule rule = { .type = type, .glob = "*" };
		const struct verdict verdict = rule_judge(
			&rule, &(struct check_input){ .report = report, .baseline = report });
		struct result result = { .rule = &rule };

		result_add(&result, report, &verdict, NULL);
		results_junit(&result, 1, stdout);
		words_free(&result.lines);
	}
	report_free(report);
}

static void list_processes(struct source *source, int64_t at_us)
{
	const struct process_query query = { .at_us = at_us, .tree = true, .top = INT64_MAX };
	struct json json = { .out = stdout };
	struct process_list list;

	if (!process_list_read(&list, source, &query)) {
		ps_text(&list, true, stdout);
		json_open(&json, NULL, '[');
		ps_json(&list, &json);
		json_close(&json, ']');
	}
	process_list_free(&list);
}

static void replay(char *const *paths, int64_t at_us)
{
	const struct top_view view = { .filter = &(struct filter){ 0 } };
	const struct top_room room = {
		.width = 80, .height = 24, .lines = UNKNOWN, .failed = true
	};
	struct player player;
	struct top top = { 0 };
	int64_t crash_us;

	player_init_recording(&player, paths, 1, true, (struct progress){ 0 });
	if (player_go_to(&player, at_us) > 0 && player_step(&player, false) >= 0 &&
	    player_go_to_crash(&player, &view, at_us % 2, &crash_us) >= 0) {
		top_rank(&top, &view, player.current, NULL);
		top_print(&top, &room, &(struct top_cursor){ TOP_FAILED, 3, true }, stdout);
	}
	top_free(&top);
	player_free(&player);
}

/* From its middle on, and at that moment. */
static void go_to_middle(char *const *paths, size_t choice)
{
	struct outline outline = { 0 };
	struct source *source = NULL;

	if (!replay_open(&source, paths, 1) && !outline_read(&outline, source) &&
	    outline.run_count) {
		int64_t middle_us = outline_first_us(&outline) / 2 + outline_last_us(&outline) / 2;

		outline_find(&outline, &(struct moment){ MOMENT_DATE, middle_us, US_PER_S, "" });
		source_close(source);
		source = NULL;
		if (choice == 0)
			replay(paths, middle_us);
		else if (!replay_open(&source, paths, 1))
			source->range = outline_range(&outline, middle_us, 0);
		if (source && choice == 1)
			show_and_judge(source, false);
		else if (source)
			list_processes(source, choice == 2 ? middle_us : 0);
	}
	source_close(source);
	outline_free(&outline);
}

/* As one file, and cut into two parts. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fds[] = { fuzz_file(data, size), fuzz_file(data, size / 2),
			    fuzz_file(data + size / 2, size - size / 2) };
	char *paths[ARRAY_SIZE(fds)];
	struct source *source;

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		paths[i] = xstrdup(fuzz_path(fds[i]));
	for (size_t parts = 1; parts <= 2; parts++) {
		if (replay_open(&source, paths + parts - 1, parts))
			continue;
		show_and_judge(source, size % 2);
		source_close(source);
	}
	if (!replay_open(&source, paths, 1)) {
		trace_write(source, &(struct filter){ 0 }, stdout);
		source_close(source);
	}
	go_to_middle(paths, size % 4);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		free(paths[i]);
		close(fds[i]);
	}
	return 0;
}
