// SPDX-License-Identifier: MIT
/* gossip-bpf maps PID|FILE */
#include "commands/maps/print.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/number.h"
#include "base/privilege.h"
#include "collect/memory/headroom.h"
#include "commands/commands.h"
#include "commands/maps/smaps_file.h"
#include "commands/options.h"

struct maps_options {
	struct region_filter filter;
	int grouping;
	int64_t top;
	bool diff;
	bool json;
};

#define AT(member) offsetof(struct maps_options, member)

static const struct option_spec specs[] = {
	{ 0, "by", "mapping|perms|file", option_choice, AT(grouping),
	  "sum the mappings by permissions or by file, or list each" },
	{ 0, "min", "SIZE", option_size, AT(filter.min_kb), "only mappings at least this large" },
	{ 0, "anon", NULL, option_flag, AT(filter.anonymous),
	  "only anonymous mappings, which belong to no file" },
	{ 0, "diff", NULL, option_flag, AT(diff), "show what grew from OLD to NEW" },
	{ 0, "top", "N", option_top, AT(top), "lines in each list (40), or 'inf'" },
	{ 0, "json", NULL, option_flag, AT(json), "print JSON" },
	{ 0 },
};

static const struct syntax syntax = {
	.command = "gossip-bpf maps",
	.operands = "[OPTION...] PID|FILE\n       gossip-bpf maps --diff OLD NEW",
	.about = "Show one process's memory by mapping. FILE is a copy of smaps, or a snapshot.",
	.groups = { { "Options", specs, 0 } },
};

static void show(const struct maps_options *options, const struct smaps *smaps)
{
	enum grouping grouping = (enum grouping)options->grouping;
	struct regions regions = regions_group(smaps, &options->filter, grouping);
	/* A copy of `maps` has sizes and nothing else. */
	bool by_size = options->filter.min_kb || options->filter.anonymous ||
		       !known(smaps->mappings->kb.rss);

	if (by_size && grouping == BY_MAPPING)
		regions_sort_by_size(&regions);
	if (options->json)
		maps_json(&regions, grouping, options->top, stdout);
	else if (grouping == BY_PERMS)
		maps_print_perms(&regions, stdout);
	else if (grouping == BY_FILE || by_size)
		maps_print_list(&regions, grouping, options->top, stdout);
	else
		maps_print_overview(&regions, options->top, stdout);
	free(regions.at);
}

static int compare(const struct maps_options *options, const struct smaps both[2])
{
	struct changes changes;

	if (known(both[0].mappings->kb.rss) != known(both[1].mappings->kb.rss))
		return log_error(
			EINVAL,
			"one file is smaps and the other only maps; compare like with like");
	changes = regions_diff(&both[0], &both[1], &options->filter);
	(options->json ? maps_json_diff : maps_print_diff)(&changes, options->top, stdout);
	free(changes.at);
	return 0;
}

static bool may_walk(const char *source)
{
	int64_t pid = number_parse(source, 0);

	if (pid <= 0 || pid > INT32_MAX || !headroom_is_closing_in((pid_t)pid))
		return true;
	log_warning(
		"process %s is closing in on a memory limit, where a walk of its pages can cost a second OOM victim; showing sizes only",
		source);
	return false;
}

static int run(void *context, const struct words *sources)
{
	const struct maps_options *options = context;
	struct smaps both[2] = { 0 };
	int err;

	if (sources->count != 1U + options->diff)
		return log_error(EINVAL, "maps needs %s; see 'gossip-bpf maps --help'",
				 options->diff ? "OLD and NEW after --diff" : "one PID or FILE");
	if (options->diff && options->grouping != BY_MAPPING)
		return log_error(EINVAL, "--diff does not go with --by; it sums by file already");
	err = privilege_keep(FILE_CAPABILITIES | CAPABILITY(CAP_SYS_PTRACE));
	for (size_t i = 0; i < sources->count && !err; i++)
		err = smaps_load(&both[i], sources->words[i], may_walk(sources->words[i]));
	if (!err && options->diff)
		err = compare(options, both);
	else if (!err)
		show(options, both);
	smaps_free(&both[0]);
	smaps_free(&both[1]);
	return err;
}

static int maps_main(int argc, char **argv)
{
	return options_run(&syntax, argc, argv, &(struct maps_options){ .top = UNKNOWN }, run);
}

const struct subcommand maps_command = {
	.name = "maps",
	.operands = "PID|FILE",
	.summary = "one process's memory by mapping",
	.syntax = &syntax,
	.main = maps_main,
	.failure = EXIT_FAILURE,
};
