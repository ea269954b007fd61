//! Shows a [`Scene`] in a window, or writes it to a PNG where there is no display that the driver can use.

use std::{io::Write, path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use clap::Parser;
use gpu_dispatch::{
    AdapterKind, Device, Error, Surface, SurfaceConfiguration, SurfaceError, Texture, TextureFormat,
};
use image::{RgbImage, codecs::png::PngEncoder};
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    window::{Window, WindowId},
};

/// The size of the picture that is checked and written, and of the window at first.
pub const SIZE: [u32; 2] = [960, 540];
const PNG_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;

/// Something to show.
pub trait Scene: Sized {
    /// How many steps come before the PNG, unless another number is asked for.
    const STEPS: u32 = 1;

    /// A scene that draws to an sRGB `format`. It is `small` on a software driver.
    fn new(gpu: &Device, format: TextureFormat, small: bool) -> Result<Self>;
    /// Moves on by one frame's time.
    fn step(&mut self, _: &Device) -> Result<()> {
        Ok(())
    }
    /// Fills `target`, which can have any size.
    fn draw(&mut self, gpu: &Device, target: &Texture) -> Result<()>;
    /// Compares the scene as it is now, and its picture, with what they should be.
    fn check(&self, picture: &RgbImage) -> Result<()>;
}

/// Draws in a window until it is closed, or to a PNG where there is no display. Then checks the result.
#[derive(Parser)]
#[command(name = NAME)]
struct Arguments {
    /// Write a PNG here, and open no window [default without a display: the example's name]
    #[arg(value_name = "FILE.png")]
    output: Option<PathBuf>,
    /// Stop after this many steps
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..), allow_negative_numbers = true)]
    steps: Option<u32>,
    /// Do not scale the scene down on a software driver
    #[arg(long)]
    full_size: bool,
}

const NAME: &str = env!("CARGO_CRATE_NAME");

/// The whole of an example's `main`.
pub fn show<S: Scene>() -> Result<()> {
    let Arguments { output, steps, full_size } = Arguments::parse();
    let gpu = &gpu_dispatch::open()?;
    println!("{}", gpu.info());
    let small = gpu.info().kind == AdapterKind::Software && !full_size;

    if output.is_none()
        && let Ok(events) = EventLoop::new()
    {
        let mut viewer = Viewer::<S> { gpu, small, steps, shown: Ok(None) };
        events.run_app(&mut viewer)?;
        match viewer.shown {
            Err(error)
                if matches!(
                    error.downcast_ref(),
                    Some(Error::Surface(SurfaceError::Unavailable { .. }))
                ) =>
            {
                println!("{error}")
            }
            shown => {
                let Shown { mut scene, surface, .. } = shown?.context("no window opened")?;
                checked_picture(gpu, &mut scene, surface.format())?;
                println!("the last step passed its check");
                return Ok(());
            }
        }
    }

    let picture = checked_picture(gpu, &mut after::<S>(gpu, small, steps)?, PNG_FORMAT)?;
    let path = output.unwrap_or_else(|| format!("{NAME}.png").into());
    let mut png = Vec::new();
    picture.write_with_encoder(PngEncoder::new(&mut png))?;
    AtomicWriteFile::open(&path)
        .and_then(|mut file| file.write_all(&png).and_then(|()| file.commit()))
        .with_context(|| format!("cannot write {}", path.display()))?;
    println!("wrote {}, which passed its check", path.display());
    Ok(())
}

/// A scene for a PNG, after its steps.
fn after<S: Scene>(gpu: &Device, small: bool, steps: Option<u32>) -> Result<S> {
    let mut scene = S::new(gpu, PNG_FORMAT, small)?;
    (0..steps.unwrap_or(S::STEPS)).try_for_each(|_| scene.step(gpu))?;
    Ok(scene)
}

fn checked_picture(
    gpu: &Device,
    scene: &mut impl Scene,
    format: TextureFormat,
) -> Result<RgbImage> {
    let target = gpu.texture(format, SIZE)?;
    scene.draw(gpu, &target)?;
    let rgb = |[a, b, c, _]: [u8; 4]| if format == PNG_FORMAT { [a, b, c] } else { [c, b, a] };
    let bytes = target.read()?.into_iter().flat_map(rgb).collect();
    let picture = RgbImage::from_vec(SIZE[0], SIZE[1], bytes).expect("the sizes are the same");
    scene.check(&picture).map(|()| picture)
}

struct Viewer<'a, S> {
    gpu: &'a Device,
    small: bool,
    /// How many are left, if there is an end.
    steps: Option<u32>,
    /// `None` until the window opens. An error closes it.
    shown: Result<Option<Shown<S>>>,
}

struct Shown<S> {
    window: Arc<Window>,
    surface: Surface,
    scene: S,
}

impl<S: Scene> Viewer<'_, S> {
    fn open(&self, events: &ActiveEventLoop) -> Result<Shown<S>> {
        let size = LogicalSize::<u32>::from(SIZE);
        let attributes = Window::default_attributes().with_title(NAME).with_inner_size(size);
        let window = Arc::new(events.create_window(attributes)?);
        let mut surface = self.gpu.create_surface(window.clone(), window.inner_size().into())?;
        let format = surface.format().add_srgb_suffix();
        surface.configure(&SurfaceConfiguration { format, ..surface.configuration() })?;
        Ok(Shown { window, surface, scene: S::new(self.gpu, format, self.small)? })
    }

    fn handle(&mut self, event: WindowEvent) -> Result<()> {
        let Ok(Some(Shown { window, surface, scene })) = &mut self.shown else { return Ok(()) };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.steps = Some(0),
            WindowEvent::Resized(size) => {
                surface.resize(size.into())?;
                window.request_redraw();
            }
            WindowEvent::RedrawRequested if self.steps != Some(0) => {
                if let Some(frame) = surface.next_frame()? {
                    scene.step(self.gpu)?;
                    scene.draw(self.gpu, frame.texture())?;
                    frame.present()?;
                    self.steps = self.steps.map(|left| left - 1);
                }
                // A window without a size has no frames to wait for, so it rests until it has one.
                if !surface.configuration().size.contains(&0) {
                    window.request_redraw();
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl<S: Scene> ApplicationHandler for Viewer<'_, S> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if matches!(self.shown, Ok(None)) {
            self.shown = self.open(events).map(Some);
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Err(error) = self.handle(event) {
            self.shown = Err(error);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.shown.is_err() || self.steps == Some(0) {
            events.exit();
        }
    }
}

#[cfg(test)]
#[path = "testing.rs"]
mod testing;

/// Runs the scene on each backend. Its check must pass, and must fail on the picture upside down.
#[cfg(test)]
pub fn test<S: Scene>() {
    for gpu in testing::devices(gpu_dispatch::Limits::PORTABLE) {
        let mut scene = after::<S>(&gpu, true, None).unwrap();
        let picture = checked_picture(&gpu, &mut scene, PNG_FORMAT).unwrap();
        assert!(scene.check(&image::imageops::flip_vertical(&picture)).is_err());
    }
}
