// SPDX-License-Identifier: MIT
#include "cli/reading.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/privilege.h"

int reading_drop_privilege(void)
{
	return privilege_keep(FILE_CAPABILITIES);
}

int reading_digest(struct digest **result, char *const *paths, size_t count,
		   const struct digest_config *config)
{
	struct digest *digest = digest_new(config);
	int err = reading_drop_privilege();

	if (!err)
		err = replay(paths, count, digest_add, digest, &digest->provenance);
	if (err) {
		digest_free(digest);
		return err;
	}
	digest_finish(digest);
	*result = digest;
	return 0;
}

int reading_open_result(FILE **out, const char *path, char *const *inputs, size_t count)
{
	struct stat target, input;

	*out = stdout;
	if (strcmp(path, "-") == 0)
		return 0;
	for (size_t i = 0; i < count && !stat(path, &target); i++)
		if (!stat(inputs[i], &input) && input.st_dev == target.st_dev &&
		    input.st_ino == target.st_ino)
			return log_error(EINVAL, "%s is the recording itself; name another file",
					 path);
	*out = fopen(path, "we");
	return *out ? 0 : log_errno(errno, "cannot open %s", path);
}

int reading_close_result(FILE *out, const char *path)
{
	if (out != stdout && (ferror(out) | fclose(out)))
		return log_errno(errno, "cannot write to %s", path);
	return 0;
}
