//! The trials that draw and that transfer textures, written once over [`Rendering`].

mod ours;
mod plain;

use anyhow::Result;
pub use plain::square;

use super::Api;
use crate::{
    trial::{Prepared, timed, trial},
    workload::{Direction, Draws, Queue, TextureTransfer},
};

/// The calls that these trials add to [`Api`], each spelled as the library's own docs advise.
pub trait Rendering: Api {
    type Texture;
    /// A pipeline, its bind groups and its target.
    type Scene;

    /// A texture for copies, and either for drawing to or for sampling.
    fn texture(&self, side: u32, drawn_to: bool) -> Result<Self::Texture>;
    fn write_texture(&self, texture: &Self::Texture, texels: &[u32]) -> Result<()>;
    fn read_texture(
        &self,
        reader: &Self::Reader,
        texture: &Self::Texture,
        texels: &mut [u32],
    ) -> Result<()>;

    fn scene(&self, draws: &Draws, target: &Self::Texture) -> Result<Self::Scene>;
    fn draw(&self, draws: &Draws, scene: &Self::Scene) -> Result<Self::Commands>;
    /// A function that submits the draws, as cheaply as the library can repeat them.
    fn replay_draws<'a>(&'a self, draws: &'a Draws, scene: Self::Scene) -> Result<Submit<'a>>;

    fn texels(&self, texture: &Self::Texture, side: u32) -> Result<Vec<u32>> {
        let mut texels = vec![0; side.pow(2) as usize];
        self.read_texture(&self.reader(size_of_val(&texels[..]) as u64)?, texture, &mut texels)?;
        Ok(texels)
    }
}

type Submit<'a> = Box<dyn Fn() -> Result<()> + 'a>;

pub fn draws<'a, A: Rendering>(api: &'a A, draws: &'a Draws) -> Prepared<'a> {
    let target = api.texture(Draws::SIDE, true)?;
    let scene = api.scene(draws, &target)?;
    api.flush()?;
    let submit: Submit = match draws.replay {
        true => api.replay_draws(draws, scene)?,
        false => Box::new(move || {
            api.submit(Queue::Main, api.draw(draws, &scene)?).and_then(|()| api.wait())
        }),
    };
    trial(
        target,
        move |_| {
            let time = timed(draws.count(), &submit);
            api.wait().and(time)
        },
        |target| api.texels(&target, Draws::SIDE),
    )
}

pub fn transfer<'a, A: Rendering>(api: &'a A, job: &'a TextureTransfer) -> Prepared<'a> {
    let &TextureTransfer { side, ref transfer } = job;
    let (payload, texture) = (transfer.payload(), api.texture(side, false)?);
    let upload = move |texture: &_| api.write_texture(texture, &payload).and_then(|()| api.flush());
    match transfer.direction {
        Direction::Up => trial(
            texture,
            move |texture| timed(1, || upload(texture)),
            move |texture| api.texels(&texture, side),
        ),
        Direction::Down => {
            upload(&texture)?;
            let reader = api.reader(transfer.bytes)?;
            trial(
                vec![0; transfer.words()],
                move |texels| timed(1, || api.read_texture(&reader, &texture, texels)),
                Ok,
            )
        }
    }
}
