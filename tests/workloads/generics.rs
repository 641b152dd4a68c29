//! Rust functions for func: to find by their source names. Each makes its own number of getppid().
use std::os::unix::process::parent_id;

fn work(calls: usize) {
    for _ in 0..calls {
        let _ = parent_id();
    }
}

struct Stack<T>(T);

trait Quick {
    fn run(&self);
}

trait Slow {
    fn run(&self);
}

impl<T> Stack<T> {
    fn push(&self) {
        work(std::mem::size_of_val(&self.0));
    }
}

impl Quick for Stack<u8> {
    fn run(&self) {
        work(2);
    }
}

impl Slow for Stack<u8> {
    fn run(&self) {
        work(3);
    }
}

struct Queue;

impl Queue {
    fn run(&self) {
        work(4);
    }
}

impl Slow for Queue {
    fn run(&self) {
        work(5);
    }
}

fn main() {
    Queue.run();
    Slow::run(&Queue);
    Stack(0u8).push();
    Stack(0u32).push();
    Quick::run(&Stack(0u8));
    Slow::run(&Stack(0u8));
}
