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
#define PYTHON_BYTES (48 << 10)
#define PYTHON_TEXT_BYTES 124
#define PYTHON_TABLE_BYTES (16 << 10)
#define MAX_PYTHON_FRAMES 64
#define MAX_SAMPLED_THREADS 16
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
	/* No memory, but the folders in which a JVM that has crashed may have left its report. */
	MAPPING_CWD = 1 << 2,
	MAPPING_ROOT = 1 << 3, /* `head` is its -XX:ErrorFile= argument, or empty */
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

enum mutex_kind {
	MUTEX_NONE,
	MUTEX_PLAIN, /* it looks like a wait for one of glibc's, but only the stack can tell */
	MUTEX_OWNED, /* robust or priority-inheriting: the kernel knows its owner too */
};

struct mutex_wait {
	__u64 address;
	__u32 owner;	  /* a TID as the process itself sees it; or 0 */
	__u16 kind;	  /* enum mutex_kind */
	__u16 is_private; /* no other process can hold it */
};

/* What a thread is doing at one moment. */
struct thread_facts {
	struct process_id process;
	__u32 tid; /* as in the recorder's /proc */
	__u32 own_tid;
	char name[COMM_BYTES];
	__u64 runtime_ns;
	__u64 switches; /* while this stays the same, it has not left a CPU */
	struct mutex_wait mutex;
	__u32 state;   /* task->__state. Of a dying thread: 0 if it was at work, or else asleep. */
	__u32 threads; /* of its process */
	__u8 is_main;
	__u8 is_on_cpu;
	__u8 has_user_stack; /* not so a kernel thread, a dead one, or a 32-bit program's */
	__u8 is_joining;     /* it only waits for another thread to end */
	__u8 pad[4];
};

enum stack_reason {
	STACK_AT_DEATH,
	STACK_OF_LIVING,
	STACK_NONE, /* a request for the helper that is about no stack: see stacks/protocol.h */
};

/* Whose stack it is, and why it was taken. The answer is fetched with the same request. */
struct stack_request {
	struct process_id process;
	__u32 number; /* at a death: 0 for the thread at fault, or else the main thread */
	__u32 reason; /* enum stack_reason */
};

static inline struct stack_request stack_at_death(struct process_id process, __u32 number)
{
	return (struct stack_request){ process, number, STACK_AT_DEATH };
}

/*
 * The stack's bytes follow, then the mappings, and then the Python frames. A page that could not be
 * read is zeroes.
 */
struct stack_record {
	struct stack_request request;
	struct thread_facts thread;
	__u32 uid;
	__u32 euid;
	__u32 pid; /* as in the recorder's /proc */
	__u32 own_pid;
	__u64 registers[REGISTER_WORDS]; /* as struct user_regs_struct has them */
	__u64 start;			 /* the address of the first byte */
	__u64 memory;	   /* for a leak: the block that it took, or the byte that it touched */
	__u32 stack_bytes; /* a multiple of 8 */
	__u32 mapping_count;
	__u32 python_bytes;
	__u16 python_minor;    /* 11 for Python 3.11 */
	__u16 python_is_whole; /* its outermost frame was reached */
};

/* The characters of a str: of a function's name the first, and of a file's name the last. */
struct python_text {
	__u8 char_bytes; /* 1, 2 or 4 */
	__u8 bytes;
	__u8 is_cut;
	__u8 pad;
	__u8 data[PYTHON_TEXT_BYTES];
};

/* Its line table follows, as far as it fits. The next frame is at a multiple of 8 bytes. */
struct python_frame {
	struct python_text function;
	struct python_text file;
	__s32 first_line;
	__s32 offset; /* in the bytecode, in bytes; negative before the first instruction */
	__u64 table_bytes;
};

/* Without the Python frames, which the helper is not given. */
#define MAX_STACK_RECORD_BYTES \
	(sizeof(struct stack_record) + STACK_BYTES + MAX_MAPPINGS * sizeof(struct mapping))
