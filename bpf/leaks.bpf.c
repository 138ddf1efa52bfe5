// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Follows one process's blocks of memory from its allocator's calls to their frees, and samples its
 * page faults. Each run of a program is charged to a budget of the process's time.
 */
#include "stacks.bpf.h"

#include "leak_record.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define GLIBC_HEADER_BYTES 8
#define GLIBC_ALIGNMENT 16
#define GLIBC_LEAST_BYTES 32
#define SHORT_USE_NS 1000000 /* a site that is without blocks this often needs no stack */
#define TRIES_PER_SKIP 32

/* Set by user space */
__u32 target_pid;
bool is_watching;
__u64 began_ns;
__u64 stack_budget_ns;
__u64 count_budget_ns;
__u64 fork_ns;	  /* is charged for each child, in which no program runs to measure it */
__u64 wake_at_ns; /* when so much is spent, user space is woken */

/* Once this is set, no new block is entered. The programs set it too, if they run out of room. */
__u64 counted_until_ns;

__u64 spent_ns;
__u64 spent_on_stacks_ns;
__u64 link_ns[MAX_LINKS];
__u64 blocks_seen;
struct old_frees old_frees;
bool has_forked;
bool has_execed;

static const struct site_counts no_counts;

struct thread_calls {
	/* The outermost call that has not returned yet; none if `sp` is 0 */
	__u64 sp;
	__u64 bytes;
	__u64 result_at; /* for posix_memalign() */
	bool is_mmap;

	__u64 last_freed; /* operator delete and realloc() may pass a block on to free() */
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread_calls);
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_BLOCKS);
	__type(key, __u64);
	__type(value, struct block);
} blocks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, MAX_CALL_SITES);
	__type(key, struct call_site);
	__type(value, struct site_counts);
} sites SEC(".maps");

/* Where operator new returns to. User space puts a probe at each. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_NEW_CALLERS);
	__type(key, __u64);
	__type(value, __u8); /* enum caller_state */
} new_callers SEC(".maps");

static __always_inline struct thread_calls *calls_of_thread(void)
{
	return bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL,
				    BPF_LOCAL_STORAGE_GET_F_CREATE);
}

static __always_inline __u64 user_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

/* A function of its own, so that the verifier follows its branches only once. */
__noinline __u32 class_of_number(__u64 number)
{
	return class_of(number);
}

static __always_inline __u32 class_of_time(__u64 since_ns, __u64 now_ns)
{
	return class_of_number(now_ns > since_ns ? (now_ns - since_ns) / 1000 : 0) % CLASSES;
}

/* The class of the chunk that glibc would use, so that it agrees with a chunk's header. */
static __always_inline __u32 class_of_block(__u64 bytes)
{
	bytes = (bytes + GLIBC_HEADER_BYTES + GLIBC_ALIGNMENT - 1) & -GLIBC_ALIGNMENT;
	return class_of_number(bytes < GLIBC_LEAST_BYTES ? GLIBC_LEAST_BYTES : bytes);
}

__noinline int charge(__u64 cookie_word, __u64 since_ns)
{
	const union probe_cookie cookie = { cookie_word };
	__u64 now_ns = bpf_ktime_get_ns(), ns = cookie.trap_ns + now_ns - since_ns;

	__sync_fetch_and_add(&spent_ns, ns);
	link_ns[cookie.link] += ns;
	if (spent_ns >= count_budget_ns && is_watching && !counted_until_ns)
		counted_until_ns = now_ns;
	if (wake_at_ns && spent_ns >= wake_at_ns) {
		wake_at_ns = 0;
		bpf_ringbuf_output(&stack_ring, &ns, sizeof(ns), BPF_RB_FORCE_WAKEUP);
	}
	return 0;
}

/* Returns whether the block was known. */
__noinline int forget_block(__u64 address, __u64 now_ns)
{
	const struct block *block = bpf_map_lookup_elem(&blocks, &address);
	struct site_counts *site = block ? bpf_map_lookup_elem(&sites, &block->site) : NULL;

	if (!block || !site)
		return false;
	__sync_fetch_and_add(&site->blocks, -1);
	if (block->has_stack)
		__sync_fetch_and_add(&site->blocks_with_stack, -1);
	__sync_fetch_and_add(&site->freed[class_of_time(block->taken_ns, now_ns)], 1);
	bpf_map_delete_elem(&blocks, &address);
	return true;
}

static __always_inline void note_free(struct thread_calls *calls, union probe_cookie cookie,
				      __u64 address, __u64 now_ns)
{
	__u32 size_class = UNKNOWN_SIZE;
	bool is_repeat = address == calls->last_freed;

	calls->last_freed = address;
	if (!address || forget_block(address, now_ns) || is_repeat || counted_until_ns ||
	    cookie.call == CALLS_MUNMAP || cookie.call == CALLS_MREMAP)
		return;
	if (cookie.is_glibc)
		size_class = class_of_number(user_word(address - GLIBC_HEADER_BYTES));
	__sync_fetch_and_add(
		&old_frees.count[size_class % CLASSES][class_of_time(began_ns, now_ns)], 1);
}

static __always_inline bool is_return_from_new_probed(__u64 sp)
{
	__u64 caller = is_x86() ? user_word(sp) : USER_REGISTER(ip, regs[ARM64_LR]);
	const __u8 *state = bpf_map_lookup_elem(&new_callers, &caller);

	if (!state)
		bpf_map_update_elem(&new_callers, &caller, &(__u8){ CALLER_SEEN }, BPF_NOEXIST);
	return state && *state == CALLER_PROBED;
}

/* Not a reservation of addresses, nor a change to one. A thread's stack begins as a reservation. */
static __always_inline bool maps_new_memory(void)
{
	__u64 flags = USER_REGISTER(cx, regs[3]);

	return !(flags & MAP_FIXED) &&
	       ((USER_REGISTER(dx, regs[2]) & PROT_WRITE) || (flags & MAP_STACK));
}

/* 0 for a call that is not followed. */
static __always_inline __u64 bytes_asked_for(__u8 call, __u64 first, __u64 sp)
{
	switch (call) {
	case CALLS_MALLOC:
		return first;
	case CALLS_NEW:
		return is_return_from_new_probed(sp) ? first : 0;
	case CALLS_CALLOC:
		return first * USER_REGISTER(si, regs[1]);
	case CALLS_MMAP:
		return maps_new_memory() ? USER_REGISTER(si, regs[1]) : 0;
	case CALLS_MEMALIGN:
	case CALLS_REALLOC:
		return USER_REGISTER(si, regs[1]);
	default:
		return USER_REGISTER(dx, regs[2]);
	}
}

static __always_inline void note_call(union probe_cookie cookie, __u64 now_ns)
{
	struct thread_calls *calls = calls_of_thread();
	__u64 first = USER_REGISTER(di, regs[0]), sp;

	if (!calls)
		return;
	if (cookie.call >= CALLS_REALLOC)
		note_free(calls, cookie, first, now_ns);
	if (cookie.call >= CALLS_FREE || counted_until_ns)
		return;
	sp = USER_REGISTER(sp, sp);
	/*
	 * The allocator calls itself, as realloc() does malloc(), and malloc() does mmap(). But a
	 * new at the very same depth comes after one that has thrown.
	 */
	if (sp < calls->sp || (sp == calls->sp && cookie.call != CALLS_NEW))
		return;
	calls->bytes = bytes_asked_for(cookie.call, first, sp);
	calls->sp = calls->bytes ? sp : 0;
	calls->result_at = cookie.call == CALLS_POSIX_MEMALIGN ? first : 0;
	calls->is_mmap = cookie.call == CALLS_MMAP || cookie.call == CALLS_MREMAP;
}

SEC("uprobe")
int on_call(void *ctx)
{
	const union probe_cookie cookie = { bpf_get_attach_cookie(ctx) };
	__u64 now_ns = bpf_ktime_get_ns();

	if (is_watching && cookie.call)
		note_call(cookie, now_ns);
	return charge(cookie.word, now_ns);
}

/*
 * The more of a site's blocks have a stack already, and the more stacks it has had in vain, the
 * more of its calls are skipped. Their number is random, so that none keeps step with the program's
 * loop.
 */
static __always_inline bool wants_stack(struct site_counts *site, __u64 now_ns)
{
	__u32 kept = site->blocks_with_stack;

	if (now_ns < site->in_use_since_ns + SHORT_USE_NS || site->calls_until_stack-- > 0 ||
	    spent_on_stacks_ns > stack_budget_ns)
		return false;
	site->calls_until_stack =
		(__s32)(bpf_get_prandom_u32() %
			(1 + kept * kept + site->stacks_taken++ / TRIES_PER_SKIP));
	__sync_fetch_and_add(&site->blocks_with_stack, 1);
	return true;
}

/* The address of the block that the outermost call has just returned; or 0. */
static __always_inline __u64 returned_block(struct thread_calls *calls, __u64 sp)
{
	__u64 result = USER_REGISTER(ax, regs[0]);

	if (sp != calls->sp + (is_x86() ? sizeof(sp) : 0))
		return 0;
	calls->sp = calls->last_freed = 0;
	if (calls->result_at)
		return (int)result ? 0 : user_word(calls->result_at);
	return result >= (__u64)-MAX_ERRNO ? 0 : result;
}

/* Returns the block's address if its stack is wanted, and else 0. */
__noinline __u64 note_return(__u64 now_ns)
{
	struct thread_calls *calls = calls_of_thread();
	__u64 sp = USER_REGISTER(sp, sp), address = calls ? returned_block(calls, sp) : 0;
	struct block block = { .taken_ns = now_ns };
	struct site_counts *site;

	if (!address || counted_until_ns)
		return 0;
	block.bytes = calls->bytes;
	/* A thread's own variables lie above its stack, so the threads of a pool share their sites.
	 */
	block.site = (struct call_site){ USER_REGISTER(ip, pc),
					 thread_pointer(bpf_get_current_task_btf()) - sp,
					 class_of_block(block.bytes), calls->is_mmap };
	site = bpf_map_lookup_elem(&sites, &block.site);
	if (!site) {
		bpf_map_update_elem(&sites, &block.site, &no_counts, BPF_NOEXIST);
		site = bpf_map_lookup_elem(&sites, &block.site);
	}
	/* If the address is in the table still, a function that has no probe has freed it. */
	forget_block(address, now_ns);
	if (site && __sync_fetch_and_add(&site->blocks, 1) == 0)
		site->in_use_since_ns = now_ns;
	block.has_stack = site && wants_stack(site, now_ns);
	if (!site || bpf_map_update_elem(&blocks, &address, &block, BPF_ANY))
		counted_until_ns = now_ns;
	__sync_fetch_and_add(&blocks_seen, 1);
	return block.has_stack ? address : 0;
}

/* With `has_returned`, the stack is that of the call before the current instruction. */
static __always_inline void send_stack_for(__u64 memory, __u64 now_ns, bool has_returned)
{
	struct stack_reader reader = { claim_stack_buffer(), bpf_get_current_task_btf() };

	if (!reader.buffer)
		return;
	describe_thread(reader.buffer, reader.task);
	reader.buffer->record.registers[is_x86() ? X86_IP : ARM64_PC] -= has_returned;
	reader.buffer->record.request.number = now_ns;
	reader.buffer->record.memory = memory;
	copy_stack(&reader);
	send_stack(&reader);
	__sync_fetch_and_add(&spent_on_stacks_ns, bpf_ktime_get_ns() - now_ns);
}

SEC("uprobe")
int on_return(void *ctx)
{
	__u64 now_ns = bpf_ktime_get_ns(), address = is_watching ? note_return(now_ns) : 0;

	if (address)
		send_stack_for(address, now_ns, true);
	return charge(bpf_get_attach_cookie(ctx), now_ns);
}

SEC("perf_event")
int on_page_fault(struct bpf_perf_event_data *ctx)
{
	__u64 now_ns = bpf_ktime_get_ns();

	if (spent_on_stacks_ns <= stack_budget_ns && has_user_stack(bpf_get_current_task_btf()))
		send_stack_for(ctx->addr, now_ns, false);
	return charge(0, now_ns);
}

SEC("tp_btf/sched_process_fork")
int on_fork(const __u64 *args)
{
	struct task_struct *parent = (void *)args[0], *child = (void *)args[1];

	if (!is_watching || !fork_ns || visible_pid(parent) != target_pid ||
	    address_of(child->mm) == address_of(parent->mm))
		return 0;
	has_forked = true;
	wake_at_ns = 1;
	return charge((union probe_cookie){ .trap_ns = fork_ns }.word, bpf_ktime_get_ns());
}

SEC("tp_btf/sched_process_exec")
int on_exec(const void *ctx)
{
	if (visible_pid(bpf_get_current_task_btf()) == target_pid) {
		is_watching = false;
		has_execed = true;
	}
	return 0;
}
