//! The trials of single features. Each library does the work in its own best way.

mod ours;
mod plain;

use anyhow::Result;

use super::rendering::Rendering;
use crate::{
    trial::{Prepared, timed, trial},
    workload::{Draws, Uses},
};

/// Submits the uses once.
type Run<'a> = Box<dyn FnMut() -> Result<()> + 'a>;

pub trait Features: Rendering {
    fn fill<'a>(&'a self, uses: &'a Uses, out: Self::Buffer) -> Result<Run<'a>>;
    fn paint<'a>(&'a self, uses: &'a Uses, target: &Self::Texture) -> Result<Run<'a>>;
}

pub fn uses<'a, A: Features>(api: &'a A, uses: &'a Uses) -> Prepared<'a> {
    let bytes = 4 * u64::from(uses.count);
    let (out, target) = (api.buffer(bytes, false)?, api.texture(Draws::SIDE, true)?);
    let is_drawn = uses.feature.is_drawn();
    let run = if is_drawn { api.paint(uses, &target) } else { api.fill(uses, out.clone()) }?;
    api.flush()?;
    trial(
        run,
        |run| timed(uses.count as usize, || run().and_then(|()| api.wait())),
        move |_| match is_drawn {
            true => api.texels(&target, Draws::SIDE),
            false => api.read_to_vec(None, &out, bytes),
        },
    )
}
