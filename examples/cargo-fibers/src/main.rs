//! Resumes a fiber on two threads. The fiber and its thread-local are in a dependency.

fn resume_as(worker: u32) {
    println!("on worker {worker}, the fiber saw {}", fiber::resume_as(worker));
}

fn main() {
    fiber::create();
    resume_as(1);
    std::thread::spawn(|| resume_as(2)).join().expect("the worker does not panic");
}
