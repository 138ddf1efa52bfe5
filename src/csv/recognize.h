/* SPDX-License-Identifier: MIT */
/* Telling what a file is before it is read or replaced. Nothing here logs an error. */
#pragma once

#include "base/base.h"

enum file_kind {
	FILE_OTHER, /* also one that does not exist, is not regular, or may not be read */
	FILE_DEFAULT_FORMAT,
	FILE_EXTENDED_FORMAT,
	FILE_PERHAPS_DAMAGED, /* it has no header, but is gzip or begins with zeroes */
};

enum file_kind recognize_file(const char *path);

/* A recorder holds a lock on each file that it writes. Returns false if another has it. */
bool recording_lock(int fd);
bool recording_is_being_written(const char *path);

/* Whether a reader's output or a metrics file must not be put in this file's place. */
static inline bool is_recording(const char *path)
{
	return recognize_file(path) != FILE_OTHER || recording_is_being_written(path);
}
