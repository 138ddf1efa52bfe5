"""What a stack costs the process that crashes and the recorder, and what --stderr costs."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import (
    cpu_seconds, crowd, field_kb, read_rows, recorder, running, table, targets, timed, verdict,
)

ROUNDS = 11
STORM_CRASHES = 5000
SYSTEM_CALLS = 2_000_000
BIG_CRASH = "workload touch 1024 stamp segv"


def crash(core_bytes: int = 0) -> tuple[str, float]:
    """Returns the PID, and the time just before the fault."""
    resource.setrlimit(resource.RLIMIT_CORE, (core_bytes, resource.RLIM_INFINITY))
    printed = subprocess.run(BIG_CRASH.split(), stdout=subprocess.PIPE, check=False).stdout
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.RLIM_INFINITY))
    pid, stamp = printed.decode().split(",")
    return pid, float(stamp)


def until_exit_event_ms(options: str, core_bytes: int = 0, rounds: int = ROUNDS) -> float:
    """From the fault to the exit row's Time, which the hook reads after it has sent the stack."""
    with recorder(f"-x --no-smaps {options}"):
        faults = [crash(core_bytes) for _ in range(rounds)]
    for dump in Path().glob("core*"):
        dump.unlink()
    exits = {row["PID"]: row for row in read_rows("out.csv") if row["Event"] == "exit"}
    for pid, _ in faults:
        row = exits[pid]
        if bool(row["Stack"]) == bool(options) or int(row["Core"]) != bool(core_bytes):
            raise RuntimeError(f"PID {pid} did not die as it was meant to")
    return median(float(exits[pid]["Time"]) - stamp for pid, stamp in faults) * 1000


def crash_each_ms() -> float:
    """Returns how many it managed in a second."""
    started = time.monotonic()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for number in range(STORM_CRASHES):
        time.sleep(max(started + number / 1000 - time.monotonic(), 0))
        os.posix_spawnp("crasher", ["crasher", "null_to_libc"], os.environ)
    rate = STORM_CRASHES / (time.monotonic() - started)
    time.sleep(1.5)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    return rate


def storm() -> tuple[float, int, int, float]:
    """The rate, the rows, the stacks, and the ms of CPU for each, the helper's included."""
    with recorder("-x") as tool:
        before = cpu_seconds(tool.pid)
        rate = crash_each_ms()
        helper = int(subprocess.check_output(["pgrep", "-P", str(tool.pid)]))
        used = cpu_seconds(tool.pid) - before + cpu_seconds(helper)
    rows = [row for row in read_rows("out.csv") if row["Signal"]]
    return rate, len(rows), sum(bool(row["Stack"]) for row in rows), used * 1000 / STORM_CRASHES


def idle_kb() -> int:
    """The plain command, with its summary, beside 1,000 processes."""
    with crowd(1000), running("gossip-bpf -n inf -o out.csv --backend bpf") as tool:
        time.sleep(3.5)
        kb = field_kb(f"/proc/{tool.pid}/status", "RssAnon")
        tool.kill()  # before it can print that summary
        return kb


def system_call_ns() -> float:
    """What --stderr adds to a read or a write that is not for it."""
    copy = f"dd if=/dev/zero of=/dev/null bs=1 count={SYSTEM_CALLS // 2} status=none"

    def beside(options: str) -> float:
        with recorder(options):
            return timed(copy)[0]

    return median(beside("--stderr") - beside("-x") for _ in range(ROUNDS)) * 1e9 / SYSTEM_CALLS


def run() -> None:
    without, taken = until_exit_event_ms("--no-stacks"), until_exit_event_ms("")
    dumped = until_exit_event_ms("--no-stacks", resource.RLIM_INFINITY, 3)
    rate, rows, stacks, each_ms = storm()
    table("Stacks and stderr", ["", "Measured"], [
        ["A 1 GB process, from its fault to its exit, with `--no-stacks`", f"{without:.3f} ms"],
        ["With its stack", f"{taken:.3f} ms"],
        ["With a core dump", f"{dumped:,.0f} ms"],
        [f"{STORM_CRASHES:,} crashes at {rate:,.0f} a second", f"{rows:,} rows, {stacks:,} stacks"],
        ["`--stderr`, for each system call", f"{system_call_ns():.0f} ns"],
    ])
    targets([
        verdict("The delay of a crash", taken - without, 1, " ms"),
        verdict("Exit rows lost in the storm", STORM_CRASHES - rows, 0, ""),
        verdict("Our CPU time for a repeated crash", each_ms, 1, " ms"),
        verdict("Anonymous memory with no crash", idle_kb() / 1024, 1, " MiB"),
    ])
