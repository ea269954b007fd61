//! All that a file of cases imports: `use crate::cases::support::*;`.

mod busy;
mod census;
mod formats;
mod kernels;
mod layouts;
mod render;
mod textures;

pub use busy::*;
pub use census::*;
pub use formats::*;
pub use gpu_core::*;
pub use kernels::*;
pub use layouts::*;
pub use render::*;
pub use textures::*;

pub(crate) use crate::{
    case::{Suite, case, cases},
    check::{Outcome, check, failure, holds, refused, same, same_elements, says, skip},
    gpu::{DeviceExt, Gpu, QueueExt},
    picture::{Texel, same_picture},
    rule::{Rule, rule, rules},
};

/// A `read_async` that has been started.
pub type PendingRead = std::pin::Pin<Box<dyn Future<Output = Result<Vec<u32>>>>>;

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;

/// Words that differ from each other, from zero, and from those of another seed.
pub fn pattern(len: usize, seed: u32) -> Vec<u32> {
    let first = seed.wrapping_mul(0x85eb_ca6b);
    (0..len as u32).map(|index| (index ^ first).wrapping_mul(0x9e37_79b1) | 1).collect()
}

/// The same as bytes, of any length.
pub fn byte_pattern(len: usize, seed: u32) -> Vec<u8> {
    bytemuck::cast_slice(&pattern(len.div_ceil(4), seed))[..len].to_vec()
}

/// Each word plus `amount`.
pub fn plus(words: &[u32], amount: u32) -> Vec<u32> {
    words.iter().map(|word| word.wrapping_add(amount)).collect()
}

/// The number of `u32` that any binding's offset may be a multiple of.
pub const BLOCK: usize = 64;

/// Runs `body` on each of `count` threads, which start together.
pub fn on_threads<T: Send>(count: u32, body: impl Fn(u32) -> Outcome<T> + Sync) -> Outcome<Vec<T>> {
    let (start, body) = (&std::sync::Barrier::new(count as usize), &body);
    std::thread::scope(|scope| {
        let spawn = |index| {
            scope.spawn(move || {
                start.wait();
                body(index)
            })
        };
        let threads: Vec<_> = (0..count).map(spawn).collect();
        threads.into_iter().map(|it| it.join().map_err(|_| failure("a thread panicked"))?).collect()
    })
}
