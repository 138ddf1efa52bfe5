/* SPDX-License-Identifier: MIT */
/* After the watch: from the blocks that were not freed to the stacks that took them. */
#pragma once

#include "collect/leaks/census.h"
#include "collect/leaks/tracing.h"

struct sampled_block {
	uint64_t address;
	size_t bytes;
	struct census_site *site;
	uint64_t contents; /* a hash of its first bytes */
};

/* Some thousands of the blocks at most. Free `at`. */
struct block_sample {
	struct sampled_block *at;
	size_t count;
};

/* Fills the census from the programs' tables. */
struct block_sample blocks_count(const struct tracing *tracing, struct census *census);

/* Call both, some time apart. A block whose first bytes have changed between is still in use. */
void blocks_read(const struct tracing *tracing, struct block_sample *sample);
void blocks_reread(const struct tracing *tracing, const struct block_sample *sample);

/* Shares each site's blocks out among the stacks that its blocks have. */
void blocks_name(struct tracing *tracing, const struct census *census, struct suspects *suspects);
