// SPDX-License-Identifier: MIT
/* The report on several hosts, in its three forms. */
#include "commands/report/print.h"

#include "commands/report/fleet/fleet.h"
#include "commands/report/html/frame.h"
#include "text/crash_sites.h"
#include "text/findings.h"

#define DEFAULT_LINES 10
#define PAGE_LINES 200
#define DEFAULT_FINDINGS 5 /* of each kind, in full */
#define NAMED 5		   /* hosts or kernels in a sentence */

/* Some of the fleet's hosts; all of them if `at` is NULL. */
struct some_hosts {
	const struct fleet *fleet;
	const size_t *at;
	size_t count;
};

static struct some_hosts hosts_of(const struct fleet *fleet, const struct shared_finding *shared)
{
	return (struct some_hosts){ fleet, shared ? shared->hosts : NULL,
				    shared ? shared->host_count : fleet->host_count };
}

static const struct host *host_at(struct some_hosts some, size_t i)
{
	return &some.fleet->hosts[some.at ? some.at[i] : i];
}

/* How many of the hosts from the i-th on have its kernel; 0 if an earlier one has it. */
static int64_t first_with_kernel(struct some_hosts some, size_t i)
{
	const char *kernel = host_at(some, i)->kernel;
	int64_t count = 0;

	for (size_t j = 0; j < some.count && kernel; j++) {
		if (strcmp(kernel, host_at(some, j)->kernel ?: "") != 0)
			continue;
		if (j < i)
			return 0;
		count++;
	}
	return count;
}

/* ", all on 7.3"; or ", 30 on 7.3, 7 on 6.1" */
static void add_kernels(struct phrase *phrase, struct some_hosts some)
{
	int64_t kernels = 0;

	for (size_t i = 0; i < some.count; i++) {
		int64_t count = first_with_kernel(some, i);

		if (!count || kernels++ >= NAMED)
			continue;
		if (some.count == 1)
			phrase_add(phrase, ", on %s", host_at(some, i)->kernel);
		else
			phrase_add(phrase, ", %s on %s",
				   count == (int64_t)some.count ? "all" : fmt_count(count).text,
				   host_at(some, i)->kernel);
	}
	if (kernels > NAMED)
		phrase_add(phrase, " and %s", fmt_counted(kernels - NAMED, "other kernel").text);
}

static void add_names(struct phrase *phrase, struct some_hosts some, int64_t top)
{
	size_t named = MIN(some.count, (size_t)MAX(top, NAMED));

	for (size_t i = 0; i < named; i++)
		phrase_add(phrase, "%s%s", i ? ", " : "", host_at(some, i)->name);
	if (named < some.count)
		phrase_add(phrase, " and %s more", fmt_count((int64_t)(some.count - named)).text);
}

static struct phrase fmt_spread(const struct fleet *fleet, const struct shared_finding *shared,
				int64_t top)
{
	struct phrase phrase = { "" };

	phrase_add(&phrase, "on %s of %s", fmt_count((int64_t)shared->host_count).text,
		   fmt_counted((int64_t)fleet->host_count, "host").text);
	add_kernels(&phrase, hosts_of(fleet, shared));
	phrase_add(&phrase, ": ");
	add_names(&phrase, hosts_of(fleet, shared), top);
	if (shared->host_count > 1)
		phrase_add(&phrase, "; the details are %s's", fleet->hosts[*shared->hosts].name);
	return phrase;
}

static struct host sum_hosts(const struct fleet *fleet)
{
	struct host sum = { .exits = UNKNOWN, .lost = UNKNOWN, .is_all_clear = true };

	for (const struct host *host = fleet->hosts; host < fleet->hosts + fleet->host_count;
	     host++) {
		sum.samples += host->samples;
		sum.exits = add_known(sum.exits, host->exits);
		sum.lost = add_known(sum.lost, host->lost);
		sum.recorded_us += host->recorded_us;
		sum.is_all_clear &= host->is_all_clear;
	}
	return sum;
}

static struct phrase fmt_fleet(const struct fleet *fleet)
{
	struct host sum = sum_hosts(fleet);
	struct phrase phrase = { "" };

	phrase_add(&phrase, "%s", fmt_counted(sum.samples, "sample").text);
	if (known(sum.exits))
		phrase_add(&phrase, " and %s", fmt_counted(sum.exits, "exit").text);
	phrase_add(&phrase, " of %s", fmt_counted((int64_t)fleet->host_count, "host").text);
	add_kernels(&phrase, hosts_of(fleet, NULL));
	phrase_add(&phrase, ". Each peak is that of one host.");
	return phrase;
}

/* NULL if any is listed. */
static const char *no_findings(const struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->finding_count; i++) {
		const struct finding *finding = &fleet->findings[i]->finding;

		if (!finding->unlisted && finding->kind != FINDING_DOWNTIME &&
		    finding->kind < FINDING_HOT)
			return NULL;
	}
	return sum_hosts(fleet).is_all_clear
		       ? "No crashes, crash loops or leaks found on any host."
		       : "No crashes, crash loops or leaks found, but these recordings may have missed some.";
}

typedef void caveat_fn(void *context, const char *sentence);

/* Each caveat once, after the hosts that it is true of. */
static void each_caveat(const struct fleet *fleet, int64_t top, caveat_fn *take, void *context)
{
	size_t *having = xcalloc(fleet->host_count, sizeof(*having));
	struct phrase phrase = { "" };

	for (size_t i = 0; i < fleet->host_count; i++) {
		char *copy = xstrdup(fleet->hosts[i].caveats);

		for (char *rest = copy; rest && *rest;) {
			const char *sentence = strsep(&rest, "\n");
			size_t count = 0;

			for (size_t j = 0; j < fleet->host_count; j++)
				if (strstr(fleet->hosts[j].caveats, sentence))
					having[count++] = j;
			if (*having != i)
				continue;
			*phrase.text = '\0';
			add_names(&phrase, (struct some_hosts){ fleet, having, count }, top);
			phrase_add(&phrase, ": %s", sentence);
			take(context, phrase.text);
		}
		free(copy);
	}
	*phrase.text = '\0';
	phrase_add(&phrase, "%s more findings were made than can be listed.",
		   fmt_count(fleet->dropped_findings).text);
	if (fleet->dropped_findings)
		take(context, phrase.text);
	free(having);
}

static int64_t fill_table(struct table *table, const struct fleet *fleet, int64_t lines)
{
	return totals_fill(table, &fleet->by[fleet->by_id], groupings[fleet->by_id].title, lines,
			   0);
}

static void print_caveat(void *out, const char *sentence)
{
	fprintf(out, "  %s\n", fmt_sentence(sentence).text);
}

static void print_findings(const struct fleet *fleet, int64_t top, FILE *out)
{
	int64_t seen[FINDING_KINDS] = { 0 };

	for (size_t i = 0; i < fleet->finding_count; i++) {
		const struct shared_finding *shared = fleet->findings[i];
		const struct finding *finding = &shared->finding;
		struct phrase spread = fmt_spread(fleet, shared, top);

		if (finding->unlisted)
			continue;
		if (!seen[finding->kind]++)
			fprintf(out, "%s%s%s\n",
				style(out,
				      finding->kind >= FINDING_HOT ? STYLE_PLAIN : STYLE_ALARM),
				finding_titles[finding->kind], style(out, STYLE_PLAIN));
		if (seen[finding->kind] <= (known(top) ? top : DEFAULT_FINDINGS))
			finding_print(shared->report, finding, out);
		else
			fprintf(out, "  %s\n",
				fmt_sentence(
					fmt_in_one_line(report_coverage(shared->report), finding)
						.text)
					.text);
		fprintf(out, "    %s\n", fmt_sentence(spread.text).text);
	}
}

void fleet_text(const struct fleet *fleet, int64_t top, FILE *out)
{
	struct table table = { 0 };
	int64_t left_out = fill_table(&table, fleet, known(top) ? top : DEFAULT_LINES);

	if (*fleet->filter.text)
		fprintf(out, "%s\n", fmt_sentence(fleet->filter.text).text);
	if (no_findings(fleet))
		fprintf(out, "%s\n", no_findings(fleet));
	print_findings(fleet, top, out);
	fputc('\n', out);
	table_print(&table, out);
	if (left_out)
		fprintf(out, "and %s more; --top N shows them\n", fmt_count(left_out).text);
	fprintf(out, "\n%s\n", fmt_sentence(fmt_fleet(fleet).text).text);
	each_caveat(fleet, top, print_caveat, out);
}

static void write_hosts(struct json *json, struct some_hosts some)
{
	json_open(json, "hosts", '[');
	for (size_t i = 0; i < some.count; i++)
		json_text(json, NULL, host_at(some, i)->name);
	json_close(json, ']');
	json_open(json, "kernels", '[');
	for (size_t i = 0; i < some.count; i++)
		if (first_with_kernel(some, i))
			json_text(json, NULL, host_at(some, i)->kernel);
	json_close(json, ']');
}

static void write_findings(struct json *json, const struct fleet *fleet, const char *key)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < fleet->finding_count; i++) {
		const struct shared_finding *shared = fleet->findings[i];

		if (strcmp(key, finding_json_keys[shared->finding.kind] ?: "") != 0 ||
		    !finding_is_in_json(&shared->finding))
			continue;
		json_open(json, NULL, '{');
		finding_json(json, shared->report, &shared->finding);
		write_hosts(json, hosts_of(fleet, shared));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_caveat(void *json, const char *sentence)
{
	json_text(json, NULL, sentence);
}

void fleet_json(const struct fleet *fleet, int64_t top, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };
	struct host sum = sum_hosts(fleet);

	json_open(&json, NULL, '{');
	write_hosts(&json, hosts_of(fleet, NULL));
	json_integer(&json, "samples", sum.samples);
	json_integer(&json, "exits", sum.exits);
	json_integer(&json, "lost", sum.lost);
	json_fixed(&json, "seconds", sum.recorded_us, 6);
	if (*fleet->filter.text)
		json_text(&json, "filter", fleet->filter.text);
	json_open(&json, "caveats", '[');
	each_caveat(fleet, top, write_caveat, &json);
	json_close(&json, ']');
	for_each_measure (id)
		if ((measures[id].shown & IN_REPORT) && measure_is_counter(id))
			json_measure(&json, fmt_total_key(id).text, id,
				     fleet->by[fleet->by_id].groups.all.total[id]);
	for (enum finding_kind kind = FINDING_KERNEL; kind < FINDING_KINDS; kind++)
		if (kind != FINDING_OOM)
			write_findings(&json, fleet, finding_json_keys[kind]);
	totals_json(&json, "programs", NULL, &fleet->by[BY_COMM], top);
	totals_json(&json, "groups", NULL, &fleet->by[fleet->by_id], top);
	json_close(&json, '}');
}

static void show_caveat(void *out, const char *sentence)
{
	page_element(out, "p class=\"note\"", sentence);
}

void fleet_html(const struct fleet *fleet, int64_t top, FILE *out)
{
	const struct finding *previous = NULL;
	struct table table = { 0 };
	size_t spent = 0;

	page_begin(fmt_counted((int64_t)fleet->host_count, "host").text, out);
	page_element(out, "p class=\"note\"", fmt_fleet(fleet).text);
	if (*fleet->filter.text)
		page_element(out, "p class=\"card warn headline\"", fleet->filter.text);
	if (no_findings(fleet))
		page_element(out, "p class=\"card headline\"", no_findings(fleet));
	for (size_t i = 0; i < fleet->finding_count; i++) {
		const struct shared_finding *shared = fleet->findings[i];

		if (shared->finding.unlisted)
			continue;
		if (!previous || previous->kind != shared->finding.kind) {
			fputs(previous ? "</section>\n" : "", out);
			page_open_card(&shared->finding, out);
		}
		previous = &shared->finding;
		fputs("<div class=\"finding\">", out);
		finding_html(shared->report, &shared->finding, &spent, out);
		page_element(out, "p class=\"here\"", fmt_spread(fleet, shared, top).text);
		fputs("</div>\n", out);
	}
	fputs(previous ? "</section>\n" : "", out);
	page_element(out, "h2", groupings[fleet->by_id].plural);
	if (fill_table(&table, fleet, known(top) ? top : PAGE_LINES))
		page_element(out, "p class=\"note\"", "The busiest only; --top N shows more.");
	page_table(&table, out);
	each_caveat(fleet, top, show_caveat, out);
	page_element(out, "p class=\"note\"", "For charts, make a page of one host's files.");
	page_end(out);
}
