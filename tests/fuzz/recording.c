// SPDX-License-Identifier: MIT
/* The reader, and everything that is made of what it reads. */
#include "fuzz.h"

#include "analysis/rules.h"
#include "view/report.h"
#include "view/trace.h"
#include "view/verdicts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct digest *digest = digest_new(&(struct digest_config){ .timeline = true });
	struct trace *trace;
	int fd = fuzz_file(data, size);
	char *path = fuzz_path(fd);

	if (!replay(&path, 1, digest_add, digest, &digest->provenance)) {
		digest_finish(digest);
		assert(digest->cpu.total_ns >= 0);
		report_text(digest, UNKNOWN, stdout);
		report_json(digest, UNKNOWN, stdout);
		report_html(digest, "fuzz", UNKNOWN, stdout);
		for (enum rule_kind kind = 0; kind < RULE_KINDS; kind++) {
			const struct check_input check_input = { .digest = digest,
								 .baseline = digest };
			struct verdict verdict =
				rule_judge(&(struct rule){ .kind = kind }, &check_input);

			verdicts_junit(&verdict, 1, stdout);
			verdict_free(&verdict);
		}
	}
	digest_free(digest);
	trace = trace_begin(stdout);
	replay(&path, 1, trace_add, trace, &(struct provenance){ 0 });
	trace_end(trace);
	close(fd);
	return 0;
}
