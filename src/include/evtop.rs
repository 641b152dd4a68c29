//! Marks regions of a Rust program for `evtop --in region`. Copy this file; it needs no crate.
//!
//! ```text
//! mod evtop;
//!
//! let _region = evtop::region("parse");
//! ```
//!
//! Regions belong to their thread and nest 8 deep. Unless evtop has set `EVTOP_REGIONS`, a marker
//! is the test of one variable. The evtop manual's page on regions has the rest, and the protocol.
//! This needs Rust 1.63, in any edition, and marks only on Linux on x86-64 and arm64.
#![allow(dead_code, unsafe_code, unused_unsafe)]

use std::env;
use std::io::Write;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU8, AtomicUsize};

/// An open region. It ends when this is dropped, as by a return, a `?` or a panic.
///
/// It is not `Send`, because its thread must end it. An end belongs to the thread's latest region,
/// so drop inner ones first, and hold none across an `.await`.
#[must_use = "the region ends when this is dropped: write `let _region = ...`"]
#[derive(Debug)]
pub struct Region {
    open: bool,
    thread: PhantomData<*const ()>,
}

/// Begins a region. Its name ends at a NUL, or after 63 bytes.
#[inline]
pub fn region(name: &str) -> Region {
    Region {
        open: MODE.load(Relaxed) != ABSENT && begin(name),
        thread: PhantomData,
    }
}

impl Drop for Region {
    #[inline]
    fn drop(&mut self) {
        if self.open {
            mark(&[]);
        }
    }
}

/// Lets evtop attach at any time, whatever the environment.
///
/// Each marker is then a `prctl()` that the kernel refuses. `EVTOP_REGIONS=0` turns that off.
pub fn always() {
    MODE.store(read_mode("1"), Release);
}

const ABSENT: u8 = 0;
const UNKNOWN: u8 = 1;
const BY_PRCTL: u8 = 2;
const BY_CHANNEL: u8 = 3;

const PRCTL_OPTION: usize = 0x4556_5450;
const NAME_MAX: usize = 63;
const SLOTS: usize = 1024;
const SLOT_TRIES: usize = 16;
const EINTR: isize = -4;

static MODE: AtomicU8 = AtomicU8::new(UNKNOWN);
static COMMANDS: Pipe = Pipe::new();
static ACKS: Pipe = Pipe::new();
static SLOTS_ADDRESS: AtomicUsize = AtomicUsize::new(0);

#[cold]
fn begin(name: &str) -> bool {
    // Threads that race here find the same. A lock would not survive a fork.
    if MODE.load(Relaxed) == UNKNOWN {
        let _ = MODE.compare_exchange(UNKNOWN, read_mode("0"), Release, Relaxed);
    }
    let start = name.bytes().take(NAME_MAX);
    let mut length = start.take_while(|&byte| byte != 0).count();
    while !name.is_char_boundary(length) {
        length -= 1;
    }
    let name = if length > 0 {
        &name[..length]
    } else {
        "unnamed"
    };
    mark(name.as_bytes())
}

/// The name is empty for an end. Returns whether the marker was sent.
#[cold]
fn mark(name: &[u8]) -> bool {
    match MODE.load(Acquire) {
        BY_PRCTL => {
            // evtop cannot take a page fault to read the name. A fresh copy is in memory.
            let mut copy = [0; NAME_MAX + 1];
            copy[..name.len()].copy_from_slice(name);
            let (edge, text) = match name {
                [] => (2, 0),
                _ => (1, copy.as_ptr() as usize),
            };
            unsafe { syscall(PRCTL, &[PRCTL_OPTION, edge, text]) };
            true
        }
        BY_CHANNEL if tell(name) => true,
        BY_CHANNEL => {
            MODE.store(ABSENT, Relaxed);
            false
        }
        _ => false,
    }
}

fn read_mode(default: &str) -> u8 {
    let mode_of = |text: &str| if text == "1" { BY_PRCTL } else { ABSENT };
    let text = match env::var("EVTOP_REGIONS") {
        Ok(text) => text,
        Err(_) => return mode_of(default),
    };
    let secure = at_secure();
    if secure.unwrap_or_else(|| unsafe { syscall(GETUID, &[]) != syscall(GETEUID, &[]) }) {
        return mode_of(default);
    }
    match (descriptors(&text), secure) {
        (Some([commands, acks, commands_inode, acks_inode]), Some(false)) => {
            COMMANDS.set(commands, commands_inode);
            ACKS.set(acks, acks_inode);
            map_slots(commands_inode);
            BY_CHANNEL
        }
        _ => mode_of(&text),
    }
}

/// Whether this is a setuid program or its like. One that has changed its user cannot find out.
fn at_secure() -> Option<bool> {
    const PATH: &[u8] = b"/proc/self/auxv\0";
    const AT_SECURE: usize = 23;
    const O_CLOEXEC: usize = 0x80000;
    let mut pairs = [[0usize; 2]; 64];
    unsafe {
        let fd = syscall(OPENAT, &[0, PATH.as_ptr() as usize, O_CLOEXEC]);
        if fd >= 0 {
            syscall(READ, &[fd as usize, pairs.as_mut_ptr() as usize, 64 * 16]);
            syscall(CLOSE, &[fd as usize]);
        }
    }
    let found = pairs.iter().find(|pair| pair[0] == AT_SECURE);
    found.map(|pair| pair[1] != 0)
}

/// The four numbers of `fd:A,B:C,D`.
fn descriptors(text: &str) -> Option<[usize; 4]> {
    let (fds, inodes) = text.strip_prefix("fd:")?.split_once(':')?;
    let ((a, b), (c, d)) = (fds.split_once(',')?, inodes.split_once(',')?);
    let number = |digits: &str| digits.parse().ok();
    Some([number(a)?, number(b)?, number(c)?, number(d)?])
}

/// Its mode and size, if it has that inode.
fn status(fd: usize, inode: usize) -> Option<(u64, u64)> {
    let mut words = [0u64; 18];
    let found = unsafe { syscall(FSTAT, &[fd, words.as_mut_ptr() as usize]) } == 0;
    (found && words[1] == inode as u64).then_some((words[by_machine(3, 2)], words[6]))
}

struct Pipe {
    fd: AtomicUsize,
    inode: AtomicUsize,
}

impl Pipe {
    const fn new() -> Self {
        Self {
            fd: AtomicUsize::new(0),
            inode: AtomicUsize::new(0),
        }
    }

    fn set(&self, fd: usize, inode: usize) {
        self.fd.store(fd, Relaxed);
        self.inode.store(inode, Relaxed);
    }

    /// The program may have closed the descriptor, and opened a file of its own in its place.
    fn is_ours(&self) -> bool {
        let found = status(self.fd.load(Relaxed), self.inode.load(Relaxed));
        matches!(found, Some((mode, _)) if mode & 0o170_000 == 0o010_000)
    }

    /// Reads or writes.
    unsafe fn transfer(&self, call: usize, bytes: *mut u8, size: usize) -> bool {
        loop {
            match unsafe { syscall(call, &[self.fd.load(Relaxed), bytes as usize, size]) } {
                EINTR => {}
                done => return done > 0,
            }
        }
    }
}

/// A pipe that nobody reads polls as an error, and writing to it would raise SIGPIPE.
fn is_heard() -> bool {
    let mut commands = [COMMANDS.fd.load(Relaxed) as u32, 0];
    let mut no_wait = [0i64; 2];
    let arguments = [
        commands.as_mut_ptr() as usize,
        1,
        no_wait.as_mut_ptr() as usize,
    ];
    COMMANDS.is_ours() && unsafe { syscall(PPOLL, &arguments) } <= 0
}

/// A marker waits in a slot for its answer, since any thread may take an ack from the pipe.
#[repr(C)]
struct Slot {
    tid: AtomicU32,
    sent_us: AtomicU32,
}

fn map_slots(commands_inode: usize) -> Option<()> {
    const SIZE: usize = 8 * SLOTS;
    const F_GET_SEALS: usize = 1034;
    const FIXED_SIZE: isize = 7;
    const READ_WRITE: usize = 3;
    const SHARED: usize = 1;
    let [fd, _, inode, owner] = descriptors(&env::var("EVTOP_SLOTS").ok()?)?;
    if owner != commands_inode || status(fd, inode)?.1 != SIZE as u64 {
        return None;
    }
    let seals = unsafe { syscall(FCNTL, &[fd, F_GET_SEALS]) };
    if seals < 0 || seals & FIXED_SIZE != FIXED_SIZE || SLOTS_ADDRESS.load(Relaxed) != 0 {
        return None;
    }
    let address = unsafe { syscall(MMAP, &[0, SIZE, READ_WRITE, SHARED, fd]) };
    (address > 0).then(|| SLOTS_ADDRESS.store(address as usize, Release))
}

fn take_slot(tid: u32) -> Option<(usize, &'static Slot)> {
    const MONOTONIC: usize = 1;
    // The file cannot shrink, and is never unmapped.
    let slots = unsafe { (SLOTS_ADDRESS.load(Acquire) as *const [Slot; SLOTS]).as_ref() }?;
    let (number, slot) = (0..SLOT_TRIES)
        .map(|attempt| (tid as usize + attempt) % SLOTS)
        .map(|number| (number, &slots[number]))
        .find(|pair| pair.1.tid.compare_exchange(0, tid, Relaxed, Relaxed) == Ok(0))?;
    let mut now = [0u64; 2];
    unsafe { syscall(CLOCK_GETTIME, &[MONOTONIC, now.as_mut_ptr() as usize]) };
    let now_us = now[0] * 1_000_000 + now[1] / 1000;
    slot.sent_us.store(now_us as u32, Relaxed);
    Some((number, slot))
}

fn await_slot(slot: &Slot, tid: u32) -> bool {
    const FUTEX_WAIT: usize = 0;
    let patience = [1i64, 0];
    let (word, timeout) = (&slot.tid as *const _ as usize, patience.as_ptr() as usize);
    while slot.tid.load(Relaxed) == tid {
        unsafe { syscall(FUTEX, &[word, FUTEX_WAIT, tid as usize, timeout]) };
        if slot.tid.load(Relaxed) == tid && !is_heard() {
            return false;
        }
    }
    true
}

/// Returns false if the channel is gone.
fn tell(name: &[u8]) -> bool {
    const SIZE: usize = 40 + 2 * NAME_MAX;
    if !is_heard() || !ACKS.is_ours() {
        return false;
    }
    let tid = unsafe { syscall(GETTID, &[]) } as u32;
    let slot = take_slot(tid);
    let verb = if name.is_empty() { "end" } else { "begin" };
    let mut line = [0; SIZE];
    let mut rest = &mut line[..];
    let _ = match slot {
        Some((number, _)) => write!(rest, "region-{verb} {tid}@{number} "),
        None => write!(rest, "region-{verb} {tid} "),
    };
    for byte in name {
        let _ = write!(rest, "{byte:02x}");
    }
    let _ = writeln!(rest);
    let length = SIZE - rest.len();
    let sent = unsafe { COMMANDS.transfer(WRITE, line.as_mut_ptr(), length) };
    sent && match slot {
        Some((_, slot)) => await_slot(slot, tid),
        None => unsafe { ACKS.transfer(READ, line.as_mut_ptr(), 5) },
    }
}

const fn by_machine(x86_64: usize, arm64: usize) -> usize {
    if cfg!(target_arch = "x86_64") {
        x86_64
    } else {
        arm64
    }
}

const READ: usize = by_machine(0, 63);
const WRITE: usize = by_machine(1, 64);
const CLOSE: usize = by_machine(3, 57);
const FSTAT: usize = by_machine(5, 80);
const MMAP: usize = by_machine(9, 222);
const FCNTL: usize = by_machine(72, 25);
const GETUID: usize = by_machine(102, 174);
const GETEUID: usize = by_machine(107, 175);
const PRCTL: usize = by_machine(157, 167);
const GETTID: usize = by_machine(186, 178);
const FUTEX: usize = by_machine(202, 98);
const CLOCK_GETTIME: usize = by_machine(228, 113);
const OPENAT: usize = by_machine(257, 56);
const PPOLL: usize = by_machine(271, 73);

/// Returns the result or -errno, and on other systems always fails. The C library's calls would
/// change errno, and no way to declare them suits both Rust 1.63 and the 2024 edition.
#[allow(unused)]
unsafe fn syscall(number: usize, arguments: &[usize]) -> isize {
    let at = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let mut result: isize = -38;
    #[cfg(all(target_os = "linux", target_pointer_width = "64", not(miri)))]
    unsafe {
        #[cfg(target_arch = "x86_64")]
        ::std::arch::asm!(
            "syscall", inlateout("rax") number => result, in("rdi") at(0), in("rsi") at(1),
            in("rdx") at(2), in("r10") at(3), in("r8") at(4), in("r9") at(5),
            lateout("rcx") _, lateout("r11") _, options(nostack),
        );
        #[cfg(target_arch = "aarch64")]
        ::std::arch::asm!(
            "svc 0", in("x8") number, inlateout("x0") at(0) => result, in("x1") at(1),
            in("x2") at(2), in("x3") at(3), in("x4") at(4), in("x5") at(5), options(nostack),
        );
    }
    result
}
