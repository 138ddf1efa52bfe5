/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What user space needs to find a mapped file again, once its process has gone. */
#pragma once

#include "registers.bpf.h"
#include "vma.bpf.h"

#define MAX_MAPPING_PATH_STEPS 32
#define MAX_HEAD_SHIFTS 4
#define ELF_MAGIC 0x464c457f

/* On overlayfs this is the file in the layer below, whose content is what was mapped. */
static __always_inline void read_file_id(struct file_id *id, struct file *file)
{
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	id->inode = BPF_CORE_READ(inode, i_ino);
	id->size = BPF_CORE_READ(inode, i_size);
	id->device = BPF_CORE_READ(inode, i_sb, s_dev);
	read_ctime(inode, &id->ctime_s, &id->ctime_ns);
}

/* Returns the parent dentry; or 0 at the root, and when the path is full. */
__noinline __u64 append_mapping_name(struct mapping *mapping, __u64 address)
{
	struct dentry *dentry = (void *)address, *parent = BPF_CORE_READ(dentry, d_parent);
	__u64 used, bytes;

	if (!mapping)
		return 0;
	used = mapping->path_bytes;
	if (used > MAPPING_PATH_BYTES - NAME_BYTES || (used && parent == dentry))
		return 0;
	bytes = bpf_probe_read_kernel_str(mapping->path + used, NAME_BYTES,
					  BPF_CORE_READ(dentry, d_name.name));
	if (bytes > NAME_BYTES)
		return 0;
	mapping->path_bytes = used + bytes;
	return (__u64)parent;
}

/* Some linkers leave a page or more between segments that follow each other in the file. */
static __always_inline void read_head(struct mapping *mapping)
{
	__u64 address = mapping->start - mapping->file_offset;

	for (int i = 0; i < MAX_HEAD_SHIFTS; i++, address -= settings.page_bytes)
		if (bpf_probe_read_user(mapping->head, MAPPING_HEAD_BYTES, (void *)address) ||
		    *(__u32 *)mapping->head == ELF_MAGIC)
			return;
}

/* Clears what another process left in the buffer: a failed read fills with zeroes. */
static __always_inline void clear_mapping(struct mapping *mapping)
{
	bpf_probe_read_kernel(mapping, sizeof(*mapping), NULL);
}

static __always_inline void read_mapping_path(struct mapping *mapping, struct dentry *dentry)
{
	__u64 step = (__u64)dentry;

	for (int i = 0; i < MAX_MAPPING_PATH_STEPS && step; i++)
		step = append_mapping_name(mapping, step);
}

static __always_inline void describe_mapping(struct mapping *mapping, __u64 address)
{
	struct vm_area_struct *vma = (void *)address;
	struct file *file = BPF_CORE_READ(vma, vm_file);
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);

	clear_mapping(mapping);
	mapping->start = BPF_CORE_READ(vma, vm_start);
	mapping->end = BPF_CORE_READ(vma, vm_end);
	if (mapping->start == (__u64)BPF_CORE_READ(vma, vm_mm, context.vdso))
		mapping->flags = MAPPING_VDSO;
	if (!file)
		return;
	mapping->file_offset = BPF_CORE_READ(vma, vm_pgoff) * settings.page_bytes;
	read_file_id(&mapping->file, file);
	if (!BPF_CORE_READ(dentry, d_hash.pprev))
		mapping->flags = MAPPING_DELETED;
	read_mapping_path(mapping, dentry);
	/* Reading another task's page could wait for a file system, with that task's lock held. */
	if (!settings.reads_other_task)
		read_head(mapping);
}

/*
 * Run by the recorder, which has mapped a file that it has opened. Arguments: that address, and the
 * device and the inode that it should have. stat() cannot tell, since overlayfs and btrfs make up
 * numbers of their own for it.
 */
SEC("raw_tp")
int is_mapped_file(const __u64 *args)
{
	struct vm_area_struct *vma = (void *)find_vma(bpf_get_current_task_btf(), args[0]);
	struct file_id id = {};

	read_file_id(&id, BPF_CORE_READ(vma, vm_file));
	return vma && id.device == args[1] && id.inode == args[2];
}
