// SPDX-License-Identifier: MIT
#include "model/log_line.h"

#include <ctype.h>
#include <string.h>

#include "base/globs.h"

#define RANKED_BYTES 1024 /* of a longer line, only the beginning is read */
#define TAG_BYTES 96	  /* a level such as INFO stands this near the beginning */

/* In these globs, _ also matches a blank. */
static const char noise[] =
	"[...] Node.js_v* note:_run_with_* note:_Some_details* stack_backtrace: } ^* Aborted* "
	"Segmentation_fault* Traceback_(most_* goroutine_* exit_status_* created_by_* "
	"Current_thread_0x* Thread_0x* Extension_modules:* During_handling_of_* "
	"The_above_exception_was_* Stack_trace: Require_stack: ";
static const char sanitizers[] = "SUMMARY:_*Sanitizer* ==*ERROR:_*Sanitizer* ";
static const char runtimes[] =
	"Exception_in_thread_* Caused_by:_* thread_*_panicked_at_* thread_*_has_overflowed_* "
	"memory_allocation_of_*_failed terminate_called_* panic:_* fatal_error:_* "
	"Fatal_Python_error:_* FATAL_ERROR:_* PHP_Fatal_error:* Assertion_failed:* "
	"*:_Assertion_*failed* *error_while_loading_shared_libraries* *symbol_lookup_error* "
	"*double_free* *():_invalid_* *():_corrupted_* corrupted_* *_detected_*:_terminated ";

/* These are looked for anywhere in the line, in any case. */
static const char reasons[] =
	"already in use|no such |permission denied|not permitted|no space left|read-only file|"
	"connection refused|connection reset|unreachable|no route to|too many open|"
	"out of memory|cannot allocate|cannot assign|quota exceeded|file exists|not a directory|"
	"is a directory|timed out|not known|not found|does not exist|can't locate|unrecognized|"
	"unknown |invalid|unexpected|undefined|unsupported|missing|syntax error|bad directive|"
	"bad option|bad config|is not set|is required|must be |expired|corrupt|unbound variable|";
static const char severities[] = "fatal|panic|emerg|alert|crit|";
static const char inabilities[] = "cannot |can't |could not |couldn't |unable to |";
static const char complaints[] = "error|fail|denied|refused|exception|died at|timeout|";
static const char farewells[] =
	"exiting|aborting|aborted|terminating|shutting down|shut down|shutdown|giving up|"
	"goodbye|bye bye|contains errors|errors found|error(s) found|failed to start|"
	"initialization failed|compilation failed|statement:|";

/* These are looked for near the beginning, as they are spelt. */
static const char mild_levels[] =
	"WARN|Warning:|warning:|[warn|=warn|\"warn|INFO|[info|=info|\"info\"|DEBUG|[debug|"
	"=debug|NOTICE|[notice|HINT:|";

static const char library_marks[] =
	"site-packages/|dist-packages/|/lib/python3|<frozen |java.base/|at java.|at jdk.|"
	"at sun.|at org.springframework.|node:|node_modules/|/src/runtime/|/pkg/mod/|/usr/lib/|"
	"/usr/share/|/usr/local/go/|/gems/|<internal:|/rustc/|libsanitizer|";

/* Each of the `words` ends in a bar. */
static bool holds_any(const char *line, const char *words)
{
	size_t length = strlen(line);

	for (const char *end; (end = strchr(words, '|')); words = end + 1)
		if (memmem(line, length, words, (size_t)(end - words)))
			return true;
	return false;
}

/* As Python, Node, Java and Ruby write one: `KeyError: ...`, `app.rb:3:in ... (RuntimeError)`. */
static bool names_exception(const char *line)
{
	size_t length = strcspn(line, ": ");

	return (globs_match_part("*Error *Exception ", line, length) && line[length] != ' ') ||
	       globs_match("*Error?[[]*]:* *.rb:*:in* ", line);
}

static enum line_rank rank_of_words(const char *line, const char *lower)
{
	bool reason = holds_any(lower, reasons), severe = holds_any(lower, severities);
	bool unable = holds_any(lower, inabilities), farewell = holds_any(lower, farewells);
	bool complaint = unable || holds_any(lower, complaints);

	/* "WARNING: no such option" did not end the program. "Warning: could not bind" may have. */
	if (!severe && holds_any(strndupa(line, TAG_BYTES), mild_levels))
		return reason && (unable || farewell) ? RANK_COMPLAINT
		       : farewell		      ? RANK_FAREWELL
						      : RANK_PLAIN;
	if (reason)
		return severe ? RANK_SEVERE_REASON : RANK_REASON;
	if (farewell && !unable)
		return severe || complaint ? RANK_GIVING_UP : RANK_FAREWELL;
	return severe ? RANK_SEVERE : complaint ? RANK_COMPLAINT : RANK_PLAIN;
}

enum line_rank line_rank(const char *line)
{
	size_t length = strnlen(line, RANKED_BYTES);
	char copy[RANKED_BYTES + 1];

	if (!length)
		return RANK_NOISE;
	if (isblank((unsigned char)*line))
		return RANK_FRAME;
	copy[length] = '\0';
	for (size_t i = 0; i < length; i++)
		copy[i] = (char)(line[i] == ' ' ? '_' : line[i]);
	if (globs_match(noise, copy))
		return RANK_NOISE;
	if (globs_match(sanitizers, copy))
		return RANK_SANITIZER;
	if (names_exception(line) || globs_match(runtimes, copy))
		return RANK_RUNTIME;
	for (size_t i = 0; i < length; i++)
		copy[i] = (char)tolower((unsigned char)line[i]);
	return rank_of_words(line, copy);
}

bool line_has_place(const char *line)
{
	for (const char *at = line; (at = strstr(at, "line ")); at++)
		if (isdigit((unsigned char)at[strlen("line ")]))
			return true;
	for (const char *at = line; (at = strchr(at, ':')); at++)
		if (at > line && isalpha((unsigned char)at[-1]) && isdigit((unsigned char)at[1]))
			return true;
	return false;
}

bool line_is_in_library(const char *line)
{
	return holds_any(line, library_marks);
}
