// SPDX-License-Identifier: MIT
#include "text/crash_sites.h"

#include <inttypes.h>

#include "base/text.h"
#include "findings/crashes/first_frames.h"
#include "model/message.h"
#include "text/downtime.h"
#include "text/kernel.h"
#include "text/leaks.h"
#include "text/limits.h"
#include "text/threads.h"

#define FUNCTION_BYTES 100
#define FILE_NAME_BYTES 80
#define WORDS_INDENT "            "
#define LINKS_SHOWN 16 /* of a longer chain, the command and the last ones */

static void add_name(struct phrase *phrase, const char *name, size_t limit)
{
	size_t length = text_fitting_bytes(name, limit);

	phrase_add(phrase, "%.*s%s", (int)length, name, name[length] ? "..." : "");
}

static void add_frame(struct phrase *phrase, const struct frame *frame)
{
	if (!frame->function) {
		add_name(phrase, frame->module ? frame->module : "", FILE_NAME_BYTES);
		phrase_add(phrase, "%s0x%" PRIx64, frame->module ? "+" : "", frame->address);
	} else {
		add_name(phrase, frame->function, FUNCTION_BYTES);
	}
	if (frame->source && !frame_is_in_libc(frame)) {
		phrase_add(phrase, " (");
		add_name(phrase, frame->source, FILE_NAME_BYTES);
		phrase_add(phrase, ":%" PRId64 ")", frame->line);
	}
}

struct phrase fmt_stack(const char *cell, bool overflow)
{
	struct phrase phrase = { "" };
	struct first_frames first;
	struct stack stack;

	stack_parse(&stack, cell);
	first = first_frames(&stack, overflow);
	for (size_t i = 0; i < first.count; i++) {
		phrase_add(&phrase, "%s", i ? " < " : "");
		add_frame(&phrase, first.at[i]);
	}
	phrase_add(&phrase, "%s",
		   first.is_recursion ? ", over and over"
		   : first.cut	      ? " < " FRAME_CUT
				      : "");
	return phrase;
}

struct phrase fmt_why(const struct crash_details *details)
{
	const struct message message = message_of(details->last_words);
	struct phrase phrase = { "" };

	if (details->stack && !message_is_complaint(&message))
		phrase_add(&phrase, "in %s",
			   fmt_stack(details->stack, details->stack_overflow).text);
	else
		phrase_add(&phrase, "%s", message_cause(&message));
	return phrase;
}

struct phrase fmt_chain(const struct chain *chain)
{
	const struct chain_names names = chain_names(chain);
	struct phrase phrase = { "" };

	for (size_t i = 0; i < names.count && names.count > 1; i++) {
		if (i == 1 && names.count > LINKS_SHOWN) {
			phrase_add(&phrase, " > ...");
			i += names.count - LINKS_SHOWN;
		}
		phrase_add(&phrase, "%s", i ? " > " : names.broken ? "chain: ... > " : "chain: ");
		add_name(&phrase, names.at[i], FILE_NAME_BYTES);
	}
	return phrase;
}

void chain_json(struct json *json, const struct chain *chain)
{
	const struct chain_names names = chain_names(chain);

	json_open(json, "chain", '[');
	for (size_t i = 0; i < names.count; i++)
		json_text(json, NULL, names.at[i]);
	json_close(json, ']');
}

struct phrase *site_lines_add(struct site_lines *lines)
{
	lines->at[lines->count].text[0] = '\0';
	return &lines->at[lines->count++];
}

/* Adds the build ID of each module that fmt_stack() shows as a bare address. */
static void add_build_ids(struct site_lines *lines, const struct crash_details *details)
{
	struct phrase *line = NULL;
	struct first_frames first;
	struct stack stack;

	stack_parse(&stack, details->stack);
	first = first_frames(&stack, details->stack_overflow);
	for (size_t i = 0; i < first.count; i++) {
		struct phrase pair = { "" };

		if (first.at[i]->function || !first.at[i]->module)
			continue;
		phrase_add(&pair, "%s=", first.at[i]->module);
		for (const char *at = details->build_ids; (at = strstr(at, pair.text)); at++) {
			if ((at > details->build_ids && at[-1] != ' ') ||
			    (line && strstr(line->text, pair.text)))
				continue;
			if (!line)
				phrase_add(line = site_lines_add(lines), "build ID:");
			at += strlen(pair.text);
			phrase_add(line, " %.*s%.*s", FILE_NAME_BYTES, pair.text,
				   (int)MIN(strcspn(at, " "), FILE_NAME_BYTES), at);
			break;
		}
	}
}

/* `lives` is UNKNOWN unless the crash site has only some of a loop's lives. */
static void add_site(struct site_lines *lines, const struct crash_details *details, int64_t lives,
		     bool build_ids)
{
	const struct message message = message_of(details->last_words);
	size_t first = lines->count;

	if (details->stack)
		phrase_add(site_lines_add(lines), "in %s",
			   fmt_stack(details->stack, details->stack_overflow).text);
	for (size_t i = 0; i < message.count; i++)
		phrase_add(site_lines_add(lines), "%s%s",
			   i ? WORDS_INDENT : "last words: ", message.lines[i]);
	if (known(lives) && lines->count > first)
		phrase_add(&lines->at[first], " (%s)", fmt_counted(lives, "run").text);
	if (build_ids && details->build_ids)
		add_build_ids(lines, details);
}

static void add_worker_crash(struct phrase *line, const struct worker_crash *crash)
{
	const struct crash_details *details = &crash->site.details;

	phrase_add(line, "just before, its worker %" PRId64 " crashed: %s", crash->pid,
		   fmt_exit_reason(&crash->exit_reason).text);
	if (details->stack)
		phrase_add(line, " in %s", fmt_stack(details->stack, details->stack_overflow).text);
}

/* Without --stderr most lives have no last words, which does not mean that they died elsewhere. */
static bool is_only_known_site(const struct coverage *coverage, const struct crash_site *sites,
			       size_t count)
{
	return (coverage_any(coverage) & HAS_LAST_WORDS) && !sites->details.stack &&
	       (count == 1 || !sites[1].key);
}

void fmt_sites(struct site_lines *lines, const struct coverage *coverage,
	       const struct finding *finding, bool build_ids)
{
	int64_t lives = finding->kind == FINDING_LOOP ? finding->loop->streak.lives : UNKNOWN;
	int64_t others = finding->kind == FINDING_LOOP ? finding->loop->streak.without_site : 0;
	size_t count;
	const struct crash_site *sites = finding_sites(finding, &count);
	const struct thread_stacks *threads = finding_threads(finding);
	const struct phrase chain = fmt_chain(finding_chain(finding));

	lines->count = 0;
	if (count && is_only_known_site(coverage, sites, count))
		lives = UNKNOWN;
	if (finding->behind)
		*site_lines_add(lines) = fmt_limit_behind(coverage, finding->behind);
	if (finding->kind == FINDING_DOWNTIME)
		fmt_last_moments(lines, coverage, finding->hole);
	if (finding_kind_is_leak(finding->kind))
		fmt_leak_lines(lines, finding->leak);
	if (finding_kernel_stack(finding))
		phrase_add(site_lines_add(lines), "waits in %s",
			   fmt_kernel_stack(finding_kernel_stack(finding)).text);
	fmt_thread_stacks(lines, threads, finding->kind == FINDING_DEADLOCK);
	for (size_t i = 0; i < count; i++) {
		struct crash_details details = sites[i].details;

		/* The first of the threads has the same stack. */
		details.stack = threads->count ? NULL : details.stack;
		if (i < SITES_SHOWN)
			add_site(lines, &details, sites[i].count < lives ? sites[i].count : UNKNOWN,
				 build_ids);
		else if (sites[i].key)
			others += sites[i].count;
	}
	if (finding->kind == FINDING_FAILURE && finding->failure->worker.pid)
		add_worker_crash(site_lines_add(lines), &finding->failure->worker);
	if (others)
		phrase_add(site_lines_add(lines), "and elsewhere (%s)",
			   fmt_counted(others, "run").text);
	if (*chain.text)
		*site_lines_add(lines) = chain;
}

struct phrase fmt_in_one_line(const struct coverage *coverage, const struct finding *finding)
{
	struct phrase line = fmt_finding(coverage, finding).headline;
	size_t count;
	const struct crash_site *sites = finding_sites(finding, &count);
	const struct thread_stacks *threads = finding_threads(finding);
	const struct crash_details living = { .stack = threads->count
							       ? threads->at->stack
							       : finding_leak_stack(finding) };
	const struct phrase why = fmt_why(count ? &sites->details : &living);

	phrase_add(&line, "%s%s", *why.text ? "; " : "", why.text);
	return line;
}

struct phrase fmt_estimated(const struct estimated *estimated)
{
	struct phrase phrase = { "" };

	for (size_t i = 0; i < estimated->count; i++)
		phrase_add(&phrase, "%s%s",
			   i ? ", "
			     : "PSS was estimated at times, so as not to disturb these programs: ",
			   fmt_name(estimated->programs[i]).text);
	if (estimated->count)
		phrase_add(&phrase, "%s.\n", estimated->more ? " and others" : "");
	return phrase;
}

void estimated_json(struct json *json, const struct estimated *estimated)
{
	json_open(json, "estimated_pss", '[');
	for (size_t i = 0; i < estimated->count; i++)
		json_text(json, NULL, estimated->programs[i]);
	if (estimated->more)
		json_text(json, NULL, "(other)");
	json_close(json, ']');
}

bool finding_is_unexplained(const struct finding *finding)
{
	size_t count;
	const struct crash_site *sites = finding_sites(finding, &count);

	if (count && (sites->details.stack || sites->details.last_words))
		return false;
	return finding->kind == FINDING_LOOP
		       ? finding->loop->streak.failed > 0
		       : !known(exit_reason_signal(&finding->failure->exit_reason));
}

static const char *advice_on_words(uint64_t measured)
{
	if (measured & HAS_STDERR)
		return "Some exits have no last words: see the program's own log, or syslog. --stdout keeps all of standard output.";
	if (measured & HAS_LAST_WORDS)
		return "Some exits have no last words: --stderr keeps them from the first failure on, and --stdout adds all of standard output.";
	return "An exit code does not say why: record with --stderr for the last words.";
}

struct phrase fmt_hints(const struct findings *findings)
{
	const struct coverage *coverage = findings->coverage;
	struct phrase phrase = fmt_estimated(&findings->estimated);
	bool unexplained = false;

	for_each_finding (finding, findings, BIT(FINDING_LOOP) | BIT(FINDING_FAILURE))
		unexplained |= !finding->unlisted && finding_is_unexplained(finding);
	if (unexplained)
		phrase_add(&phrase, "%s\n", advice_on_words(coverage_any(coverage)));
	if (coverage->missing_stacks)
		phrase_add(&phrase, "Crashes and kills without a stack: %s.\n",
			   fmt_count(coverage->missing_stacks).text);
	return phrase;
}

static void frame_json(struct json *json, const struct frame *frame)
{
	struct phrase address = { "" };

	phrase_add(&address, "0x%" PRIx64, frame->address);
	json_open(json, NULL, '{');
	json_text(json, "kind", frame_kind_names[frame->kind]);
	json_text(json, "function", frame->function);
	json_text(json, "module", frame->module);
	json_text(json, "address", frame->module || !frame->function ? address.text : NULL);
	json_text(json, "source", frame->source);
	json_integer(json, "line", frame->source ? frame->line : UNKNOWN);
	json_close(json, '}');
}

void exit_reason_json(struct json *json, const struct exit_reason *reason)
{
	json_text(json, "cause", known(reason->cause) ? cause_names[reason->cause] : NULL);
	json_text(json, "signal", known(reason->signal) ? signal_name(reason->signal) : NULL);
	json_integer(json, "exit_code", reason->exit_code);
	json_text(json, "fault_site", *reason->site ? reason->site : NULL);
	json_bool(json, "stack_overflow", reason->stack_overflow);
	json_text(json, "handled_signal",
		  known(reason->handled_signal) ? signal_name(reason->handled_signal) : NULL);
	json_text(json, "killer_comm", *reason->killer_comm ? reason->killer_comm : NULL);
	json_text(json, "killer_program", *reason->killer ? reason->killer : NULL);
	json_bool(json, "oom_kill", reason->oom_kill);
}

void stack_json(struct json *json, const char *cell, const char *build_ids)
{
	struct stack stack;

	stack_parse(&stack, cell);
	json_open(json, "stack", '[');
	for (size_t i = 0; i < stack.count; i++)
		frame_json(json, &stack.frames[i]);
	json_close(json, ']');
	json_text(json, "build_ids", build_ids);
}

void crash_details_json(struct json *json, const struct crash_details *details)
{
	const struct message message = message_of(details->last_words);
	char *lines = message_text(&message);

	stack_json(json, details->stack, details->build_ids);
	json_text(json, "stderr", details->last_words);
	json_text(json, "message", lines);
	json_text(json, "cmdline", details->cmdline);
	free(lines);
}
