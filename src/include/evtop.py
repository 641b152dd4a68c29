"""Marks regions of a Python program for `evtop --in region`. Copy this file; it needs no other.

    with evtop.region("parse"):
        ...

    @evtop.region            # or @evtop.region("name")
    def handle(request): ...

Regions belong to their thread and nest 8 deep. Unless evtop has set EVTOP_REGIONS, a marker does
nothing, and the decorator returns the function itself. The evtop manual's page on regions has the
rest, and the protocol. This needs Python 3.8, and marks only on Linux on x86-64 and arm64.
"""
from __future__ import annotations

import os
import stat
import sys

# Whatever else is needed is imported late, so that a program without evtop starts no slower.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable, Generator, TypeVar, overload

    _Function = TypeVar("_Function", bound=Callable[..., Any])

__all__ = ["Region", "always", "region"]

_PRCTL, _BEGIN, _END = 0x45565450, 1, 2
_NAME_MAX = 63
_SLOTS, _SLOT_TRIES = 1024, 16
_FSTAT_AND_FUTEX = {"x86_64": (5, 202), "aarch64": (80, 98)}
_AT_SECURE = 23
_F_GET_SEALS, _FIXED_SIZE = 1034, 7

# Flags of a code object.
_GENERATOR, _COROUTINE, _AWAITABLE_GENERATOR, _ASYNC_GENERATOR = 0x20, 0x80, 0x100, 0x200


def _load_libc() -> Any:
    """Its calls keep the GIL. Otherwise each marker could wait 5 ms to get that back."""
    if sys.platform != "linux" or os.uname().machine not in _FSTAT_AND_FUTEX:
        return None
    try:
        import ctypes
        return ctypes.PyDLL(None) if sys.maxsize > 2**32 else None
    except (ImportError, AttributeError, OSError):
        return None


def _by_prctl(libc: Any) -> Callable[[bytes | None], None]:
    prctl = libc.prctl

    def mark(name: bytes | None) -> None:
        # evtop cannot take a page fault to read the name. A fresh copy is in memory.
        prctl(_PRCTL, _BEGIN if name else _END, name and name + b"\0", None, None)

    return mark


def _descriptors(text: str) -> list[int]:
    """The four numbers of fd:A,B:C,D, or none."""
    import re
    found = re.fullmatch(r"fd:([0-9]{1,9}),([0-9]{1,9}):([0-9]{1,20}),([0-9]{1,20})", text)
    return [int(number) for number in found.groups()] if found else []


def _status(fd: int, inode: int) -> os.stat_result | None:
    try:
        status = os.fstat(fd)
    except OSError:
        return None
    return status if status.st_ino == inode else None


def _is_pipe(fd: int, inode: int) -> bool:
    status = _status(fd, inode)
    return status is not None and stat.S_ISFIFO(status.st_mode)


class _Channel:
    """The way to an evtop that has no BPF."""

    def __init__(self, libc: Any, commands: int, acks: int) -> None:
        import ctypes
        import threading
        import time

        self.libc, self.commands, self.acks = libc, commands, acks
        self.long, self.thread_id, self.now = ctypes.c_long, threading.get_native_id, time.monotonic
        self.stat_type, self.pollfd_type = ctypes.c_uint64 * 32, ctypes.c_int * 2
        self.ack_type = ctypes.c_char * 5
        self.fstat, self.futex = map(ctypes.c_long, _FSTAT_AND_FUTEX[os.uname().machine])
        self.patience = (ctypes.c_long * 2)(1, 0)
        self.pipes = self.identify(commands), self.identify(acks)
        self.open = True
        self.address = 0
        self.words: Any = None

    def map_slots(self, fd: int, inode: int) -> None:
        import ctypes

        size, status, read_write, shared = 8 * _SLOTS, _status(fd, inode), 3, 1
        seals = self.libc.fcntl(fd, _F_GET_SEALS)
        if not status or status.st_size != size or seals < 0 or ~seals & _FIXED_SIZE:
            return
        # The mmap module would keep a descriptor of its own, which the program might close.
        self.libc.mmap.restype = ctypes.c_long
        self.address = self.libc.mmap(None, self.long(size), read_write, shared, fd, None)
        if self.address != -1:
            self.words = (ctypes.c_uint32 * (2 * _SLOTS)).from_address(self.address)

    def identify(self, fd: int) -> Any:
        """Its device and inode, which come first in struct stat."""
        status = self.stat_type()
        self.libc.syscall(self.fstat, fd, status)
        return status[:2]

    def is_open(self) -> bool:
        """The program may have reused a descriptor. A pipe that nobody reads polls as an error."""
        self.open = (self.open
                     and (self.identify(self.commands), self.identify(self.acks)) == self.pipes
                     and self.libc.poll(self.pollfd_type(self.commands), self.long(1), 0) <= 0)
        return self.open

    def take_slot(self, tid: int) -> int | None:
        """Python has no compare-and-swap. The loser of a race goes on before its answer."""
        words = self.words
        for attempt in range(_SLOT_TRIES if words else 0):
            slot = (tid + attempt) % _SLOTS
            if not words[2 * slot]:
                words[2 * slot] = tid
                words[2 * slot + 1] = int(self.now() * 1e6)
                return slot
        return None

    def send(self, line: bytes) -> bool:
        """A signal may interrupt the write, and that is the only failure that passes."""
        for _ in range(100):
            if self.libc.write(self.commands, line, self.long(len(line))) > 0:
                return True
            if not self.is_open():
                break
        self.open = False
        return False

    def mark(self, name: bytes | None) -> None:
        if not self.is_open():
            return
        tid = self.thread_id()
        verb, text = ("begin", name.hex()) if name else ("end", "")
        slot = self.take_slot(tid)
        if slot is None:
            sent = self.send(f"region-{verb} {tid} {text}\n".encode())
            while sent and self.libc.read(self.acks, self.ack_type(), self.long(5)) < 0:
                sent = self.is_open()
            return
        word, futex_wait = self.long(self.address + 8 * slot), 0
        try:
            sent = self.send(f"region-{verb} {tid}@{slot} {text}\n".encode())
            while sent and self.words[2 * slot] == tid:
                self.libc.syscall(self.futex, word, futex_wait, tid, self.patience)
                sent = self.words[2 * slot] != tid or self.is_open()
        finally:  # a signal's handler may raise
            if self.words[2 * slot] == tid:
                self.words[2 * slot] = 0


def _connect(default: str) -> Callable[[bytes | None], None] | None:
    """Returns what sends a marker: a name for a begin, and None for an end."""
    setting = os.environ.get("EVTOP_REGIONS", default)
    libc = _load_libc() if setting == "1" or setting.startswith("fd:") else None
    if not libc:
        return None
    if libc.getauxval(_AT_SECURE):
        setting = default
    if setting == "1":
        return _by_prctl(libc)
    pipes, slots = _descriptors(setting), _descriptors(os.environ.get("EVTOP_SLOTS", ""))
    if not pipes or not _is_pipe(pipes[0], pipes[2]) or not _is_pipe(pipes[1], pipes[3]):
        return None
    channel = _Channel(libc, pipes[0], pipes[1])
    if slots and slots[3] == pipes[2]:
        channel.map_slots(slots[0], slots[2])
    return channel.mark


_mark = _connect("0")


def always() -> None:
    """Lets evtop attach at any time, whatever the environment. Call it before any region is made.

    Each marker is then a prctl() that the kernel refuses. EVTOP_REGIONS=0 turns that off.
    """
    global _mark
    _mark = _mark or _connect("1")


def _encode(name: str, suffix: str = "") -> bytes:
    text = name[:_NAME_MAX].partition("\0")[0] or "unnamed"
    cut = text.encode("utf-8", "backslashreplace")[:_NAME_MAX - len(suffix)]
    return (cut.decode("utf-8", "ignore") + suffix).encode()


_suspending_blocks: dict[tuple[CodeType, int], bool] = {}


def _block_suspends(code: CodeType, entered_at: int) -> bool:
    """Whether the `with` block that is entered at that instruction holds a yield or an await."""
    import dis

    bytecode = dis.Bytecode(code)
    rest = [each for each in bytecode if each.offset >= entered_at]
    yields = [each.offset for each in rest if each.opname in ("YIELD_VALUE", "YIELD_FROM")]
    if rest[0].opname == "SETUP_WITH":  # before Python 3.11
        return any(offset < rest[0].argval for offset in yields)
    entries = getattr(bytecode, "exception_entries", ())

    def handlers(offset: int) -> list[int]:
        """Where an exception at that offset goes, innermost first."""
        found: list[int] = []
        while True:
            offset = next((each.target for each in entries if each.start <= offset < each.end), -1)
            if offset < 0 or offset in found:
                return found
            found.append(offset)

    block = handlers(next(each.offset for each in rest if each.offset > entered_at))
    return any(not block or block[0] in handlers(offset) for offset in yields)


def _contextlib_function(frame: FrameType | None) -> str:
    return frame.f_code.co_name if frame and frame.f_globals.get("__name__") == "contextlib" else ""


def _can_suspend(frame: FrameType | None) -> bool:
    return bool(frame and frame.f_code.co_flags & (_GENERATOR | _COROUTINE | _ASYNC_GENERATOR))


def _would_suspend(frame: FrameType) -> bool:
    caller = frame.f_back
    # What @contextmanager yields to is the block that uses it, so that block decides.
    if caller and caller.f_back and _contextlib_function(caller) == "__enter__":
        user = caller.f_back
        if _contextlib_function(user):  # an ExitStack, which may stay open for any time
            return _can_suspend(user.f_back)
        return _can_suspend(user) and _would_suspend(user)
    place = frame.f_code, frame.f_lasti
    if place not in _suspending_blocks:
        _suspending_blocks[place] = _block_suspends(*place)
    return _suspending_blocks[place]


_has_room_for_wrappers = False


def _make_room_for_wrappers() -> None:
    """A wrapper adds up to three frames to each call, which must not end a program's recursion."""
    global _has_room_for_wrappers
    if not _has_room_for_wrappers:
        _has_room_for_wrappers = True
        sys.setrecursionlimit(min(4 * sys.getrecursionlimit() + 50, 2**31 - 1))


def _run_steps(mark: Callable[[bytes | None], None], name: bytes,
               steps: Any) -> Generator[Any, Any, Any]:
    """Runs a generator or a coroutine, inside a region only while it is not suspended."""
    resume, value = steps.send, None
    while True:
        mark(name)
        try:
            yielded = [resume(value)]  # in a list, so that no reference to it stays here
        except StopIteration as stop:
            return stop.value
        finally:
            value = None
            mark(None)
        try:
            resume, value = steps.send, (yield yielded.pop())
        except BaseException as error:
            resume, value = steps.throw, error


class Region:
    """What region() returns. It may be kept, nested in itself, and shared among threads."""

    __slots__ = ()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        pass

    def __call__(self, function: _Function) -> _Function:
        return function


class _MarkedRegion(Region):
    __slots__ = ("_mark", "_text", "_name", "_refused")

    def __init__(self, mark: Callable[[bytes | None], None], name: str) -> None:
        self._mark, self._text, self._name = mark, name, _encode(name)
        # For each block that is open in a frame that can be suspended, whether it was refused.
        self._refused: dict[int, list[bool]] = {}

    def _refuse(self, reason: str) -> None:
        """An empty region carries the reason to the report, since the program must not be told."""
        self._mark(_encode(self._text, f" (not measured: {reason})"))
        self._mark(None)

    def __enter__(self) -> None:
        frame = sys._getframe(1)
        if frame.f_code.co_flags & (_GENERATOR | _COROUTINE | _ASYNC_GENERATOR):
            refused = _would_suspend(frame)
            self._refused.setdefault(id(frame), []).append(refused)
            if refused:
                return self._refuse("it yields or awaits")
        self._mark(self._name)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._refused and (frame := id(sys._getframe(1))) in self._refused:
            blocks = self._refused[frame]
            if len(blocks) == 1:
                del self._refused[frame]
            if blocks.pop():
                return
        self._mark(None)

    def __call__(self, function: Any) -> Any:
        import functools
        import types

        if isinstance(function, (staticmethod, classmethod)):
            return type(function)(self(function.__func__))
        # A wrapper would hide the attributes of anything else, such as a class or a cache.
        if not isinstance(function, (types.FunctionType, types.MethodType, type(len))):
            self._refuse("not a function")
            return function
        flags = function.__code__.co_flags if hasattr(function, "__code__") else 0
        if flags & _ASYNC_GENERATOR:
            self._refuse("an async generator")
            return function
        _make_room_for_wrappers()
        mark, name, step = self._mark, self._name, _encode(self._text, " (step)")

        def call(*args: Any, **keywords: Any) -> Any:
            mark(name)
            try:
                return function(*args, **keywords)
            finally:
                mark(None)

        def generate(*args: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            return (yield from _run_steps(mark, step, function(*args, **keywords)))

        if flags & (_COROUTINE | _AWAITABLE_GENERATOR):
            types.coroutine(generate)  # changes it in place

        async def wait(*args: Any, **keywords: Any) -> Any:
            awaitable: Any = generate(*args, **keywords)
            return await awaitable

        wrapper: Any = wait if flags & _COROUTINE else generate if flags & _GENERATOR else call
        return functools.wraps(function)(wrapper)


_UNMARKED = Region()

if TYPE_CHECKING:
    @overload
    def region(name: str) -> Region: ...
    @overload
    def region(name: _Function) -> _Function: ...
    def region(name: Any) -> Any: ...
else:
    def region(name: Any) -> Any:
        """A region, for `with` or as a decorator. A bare @region takes the function's name.

        A decorated generator or coroutine has an instance of "NAME (step)" for each stretch
        between two suspensions. A `with` block that yields or awaits is not measured, and its
        row says so: the thread would run other code inside it.
        """
        if isinstance(name, str):
            return _MarkedRegion(_mark, name) if _mark else _UNMARKED
        function = getattr(name, "__func__", name)
        if callable(function):
            return region(getattr(function, "__qualname__", ""))(name)
        return region(str(name))
