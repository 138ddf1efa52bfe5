"""How the readers' time and memory grow with ten times the names, or the exits."""

import os
import time
from collections.abc import Callable, Iterator
from statistics import median

from harness import read_rows, table, targets, timed, verdict
from reading import peak_mb

START = 1767225600
SAMPLES = 1000
COMMANDS = {
    "`report`": "gossip-bpf report large.csv",
    "`report --html`": "gossip-bpf report --html page.html large.csv",
    "`export`": "gossip-bpf export large.csv",
}

# A process's name, and the seconds of its birth and its death.
Life = tuple[str, float, float]


def names(count: int) -> Iterator[Life]:
    """Each name runs in both halves of the recording, so that its line in the page is long."""
    for number in range(2 * count):
        death = SAMPLES * (number + 1) / (2 * count)
        yield f"test{number % count}", max(death - 0.001, 0), death


def exits(count: int) -> Iterator[Life]:
    """Lives that all overlap, and then six times as many brief ones."""
    crowd = count // 6
    for number in range(crowd):
        yield "crowd", number / crowd, 1 + number / crowd
    for number in range(count):
        death = 3 + (SAMPLES - 3) * (number + 1) / count
        yield "brief", death - 0.001, death


def write(lives: Iterator[Life], ending: dict[str, str]) -> None:
    """Copies of a real exit row, after a real start row."""
    timed("gossip-bpf -qx --backend bpf -o real.csv -- true")
    rows = read_rows("real.csv")
    start, row = rows[0], next(row for row in rows if row["Event"] == "exit")

    def stamp(sample: int) -> dict[str, str]:
        return {"# Total_CPU_Time": str(100 * int(row["CPU_Threads"]) * sample),
                "Timestamp": time.strftime("%F %T +0000", time.gmtime(START + sample))}

    with open("large.csv", "w", encoding="utf-8") as out:
        print(*row, sep=",", file=out)
        print(*(start | stamp(0) | {"Time": str(START)}).values(), sep=",", file=out)
        for pid, (name, birth, death) in enumerate(lives, 1000):
            cells = {"PID": str(pid), "Comm": name, "Program": name, "Sample": str(int(death) + 1),
                     "Time": f"{START + death:.6f}", "Start_Time": f"{START + birth:.6f}"}
            print(*(row | stamp(int(death) + 1) | cells | ending).values(), sep=",", file=out)


def seconds_to_judge(count: int) -> float:
    """Every name crashes, and did so in the baseline too. There is no end row, hence status 2."""
    write(names(count), {"Cause": "signal", "Signal": "SIGABRT", "Exit_Code": ""})
    return median(timed("gossip-bpf check large.csv --no-new-crashes large.csv; [ $? != 1 ]")[0]
                  for _ in range(5))


def run() -> None:
    loads: list[tuple[str, Callable[[int], Iterator[Life]], int]] = [
        ("names", names, 10_000), ("exits", exits, 30_000),
    ]
    rows = []
    worst: dict[str, float] = {}
    for noun, lives, few in loads:
        seconds: dict[tuple[str, int], float] = {}
        for count in (few, 10 * few):
            write(lives(count), {})
            cells = []
            for name, command in COMMANDS.items():
                seconds[name, count] = median(timed(command)[0] for _ in range(5))
                cells.append(f"{seconds[name, count] * 1000:,.0f} ms, {peak_mb(command):.0f} MB")
            rows.append([f"{count:,} {noun}", *cells])
        worst |= {f"{name}, ten times the {noun}": seconds[name, 10 * few] / seconds[name, few]
                  for name in COMMANDS}
    worst["`--no-new-crashes`, ten times the names"] = \
        seconds_to_judge(100_000) / seconds_to_judge(10_000)
    os.remove("large.csv")
    table("Time and peak RSS", ["Recording", *COMMANDS], rows)
    targets(verdict(name, ratio, 12) for name, ratio in worst.items())
