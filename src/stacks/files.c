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

#include "base/number.h"
#include "base/text.h"
#include "procfs/mounts.h"
#include "stacks/protocol.h"

#define MAX_ROOTS 256

struct file_search {
	const struct file_id *id;
	const struct file_check *check;
	const char *path; /* within its file system */
	struct buffer text;
	uint64_t roots[MAX_ROOTS][2]; /* those tried, by mount and inode */
	size_t root_count;
};

static bool looks_like(const struct stat *status, const struct file_id *id)
{
	return (__u64)status->st_size == id->size && (__u64)status->st_ctim.tv_sec == id->ctime_s &&
	       status->st_ctim.tv_nsec == id->ctime_ns;
}

/* `id` may be NULL. */
static int open_regular(int folder, const char *path, uint64_t resolve, const struct file_id *id)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = resolve };
	int handle = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how)), fd = -1;
	struct stat status;
	char link[32];

	if (handle < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	/* Non-blocking, or a lease on the file would hold this up. */
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) && (!id || looks_like(&status, id)))
		fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(handle);
	return fd;
}

static int try_path(const struct file_search *search, int root, const char *path)
{
	int fd = open_regular(root, path, RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS, search->id);
	void *mapped = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	bool same = false;

	if (mapped != MAP_FAILED) {
		same = search->check->is_mapped(search->check->program_fd, mapped, search->id);
		munmap(mapped, 1);
	}
	if (fd >= 0 && !same)
		close(fd);
	return same ? fd : -1;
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

		if (mount.device == search->id->device &&
		    strncmp(search->path, mount.root, shown) == 0 &&
		    snprintf(path, sizeof(path), "%s%s", mount.place, search->path + shown) <
			    PATH_MAX)
			fd = try_path(search, root, path);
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
		for (const char *at = search->path; fd < 0 && at; at = strchr(at + 1, '/'))
			fd = try_path(search, root, at);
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

int files_open_mapped(const struct mapping *mapping, const struct file_check *check)
{
	struct file_search search = { .id = &mapping->file, .check = check };
	char path[MAPPING_PATH_BYTES + 1];
	int fd;

	if (mapping->flags & MAPPING_VDSO)
		return copy_own_vdso();
	search.path = text_join_path(path, mapping->path, mapping->path_bytes, "");
	if (!search.path || (mapping->flags & MAPPING_DELETED))
		return -1;
	fd = try_process(&search, "self");
	if (fd < 0)
		fd = try_other_processes(&search);
	buffer_free(&search.text);
	return fd;
}

int files_open_debug(const char *path)
{
	int folder = open(DEBUG_FOLDER, O_PATH | O_CLOEXEC), fd;

	if (folder < 0)
		return -1;
	fd = open_regular(folder, path, RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS, NULL);
	close(folder);
	return fd;
}
