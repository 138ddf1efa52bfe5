"""What finding a leak costs the process that has it, beside heaptrack and bcc's memleak."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from harness import await_lines, running, table, targets, verdict

ROUNDS = 3
WORK = "use_buffer use_cache use_twin"
PACED, FLAT_OUT = "14,000 blocks a second, for 12 s", "Flat out"
LOADS = {
    PACED: f"leaker 2000 {WORK} leak_malloc say_cpu_time/2000 finish/24000",
    FLAT_OUT: f"leaker 0 {WORK} leak_malloc/200 say_cpu_time/2000 finish/3000000",
}
LEAK = "`gossip-bpf leak`"
MEMLEAK = "memleak-bpfcc -p {pid} 10 1"
# What the load is started with, and what is attached to it.
TOOLS = {
    "Nothing": ("", ""),
    LEAK: ("", "gossip-bpf leak {pid}"),
    "heaptrack, from the start": ("heaptrack -o heap", ""),
    "bcc's memleak, for 10 s": ("", MEMLEAK),
}


def cpu_of(load: str, wrapper: str, tracer: str) -> list[float]:
    """The load's CPU seconds for each batch of requests, without heaptrack's other processes."""
    Path("pid").unlink(missing_ok=True)
    with ExitStack() as stack:
        process = stack.enter_context(running(f"{wrapper} {load}", "pid"))
        await_lines("pid", 1)
        if tracer:
            stack.enter_context(running(tracer.format(pid=process.pid)))
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    lines = Path("pid").read_text().splitlines()
    times = [float(line.split()[1]) for line in lines if line.startswith("CPU:")]
    return [after - before for before, after in zip(times, times[1:])]


def stalled(batches: list[float]) -> float:
    """The time lost in slow batches. Flat out, two runs differ by more than a trace takes."""
    usual = median(batches)
    return sum(batch - usual for batch in batches if batch > 2 * usual)


def memleak_runs() -> bool:
    """It compiles its program first, for which it needs the kernel's headers."""
    with running("sleep 60") as idle:
        trial = f"memleak-bpfcc -p {idle.pid} 1 1".split()
        return subprocess.run(trial, capture_output=True, check=False).returncode == 0


def run() -> None:
    tools = {name: how for name, how in TOOLS.items() if how[1] != MEMLEAK or memleak_runs()}
    rounds = [{(tool, load): cpu_of(LOADS[load], *tools[tool]) for load in LOADS for tool in tools}
              for _ in range(ROUNDS)]
    cpu = {key: median(sum(one[key]) for one in rounds) for key in rounds[0]}
    table("CPU seconds of a process while its leak is traced", ["", *LOADS],
          ([tool, *(f"{cpu[tool, load]:.2f}" if tool in tools else "does not run here"
                    for load in LOADS)] for tool in TOOLS))
    targets([
        verdict("Lost to `leak`, paced", cpu[LEAK, PACED] - cpu["Nothing", PACED], 0.5, " s"),
        verdict("Lost to `leak`, flat out", max(stalled(one[LEAK, FLAT_OUT]) for one in rounds),
                0.5, " s"),
    ])
