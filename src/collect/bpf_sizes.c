// SPDX-License-Identifier: MIT
#include "collect/bpf_sizes.h"

#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/number.h"
#include "stack_record.h"

/* A machine with 512 MB gets one share of each map, and one with 4 GB or more gets them in full. */
#define SHARES 8
#define SHARE_BYTES (INT64_C(448) << 20) /* the kernel keeps some to itself */
#define MIN_STACK_RING_BYTES (512 << 10) /* two of the largest */

/* A power of two, as a ring's size must be. */
static __u32 count_shares(void)
{
	int64_t memory_bytes = sysconf(_SC_PHYS_PAGES) * getpagesize();
	__u32 shares = SHARES;

	while (shares > 1 && shares * SHARE_BYTES > memory_bytes)
		shares /= 2;
	return shares;
}

/* As in "0.00 0.01 0.05 1/234 5678". sysinfo() has only 16 bits for it. */
static __u32 count_tasks(void)
{
	struct buffer text = { 0 };
	const char *slash;
	int64_t count = 0;

	buffer_read_file(&text, "/proc/loadavg");
	slash = strchr(buffer_string(&text), '/');
	if (slash++)
		count = number_scan(&slash);
	buffer_free(&text);
	return (__u32)MAX(count, 0);
}

/* Returns its new size. One that is not `used` gets the least that the kernel takes. */
static __u32 share_out(struct bpf_map *map, __u32 shares, bool used)
{
	__u32 least = bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF ? (__u32)getpagesize() : 1;

	bpf_map__set_max_entries(map, used ? bpf_map__max_entries(map) / SHARES * shares : least);
	return bpf_map__max_entries(map);
}

void bpf_size_maps(struct recorder_bpf *skeleton, const struct backend_config *config)
{
	struct settings *settings = &skeleton->rodata->settings;
	__u32 shares = count_shares(), buffers = settings->cpus + (shares > 1 ? 2 : 0);

	settings->ring_bytes = share_out(skeleton->maps.ring, shares, config->exits);
	settings->spare_procs = share_out(skeleton->maps.procs, shares, true);
	bpf_map__set_max_entries(skeleton->maps.procs, settings->spare_procs + count_tasks());
	share_out(skeleton->maps.young_procs, shares, !settings->selective);
	settings->young_procs = settings->selective ? 0 : YOUNG_PROCS / SHARES * shares;
	share_out(skeleton->maps.signatures, shares, config->skips_idle);
	settings->signatures = config->skips_idle ? SIGNATURES / SHARES * shares : 0;
	bpf_map__set_max_entries(skeleton->maps.target_pids, (__u32)config->only.count + 1);
	share_out(skeleton->maps.overflow_bits, SHARES, config->follow);
	share_out(skeleton->maps.earlier_signals, shares, config->exits);
	share_out(skeleton->maps.faults, shares, config->exits);
	share_out(skeleton->maps.writers, shares, config->last_words);
	share_out(skeleton->maps.stack_ring,
		  MAX(shares, SHARES * MIN_STACK_RING_BYTES / STACK_RING_BYTES), config->stacks);
	bpf_map__set_max_entries(skeleton->maps.stack_buffers,
				 config->stacks ? MIN(MAX(buffers, 2), 4 * shares) : 1);
}
