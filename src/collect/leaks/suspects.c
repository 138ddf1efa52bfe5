// SPDX-License-Identifier: MIT
#include "collect/leaks/suspects.h"

#include "base/globs.h"
#include "base/hash.h"
#include "model/stack.h"

/* A leak of fewer bytes in the whole look can hide in the heap's free space, and in its noise. */
#define VISIBLE_BYTES (512 << 10)
#define CONFIRMING_SHARE 0.25 /* of its bytes, by which the process must then have grown */
#define LARGE_GROWTH_BYTES \
	(2 << 20) /* in the whole look; then the suspects must account for some */
#define LEAST_SHARE_OF_GROWTH 0.05
#define LEAST_SHARE_OF_BLOCKS 0.02
#define LEAST_SHARE_OF_TOUCHES 0.05
#define LEAST_TOUCHES 5

static bool is_in_module(const struct frame *frame, const char *module)
{
	return module && frame->module && strcmp(frame->module, module) == 0;
}

static bool is_operator_new(const struct frame *frame)
{
	return frame->function && globs_match("operator?new* ", frame->function);
}

/*
 * A function that only passes the call on. strdup() and the like say what the memory is for. In
 * Python, whatever native code touches a page does so for a line of the script.
 */
static bool is_go_between(const struct suspects *suspects, const struct stack *stack,
			  const struct frame *frame)
{
	for (size_t i = 0; suspects->are_touches && i < stack->count; i++)
		if (stack->frames[i].kind == FRAME_PYTHON)
			return frame->kind == FRAME_NATIVE;
	return is_operator_new(frame) || (suspects->are_touches && frame_is_in_libc(frame)) ||
	       is_in_module(frame, suspects->runtime_module);
}

static uint64_t key_of(const struct suspects *suspects, const struct stack *stack)
{
	uint64_t key = 0;

	for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count;
	     frame++) {
		if (frame_is_in_libc(frame) || is_go_between(suspects, stack, frame) ||
		    frame_is_jitted(frame))
			continue;
		key = hash_mix(key, text_hash(frame->function ?: frame->module));
		if (!frame->function)
			key = hash_mix(key, frame->address);
		else if (!suspects->are_touches || frame->kind != FRAME_NATIVE)
			key = hash_mix(key, (uint64_t)frame->line);
	}
	return key;
}

/* The JVM's Unsafe takes memory for the program: that of direct ByteBuffers, for one. */
static bool is_of_runtime(const struct suspects *suspects, const struct stack *stack)
{
	size_t first = 0;

	for (size_t i = 0; i < stack->count; i++)
		if (stack->frames[i].function &&
		    globs_match("Unsafe_* ", stack->frames[i].function))
			return false;
	while (first + 1 < stack->count && frame_is_in_libc(&stack->frames[first]) &&
	       !globs_match("*pthread_create* ", stack->frames[first].function ?: ""))
		first++;
	return is_in_module(&stack->frames[first], suspects->runtime_module);
}

/* From the first frame that is more than a go-between, if there is one with a name. */
static char *shown_cell(const struct suspects *suspects, const struct stack *stack)
{
	struct buffer cell = { 0 };
	size_t first = 0;

	while (first < stack->count && is_go_between(suspects, stack, &stack->frames[first]))
		first++;
	if (first == stack->count || frame_is_jitted(&stack->frames[first]))
		first = 0;
	stack_write(&cell, stack->frames + first, stack->count - first, stack->cut);
	return buffer_string(&cell);
}

struct suspect *suspects_add(struct suspects *suspects, const char *cell, const char *build_ids)
{
	struct suspect *suspect;
	struct stack stack;
	bool is_runtime;
	uint64_t key;

	stack_parse(&stack, cell);
	if (!stack.count)
		return NULL;
	is_runtime = is_of_runtime(suspects, &stack);
	key = hash_mix(key_of(suspects, &stack), is_runtime);
	for (size_t i = 0; i < suspects->count; i++)
		if (suspects->at[i].key == key)
			return &suspects->at[i];
	suspects->at = grow_array(suspects->at, suspects->count, sizeof(*suspect));
	suspect = &suspects->at[suspects->count++];
	*suspect = (struct suspect){ shown_cell(suspects, &stack), .key = key,
				     .is_runtime = is_runtime };
	keep_text(&suspect->build_ids, build_ids);
	return suspect;
}

void suspects_filter(struct suspects *suspects,
		     bool (*keeps)(const struct suspect *suspect, const void *context),
		     const void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < suspects->count; i++) {
		if (keeps && keeps(&suspects->at[i], context)) {
			suspects->at[kept++] = suspects->at[i];
			continue;
		}
		free(suspects->at[i].stack);
		free(suspects->at[i].build_ids);
	}
	suspects->count = kept;
}

void suspects_free(struct suspects *suspects)
{
	suspects_filter(suspects, NULL, NULL);
	free(suspects->at);
	*suspects = (struct suspects){ 0 };
}

double suspects_bytes(const struct suspects *suspects)
{
	double bytes = 0;

	for (size_t i = 0; i < suspects->count; i++)
		bytes += suspects->at[i].bytes;
	return bytes;
}

static int compare_bytes(const void *a, const void *b)
{
	return descending((int64_t)((const struct suspect *)a)->bytes,
			  (int64_t)((const struct suspect *)b)->bytes);
}

static bool has_bytes(const struct suspect *suspect, const void *least)
{
	return suspect->bytes >= *(const double *)least;
}

static void keep_largest(struct suspects *suspects, double least_bytes)
{
	if (suspects->count)
		qsort(suspects->at, suspects->count, sizeof(*suspects->at), compare_bytes);
	for (size_t i = MAX_NAMED; i < suspects->count; i++)
		suspects->at[i].bytes = -1;
	suspects_filter(suspects, has_bytes, &least_bytes);
}

double share_of_growth(double bytes, const struct circumstances *circumstances)
{
	double rate = bytes / circumstances->counted_seconds * circumstances->slowdown;

	return rate < circumstances->growth ? rate / circumstances->growth : 1;
}

/* Where the process's growth bears a suspect out, less else is asked of it. */
static bool is_leaking(const struct suspect *suspect, const void *context)
{
	const struct circumstances *process = context;
	double growth = MAX(process->growth, process->address_growth);
	double rate = suspect->bytes / process->counted_seconds;
	bool is_visible = rate * process->slowdown * process->looked_seconds >= VISIBLE_BYTES;
	int quarters = __builtin_popcount(suspect->quarters);

	if (is_visible || process->was_wait_short)
		return growth * process->looked_seconds >= LEAST_GROWTH_BYTES &&
		       growth >= CONFIRMING_SHARE * rate && quarters >= (is_visible ? 2 : 3) &&
		       suspect->blocks >= 2 && suspect->turnover <= suspect->blocks / 2;
	return quarters >= 3 && suspect->blocks >= 6 && suspect->turnover <= suspect->blocks / 4;
}

void suspects_judge_blocks(struct suspects *suspects, const struct circumstances *circumstances)
{
	suspects_filter(suspects, is_leaking, circumstances);
	keep_largest(suspects, LEAST_SHARE_OF_BLOCKS * suspects_bytes(suspects));
	if (!circumstances->has_own_heap &&
	    circumstances->growth * circumstances->looked_seconds >= LARGE_GROWTH_BYTES &&
	    share_of_growth(suspects_bytes(suspects), circumstances) < LEAST_SHARE_OF_GROWTH)
		suspects_filter(suspects, NULL, NULL);
}

static bool has_touches(const struct suspect *suspect, const void *context)
{
	return suspect->blocks >= LEAST_TOUCHES;
}

void suspects_judge_touches(struct suspects *suspects)
{
	double least_bytes = LEAST_SHARE_OF_TOUCHES * suspects_bytes(suspects);

	suspects_filter(suspects, has_touches, NULL);
	keep_largest(suspects, least_bytes);
}
