// SPDX-License-Identifier: MIT
#include "findings/same_finding.h"

#include <string.h>

#include "findings/crashes/first_frames.h"

struct place {
	const struct crash_site *site;
	struct stack stack;
	struct first_frames first;
};

static void find_place(struct place *place, const struct crash_site *site)
{
	place->site = site;
	stack_parse(&place->stack, place->site->details.stack);
	place->first = first_frames(&place->stack, place->site->details.stack_overflow);
}

/*
 * Compares by Comm if either has no Program, as in a recording by an earlier release. Folders
 * change from one checkout to the next, so they count only where both recordings have namesakes.
 */
static bool is_same_program(const struct identity *a, const struct identity *b)
{
	if (a->shown_folder && b->shown_folder &&
	    strcmp(basename(a->shown_folder), basename(b->shown_folder)) != 0)
		return false;
	return a->program && b->program ? strcmp(a->program, b->program) == 0
					: strcmp(a->comm, b->comm) == 0;
}

/* A suffix such as ".isra.0" comes and goes between builds. In Go, the dot follows the package. */
static bool is_same_function(const char *a, const char *b)
{
	size_t shorter = MIN(strlen(a), strlen(b));

	return strncmp(a, b, shorter) == 0 && strchr(".", a[shorter]) && strchr(".", b[shorter]);
}

static bool has_function(const struct place *place, const char *function)
{
	for (const struct frame *frame = place->stack.frames;
	     frame < place->stack.frames + place->stack.count; frame++)
		if (frame->function && is_same_function(frame->function, function))
			return true;
	return false;
}

static bool is_same_build(const struct place *a, const struct place *b)
{
	const char *first = a->site->details.build_ids, *second = b->site->details.build_ids;

	return first && second && strcmp(first, second) == 0;
}

static bool is_same_own_frame(const struct place *a, const struct place *b)
{
	const struct frame *first = a->first.own, *second = b->first.own;

	if (!first->function && !second->function && is_same_build(a, b))
		return first->address == second->address;
	if (!first->function || !second->function)
		return true;
	/* An earlier release did not mark an overflow, and its stack begins anywhere in the
	 * recursion. */
	if (a->first.is_recursion || b->first.is_recursion)
		return a->first.is_recursion ? has_function(b, first->function) && b->stack.cut
					     : has_function(a, second->function) && a->stack.cut;
	return is_same_function(first->function, second->function);
}

static bool is_same_place(const struct crash_site *old, const struct crash_site *new)
{
	struct place before, now;

	find_place(&before, old);
	find_place(&now, new);
	if (before.first.scripted && now.first.scripted &&
	    strcmp(before.first.scripted->function ?: "", now.first.scripted->function ?: "") != 0)
		return false;
	if (before.first.own && now.first.own)
		return is_same_own_frame(&before, &now);
	/* A whole stack without the program's frames is not one that has them. */
	if (before.stack.count && now.stack.count && (before.first.own || now.first.own))
		return before.first.own ? now.stack.cut : before.stack.cut;
	if (!before.stack.count && !now.stack.count)
		return !before.site->key || !now.site->key || before.site->key == now.site->key;
	return crash_site_words_agree(before.site, now.site);
}

static bool is_same_text(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "") == 0;
}

static bool is_same_ending(const struct exit_reason *a, const struct exit_reason *b)
{
	return a->signal == b->signal && a->exit_code == b->exit_code;
}

/* A loop is the bug of its commonest crash, where both recordings tell of one. */
static bool is_same_loop(const struct finding *old, const struct finding *new)
{
	const struct streak *a = &old->loop->streak, *b = &new->loop->streak;

	return is_same_ending(&a->endings->exit_reason, &b->endings->exit_reason) &&
	       (!a->site_count || !b->site_count || is_same_place(a->sites, b->sites));
}

bool is_same_finding(const struct finding *old, const struct finding *new)
{
	if (old->kind != new->kind)
		return false;
	/* The kernel's error is the same in whichever thread it happens. */
	if (new->kind == FINDING_KERNEL)
		return is_same_text(old->kernel->message, new->kernel->message) &&
		       (new->kernel->message || !(new->kernel->taint & ~old->kernel->taint));
	if (new->kind == FINDING_DOWNTIME)
		return old->hole->abrupt == new->hole->abrupt;
	if (!is_same_program(&old->identity, &new->identity))
		return false;
	switch (new->kind) {
	case FINDING_CRASH:
	case FINDING_OOM:
		return old->crashes->exit_reason.signal == new->crashes->exit_reason.signal &&
		       (new->kind == FINDING_OOM ||
			is_same_place(&old->crashes->site, &new->crashes->site));
	case FINDING_LOOP:
		return is_same_loop(old, new);
	case FINDING_FAILURE:
		return is_same_ending(&old->failure->exit_reason, &new->failure->exit_reason) &&
		       is_same_place(&old->failure->site, &new->failure->site);
	case FINDING_LEAK:
	case FINDING_OTHER_LEAK:
		return old->leak->kind == new->leak->kind;
	case FINDING_LIMIT:
		return old->limit->last.kind == new->limit->last.kind &&
		       (*identity_name(&new->identity) ||
			is_same_text(old->limit->last.name, new->limit->last.name));
	default:
		return true;
	}
}

struct indexed_finding {
	int64_t key;
	const struct finding *finding;
};

/* The ways in which is_same_program() can compare a finding with a later one. */
enum way {
	BY_PROGRAM_NAME,
	BY_COMM_IF_OTHER_HAS_NO_PROGRAM,
	BY_COMM_ALWAYS,
	BY_NO_NAME,
};

static int64_t key_of(const struct finding *finding, enum way way)
{
	const char *name = way == BY_PROGRAM_NAME ? finding->identity.program
			   : way == BY_NO_NAME	  ? NULL
						  : finding->identity.comm;

	return (int64_t)hash_mix(hash_mix(finding->kind, way), text_hash(name));
}

static bool is_nameless(const struct finding *finding)
{
	return finding->kind == FINDING_KERNEL || finding->kind == FINDING_DOWNTIME;
}

static void add_to_index(struct finding_index *index, const struct finding *finding, enum way way)
{
	struct indexed_finding *at = index->entries.at;

	at[index->entries.count++] = (struct indexed_finding){ key_of(finding, way), finding };
}

static int compare_keys(const void *a, const void *b)
{
	const struct indexed_finding *first = a, *second = b;

	return descending(second->key, first->key);
}

struct finding_index finding_index_make(const struct findings *findings)
{
	const size_t bytes = sizeof(struct indexed_finding);
	struct finding_index index = { .entries.at = xcalloc(2 * findings->count + 1, bytes) };

	for_each_finding (finding, findings, ~UINT64_C(0)) {
		if (is_nameless(finding)) {
			add_to_index(&index, finding, BY_NO_NAME);
		} else if (finding->identity.program) {
			add_to_index(&index, finding, BY_PROGRAM_NAME);
			add_to_index(&index, finding, BY_COMM_IF_OTHER_HAS_NO_PROGRAM);
		} else {
			add_to_index(&index, finding, BY_COMM_ALWAYS);
		}
	}
	qsort(index.entries.at, index.entries.count, bytes, compare_keys);
	return index;
}

void finding_index_free(struct finding_index *index)
{
	free(index->entries.at);
}

static bool has_under(const struct finding_index *index, const struct finding *finding,
		      enum way way)
{
	const struct indexed_finding *at = index->entries.at;
	int64_t key = key_of(finding, way);

	for (size_t i = sorted_position(&index->entries, key, sizeof(*at));
	     i < index->entries.count && at[i].key == key; i++)
		if (is_same_finding(at[i].finding, finding))
			return true;
	return false;
}

bool finding_index_has(const struct finding_index *index, const struct finding *finding)
{
	if (is_nameless(finding))
		return has_under(index, finding, BY_NO_NAME);
	return has_under(index, finding,
			 finding->identity.program ? BY_PROGRAM_NAME
						   : BY_COMM_IF_OTHER_HAS_NO_PROGRAM) ||
	       has_under(index, finding, BY_COMM_ALWAYS);
}
