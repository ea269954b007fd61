//! The part of the contract that presents to windows.

use std::any::Any;

use raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use super::Result;
use crate::{PresentMode, TextureFormat};

/// A window of any library that implements `raw-window-handle`, such as an `Arc<winit::Window>`.
pub trait Window: HasWindowHandle + HasDisplayHandle + Send + Sync + 'static {}

impl<T: HasWindowHandle + HasDisplayHandle + Send + Sync + 'static> Window for T {}

/// What a surface can show.
#[derive(Clone, Debug)]
pub struct SurfaceSupport {
    /// The formats whose texels it shows as sRGB, and which can be copied to it.
    pub formats: Vec<TextureFormat>,
    /// The modes, none of them automatic. `Fifo` is always one.
    pub present_modes: Vec<PresentMode>,
}

/// The images that a surface is to have.
#[derive(Clone, Copy, Debug)]
pub struct SwapchainDescriptor {
    /// One of the surface's formats.
    pub format: TextureFormat,
    /// The width and the height of the frames, which the window's may differ from.
    pub size: [u32; 2],
    /// One of the surface's modes.
    pub present_mode: PresentMode,
}

/// The state of a surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SurfaceStatus {
    /// The call has done its job.
    Ready,
    /// The window has no size, or has given no image for a second.
    Hidden,
    /// The surface must be configured.
    Outdated,
    /// The surface must be dropped and created again.
    Lost,
}

/// A window's images, of which the front end holds at most one at a time.
///
/// The front end draws to a texture of its own, which [`Device::present`](super::Device::present)
/// copies. Nothing is submitted to the device while a surface is configured or dropped, and both wait
/// for what still uses its images.
pub unsafe trait Surface: Any + Send + Sync {
    /// What it can show.
    fn support(&self) -> &SurfaceSupport;

    /// Replaces its images, and gives up one that is held.
    unsafe fn configure(&mut self, descriptor: &SwapchainDescriptor) -> Result<SurfaceStatus>;

    /// Blocks until it holds an image, which it may do already.
    unsafe fn acquire(&mut self) -> Result<SurfaceStatus>;
}
