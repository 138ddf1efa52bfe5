// SPDX-License-Identifier: MIT
#include "collect/naming/program_name.h"

#include <stdio.h>
#include <string.h>

#include "base/globs.h"

/* An interpreter's command-line syntax. Word lists are in base/globs.h's form; any may be NULL. */
struct interpreter {
	const char *names; /* without a version at the end */
	bool launcher;

	/* Whole words. A value is the next word, unless it is joined by =. */
	const char *flags;
	const char *valued;
	const char *naming;   /* the value is the program */
	const char *commands; /* words that may stand before the script */

	/* Letters, which can share one dash. A value is the rest of the word, or else the next. */
	const char *flag_letters;
	const char *valued_letters;
	const char *naming_letters;
	const char *joined_letters; /* the rest of the word, and never the next */
	const char
		*last_letters; /* the next word. Shells differ on what follows them in the word. */
};

static const struct interpreter interpreters[] = {
	{ "python python3.*d python3.*m python3.*t pypy platform-python ", .flags = "-- ",
	  .valued = "--check-hash-based-pycs ", .flag_letters = "bBdEiIOPqRsStuvx",
	  .valued_letters = "WX", .naming_letters = "m" },
	{ "sh ash bash dash mksh rbash yash zsh ",
	  .flags = "-- --login --noediting --noprofile --norc --posix --restricted --verbose "
		   "+e +f +h +m +u +v +x ",
	  .valued = "--init-file --rcfile +o +O ", .flag_letters = "aefhiklmnpruvxBCEHP",
	  .last_letters = "oO" },
	{ "perl perl5*-linux-* ", .flags = "-- ", .flag_letters = "01234567acdflnpsStTuUwWX",
	  .valued_letters = "I", .joined_letters = ":CDFimMx" },
	{ "ruby ",
	  .flags = "-- -Ku --disable-* --enable-* --jit* --mjit* --rjit* --verbose --yjit* ",
	  .valued = "--disable --enable --encoding --external-encoding --internal-encoding ",
	  .flag_letters = "01234567acdlnpsSUvwW", .valued_letters = "CEIr",
	  .joined_letters = ":Fix" },
	{ "node nodejs ",
	  .flags = "-- --abort-on-uncaught-exception --enable-source-maps --experimental-fetch "
		   "--experimental-*-modules --experimental-*-types --experimental-sqlite "
		   "--expose-gc --expose_gc --harmony* --inspect --inspect-brk --jitless --no-* "
		   "--openssl-legacy-provider --optimize*for*size --pending-deprecation "
		   "--preserve-symlinks --preserve-symlinks-main --report-on-* "
		   "--report-uncaught-exception --throw-deprecation --trace-deprecation "
		   "--trace-exit --trace-gc --trace-uncaught --trace-warnings --use-*-ca --watch ",
	  .valued = "-C -r --conditions --disable-warning --dns-result-order --env-file "
		    "--experimental-loader --experimental-specifier-resolution "
		    "--heapsnapshot-signal --import --inspect-port --loader "
		    "--max*size --require --stack*size --stack-trace-limit --title "
		    "--unhandled-rejections ",
	  .commands = "inspect " },
	{ "java ",
	  .flags = "-D* -X* -agentlib:* -agentpath:* -client -da -da:* -disableassertions* -dsa "
		   "-ea -ea:* -enableassertions* -esa -jar -javaagent:* -server -showversion "
		   "-splash:* -verbose -verbose:* --enable-preview --illegal-access ",
	  .valued = "-classpath -cp -p --add-exports --add-modules --add-opens --add-reads "
		    "--class-path --enable-native-access --limit-modules --module-path "
		    "--patch-module --source --upgrade-module-path ",
	  .naming = "-m --module " },
	{ "php ", .flags = "--no-php-ini ", .valued = "--define --php-ini ", .naming = "--file ",
	  .flag_letters = "CeHnq", .valued_letters = "cdz", .naming_letters = "f" },
	{ "lua luajit ", .flags = "-- ", .flag_letters = "EiW", .valued_letters = "l" },
	{ "tclsh wish ", .valued = "-encoding " },
	{ "mono mono-sgen ", .flags = "--debug --gc --server ", .valued = "--config " },
	{ "ld.so ld64.so ld-linux*.so ld-musl-*.so ld-2.*.so ", .launcher = true,
	  .flags = "--inhibit-cache ",
	  .valued = "--argv0 --audit --inhibit-rpath --library-path --preload " },
	{ "busybox toybox ", .launcher = true },
};

enum option {
	OPTION_UNKNOWN,
	OPTION_COMPLETE,
	OPTION_VALUED,
	OPTION_NAMING,
};

const char *arg_list_next(struct arg_list *args)
{
	const char *word = args->at;
	const char *nul = word < args->end ? memchr(word, 0, (size_t)(args->end - word)) : NULL;

	args->at = nul ? nul + 1 : args->end;
	return nul ? word : NULL;
}

/* A login shell has a dash in front. A name with a blank in it is a title, and no file's. */
static const struct interpreter *find_interpreter(const char *path)
{
	const char *name = basename(path + (*path == '-'));
	size_t length = strlen(name), bare = length;

	while (bare && strchr("0123456789.-", name[bare - 1]))
		bare--;
	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++)
		if (globs_match_part(interpreters[i].names, name, bare))
			return strchr(name, ' ') ? NULL : &interpreters[i];
	return NULL;
}

static bool has_letter(const char *letters, char letter)
{
	return letters && letter && strchr(letters, letter);
}

/* In `perl -pie CODE` the e is only the suffix for -i, but the user has meant it to bring code. */
static bool hides_code_option(const char *letter)
{
	size_t length = strlen(letter);

	return *letter == 'i' && !strchr(letter, '.') && has_letter("eE", letter[length - 1]);
}

/* Sets *value if the word holds the option's value too. */
static enum option read_option(const struct interpreter *interpreter, const char *word,
			       const char **value)
{
	size_t length = strcspn(word, "=");
	const char *letter = word + 1;

	*value = word[length] ? word + length + 1 : NULL;
	if (globs_match_part(interpreter->naming, word, length))
		return OPTION_NAMING;
	if (globs_match_part(interpreter->valued, word, length))
		return OPTION_VALUED;
	if (globs_match_part(interpreter->flags, word, length))
		return OPTION_COMPLETE;
	/* After a blank, Perl reads further options from the same word. */
	if (*word != '-' || !*letter || strstr(word, " -"))
		return OPTION_UNKNOWN;

	while (has_letter(interpreter->flag_letters, *letter))
		letter++;
	if (!*letter || has_letter(interpreter->joined_letters, *letter))
		return hides_code_option(letter) ? OPTION_UNKNOWN : OPTION_COMPLETE;
	*value = letter[1] ? letter + 1 : NULL;
	if (has_letter(interpreter->last_letters, *letter))
		return *value ? OPTION_UNKNOWN : OPTION_VALUED;
	if (has_letter(interpreter->naming_letters, *letter))
		return OPTION_NAMING;
	return has_letter(interpreter->valued_letters, *letter) ? OPTION_VALUED : OPTION_UNKNOWN;
}

/* In a shell + begins an option too, and in Java @ begins a file of options. */
static bool is_option(const char *word)
{
	return has_letter("-+@", *word);
}

static const char *find_script(const struct interpreter *interpreter, struct arg_list *args)
{
	const char *word, *value;

	while ((word = arg_list_next(args))) {
		enum option option;

		if (globs_match(interpreter->commands, word))
			continue;
		if (!is_option(word))
			break;
		option = read_option(interpreter, word, &value);
		if (option == OPTION_UNKNOWN)
			return NULL;
		if (strcmp(word, "--") == 0)
			return arg_list_next(args);
		if (option != OPTION_COMPLETE && !value &&
		    (!(value = arg_list_next(args)) || *value == '-'))
			return NULL;
		if (option == OPTION_NAMING)
			return value;
	}
	return word;
}

/* Code or a command that stands where a script should, since its -c or -e was forgotten. */
static bool looks_like_code(const char *word)
{
	return strpbrk(word, "=;|*{}<>\"`\n") || strpbrk(basename(word), "('") ||
	       strstr(word, " -") || strstr(word, "://") ||
	       globs_match("s/*/*/ s/*/*/g s/*/*/i s/*/*/gi s,* s#* y/*/*/ tr/*/*/ ", word);
}

/*
 * If `name` is an interpreter's and `args` are as it was given them, returns the word that names
 * its script, module, jar or main class, and leaves `args` at that word. Otherwise NULL.
 *
 * Any other argument may be a secret, so this never guesses. It gives NULL after an option that it
 * does not know, and those that bring code of their own (-c, -e, -s) are unknown on purpose.
 */
static const char *script_of_interpreter(const char *name, struct arg_list *args)
{
	const struct interpreter *interpreter = find_interpreter(name);
	const char *argv0 = interpreter ? arg_list_next(args) : NULL, *script;

	/* Another first word is a rewritten title, or a script that has taken this name. */
	if (!argv0 || find_interpreter(argv0) != interpreter)
		return NULL;
	script = find_script(interpreter, args);
	if (!script || !*script || is_option(script) || looks_like_code(script))
		return NULL;
	args->at = script;
	return script;
}

/* Whether `name`, like ld.so or busybox, runs a program that may be an interpreter in turn. */
static bool is_launcher(const char *name)
{
	const struct interpreter *interpreter = find_interpreter(name);

	return interpreter && interpreter->launcher;
}

/* Paths that lead to an open file, and say nothing of its name. */
static bool is_descriptor(const char *path)
{
	const char *name = basename(path);

	return globs_match("/dev/stdin /proc/*/exe ", path) ||
	       (globs_match("/dev/fd/* /proc/*/fd/* ", path) && !name[strspn(name, "0123456789")]);
}

/* Appends each name in `path` after a slash, and resolves "." and "..". False if it is too long. */
static bool append_path(char out[PATH_MAX], const char *path)
{
	size_t used = strlen(out);

	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length > NAME_MAX || used + 1 + length >= PATH_MAX)
			return false;
		if (length == 2 && memcmp(path, "..", 2) == 0)
			while (used && out[--used] != '/')
				;
		else if (length != 1 || *path != '.')
			used += (size_t)sprintf(out + used, "/%.*s", (int)length, path);
	}
	out[used] = '\0';
	return true;
}

/*
 * Names the program after the last `parts` names in `path`, which may be relative to `working`.
 * Returns false, and changes nothing, if the path does not have so many.
 */
static bool take_path(struct program_name *program, const char *working, const char *path,
		      int parts)
{
	bool is_placed = *path == '/' || (working && *working == '/');
	char whole[PATH_MAX] = "", *name;

	if (!append_path(whole, *path != '/' && is_placed ? working : "") ||
	    !append_path(whole, path))
		return false;
	for (name = strchr(whole, '\0'); parts; parts--)
		if (!(name = memrchr(whole, '/', (size_t)(name - whole))))
			return false;
	*name++ = '\0';
	snprintf(program->name, sizeof(program->name), "%s", name);
	/* On most systems /bin is a link to /usr/bin, and both spellings are in use. */
	if (!is_placed || strlen(whole) >= sizeof(program->folder) ||
	    globs_match("/bin /sbin /usr/bin /usr/sbin ", whole))
		*program->folder = '\0';
	else
		stpcpy(program->folder, *whole ? whole : "/");
	return true;
}

/* runit, s6 and daemontools start every service as ./run, in a folder with the service's name. */
bool program_is_run_script(const struct exec_facts *exec)
{
	return exec->parent_comm && globs_match("./run ./finish ", exec->path) &&
	       globs_match("runsv supervise s6-supervise ", exec->parent_comm);
}

/*
 * What a script's path is relative to; or NULL. busybox's applets lie in no folder, and a daemon
 * makes / its working directory only so as to keep no other in use.
 */
static const char *folder_for(const struct exec_facts *exec, const char *script, bool is_applet)
{
	bool in_root = exec->folder && strcmp(exec->folder, "/") == 0;

	return !strchr(script, '/') && (is_applet || in_root) ? NULL : exec->folder;
}

bool program_name_from(struct program_name *program, const struct exec_facts *exec)
{
	bool by_descriptor = is_descriptor(exec->path), runs_a_program = true;
	const char *path = by_descriptor ? exec->exe : exec->path, *script;
	struct arg_list args = exec->args;

	if (program_is_run_script(exec) && take_path(program, exec->folder, exec->path, 2))
		return true;
	if (!path || !take_path(program, by_descriptor ? NULL : exec->folder, path, 1))
		return false;
	if (by_descriptor && !is_launcher(program->name))
		stpcpy(program->folder, FOLDER_OF_EXE);
	/* busybox's shell starts an applet as /proc/self/exe, with its name as the first word. */
	if (by_descriptor && is_launcher(program->name) &&
	    (script = arg_list_next(&(struct arg_list){ args.at, args.end })))
		take_path(program, NULL, script, 1);
	/* More than once for `ld.so /usr/bin/python3 app.py`. */
	while (runs_a_program && (script = script_of_interpreter(program->name, &args))) {
		runs_a_program = is_launcher(program->name);
		if (is_descriptor(script) ||
		    !take_path(program, folder_for(exec, script, runs_a_program), script, 1))
			break;
	}
	return true;
}

bool program_name_from_exe(struct program_name *program, const char *exe)
{
	return exe && take_path(program, NULL, exe, 1);
}
