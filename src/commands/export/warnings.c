// SPDX-License-Identifier: MIT
#include "commands/export/warnings.h"

#include <string.h>

#include "base/log.h"
#include "text/caveats.h"

#define SPOILS_EXPORT \
	(TORN_ROW | DAMAGED | MISSING_ROWS | PART_OF_PROC | NO_LIVE_ROWS | NO_GOOD_EXITS)

void warn_of_problems(const struct coverage *coverage, const char *host)
{
	uint64_t problems = coverage_problems(coverage);
	struct phrase caveats = fmt_caveats((SPOILS_EXPORT | RANGE_PAST_EDGE) & problems);

	if (problems & NO_FULL_RECORDING)
		log_warning(
			"without its full recording, a 26-column CSV has no times of birth and death; lives are placed at their samples");
	for (char *rest = caveats.text; *rest;)
		log_warning("%s%s%s", host ?: "", host ? ": " : "", strsep(&rest, "\n"));
}
