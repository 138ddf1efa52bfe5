// SPDX-License-Identifier: MIT
#include "model/names.h"

#include <string.h>

#include "base/globs.h"

static bool is_listed(const char *name, const char *globs)
{
	return name && globs_match(globs, basename(name));
}

/* "x86_64-linux-gnu-gcc-12" is gcc, but "app-linux-amd64" is no compiler. */
static bool is_compiler(const char *name)
{
	static const char tools[] =
		"as c++ cc cc1 cc1obj cc1plus clang clang++ cmake collect2 conftest cpp f951 g++ gcc "
		"gfortran gmake javac ld ld.* lld lto1 make mold ninja objcopy objtool pahole "
		"pkg-config pkgconf rustc ";
	/* Target triplets, cut to the 15 bytes of Comm. */
	static const char cut_triplets[] = "x86_64-linux-gn aarch64-linux-g riscv64-linux-g "
					   "arm-linux-gnuea i686-linux-gnu- s390x-linux-gnu ";
	const char *start, *end, *dash;

	if (!name)
		return false;
	start = basename(name);
	end = start + strlen(start);
	dash = strrchr(start, '-');
	if (dash && !dash[1 + strspn(dash + 1, "0123456789.")])
		end = dash;
	if (globs_match("*-linux-* *-elf-* *-eabi-* *-w64-* ", start))
		for (start = end; start > name && start[-1] != '-';)
			start--;
	return globs_match_part(tools, start, (size_t)(end - start)) ||
	       is_listed(name, cut_triplets);
}

bool name_is_batch_tool(const char *name)
{
	return is_compiler(name) ||
	       is_listed(name, "apt apt-get cargo clang-tidy compile dpkg dpkg-deb esbuild git "
			       "git-* link lto1-* modpost npm npm-cli.js pnpm rollup rpm sort tsc "
			       "vite vite.js webpack webpack.js xz yarn zstd gradle-wrapper.jar "
			       "org.codehaus.plexus.classworlds.launcher.Launcher org.gradle.* ");
}

bool name_is_query(const char *name)
{
	return is_compiler(name) ||
	       is_listed(
		       name,
		       "[ awk cat cmp curl deb-systemd-* diff dpkg dpkg-* egrep expr false fgrep "
		       "findmnt flock fuser gawk getent git grep id ischroot jq kill killall "
		       "ls lsof mawk mkdir modprobe mountpoint nc pgrep pidof ping pkill "
		       "policy-rc.d ps readlink rg rmdir rpm sed selinuxenabled stat stty systemctl "
		       "systemd-detect-* test tput tty wget which zgrep ");
}

bool folder_is_installed(const char *folder)
{
	return !folder ||
	       globs_match("/usr/* /lib/* /nix/* /gnu/* /snap/* /opt/*/bin */.cargo/bin ", folder);
}

bool name_is_wrapper(const char *name)
{
	return is_listed(name,
			 "ash bash busybox dash env fish ksh nsenter runuser setsid sh strace "
			 "su sudo time timeout unshare xargs zsh ");
}

bool name_is_interpreter(const char *name)
{
	return is_listed(name, "node nodejs perl perl5* python python2* python3* ruby ruby3* ");
}

bool name_is_slow_to_collect(const char *name)
{
	return is_listed(name, "beam.smp dotnet java mono mono-sgen node nodejs ");
}

bool name_is_service_manager(const char *name)
{
	return is_listed(name, "conmon containerd-shim* runsv s6-supervise supervise "
			       "supervise-daemo* supervisord systemd ");
}

bool name_is_test(const char *name)
{
	return is_listed(name, "test test_* test-* tests* *_test *_test.* *-test *-test.* *.test "
			       "*.test.* *tests *tests.* bats-* ctest jest mocha pytest py.test "
			       "rspec unittest ");
}

bool name_is_timeout(const char *name)
{
	return is_listed(name, "timeout ");
}

#define MADE_UP_DIGITS 6
#define MADE_UP_HEX_DIGITS 12

/* As mktemp, `go run` or a deployment names a folder: tmp.k3Jx9Qa1Zp, go-build391842, 20260105. */
static bool is_made_up(const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (strspn(name + i, "0123456789") >= MADE_UP_DIGITS ||
		    strspn(name + i, "0123456789abcdef") >= MADE_UP_HEX_DIGITS)
			return true;
	return globs_match_part("tmp??????* _MEI* .mount_* ", name, length);
}

void folder_add_family(struct buffer *out, const char *folder)
{
	for (const char *at = folder; at && *at;) {
		size_t length = strcspn(at + 1, "/");

		buffer_append(out, at, is_made_up(at + 1, length) ? 1 : 1 + length);
		at += 1 + length;
	}
}
