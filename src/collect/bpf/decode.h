/* SPDX-License-Identifier: MIT */
/* From the kernel's records to a process. No libbpf here, so it is tested without root. */
#pragma once

#include "base/buffer.h"
#include "collect/backend.h"
#include "collect/bpf/last_words.h"
#include "collect/zombies.h"

/* Holds the texts that the last decoded process points to. */
struct decoder {
	int64_t boot_unix_ns;
	int64_t page_kb;
	uint64_t provides; /* HAS_... */
	char comm[COMM_BYTES];
	char parent_comm[COMM_BYTES];
	char killer_comm[COMM_BYTES];
	char fault_addr[24];
	char fault_site[320];
	char exe[PATHS_BYTES + sizeof(" (deleted)")];
	char cgroup[PATHS_BYTES + 1];
	char full_cgroup[PATHS_BYTES + 1];
};

/* Takes the record at *at in a listing, and moves on. Returns its texts; NULL at the end. */
const char *decode_next(const struct buffer *records, size_t *at, struct process_record *record);

/* The thread records of a listing, in order of PID. All zeroes is empty. Free `at`. */
struct listed_threads {
	struct thread_record *at;
	size_t count;
};

/* The size of a zombie's or a thread's record, which lie between the processes'; or 0. */
size_t decode_small_bytes(__u32 kind);

/* Replaces the contents of `zombies` and `threads` with those of a listing. */
void decode_small_records(const struct buffer *records, struct zombies *zombies,
			  struct listed_threads *threads);

/* Those of one process. */
const struct thread_record *listed_threads_of(const struct listed_threads *threads, int64_t pid,
					      size_t *count);

/* Adds the record's image, if it holds a name. */
void decode_exec(const struct exec_record *record, size_t bytes, struct images *images);

/* Fills in when the process was last able to write, and whether it crashed. */
void decode_last_moment(const struct process_record *exit, struct words_cell *words);

struct sleeper decode_sleeper(const struct decoder *decoder, const struct process_record *record,
			      int64_t time_ns);
void decode_live(struct decoder *decoder, const struct process_record *record, const char *text,
		 int64_t time_ns, struct process *process);
void decode_exit(struct decoder *decoder, const struct process_record *record, const char *text,
		 const struct final_stats *stats, struct process *process);
