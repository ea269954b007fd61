//! Filters points on the GPU and processes the survivors, with no readback in between.
//!
//! The filter counts what it keeps, and that count is the size of the next dispatch. Both can need
//! more workgroups than the device's limit, which neither the shaders nor this program need to know.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use gpu_dispatch::{AdapterKind, Device, DispatchIndirectArgs};

/// Keeps the random points that fall inside a circle, measures them, and checks both on the CPU.
#[derive(Parser)]
struct Arguments {
    /// How many points [default: 100 million, or 1 million on a software driver]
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
    ensure!(u64::from(count) <= most, "this device holds up to {most} points, not {count}");

    let points = random_points(count);
    let (survivors, distances) = compact(&gpu, &points)?;
    check(&points, &survivors, &distances)?;
    let pi = 4.0 * survivors.len() as f64 / f64::from(count);
    println!("the CPU agrees on all {} survivors, which make pi about {pi:.3}", survivors.len());
    Ok(())
}

/// Each is two 15-bit coordinates.
fn random_points(count: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| random.u32(..) & 0x7fff_7fff).collect()
}

/// The index of each point inside the circle, and its distance from the centre.
fn compact(gpu: &Device, points: &[u32]) -> Result<(Vec<u32>, Vec<f32>)> {
    let filter = gpu.compute_pipeline(include_str!("filter.wgsl"))?;
    let measure = gpu.compute_pipeline(include_str!("measure.wgsl"))?;
    let points = gpu.buffer_from(points)?;
    let (survivors, distances) = (gpu.buffer(points.len())?, gpu.buffer(points.len())?);
    let count = gpu.buffer_from(&[DispatchIndirectArgs { x: 0, y: 1, z: 1 }])?;

    let bindings = [
        ("points", points.binding()),
        ("survivors", survivors.binding()),
        ("count", count.binding()),
        ("distances", distances.binding()),
    ];
    let mut encoder = gpu.encoder();
    encoder.dispatch_threads(&filter, &bindings[..3], points.len())?;
    encoder.dispatch_threads_indirect(&measure, &bindings, &count)?;
    let commands = encoder.finish()?;

    gpu.wait_idle()?;
    let started = Instant::now();
    gpu.queue().submit(commands)?.wait()?;
    println!("filtered and measured {} points in {:.1?}", points.len(), started.elapsed());

    let kept = count.read()?[0].x as usize;
    Ok((survivors.slice(..kept).read()?, distances.slice(..kept).read()?))
}

fn check(points: &[u32], survivors: &[u32], distances: &[f32]) -> Result<()> {
    let squared = |point: u32| (point & 0xffff).pow(2) + (point >> 16).pow(2);
    let mut awaited: Vec<bool> = points.iter().map(|&point| squared(point) < 1 << 30).collect();
    for (&index, &got) in survivors.iter().zip(distances) {
        let due = awaited.get_mut(index as usize).is_some_and(std::mem::take);
        ensure!(due, "point {index} is outside the circle, or was kept twice");
        let want = (squared(points[index as usize]) as f32).sqrt();
        ensure!((got - want).abs() <= 1e-5 * want, "point {index} is {want} away, not {got}");
    }
    ensure!(!awaited.contains(&true), "a point inside the circle was dropped");
    Ok(())
}

#[cfg(test)]
#[path = "../common/testing.rs"]
mod testing;

#[cfg(test)]
mod tests {
    use gpu_dispatch::Limits;

    use super::*;

    const OUTSIDE: u32 = 0x7fff_7fff;
    const FIVE_AWAY: u32 = 0x0003_0004;

    #[test]
    fn keeps_none_some_or_all_on_both_sides_of_the_group_limit() {
        let limits = Limits { max_compute_workgroups_per_dimension: 100, ..Limits::PORTABLE };
        for gpu in testing::devices(limits) {
            for points in [vec![OUTSIDE], vec![FIVE_AWAY; 257], random_points(100_001)] {
                let (survivors, distances) = compact(&gpu, &points).unwrap();
                check(&points, &survivors, &distances).unwrap();
            }
        }
    }

    #[test]
    fn the_check_refuses_wrong_answers() {
        let points = [FIVE_AWAY, OUTSIDE];
        assert!(check(&points, &[0], &[5.0]).is_ok());
        assert!(check(&points, &[0], &[5.1]).is_err());
        assert!(check(&points, &[0, 0], &[5.0, 5.0]).is_err());
        assert!(check(&points, &[], &[]).is_err());
    }
}
