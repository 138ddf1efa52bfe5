/* SPDX-License-Identifier: MIT */
/* /proc/PID/smaps_rollup, whose keys smaps also has for each mapping. */
#pragma once

#include "procfs/fields.h"

/* kB; UNKNOWN where the kernel has no such key. */
struct rollup {
	int64_t rss;
	int64_t pss;
	int64_t pss_dirty;
	int64_t pss_anon;
	int64_t pss_file;
	int64_t pss_shmem;
	int64_t shared_clean;
	int64_t shared_dirty;
	int64_t private_clean;
	int64_t private_dirty;
	int64_t referenced;
	int64_t anonymous;
	int64_t ksm;
	int64_t lazy_free;
	int64_t anon_huge_pages;
	int64_t shmem_pmd_mapped;
	int64_t file_pmd_mapped;
	int64_t shared_hugetlb;
	int64_t private_hugetlb;
	int64_t swap;
	int64_t swap_pss;
	int64_t locked;
};

extern const struct field_table rollup_fields;

/* -ENODATA if `text` holds none of the keys. */
int rollup_parse(const char *text, struct rollup *rollup);
