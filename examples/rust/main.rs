//! A fiber that starts on one thread and resumes on another, on glibc's `ucontext`.

use std::cell::Cell;
use std::hint::black_box;
use std::process::ExitCode;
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

/// Tells whether the fiber saw this thread's number.
fn resume_as(worker: u32) -> bool {
    WORKER.set(worker);
    // SAFETY: as above.
    unsafe { swapcontext(&raw mut SCHEDULER, &raw const FIBER) };
    let seen = SEEN.load(Ordering::Relaxed);
    println!("on worker {worker}, the fiber saw {seen}");
    seen == worker
}

fn main() -> ExitCode {
    let stack: &mut [u8] = vec![0; 1 << 16].leak();
    // SAFETY: the fiber has not started, and its stack is never freed.
    unsafe {
        getcontext(&raw mut FIBER);
        (FIBER.stack, FIBER.stack_size) = (stack.as_mut_ptr(), stack.len());
        makecontext(&raw mut FIBER, fiber, 0);
    }
    let is_right = resume_as(1) && std::thread::spawn(|| resume_as(2)).join().is_ok_and(|ok| ok);
    if is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
