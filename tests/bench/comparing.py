"""Whether `diff` tells a planted change from noise, and what many hosts' files cost to read."""

import json
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ROOT, await_lines, read_rows, running, table, timed
from reading import peak_mb

PAIRS = 10
HOSTS = 200
SERVER_SECONDS = 30
# With a share in PLANT, the compiler uses that much more CPU time and memory before it ends.
PLANT = """
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
extern char *program_invocation_short_name;
char *kept;
__attribute__((destructor)) static void plant(void) {
    struct rusage used;
    clock_t until = clock() * (1 + atof(getenv("PLANT")));
    if (strcmp(program_invocation_short_name, "cc1")) return;
    getrusage(RUSAGE_SELF, &used);
    size_t bytes = used.ru_maxrss * 1024 * atof(getenv("PLANT"));
    memset(kept = malloc(bytes + 1), 1, bytes);
    while (clock() < until) ;
}
"""
# Compresses this project's README anew for each of 20 requests a second: about an eighth of a CPU.
SERVER = """
import http.server, os, sys, time, zlib
planted = float(sys.argv[2])
page = open(sys.argv[1], "rb").read() * 160
kept = b"x" * int(int(open("/proc/self/statm").read().split()[1]) * 4096 * planted)
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        began = time.process_time()
        self.send_response(200); self.end_headers(); self.wfile.write(zlib.compress(page))
        until = began + (time.process_time() - began) * (1 + planted)
        while time.process_time() < until: pass
    def log_message(self, *_): pass
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""
CLIENT = """
import sys, time, urllib.request
while True:
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]).read()
    time.sleep(0.05 - time.time() % 0.05)
"""


def record_build(path: str, planted: float) -> None:
    sources = " ".join(str(source) for source in sorted(ROOT.glob("src/base/*.c")))
    timed(f"PLANT={planted} LD_PRELOAD=./plant.so gossip-bpf -qx -o {path} --"
          f" taskset -c 0 gcc -O2 -g -c -w -D_GNU_SOURCE -I{ROOT}/src {sources}")


def record_server(path: str, planted: float) -> None:
    port = Path(f"{path}.port")
    with running(f"taskset -c 0 python3 server.py {ROOT}/README.md {planted}", port.name) as server:
        await_lines(port.name, 1)
        with running(f"taskset -c 1 python3 client.py http://127.0.0.1:{port.read_text()}"):
            time.sleep(0.5)
            timed(f"gossip-bpf -qx -n {SERVER_SECONDS} -p {server.pid} -o {path}")


def changed(old: str, new: str) -> set[str]:
    result = subprocess.run(["gossip-bpf", "diff", "--json", old, new], stdout=subprocess.PIPE)
    lists = json.loads(result.stdout)
    found = {change["measure"] for change in lists["changes"]}
    return found or ({"other"} if result.returncode else set())


def cpu_seconds_in(path: str) -> float:
    times = [int(row["Runtime_ns"]) for row in read_rows(path) if row["Event"] == "exit"]
    lives = [int(row["Runtime_ns"]) for row in read_rows(path) if row["Event"] == "live"]
    return (sum(times) or lives[-1] - lives[0]) / 1e9


def count_changes(record: Callable[[str, float], None], at_once: int) -> list[str]:
    """A virtual CPU's speed drifts. Recordings that share one CPU at once have the same drift."""
    counts, drift = [0, 0, 0], 0.0
    record("warm-up.csv", 0)
    for _ in range(PAIRS):
        with ThreadPoolExecutor(at_once) as pool:
            list(pool.map(record, ["same.csv", "old.csv", "more.csv"], [0, 0, 0.25]))
        counts[0] += bool(changed("old.csv", "same.csv"))
        counts[1] += "cpu_seconds" in changed("old.csv", "more.csv")
        counts[2] += "peak_rss_kb" in changed("old.csv", "more.csv")
        low, high = sorted(map(cpu_seconds_in, ("old.csv", "same.csv")))
        drift = max(drift, high / low - 1)
    return [*(f"{count} of {PAIRS}" for count in counts), f"{drift:.0%}"]


def run_pairs() -> None:
    Path("server.py").write_text(SERVER)
    Path("client.py").write_text(CLIENT)
    subprocess.run("gcc -shared -fPIC -o plant.so -x c -".split(), input=PLANT.encode(), check=True)
    table("Pairs in which `diff` finds a change",
          ["", "Nothing planted", "25% CPU", "25% memory", "Worst drift of CPU time"],
          ([f"{name}, {how}", *count_changes(record, at_once)]
           for how, at_once in [("at once", 3), ("in turn", 1)]
           for name, record in [("A build", record_build), ("A server", record_server)]))


def run_hosts() -> None:
    rows = []
    for seconds in 120, 1200:
        timed(f"synthetic one.csv {seconds} 20 eventful")
        text = Path("one.csv").read_text()
        for host in range(HOSTS):
            Path(f"host{host}.csv").write_text(text.replace(",synthetic\n", f",host{host}\n"))
        command = "gossip-bpf report host*.csv"
        rows.append([f"{seconds} s", f"{len(text) * HOSTS / 1e6:,.0f} MB",
                     f"{timed(command)[0]:.1f} s", f"{peak_mb(command):.1f} MB"])
    table(f"`report` on {HOSTS} hosts", ["Each", "In all", "Time", "Peak RSS"], rows)
