// SPDX-License-Identifier: MIT
#include "cli/selection.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"

#define AT(member) offsetof(struct collector_config, member)

const struct option_spec selection_options[] = {
	{ 'p', "pids", "LIST", option_pids, AT(pids), "only these processes" },
	{ 'f', "follow", NULL, option_flag, AT(follow), "with -p: their descendants too" },
	{ 0 },
};

const struct option_spec backend_options[] = {
	{ 0, "kthreads", NULL, option_flag, AT(kthreads), "kernel threads too" },
	{ 0, "backend", "auto|bpf|proc", option_choice, AT(backend),
	  "auto polls /proc if BPF cannot load; bpf fails" },
	{ 0, "debug", NULL, option_flag, AT(debug), "show libbpf's and the verifier's messages" },
	{ 0 },
};

int selection_check(const struct collector_config *config, const char *stray, const char *command)
{
	if (stray && config->pids.count)
		return log_error(EINVAL, "unexpected word '%s'; quote a list: -p \"$(pidof x)\"",
				 stray);
	if (stray)
		return log_error(EINVAL, "unexpected word '%s'; see '%s --help'", stray, command);
	if (config->follow && !config->pids.count)
		return log_error(EINVAL, "--follow needs -p, to say whose descendants");
	return 0;
}

void selection_free(struct collector_config *config)
{
	free(config->pids.pids);
}
