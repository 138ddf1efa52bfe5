// SPDX-License-Identifier: MIT
#include "view/trace.h"

#include <math.h>

#include "analysis/digest.h"
#include "view/fmt.h"
#include "view/json.h"

/* A program gets a counter track once it passes the threshold, while there is room. */
#define MAX_TRACKS 32
#define CPU_THRESHOLD 50 /* tenths of a percent */
#define PSS_THRESHOLD_KB 8192

/* The format's "processes", which a viewer shows as groups of tracks. */
enum group {
	GROUP_COUNTERS = 1,
	GROUP_ENDED,
	GROUP_RUNNING,
};

/* A track for each process would be thousands. Lives that do not overlap share one. */
struct lanes {
	int64_t *ends_us;
	size_t count;
};

struct counter {
	const struct program *program; /* NULL for the total */
	int64_t shown;
	int64_t now;
};

struct counters {
	const char *title;
	const char *unit;
	int decimals;
	int64_t threshold;
	struct counter at[1 + MAX_TRACKS]; /* the total is first */
	size_t count;
};

/* The ledger's data for a process. Its row keeps no borrowed text but these two. */
struct life {
	struct row row;
	char *comm;
	char *parent_comm;
	int64_t from_us;
	int64_t peak_rss_kb;
	int64_t peak_pss_kb;
	struct cpu_use cpu;
};

struct trace {
	struct json json;
	struct digest *digest;
	struct ledger *ledger;
	struct lanes ended;
	struct lanes running;
	struct counters cpu;
	struct counters pss;
};

/* Leaves the event open. Times count from the start of the recording. */
static void open_event(struct trace *trace, const char *phase, const char *name, enum group group,
		       int64_t lane, int64_t time_us)
{
	struct json *json = &trace->json;

	json_open(json, NULL, '{');
	json_text(json, "name", name);
	json_text(json, "ph", phase);
	json_integer(json, "pid", group);
	json_integer(json, "tid", lane);
	json_integer(json, "ts",
		     known(time_us) ? MAX(time_us - trace->digest->coverage.first_us, 0) : 0);
}

static void close_event_and_args(struct trace *trace)
{
	json_close(&trace->json, '}');
	json_close(&trace->json, '}');
}

static void name_track(struct trace *trace, enum group group, int64_t lane, const char *name)
{
	open_event(trace, "M", lane ? "thread_name" : "process_name", group, lane, UNKNOWN);
	json_open(&trace->json, "args", '{');
	json_text(&trace->json, "name", name);
	close_event_and_args(trace);
}

/* The lane that fell free last before `from_us`. Its number is unique across the groups. */
static int64_t take_lane(struct trace *trace, enum group group, int64_t from_us, int64_t to_us)
{
	struct lanes *lanes = group == GROUP_ENDED ? &trace->ended : &trace->running;
	size_t best = lanes->count;
	int64_t number;

	for (size_t i = 0; i < lanes->count; i++)
		if (lanes->ends_us[i] < from_us &&
		    (best == lanes->count || lanes->ends_us[i] > lanes->ends_us[best]))
			best = i;
	number = (int64_t)best + (group == GROUP_ENDED ? 1000001 : 5000001);
	if (best == lanes->count) {
		lanes->ends_us =
			grow_array(lanes->ends_us, lanes->count++, sizeof(*lanes->ends_us));
		name_track(trace, group, number, "lane");
	}
	lanes->ends_us[best] = to_us;
	return number;
}

static void put_number(struct json *json, const char *key, int64_t value, int decimals)
{
	if (known(value))
		json_fixed(json, key, value, decimals);
}

static void put_text(struct json *json, const char *key, const char *text)
{
	if (text)
		json_text(json, key, text);
}

static void write_args(struct json *json, const struct life *life, const struct row *row)
{
	json_open(json, "args", '{');
	put_number(json, "pid", row->pid, 0);
	put_number(json, "ppid", row->ppid, 0);
	put_text(json, "parent", life->parent_comm);
	put_number(json, "cpu_seconds", life->cpu.total_ns, 9);
	put_number(json, "user_seconds", life->cpu.user_ns, 9);
	put_number(json, "system_seconds", life->cpu.system_ns, 9);
	put_number(json, "peak_rss_kb", life->peak_rss_kb, 0);
	put_number(json, "peak_pss_kb", life->peak_pss_kb, 0);
	put_text(json, "cause", known(row->cause) ? cause_names[row->cause] : NULL);
	put_number(json, "exit_code", row->exit_code, 0);
	put_text(json, "signal", known(row->signal) ? signal_name(row->signal) : NULL);
	put_text(json, "killer", row->killer_comm);
	put_text(json, "fault_site", row->fault_site);
	put_text(json, "cmdline", row->cmdline);
}

/* `row` is the exit row, or the last live one. */
static void write_life(struct trace *trace, const struct life *life, const struct row *row)
{
	enum group group = row->event == EVENT_EXIT ? GROUP_ENDED : GROUP_RUNNING;
	int64_t from_us = MAX(life->from_us, trace->digest->coverage.first_us);
	int64_t to_us = MAX(row->time_us, from_us + 1);
	int64_t lane = take_lane(trace, group, from_us, to_us);
	struct phrase name = { "" };
	struct exit_reason exit_reason;

	open_event(trace, "X", life->comm, group, lane, from_us);
	json_text(&trace->json, "cat", "process");
	json_integer(&trace->json, "dur", to_us - from_us);
	write_args(&trace->json, life, row);
	close_event_and_args(trace);
	if (!row_is_crash(row))
		return;
	exit_reason_from_row(&exit_reason, row);
	phrase_add(&name, "%.256s: %s", life->comm, fmt_exit_reason(&exit_reason).text);
	open_event(trace, "i", name.text, group, lane, to_us);
	json_text(&trace->json, "cat", "crash");
	json_text(&trace->json, "s", "p");
	write_args(&trace->json, life, row);
	close_event_and_args(trace);
}

static void release_life(void *context, void *data)
{
	struct life *life = data;

	if (life->row.event == EVENT_LIVE)
		write_life(context, life, &life->row);
	free(life->comm);
	free(life->parent_comm);
	free(life);
}

static void keep_text(char **kept, const char *text)
{
	if (text && (!*kept || strcmp(*kept, text) != 0)) {
		free(*kept);
		*kept = xstrdup(text);
	}
}

int trace_add(void *context, const struct row *row)
{
	struct trace *trace = context;
	struct charge charge;
	struct life *life;

	digest_add(trace->digest, row);
	if (!ledger_add(trace->ledger, row, &charge))
		return 0;
	life = *charge.data;
	if (!life) {
		*charge.data = life = xcalloc(1, sizeof(*life));
		*life = (struct life){ .peak_rss_kb = UNKNOWN,
				       .peak_pss_kb = UNKNOWN,
				       .cpu = NO_CPU_USE };
		/* Without -x the birth is not known; it lived at least as long as it ran. */
		life->from_us = known(row->start_us)
					? row->start_us
					: row->time_us - MAX(charge.cpu.total_ns, 0) / NS_PER_US;
		row_clear(&life->row);
	}
	keep_text(&life->comm, row->comm);
	keep_text(&life->parent_comm, row->parent_comm);
	cpu_use_add(&life->cpu, charge.cpu);
	life->peak_rss_kb = MAX(life->peak_rss_kb, charge.peak_rss_kb);
	life->peak_pss_kb = MAX(life->peak_pss_kb, row->memory.pss);
	life->row.event = row->event;
	life->row.pid = row->pid;
	life->row.ppid = row->ppid;
	life->row.time_us = row->time_us;
	if (row->event == EVENT_EXIT)
		write_life(trace, life, row);
	return 0;
}

static void set_counter(struct counters *counters, const struct program *program, int64_t value)
{
	size_t at = 0;

	while (at < counters->count && counters->at[at].program != program)
		at++;
	if (at == counters->count) {
		if (value < counters->threshold || at == ARRAY_SIZE(counters->at))
			return;
		counters->at[counters->count++] = (struct counter){ program, UNKNOWN, 0 };
	}
	counters->at[at].now = value;
}

/* A counter holds its value until the next, so only changes are written. */
static void write_counters(struct trace *trace, struct counters *counters, int64_t time_us)
{
	for (struct counter *counter = counters->at; counter < counters->at + counters->count;
	     counter++) {
		struct phrase name = { "" };

		if (counter->now != counter->shown && known(counter->now)) {
			phrase_add(&name, "%s%s%.256s", counters->title,
				   counter->program ? " of " : "",
				   counter->program ? counter->program->comm : "");
			open_event(trace, "C", name.text, GROUP_COUNTERS, 0, time_us);
			json_open(&trace->json, "args", '{');
			json_fixed(&trace->json, counters->unit, counter->now, counters->decimals);
			close_event_and_args(trace);
			counter->shown = counter->now;
		}
		counter->now = 0;
	}
}

static void take_level(void *context, const struct level *level)
{
	struct trace *trace = context;

	set_counter(&trace->cpu, level->program,
		    known(level->since_us) ? llround(MIN(level->cpu_percent, 1e12) * 10) : UNKNOWN);
	set_counter(&trace->pss, level->program, level->memory.pss);
	if (level->program)
		return;
	/* CPU use is that of the interval which ends here, so it is shown from its start. */
	write_counters(trace, &trace->cpu, level->since_us);
	write_counters(trace, &trace->pss, level->time_us);
}

struct trace *trace_begin(FILE *out)
{
	struct trace *trace = xcalloc(1, sizeof(*trace));

	*trace = (struct trace){
		.json = { .out = out, .lines_to_depth = 2 },
		.digest = digest_new(
			&(struct digest_config){ .take_level = take_level, .context = trace }),
		.ledger = ledger_new(release_life, trace),
		.cpu = { "CPU", "percent", 1, CPU_THRESHOLD, { { .shown = UNKNOWN } }, 1 },
		.pss = { "PSS", "kB", 0, PSS_THRESHOLD_KB, { { .shown = UNKNOWN } }, 1 },
	};
	json_open(&trace->json, NULL, '{');
	json_open(&trace->json, "traceEvents", '[');
	name_track(trace, GROUP_COUNTERS, 0, "CPU and memory");
	name_track(trace, GROUP_ENDED, 0, "Ended");
	name_track(trace, GROUP_RUNNING, 0, "Not seen to end");
	return trace;
}

void trace_end(struct trace *trace)
{
	const struct coverage *coverage = &trace->digest->coverage;
	struct json *json = &trace->json;

	digest_finish(trace->digest);
	ledger_free(trace->ledger);
	json_close(json, ']');
	json_open(json, "otherData", '{');
	json_fixed(json, "start_time", coverage->first_us, 6);
	json_text(json, "kernel", *coverage->kernel ? coverage->kernel : NULL);
	json_integer(json, "lost", coverage->lost);
	json_close(json, '}');
	json_close(json, '}');
	digest_free(trace->digest);
	free(trace->ended.ends_us);
	free(trace->running.ends_us);
	free(trace);
}
