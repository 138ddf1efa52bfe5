// SPDX-License-Identifier: MIT
/* gossip-bpf report FILE... */
#include "view/report.h"

#include <errno.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/reading.h"

struct report_options {
	struct digest_config digest;
	int64_t top;
	bool json;
	const char *html;
};

#define AT(member) offsetof(struct report_options, member)

static const struct option_spec specs[] = {
	{ 0, "comm", "GLOB", option_texts, AT(digest.filter.comms),
	  "only programs with this name" },
	{ 'p', "pids", "LIST", option_pids, AT(digest.pids), "only these processes" },
	{ 0, "top", "N", option_count, AT(top), "list N programs, and N findings of each kind" },
	{ 0, "json", NULL, option_flag, AT(json), "print JSON" },
	{ 0, "html", "FILE", option_text, AT(html), "write a page with charts" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf report",
	.operands = "[OPTION...] FILE...",
	.about =
		"Explain a recording: crash loops, crashes, leaks, and CPU and memory by program.\n"
		"FILE may be gzip or '-'. Several files are rotated parts of one recording.",
	.groups = { { "Options", specs, 0 } },
};

static int write_page(const struct report_options *options, const struct digest *digest,
		      const struct words *files)
{
	const char *title = strcmp(*files->words, "-") ? basename(*files->words) : "Recording";
	FILE *out;
	int err = reading_open_result(&out, options->html, files->words, files->count);

	if (err)
		return err;
	report_html(digest, title, options->top, out);
	return reading_close_result(out, options->html);
}

static int report(struct report_options *options, const struct words *files)
{
	struct digest *digest;
	int err;

	if (!files->count)
		return log_error(EINVAL, "report needs a FILE; see 'gossip-bpf report --help'");
	options->digest.timeline = options->html;
	err = reading_digest(&digest, files->words, files->count, &options->digest);
	if (err)
		return err;
	if (options->html)
		err = write_page(options, digest, files);
	if (!err && options->json)
		report_json(digest, options->top, stdout);
	else if (!options->html)
		report_text(digest, options->top, stdout);
	digest_free(digest);
	return err;
}

int report_main(int argc, char **argv)
{
	struct report_options options = { .top = UNKNOWN };
	struct operands operands;
	int err = options_parse(&syntax, argc, argv, &options, &operands);

	if (!err)
		err = report(&options, &operands.words);
	free(operands.words.words);
	free(options.digest.pids.pids);
	filter_free(&options.digest.filter);
	return err < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
