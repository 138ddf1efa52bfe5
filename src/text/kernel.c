// SPDX-License-Identifier: MIT
#include "text/kernel.h"

#include <inttypes.h>

#include "base/globs.h"
#include "model/stack.h"
#include "text/threads.h"

#define FRAMES_SHOWN 5

/* Every system call has these entry frames, so they are not shown. */
static const char entry_frames[] =
	"do_syscall_64 entry_SYSCALL* x64_sys_call invoke_syscall el0* do_el0_* ret_from_fork* ";

static void add_taint(struct phrase *phrase, uint64_t taint)
{
	static const struct {
		uint64_t bit;
		const char *words;
	} bits[] = {
		{ TAINT_DIE, "D (an oops)" },
		{ TAINT_WARN, "W (a warning)" },
		{ TAINT_BAD_PAGE, "B (a bad page)" },
		{ TAINT_MACHINE_CHECK, "M (a machine check)" },
		{ TAINT_SOFT_LOCKUP, "L (a soft lockup)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		if (taint & bits[i].bit)
			phrase_add(phrase, "%s%s", bits[i].words,
				   (taint &= ~bits[i].bit) ? ", " : "");
}

struct finding_text fmt_kernel_error(const struct coverage *coverage,
				     const struct kernel_error *error)
{
	const struct identity *identity = &error->identity;
	int64_t pid = known(error->pid) ? error->pid : error->tid;
	struct finding_text text = { { "" }, { "" } };

	if (!error->message) {
		phrase_add(&text.headline, "The kernel gained a taint that no report explains: ");
		add_taint(&text.headline, error->taint);
		phrase_add(&text.detail, "by %s", fmt_time(coverage, error->time_us).text);
		return text;
	}
	phrase_add(&text.headline, "%.200s", error->message);
	if (*identity_name(identity))
		phrase_add(&text.headline, ": %.256s", identity_name(identity));
	if (error->count > 1)
		phrase_add(&text.headline, ", %s times", fmt_count(error->count).text);
	phrase_add(&text.detail, "%s", error->count > 1 ? "last " : "");
	if (known(pid))
		phrase_add(&text.detail, "PID %" PRId64 " ", pid);
	phrase_add(&text.detail, "at %s", fmt_time(coverage, error->time_us).text);
	if (known(error->tid) && error->tid != pid)
		phrase_add(&text.detail, ", in thread %" PRId64, error->tid);
	if (strncmp(identity_name(identity), identity->comm, strlen(identity->comm)) != 0)
		phrase_add(&text.detail, "; dmesg calls it %.64s", identity->comm);
	return text;
}

void describe_hang(struct finding_text *text, const struct coverage *coverage,
		   const struct hang *hang)
{
	phrase_add(&text->headline, ": in uninterruptible sleep for %s%s",
		   fmt_duration(hang->waited_us).text, hang->lasts ? ", and still at the end" : "");
	phrase_add(&text->detail, "PID %" PRId64, hang->pid);
	if (known(hang->tid) && hang->tid != hang->pid)
		phrase_add(&text->detail, ", in thread %" PRId64 ",", hang->tid);
	phrase_add(&text->detail, " from %s",
		   fmt_time(coverage, hang->time_us - hang->waited_us).text);
}

struct phrase fmt_kernel_stack(const char *cell)
{
	struct phrase phrase = { "" };
	struct stack stack;

	stack_parse(&stack, cell);
	for (size_t i = 0; i < MIN(stack.count, FRAMES_SHOWN); i++) {
		const char *function = stack.frames[i].function;

		if (!function || (i && globs_match(entry_frames, function)))
			break;
		phrase_add(&phrase, "%s%.128s", i ? " < " : "", function);
	}
	return phrase;
}

void kernel_error_json(struct json *json, const struct kernel_error *error)
{
	json_text(json, "kind",
		  !error->message	       ? "taint"
		  : error->kind < REPORT_KINDS ? report_types[error->kind].name
					       : NULL);
	json_text(json, "function", kernel_message_function(error->message));
	json_text(json, "message", error->message);
	json_integer(json, "count", error->count);
	json_integer(json, "pid", known(error->pid) ? error->pid : error->tid);
	json_integer(json, "tid", error->tid);
	json_integer(json, "taint", error->message ? UNKNOWN : (int64_t)error->taint);
}

void kernel_stack_json(struct json *json, const char *cell)
{
	struct stack stack;

	stack_parse(&stack, cell);
	json_open(json, "kernel_stack", '[');
	for (size_t i = 0; i < stack.count; i++)
		json_text(json, NULL, stack.frames[i].function);
	json_close(json, ']');
}

void hang_json(struct json *json, const struct hang *hang)
{
	json_integer(json, "pid", hang->pid);
	json_integer(json, "tid", hang->tid);
	json_fixed(json, "seconds", hang->waited_us, 6);
	json_bool(json, "still_waiting", hang->lasts);
	kernel_stack_json(json, hang->stack);
	thread_stacks_json(json, &hang->threads);
}
