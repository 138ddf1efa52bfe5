"""Runs the named parts of the benchmark, or all, and prints Markdown tables."""

import os
import sys
import tempfile

import accuracy
import crashes
import mappings
import reading
import replaying
import sampling
import scaling
import slowdown

PARTS = {
    "sampling": sampling.run,
    "slowdown": slowdown.run,
    "accuracy": accuracy.run,
    "crashes": crashes.run,
    "reading": reading.run,
    "replaying": replaying.run,
    "scaling": scaling.run,
    "mappings": mappings.run,
}


def main() -> None:
    names = sys.argv[1:] or list(PARTS)
    if not set(names) <= set(PARTS):
        sys.exit(f"bench: the parts are {', '.join(PARTS)}")
    print(f"Linux {os.uname().release}, {os.cpu_count()} CPUs")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in names:
            PARTS[name]()


if __name__ == "__main__":
    main()
