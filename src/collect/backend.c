// SPDX-License-Identifier: MIT
#include "collect/backend.h"

#include <unistd.h>

#include "base/log.h"
#include "base/number.h"

/* The best first. The last can always be used. */
static const struct {
	const char *name;
	backend_open_fn *open;
	const char *as_fallback;
} backends[BACKEND_CHOICES] = {
	[BACKEND_BPF] = { "BPF", backend_open_bpf, NULL },
	[BACKEND_PROC] = { "/proc", backend_open_proc,
			   "Polling /proc instead, which misses exits and short-lived processes" },
};

int backend_open(struct backend **backend, enum backend_choice choice,
		 const struct backend_config *config)
{
	for (size_t i = MAX(choice, BACKEND_AUTO + 1);; i++) {
		struct refusal refusal = { 0 };
		int err = backends[i].open(backend, config, &refusal);

		if (!refusal.cure)
			return err;
		if (choice != BACKEND_AUTO || i + 1 == BACKEND_CHOICES)
			return log_error(-err, "cannot use %s: %s; %s", backends[i].name,
					 refusal.cause, refusal.cure);
		log_warning("cannot use %s: %s; %s. %s", backends[i].name, refusal.cause,
			    refusal.cure, backends[i + 1].as_fallback);
	}
}

pid_t backend_own_pid(void)
{
	char link[NUMBER_BYTES] = "";

	return readlink("/proc/self", link, sizeof(link) - 1) > 0 ? (pid_t)number_parse(link, 0)
								  : 0;
}
