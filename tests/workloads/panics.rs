//! Calls `parse` 100 times, and every tenth call panics. A call makes one getppid, and another is
//! made outside after each. It exits 0 only if every panic was caught.
use std::os::unix::process::parent_id;
use std::panic;

#[no_mangle]
#[inline(never)]
pub fn parse(i: u32) -> u32 {
    let parent: u32 = parent_id();
    assert!(i % 10 != 0);
    parent + i
}

fn main() {
    let mut caught: u32 = 0;

    panic::set_hook(Box::new(|_| {}));
    for i in 0..100 {
        caught += u32::from(panic::catch_unwind(|| parse(i)).is_err());
        let _ = parent_id();
    }
    std::process::exit(i32::from(caught != 10));
}
