"""Going to one moment in a day of 500 processes, and that day's page. It takes 15 GB of disk."""

import os
import subprocess
import time
from statistics import median

from harness import ROOT, table, targets, timed, verdict

FILES = [("day.csv.gz", ""), ("day.csv", ""), ("default.csv.gz", "default")]
MOMENTS = ["00:30", "07:59:59", "13:12:07", "23:50"]
STEPS = 100
TMUX = ["tmux", "-S", "socket", "-f", "/dev/null"]


def forget(path: str) -> None:
    """Drops the file from the page cache, as yesterday's would be."""
    descriptor = os.open(path, os.O_RDONLY)
    os.fdatasync(descriptor)
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    os.close(descriptor)


def slowest(command: str, path: str) -> float:
    seconds = []
    for moment in MOMENTS:
        forget(path)
        seconds.append(timed(f"gossip-bpf {command} {path} --at {moment} 2>/dev/null")[0])
    return max(seconds)


def await_time(second: int) -> None:
    shown = time.strftime("%T", time.gmtime(second))
    deadline = time.monotonic() + 60
    while shown not in subprocess.check_output([*TMUX, "capture-pane", "-p"], text=True)[:20]:
        if time.monotonic() > deadline:
            raise TimeoutError(shown)


def steps_back(path: str) -> list[float]:
    """From the key to the screen, as tmux sees them."""
    noon = 12 * 3600
    seconds = []
    subprocess.run([*TMUX, "new-session", "-d", f"gossip-bpf top {path} --at 12:00:00"], check=True)
    try:
        await_time(noon)
        for step in range(1, STEPS + 1):
            started = time.perf_counter()
            subprocess.run([*TMUX, "send-keys", "Left"], check=True)
            await_time(noon - step)
            seconds.append(time.perf_counter() - started)
    finally:
        subprocess.run([*TMUX, "kill-server"], check=True)
        os.remove("socket")
    return seconds


def run() -> None:
    rows, worst = [], 0.0
    for path, kind in FILES:
        timed(f"synthetic {path} 86400 500 {kind}")
        ps, top, steps = slowest("ps", path), slowest("top", path), steps_back(path)
        worst = max(worst, ps, top)
        rows.append([f"{path}, {os.path.getsize(path) / 1e9:.1f} GB", f"{ps:.2f} s", f"{top:.2f} s",
                     f"{median(steps) * 1000:.0f} ms", f"{max(steps) * 1000:.0f} ms"])
        if path == "day.csv":
            making = timed(f"gossip-bpf report {path} --html day.html")[0]
        os.remove(path)
    table("A day of 500 processes",
          ["File", "`ps --at`", "`top --at`", "A step back", "The slowest"],
          rows)
    opened = subprocess.check_output(["node", f"{ROOT}/tests/bench/open-page.mjs", "day.html"])
    print(f"\nIts page took {making:.0f} s to make.")
    targets([verdict("The slowest `--at`", worst, 1, " s"),
             verdict("The page's size", os.path.getsize("day.html") / 1e6, 10, " MB"),
             verdict("Opening it", median(map(float, opened.split())), 2, " s")])
