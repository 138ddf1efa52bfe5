// SPDX-License-Identifier: MIT
#include "collect/bpf_load.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/number.h"
#include "base/privilege.h"
#include "stack_record.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define DESCRIPTORS_NEEDED 96
#define ADDRESS_SPACE_NEEDED (128 << 20)

/* Ways to see a dying process's memory on kernels whose exit tracepoint comes too late. */
enum early_hook {
	EARLY_FENTRY = 1 << 0,
	EARLY_KPROBE = 1 << 1,
};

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

static int explain(struct refusal *refusal, int err)
{
	char cause[sizeof(refusal->cause)];

	/* If libbpf runs out while it reads the kernel's BTF, it says only that there is none. */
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
static int find_early_hooks(unsigned int *hooks, struct refusal *refusal)
{
	struct btf *btf = btf__load_vmlinux_btf();

	if (!btf && !access(BTF_PATH, F_OK))
		return explain(refusal, -EINVAL);
	if (!btf)
		return refuse(refusal, -ENOENT, "there is no BTF in " BTF_PATH,
			      "mount /sys, or build the kernel with CONFIG_DEBUG_INFO_BTF=y");
	*hooks = EARLY_FENTRY | EARLY_KPROBE;
	if (btf__find_by_name_kind(btf, "trace_event_raw_sched_process_exit", BTF_KIND_STRUCT) > 0)
		*hooks = 0;
	btf__free(btf);
	return 0;
}

/* `uname -v` has PREEMPT, PREEMPT_DYNAMIC or PREEMPT_RT. */
static bool kernel_can_preempt(void)
{
	struct utsname names;

	return !uname(&names) && strstr(names.version, "PREEMPT");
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

/* What is switched off takes next to no room. */
static void size_maps(struct recorder_bpf *skeleton, const struct backend_config *config)
{
	__u32 page_bytes = (__u32)getpagesize(), cpus = skeleton->rodata->settings.cpus;

	bpf_map__set_max_entries(skeleton->maps.procs, SPARE_PROCS + count_tasks());
	bpf_map__set_max_entries(skeleton->maps.target_pids, (__u32)config->only.count + 1);
	bpf_map__set_max_entries(skeleton->maps.stack_buffers,
				 config->stacks ? MIN(cpus + 2, MAX_STACK_BUFFERS) : 1);
	if (!config->follow)
		bpf_map__set_max_entries(skeleton->maps.overflow_bits, 1);
	if (!config->exits)
		bpf_map__set_max_entries(skeleton->maps.ring, page_bytes);
	if (!config->stacks)
		bpf_map__set_max_entries(skeleton->maps.stack_ring, page_bytes);
	if (!config->last_words)
		bpf_map__set_max_entries(skeleton->maps.writers, 1);
}

static int load(struct recorder_bpf **result, const struct backend_config *config,
		unsigned int hooks, bool preemptible)
{
	struct recorder_bpf *skeleton = recorder_bpf__open();
	int err;

	if (!skeleton)
		return -errno;
	skeleton->rodata->settings = (struct settings){
		.page_bytes = (__u32)getpagesize(),
		.cpus = (__u32)MAX(libbpf_num_possible_cpus(), 1),
		.command_pid = (__u32)config->command,
		.selective = config->only.count != 0,
		.follow = config->follow,
		.kthreads = config->kthreads,
		.details = config->details,
		.args = config->args,
		.live_counters = config->counters,
		.exits = config->exits,
		.stacks = config->stacks,
		.last_words = config->last_words,
		.activity = config->activity,
	};
	size_maps(skeleton, config);
	bpf_program__set_autoload(skeleton->progs.on_thread_exit, config->activity);
	bpf_program__set_autoload(skeleton->progs.list_waits, config->activity);
	bpf_program__set_autoload(skeleton->progs.is_mapped_file, config->stacks);
	bpf_program__set_autoload(skeleton->progs.on_syscall_exit, config->last_words);
	bpf_program__set_autoload(skeleton->progs.on_early_exit_fentry, hooks & EARLY_FENTRY);
	bpf_program__set_autoload(skeleton->progs.on_early_exit_spare,
				  (hooks & EARLY_FENTRY) && kernel_can_preempt());
	bpf_program__set_autoload(skeleton->progs.on_early_exit_kprobe, hooks & EARLY_KPROBE);
	bpf_program__set_autoload(skeleton->progs.on_exit_signal, config->exits && preemptible);
	bpf_program__set_autoload(skeleton->progs.on_exec_twin, config->details && preemptible);
	err = recorder_bpf__load(skeleton);
	if (err)
		recorder_bpf__destroy(skeleton);
	else
		*result = skeleton;
	return err;
}

static bool attach_one(struct bpf_link **link, const struct bpf_program *program)
{
	*link = bpf_program__attach(program);
	return *link;
}

/* Last hook first, so that no process gets an entry that nothing would close. */
static int attach(struct recorder_bpf *skeleton, bool exits, unsigned int hooks)
{
#define ATTACH(name) attach_one(&skeleton->links.name, skeleton->progs.name)
	if (!ATTACH(on_free))
		return -errno;
	if (bpf_program__autoload(skeleton->progs.on_thread_exit) && !ATTACH(on_thread_exit))
		return -errno;
	if (exits) {
		bool early = ((hooks & EARLY_FENTRY) && ATTACH(on_early_exit_fentry)) ||
			     ((hooks & EARLY_KPROBE) && ATTACH(on_early_exit_kprobe)) ||
			     ATTACH(on_early_exit_twin);

		if (!early || !ATTACH(on_task_exit))
			return -errno;
		if (skeleton->links.on_early_exit_fentry &&
		    bpf_program__autoload(skeleton->progs.on_early_exit_spare) &&
		    !ATTACH(on_early_exit_spare))
			return -errno;
		if (bpf_program__autoload(skeleton->progs.on_exit_signal) &&
		    !ATTACH(on_exit_signal))
			return -errno;
	}
	if ((exits || skeleton->rodata->settings.command_pid) && !ATTACH(on_signal))
		return -errno;
	if (bpf_program__autoload(skeleton->progs.on_syscall_exit) && !ATTACH(on_syscall_exit))
		return -errno;
	if (bpf_program__autoload(skeleton->progs.on_exec_twin) && !ATTACH(on_exec_twin))
		return -errno;
	if (bpf_program__autoload(skeleton->progs.list_waits) && !ATTACH(list_waits))
		return -errno;
	return ATTACH(on_exec) && ATTACH(on_fork) && ATTACH(list_processes) ? 0 : -errno;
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

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
	__attribute__((format(printf, 2, 0)));

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, args);
}

int bpf_load(struct bpf_hooks *result, const struct backend_config *config, struct refusal *refusal)
{
	__u64 own_pid = (__u64)backend_own_pid();
	struct recorder_bpf *skeleton = NULL;
	unsigned int hooks = 0;
	bool preemptible;
	int err, kept;

	libbpf_set_print(config->debug ? print_libbpf : NULL);
	err = check_privilege(refusal);
	if (!err)
		err = find_early_hooks(&hooks, refusal);
	if (err)
		return err;
	/* Tracepoints became preemptible only after that change. */
	preemptible = !hooks;
	if (!config->exits)
		hooks = 0;
	/* One program that the kernel will not take fails the whole load: drop them in turn. */
	while ((err = load(&skeleton, config, hooks, preemptible)) && hooks)
		hooks &= hooks - 1;
	if (!skeleton)
		return explain(refusal, err);

	err = bpf_call(bpf_program__fd(skeleton->progs.find_recorder_ns), &own_pid, 1);
	if (!err)
		err = attach(skeleton, config->exits, hooks);
	if (!err)
		err = add_existing_procs(skeleton, config);
	kept = bpf_hooks_keep(result, skeleton);
	return err || kept ? explain(refusal, err ? err : kept) : 0;
}
