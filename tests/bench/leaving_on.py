"""What the always-on setting writes, and how long a wrapped command waits for its start."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import ALWAYS_ON, crowd, running, table, targets, verdict

SAMPLES = 60
STARTS = 31


def sizes_kb() -> dict[str, float]:
    """Both at once, so that they record the same samples."""
    commands = {
        "on.csv.gz": f"gossip-bpf -q --backend bpf -n {SAMPLES} -o on.csv.gz {ALWAYS_ON}",
        "atop.raw": f"env ATOPACCT= atop -w atop.raw 1 {SAMPLES}",
    }
    busy = " burn 1 sleep 250" * (6 * SAMPLES)
    with crowd(450), running(f"workload crowd 50 {busy} pause"):
        tools = [subprocess.Popen(command.split()) for command in commands.values()]
        if any([tool.wait() for tool in tools]):
            raise RuntimeError("a recorder has failed")
    return {path: Path(path).stat().st_size / 1024 for path in commands}


def start_ms(program: str) -> float:
    """Until the command that it wraps has begun."""
    time.sleep(0.2)  # the kernel unloads the previous programs in the background
    started = time.time()
    command = f"{program} --backend bpf -o out.csv -- date +%s.%N"
    begun = subprocess.run(command.split(), capture_output=True, check=True).stdout
    return (float(begun) - started) * 1000


def run() -> None:
    """OTHER names another build to compare the start with."""
    sizes = sizes_kb()
    programs = ["gossip-bpf", *filter(None, [os.environ.get("OTHER")])]
    rounds = [[start_ms(program) for program in programs] for _ in range(STARTS)]
    starts = [median(ms) for ms in zip(*rounds)]
    table(f"{SAMPLES} samples of 450 idle and 50 busy processes", ["File", "kB"],
          ([path, f"{kb:,.0f}"] for path, kb in sizes.items()))
    table("Until a wrapped command begins, in ms", programs, [[f"{ms:.0f}" for ms in starts]])
    targets([verdict("Always on, bytes against atop", sizes["on.csv.gz"] / sizes["atop.raw"], 0.35),
             verdict("Until a wrapped command begins", starts[0], 60, " ms")])
