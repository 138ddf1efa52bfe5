// SPDX-License-Identifier: MIT
#include "collect/warnings.h"

#include <unistd.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/privilege.h"
#include "procfs/mounts.h"

static bool sees_past_hidepid(const struct mounts *mounts)
{
	return (privilege_held() & CAPABILITY(CAP_SYS_PTRACE)) || getegid() == mounts->proc_gid ||
	       group_member((gid_t)mounts->proc_gid);
}

void warn_of_hidden_processes(const struct filter *filter, uint64_t measured)
{
	struct buffer text = { 0 };
	struct mounts mounts;

	buffer_read_file(&text, "/proc/self/mounts");
	mounts = mounts_parse(buffer_string(&text));
	buffer_free(&text);
	if (mounts.hidepid && !sees_past_hidepid(&mounts) && !(measured & ONLY_COMMAND))
		log_warning(
			"/proc is mounted with hidepid, which hides other users' processes; seeing them takes root or CAP_SYS_PTRACE");
	if ((filter->cgroups.count || filter->services.count) && mounts.cgroup_v1 &&
	    !mounts.cgroup_v2)
		log_warning("--%s matches paths of cgroup v2, but only cgroup v1 is mounted",
			    filter->cgroups.count ? "cgroup" : "service");
	if (measured & ONLY_NAMESPACE)
		log_warning(
			"/proc shows more than this PID namespace, and only processes in the namespace are seen; use unshare --mount-proc");
}
