//! Finds primes with rayon, and hands them to a thread of the standard library's.

use std::error::Error;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rayon::prelude::*;

fn is_prime(number: u64) -> bool {
    (2..=number.isqrt()).all(|divisor| !number.is_multiple_of(divisor))
}

fn main() -> Result<(), Box<dyn Error>> {
    // WASI does not tell how many processors there are.
    rayon::ThreadPoolBuilder::new().num_threads(4).build_global()?;
    let (sender, receiver) = mpsc::sync_channel::<u64>(8);
    let collector = thread::spawn(move || {
        thread::sleep(Duration::from_millis(10));
        Vec::from_iter(std::iter::from_fn(|| receiver.recv_timeout(Duration::from_secs(60)).ok()))
    });
    (2..20_000)
        .into_par_iter()
        .filter(|&n| is_prime(n))
        .try_for_each_with(sender, |s, n| s.send(n))?;

    let mut primes = collector.join().map_err(|_| "the collector has panicked")?;
    primes.par_sort_unstable();
    let widest_gap = primes.par_windows(2).map(|pair| pair[1] - pair[0]).max();
    println!("{} primes, the widest gap {widest_gap:?}", primes.len());
    Ok(())
}
