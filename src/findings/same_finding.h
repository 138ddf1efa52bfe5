/* SPDX-License-Identifier: MIT */
/* Whether two recordings, perhaps of different builds or hosts, show the same thing. */
#pragma once

#include "base/sorted.h"
#include "findings/findings.h"

/* What only one of the two tells does not count. */
bool is_same_finding(const struct finding *old, const struct finding *new);

/* A recording's findings by their programs' names, for one that may have 100,000 of them. */
struct finding_index {
	struct sorted entries; /* several may have one key */
};

/* The findings must outlive it. */
struct finding_index finding_index_make(const struct findings *findings);
void finding_index_free(struct finding_index *index);

/* Whether the recording has the same finding, listed or not. */
bool finding_index_has(const struct finding_index *index, const struct finding *finding);
