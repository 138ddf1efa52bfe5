// SPDX-License-Identifier: MIT
#include "procfs/rollup.h"

#include <errno.h>

#define KEY(key, member) FIELD(key, struct rollup, member)

static const struct field fields[] = {
	KEY("Rss", rss),
	KEY("Pss", pss),
	KEY("Pss_Dirty", pss_dirty),
	KEY("Pss_Anon", pss_anon),
	KEY("Pss_File", pss_file),
	KEY("Pss_Shmem", pss_shmem),
	KEY("Shared_Clean", shared_clean),
	KEY("Shared_Dirty", shared_dirty),
	KEY("Private_Clean", private_clean),
	KEY("Private_Dirty", private_dirty),
	KEY("Referenced", referenced),
	KEY("Anonymous", anonymous),
	KEY("KSM", ksm),
	KEY("LazyFree", lazy_free),
	KEY("AnonHugePages", anon_huge_pages),
	KEY("ShmemPmdMapped", shmem_pmd_mapped),
	KEY("FilePmdMapped", file_pmd_mapped),
	KEY("Shared_Hugetlb", shared_hugetlb),
	KEY("Private_Hugetlb", private_hugetlb),
	KEY("Swap", swap),
	KEY("SwapPss", swap_pss),
	KEY("Locked", locked),
};

const struct field_table rollup_fields = { fields, ARRAY_SIZE(fields) };

int rollup_parse(const char *text, struct rollup *rollup)
{
	return fields_parse(&rollup_fields, text, rollup) ? 0 : -ENODATA;
}
