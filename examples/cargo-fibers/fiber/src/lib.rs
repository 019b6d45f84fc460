//! A fiber that any thread may resume, on glibc's `ucontext`.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

/// Larger than a `ucontext_t`, whose first fields are the same on every 64-bit Linux.
#[repr(C, align(16))]
struct Context {
    flags: usize,
    link: *mut Context,
    stack: *mut u8,
    stack_flags: i32,
    stack_size: usize,
    rest: [u8; 8192],
}

unsafe extern "C" {
    fn getcontext(context: *mut Context) -> i32;
    fn makecontext(context: *mut Context, start: extern "C" fn(), arguments: i32, ...);
    fn swapcontext(save: *mut Context, next: *const Context) -> i32;
}

// SAFETY: zero is a value of each field.
static mut FIBER: Context = unsafe { std::mem::zeroed() };
static mut SCHEDULER: Context = unsafe { std::mem::zeroed() };
static SEEN: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static WORKER: Cell<u32> = const { Cell::new(0) };
}

extern "C" fn fiber() {
    loop {
        // `black_box` stands for any code that takes the variable by reference.
        SEEN.store(WORKER.with(|worker| black_box(worker).get()), Ordering::Relaxed);
        // SAFETY: one thread at a time uses the contexts.
        unsafe { swapcontext(&raw mut FIBER, &raw const SCHEDULER) };
    }
}

/// Call this once, before [`resume_as`].
pub fn create() {
    let stack: &mut [u8] = vec![0; 1 << 16].leak();
    // SAFETY: the fiber has not started, and its stack is never freed.
    unsafe {
        getcontext(&raw mut FIBER);
        (FIBER.stack, FIBER.stack_size) = (stack.as_mut_ptr(), stack.len());
        makecontext(&raw mut FIBER, fiber, 0);
    }
}

/// Gives this thread a number and runs the fiber on it. Returns the number that the fiber saw.
///
/// ```
/// fiber::create();
/// assert_eq!(fiber::resume_as(7), 7);
/// ```
pub fn resume_as(worker: u32) -> u32 {
    WORKER.set(worker);
    // SAFETY: one thread at a time uses the contexts.
    unsafe { swapcontext(&raw mut SCHEDULER, &raw const FIBER) };
    SEEN.load(Ordering::Relaxed)
}
