/* SPDX-License-Identifier: MIT */
/*
 * libbpf looks through all of the kernel's 130,000 types for each one that the programs use, which
 * would be a quarter of the start-up. So it is given a file with only those.
 */
#pragma once

struct btf;

/*
 * Returns the descriptor of a BTF file, or an error. The file has the types of `kernel` whose names
 * are in `own`, and the types nested in them.
 */
int bpf_types_open(const struct btf *kernel, const struct btf *own);
