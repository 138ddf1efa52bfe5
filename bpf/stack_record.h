/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* A thread's stack, as the BPF programs send it and as the helper process is given it. */
#pragma once

#include "record.h"

#define STACK_RING_BYTES (2 << 20)
#define MAX_STACK_BUFFERS 32
#define STACK_BYTES (128 << 10)
#define MAX_MAPPINGS 32
#define MAPPING_PATH_BYTES 1024
#define MAPPING_HEAD_BYTES 1280
#define USER_ADDRESS_BITS 48

/* Indices in struct user_regs_struct, with which the kernel's struct pt_regs begins. */
#define REGISTER_WORDS 34
#define X86_WORDS 21
#define X86_IP 16
#define X86_SP 19
#define ARM64_LR 30
#define ARM64_SP 31
#define ARM64_PC 32

/* One file with one content: any change to it moves its ctime. All zeroes is no file. */
struct file_id {
	__u64 inode;
	__u64 size;
	__u64 ctime_s;
	__u32 ctime_ns;
	__u32 device; /* of its superblock, in the kernel's own encoding */
};

enum mapping_flag {
	MAPPING_DELETED = 1 << 0,
	MAPPING_VDSO = 1 << 1,
};

/* Executable memory that a word of the stack points into. */
struct mapping {
	__u64 start;
	__u64 end;
	__u64 file_offset;
	struct file_id file;
	__u32 flags;
	__u32 path_bytes;
	/* Within its file system, as NUL-terminated names, leaf first. The last may be left out. */
	char path[MAPPING_PATH_BYTES];
	/* The file's first bytes, from memory, for when it cannot be opened; or zeroes. */
	char head[MAPPING_HEAD_BYTES];
};

enum stack_reason {
	STACK_AT_DEATH, /* for the Stack cell of the exit row */
};

/* Whose stack it is, and why it was taken. The answer is fetched with the same request. */
struct stack_request {
	struct process_id process;
	__u32 tid;    /* 0 for the thread that caused the death, whichever that was */
	__u32 reason; /* enum stack_reason */
};

static inline struct stack_request stack_at_death(struct process_id process)
{
	return (struct stack_request){ .process = process, .reason = STACK_AT_DEATH };
}

/* The stack's bytes follow, and then the mappings. A page that could not be read is zeroes. */
struct stack_record {
	struct stack_request request;
	__u32 uid;
	__u32 euid;
	__u64 registers[REGISTER_WORDS]; /* as struct user_regs_struct has them */
	__u64 start;			 /* the address of the first byte */
	__u32 stack_bytes;		 /* a multiple of 8 */
	__u32 mapping_count;
};

#define MAX_STACK_RECORD_BYTES \
	(sizeof(struct stack_record) + STACK_BYTES + MAX_MAPPINGS * sizeof(struct mapping))
