#!/usr/bin/env python3
"""Regions in Python, with the copy of evtop.py that is beside this file.

    evtop stat --in region -e page-faults -- python3 regions.py
"""
import mmap

import evtop


def touch(memory: mmap.mmap) -> None:
    for offset in range(0, len(memory), mmap.PAGESIZE):
        memory[offset] = 1


if __name__ == "__main__":
    for _ in range(3):
        with mmap.mmap(-1, 200 * mmap.PAGESIZE) as pages:
            with evtop.region("first touch"):
                touch(pages)
            with evtop.region("second touch"):
                touch(pages)
