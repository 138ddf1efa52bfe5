/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A JVM that crashes writes its Java frames to an hs_err file. This tells user space where. */
#pragma once

#include "stack_buffer.bpf.h"

#define MAX_ARGUMENTS 1024

/* Leaves the argument in the root's `head`, if it is the one that names the file. */
static long read_argument(__u64 index, struct mapping **root)
{
	struct mapping *mapping = *root;
	long bytes =
		bpf_probe_read_user_str(mapping->head, MAPPING_HEAD_BYTES, (void *)mapping->start);

	if (STARTS_WITH(mapping->head, "-XX:ErrorFile="))
		return true;
	mapping->head[0] = '\0';
	mapping->start += bytes - (bytes == MAPPING_HEAD_BYTES);
	return bytes <= 0 || mapping->start >= mapping->end;
}

__noinline int describe_folder(struct mapping *folder, __u64 dentry, __u32 flag)
{
	if (!folder)
		return 0;
	clear_mapping(folder);
	folder->flags = flag;
	folder->file.device = BPF_CORE_READ((struct dentry *)dentry, d_sb, s_dev);
	read_mapping_path(folder, (void *)dentry);
	return 0;
}

/* Of the current process. */
__noinline int add_java_folders(struct stack_buffer *buffer)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct mapping *cwd = buffer ? append_mapping(buffer, 0) : NULL, *root;

	/* Before 6.8 the verifier checks a global function even if nothing calls it. */
	if (!cwd || !can_find_vma())
		return 0;
	describe_folder(cwd, (__u64)BPF_CORE_READ(task, fs, pwd.dentry), MAPPING_CWD);
	root = append_mapping(buffer, 0);
	if (!root)
		return 0;
	describe_folder(root, (__u64)BPF_CORE_READ(task, fs, root.dentry), MAPPING_ROOT);
	root->start = task->mm->arg_start;
	root->end = task->mm->arg_end;
	bpf_loop(MAX_ARGUMENTS, read_argument, &root, 0);
	root->start = root->end = 0;
	return 0;
}
