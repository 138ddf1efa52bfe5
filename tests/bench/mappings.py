"""`maps` on a process with very many mappings, against reading its smaps and no more."""

from pathlib import Path
from statistics import median

from harness import crowd, table, targets, timed, verdict


def run() -> None:
    with crowd(1, "mappings 60000"):
        pid = Path("crowd.pid").read_text().strip()
        commands = [f"cat /proc/{pid}/smaps", f"gossip-bpf maps {pid}"]
        rounds = [[timed(command)[0] for command in commands] for _ in range(11)]
    cat, maps = (median(times[column] for times in rounds) for column in (0, 1))
    table("60,000 mappings", ["", "`cat` of smaps", "`maps`"],
          [["Wall time", f"{cat * 1000:.0f} ms", f"{maps * 1000:.0f} ms"]])
    targets([verdict("`maps` against `cat`", maps / cat, 1.5)])
