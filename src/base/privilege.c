// SPDX-License-Identifier: MIT
#include "base/privilege.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"

uint64_t privilege_held(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct words[2] = { 0 };

	syscall(SYS_capget, &header, words);
	return (uint64_t)words[1].effective << 32 | words[0].effective;
}

int privilege_keep(uint64_t wanted)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	uint64_t kept = privilege_held() & wanted;
	struct __user_cap_data_struct words[2] = {
		{ .effective = (uint32_t)kept, .permitted = (uint32_t)kept },
		{ .effective = (uint32_t)(kept >> 32), .permitted = (uint32_t)(kept >> 32) },
	};

	/* Without no_new_privs, root would get everything back at an exec. */
	if (syscall(SYS_capset, &header, words) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return log_errno(errno, "cannot give up capabilities");
	return 0;
}
