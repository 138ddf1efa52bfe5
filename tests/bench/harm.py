"""What the plain command costs a large process, and a machine on which something keeps failing."""

import gzip
import os
import time
from contextlib import suppress
from pathlib import Path

from harness import (
    Process, await_lines, cpu_seconds, crowd, field_kb, read_rows, recorder, running, targets,
    verdict,
)

MINUTES = 2


def walk_times(path: str, pid: int) -> set[int]:
    Path("full.csv").write_bytes(gzip.decompress(Path(path).read_bytes()))
    rows = (row for row in read_rows("full.csv") if row["PID"] == str(pid) and row["Age"])
    return {round(float(row["Time"]) - float(row["Age"])) for row in rows}


def beside_a_large_process() -> list[list[str]]:
    """Its first sample is left out, and so is the bare loop's."""
    with crowd(1, "touch 4096"), running("bare") as bare, recorder() as tool:
        time.sleep(0.5)
        before = cpu_seconds(tool.pid), cpu_seconds(bare.pid)
        time.sleep(MINUTES * 60)
        ratio = (cpu_seconds(tool.pid) - before[0]) / (cpu_seconds(bare.pid) - before[1])
    return [verdict("A sample beside one 4 GB process, against the bare loop", ratio, 0.1)]


def walks_of_a_growing_process() -> list[list[str]]:
    with running("workload touch 2048 ready whale.pid leak 9999 200") as whale:
        await_lines("whale.pid", 1)
        with recorder():
            time.sleep(MINUTES * 60 + 5)
    walks = len(walk_times("out.full.csv.gz", whale.pid)) - 1
    return [verdict("Walks of a growing 2 GB process, after the first",
                    walks / MINUTES, 1, " a minute")]


def pss_error(pid: int) -> float:
    """In percent, once a whole sample has followed."""
    time.sleep(2.1)
    recorded = [row["Pss"] for row in read_rows("out.csv") if row["PID"] == str(pid)][-1]
    return abs(100 * int(recorded) / field_kb(f"/proc/{pid}/smaps_rollup", "Pss") - 100)


def errors_of_the_estimate() -> list[list[str]]:
    steps = {"growth": "touch 1024", "shrinking": "free", "a fork": "fork"}
    script = " ".join(f"await go{i} {step} ready done{i}" for i, step in enumerate(steps.values()))
    errors = {}
    with running(f"workload touch 2048 ready big.pid {script} pause") as whale:
        await_lines("big.pid", 1)
        with recorder():
            for i, name in enumerate(steps):
                Path(f"go{i}").touch()
                await_lines(f"done{i}", 1)
                errors[name] = pss_error(whale.pid)
            child, = set(map(int, Path("done2").read_text().split())) - {whale.pid}
            os.kill(child, 9)
            errors["the child's exit"] = pss_error(whale.pid)
    return [verdict(f"Error of a 2 GB process's PSS after {name}", error, 2, "%")
            for name, error in errors.items()]


def is_listening(tool: Process) -> bool:
    for info in Path(f"/proc/{tool.pid}/fdinfo").iterdir():
        with suppress(OSError):
            if "sys_exit" in info.read_text():
                return True
    return False


def time_spent_listening() -> list[list[str]]:
    """The worst case: there is always a new program that fails again and again."""
    Path("failing.sh").write_text(
        'i=0; while :; do i=$((i + 1)); ln -s "$(command -v workload)" p$i\n'
        "for _ in 1 2 3 4; do ./p$i exit 3; sleep 0.3; done; done\n")
    with recorder() as tool, running("sh failing.sh"):
        time.sleep(60)
        looks: list[bool] = []
        while len(looks) < MINUTES * 3000:
            looks.append(is_listening(tool))
            time.sleep(0.02)
    return [verdict("Time with the hook for last words, after the first minute",
                    100 * sum(looks) / len(looks), 10, "%")]


def run() -> None:
    targets([*beside_a_large_process(), *walks_of_a_growing_process(), *errors_of_the_estimate(),
             *time_spent_listening()])
