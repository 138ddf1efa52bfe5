"""How fast a recording is read, and in how much memory."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import crowd, recorder, table, targets, timed, verdict

MB = 10**6
SIZES = (100 * MB, 1000 * MB)


def enlarge(source: str, size: int) -> None:
    """Repeats a real recording's rows, as later and later samples."""
    header, *lines = Path(source).read_text().splitlines()
    rows = [line.split(",") for line in lines if ",start," not in line and ",end," not in line]
    samples = sorted({row[0] for row in rows}, key=int)
    patterns = []
    for ticks in samples:
        cells = [["{0}", *row[1:25], "{1}", *row[26:]] for row in rows if row[0] == ticks]
        for row in cells if len(rows[0]) > 26 else []:
            row[27:29] = ["{2}", "{3}"]
        patterns.append("".join(",".join(row) + "\n" for row in cells))
    with open("large.csv", "w", encoding="utf-8") as out:
        out.write(header + "\n")
        start = int(time.time())
        for number in range(size):
            stamp = time.strftime("%F %T +0000", time.gmtime(start + number))
            pattern = patterns[number % len(patterns)]
            out.write(pattern.format(200 * number, stamp, number + 1, f"{start + number}.000000"))
            if out.tell() >= size:
                break


def peak_mb(command: str) -> float:
    """Measured by the recorder: wait4() would include this interpreter's own peak."""
    subprocess.run(f"gossip-bpf -qx -o peak.csv -- {command} >/dev/null", shell=True, check=True)
    lines = Path("peak.csv").read_text().splitlines()
    return max(int(line.split(",")[39]) for line in lines if ",exit," in line) / 1024


def run() -> None:
    rows, slowest = [], float("inf")
    report, awk = "gossip-bpf report large.csv", "awk -F, '{ s += $25 } END { print s }' large.csv"
    for name, option in [("default", ""), ("`-x`", "-x")]:
        with crowd(300), recorder(option, path="real.csv"):
            timed("workload repeat 300 10 exec true")
        for size in SIZES:
            enlarge("real.csv", size)
            os.sync()
            times = [(timed(report)[0], timed(awk)[0]) for _ in range(3)]
            ours, awks = (size / MB / median(column) for column in zip(*times))
            slowest = min(slowest, ours)
            rows.append([f"{size // MB:,} MB, {name}", f"{ours:.0f} MB/s",
                         f"{peak_mb(report):.1f} MB", f"{awks:.0f} MB/s"])
    os.remove("large.csv")
    table("Reading a recording", ["File", "`report`", "Its peak RSS", "`awk` sum"], rows)
    targets([["Slowest read", f"{slowest:.0f} MB/s", "at least 250 MB/s",
              "yes" if slowest >= 250 else "**no**"]])


def run_day() -> None:
    """A day of 500 processes, of which 50 change at each sample."""
    commands = {"`zcat`": "zcat day.csv.gz", "`report`": "gossip-bpf report day.csv.gz",
                "The page": "gossip-bpf report --html day.html day.csv.gz"}
    timed("synthetic day.csv.gz 86400 500 changed")
    rounds = [[timed(command) for command in commands.values()] for _ in range(3)]
    zcat, report, page = ([median(times) for times in zip(*runs)] for runs in zip(*rounds))
    table(f"A day of changed rows, {os.path.getsize('day.csv.gz') / MB:.0f} MB",
          ["", "Seconds", "CPU seconds", "Peak RSS"],
          ([name, f"{wall:.1f}", f"{cpu:.1f}", f"{peak_mb(commands[name]):.0f} MB"]
           for name, (wall, cpu) in zip(commands, (zcat, report, page))))
    targets([verdict("`report` against `zcat`, in CPU time", report[1] / zcat[1], 1.5),
             verdict("A day's `report`", report[0], 10, " s"),
             verdict("A day's page", page[0], 15, " s")])
