/* SPDX-License-Identifier: MIT */
/* What every page is made of. Texts are escaped here. */
#pragma once

#include <stdio.h>

#include "findings/findings.h"
#include "text/fmt.h"
#include "text/table.h"

#define SENTENCE_BYTES 600

#define PART(file) ".incbin \"src/commands/report/html/" file "\"\n"
#define EMBED(name, parts)                                                          \
	__asm__(".pushsection .rodata\n" #name ":\n" parts ".byte 0\n.popsection"); \
	extern const char(name)[] __attribute__((visibility("hidden")))

void page_begin(const char *title, FILE *out);
/* Closes what people read. Scripts may follow. */
void page_end(FILE *out);

/* `tag` may have attributes. */
void page_element(FILE *out, const char *tag, const char *text);

/* A card with a paragraph for each line; nothing if there is none. */
void page_sentences(const char *title, struct phrase sentences, FILE *out);

/* Opens the card for this finding and the others of its kind. Close it with </section>. */
void page_open_card(const struct finding *first, FILE *out);

/* Writes the table, and frees it. */
void page_table(struct table *table, FILE *out);
