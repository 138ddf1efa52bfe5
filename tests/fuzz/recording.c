// SPDX-License-Identifier: MIT
/* The reader, and everything that is made of what it reads. */
#include "fuzz.h"

#include "csv/replay.h"
#include "view/report.h"
#include "view/trace.h"
#include "view/verdicts.h"

static void show_and_judge(struct source *source, bool for_rules)
{
	const struct report_config config = { .for_rules = for_rules, .comms = true, .plot = true };
	struct report *report;

	if (report_read(&report, source, &config))
		return;
	assert(!known(report->groups.all.total[MEASURE_CPU]) ||
	       report->groups.all.total[MEASURE_CPU] >= 0);
	report_text(report, UNKNOWN, stdout);
	report_json(report, UNKNOWN, stdout);
	report_html(report, "fuzz", UNKNOWN, stdout);
	for (const struct rule_type *type = rule_types; type->name; type++) {
		const struct rule rule = { .type = type, .glob = "*" };
		const struct verdict verdict = rule_judge(
			&rule, &(struct check_input){ .report = report, .baseline = report });

		verdicts_junit(report, &verdict, 1, stdout);
	}
	report_free(report);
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
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		free(paths[i]);
		close(fds[i]);
	}
	return 0;
}
