//! markers MODE: regions with known counts. markers.py and markers.go have the same modes.
#[path = "../../../src/include/evtop.rs"]
mod evtop;

use std::fs::File;
use std::os::unix::io::AsRawFd;
use std::os::unix::process::parent_id;
use std::time::{Duration, Instant};
use std::{env, io, panic, thread};

extern "C" {
    fn mmap(at: usize, size: usize, protection: i32, flags: i32, fd: i32, offset: i64) -> *mut u8;
    fn getpagesize() -> i32;
    fn dup2(old: i32, new: i32) -> i32;
    fn signal(number: i32, handler: usize) -> usize;
}

/// Each unit is a call of getppid and ten page faults.
fn work(units: usize) {
    unsafe {
        let (page, read_write, shared_anonymous) = (getpagesize() as usize, 3, 0x21);
        let memory = mmap(0, 10 * units * page, read_write, shared_anonymous, -1, 0);
        (0..10 * units).for_each(|index| memory.add(index * page).write_volatile(1));
    }
    (0..units).for_each(|_| assert_ne!(parent_id(), u32::MAX));
}

fn worker() {
    for _ in 0..25 {
        let region = evtop::region("worker");
        work(1);
        thread::sleep(Duration::from_micros(100));
        work(2);
        drop(region);
        work(1);
    }
}

fn failing() {
    let _region = evtop::region("failing");
    work(2);
    panic::resume_unwind(Box::new(()));
}

fn known() {
    let outer = evtop::region("outer");
    work(1);
    for units in [10, 20] {
        let _region = evtop::region("inner");
        work(units);
    }
    drop(outer);
    for _ in 0..3 {
        assert!(panic::catch_unwind(failing).is_err());
        work(5);
    }
    let long = ["x".repeat(63) + "a", "x".repeat(9999), "é".repeat(40)];
    for name in [&long[0], &long[1], &long[2], "a b\nc", "cut\0off", "", "\0"] {
        let _region = evtop::region(name);
    }
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(worker))));
}

fn pair() {
    let _region = evtop::region("pair");
}

fn keep_errno() {
    let before = File::open("/dev/null/file").unwrap_err().raw_os_error();
    pair();
    assert_eq!(io::Error::last_os_error().raw_os_error(), before);
}

fn hold() {
    let (sigpipe, default) = (13, 0);
    unsafe { signal(sigpipe, default) };
    let region = evtop::region("held");
    File::create("ready").unwrap();
    File::open("go").unwrap();
    drop(region);
    pair();
    File::create("through").unwrap();
}

fn usurp() {
    pair();
    let own = File::create("own-file").unwrap();
    let setting = env::var("EVTOP_REGIONS").unwrap();
    let commands = setting[3..].split(',').next().unwrap();
    unsafe { dup2(own.as_raw_fd(), commands.parse().unwrap()) };
    pair();
}

/// Prints the median nanoseconds of a pair.
fn repeat() {
    let burst = |_| {
        let start = Instant::now();
        (0..200).for_each(|_| pair());
        start.elapsed().as_nanos()
    };
    let mut took: Vec<_> = (0..51).map(burst).collect();
    took.sort_unstable();
    println!("{}", took[25] as f64 / 200.0);
}

fn main() {
    match env::args().nth(1).unwrap().as_str() {
        "known" => known(),
        "pair" => keep_errno(),
        "always" => {
            evtop::always();
            pair();
        }
        "hold" => hold(),
        "usurp" => usurp(),
        "repeat" => repeat(),
        _ => panic!("no such mode"),
    }
}
