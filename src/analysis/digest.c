// SPDX-License-Identifier: MIT
#include "analysis/digest.h"

#include "analysis/names.h"

#define MAX_LEAKS 256
#define BUILD_STEP_US (600 * US_PER_S) /* a compiler may grow for this long */

/* The ledger's data for a process with a live row. */
struct member {
	struct program *program;
	int64_t pid;
	struct trend trend;
};

struct digest_state {
	struct digest_config config;
	struct ledger *ledger;
	struct loops *loops;
	struct program *by_name;

	/* The sample under way */
	int64_t sample;
	int64_t sample_us;
	int64_t previous_us;
	struct program *in_sample;
};

static int compare_leaks(const void *a, const void *b)
{
	double first = ((const struct leak *)a)->growth.kb_per_second;
	double second = ((const struct leak *)b)->growth.kb_per_second;

	return (first < second) - (first > second);
}

static void keep_worst_leaks(struct digest *digest)
{
	qsort(digest->leaks, digest->leak_count, sizeof(*digest->leaks), compare_leaks);
	if (digest->leak_count > MAX_LEAKS) {
		digest->findings_dropped += (int64_t)digest->leak_count - MAX_LEAKS;
		digest->leak_count = MAX_LEAKS;
	}
}

static void release_member(void *context, void *data)
{
	struct digest *digest = context;
	struct member *member = data;
	struct leak leak = { .comm = member->program->comm, .pid = member->pid };

	if (trend_is_leak(&member->trend, &leak.growth) &&
	    (!name_is_build_tool(leak.comm) ||
	     leak.growth.to.time_us - leak.growth.from.time_us > BUILD_STEP_US))
		digest->leaks[digest->leak_count++] = leak;
	if (digest->leak_count == 2 * MAX_LEAKS)
		keep_worst_leaks(digest);
	free(member);
}

struct digest *digest_new(const struct digest_config *config)
{
	struct digest *digest = xcalloc(1, sizeof(*digest));

	coverage_init(&digest->coverage);
	digest->cpu = NO_CPU_USE;
	digest->peak_pss_kb = digest->peak_pss_us = UNKNOWN;
	digest->leaks = xcalloc(2 * MAX_LEAKS, sizeof(*digest->leaks));
	digest->state = xcalloc(1, sizeof(*digest->state));
	*digest->state = (struct digest_state){
		.config = *config,
		.ledger = ledger_new(release_member, digest),
		.loops = loops_new(),
		.sample_us = UNKNOWN,
		.previous_us = UNKNOWN,
	};
	return digest;
}

void digest_free(struct digest *digest)
{
	if (!digest)
		return;
	ledger_free(digest->state->ledger);
	loops_free(digest->state->loops);
	HASH_RELEASE(digest->state->by_name, program_free);
	free(digest->state);
	free(digest->total.slots);
	free(digest->programs);
	free(digest->crash_loops);
	free(digest->leaks);
	free(digest);
}

/* Memory is PSS, or RSS in a recording that has no PSS. */
static void plot_level(struct digest *digest, struct track *track, const struct level *level)
{
	int32_t index = timeline_index(&digest->timeline, level->time_us);
	struct slot *slot = track_slot(track, &digest->timeline, index);
	float kb = (float)MAX(known(level->memory.pss) ? level->memory.pss : level->memory.rss, 0);

	slot->sampled = true;
	slot->memory_kb = MAX(slot->memory_kb, kb);
	slot->cpu_percent = MAX(slot->cpu_percent, (float)level->cpu_percent);
}

static void pass_level(struct digest *digest, struct program *program, int64_t cpu_ns,
		       struct footprint memory)
{
	const struct digest_state *state = digest->state;
	struct level level = { program, state->sample_us, state->previous_us, 0, memory };

	/* Runtime is booked by the tick, so a shorter stretch would show spikes. */
	if (known(level.since_us))
		level.cpu_percent = (double)cpu_ns / 10 /
				    (double)MAX(level.time_us - level.since_us, US_PER_TICK);
	if (state->config.timeline)
		plot_level(digest, program ? &program->track : &digest->total, &level);
	if (state->config.take_level)
		state->config.take_level(state->config.context, &level);
}

static void end_sample(struct digest *digest)
{
	struct digest_state *state = digest->state;
	struct footprint total = NO_FOOTPRINT;
	int64_t cpu_ns = 0;

	if (!known(state->sample_us))
		return;
	for (struct program *program = state->in_sample; program;
	     program = program->next_in_sample) {
		total.rss = add_known(total.rss, program->now.rss);
		total.pss = add_known(total.pss, program->now.pss);
		cpu_ns = add_known(cpu_ns, program->now_cpu_ns);
		pass_level(digest, program, program->now_cpu_ns, program->now);
		program_end_sample(program);
		program->in_sample = false;
	}
	pass_level(digest, NULL, cpu_ns, total);
	if (total.pss > digest->peak_pss_kb) {
		digest->peak_pss_kb = total.pss;
		digest->peak_pss_us = state->sample_us;
	}
	state->in_sample = NULL;
	state->previous_us = state->sample_us;
	state->sample_us = UNKNOWN;
}

static struct program *program_named(struct digest_state *state, const char *comm)
{
	struct program *program;

	HASH_FIND_STR(state->by_name, comm, program);
	if (!program) {
		program = program_new(comm);
		HASH_ADD_KEYPTR(hh, state->by_name, program->comm, strlen(comm), program);
	}
	return program;
}

/* A process that calls exec or renames itself starts afresh in its new program. */
static struct program *enrol(struct digest *digest, const struct row *row,
			     const struct charge *charge)
{
	struct member *member = *charge->data;
	struct program *program;

	if (member && strcmp(member->program->comm, row->comm) == 0)
		return member->program;
	if (member)
		release_member(digest, member);
	program = program_named(digest->state, row->comm);
	program->processes++;
	member = NULL;
	if (row->event == EVENT_LIVE) {
		member = xcalloc(1, sizeof(*member));
		member->program = program;
		member->pid = row->pid;
	}
	*charge->data = member;
	return program;
}

static void plot_life(struct digest *digest, struct program *program, const struct row *row,
		      const struct charge *charge)
{
	struct timeline *timeline = &digest->timeline;
	int32_t last = timeline_index(timeline, row->time_us);
	struct track *tracks[] = { &program->track, &digest->total };

	for (int32_t index = timeline_index(timeline, charge->since_us); index <= last; index++)
		track_slot(&program->track, timeline, index)->alive = true;
	for (size_t i = 0; i < ARRAY_SIZE(tracks) && row->event == EVENT_EXIT; i++) {
		struct slot *slot = track_slot(tracks[i], timeline, last);

		slot->exits++;
		slot->crashes += row_is_crash(row);
	}
}

static void add_process_row(struct digest *digest, const struct row *row,
			    const struct charge *charge)
{
	struct program *program = enrol(digest, row, charge);
	struct digest_state *state = digest->state;
	struct member *member = *charge->data;

	if (!program->in_sample) {
		program->in_sample = true;
		program->next_in_sample = state->in_sample;
		state->in_sample = program;
	}
	program_add(program, row, charge);
	cpu_use_add(&digest->cpu, charge->cpu);
	if (row->event == EVENT_EXIT) {
		digest->crashes += row_is_crash(row);
		loops_add(state->loops, row);
	} else if (member && known(leak_private_kb(row))) {
		trend_add(&member->trend,
			  (struct trend_point){ row->time_us, leak_private_kb(row) });
	}
	if (state->config.timeline)
		plot_life(digest, program, row, charge);
}

static bool is_wanted(const struct digest_config *config, const struct row *row)
{
	return row->event < EVENT_START && filter_accepts(&config->filter, row) &&
	       (!config->pids.count || pid_list_holds(&config->pids, row->pid));
}

int digest_add(void *context, const struct row *row)
{
	struct digest *digest = context;
	struct digest_state *state = digest->state;
	bool wanted = is_wanted(&state->config, row);
	struct charge charge = { 0 };

	coverage_add(&digest->coverage, row);
	digest->timeline.start_us = digest->coverage.first_us;
	if (wanted)
		ledger_add(state->ledger, row, &charge);
	else
		ledger_pass(state->ledger, row);
	digest->coverage.samples += charge.repeated;

	if (row->sample != state->sample || charge.repeated)
		end_sample(digest);
	state->sample = row->sample;
	if (row->event == EVENT_START)
		state->previous_us = row->time_us;
	if (row->event < EVENT_START)
		state->sample_us = MAX(state->sample_us, row->time_us);
	if (wanted)
		add_process_row(digest, row, &charge);
	return 0;
}

static int compare_programs(const void *a, const void *b)
{
	const struct program *first = *(struct program *const *)a;
	const struct program *second = *(struct program *const *)b;
	int order = descending(first->cpu.total_ns, second->cpu.total_ns);

	if (!order)
		order = descending(first->peak.rss, second->peak.rss);
	return order ? order : strcmp(first->comm, second->comm);
}

void digest_finish(struct digest *digest)
{
	struct digest_state *state = digest->state;

	end_sample(digest);
	coverage_finish(&digest->coverage);
	ledger_free(state->ledger);
	state->ledger = NULL;
	keep_worst_leaks(digest);
	digest->crash_loop_count = loops_find(state->loops, &digest->crash_loops);
	digest->findings_dropped += loops_dropped(state->loops);

	digest->programs = xcalloc(HASH_COUNT(state->by_name), sizeof(void *));
	for (struct program *program = state->by_name; program; program = program->hh.next) {
		track_catch_up(&program->track, &digest->timeline);
		digest->programs[digest->program_count++] = program;
	}
	track_catch_up(&digest->total, &digest->timeline);
	qsort(digest->programs, digest->program_count, sizeof(void *), compare_programs);
}

bool digest_saw_exits(const struct digest *digest)
{
	return digest->coverage.exits || known(digest->coverage.lost);
}

int64_t digest_crash_count(const struct digest *digest, const struct program *program)
{
	return program->crashes || known(digest->coverage.lost) ? program->crashes : UNKNOWN;
}

const struct program *digest_find(const struct digest *digest, const char *comm)
{
	const struct program *program;

	HASH_FIND_STR(digest->state->by_name, comm, program);
	return program;
}
