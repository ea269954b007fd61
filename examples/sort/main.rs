//! Sorts random keys with a radix sort: four passes of three dispatches.

mod sorter;

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use gpu_dispatch::{AdapterKind, Device};

/// Sorts random 32-bit keys on the GPU, and compares them with the CPU's sort.
#[derive(Parser)]
struct Arguments {
    /// How many keys [default: 100 million, or 1 million on a software driver]
    #[arg(value_parser = clap::value_parser!(u32).range(1..), allow_negative_numbers = true)]
    count: Option<u32>,
}

fn main() -> Result<()> {
    let Arguments { count } = Arguments::parse();
    let gpu = gpu_dispatch::open()?;
    println!("{}", gpu.info());
    let software = gpu.info().kind == AdapterKind::Software;
    let count = count.unwrap_or(if software { 1_000_000 } else { 100_000_000 });
    let most = gpu.limits().max_storage_buffer_binding_size / 4;
    ensure!(u64::from(count) <= most, "this device holds up to {most} keys, not {count}");

    let mut random = fastrand::Rng::with_seed(1);
    sort(&gpu, (0..count).map(|_| random.u32(..)).collect())
}

fn sort(gpu: &Device, mut keys: Vec<u32>) -> Result<()> {
    let buffer = gpu.buffer_from(&keys)?;
    let commands = sorter::record(gpu, &buffer)?;
    gpu.wait_idle()?;

    let started = Instant::now();
    gpu.queue().submit(&commands)?.wait()?;
    println!("the GPU sorted {} keys in {:.1?}", keys.len(), started.elapsed());

    let started = Instant::now();
    keys.sort_unstable();
    let elapsed = started.elapsed();
    let sorted = buffer.read()?;
    if let Some(at) = sorted.iter().zip(&keys).position(|(got, want)| got != want) {
        bail!("key {at} is {}, not {}", sorted[at], keys[at]);
    }
    println!("one CPU core found the same order in {elapsed:.1?}");
    Ok(())
}

#[cfg(test)]
#[path = "../common/testing.rs"]
mod testing;

#[cfg(test)]
mod tests {
    use gpu_dispatch::Limits;

    use super::*;

    #[test]
    fn sorts_part_tiles_equal_keys_and_the_largest_key() {
        let mut random = fastrand::Rng::with_seed(2);
        for gpu in testing::devices(Limits::PORTABLE) {
            sort(&gpu, vec![7]).unwrap();
            sort(&gpu, (0..3841).map(|_| random.u32(u32::MAX - 2..)).collect()).unwrap();
            sort(&gpu, (0..130_001).map(|_| random.u32(..)).collect()).unwrap();
        }
    }
}
