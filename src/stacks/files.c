// SPDX-License-Identifier: MIT
#include "stacks/files.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "procfs/mounts.h"
#include "stacks/protocol.h"

#define MAX_ROOTS 256
#define WITHOUT_LINKS (RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS)

struct file_search {
	/* Returns a descriptor if the file at `path` below `root` is the one; or -1. */
	int (*try_path)(const struct file_search *search, int root, const char *path);
	const struct mapping *mapping; /* the file, or a folder above it */
	const char *path;	       /* within its file system */
	const struct file_access *access;
	const char *linked_name;	  /* for try_linked() */
	const struct stack_record *stack; /* for try_report() */

	struct buffer text;
	uint64_t roots[MAX_ROOTS][2]; /* those tried, by mount and inode */
	size_t root_count;
};

/* Opens a regular file whose status `suits`, which may be NULL; or returns -1. */
static int open_regular(int folder, const char *path, uint64_t resolve,
			bool (*suits)(const struct stat *status, const void *context),
			const void *context)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = resolve };
	int handle = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how)), fd = -1;
	struct stat status;
	char link[32];

	if (handle < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	/* Non-blocking, or a lease on the file would hold this up. */
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) &&
	    (!suits || suits(&status, context)))
		fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(handle);
	return fd;
}

static bool looks_like(const struct stat *status, const void *context)
{
	const struct file_id *id = context;

	return (__u64)status->st_size == id->size && (__u64)status->st_ctim.tv_sec == id->ctime_s &&
	       status->st_ctim.tv_nsec == id->ctime_ns;
}

static int open_if_mapped(const struct file_search *search, int folder, const char *path,
			  uint64_t resolve)
{
	const struct file_id *id = &search->mapping->file;
	int fd = open_regular(folder, path, resolve, looks_like, id);
	void *mapped = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	bool same = false;

	if (mapped != MAP_FAILED) {
		same = search->access->is_mapped(search->access->program_fd, mapped, id);
		munmap(mapped, 1);
	}
	if (fd >= 0 && !same)
		close(fd);
	return same ? fd : -1;
}

static int try_mapped(const struct file_search *search, int root, const char *path)
{
	return open_if_mapped(search, root, path, WITHOUT_LINKS);
}

/* A program must not get the helper to read a file that its owner could not. */
static bool is_open_to_owner_of(const struct stat *status, const void *program)
{
	return (status->st_mode & S_IROTH) ||
	       status->st_uid == ((const struct stat *)program)->st_uid;
}

static int try_linked(const struct file_search *search, int root, const char *path)
{
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug/" },
						 { DEBUG_FOLDER, "" } };
	int program = try_mapped(search, root, path), fd = -1;
	struct stat status;
	bool found = program >= 0 && !fstat(program, &status);

	if (program >= 0)
		close(program);
	for (size_t i = 0; found && fd < 0 && i < ARRAY_SIZE(places); i++) {
		char linked[PATH_MAX];

		if (snprintf(linked, sizeof(linked), "%s%.*s%s%s", places[i][0],
			     (int)(basename(path) - path), path, places[i][1],
			     search->linked_name) < PATH_MAX)
			fd = open_regular(root, linked, WITHOUT_LINKS, is_open_to_owner_of,
					  &status);
	}
	return fd;
}

/* In a container every life has the same PID, and so the same name for its report. */
static bool was_written_by(const struct stat *status, const void *context)
{
	const struct stack_record *stack = context;
	int64_t age_ns = clock_ns(CLOCK_REALTIME) - status->st_mtim.tv_nsec -
			 MIN(MAX(status->st_mtim.tv_sec, 0), UINT32_MAX) * NS_PER_S;

	return status->st_uid == stack->euid &&
	       age_ns <= boot_ns() - (int64_t)stack->request.process.start_ns;
}

static int try_report(const struct file_search *search, int root, const char *path)
{
	return open_regular(root, path, WITHOUT_LINKS, was_written_by, search->stack);
}

static int try_mounts(struct file_search *search, int root, const char *process)
{
	struct mount_line mount;
	char *rest;
	int fd = -1;

	if (buffer_read_file(&search->text, "/proc/%s/mountinfo", process))
		return -1;
	rest = search->text.data;
	while (fd < 0 && mounts_next_line(&rest, &mount)) {
		size_t shown = strcmp(mount.root, "/") == 0 ? 0 : strlen(mount.root);
		char path[PATH_MAX];

		if (mount.device == search->mapping->file.device &&
		    strncmp(search->path, mount.root, shown) == 0 &&
		    snprintf(path, sizeof(path), "%s%s", mount.place, search->path + shown) <
			    PATH_MAX)
			fd = search->try_path(search, root, path);
	}
	return fd;
}

static bool is_new_root(struct file_search *search, int root)
{
	struct statx status;
	uint64_t key[2];

	if (search->root_count == MAX_ROOTS ||
	    statx(root, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &status))
		return false;
	key[0] = status.stx_mnt_id;
	key[1] = status.stx_ino;
	for (size_t i = 0; i < search->root_count; i++)
		if (memcmp(search->roots[i], key, sizeof(key)) == 0)
			return false;
	memcpy(search->roots[search->root_count++], key, sizeof(key));
	return true;
}

/* Looks for the file under that process's root and mounts. */
static int try_process(struct file_search *search, const char *process)
{
	char link[sizeof("/proc//root") + NAME_MAX];
	int root, fd = -1;

	snprintf(link, sizeof(link), "/proc/%s/root", process);
	root = open(link, O_PATH | O_CLOEXEC);
	if (root < 0)
		return -1;
	if (is_new_root(search, root)) {
		fd = try_mounts(search, root, process);
		/* No mount shows where a chroot or an overlay's layer begins: try each suffix. */
		for (const char *at = search->path; fd < 0 && at && search->try_path != try_report;
		     at = strchr(at + 1, '/'))
			fd = search->try_path(search, root, at);
	}
	close(root);
	return fd;
}

static int try_other_processes(struct file_search *search)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	int fd = -1;

	if (!processes)
		return -1;
	while (fd < 0 && (entry = readdir(processes)))
		if (known(number_parse(entry->d_name, 0)))
			fd = try_process(search, entry->d_name);
	closedir(processes);
	return fd;
}

/* Every process has the same vDSO. Its section headers are its last bytes. */
static int copy_own_vdso(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0 || write(fd, image, image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr)) > 0)
		return fd;
	close(fd);
	return -1;
}

/* Looks for the search's mapping, or with a `suffix` for a path below it. */
static int search_mounts(struct file_search *search, const char *suffix)
{
	char path[MAPPING_PATH_BYTES + MAPPING_HEAD_BYTES + NUMBER_BYTES];
	int fd;

	search->path =
		text_join_path(path, search->mapping->path, search->mapping->path_bytes, suffix);
	if (!search->path)
		return -1;
	fd = try_process(search, "self");
	if (fd < 0)
		fd = try_other_processes(search);
	buffer_free(&search->text);
	search->path = NULL;
	return fd;
}

/* In `pattern`, the JVM puts its PID in the place of %p. */
static int search_report(const struct stack_record *stack, const char *pattern)
{
	const char *pid = strstr(pattern, "%p") ?: strchr(pattern, '\0');
	struct file_search search = { try_report,
				      raw_stack_mapping_with(stack, *pattern == '/' ? MAPPING_ROOT
										    : MAPPING_CWD),
				      .stack = stack };
	char suffix[MAPPING_HEAD_BYTES + NUMBER_BYTES], number[NUMBER_BYTES] = "";

	if (*pid)
		snprintf(number, sizeof(number), "%u", stack->own_pid);
	snprintf(suffix, sizeof(suffix), "/%.*s%s%s", (int)(pid - pattern), pattern, number,
		 *pid ? pid + 2 : "");
	return *pattern && search.mapping ? search_mounts(&search, suffix) : -1;
}

/* In the order in which the JVM tries. */
static int open_java_report(const struct stack_record *stack, const struct mapping *root)
{
	const char *patterns[] = { *root->head ? root->head + strlen("-XX:ErrorFile=") : "",
				   "hs_err_pid%p.log", "/tmp/hs_err_pid%p.log" };
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(patterns); i++)
		fd = search_report(stack, patterns[i]);
	return fd;
}

/* These links lead to a file even after it has been deleted, or replaced by an upgrade. */
static int try_links(const struct file_search *search, const struct stack_record *stack)
{
	const struct mapping *mapping = search->mapping;
	char link[64];
	int fd = -1;

	if (stack->request.reason == STACK_OF_LIVING) {
		snprintf(link, sizeof(link), "/proc/%u/map_files/%llx-%llx", stack->thread.tid,
			 mapping->start, mapping->end);
		fd = open_if_mapped(search, AT_FDCWD, link, 0);
		snprintf(link, sizeof(link), "/proc/%u/exe", stack->thread.tid);
		fd = fd < 0 ? open_if_mapped(search, AT_FDCWD, link, 0) : fd;
	}
	for (size_t i = 0; fd < 0 && (mapping->flags & MAPPING_DELETED) && i < MAX_KEPT_FILES;
	     i++) {
		snprintf(link, sizeof(link), "/proc/self/fd/%d",
			 kept_files_fd(search->access->kept, i));
		fd = open_if_mapped(search, AT_FDCWD, link, 0);
	}
	return fd;
}

int files_open_mapped(const struct stack_record *stack, const struct mapping *mapping,
		      const struct file_access *access)
{
	struct file_search search = { try_mapped, mapping, .access = access };
	int fd;

	if (mapping->flags & MAPPING_VDSO)
		return copy_own_vdso();
	if (mapping->flags & MAPPING_ROOT)
		return open_java_report(stack, mapping);
	if ((mapping->flags & MAPPING_CWD) || !mapping->path_bytes)
		return -1;
	fd = try_links(&search, stack);
	return fd >= 0 || (mapping->flags & MAPPING_DELETED) ? fd : search_mounts(&search, "");
}

int files_open_linked(const struct mapping *mapping, const char *name,
		      const struct file_access *access)
{
	struct file_search search = { try_linked, mapping, .access = access, .linked_name = name };

	return strchr(name, '/') || (mapping->flags & MAPPING_DELETED) ? -1
								       : search_mounts(&search, "");
}

int files_open_regular(const char *path)
{
	return open_regular(AT_FDCWD, path, 0, NULL, NULL);
}

int files_open_debug(const char *path)
{
	int folder = open(DEBUG_FOLDER, O_PATH | O_CLOEXEC), fd;

	if (folder < 0)
		return -1;
	fd = open_regular(folder, path, RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS, NULL, NULL);
	close(folder);
	return fd;
}
