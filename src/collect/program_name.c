// SPDX-License-Identifier: MIT
#include "collect/program_name.h"

#include <string.h>

#include "base/globs.h"

/* Paths that lead to an open file, and say nothing of its name. */
static bool is_descriptor(const char *path)
{
	const char *name = basename(path);

	return globs_match("/dev/stdin /proc/*/exe ", path) ||
	       (globs_match("/dev/fd/* /proc/*/fd/* ", path) && !name[strspn(name, "0123456789")]);
}

/* Copies the last part of `path`, and returns the end; or NULL if that cannot be a file's name. */
static char *copy_last_part(char *name, const char *path)
{
	const char *end = path + strlen(path), *start;

	while (end > path && end[-1] == '/')
		end--;
	for (start = end; start > path && start[-1] != '/';)
		start--;
	if (end - start > NAME_MAX || start + strspn(start, ".") >= end)
		return NULL;
	name = mempcpy(name, start, (size_t)(end - start));
	*name = '\0';
	return name;
}

/* runit, s6 and daemontools start every service as ./run, in a folder with the service's name. */
bool program_name_needs_folder(const struct exec_facts *exec)
{
	return exec->parent_comm && globs_match("./run ./finish ", exec->path) &&
	       globs_match("runsv supervise s6-supervise ", exec->parent_comm);
}

bool program_name_from(char name[PROGRAM_BYTES], const struct exec_facts *exec)
{
	const char *path = is_descriptor(exec->path) ? exec->exe : exec->path, *script;
	struct arg_list args = exec->args;
	bool runs_a_program = true;
	char *end;

	if (exec->folder && program_name_needs_folder(exec) &&
	    (end = copy_last_part(name, exec->folder))) {
		*end++ = '/';
		return copy_last_part(end, exec->path);
	}
	if (!path || !copy_last_part(name, path))
		return false;
	/* busybox's shell starts an applet as /proc/self/exe, with its name as the first word. */
	if (is_descriptor(exec->path) && interpreter_is_launcher(name) &&
	    (script = arg_list_next(&(struct arg_list){ args.at, args.end })))
		copy_last_part(name, script);
	/* More than once for `ld.so /usr/bin/python3 app.py`. */
	while (runs_a_program && (script = interpreter_script(name, &args))) {
		runs_a_program = interpreter_is_launcher(name);
		if (is_descriptor(script) || !copy_last_part(name, script))
			break;
	}
	return true;
}
