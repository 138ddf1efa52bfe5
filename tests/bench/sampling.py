"""What one sample costs each tool, at one sample a second."""

import os
import resource
import time
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from harness import (
    ALWAYS_ON, cpu_seconds, crowd, field_kb, recorder, running, table, targets, timed,
    verdict,
)

ROUNDS = 3
SAMPLES = 3
TURN_SAMPLES = 5  # the always-on setting reads some sleeping processes again this often
RECORD = "gossip-bpf -n inf -o out.csv --backend"
TOOLS = {
    "gossip-bpf": f"{RECORD} bpf",
    "always on": f"{RECORD} bpf {ALWAYS_ON} -o out.csv.gz",
    "`--no-smaps`": f"{RECORD} bpf --no-smaps",
    "`--backend proc`": f"{RECORD} proc",
    "bare loop": "bare",
}
# Told how many samples to take, because under the heaviest load they never rest.
PEERS = {
    "`pidstat -ur`": "pidstat -ur -p ALL 1",
    "`atop -R`": "env ATOPACCT= atop -R -P PRC,PRM 1",
}
# One process, unless the limit on its descriptors makes it take several.
HOLDERS = 100_000 // (resource.getrlimit(resource.RLIMIT_NOFILE)[1] - 100) + 1
LOADS = {
    "100 small": (100, ""),
    "1,000 small": (1000, ""),
    "10,000 small": (10000, ""),
    "200 of 20 MB": (200, "touch 20"),
    "one of 4 GB": (1, "touch 4096"),
    "5,000 threads": (1, "threads 5000 0"),
    "100,000 open files": (HOLDERS, f"open {100_000 // HOLDERS} 0"),
    "few open files": (HOLDERS, ""),
}


@dataclass
class Cost:
    sample_ms: float
    startup_ms: float
    anonymous_kb: int | None


def at_rest(pid: int) -> tuple[float, float]:
    """Waits until the tool is between samples. Returns the time and the CPU used by then."""
    used = cpu_seconds(pid)
    while True:
        time.sleep(0.03)
        before, used = used, cpu_seconds(pid)
        if used == before:
            return time.monotonic(), used


def measure(command: str, samples: int = SAMPLES) -> Cost:
    """From rest to rest, a whole number of seconds apart, so that only whole samples count."""
    with running(command, "out.txt") as tool:
        time.sleep(0.5)
        started, first = at_rest(tool.pid)
        time.sleep(samples)
        ended, used = at_rest(tool.pid)
        if tool.poll() is not None:
            raise RuntimeError(f"{command} has ended")
        sample = (used - first) / round(ended - started)
        memory = field_kb(f"/proc/{tool.pid}/status", "RssAnon")
    return Cost(sample * 1000, max(first - sample, 0) * 1000, memory)


def measure_peer(command: str) -> Cost:
    one = timed(f"{command} 1")[1]
    with running(f"{command} {SAMPLES}", "out.txt") as tool:
        time.sleep(1.5)
        memory = field_kb(f"/proc/{tool.pid}/status", "RssAnon")
        usage = os.wait4(tool.pid, 0)[2]
    sample = (usage.ru_utime + usage.ru_stime - one) / (SAMPLES - 1)
    return Cost(sample * 1000, max(one - sample, 0) * 1000, memory)


def measure_smem() -> Cost:
    """It takes one sample and exits."""
    startup = timed("smem --help")[1]
    return Cost((timed("smem")[1] - startup) * 1000, startup * 1000, None)


def kernel_mib() -> float:
    """What the kernel says of the maps, plus the growth of its slabs for the open files."""
    time.sleep(1)
    before = field_kb("/proc/meminfo", "Slab")
    with recorder() as tool:
        time.sleep(1.5)
        slabs = field_kb("/proc/meminfo", "Slab") - before
        infos = [f"/proc/{tool.pid}/fdinfo/{fd}" for fd in os.listdir(f"/proc/{tool.pid}/fd")]
        maps = {field_kb(info, "map_id"): field_kb(info, "memlock") for info in infos}
    return sum(maps.values()) / 2**20 + slabs / 1024


def run() -> None:
    costs: dict[tuple[str, str], list[Cost]] = defaultdict(list)
    for load, (count, steps) in LOADS.items():
        with crowd(count, steps):
            if count == 1000:
                kernel = kernel_mib()
            for _ in range(ROUNDS):
                for tool, command in TOOLS.items():
                    samples = TURN_SAMPLES if tool == "always on" else SAMPLES
                    costs[tool, load].append(measure(command, samples))
                for tool, command in PEERS.items():
                    costs[tool, load].append(measure_peer(command))
                costs["`smem`", load].append(measure_smem())

    def ms(tool: str, load: str = "1,000 small") -> float:
        return median(cost.sample_ms for cost in costs[tool, load])

    def kb(tool: str) -> float:
        return median(cost.anonymous_kb or 0 for cost in costs[tool, "1,000 small"])

    def startup(tool: str) -> str:
        return f"{median(cost.startup_ms for cost in costs[tool, '100 small']):.0f}"

    tools = [*TOOLS, *PEERS, "`smem`"]
    table("CPU per sample, in ms", ["Load", *tools],
          ([load, *(f"{ms(tool, load):.1f}" for tool in tools)] for load in LOADS))
    table("Start-up and memory", ["", *tools], [
        ["Start-up CPU, ms", *map(startup, tools)],
        ["Anonymous kB at 1,000", *(f"{kb(tool):,.0f}" if kb(tool) else "-" for tool in tools)],
    ])
    targets([
        verdict("The plain command against the bare loop", ms("gossip-bpf") / ms("bare loop"), 1),
        verdict("Always on, against the bare loop", ms("always on") / ms("bare loop"), 0.06),
        verdict("What 100,000 open files add",
                ms("gossip-bpf", "100,000 open files") - ms("gossip-bpf", "few open files"),
                0.1, " ms"),
        verdict("`--no-smaps` against pidstat", ms("`--no-smaps`") / ms("`pidstat -ur`"), 0.1),
        verdict("Per process, 10,000 against 1,000",
                ms("gossip-bpf", "10,000 small") / 10 / ms("gossip-bpf"), 1.3),
        verdict("Anonymous memory", kb("gossip-bpf") / 1024, 1, " MiB"),
        verdict("Kernel memory", kernel, 24, " MiB"),
    ])
