"""What `stack` costs beside gdb and eu-stack, and what the recorder's own looks cost."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import (
    await_lines, cpu_seconds, read_rows, recorder, running, table, targets, timed, verdict,
)

ROUNDS = 7
THREADS = 100
LOOKING_SECONDS = 300
HOT_SECONDS = 12
TOOLS = {
    "Nothing": "sleep 0.5 #",
    "`gossip-bpf stack`": "gossip-bpf stack",
    "`eu-stack -p`": "eu-stack -p",
    "`gdb`, `thread apply all bt`":
        "gdb -q -nx -batch -iex 'set debuginfod enabled off' -ex 'thread apply all bt' -p",
}


def look_once(tool: str) -> tuple[float, float, float]:
    """The tool's wall and CPU time, and the longest delay of a thread that wakes every 1 ms."""
    Path("late").unlink(missing_ok=True)
    with running(f"patient ticking {THREADS - 2}", "late") as patient:
        await_lines("late", 1)
        wall, cpu = timed(f"{tool} {patient.pid} 2>/dev/null")
        time.sleep(0.05)
    late_us = [int(line) for line in Path("late").read_text().split()[1:]]
    return wall * 1000, cpu * 1000, max(late_us, default=0) / 1000


def looking_percent(options: str) -> tuple[float, int]:
    """Of one CPU, beside a new hot process and a new deadlock every few seconds; and the stacks."""
    with recorder(f"-x {options}") as tool:
        before = cpu_seconds(tool.pid)
        for _ in range(LOOKING_SECONDS // HOT_SECONDS):
            with running("patient hot"), running("patient hot"), running("patient deadlock"):
                time.sleep(HOT_SECONDS)
        used = cpu_seconds(tool.pid) - before
        fields = Path(f"/proc/{tool.pid}/stat").read_text().split()
        used += (int(fields[15]) + int(fields[16])) / os.sysconf("SC_CLK_TCK")  # ended helpers
        helpers = subprocess.run(["pgrep", "-P", str(tool.pid)], capture_output=True, check=False)
        used += sum(cpu_seconds(int(pid)) for pid in helpers.stdout.split())
    stacks = sum(row["Stack_Reason"] in ("hot", "mutex") for row in read_rows("out.csv"))
    return used * 100 / LOOKING_SECONDS, stacks


def run() -> None:
    rounds = [[look_once(tool) for tool in TOOLS.values()] for _ in range(ROUNDS)]
    medians = [[median(one[i][j] for one in rounds) for j in range(3)] for i in range(len(TOOLS))]
    table(f"The stacks of {THREADS} threads, in ms", ["", "Wall", "CPU", "Target held for"],
          ([name, *(f"{ms:.0f}" for ms in row)] for name, row in zip(TOOLS, medians)))
    (without, _), (looking, stacks) = looking_percent("--no-stacks"), looking_percent("")
    table("The recorder beside hot and deadlocked processes", ["", "CPU", "Stack rows"],
          [["`--no-stacks`", f"{without:.2f}%", "0"], ["Default", f"{looking:.2f}%", str(stacks)]])
    targets([
        verdict(f"`stack` of {THREADS} threads", medians[1][0] / 1000, 1, " s"),
        verdict("The recorder's looks, of one CPU", looking - without, 0.5, "%"),
    ])
