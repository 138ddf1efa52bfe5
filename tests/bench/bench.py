"""Runs the named parts of the benchmark, or all, and prints Markdown tables."""

import os
import sys
import tempfile

import accuracy
import comparing
import crashes
import harm
import leaks
import leaving_on
import limits
import mappings
import reading
import replaying
import sampling
import scaling
import slowdown
import soak
import threads

PARTS = {
    "sampling": sampling.run,
    "storms": slowdown.run_storms,
    "build": slowdown.run_build,
    "harm": harm.run,
    "leaving-on": leaving_on.run,
    "accuracy": accuracy.run,
    "crashes": crashes.run,
    "threads": threads.run,
    "leaks": leaks.run,
    "limits": limits.run,
    "comparing": comparing.run_pairs,
    "hosts": comparing.run_hosts,
    "reading": reading.run,
    "day": reading.run_day,
    "replaying": replaying.run,
    "scaling": scaling.run,
    "mappings": mappings.run,
    "soak": soak.run,
}


def main() -> None:
    names = sys.argv[1:] or [name for name in PARTS if name != "soak"]  # that takes an hour
    if not set(names) <= set(PARTS):
        sys.exit(f"bench: the parts are {', '.join(PARTS)}")
    print(f"Linux {os.uname().release}, {os.cpu_count()} CPUs")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in names:
            PARTS[name]()


if __name__ == "__main__":
    main()
