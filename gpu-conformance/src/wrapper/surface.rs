//! The wrapper's surface, which needs no window and shows nothing.

use std::sync::Arc;

use gpu_core::{
    PresentMode, TextureFormat,
    backend::{Result, Surface, SurfaceStatus, SurfaceSupport, SwapchainDescriptor},
};

use super::device::Shared;

/// A fallible call into a backend, for a surface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
#[allow(missing_docs, reason = "each is named for its method")]
pub enum SurfaceCall {
    Create,
    Configure,
    Acquire,
    Present,
}

/// It panics if it is called out of turn.
pub(super) struct Headless {
    support: SurfaceSupport,
    is_configured: bool,
    holds_image: bool,
    shared: Arc<Shared>,
}

impl Headless {
    pub fn new(shared: &Arc<Shared>) -> Result<Self> {
        shared.hooks.before_surface(SurfaceCall::Create)?;
        let support = SurfaceSupport {
            formats: vec![TextureFormat::Rgba8Unorm],
            present_modes: vec![PresentMode::Fifo],
        };
        Ok(Self { support, is_configured: false, holds_image: false, shared: shared.clone() })
    }

    /// Gives up its image, if `submit` succeeds.
    pub fn present(&mut self, submit: impl FnOnce() -> Result<()>) -> Result<()> {
        assert!(self.holds_image, "a surface presented without an image");
        self.shared.hooks.before_surface(SurfaceCall::Present)?;
        submit().inspect(|()| self.holds_image = false)
    }
}

// SAFETY: it has no images.
unsafe impl Surface for Headless {
    fn support(&self) -> &SurfaceSupport {
        &self.support
    }

    unsafe fn configure(&mut self, _: &SwapchainDescriptor) -> Result<SurfaceStatus> {
        (self.is_configured, self.holds_image) = (false, false);
        self.shared.hooks.before_surface(SurfaceCall::Configure)?;
        self.is_configured = true;
        Ok(SurfaceStatus::Ready)
    }

    unsafe fn acquire(&mut self) -> Result<SurfaceStatus> {
        assert!(self.is_configured, "a surface acquired an image before it was configured");
        self.shared.hooks.before_surface(SurfaceCall::Acquire)?;
        self.holds_image = true;
        Ok(SurfaceStatus::Ready)
    }
}
