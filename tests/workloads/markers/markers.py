"""markers.py MODE: regions with known counts. markers.rs and markers.go have the same modes."""
import contextlib
import mmap
import os
import signal
import sys
import threading
import time
from typing import AsyncIterator, Generator, Iterator

import evtop

if sys.argv[1] == "own":  # they are slow to import
    import asyncio
    import inspect


def work(units: int) -> None:
    """Each unit is a call of getppid and ten page faults."""
    with mmap.mmap(-1, 10 * units * mmap.PAGESIZE) as memory:
        for offset in range(0, len(memory), mmap.PAGESIZE):
            memory[offset] = 1
    for _ in range(units):
        os.getppid()


def worker() -> None:
    for _ in range(25):
        with evtop.region("worker"):
            work(1)
            time.sleep(0.0001)
            work(2)
        work(1)


@evtop.region
def failing() -> None:
    work(2)
    raise KeyError


def known() -> None:
    with evtop.region("outer"):
        work(1)
        for units in 10, 20:
            with evtop.region("inner"):
                work(units)
    for _ in range(3):
        with contextlib.suppress(KeyError):
            failing()
        work(5)
    for name in "x" * 63 + "a", "x" * 9999, "é" * 40, "a b\nc", "cut\0off", "", "\0":
        with evtop.region(name):
            pass
    threads = [threading.Thread(target=worker) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@evtop.region("numbers")
def numbers() -> Generator[int, int, str]:
    work(1)
    try:
        work((yield 1))
        yield 2
    except KeyError:
        work(3)
    return "done"


@evtop.region("task")
async def task() -> int:
    work(1)
    with evtop.region("across"):
        try:
            await asyncio.sleep(0)
        finally:
            work(1)
    with evtop.region("between"):
        work(1)
    await asyncio.sleep(0)
    return 7


async def stream() -> AsyncIterator[int]:
    yield 1


@contextlib.contextmanager
def managed() -> Iterator[None]:
    with evtop.region("managed"):
        yield


async def managed_across() -> None:
    with managed():
        await asyncio.sleep(0)


@evtop.region("descend")
def descend(levels: int) -> int:
    return 1 + descend(levels - 1) if levels else 0


async def tasks() -> None:
    await asyncio.gather(managed_across(), managed_across())
    assert list(await asyncio.gather(task(), task())) == [7, 7]
    assert [number async for number in evtop.region("stream")(stream)()] == [1]


def own() -> None:
    """What only Python has."""
    assert inspect.isgeneratorfunction(numbers) and inspect.iscoroutinefunction(task)
    steps = numbers()
    assert next(steps) == 1
    work(50)
    assert steps.send(2) == 2
    try:
        steps.throw(KeyError())
        sys.exit("the generator went on")
    except StopIteration as stop:
        assert stop.value == "done"
    asyncio.run(tasks())
    assert descend(700) == 700
    with managed(), evtop.region("\udc80"):
        work(4)
    with evtop.region("parent"):
        child = os.fork()
    if not child:
        with evtop.region("child"):
            work(6)
        os._exit(0)
    os.waitpid(child, 0)


def pair() -> None:
    with evtop.region("pair"):
        pass


def always() -> None:
    evtop.always()
    pair()


def hold() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with evtop.region("held"), open("ready", "w"), open("go"):
        pass
    pair()
    open("through", "w").close()


def usurp() -> None:
    pair()
    own_file = os.open("own-file", os.O_RDWR | os.O_CREAT)
    os.dup2(own_file, int(os.environ["EVTOP_REGIONS"][3:].partition(",")[0]))
    pair()


def repeat() -> None:
    """Prints the median nanoseconds of a pair."""
    took = []
    for _ in range(201):
        start = time.monotonic_ns()
        for _ in range(50):
            with evtop.region("pair"):
                pass
        took.append((time.monotonic_ns() - start) / 50)
    print(sorted(took)[100])


globals()[sys.argv[1]]()
