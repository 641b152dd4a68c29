//! Waits in the kernel through Rust's standard library, from two callers.
use std::time::Duration;

#[inline(always)]
fn doze() {
    std::thread::sleep(Duration::from_millis(1)); // the site of doze
}

#[inline(never)]
fn often() {
    for _ in 0..60 {
        doze();
    }
}

#[inline(never)]
fn seldom() {
    for _ in 0..20 {
        doze();
    }
}

fn main() {
    often();
    seldom();
}
