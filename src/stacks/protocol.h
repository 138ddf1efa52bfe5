/* SPDX-License-Identifier: MIT */
/*
 * What the recorder and its helper process say to each other, over a socket:
 *
 *   recorder: a stack_record
 *   recorder: for each of its mappings, a byte with the file's descriptor, if it could be opened;
 *             for MAPPING_ROOT, the file is the JVM's report
 *   helper:   any number of requests for a debug file, each answered by a byte with a descriptor
 *   helper:   ANSWER_FRAMES
 *
 * Or, to find functions in a file:
 *
 *   recorder: a symbol_request, and then a byte with the file's descriptor
 *   helper:   a symbol_answer
 *
 * The helper parses files that anyone can make, so the recorder trusts nothing in an answer.
 */
#pragma once

#include <sys/types.h>

#include "model/stack.h"
#include "stack_record.h"

#define HELPER_COMMAND "--stack-helper"
#define HELPER_SOCKET 0
#define DEBUG_FOLDER "/usr/lib/debug/"
#define MAX_READS 512

enum answer_kind {
	ANSWER_FRAMES,
	ANSWER_NEEDS_FILE,	  /* `text` is a path below DEBUG_FOLDER */
	ANSWER_NEEDS_LINKED_FILE, /* `text` is the name in the .gnu_debuglink of `mapping` */
};

/* The words of a stack that its unwinding rested on, as distances from the stack pointer. */
struct reads {
	uint64_t count; /* can be above MAX_READS */
	uint64_t offsets[MAX_READS];
};

struct answer {
	uint64_t kind;
	uint64_t mapping; /* an index */
	struct reads reads;
	char text[STACK_CELL_BYTES];
	char build_ids[BUILD_IDS_CELL_BYTES];
};

#define MAX_SYMBOLS 96
#define SYMBOL_BYTES 48

/* A name that begins with a dot is a section's. Unused ones are empty. */
struct symbol_request {
	struct stack_request request; /* its reason is STACK_NONE */
	char names[MAX_SYMBOLS][SYMBOL_BYTES];
};

struct symbol_answer {
	uint64_t file_offsets[MAX_SYMBOLS]; /* 0 for a name that the file does not define */
};

/* `fd` is -1 for none. Neither waits if the socket is non-blocking. */
int protocol_send_file(int socket, int fd);

/* -1 for none. */
int protocol_receive_file(int socket);
