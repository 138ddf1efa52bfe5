/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * What each exec was given, from which user space works out the program's name. It is sent at once,
 * because a process may write over its arguments, and a short one is gone before any sample.
 */
#pragma once

#include "describe.bpf.h"
#include "procs.bpf.h"
#include "ring.bpf.h"
#include "writers.bpf.h"

struct exec_scratch {
	struct exec_record record;
	char text[EXEC_NAMES_BYTES + FOLDER_BYTES + EXEC_ARGS_BYTES];
};

enum exec_hook {
	EXEC_FIRST,
	EXEC_TWIN,
	EXEC_HOOKS,
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, EXEC_HOOKS);
	__type(key, __u32);
	__type(value, struct exec_scratch);
} exec_buffers SEC(".maps");

_Static_assert(EXEC_NAMES_BYTES >= PATH_MAX + NAME_BYTES, "the two names fit");

/* Returns the new length. A name that cannot be read is empty. */
static __always_inline __u64 append_text(char *text, __u64 used, const void *from, __u32 limit)
{
	/* An error is a very large number here. */
	__u64 bytes = bpf_probe_read_kernel_str(text + used, limit, from);

	if (bytes <= limit)
		return used + bytes;
	text[used] = '\0';
	return used + 1;
}

/* Returns the length of the working directory; 0 if it is not known, or too long. */
static __always_inline __u64 append_folder(char *text, __u32 hook)
{
	struct scratch *walk = scratch_of(SCRATCH_EXEC + hook);
	__u64 bytes = walk ? walk_working_directory(walk) : 0;

	barrier_var(bytes);
	if (!walk || bytes > FOLDER_BYTES || bpf_probe_read_kernel(text, bytes, walk->text))
		return 0;
	return bytes;
}

static __always_inline bool send_exec(struct task_struct *task, struct linux_binprm *binprm,
				      __u64 image, __u32 hook)
{
	struct exec_scratch *scratch = bpf_map_lookup_elem(&exec_buffers, &hook);
	struct mm_struct *mm = task->mm;
	__u64 used, folder_bytes, args_bytes;

	if (!scratch || !mm)
		return false;
	scratch->record = (struct exec_record){ .kind = RECORD_EXEC, .image = image };
	__builtin_memcpy(scratch->record.parent_comm, task->real_parent->comm, COMM_BYTES);
	used = append_text(scratch->text, 0, binprm->filename, PATH_MAX);
	used = append_text(scratch->text, used, mm->exe_file->f_path.dentry->d_name.name,
			   NAME_BYTES);
	folder_bytes = append_folder(scratch->text + used, hook);
	scratch->record.folder_bytes = folder_bytes;
	used += folder_bytes;

	args_bytes = mm->arg_end - mm->arg_start;
	if (args_bytes > EXEC_ARGS_BYTES)
		args_bytes = EXEC_ARGS_BYTES;
	if (!bpf_probe_read_user(scratch->text + used, args_bytes, (void *)mm->arg_start))
		used += args_bytes;
	return send(scratch, sizeof(scratch->record) + used, DETAIL_RESERVE_BYTES);
}

/* An exec raises signal->maxrss to the peak of the program that it ends. */
static __always_inline void note_earlier_peak(struct task_struct *task, struct proc *proc)
{
	__u32 maxrss = task->signal->maxrss;

	if (maxrss > proc->known_maxrss) {
		proc->earlier_peak_pages = maxrss;
		proc->earlier_image = proc->image;
	}
	proc->known_maxrss = maxrss;
}

/* Does nothing if the other exec hook has handled this exec. */
static __always_inline void note_exec(struct task_struct *task, struct linux_binprm *binprm,
				      struct proc *proc, __u32 hook)
{
	__u64 image;

	if (proc->image_exec_id == (__u32)task->self_exec_id)
		return;
	image = new_image();
	/* Send first, so that the exec is in the ring before any record with this image. */
	if (settings.exits && !send_exec(task, binprm, image, hook))
		__sync_fetch_and_add(&losses.execs, 1);
	note_earlier_peak(task, proc);
	forget_words(proc);
	proc->received_signal = 0;
	proc->image = image;
	proc->image_exec_id = task->self_exec_id;
}
