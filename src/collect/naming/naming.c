// SPDX-License-Identifier: MIT
#include "collect/naming/naming.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/guard.h"
#include "procfs/stat.h"
#include "record.h"

#define STACK_END_BYTES 8 /* of zeroes, after the path */
#define SHEBANG_WORDS 3	  /* the interpreter, perhaps an option, and the script */
#define DELETED " (deleted)"

void naming_init(struct naming *naming, struct images *images, uint64_t provides)
{
	naming->images = images;
	/* If short lives cannot have a folder, long ones with one would count as another program.
	 */
	naming->with_folders = !(provides & WITH_BARE_EXITS);
	/* Without CAP_SYS_PTRACE, each attempt could leave a denial in the kernel's log. */
	naming->may_read_memory =
		(privilege_held() & CAPABILITY(CAP_SYS_PTRACE)) && backend_own_pid() == getpid();
}

static ssize_t read_proc_file(const struct process *process, const char *name, char *text,
			      size_t size)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/%s", process->reader_tid, name);
	return guard_read_text(process->key.pid, path, text, size);
}

/*
 * The kernel puts the path that exec was given at the very end of the stack, after the environment,
 * which setproctitle() does not overwrite. If the path does not end there, the process has moved
 * its environment.
 */
static bool read_exec_path(const struct process *process, int64_t env_end, char path[PATH_MAX])
{
	ssize_t got = guard_read_memory(process->key.pid, process->reader_tid, path, PATH_MAX,
					(uintptr_t)env_end);
	size_t length = strnlen(path, (size_t)MAX(got, 0));

	return length && (ssize_t)length < got &&
	       (env_end + (int64_t)length + 1 + STACK_END_BYTES) % getpagesize() == 0;
}

/* The kernel sets Comm to the base name of the exec path, cut to COMM_LENGTH. */
static bool is_named_after(const char *comm, const char *path)
{
	return strncmp(comm, basename(path), COMM_LENGTH) == 0;
}

/* An argument with a blank may be a process title, so it is not taken for a path. */
static const char *find_exec_path(const char *comm, struct arg_list args)
{
	const char *word;

	for (int i = 0; i < SHEBANG_WORDS && (word = arg_list_next(&args)); i++)
		if (is_named_after(comm, word) && !strchr(word, ' '))
			return word;
	return NULL;
}

static const char *copy_exe_name(char name[NAME_MAX + 1], const char *exe)
{
	size_t length;

	if (!exe)
		return NULL;
	exe = basename(exe);
	length = strlen(exe);
	if (length > strlen(DELETED) && strcmp(exe + length - strlen(DELETED), DELETED) == 0)
		length -= strlen(DELETED);
	snprintf(name, NAME_MAX + 1, "%.*s", (int)length, exe);
	return name;
}

static const char *read_folder(int64_t pid, char folder[PATH_MAX])
{
	char path[48];
	ssize_t got;

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/cwd", pid);
	got = guard_readlink(pid, path, folder, PATH_MAX - 1);
	folder[MAX(got, 0)] = '\0';
	return folder;
}

/*
 * The working directory may have changed since the exec, and a bare name is an argv[0] that was
 * found through PATH. So a relative path is put beside the executable, unless it is a script's.
 */
static const char *place_exec_path(const struct row *row, const struct exec_facts *exec,
				   char out[PATH_MAX])
{
	char name[NAME_MAX + 1];

	if (*exec->path == '/' || !exec->exe ||
	    (strchr(exec->path, '/') && strcmp(basename(exec->path), exec->exe) != 0))
		return exec->path;
	snprintf(name, sizeof(name), "%s", basename(exec->path));
	snprintf(out, PATH_MAX, "%.*s%s", (int)(basename(row->exe) - row->exe), row->exe, name);
	return out;
}

static bool name_after_comm(struct program_name *program, const struct row *row)
{
	snprintf(program->name, sizeof(program->name), "%s", row->comm);
	*program->folder = '\0';
	return true;
}

/* Names a process whose exec was not seen. False if the process cannot be read just now. */
static bool read_name(struct naming *naming, const struct process *process)
{
	char args[EXEC_ARGS_BYTES], path[PATH_MAX], folder[PATH_MAX], exe[NAME_MAX + 1];
	const struct row *row = &process->row;
	struct exec_facts exec = { .exe = copy_exe_name(exe, row->exe),
				   .parent_comm = row->parent_comm };
	struct process_stat stat;
	ssize_t got;

	if (read_proc_file(process, "stat", args, sizeof(args)) < 0 ||
	    stat_parse_process(args, &stat) ||
	    (got = read_proc_file(process, "cmdline", args, sizeof(args))) <= 0)
		return false;
	exec.args = (struct arg_list){ args, args + got };
	if (naming->may_read_memory && stat.env_end > 0 &&
	    read_exec_path(process, stat.env_end, path))
		exec.path = path;
	else if (!(exec.path = find_exec_path(row->comm, exec.args)))
		exec.path = exec.exe;
	if (!exec.path)
		return name_after_comm(&naming->program, row);
	/* A Comm that is neither the program's nor the parent's was set by the process itself. */
	if (process->forked_only && !is_named_after(row->comm, exec.path) &&
	    !(row->parent_comm && strcmp(row->comm, row->parent_comm) == 0))
		return name_after_comm(&naming->program, row);
	/* A supervisor stays in the service's folder, and the service may not. */
	exec.folder =
		read_folder(program_is_run_script(&exec) ? row->ppid : process->key.pid, folder);
	exec.path = place_exec_path(row, &exec, path);
	return program_name_from(&naming->program, &exec) || name_after_comm(&naming->program, row);
}

/*
 * For a process that is caught in an exec, or whose exec was dropped. Its bare Comm would count as
 * another program of that name, without a folder.
 */
static struct image_cells name_after_exe(struct naming *naming, const struct row *row)
{
	struct image_cells cells = { .args_id = UNKNOWN };
	char exe[NAME_MAX + 1];

	if (!copy_exe_name(exe, row->exe) ||
	    (row->kind == ROW_EXIT && !is_named_after(row->comm, exe)))
		return cells;
	stpcpy(naming->program.name, exe);
	cells.program = naming->program.name;
	cells.folder = FOLDER_OF_EXE;
	return cells;
}

static struct image_cells find_image(struct naming *naming, const struct process *process)
{
	struct image_cells cells = { .args_id = UNKNOWN };

	if (process->kthread || process->renamed)
		return cells;
	cells = images_use(naming->images, process->image);
	if (cells.program)
		return cells;
	if (process->row.kind == ROW_EXIT || !read_name(naming, process))
		return process->exec_unseen ? cells : name_after_exe(naming, &process->row);
	if (process->image)
		return images_add(naming->images, process->image, &naming->program,
				  (struct arg_list){ 0 });
	cells.program = naming->program.name;
	cells.folder = *naming->program.folder ? naming->program.folder : NULL;
	return cells;
}

static const char *program_of(const struct naming *naming, uint64_t image)
{
	return images_use(naming->images, image).program;
}

static const char *folder_of(struct naming *naming, struct image_cells own, const struct row *row)
{
	if (!own.folder || strcmp(own.folder, FOLDER_OF_EXE) != 0)
		return own.folder;
	return program_name_from_exe(&naming->of_exe, row->exe) && *naming->of_exe.folder
		       ? naming->of_exe.folder
		       : NULL;
}

void naming_fill_row(struct naming *naming, struct process *process)
{
	const struct image_cells own = find_image(naming, process);
	struct row *row = &process->row;

	row->program = own.program ?: row->comm;
	row->program_folder = naming->with_folders ? folder_of(naming, own, row) : NULL;
	row->forked_by = program_of(naming, process->birth_image);
	if (known(row->earlier_peak_kb))
		row->earlier_program = program_of(naming, process->earlier_image);
	if (row->kind != ROW_EXIT)
		return;
	/* A full-length Comm may be cut, and a filter must not take it for the whole name. */
	if (!own.program && process->exec_unseen && strlen(row->comm) == COMM_LENGTH)
		row->program = NULL;
	row->args_id = own.args_id;
	row->parent_program = program_of(naming, process->parent_image) ?: row->parent_comm;
	if (row->killer_comm)
		row->killer_program = program_of(naming, process->killer_image) ?: row->killer_comm;
}
