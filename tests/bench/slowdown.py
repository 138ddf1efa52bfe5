"""How much slower other work runs beside the recorder."""

import time
from statistics import median, quantiles

from harness import build_command, recorder, table, timed

HEADS = ["Work", "Alone", "Median", "Quartiles", "Target"]


def compare(name: str, command: str, pin: str, pairs: int, target: str) -> list[str]:
    """Pairs of runs with and without the recorder, in alternating order."""

    def settled() -> float:
        time.sleep(0.25)  # the kernel finishes loading and unloading in the background
        return timed(command)[0]

    def recorded() -> float:
        with recorder(prefix=pin):
            return settled()

    alone, slower = [], []
    for pair in range(pairs):
        if pair % 2:
            beside, base = recorded(), settled()
        else:
            base, beside = settled(), recorded()
        alone.append(base)
        slower.append(100 * (beside / base - 1))
    low, middle, high = quantiles(slower)
    spread = f"{low:+.1f}% to {high:+.1f}%"
    return [name, f"{median(alone):.2f} s", f"{middle:+.1f}%", spread, target]


def run_storms() -> None:
    other_core = "taskset -c 1"
    table("Slowdown", HEADS, [
        compare("10,000 × `vfork` and exit", "taskset -c 0 workload storm 10000",
                other_core, 101, "4%"),
        compare("100,000 context switches", "taskset -c 0 workload ping-pong 50000",
                other_core, 41, "noise"),
    ])


def run_build() -> None:
    table("Slowdown", HEADS, [compare("`make -j2` of this project", build_command(), "", 11, "1%")])
