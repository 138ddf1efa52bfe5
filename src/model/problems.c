// SPDX-License-Identifier: MIT
#include "model/problems.h"

const struct problem problem_table[PROBLEM_BITS] = {
#define PROBLEM(name, ...) { __VA_ARGS__ },
#include "model/problems.def"
};

uint64_t problems_from_measured(uint64_t lacked, uint64_t had)
{
	uint64_t problems = 0;

	for (size_t bit = 0; bit < PROBLEM_BITS; bit++)
		if ((problem_table[bit].without & lacked) || (problem_table[bit].with & had))
			problems |= BIT(bit);
	return problems;
}
