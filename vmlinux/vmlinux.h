/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Every kernel type and field that the BPF programs rely on, and no other. libbpf relocates each
 * access against the running kernel's BTF, so order and padding here mean nothing. A "___suffix"
 * marks one of several shapes that a type has had; bpf/kernel.bpf.h chooses between them.
 */
#pragma once

typedef signed char __s8;
typedef unsigned char __u8;
typedef unsigned short __u16;
typedef int __s32;
typedef unsigned int __u32;
typedef long long __s64;
typedef unsigned long long __u64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;

enum bpf_map_type {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PERCPU_ARRAY = 6,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_RINGBUF = 27,
	BPF_MAP_TYPE_TASK_STORAGE = 29,
};

enum bpf_func_id {
	BPF_FUNC_find_vma = 180,
};

enum {
	BPF_ANY = 0,
	BPF_NOEXIST = 1,
	BPF_F_NO_PREALLOC = 1,
	BPF_LOCAL_STORAGE_GET_F_CREATE = 1,
	BPF_RB_AVAIL_DATA = 0,
	BPF_RB_NO_WAKEUP = 1,
	BPF_RB_FORCE_WAKEUP = 2,
};

/* Macros leave no trace in BTF. These have held their values in every supported kernel. */
#define PF_KTHREAD 0x00200000
#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_FORKNOEXEC 0x00000040
#define PF_SIGNALED 0x00000400
#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_DEAD 0x80
#define TASK_WAKEKILL 0x100
#define TASK_NOLOAD 0x400
#define EXIT_DEAD 0x10
#define EXIT_ZOMBIE 0x20
#define SIGNAL_GROUP_EXIT 0x4
#define MMF_UNSTABLE 22
#define PID_MAX_LIMIT (1 << 22)
#define RLIMIT_NOFILE 7
#define SEND_SIG_NOINFO 0
#define SEND_SIG_PRIV 1
#define TRACE_SIGNAL_DELIVERED 0
#define TRACE_SIGNAL_LOSE_INFO 4
#define SIG_DFL 0
#define SIG_IGN 1
#define SA_NOCLDWAIT 0x00000002
#define SA_ONSTACK 0x08000000
#define SA_NODEFER 0x40000000
#define SI_USER 0
#define SI_KERNEL 0x80
#define SI_QUEUE (-1)
#define SI_TKILL (-6)
#define NAME_MAX 255
#define PATH_MAX 4096
#define MAX_RW_COUNT 0x7ffff000
#define S_IFMT 0170000
#define S_IFSOCK 0140000
#define S_IFCHR 0020000
#define O_APPEND 02000
#define AF_UNIX 1
#define TCP_ESTABLISHED 1
#define TCP_CLOSE 7
#define TCP_LISTEN 10
#define PROT_WRITE 0x2
#define MAP_FIXED 0x10
#define MAP_STACK 0x20000
#define MAX_ERRNO 4095
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_SHARED 0x8
#define VM_PFNMAP 0x400
#define VM_IO 0x4000
#define FUTEX_WAIT 0
#define FUTEX_LOCK_PI 6
#define FUTEX_WAIT_BITSET 9
#define FUTEX_LOCK_PI2 13
#define FUTEX_PRIVATE_FLAG 128
#define FUTEX_CMD_MASK 127
#define FUTEX_WAITERS 0x80000000
#define FUTEX_OWNER_DIED 0x40000000
#define FUTEX_TID_MASK 0x3fffffff
#define I_CTIME_QUERIED (1U << 31)
#define MAPLE_NODE_MASK 255ULL
#define MAPLE_TYPE(entry) ((entry) >> 3 & 15)
#define MAPLE_LEAF_64 1
#define MAPLE_ARANGE_64 3
#define MAPLE_PIVOTS 15
#define MAPLE_ARANGE_PIVOTS 9

enum {
	EIO = 5,
	EBADF = 9,
	EBUSY = 16,
	ENOSPC = 28,
	EPIPE = 32,
};

/* The generic numbering, shared by x86, Arm and RISC-V. */
enum {
	SIGQUIT = 3,
	SIGILL = 4,
	SIGTRAP = 5,
	SIGBUS = 7,
	SIGFPE = 8,
	SIGKILL = 9,
	SIGSEGV = 11,
	SIGPIPE = 13,
	SIGTERM = 15,
	SIGCHLD = 17,
	SIGURG = 23,
	SIGXFSZ = 25,
	SIGWINCH = 28,
	SIGSYS = 31,
	SIGRTMAX = 64,
};

enum {
	MM_FILEPAGES,
	MM_ANONPAGES,
	MM_SWAPENTS,
	MM_SHMEMPAGES,
	NR_MM_COUNTERS,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	int counter;
} atomic_t;

typedef struct {
	__s64 counter;
} atomic64_t;

typedef struct refcount_struct {
	atomic_t refs;
} refcount_t;

typedef struct {
	__u32 val;
} kuid_t;

struct list_head {
	struct list_head *next;
	struct list_head *prev;
};

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
};

/* Files */

struct super_block {
	__u32 s_dev;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	__s64 i_size;
	__s64 i_ctime_sec;
	__u32 i_ctime_nsec;
};

struct inode___renamed {
	struct timespec64 __i_ctime;
};

struct inode___plain {
	struct timespec64 i_ctime;
};

struct qstr {
	__u32 hash;
	__u32 len;
	const unsigned char *name;
};

struct hlist_bl_node {
	struct hlist_bl_node **pprev;
};

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct super_block *d_sb;
	struct qstr d_name;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	unsigned int f_flags;
	void *private_data;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
	unsigned long *open_fds;
};

struct files_struct {
	struct fdtable *fdt;
	unsigned int next_fd;
};

struct fs_struct {
	struct path root;
	struct path pwd;
};

struct linux_binprm {
	const char *filename;
};

/* Sockets */

struct sock_common {
	unsigned short skc_family;
	unsigned char skc_state;
};

struct sock {
	struct sock_common __sk_common;
	__u32 sk_max_ack_backlog;
};

struct socket {
	struct sock *sk;
};

struct unix_sock {
	struct unix_address *addr;
};

/* Control groups */

struct kernfs_node {
	struct kernfs_node *__parent;
	__u64 id;
	const char *name;
};

struct kernfs_node___plain {
	struct kernfs_node *parent;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
	__u64 serial_nr;
};

enum cgroup_subsys_id {
	cpu_cgrp_id = 1,
	io_cgrp_id = 3,
	memory_cgrp_id = 4,
	pids_cgrp_id = 11,
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
};

struct page_counter {
	atomic64_t usage;
	unsigned long max;
};

struct mem_cgroup {
	struct cgroup_subsys_state css; /* always the first member */
	struct page_counter memory;
};

struct cgroup_namespace {
	struct css_set *root_cset;
};

struct timens_offsets {
	struct timespec64 boottime;
};

struct time_namespace {
	struct timens_offsets offsets;
};

struct nsproxy {
	struct time_namespace *time_ns;
	struct cgroup_namespace *cgroup_ns;
};

/* Memory */

struct percpu_counter {
	__s64 count;
	__s32 *counters;
};

struct maple_tree {
	void *ma_root;
};

typedef struct {
	void *vdso;
} mm_context_t;

struct mm_struct {
	struct maple_tree mm_mt;
	mm_context_t context;
	unsigned long start_stack;
	atomic_t mm_users;
	unsigned long hiwater_rss;
	unsigned long total_vm;
	unsigned long arg_start;
	unsigned long arg_end;
	unsigned long env_end;
	unsigned long flags;
	struct percpu_counter rss_stat[NR_MM_COUNTERS];
	struct file *exe_file;
};

typedef struct {
	unsigned long __mm_flags[1];
} mm_flags_t;

struct mm_struct___bitmap {
	mm_flags_t flags;
};

struct mm_rss_stat {
	atomic64_t count[NR_MM_COUNTERS];
};

struct mm_struct___atomic {
	struct mm_rss_stat rss_stat;
};

struct task_rss_stat {
	int count[NR_MM_COUNTERS];
};

struct vm_area_struct {
	unsigned long vm_start;
	unsigned long vm_end;
	struct mm_struct *vm_mm;
	unsigned long vm_flags;
	unsigned long vm_pgoff;
	struct file *vm_file;
};

/* Signals */

union __sifields {
	struct {
		void *_addr;
	} _sigfault;
};

struct kernel_siginfo {
	int si_code;
	union __sifields _sifields;
};

typedef struct {
	unsigned long sig[1];
} sigset_t;

struct sigaction {
	void *sa_handler;
	unsigned long sa_flags;
};

struct k_sigaction {
	struct sigaction sa;
};

struct sighand_struct {
	struct k_sigaction action[SIGRTMAX];
};

#define X86_USER32_CS 0x23

struct thread_struct___x86 {
	unsigned long fsbase;
};

struct task_struct___x86 {
	struct thread_struct___x86 thread;
};

struct pt_regs___x86 {
	unsigned long r10;
	unsigned long ax;
	unsigned long cx;
	unsigned long dx;
	unsigned long si;
	unsigned long di;
	unsigned long orig_ax;
	unsigned long cs;
	unsigned long ip;
	unsigned long sp;
};

#define PSR_MODE32_BIT 0x10
#define ARM32_SP 13

struct thread_struct___arm64 {
	struct {
		unsigned long tp_value;
	} uw;
};

struct task_struct___arm64 {
	struct thread_struct___arm64 thread;
};

struct pt_regs___arm64 {
	__u64 regs[31];
	__u64 pc;
	__u64 sp;
	__u64 pstate;
	__u64 orig_x0;
	__s32 syscallno;
};

/* Tasks */

struct upid {
	int nr;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct cred {
	kuid_t uid;
	kuid_t euid;
};

struct prev_cputime {
	__u64 utime;
	__u64 stime;
};

struct sched_entity {
	__u64 sum_exec_runtime;
};

struct sched_info {
	unsigned long long run_delay;
};

struct task_io_accounting {
	__u64 read_bytes;
	__u64 write_bytes;
};

struct rlimit {
	unsigned long rlim_cur;
	unsigned long rlim_max;
};

struct signal_struct {
	atomic_t live;
	int nr_threads;
	struct list_head thread_head;
	int group_exit_code;
	struct core_state *core_state;
	unsigned int flags;
	__u64 utime;
	__u64 stime;
	struct prev_cputime prev_cputime;
	unsigned long min_flt;
	unsigned long maj_flt;
	unsigned long nvcsw;
	unsigned long nivcsw;
	unsigned long inblock;
	unsigned long oublock;
	unsigned long maxrss;
	unsigned long long sum_sched_runtime;
	struct mm_struct *oom_mm;
	struct rlimit rlim[16];
};

struct task_struct {
	unsigned int __state;
	refcount_t usage;
	unsigned int flags;
	int on_cpu;
	struct sched_entity se;
	struct mm_struct *mm;
	struct task_rss_stat rss_stat;
	int exit_state;
	int exit_code;
	int pdeath_signal;
	unsigned int in_execve : 1;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct list_head thread_node;
	struct completion *vfork_done;
	__u64 utime;
	__u64 stime;
	__u64 start_boottime;
	unsigned long min_flt;
	unsigned long maj_flt;
	unsigned long nvcsw;
	unsigned long nivcsw;
	struct sched_info sched_info;
	struct task_io_accounting ioac;
	const struct cred *real_cred;
	char comm[16];
	__u64 parent_exec_id;
	__u64 self_exec_id;
	struct fs_struct *fs;
	struct files_struct *files;
	struct nsproxy *nsproxy;
	struct signal_struct *signal;
	struct sighand_struct *sighand;
	sigset_t blocked;
	unsigned long sas_ss_sp;
	unsigned long sas_ss_size;
	struct css_set *cgroups;
};

/* BPF itself */

struct bpf_array {
	void *pptrs[1];
};

struct bpf_perf_event_data {
	__u64 addr;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop
