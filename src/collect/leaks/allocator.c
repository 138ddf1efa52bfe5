// SPDX-License-Identifier: MIT
#include "collect/leaks/allocator.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collect/leaks/instructions.h"
#include "stacks/client.h"

/* A symbol that is probed, or whose presence tells something of its file. */
struct symbol {
	const char *name;
	enum allocator_call call;
	enum runtime runtime;
	bool is_cxx;
	bool marks_glibc;
};

#define CXX(name, call)                    \
	{                                  \
		name, call, .is_cxx = true \
	}
/* With the prefixes that jemalloc has when it is built into a program, and into one in Rust. */
#define ANY_PREFIX(name, what)                                    \
	{ name, .call = (what) }, { "je_" name, .call = (what) }, \
	{                                                         \
		"_rjem_" name, .call = (what)                     \
	}

static const struct symbol symbols[] = {
	ANY_PREFIX("malloc", CALLS_MALLOC),
	ANY_PREFIX("calloc", CALLS_CALLOC),
	ANY_PREFIX("realloc", CALLS_REALLOC),
	ANY_PREFIX("free", CALLS_FREE),
	ANY_PREFIX("aligned_alloc", CALLS_MEMALIGN),
	ANY_PREFIX("memalign", CALLS_MEMALIGN),
	ANY_PREFIX("posix_memalign", CALLS_POSIX_MEMALIGN),
	ANY_PREFIX("mallocx", CALLS_MALLOC),
	ANY_PREFIX("rallocx", CALLS_REALLOC),
	ANY_PREFIX("dallocx", CALLS_FREE),
	ANY_PREFIX("sdallocx", CALLS_FREE),
	{ "valloc", .call = CALLS_MALLOC },
	{ "free_sized", .call = CALLS_FREE },
	{ "free_aligned_sized", .call = CALLS_FREE },
	{ "mmap", .call = CALLS_MMAP },
	{ "mremap", .call = CALLS_MREMAP },
	{ "munmap", .call = CALLS_MUNMAP },

	CXX("_Znwm", CALLS_NEW),
	CXX("_Znam", CALLS_NEW),
	CXX("_ZnwmRKSt9nothrow_t", CALLS_NEW),
	CXX("_ZnamRKSt9nothrow_t", CALLS_NEW),
	CXX("_ZnwmSt11align_val_t", CALLS_NEW),
	CXX("_ZnamSt11align_val_t", CALLS_NEW),
	CXX("_ZdlPv", CALLS_FREE),
	CXX("_ZdaPv", CALLS_FREE),
	CXX("_ZdlPvm", CALLS_FREE),
	CXX("_ZdaPvm", CALLS_FREE),
	CXX("_ZdlPvRKSt9nothrow_t", CALLS_FREE),
	CXX("_ZdaPvRKSt9nothrow_t", CALLS_FREE),
	CXX("_ZdlPvSt11align_val_t", CALLS_FREE),
	CXX("_ZdaPvSt11align_val_t", CALLS_FREE),
	CXX("_ZdlPvmSt11align_val_t", CALLS_FREE),
	CXX("_ZdaPvmSt11align_val_t", CALLS_FREE),

	{ "gnu_get_libc_version", .marks_glibc = true },
	{ "_int_malloc", .marks_glibc = true }, /* in a static program */
	{ "Py_Initialize", .runtime = RUNTIME_PYTHON },
	{ ".go.buildinfo", .runtime = RUNTIME_GO },
	{ "_ZN2v87Isolate10GetCurrentEv", .runtime = RUNTIME_V8 },
	{ "JNI_CreateJavaVM", .runtime = RUNTIME_JAVA },
};

_Static_assert(ARRAY_SIZE(symbols) <= MAX_SYMBOLS, "the helper takes no more");

/* One mapping of code, and what its file defines. */
struct code {
	const struct smaps_entry *mapping;
	int fd;
	struct symbol_answer found;
	bool has_malloc;
	bool has_free;
	bool is_glibc;
};

static uint64_t address_in(const struct smaps_entry *mapping, uint64_t file_offset)
{
	uint64_t offset = file_offset - mapping->file_offset;

	return file_offset && offset < mapping->end - mapping->start ? mapping->start + offset : 0;
}

/* The rest of a file's last page is zeroes in memory too. */
static bool read_code(int fd, uint64_t file_offset, uint8_t bytes[CODE_BYTES])
{
	return pread(fd, memset(bytes, 0, CODE_BYTES), CODE_BYTES, (off_t)file_offset) > 0;
}

static void survey(struct code *code, struct allocator *allocator)
{
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		const char *name = basename(code->mapping->name);

		if (!code->found.file_offsets[i])
			continue;
		code->has_malloc |= symbols[i].call == CALLS_MALLOC;
		code->has_free |= symbols[i].call == CALLS_FREE && !symbols[i].is_cxx;
		code->is_glibc |= symbols[i].marks_glibc;
		if (symbols[i].runtime <= allocator->runtime)
			continue;
		allocator->runtime = symbols[i].runtime;
		keep_text(&allocator->runtime_module, name);
		*(strstr(allocator->runtime_module, " (deleted)")
			  ?: strchr(allocator->runtime_module, '\0')) = '\0';
	}
}

/* With glibc, operator new is only a way to malloc(). Other allocators bring their own. */
static bool is_probed(const struct code *code, size_t index)
{
	const struct symbol *symbol = &symbols[index];
	uint64_t offset = code->found.file_offsets[index];

	for (size_t alias = 0; alias < index; alias++)
		if (code->found.file_offsets[alias] == offset)
			return false;
	return symbol->call && address_in(code->mapping, offset) && code->has_malloc &&
	       code->has_free && !(symbol->is_cxx && code->is_glibc);
}

/* Under a probe, the kernel runs the file's instruction in the place of that in memory. */
static int add_point(struct allocator_file *file, const struct code *code, size_t index,
		     const struct target *target)
{
	uint64_t offset = code->found.file_offsets[index];
	uint64_t address = address_in(code->mapping, offset);
	uint8_t in_file[CODE_BYTES], in_memory[CODE_BYTES];
	size_t bytes = MIN(CODE_BYTES, code->mapping->end - address);
	struct instruction instruction = { 0 };

	if (!read_code(code->fd, offset, in_file) ||
	    !target_read(target, address, in_memory, bytes))
		return -EIO;
	if (IS_X86)
		instruction = instruction_for_entry(in_file, symbols[index].call >= CALLS_FREE);
	if (memcmp(in_file, in_memory, bytes) != 0 || instruction.is_unsafe)
		return instruction.is_unsafe ? -ENOTSUP : -EBUSY;
	file->points = grow_array(file->points, file->count, sizeof(*file->points));
	file->points[file->count++] =
		(struct probe_point){ offset + instruction.offset, symbols[index].call,
				      instruction.is_emulated, code->is_glibc };
	return 0;
}

/* Takes over the code's descriptor. */
static int add_file(struct allocator *allocator, struct code *code, const struct target *target)
{
	struct allocator_file file = { .fd = code->fd };
	int err = 0;

	survey(code, allocator);
	for (size_t i = 0; !err && i < ARRAY_SIZE(symbols); i++)
		if (is_probed(code, i))
			err = add_point(&file, code, i, target);
	if (!file.count) {
		close(code->fd);
		return err;
	}
	allocator->files = grow_array(allocator->files, allocator->count, sizeof(file));
	allocator->files[allocator->count++] = file;
	return err;
}

static int explain(int err, struct refusal *refusal)
{
	if (err == -EBUSY)
		return refuse(refusal, err, "its allocator's code has been changed in memory",
			      "end the debugger or the other tracer first");
	if (err == -EPERM || err == -EACCES)
		return refuse(refusal, err, "its files may not be opened", "use sudo");
	return err;
}

int allocator_find(struct allocator *allocator, const struct target *target,
		   struct refusal *refusal)
{
	struct symbol_request request = { .request.reason = STACK_NONE };
	struct helper helper = { .cancel_fd = -1 };
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		snprintf(request.names[i], SYMBOL_BYTES, "%s", symbols[i].name);
	for (size_t i = 0; !err && i < target->maps.count; i++) {
		struct code code = { &target->maps.mappings[i], .fd = -ENOENT };

		if (mapping_is_code(code.mapping))
			code.fd = target_open_file(target, code.mapping);
		if (code.fd == -ENOENT)
			continue;
		err = MIN(code.fd, 0)
			      ?: helper_find_symbols(&helper, fcntl(code.fd, F_DUPFD_CLOEXEC, 0),
						     &request, &code.found);
		if (!err)
			err = add_file(allocator, &code, target);
		else if (code.fd >= 0)
			close(code.fd);
	}
	helper_stop(&helper);
	return explain(err, refusal);
}

void allocator_free(struct allocator *allocator)
{
	while (allocator->count--) {
		close(allocator->files[allocator->count].fd);
		free(allocator->files[allocator->count].points);
	}
	free(allocator->files);
	free(allocator->runtime_module);
}

int allocator_find_return(struct probe_point *point, const struct target *target, uint64_t address)
{
	const struct smaps_entry *mapping = target_mapping_at(target, address);
	int fd = mapping && mapping_is_code(mapping) ? target_open_file(target, mapping) : -ENOENT;
	uint8_t code[CODE_BYTES];

	if (fd < 0)
		return fd;
	*point = (struct probe_point){ address - mapping->start + mapping->file_offset,
				       .call = CALLS_NEW };
	if (!read_code(fd, point->file_offset, code) ||
	    (IS_X86 && instruction_first(code).is_unsafe)) {
		close(fd);
		return -ENOTSUP;
	}
	point->is_emulated = IS_X86 && instruction_first(code).is_emulated;
	return fd;
}
