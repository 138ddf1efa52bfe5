"""Usage: service.py extension|objects|strings|nothing [flat-out]. Prints its PID once warm."""

import itertools
import json
import os
import sys
import time

DOCUMENT = {f"key{i}": ["value" * 40, i] for i in range(30)}
KEPT = []


def extension(request):
    import native
    native.open_session()


def objects(request):
    KEPT.append([(request, str(i)) for i in range(20)])


def strings(request):
    KEPT.append(f"{request:2000}")


def nothing(request):
    pass


for request in itertools.count():
    if sys.argv[1] != "objects":
        json.loads(json.dumps(DOCUMENT))
    globals()[sys.argv[1]](request)
    if request == 200:
        print(os.getpid(), flush=True)
    if len(sys.argv) < 3:
        time.sleep(0.002)
    elif request % 10:
        for _ in range(20):
            json.loads(json.dumps(DOCUMENT))
