// SPDX-License-Identifier: MIT
#include "commands/report/html/frame.h"

#include "text/findings.h"
#include "text/markup.h"

EMBED(page_css, PART("page.css"));

void page_begin(const char *title, FILE *out)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
	      out);
	page_element(out, "title", title);
	fprintf(out, "<style>%s</style>\n<main>\n", page_css);
	page_element(out, "h1", title);
}

void page_end(FILE *out)
{
	fputs("<p class=\"note\">gossip-bpf " VERSION "</p></main>\n", out);
}

void page_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	markup_text(out, text, SENTENCE_BYTES);
	fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void page_sentences(const char *title, struct phrase sentences, FILE *out)
{
	if (!*sentences.text)
		return;
	fprintf(out, "<section class=\"card\"><h2>%s</h2>\n", title);
	for (char *rest = sentences.text; rest && *rest;)
		page_element(out, "p", strsep(&rest, "\n"));
	fputs("</section>\n", out);
}

void page_open_card(const struct finding *first, FILE *out)
{
	enum finding_kind kind = first->kind;
	bool is_mild = finding_kind_is_leak(kind) || kind == FINDING_LEFTOVER ||
		       kind >= FINDING_HOT || (kind == FINDING_DOWNTIME && !first->hole->abrupt);

	fprintf(out, "<section class=\"card %s\"><h2>%s</h2>\n", is_mild ? "warn" : "bad",
		finding_titles[kind]);
}

void page_table(struct table *table, FILE *out)
{
	size_t columns = strlen(table->alignments);

	fputs("<div class=\"scroll\" tabindex=\"0\"><table>", out);
	for (size_t i = 0; i < table->count; i++) {
		fprintf(out, "%s<%s%s>", i % columns ? "" : "\n<tr>", i < columns ? "th" : "td",
			table->alignments[i % columns] == 'l' ? " class=\"left\"" : "");
		markup_safe_text(out, table->cells[i], SENTENCE_BYTES);
		free(table->cells[i]);
	}
	fputs("</table></div>\n", out);
	free(table->cells);
}
