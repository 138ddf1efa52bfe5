// SPDX-License-Identifier: MIT
#include "findings/limits/writers.h"

#include <math.h>
#include <stdio.h>

#define FADING_US (600 * US_PER_S)

/* Its own place, or else the least credited one's. NULL if it has too little for that. */
static struct writer *place_for(struct writers *writers, const char *program, double kb)
{
	struct writer *least = writers->at;

	for (struct writer *writer = writers->at; writer < writers->at + KEPT_WRITERS; writer++) {
		if (strncmp(writer->program, program, sizeof(writer->program) - 1) == 0)
			return writer;
		least = writer->credit < least->credit ? writer : least;
	}
	if (least->credit >= kb)
		return NULL;
	snprintf(least->program, sizeof(least->program), "%s", program);
	least->credit = 0;
	return least;
}

void writers_add(struct writers *writers, const struct members *members, int64_t shrunk_kb,
		 int64_t elapsed_us)
{
	double kept = exp(-(double)elapsed_us / FADING_US);

	writers->shrunk = writers->shrunk * kept + (double)shrunk_kb;
	for (size_t i = 0; i < KEPT_WRITERS; i++)
		writers->at[i].credit *= kept;
	for (const struct cgroup_member *member = members->all; member; member = member->hh.next) {
		double kb = (double)MIN(member->now.dirtied_bytes / 1024, shrunk_kb);
		struct writer *writer =
			kb > 0 ? place_for(writers, identity_name(&member->identity), kb) : NULL;

		if (writer)
			writer->credit += kb;
	}
}

const char *writers_leader(const struct writers *writers)
{
	const char *leader = NULL;

	for (size_t i = 0; i < KEPT_WRITERS; i++) {
		if (writers->at[i].credit <= writers->shrunk / 2)
			continue;
		if (leader)
			return NULL;
		leader = writers->at[i].program;
	}
	return leader;
}
