#!/usr/bin/env python3
"""Splits a recording into a file for each process, and names each one's hottest function.

    evtop record -a -- sleep 1
    evtop report --format jsonl | python3 split_by_pid.py FOLDER

FOLDER gets PID.jsonl for each process, and whole.jsonl for what belongs to none, such as readings.
"""
import collections
import json
import os
import pathlib
import sys

LINES_HELD = 100_000  # a machine may have more processes than a script may have open files


def write_out(held: dict[str, list[bytes]], folder: pathlib.Path) -> None:
    for name, lines in held.items():
        with open(folder / f"{name}.jsonl", "ab") as file:
            file.writelines(lines)
    held.clear()


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = pathlib.Path(sys.argv[1])
    os.umask(0o077)  # as private as the recording
    folder.mkdir(exist_ok=True)
    if any(folder.iterdir()):
        sys.exit(f"{folder} is not empty")

    held: dict[str, list[bytes]] = collections.defaultdict(list)
    heat: dict[int, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    names: dict[int, str] = {}
    complete = False
    for number, line in enumerate(sys.stdin.buffer, 1):
        item = json.loads(line)
        pid = item["pid"]
        held["whole" if pid is None else str(pid)].append(line)
        if item["type"] == "sample" and pid is not None:
            heat[pid][item["symbol"]] += item["period"]
            names[pid] = item["comm"]
        elif item["type"] == "end":
            complete = item["complete"]
        if number % LINES_HELD == 0:
            write_out(held, folder)
    write_out(held, folder)

    for pid, symbols in sorted(heat.items(), key=lambda pair: -sum(pair[1].values())):
        symbol, period = symbols.most_common(1)[0]
        print(f"{pid:8} {names[pid]:16} {period / max(sum(symbols.values()), 1):4.0%} in {symbol}")
    if not complete:
        sys.exit("the recording is incomplete")


if __name__ == "__main__":
    main()
