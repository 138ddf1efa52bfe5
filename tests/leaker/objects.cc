// SPDX-License-Identifier: MIT
// Leaks with new, beside a map that turns over and a new that throws. Prints its PID once warm.
#include <cstdio>
#include <map>
#include <string>
#include <unistd.h>

struct Session {
	char state[1000];
};

static void *volatile latest;

__attribute__((noinline)) static void leak_session()
{
	latest = new Session();
}

int main()
{
	std::map<int, std::string> cache;

	for (int request = 0;; request++) {
		cache.erase(request - 100);
		cache[request] = std::string(100 + request % 900, 'x');
		leak_session();
		try {
			latest = new char[request % 50 ? 1 : 1L << 60];
			delete[] static_cast<char *>(latest);
		} catch (const std::bad_alloc &) {
		}
		if (request == 200)
			dprintf(STDOUT_FILENO, "%d\n", getpid());
		usleep(1000);
	}
}
