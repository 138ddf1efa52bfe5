#!/usr/bin/env python3
"""Usage: store.py FROM TO. Packs the corpus's recordings, less what tells of the host."""
import csv
import lzma
import sys
from pathlib import Path
from zlib import crc32

HOST_COLUMNS = """Cgroup Kernel Boot_ID Busy_ns Iowait_ns Steal_ns Forks Mem_Total Mem_Available
Swap_Used Slab_Unreclaimable Pressure_CPU_us Pressure_Memory_us Pressure_IO_us Kernel_Stack
Blocked_TID Blocked_Time Cgroup_V1 TCP_Segments Retransmits Listen_Overflows
Resource_Rows Host""".split()


def without_host(row: dict[str, str]) -> dict[str, str]:
    """Only the workload's own processes have rows, but some cells are the host's."""
    exe = row["Exe"] and "/usr/bin/" + Path(row["Exe"]).name
    folder = row["Program_Folder"]
    if folder and not folder.startswith(("/usr/", "/srv")):
        folder = f"/build/{crc32(folder.encode()) % 1000}"
    return row | dict.fromkeys(HOST_COLUMNS, "") | {"Exe": exe, "Program_Folder": folder}


def is_of_host(row: dict[str, str]) -> bool:
    return row["Event"] == "kernel" or (row["Event"] != "exit" and bool(row["Name"]))


def store(source: Path, target: Path) -> None:
    with source.open(newline="") as lines, lzma.open(target, "wt", newline="", preset=9) as out:
        rows = csv.DictReader(lines)
        writer = csv.DictWriter(out, rows.fieldnames or [], lineterminator="\n")
        writer.writeheader()
        if source.name.startswith("guest-"):
            writer.writerows(rows)
        else:
            writer.writerows(without_host(row) for row in rows if not is_of_host(row))


if __name__ == "__main__":
    for recording in sorted(Path(sys.argv[1]).glob("*.csv")):
        store(recording, Path(sys.argv[2], recording.name + ".xz"))
