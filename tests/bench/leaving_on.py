"""What the recorder costs when it is left on: disk space, CPU time, and the wait for its start."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import crowd, running, table, targets, verdict
from sampling import RECORD, measure

LEAN = "--rows changed --max-age 60"
SAMPLES = 40
ROUNDS = 7
STARTS = 31


def sizes_kb() -> dict[str, float]:
    """All at once, so that they record the same samples."""
    record = f"gossip-bpf -q --backend bpf -n {SAMPLES} -o"
    commands = {
        "lean.csv.gz": f"{record} lean.csv.gz {LEAN}",
        "all.csv.gz": f"{record} all.csv.gz -x",
        "atop.raw": f"env ATOPACCT= atop -w atop.raw 1 {SAMPLES}",
    }
    busy = " burn 1 sleep 250" * (6 * SAMPLES)
    with crowd(450), running(f"workload crowd 50 {busy} pause"):
        tools = [subprocess.Popen(command.split()) for command in commands.values()]
        if any([tool.wait() for tool in tools]):
            raise RuntimeError("a recorder has failed")
    return {path: Path(path).stat().st_size / 1024 for path in commands}


def sample_ms() -> list[float]:
    commands = [f"{RECORD} bpf {LEAN}", f"{RECORD} bpf", "bare"]
    with crowd(1000):
        rounds = [[measure(command).sample_ms for command in commands] for _ in range(ROUNDS)]
    return [median(costs) for costs in zip(*rounds)]


def start_ms(program: str, options: str) -> float:
    """Until the command that it wraps has begun."""
    time.sleep(0.2)  # the kernel unloads the previous programs in the background
    started = time.time()
    command = f"{program} --backend bpf -o out.csv {options} -- date +%s.%N"
    begun = subprocess.run(command.split(), capture_output=True, check=True).stdout
    return (float(begun) - started) * 1000


def start_table() -> None:
    """OTHER names another build to compare with."""
    programs = ["gossip-bpf", *filter(None, [os.environ.get("OTHER")])]
    rows = []
    for options in ("-q", "", "-x"):
        rounds = [[start_ms(program, options) for program in programs] for _ in range(STARTS)]
        rows.append([options or "default", *(f"{median(ms):.0f}" for ms in zip(*rounds))])
    table("Start-up, in ms", ["Options", *programs], rows)


def run() -> None:
    sizes = sizes_kb()
    lean, default, bare = sample_ms()
    table(f"{SAMPLES} samples of 450 idle and 50 busy processes", ["File", "kB"],
          ([path, f"{kb:,.0f}"] for path, kb in sizes.items()))
    table("CPU per sample of 1,000 idle processes, in ms", [f"`{LEAN}`", "Default", "bare loop"],
          [[f"{ms:.2f}" for ms in (lean, default, bare)]])
    start_table()
    targets([
        verdict(f"`{LEAN}`, bytes against atop", sizes["lean.csv.gz"] / sizes["atop.raw"], 0.4),
        verdict(f"`{LEAN}` against the bare loop", lean / bare, 0.05),
        verdict("Default against the bare loop", default / bare, 0.85),
    ])
