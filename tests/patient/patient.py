"""Dies, sleeps or spins far down a stack of every kind of frame: patient.py WAY TRUTH [thread].

Just before, it writes to TRUTH what faulthandler says of that stack, as "FUNCTION FILE:LINE".
"""
import faulthandler
import os
import sys
import threading
import time
import traceback


def frames_by_faulthandler(file):
    faulthandler.dump_traceback(file, all_threads=False)
    file.seek(0)
    lines = file.read().encode().decode("unicode_escape").splitlines()
    words = [line.split() for line in lines if line.startswith("  File ") and "???" not in line]
    return [(one[5], one[1].strip('",'), one[3]) for one in words[2:]]


def tell():
    with open(sys.argv[2] + ".raw", "w+", encoding="utf-8") as file:
        frames = frames_by_faulthandler(file)
    # Since 3.13, faulthandler gives up below an __init__ that was called often.
    rest = reversed(traceback.extract_stack()[:-1 - len(frames)])
    frames += [(one.name, one.filename, one.lineno) for one in rest]
    with open(sys.argv[2] + ".part", "w", encoding="utf-8") as file:
        for function, path, line in frames:
            print(function, f"{os.path.basename(path)}:{line}", file=file)
    os.rename(sys.argv[2] + ".part", sys.argv[2])
    return True


def act(way):
    if way == "abort":
        return tell() and os.abort()
    if way == "handled_abort":
        faulthandler.enable()
        return tell() and os.abort()
    if way == "segv":
        return tell() and faulthandler._sigsegv()
    if way == "sleep":
        return tell() and time.sleep(1000)
    return tell() and sum(range(10 ** 15))


# A function whose line table is some kilobytes long.
BODY = "    way = str(way)\n\n" * 400 + "    return act(way)\n"
exec(compile("def long_function(way):\n" + BODY, "/srv/généré.py", "exec"))


def считать(way):
    yield globals()["long_function"](
        way
    )


class Order:
    def __init__(self, way):
        if way:
            sorted([way], key=lambda one: next(считать(one)))


def descend(way, depth):
    for _ in range(100):  # the interpreter specializes a call that it has made often
        Order(None)
    return descend(way, depth - 1) if depth else [Order(one) for one in [None] * 100 + [way]]


if sys.argv[3:]:
    threading.Thread(target=descend, args=(sys.argv[1], 3)).start()
else:
    descend(sys.argv[1], 3)
