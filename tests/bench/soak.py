"""The always-on setting for an hour, beside churn and crashes: its memory, and what it loses."""

import json
import subprocess
import sys
import time
from pathlib import Path

from harness import ROOT, await_lines, cpu_seconds, crowd, field_kb, running, table

MINUTES = 60
CHURN = 3000  # exits a minute
CRASHES = 60
DISK_LIMIT = "64M"  # so that it rotates, but deletes nothing yet


def always_on_command() -> str:
    lines = (ROOT / "scripts/packaging/always-on.conf").read_text().splitlines()
    command = next(line for line in lines if line.startswith("ExecStart=@BINDIR@/"))
    command = command.removeprefix("ExecStart=@BINDIR@/")
    command = command.replace("/var/log/gossip-bpf-always-on/", "")
    return command.replace("$OPTIONS", f"-q --disk-limit {DISK_LIMIT}")


def work_for_a_minute(minute: int) -> None:
    """New names each minute, as a real machine has."""
    commands = [
        f"workload repeat {CHURN} {40_000 // CHURN} name churn{minute} touch 1",
        f"workload repeat {CRASHES} {40_000 // CRASHES} name crash{minute} segv",
    ]
    for work in [subprocess.Popen(c.split(), stdout=subprocess.DEVNULL) for c in commands]:
        work.wait()


def run() -> None:
    rows = []
    with crowd(450), running(always_on_command()) as tool:
        await_lines("recording.csv.gz", 1)
        started = time.monotonic()
        for minute in range(1, MINUTES + 1):
            work_for_a_minute(minute)
            time.sleep(max(started + 60 * minute - time.monotonic(), 0))
            if minute in (1, 5) or minute % 10 == 0:
                disk = sum(part.stat().st_size for part in Path().glob("recording.*"))
                anonymous_kb = field_kb(f"/proc/{tool.pid}/status", "RssAnon")
                rows.append([str(minute), f"{anonymous_kb:,}", f"{cpu_seconds(tool.pid):.1f}",
                             f"{disk / 2**20:.1f}"])
    table("Always on", ["Minute", "Anonymous kB", "CPU seconds", "Files, MB"], rows)

    report = json.loads(subprocess.check_output("gossip-bpf report --json recording.*", shell=True))
    found = {
        name: sum(line["exits"] for line in report["programs"] if line["comm"].startswith(name))
        for name in ("churn", "crash")
    }
    found |= {key: report[key] for key in ("lost", "missing_stacks")}
    truth = {"churn": MINUTES * CHURN, "crash": MINUTES * CRASHES, "lost": 0, "missing_stacks": 0}
    table("What the files hold", ["", "Found", "Truth"],
          ([key, f"{found[key]:,}", f"{truth[key]:,}"] for key in truth))
    print("Caveats:", *report["caveats"] or ["none"])
    if found != truth or tool.returncode:
        sys.exit(f"soak: something was lost, and the recorder's status is {tool.returncode}")
