// SPDX-License-Identifier: MIT
#include "view/mem.h"

#include "view/fmt.h"
#include "view/json.h"
#include "view/table.h"

/* RSS and VSS count shared memory once for each user, so a total of them would mean nothing. */
static void add_row(struct table *table, const struct holder *holder, bool total)
{
	table_row(table, fmt_size(holder->uss).text, fmt_size(holder->pss - holder->uss).text,
		  fmt_size(holder->pss).text, total ? "" : fmt_size(holder->rss).text,
		  total ? "" : fmt_size(holder->vss).text, fmt_size(holder->swap_pss).text,
		  total		       ? ""
		  : known(holder->pid) ? fmt_id(holder->pid).text
				       : fmt_count(holder->processes).text,
		  total ? "total" : holder->comm);
}

void mem_print(const struct census *census, FILE *out)
{
	struct table table = { .alignments = "rrrrrrrl" };

	table_row(&table, "USS", "+ SHARE", "= PSS", "RSS", "VSS", "SWAP",
		  census->per_process ? "PID" : "PROCS", "PROGRAM");
	for (const struct holder *holder = census->holders; holder; holder = holder->hh.next)
		add_row(&table, holder, false);
	add_row(&table, &census->total, true);
	table_print(&table, out);
	fputs(fmt_counted(census->total.processes, "process").text, out);
	if (census->unreadable)
		fprintf(out, "; %s more could not be read", fmt_count(census->unreadable).text);
	if (census->total.hugetlb > 0)
		fprintf(out, "; they also hold %s of private hugetlb pages",
			fmt_size(census->total.hugetlb).text);
	fputs(".\n", out);
}

static void write_shares(struct json *json, const struct holder *holder)
{
	json_integer(json, "processes", holder->processes);
	json_integer(json, "pss_kb", holder->pss);
	json_integer(json, "uss_kb", holder->uss);
	json_integer(json, "swap_pss_kb", holder->swap_pss);
	json_integer(json, "private_hugetlb_kb", holder->hugetlb);
}

void mem_json(const struct census *census, FILE *out)
{
	struct json json = { .out = out, .lines_to_depth = 2 };

	json_open(&json, NULL, '{');
	json_integer(&json, "unreadable", census->unreadable);
	json_open(&json, "total", '{');
	write_shares(&json, &census->total);
	json_close(&json, '}');
	json_open(&json, "programs", '[');
	for (const struct holder *holder = census->holders; holder; holder = holder->hh.next) {
		json_open(&json, NULL, '{');
		json_text(&json, "comm", holder->comm);
		if (census->per_process)
			json_integer(&json, "pid", holder->pid);
		write_shares(&json, holder);
		json_integer(&json, "rss_kb", holder->rss);
		json_integer(&json, "vss_kb", holder->vss);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}
