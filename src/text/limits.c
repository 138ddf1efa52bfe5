// SPDX-License-Identifier: MIT
#include "text/limits.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/globs.h"
#include "model/service.h"

static struct word fmt_limit_size(const struct limit_hit *hit)
{
	const char *verb = hit->is_of_writes ? "write" : "read";
	struct word word;

	switch (hit->kind) {
	case LIMIT_CPU_QUOTA:
		return fmt_cpus(hit->size);
	case LIMIT_PIDS:
		return fmt_counted(hit->size, "task");
	case LIMIT_FILES:
		return fmt_counted(hit->size, "open file");
	case LIMIT_INODES:
		return fmt_counted(hit->size, "inode");
	case LIMIT_IO_BYTES:
		snprintf(word.text, sizeof(word.text), "%.20s of %ss a second",
			 fmt_bytes(hit->size).text, verb);
		return word;
	case LIMIT_IO_OPERATIONS:
		snprintf(word.text, sizeof(word.text), "%.32s a second",
			 fmt_counted(hit->size, verb).text);
		return word;
	default:
		return fmt_size(hit->size);
	}
}

/* "its unit's" or "its container's"; NULL if the cgroup is not that of the program's own service.
 */
static const char *owner_of(const struct limit_hit *hit)
{
	char name[SERVICE_BYTES];
	const char *service = service_of_cgroup(name, hit->name);

	if (hit->kind == LIMIT_FILES)
		return "its";
	if (!service || !hit->who.service || !service_matches(hit->who.service, service))
		return NULL;
	return globs_match("*.service *.scope ", service) ? "its unit's" : "its container's";
}

/* "its unit's quota of 0.05 CPUs"; "the limit of 10 tasks in /batch.slice" */
static struct phrase fmt_whose(const struct limit_hit *hit)
{
	const char *owner = owner_of(hit);
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%s %s of %s", owner ?: "the",
		   hit->kind == LIMIT_CPU_QUOTA ? "quota"
		   : hit->is_soft		? "memory.high"
						: "limit",
		   fmt_limit_size(hit).text);
	if (hit->device)
		phrase_add(&phrase, " on %.64s", hit->device);
	if (!owner && hit->name)
		phrase_add(&phrase, " in %.256s", hit->name);
	return phrase;
}

static void add_machine_free(struct phrase *phrase, const struct limit_hit *hit)
{
	if (known(hit->machine_free_kb))
		phrase_add(phrase, "; the machine had %s free",
			   fmt_size(hit->machine_free_kb).text);
}

static void add_memory_cost(struct phrase *phrase, const struct limit_hit *hit,
			    const struct limit_cost *cost)
{
	if (cost->kills > 0)
		phrase_add(phrase, "was killed");
	else if (known(cost->lost_us))
		phrase_add(phrase, "stalled for %s", fmt_duration(cost->lost_us).text);
	else
		phrase_add(phrase, "had to read %s again", fmt_size(cost->reread_kb).text);
	if (cost->kills > 1)
		phrase_add(phrase, " %s times", fmt_count(cost->kills).text);
	phrase_add(phrase, " at %s", fmt_whose(hit).text);
	add_machine_free(phrase, hit);
}

/* What befell the program, as the end of a sentence about it. */
static void add_cost(struct phrase *phrase, const struct limit_hit *hit,
		     const struct limit_cost *cost)
{
	if (hit->kind == LIMIT_MEMORY)
		add_memory_cost(phrase, hit, cost);
	else if (hit->kind == LIMIT_CPU_QUOTA)
		phrase_add(phrase, "lost %s to %s", fmt_duration(cost->lost_us).text,
			   fmt_whose(hit).text);
	else if (cost->refused_forks > 0)
		phrase_add(phrase, "was refused %s at %s",
			   fmt_counted(cost->refused_forks, "fork").text, fmt_whose(hit).text);
	else if (cost->lost_us > 0)
		phrase_add(phrase, "waited %s at %s", fmt_duration(cost->lost_us).text,
			   fmt_whose(hit).text);
	else
		phrase_add(phrase, "was at %s", fmt_whose(hit).text);
}

/* `coverage` is NULL to leave the time out. */
static void add_full(struct phrase *phrase, const struct coverage *coverage,
		     const struct limit *limit)
{
	const struct limit_hit *hit = &limit->last;

	phrase_add(phrase, "%.256s %s (%s)", hit->name,
		   hit->kind == LIMIT_INODES ? "had no room for another file" : "was full",
		   fmt_limit_size(hit).text);
	if (coverage)
		phrase_add(phrase, " from %s", fmt_time(coverage, limit->first_us).text);
	if (hit->writer)
		phrase_add(phrase, "; %s wrote most", hit->writer);
}

static struct phrase fmt_headline(const struct coverage *coverage, const struct identity *who,
				  const struct limit *limit, const struct limit_cost *cost)
{
	struct phrase phrase = { "" };

	if (limit_is_of_file_system(limit->last.kind)) {
		add_full(&phrase, coverage, limit);
		return phrase;
	}
	phrase_add(&phrase, "%s ", limit->last.who.comm ? fmt_identity(who).text : "A program");
	add_cost(&phrase, &limit->last, cost);
	return phrase;
}

struct finding_text fmt_limit(const struct coverage *coverage, const struct finding *finding)
{
	const struct limit *limit = finding->limit;
	const struct span span = limit_span(limit);
	struct finding_text text = { .headline = fmt_headline(coverage, &finding->identity, limit,
							      &limit->cost) };

	if (known(limit->last.pid))
		phrase_add(&text.detail, "PID %" PRId64 " ", limit->last.pid);
	if (limit_is_of_file_system(limit->last.kind))
		phrase_add(&text.detail, "%s %s",
			   span.to_us + limit->last.gap_us < coverage->last_us ? "until"
									       : "still so at",
			   fmt_time(coverage, span.to_us).text);
	else if (span.from_us == span.to_us)
		phrase_add(&text.detail, "at %s", fmt_time(coverage, span.to_us).text);
	else
		phrase_add(&text.detail, "from %s to %s", fmt_time(coverage, span.from_us).text,
			   fmt_time(coverage, span.to_us).text);
	if (limit->span_count > 1)
		phrase_add(&text.detail, ", %s times", fmt_count(limit->span_count).text);
	if (limit->span_count > 1 && limit->held_us)
		phrase_add(&text.detail, " and for %s in all", fmt_duration(limit->held_us).text);
	if (limit->last.name && owner_of(&limit->last))
		phrase_add(&text.detail, "; the cgroup is %.256s", limit->last.name);
	return text;
}

struct phrase fmt_limit_in_all(const struct coverage *coverage, const struct limit *limit)
{
	return fmt_headline(coverage, &limit->last.who, limit, &limit->cost);
}

struct phrase fmt_limit_now(const struct limit *limit)
{
	return fmt_headline(NULL, &limit->last.who, limit, &limit->last.cost);
}

struct phrase fmt_limit_behind(const struct coverage *coverage, const struct limit *limit)
{
	const struct limit_hit *hit = &limit->last;
	struct phrase phrase = { "" };

	if (limit->cost.kills > 0) {
		if (owner_of(hit))
			phrase_add(&phrase, "the limit is %s", owner_of(hit));
		else
			phrase_add(&phrase, "the limit is that of %.256s", hit->name ?: "a cgroup");
		add_machine_free(&phrase, hit);
	} else if (limit_is_of_file_system(hit->kind)) {
		phrase_add(&phrase, "at the time, ");
		add_full(&phrase, coverage, limit);
	} else {
		phrase_add(&phrase, "at the time, it was held back by %s", fmt_whose(hit).text);
	}
	return phrase;
}

static void write_what(struct json *json, const struct limit_hit *hit)
{
	json_text(json, "kind", limit_kind_names[hit->kind]);
	json_fixed(json, "limit", hit->size, hit->kind == LIMIT_CPU_QUOTA ? 6 : 0);
	json_text(json, "name", hit->name);
}

void limit_json(struct json *json, const struct coverage *coverage, const struct finding *finding)
{
	const struct wall_clock *clock = &coverage->source->clock;
	const struct limit *limit = finding->limit;
	const struct limit_hit *hit = &limit->last;

	write_what(json, hit);
	json_fixed(json, "from", wall_clock_us(clock, limit_span(limit).from_us), 6);
	json_fixed(json, "to", wall_clock_us(clock, limit_span(limit).to_us), 6);
	json_fixed(json, "seconds", limit->held_us, 6);
	json_fixed(json, "lost_seconds", limit->cost.lost_us, 6);
	json_integer(json, "kills", limit->cost.kills);
	json_integer(json, "refused_forks", limit->cost.refused_forks);
	json_integer(json, "pid", hit->pid);
	json_text(json, "device", hit->device);
	json_text(json, "writer", hit->writer);
	json_text(json, "message", fmt_limit(coverage, finding).headline.text);
}

void limit_behind_json(struct json *json, const struct limit *limit)
{
	if (!limit) {
		json_text(json, "at_limit", NULL);
		return;
	}
	json_open(json, "at_limit", '{');
	write_what(json, &limit->last);
	json_close(json, '}');
}
