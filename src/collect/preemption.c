// SPDX-License-Identifier: MIT
#include "collect/preemption.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/buffer.h"

#define BOOT_OPTION "preempt="

static bool is_cooperative(const char *model)
{
	return strncmp(model, "none", strlen("none")) == 0 ||
	       strncmp(model, "voluntary", strlen("voluntary")) == 0;
}

/* The last one counts, up to "--". NULL if there is none. */
static const char *model_at_boot(char *options)
{
	const char *model = NULL, *word;

	while ((word = strsep(&options, " \n")) && strcmp(word, "--") != 0)
		if (strncmp(word, BOOT_OPTION, strlen(BOOT_OPTION)) == 0)
			model = word + strlen(BOOT_OPTION);
	return model;
}

/* debugfs has the model in use in brackets: "none (voluntary) full". */
static bool dynamic_kernel_can_preempt(void)
{
	struct buffer text = { 0 };
	const char *model = NULL;
	bool can;

	if (!buffer_read_file(&text, "/sys/kernel/debug/sched/preempt"))
		model = strchr(text.data, '(') ? strchr(text.data, '(') + 1 : NULL;
	else if (!buffer_read_file(&text, "/proc/cmdline"))
		model = model_at_boot(text.data);
	can = !model || !is_cooperative(model);
	buffer_free(&text);
	return can;
}

/* `uname -v` has PREEMPT, PREEMPT_DYNAMIC, PREEMPT_RT or none of them. */
bool kernel_can_preempt(void)
{
	struct utsname names;

	if (uname(&names))
		return true;
	return strstr(names.version, "PREEMPT_DYNAMIC") ? dynamic_kernel_can_preempt()
							: strstr(names.version, "PREEMPT") != NULL;
}
