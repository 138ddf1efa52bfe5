"""What each tool sees of short-lived processes, and how far a reused PSS strays."""

import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from harness import ALWAYS_ON, build_command, read_rows, recorder, running, table, timed

RUNS = 200
Seen = dict[str, float]  # CPU seconds by PID


def seen_by_recorder() -> Seen:
    rows = read_rows("out.csv")
    return {row["PID"]: float(row["Total_Process_Time"]) / 100 for row in rows
            if row["Comm"] == "brief"}


def output_lines(word: str) -> list[list[str]]:
    lines = map(str.split, Path("out.txt").read_text().splitlines())
    return [words for words in lines if word in words and words[0] != "Average:"]


def seen_by_pidstat() -> Seen:
    return {words[2]: float(words[7]) / 100 for words in output_lines("brief")}


def seen_by_atop() -> Seen:
    seen: Seen = {}
    for words in output_lines("(brief)"):
        seen[words[6]] = seen.get(words[6], 0) + (int(words[10]) + int(words[11])) / int(words[9])
    return seen


def seen_by_smem() -> Seen:
    return {words[0]: 0 for words in output_lines("brief")}


def share(name: str, command: str, seen: Callable[[], Seen]) -> list[str]:
    with running(command, "out.txt"):
        time.sleep(1.5)
        true_us = subprocess.check_output(f"workload repeat {RUNS} 20 name brief burn 5".split())
        time.sleep(2.5)
    found = seen()
    return [name, f"{100 * len(found) / RUNS:.1f}%",
            f"{100 * sum(found.values()) * 1e6 / int(true_us):.1f}%"]


def coverage() -> None:
    record = "gossip-bpf -q -n inf -o out.csv --backend"
    Path("smem.sh").write_text("while sleep 1; do smem -c 'pid name'; done")
    table(f"Accounted for, of {RUNS} processes that each run for 5 ms",
          ["Tool", "Processes", "Their CPU time"], [
              share("gossip-bpf", f"{record} bpf", seen_by_recorder),
              share("`--backend proc`", f"{record} proc", seen_by_recorder),
              share("`pidstat`", "pidstat -u -p ALL 1", seen_by_pidstat),
              share("`atop`", "env ATOPACCT= atop -P PRC 1", seen_by_atop),
              share("`atop` with process accounting", "atop -P PRC 1", seen_by_atop),
              share("`smem`", "sh smem.sh", seen_by_smem),
          ])


def stray() -> None:
    """An exact recorder and a reusing one watch the same sleepers while a build runs."""
    with ExitStack() as stack:
        for command in ["sleep 600", "workload touch 20 pause"] * 5:
            stack.enter_context(running(command))
        stack.enter_context(recorder("-x", path="exact.csv"))
        stack.enter_context(recorder(f"{ALWAYS_ON} --rows all", path="reused.csv"))
        time.sleep(3)
        for _ in range(3):
            timed(build_command())
            time.sleep(2)

    exact = {(row["PID"], row["Sample"]): row for row in read_rows("exact.csv") if row["Pss"]}
    rows = []
    for comm, name in [("sleep", "`sleep`"), ("workload", "20 MB of heap")]:
        pairs = [(int(row["Pss"]), int(exact[row["PID"], row["Sample"]]["Pss"]))
                 for row in read_rows("reused.csv")
                 if row["Comm"] == comm and row["Age"] not in ("", "0")
                 and (row["PID"], row["Sample"]) in exact]
        errors = sorted((abs(reused - true), true) for reused, true in pairs)
        rows.append([name, *(f"{error} kB ({100 * error / true:.1f}%)"
                             for error, true in (errors[len(errors) // 2], errors[-1]))])
    table("Error of a reused PSS, with the always-on setting beside a build",
          ["Idle process", "Median", "Worst"], rows)


def run() -> None:
    coverage()
    stray()
