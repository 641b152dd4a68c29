//! Takes 100 faults in a method of a generic type, and 100 in a method of a trait.

const STRIDE: usize = 65536;
static mut PAGES: [u8; 201 * STRIDE] = [0; 201 * STRIDE];

struct Stack<T>(T);

trait Fill {
    fn fill(&self);
}

impl<T: Copy + Into<u8>> Stack<T> {
    #[inline(never)]
    fn push(&self) {
        for page in 1..101 {
            unsafe { PAGES[page * STRIDE] = self.0.into() }
        }
    }
}

impl Fill for Stack<u8> {
    #[inline(never)]
    fn fill(&self) {
        for page in 101..201 {
            unsafe { PAGES[page * STRIDE] = self.0 }
        }
    }
}

fn main() {
    let stack: Stack<u8> = Stack(1);
    stack.push();
    stack.fill();
}
