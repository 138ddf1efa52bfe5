"""Starting tools and loads, measuring them, and printing tables."""

import csv
import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
Process = subprocess.Popen[bytes]
# The options of the always-on setting, as it is shipped.
ALWAYS_ON = (ROOT / "scripts/packaging/always-on.conf").read_text() \
    .partition("--backend bpf ")[2].partition(" --num-samples")[0]


@contextmanager
def running(command: str, output: str = os.devnull) -> Iterator[Process]:
    """Runs a command in a process group of its own, and ends the group afterwards."""
    with open(output, "wb") as out:
        process = subprocess.Popen(command.split(), stdout=out, stderr=subprocess.DEVNULL,
                                   start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def await_lines(path: str, count: int) -> None:
    deadline = time.monotonic() + 120
    while not os.path.exists(path) or Path(path).read_bytes().count(b"\n") < count:
        if time.monotonic() > deadline:
            raise TimeoutError(path)
        time.sleep(0.02)


def process_count() -> int:
    return sum(name.isdigit() for name in os.listdir("/proc"))


@contextmanager
def crowd(count: int, steps: str = "") -> Iterator[None]:
    """Idle processes that have each taken the workload's steps."""
    before = process_count()
    with running(f"workload crowd {count} {steps} ready crowd.pid pause"):
        await_lines("crowd.pid", count)
        yield
    os.remove("crowd.pid")
    while process_count() > before:
        time.sleep(0.05)


@contextmanager
def recorder(options: str = "", prefix: str = "", path: str = "out.csv") -> Iterator[Process]:
    Path(path).unlink(missing_ok=True)
    with running(f"{prefix} gossip-bpf --backend bpf -n inf -o {path} {options}") as process:
        await_lines(path, 2)
        yield process


def cpu_seconds(pid: int) -> float:
    """Of a live process, all threads; the clock's number is clock_getcpuclockid()'s."""
    return time.clock_gettime(~pid << 3 | 2)


def field_kb(path: str, key: str) -> int:
    lines = Path(path).read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(key + ":"))


def timed(command: str) -> tuple[float, float]:
    """The wall and CPU seconds of a shell command."""
    started = time.perf_counter()
    process = subprocess.Popen(command, shell=True, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime


def build_command() -> str:
    """A real parallel build: this project's."""
    return f"rm -rf tree && make -s -C {ROOT} -j2 BUILD={os.getcwd()}/tree"


def read_rows(path: str) -> list[dict[str, str]]:
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    print("| " + " | ".join(heads) + " |\n|---|" + "--:|" * (len(heads) - 1))
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def verdict(name: str, value: float, limit: float, unit: str = "×") -> list[str]:
    return [name, f"{value:.3g}{unit}", f"{limit:g}{unit}", "yes" if value <= limit else "**no**"]


def targets(rows: Iterable[Sequence[str]]) -> None:
    table("Targets", ["", "Measured", "Target", "Met"], rows)
