"""What finding a leak costs the process that has it, beside heaptrack and bcc's memleak."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from harness import await_lines, running, table, targets, verdict

ROUNDS = 5
WORK = "use_buffer use_cache use_twin"
LOADS = {
    "14,000 blocks a second, for 12 s": f"leaker 2000 {WORK} leak_malloc finish/24000",
    "Flat out": f"leaker 0 {WORK} leak_malloc/200 finish/3000000",
}
MEMLEAK = "memleak-bpfcc -p {pid} 10 1"
# What the load is started with, and what is attached to it.
TOOLS = {
    "Nothing": ("", ""),
    "`gossip-bpf leak`": ("", "gossip-bpf leak {pid}"),
    "heaptrack, from the start": ("heaptrack -o heap", ""),
    "bcc's memleak, for 10 s": ("", MEMLEAK),
}


def cpu_of(load: str, wrapper: str, tracer: str) -> float:
    """The load's CPU seconds. heaptrack's other processes are not counted."""
    Path("pid").unlink(missing_ok=True)
    with ExitStack() as stack:
        process = stack.enter_context(running(f"{wrapper} {load}", "pid"))
        await_lines("pid", 1)
        if tracer:
            stack.enter_context(running(tracer.format(pid=process.pid)))
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    lines = Path("pid").read_text().splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith("CPU:"))


def memleak_runs() -> bool:
    """It compiles its program first, for which it needs the kernel's headers."""
    with running("sleep 60") as idle:
        trial = f"memleak-bpfcc -p {idle.pid} 1 1".split()
        return subprocess.run(trial, capture_output=True, check=False).returncode == 0


def run() -> None:
    tools = {name: how for name, how in TOOLS.items() if how[1] != MEMLEAK or memleak_runs()}
    rounds = [{(tool, load): cpu_of(LOADS[load], *tools[tool]) for load in LOADS for tool in tools}
              for _ in range(ROUNDS)]
    cpu = {key: median(one[key] for one in rounds) for key in rounds[0]}
    table("CPU seconds of a process while its leak is traced", ["", *LOADS],
          ([tool, *(f"{cpu[tool, load]:.2f}" if tool in tools else "does not run here"
                    for load in LOADS)] for tool in TOOLS))
    targets(verdict(f"Lost to `leak`: {load}",
                    cpu["`gossip-bpf leak`", load] - cpu["Nothing", load], 0.5, " s")
            for load in LOADS)
