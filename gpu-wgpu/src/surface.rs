//! Surfaces.

use std::sync::Arc;

use gpu_core::backend::{self, Result, SurfaceStatus, SurfaceSupport, SwapchainDescriptor, Window};
use wgpu::{CurrentSurfaceTexture as Current, TextureUsages};

use crate::{
    error::{failed, with_causes},
    queue::Queue,
    shared::Shared,
};

pub struct Surface {
    held: Option<wgpu::SurfaceTexture>,
    raw: wgpu::Surface<'static>,
    support: SurfaceSupport,
    device: Arc<Shared>,
}

impl Surface {
    pub fn new(
        device: &Arc<Shared>,
        (instance, adapter): &(wgpu::Instance, wgpu::Adapter),
        window: &Arc<dyn Window>,
    ) -> Result<Self> {
        let raw = instance.create_surface(window.clone()).map_err(|error| with_causes(&error))?;
        let wgpu::SurfaceCapabilities { formats, present_modes, usages, .. } =
            raw.get_capabilities(adapter);
        if formats.is_empty() || !usages.contains(TextureUsages::COPY_DST) {
            return Err(failed("the adapter cannot copy to it"));
        }
        Ok(Self {
            held: None,
            raw,
            support: SurfaceSupport { formats, present_modes },
            device: device.clone(),
        })
    }

    /// Copies `frame` to the image that is held, and presents that.
    pub fn present(&mut self, queue: &Queue, frame: &wgpu::Texture, signal: u64) -> Result<()> {
        let image = &self.held.as_ref().expect("an image is held").texture;
        let copy = self.device.scoped(|device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_texture_to_texture(
                frame.as_image_copy(),
                image.as_image_copy(),
                frame.size(),
            );
            encoder.finish()
        })?;
        queue.send([copy], Some(signal))?;
        // The copy is on its way, so any failure is left for the next acquisition to meet again.
        _ = self.device.scoped(|_| self.held.take().map(|image| queue.raw.present(image)));
        Ok(())
    }

    fn release(&mut self) -> Result<()> {
        self.device.scoped(|_| self.held = None)
    }
}

// SAFETY: wgpu tracks the images, and waits for them.
unsafe impl backend::Surface for Surface {
    fn support(&self) -> &SurfaceSupport {
        &self.support
    }

    unsafe fn configure(&mut self, descriptor: &SwapchainDescriptor) -> Result<SurfaceStatus> {
        self.release()?;
        let SwapchainDescriptor { format, size: [width, height], present_mode } = *descriptor;
        let configuration = wgpu::SurfaceConfiguration {
            usage: TextureUsages::COPY_DST | TextureUsages::RENDER_ATTACHMENT,
            format,
            color_space: wgpu::SurfaceColorSpace::Srgb,
            width,
            height,
            present_mode,
            desired_maximum_frame_latency: 2,
            alpha_mode: wgpu::CompositeAlphaMode::Auto,
            view_formats: Vec::new(),
        };
        match self.device.scoped(|device| self.raw.configure(device, &configuration)) {
            // The configuration is one that the surface offered.
            Err(gpu_core::DeviceError::Backend { .. }) => Ok(SurfaceStatus::Lost),
            result => result.map(|()| SurfaceStatus::Ready),
        }
    }

    unsafe fn acquire(&mut self) -> Result<SurfaceStatus> {
        if self.held.is_some() {
            return Ok(SurfaceStatus::Ready);
        }
        Ok(match self.device.scoped(|_| self.raw.get_current_texture())? {
            // Images follow the frames' size, so only the program can mend a suboptimal one.
            Current::Success(image) | Current::Suboptimal(image) => {
                self.held = Some(image);
                SurfaceStatus::Ready
            }
            Current::Timeout | Current::Occluded => SurfaceStatus::Hidden,
            Current::Outdated => SurfaceStatus::Outdated,
            Current::Lost | Current::Validation => SurfaceStatus::Lost,
        })
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // This fails only on a lost device, which the next call reports.
        _ = self.release();
    }
}
