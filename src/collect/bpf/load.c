// SPDX-License-Identifier: MIT
#include "collect/bpf/load.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/number.h"
#include "collect/bpf/types.h"
#include "stack_record.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define KEPT_HEAP_BYTES (32 << 20)
#define DESCRIPTORS_NEEDED 96
#define ADDRESS_SPACE_NEEDED (128 << 20)
#define PREEMPT_OPTION "preempt="

/*
 * The maps are preallocated, so they are sized to the machine's memory, in shares. A machine with
 * 512 MB gets one share of each map, and one with 4 GB or more gets all of them.
 */
#define SHARES 8
#define SHARE_BYTES (INT64_C(448) << 20) /* 512 MB, less what the kernel reserves */
#define MIN_STACK_RING_BYTES (512 << 10) /* holds two of the largest stack records */

/* Ways to see a dying process's memory, in the order in which they are tried. */
enum early_hook {
	EARLY_FENTRY,
	EARLY_KPROBE,
	EARLY_TRACEPOINT, /* before 6.16 it comes too late, and the row lacks memory and a stack */
};

struct kernel {
	int types_fd;	       /* see collect/bpf/types.h */
	bool can_preempt;      /* only then can the kernel skip a BPF program */
	bool early_tracepoint; /* since 6.16, when tracepoints can also be preempted */
};

static bool is_cooperative(const char *model)
{
	return strncmp(model, "none", strlen("none")) == 0 ||
	       strncmp(model, "voluntary", strlen("voluntary")) == 0;
}

/* The last preempt= boot option before "--"; or NULL. */
static const char *model_at_boot(char *options)
{
	const char *model = NULL, *word;

	while ((word = strsep(&options, " \n")) && strcmp(word, "--") != 0)
		if (strncmp(word, PREEMPT_OPTION, strlen(PREEMPT_OPTION)) == 0)
			model = word + strlen(PREEMPT_OPTION);
	return model;
}

/* debugfs has the model in use in brackets: "none (voluntary) full". */
static bool dynamic_kernel_can_preempt(void)
{
	struct buffer text = { 0 };
	const char *model = NULL;
	bool can;

	if (!buffer_read_file(&text, "/sys/kernel/debug/sched/preempt"))
		model = strchr(text.data, '(') ? strchr(text.data, '(') + 1 : NULL;
	else if (!buffer_read_file(&text, "/proc/cmdline"))
		model = model_at_boot(text.data);
	can = !model || !is_cooperative(model);
	buffer_free(&text);
	return can;
}

/*
 * True unless the kernel was built, booted or set not to preempt its own code. `uname -v` shows
 * PREEMPT, PREEMPT_DYNAMIC, PREEMPT_RT or none of them.
 */
static bool kernel_can_preempt(void)
{
	struct utsname names;

	if (uname(&names))
		return true;
	return strstr(names.version, "PREEMPT_DYNAMIC") ? dynamic_kernel_can_preempt()
							: strstr(names.version, "PREEMPT") != NULL;
}

/* A power of two, as a ring's size must be. */
static __u32 count_shares(void)
{
	int64_t memory_bytes = sysconf(_SC_PHYS_PAGES) * getpagesize();
	__u32 shares = SHARES;

	while (shares > 1 && shares * SHARE_BYTES > memory_bytes)
		shares /= 2;
	return shares;
}

/* From /proc/loadavg, as in "0.00 0.01 0.05 1/234 5678". sysinfo() has only 16 bits for it. */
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

/* Returns the map's new size. A map that is not `used` gets the least that the kernel accepts. */
static __u32 resize_map(struct bpf_map *map, __u32 shares, bool used)
{
	__u32 least = bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF ? (__u32)getpagesize() : 1;

	bpf_map__set_max_entries(map, used ? bpf_map__max_entries(map) / SHARES * shares : least);
	return bpf_map__max_entries(map);
}

/* Call after settings_for() and before loading. Also fills in the settings that are map sizes. */
static void size_maps(struct recorder_bpf *skeleton, const struct backend_config *config)
{
	struct settings *settings = &skeleton->rodata->settings;
	__u32 shares = count_shares(), buffers = settings->cpus + (shares > 1 ? 2 : 0);
	bool skips_idle = config->options->skips_idle;
	__u32 writers;

	settings->ring_bytes = resize_map(skeleton->maps.ring, shares, config->exits);
	settings->spare_procs = resize_map(skeleton->maps.procs, shares, true);
	bpf_map__set_max_entries(skeleton->maps.procs, settings->spare_procs + count_tasks());
	resize_map(skeleton->maps.young_procs, shares, !settings->selective);
	settings->young_procs = settings->selective ? 0 : YOUNG_PROCS / SHARES * shares;
	resize_map(skeleton->maps.signatures, shares, skips_idle);
	settings->signatures = skips_idle ? SIGNATURES / SHARES * shares : 0;
	bpf_map__set_max_entries(skeleton->maps.target_pids, (__u32)config->only.count + 1);
	resize_map(skeleton->maps.overflow_bits, SHARES, config->follow);
	resize_map(skeleton->maps.earlier_signals, shares, config->exits);
	resize_map(skeleton->maps.faults, shares, config->exits);
	writers = resize_map(skeleton->maps.writers, shares, config->options->last_words);
	/* On the smallest machines, this keeps all maps together under 4 MB. */
	if (shares == 1)
		bpf_map__set_max_entries(skeleton->maps.writers, writers - writers / 4);
	resize_map(skeleton->maps.long_bursts, shares, config->options->last_words && shares > 1);
	resize_map(skeleton->maps.stack_ring,
		   MAX(shares, SHARES * MIN_STACK_RING_BYTES / STACK_RING_BYTES), config->stacks);
	bpf_map__set_max_entries(skeleton->maps.stack_buffers,
				 config->stacks ? MIN(MAX(buffers, 2), 4 * shares) : 1);
}

static bool file_holds(const char *path, const char *text)
{
	struct buffer file = { 0 };
	bool found = !buffer_read_file(&file, "%s", path) && strstr(file.data, text);

	buffer_free(&file);
	return found;
}

static int check_privilege(struct refusal *refusal)
{
	const uint64_t needed = CAPABILITY(CAP_BPF) | CAPABILITY(CAP_PERFMON);
	uint64_t held = privilege_held();

	if ((held & needed) == needed || (held & CAPABILITY(CAP_SYS_ADMIN)))
		return 0;
	if (geteuid())
		return refuse(refusal, -EPERM, "not root",
			      "use sudo, or grant CAP_BPF, CAP_PERFMON and CAP_SYS_PTRACE");
	return refuse(refusal, -EPERM, "root lacks CAP_BPF and CAP_PERFMON, as in a container",
		      "grant them, or run on the host");
}

static bool is_limited_below(int resource, rlim_t needed)
{
	struct rlimit limit;

	return !getrlimit((__rlimit_resource_t)resource, &limit) && limit.rlim_cur < needed;
}

int bpf_explain_failure(struct refusal *refusal, int err)
{
	char cause[sizeof(refusal->cause)];

	/* If libbpf hits a limit while it reads the kernel's BTF, it only reports no BTF. */
	if (err == -EMFILE ||
	    (err != -EPERM && is_limited_below(RLIMIT_NOFILE, DESCRIPTORS_NEEDED)))
		return refuse(refusal, err, "too many open files", "raise ulimit -n");
	if (err == -ENOMEM || (err != -EPERM && is_limited_below(RLIMIT_AS, ADDRESS_SPACE_NEEDED)))
		return refuse(refusal, err, "out of memory", "free some, or raise ulimit -v");

	if (file_holds("/sys/kernel/security/lockdown", "[confidentiality]"))
		return refuse(refusal, err, "kernel lockdown forbids reading kernel memory",
			      "boot with lockdown=integrity");
	if (err == -EPERM)
		return refuse(refusal, err, "the kernel denies it, as in an unprivileged container",
			      "run on the host or in a privileged container");
	snprintf(cause, sizeof(cause), "the kernel rejected the programs (%s)", strerror(-err));
	return refuse(
		refusal, err, cause,
		"they need Linux 5.15 (arm64: 5.18) with CONFIG_BPF_EVENTS; --debug says more");
}

/* 6.16 moved the exit tracepoint ahead of exit_mm(), and gave it a record type of its own. */
static bool exit_tracepoint_is_early(const struct btf *btf)
{
	return btf__find_by_name_kind(btf, "trace_event_raw_sched_process_exit", BTF_KIND_STRUCT) >
	       0;
}

static int write_types(struct kernel *kernel, const struct btf *btf)
{
	struct recorder_bpf *skeleton = recorder_bpf__open();

	kernel->types_fd = skeleton ? bpf_types_open(btf, bpf_object__btf(skeleton->obj)) : -errno;
	recorder_bpf__destroy(skeleton);
	return MIN(kernel->types_fd, 0);
}

int bpf_read_kernel_types(struct btf **btf, struct refusal *refusal)
{
	int err = check_privilege(refusal);

	*btf = err ? NULL : btf__load_vmlinux_btf();
	if (err || *btf)
		return err;
	if (!access(BTF_PATH, F_OK))
		return bpf_explain_failure(refusal, -EINVAL);
	return refuse(refusal, -ENOENT, "there is no BTF in " BTF_PATH,
		      "mount /sys, or build the kernel with CONFIG_DEBUG_INFO_BTF=y");
}

static int examine_kernel(struct kernel *kernel, struct refusal *refusal)
{
	struct btf *btf;
	int err;

	/* libbpf will read the BTF again. Keep the freed pages for that, to save page faults. */
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES / 2);
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
	err = bpf_read_kernel_types(&btf, refusal);
	if (err)
		return err;
	kernel->early_tracepoint = exit_tracepoint_is_early(btf);
	kernel->can_preempt = kernel_can_preempt();
	err = write_types(kernel, btf);
	btf__free(btf);
	return err ? bpf_explain_failure(refusal, err) : 0;
}

/* The verifier takes up to 15 ms a program, so only those that this run needs are loaded. */
static void choose_programs(struct recorder_bpf *skeleton, const struct backend_config *config,
			    const struct kernel *kernel, enum early_hook early)
{
#define LOAD(name, wanted) bpf_program__set_autoload(skeleton->progs.name, wanted)
	bool exits = config->exits, preemptible = kernel->early_tracepoint && kernel->can_preempt;

	LOAD(on_exec_twin, preemptible);
	LOAD(on_signal, exits || config->options->command.pid);
	LOAD(on_syscall_exit, config->options->last_words);
	LOAD(on_early_exit_fentry, exits && early == EARLY_FENTRY);
	LOAD(on_early_exit_spare, exits && early == EARLY_FENTRY && kernel->can_preempt);
	LOAD(on_early_exit_kprobe, exits && early == EARLY_KPROBE);
	LOAD(on_early_exit_twin, exits && preemptible);
	LOAD(on_thread_exit, config->options->activity && (!exits || preemptible));
	LOAD(on_task_exit, exits && kernel->early_tracepoint);
	LOAD(on_late_exit, exits && !kernel->early_tracepoint);
	LOAD(on_unreported_exit, exits && preemptible);
	LOAD(on_exit_signal, exits && preemptible);
	LOAD(fetch_final_stats, exits);
	LOAD(list_waits, config->options->activity);
	LOAD(is_mapped_file, config->stacks);
#undef LOAD
}

static struct settings settings_for(const struct backend_config *config)
{
	const struct collector_config *options = config->options;

	return (struct settings){
		.page_bytes = (__u32)getpagesize(),
		.cpus = (__u32)MAX(libbpf_num_possible_cpus(), 1),
		.command_pid = (__u32)options->command.pid,
		.selective = config->only.count != 0,
		.follow = config->follow,
		.kthreads = options->kthreads,
		.args = options->cmdline || options->name == NAME_ARGV0,
		.exits = config->exits,
		.stacks = config->stacks,
		.last_words = (__u8)options->last_words,
		.activity = options->activity,
	};
}

/* *result is set even if the load fails. */
static int load(struct recorder_bpf **result, const struct backend_config *config,
		const struct kernel *kernel, enum early_hook early)
{
	char types_path[32];
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = types_path);

	snprintf(types_path, sizeof(types_path), "/proc/self/fd/%d", kernel->types_fd);
	*result = recorder_bpf__open_opts(&options);
	if (!*result)
		return -errno;
	(*result)->rodata->settings = settings_for(config);
	size_maps(*result, config);
	choose_programs(*result, config, kernel, early);
	return recorder_bpf__load(*result);
}

static bool attach_one(struct bpf_link **link, const struct bpf_program *program)
{
	if (!bpf_program__autoload(program))
		return true;
	*link = bpf_program__attach(program);
	return *link;
}

/*
 * Attaches in the reverse order of a process's life, so that no process gets an entry that no hook
 * would remove. Programs on one tracepoint run in the order in which they were attached.
 */
static int attach(struct recorder_bpf *skeleton)
{
#define ATTACH(name) attach_one(&skeleton->links.name, skeleton->progs.name)
	bool listens_later = skeleton->rodata->settings.last_words == WORDS_OF_LOOPS;
	bool attached =
		ATTACH(on_free) && ATTACH(on_thread_exit) && ATTACH(on_early_exit_fentry) &&
		ATTACH(on_early_exit_kprobe) && ATTACH(on_early_exit_twin) &&
		ATTACH(on_task_exit) && ATTACH(on_late_exit) && ATTACH(on_early_exit_spare) &&
		ATTACH(on_unreported_exit) && ATTACH(on_exit_signal) && ATTACH(on_signal) &&
		(listens_later || ATTACH(on_syscall_exit)) && ATTACH(on_exec_twin) &&
		ATTACH(list_waits) && ATTACH(on_exec) && ATTACH(on_fork) && ATTACH(list_processes);

	return attached ? 0 : -errno;
#undef ATTACH
}

/* `target_pids` is emptied afterwards, since another process may get one of those PIDs later. */
static int add_existing_procs(struct recorder_bpf *skeleton, const struct backend_config *config)
{
	int target_pids = bpf_map__fd(skeleton->maps.target_pids), err = 0;
	struct buffer records = { 0 };
	const __u8 present = 1;
	__u64 before;

	for (size_t i = 0; i < config->only.count && !err; i++)
		err = bpf_map_update_elem(target_pids, &config->only.pids[i], &present, BPF_ANY);
	do {
		before = skeleton->bss->procs_added;
		if (!err)
			err = bpf_list(skeleton->links.list_processes, &records);
	} while (config->follow && skeleton->bss->procs_added != before);
	for (size_t i = 0; i < config->only.count; i++)
		bpf_map_delete_elem(target_pids, &config->only.pids[i]);
	skeleton->bss->table_seeded = true;
	buffer_free(&records);
	return err;
}

__attribute__((format(printf, 2, 0))) static int print_libbpf(enum libbpf_print_level level,
							      const char *format, va_list args)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, args);
}

void bpf_set_debug(bool debug)
{
	libbpf_set_print(debug ? print_libbpf : NULL);
}

static bool is_mapped(int program, const void *address, const struct file_id *id)
{
	const __u64 args[] = { (uintptr_t)address, id->device, id->inode };

	return bpf_call(program, args, ARRAY_SIZE(args)) > 0;
}

struct file_access bpf_file_access(int program)
{
	return (struct file_access){ .is_mapped = is_mapped, .program_fd = program };
}

/* *result is set even if it fails. */
static int load_and_attach(struct recorder_bpf **result, const struct backend_config *config,
			   const struct kernel *kernel, enum early_hook early)
{
	__u64 own_pid = (__u64)backend_own_pid();
	int err = load(result, config, kernel, early);

	if (!err && *result)
		err = bpf_call(bpf_program__fd((*result)->progs.find_recorder_ns), &own_pid, 1);
	return err || !*result ? err : attach(*result);
}

int bpf_load(struct bpf_hooks *result, const struct backend_config *config, struct refusal *refusal)
{
	struct recorder_bpf *skeleton = NULL;
	struct kernel kernel = { .types_fd = -1 };
	enum early_hook early;
	int err, kept;

	bpf_set_debug(config->options->debug);
	err = examine_kernel(&kernel, refusal);
	if (err)
		return err;
	early = kernel.early_tracepoint || !config->exits ? EARLY_TRACEPOINT : EARLY_FENTRY;
	/* Only trying shows whether the kernel accepts an fentry or kprobe program. */
	while ((err = load_and_attach(&skeleton, config, &kernel, early)) &&
	       early++ < EARLY_TRACEPOINT)
		recorder_bpf__destroy(skeleton);
	close(kernel.types_fd);
	if (err || !skeleton) {
		recorder_bpf__destroy(skeleton);
		return bpf_explain_failure(refusal, err);
	}
	err = add_existing_procs(skeleton, config);
	kept = bpf_hooks_keep(result, skeleton);
	return err || kept ? bpf_explain_failure(refusal, err ? err : kept) : 0;
}
