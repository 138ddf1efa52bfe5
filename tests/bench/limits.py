"""What many cgroups and interfaces add to an always-on sample."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from harness import ALWAYS_ON, await_lines, cpu_seconds, recorder, running, table, targets, verdict

ROUNDS = 5
SAMPLES = 8
CGROUPS = 50
VETHS = 100
LOADS = {"Asleep": "pause", "All running": "open 1000 300"}
V2_LIMITS = {"cpu.max": "50000", "memory.max": "64M", "pids.max": "100"}
V1_LIMITS = {"cpu.cfs_quota_us": "50000", "memory.limit_in_bytes": "64M", "pids.max": "100"}


def limit_files() -> dict[Path, str]:
    """Each is to be set in a new cgroup beside it. In v1 that is below this process's own."""
    root = Path("/sys/fs/cgroup")
    if (root / "cgroup.controllers").exists():
        return {root / name: value for name, value in V2_LIMITS.items()}
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    own = {name: path for _, names, path in lines for name in names.split(",")}
    return {Path(f"{root}/{name.split('.')[0]}{own[name.split('.')[0]]}/{name}"): value
            for name, value in V1_LIMITS.items()}


@contextmanager
def cgroup(name: str) -> Iterator[str]:
    """Yields the workload's steps that join it."""
    folders = {file.parent / name for file in limit_files()}
    with ExitStack() as stack:
        for folder in folders:
            folder.mkdir()
            stack.callback(folder.rmdir)
        for file, value in limit_files().items():
            (file.parent / name / file.name).write_text(value)
        yield " ".join(f"ready {folder}/cgroup.procs" for folder in folders)


@contextmanager
def network(veths: int) -> Iterator[str]:
    """Yields the words that enter it. Each veth has sent a few packets, and then none."""
    Path("network.pid").unlink(missing_ok=True)
    with running("unshare --net workload ready network.pid pause") as holder:
        await_lines("network.pid", 1)
        enter = f"nsenter --net --target {holder.pid}"
        links = "".join(f"link add a{i} up type veth peer name b{i}\nlink set b{i} up\n"
                        for i in range(veths // 2))
        subprocess.run(f"{enter} ip -batch -".split(), input=links.encode(), check=True)
        time.sleep(2)
        subprocess.run(f"{enter} sysctl -q net.ipv6.conf.all.disable_ipv6=1".split(), check=True)
        yield enter


def sample_ms(steps: str, crowded: bool) -> float:
    Path("members.pid").unlink(missing_ok=True)
    with ExitStack() as stack:
        for i in range(CGROUPS):
            join = stack.enter_context(cgroup(f"bench-{os.getpid()}-{i}")) if crowded else ""
            stack.enter_context(running(f"workload {join} ready members.pid {steps}"))
        await_lines("members.pid", CGROUPS)
        with network(VETHS if crowded else 0) as enter, recorder(ALWAYS_ON, enter) as tool:
            time.sleep(2.5)
            before = cpu_seconds(tool.pid)
            time.sleep(SAMPLES)
            used = cpu_seconds(tool.pid) - before
    return used * 1000 / SAMPLES


def run() -> None:
    costs = {}
    for name, steps in LOADS.items():
        rounds = [(sample_ms(steps, False), sample_ms(steps, True)) for _ in range(ROUNDS)]
        costs[name] = [median(one[i] for one in rounds) for i in range(2)]
    table(f"A sample of {CGROUPS} processes, in ms",
          ["", "Alone", f"In {CGROUPS} cgroups with three limits, beside {VETHS} idle veths"],
          ([name, *(f"{ms:.2f}" for ms in pair)] for name, pair in costs.items()))
    targets(verdict(f"{name}: added", crowded - alone, 1, " ms")
            for name, (alone, crowded) in costs.items())
