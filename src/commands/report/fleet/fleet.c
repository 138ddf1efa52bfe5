// SPDX-License-Identifier: MIT
#include "commands/report/fleet/fleet.h"

#include "commands/report/overview.h"
#include "commands/report/print.h"
#include "findings/same_finding.h"

#define MAX_FINDINGS 5000

static int64_t *count_of(struct shared_finding *shared)
{
	if (shared->finding.kind == FINDING_CRASH || shared->finding.kind == FINDING_OOM)
		return &shared->crashes.count;
	return shared->finding.kind == FINDING_KERNEL ? &shared->kernel.count : NULL;
}

static void make_shared(struct shared_finding *shared, const struct report *report,
			const struct finding *finding)
{
	*shared = (struct shared_finding){ .finding = *finding, .report = report };
	if (finding->kind == FINDING_CRASH || finding->kind == FINDING_OOM) {
		shared->crashes = *finding->crashes;
		shared->finding.crashes = &shared->crashes;
	} else if (finding->kind == FINDING_KERNEL) {
		shared->kernel = *finding->kernel;
		shared->finding.kernel = &shared->kernel;
	}
}

static struct shared_finding *find_same(const struct fleet *fleet, const struct finding *finding)
{
	for (size_t i = 0; i < fleet->finding_count; i++)
		if (is_same_finding(&fleet->findings[i]->finding, finding) &&
		    is_same_finding(finding, &fleet->findings[i]->finding))
			return fleet->findings[i];
	return NULL;
}

static void add_finding(struct fleet *fleet, struct report *report, const struct finding *finding)
{
	size_t host = fleet->host_count - 1;
	struct shared_finding *shared = find_same(fleet, finding), own;

	if (shared) {
		make_shared(&own, report, finding);
		if (count_of(shared))
			*count_of(shared) += *count_of(&own);
		shared->finding.unlisted &= finding->unlisted;
	} else if (fleet->finding_count == MAX_FINDINGS) {
		fleet->dropped_findings++;
		return;
	} else {
		shared = xcalloc(1, sizeof(*shared));
		make_shared(shared, report, finding);
		shared->order = fleet->finding_count;
		fleet->findings = xreallocarray(fleet->findings, fleet->finding_count + 1,
						sizeof(struct shared_finding *));
		fleet->findings[fleet->finding_count++] = shared;
		fleet->hosts[host].report = report;
	}
	if (shared->host_count && shared->hosts[shared->host_count - 1] == host)
		return;
	shared->hosts =
		xreallocarray(shared->hosts, shared->host_count + 1, sizeof(*shared->hosts));
	shared->hosts[shared->host_count++] = host;
}

static void add_group(struct group *sum, const struct group *group)
{
	for_each_measure (id)
		sum->total[id] = measure_total(&measures[id], sum->total[id], group->total[id]);
}

static void add_totals(struct totals *sums, const struct report *report, enum grouping_id by)
{
	const struct totals *totals = &report->by[by];

	if (!sums->groups.key)
		group_table_init(&sums->groups, groupings[by].key, sizeof(struct program));
	add_group(&sums->groups.all, &totals->groups.all);
	for (size_t i = 0; i < totals->count; i++) {
		const struct program *program = totals->programs[i];
		const struct group *group = &program->group;
		bool is_new = !group_table_find(&sums->groups, group->key);
		struct group *sum = group_table_get(&sums->groups, group->key);

		if (is_new) {
			sum->processes = sum->exits = sum->crashes = UNKNOWN;
			program_of(sum)->comm = program->comm ? xstrdup(program->comm) : NULL;
		}
		sum->processes = add_known(sum->processes, group->processes);
		sum->exits = add_known(sum->exits, report_exits(report, group->exits));
		sum->crashes = add_known(sum->crashes, report_crashes(report, group));
		add_group(sum, group);
	}
}

static void describe_host(struct host *host, const struct report *report)
{
	const struct coverage *coverage = report_coverage(report);

	host->kernel = *coverage->kernel ? xstrdup(coverage->kernel) : NULL;
	host->caveats = xstrdup(overview_caveats(report).text);
	host->samples = coverage->samples;
	host->exits = report_exits(report, coverage->exits);
	host->lost = coverage_lost(coverage);
	host->recorded_us = coverage->recorded_us;
	host->is_all_clear = overview_is_all_clear(report);
}

void fleet_add(struct fleet *fleet, const char *name, struct report *report)
{
	struct host *host;

	fleet->hosts = xreallocarray(fleet->hosts, fleet->host_count + 1, sizeof(*host));
	host = &fleet->hosts[fleet->host_count++];
	*host = (struct host){ .name = xstrdup(name), .exits = UNKNOWN, .lost = UNKNOWN };
	if (!report) {
		host->caveats = xstrdup(
			"It was not read: that time is not in its recording, or is there twice.\n");
		return;
	}
	describe_host(host, report);
	fleet->by_id = report->config.by;
	if (!*fleet->filter.text)
		fleet->filter = overview_filter(report);
	fleet->holds_secrets |= findings_hold_secrets(&report->findings, false);
	fleet->holds_arguments |= findings_hold_secrets(&report->findings, true);
	for (enum grouping_id by = 0; by < GROUPINGS; by++)
		if (report->by[by].groups.key)
			add_totals(&fleet->by[by], report, by);
	for_each_finding (finding, &report->findings, BIT(FINDING_KINDS) - 1)
		if (finding_is_in_json(finding) || !finding->unlisted)
			add_finding(fleet, report, finding);
	if (!host->report)
		report_close(report);
}

static int compare_findings(const void *first, const void *second)
{
	const struct shared_finding *a = *(struct shared_finding *const *)first,
				    *b = *(struct shared_finding *const *)second;

	return (int)a->finding.kind - (int)b->finding.kind ?: descending((int64_t)a->host_count, (int64_t)b->host_count)
		?: descending((int64_t)b->order, (int64_t)a->order);
}

void fleet_finish(struct fleet *fleet)
{
	if (fleet->finding_count)
		qsort(fleet->findings, fleet->finding_count, sizeof(struct shared_finding *),
		      compare_findings);
	for (enum grouping_id by = 0; by < GROUPINGS; by++)
		if (fleet->by[by].groups.key)
			totals_sort(&fleet->by[by]);
	group_table_tell_apart(&fleet->by[BY_PROGRAM].groups, NULL);
}

void fleet_free(struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->finding_count; i++) {
		free(fleet->findings[i]->hosts);
		free(fleet->findings[i]);
	}
	for (size_t i = 0; i < fleet->host_count; i++) {
		free(fleet->hosts[i].name);
		free(fleet->hosts[i].kernel);
		free(fleet->hosts[i].caveats);
		report_close(fleet->hosts[i].report);
	}
	for (enum grouping_id by = 0; by < GROUPINGS; by++)
		totals_free(&fleet->by[by]);
	free(fleet->findings);
	free(fleet->hosts);
}
