//! Surfaces and their swapchains.

use std::{ffi::CStr, sync::Arc};

use ash::{
    khr,
    prelude::VkResult,
    vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage},
};
use gpu_core::{
    PresentMode, TextureFormat,
    backend::{self, Result, SurfaceStatus, SurfaceSupport, SwapchainDescriptor, Window},
};

use crate::{
    device::Shared,
    error::{failed, from_vulkan},
    owned::Owned,
    queue::Queue,
    texture::Texture,
};

/// Those of every window system, used where the loader has them.
pub const INSTANCE_EXTENSIONS: [&CStr; 7] = [
    khr::surface::NAME,
    khr::android_surface::NAME,
    khr::wayland_surface::NAME,
    khr::win32_surface::NAME,
    khr::xcb_surface::NAME,
    khr::xlib_surface::NAME,
    ash::ext::metal_surface::NAME,
];

const FORMATS: [TextureFormat; 4] = [
    TextureFormat::Bgra8Unorm,
    TextureFormat::Bgra8UnormSrgb,
    TextureFormat::Rgba8Unorm,
    TextureFormat::Rgba8UnormSrgb,
];

const MODES: [(PresentMode, vk::PresentModeKHR); 4] = [
    (PresentMode::Fifo, vk::PresentModeKHR::FIFO),
    (PresentMode::FifoRelaxed, vk::PresentModeKHR::FIFO_RELAXED),
    (PresentMode::Immediate, vk::PresentModeKHR::IMMEDIATE),
    (PresentMode::Mailbox, vk::PresentModeKHR::MAILBOX),
];

const SECOND: u64 = 1_000_000_000;

pub struct Surface {
    swapchain: Option<Swapchain>,
    support: SurfaceSupport,
    raw: vk::SurfaceKHR,
    functions: khr::surface::Instance,
    /// The queue that presents.
    queue: vk::Queue,
    device: Arc<Shared>,
    _window: Arc<dyn Window>,
}

struct Swapchain {
    raw: vk::SwapchainKHR,
    functions: khr::swapchain::Device,
    /// Each image, with what its copy signals and its presentation waits for.
    images: Vec<(vk::Image, Owned<vk::Semaphore>)>,
    /// The size of the images, and that of the frames.
    sizes: [vk::Extent2D; 2],
    /// The host waits for each image, so that no semaphore is left signalled by one that is given up.
    acquired: Owned<vk::Fence>,
    held: Option<u32>,
    is_outdated: bool,
    queue: vk::Queue,
}

/// The status that an error stands for, or else the error.
fn status(result: VkResult<SurfaceStatus>) -> Result<SurfaceStatus> {
    match result {
        Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => Ok(SurfaceStatus::Outdated),
        Err(vk::Result::ERROR_SURFACE_LOST_KHR) => Ok(SurfaceStatus::Lost),
        Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => Ok(SurfaceStatus::Hidden),
        _ => result.map_err(from_vulkan),
    }
}

impl Surface {
    pub fn new(device: &Arc<Shared>, queue: &Queue, window: &Arc<dyn Window>) -> Result<Self> {
        let instance = device.adapter.instance;
        let display = window.display_handle().map_err(failed)?.as_raw();
        let handle = window.window_handle().map_err(failed)?.as_raw();
        let needed = ash_window::enumerate_required_extensions(display).map_err(from_vulkan)?;
        // SAFETY: the names are static C strings.
        let mut needed = needed.iter().map(|&name| unsafe { CStr::from_ptr(name) });
        let missing = needed.find(|name| !instance.extensions.contains(name));
        let swapchain =
            Some(khr::swapchain::NAME).filter(|name| !device.adapter.features.has(name));
        if let Some(name) = missing.or(swapchain) {
            return Err(failed(format_args!("the driver lacks {name:?}")));
        }
        // SAFETY: the extensions are on, and the surface keeps the window alive.
        let raw = unsafe {
            ash_window::create_surface(&instance.loader, &instance.raw, display, handle, None)
        };
        let mut surface = Self {
            swapchain: None,
            support: SurfaceSupport { formats: Vec::new(), present_modes: Vec::new() },
            raw: raw.map_err(from_vulkan)?,
            functions: khr::surface::Instance::new(&instance.loader, &instance.raw),
            queue: queue.home.raw,
            device: device.clone(),
            _window: window.clone(),
        };
        let support = surface.query(queue.home.family).map_err(from_vulkan)?;
        surface.support = support.ok_or_else(|| failed("the graphics queue cannot copy to it"))?;
        Ok(surface)
    }

    fn capabilities(&self) -> VkResult<vk::SurfaceCapabilitiesKHR> {
        // SAFETY: the adapter supports the surface.
        unsafe {
            self.functions
                .get_physical_device_surface_capabilities(self.device.adapter.raw, self.raw)
        }
    }

    /// What it can show, if a queue of `family` can present to it.
    fn query(&self, family: u32) -> VkResult<Option<SurfaceSupport>> {
        let (functions, adapter) = (&self.functions, &self.device.adapter);
        // SAFETY: the surface and the adapter are of one instance.
        let presents = unsafe {
            functions.get_physical_device_surface_support(adapter.raw, family, self.raw)
        }?;
        if !presents
            || !self
                .capabilities()?
                .supported_usage_flags
                .contains(vk::ImageUsageFlags::TRANSFER_DST)
        {
            return Ok(None);
        }
        // SAFETY: the adapter supports the surface.
        let (formats, modes) = unsafe {
            (
                functions.get_physical_device_surface_formats(adapter.raw, self.raw)?,
                functions.get_physical_device_surface_present_modes(adapter.raw, self.raw)?,
            )
        };
        let raw = |format| vk::SurfaceFormatKHR {
            format: adapter.formats.raw(format),
            color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR,
        };
        Ok(Some(SurfaceSupport {
            formats: FORMATS.into_iter().filter(|&format| formats.contains(&raw(format))).collect(),
            present_modes: MODES
                .into_iter()
                .filter(|it| modes.contains(&it.1))
                .map(|it| it.0)
                .collect(),
        }))
    }

    fn create_swapchain(
        &mut self,
        descriptor: &SwapchainDescriptor,
        acquired: Owned<vk::Fence>,
    ) -> VkResult<SurfaceStatus> {
        let (device, offered) = (&self.device, self.capabilities()?);
        let ([width, height], min, max) =
            (descriptor.size, offered.min_image_extent, offered.max_image_extent);
        let size = vk::Extent2D {
            width: width.max(min.width).min(max.width),
            height: height.max(min.height).min(max.height),
        };
        if size.width == 0 || size.height == 0 {
            return Ok(SurfaceStatus::Hidden);
        }
        let most_images =
            if offered.max_image_count == 0 { u32::MAX } else { offered.max_image_count };
        // The lowest bit of each is the plainest: opaque, and not turned.
        let lowest = |bits: u32| 1 << bits.trailing_zeros();
        let mode = MODES.into_iter().find(|it| it.0 == descriptor.present_mode);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(self.raw)
            .min_image_count((offered.min_image_count + 1).min(most_images))
            .image_format(device.adapter.formats.raw(descriptor.format))
            .image_extent(size)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(vk::SurfaceTransformFlagsKHR::from_raw(lowest(
                offered.supported_transforms.as_raw(),
            )))
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(lowest(
                offered.supported_composite_alpha.as_raw(),
            )))
            .present_mode(mode.expect("the mode is one of the surface's").1)
            .clipped(true);
        let functions = khr::swapchain::Device::new(&device.adapter.instance.raw, &device.raw);
        let mut swapchain = Swapchain {
            // SAFETY: the surface offers each of these values, and has no other swapchain.
            raw: unsafe { functions.create_swapchain(&info, None) }?,
            functions,
            images: Vec::new(),
            sizes: [size, vk::Extent2D { width, height }],
            acquired,
            held: None,
            is_outdated: false,
            queue: self.queue,
        };
        // SAFETY: the swapchain is this device's.
        for image in unsafe { swapchain.functions.get_swapchain_images(swapchain.raw) }? {
            // SAFETY: the default is a binary semaphore.
            let raw = unsafe { device.raw.create_semaphore(&Default::default(), None) }?;
            swapchain.images.push((image, Owned { raw, device: device.clone() }));
        }
        self.swapchain = Some(swapchain);
        Ok(SurfaceStatus::Ready)
    }

    /// Copies `frame` to the image that is held, and presents that.
    pub fn present(
        &mut self,
        queue: &Queue,
        frame: &Texture,
        after: u64,
        signal: u64,
    ) -> Result<()> {
        let swapchain = self.swapchain.as_mut().expect("an image is held");
        let index = swapchain.held.expect("an image is held");
        let (image, copied) = &swapchain.images[index as usize];
        let copy = |commands| swapchain.record_copy(commands, frame.handle.raw, *image);
        queue.submit_own(copy, copied, after, signal)?;

        let (semaphores, swapchains, indices) = ([copied.raw], [swapchain.raw], [index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(&semaphores)
            .swapchains(&swapchains)
            .image_indices(&indices);
        // SAFETY: one thread at a time submits, and the copy leaves the image ready to present.
        let presented = unsafe { swapchain.functions.queue_present(self.queue, &info) };
        // The copy is on its way, so any failure is left for configuring to meet again.
        swapchain.is_outdated |= presented != Ok(false);
        swapchain.held = None;
        Ok(())
    }
}

impl Swapchain {
    fn acquire(&mut self) -> VkResult<SurfaceStatus> {
        if self.held.is_some() {
            return Ok(SurfaceStatus::Ready);
        }
        if self.is_outdated {
            return Ok(SurfaceStatus::Outdated);
        }
        let Owned { raw: fence, device } = &self.acquired;
        // SAFETY: no image is held, and the fence is unsignalled and not in use.
        let (index, is_suboptimal) = unsafe {
            self.functions.acquire_next_image(self.raw, SECOND, vk::Semaphore::null(), *fence)
        }?;
        // If the wait fails, the fence is of no more use.
        self.is_outdated = true;
        // SAFETY: the acquisition signals the fence.
        unsafe {
            device.raw.wait_for_fences(&[*fence], true, u64::MAX)?;
            device.raw.reset_fences(&[*fence])?;
        }
        (self.held, self.is_outdated) = (Some(index), is_suboptimal);
        Ok(SurfaceStatus::Ready)
    }

    fn record_copy(&self, commands: vk::CommandBuffer, frame: vk::Image, image: vk::Image) {
        let (device, color) = (&self.acquired.device.raw, vk::ImageAspectFlags::COLOR);
        let whole =
            vk::ImageSubresourceRange::default().aspect_mask(color).level_count(1).layer_count(1);
        let barrier = |old, new| {
            let accesses = Access::TRANSFER_READ | Access::TRANSFER_WRITE;
            let memory = [vk::MemoryBarrier2::default()
                .src_stage_mask(Stage::ALL_COMMANDS)
                .src_access_mask(Access::MEMORY_WRITE)
                .dst_stage_mask(Stage::ALL_TRANSFER)
                .dst_access_mask(accesses)];
            let transition = [vk::ImageMemoryBarrier2::default()
                .src_stage_mask(Stage::ALL_COMMANDS)
                .src_access_mask(Access::MEMORY_WRITE)
                .dst_stage_mask(Stage::ALL_TRANSFER)
                .dst_access_mask(if new == Layout::GENERAL { accesses } else { Access::NONE })
                .old_layout(old)
                .new_layout(new)
                .image(image)
                .subresource_range(whole)];
            let info = vk::DependencyInfo::default()
                .memory_barriers(&memory)
                .image_memory_barriers(&transition);
            // SAFETY: the command buffer is being recorded, and the image is held.
            unsafe { device.cmd_pipeline_barrier2(commands, &info) }
        };

        barrier(Layout::UNDEFINED, Layout::GENERAL);
        let [size, frame_size] = self.sizes;
        if size != frame_size {
            // The window has changed since its program last gave a size.
            // SAFETY: as above.
            unsafe {
                device.cmd_clear_color_image(
                    commands,
                    image,
                    Layout::GENERAL,
                    &Default::default(),
                    &[whole],
                )
            };
            barrier(Layout::GENERAL, Layout::GENERAL);
        }
        let layer = vk::ImageSubresourceLayers::default().aspect_mask(color).layer_count(1);
        let (width, height) =
            (size.width.min(frame_size.width), size.height.min(frame_size.height));
        let region = vk::ImageCopy::default()
            .src_subresource(layer)
            .dst_subresource(layer)
            .extent(vk::Extent3D { width, height, depth: 1 });
        // SAFETY: as above. The region is within both images, whose formats differ at most in sRGB.
        unsafe {
            device.cmd_copy_image(
                commands,
                frame,
                Layout::GENERAL,
                image,
                Layout::GENERAL,
                &[region],
            )
        };
        barrier(Layout::GENERAL, Layout::PRESENT_SRC_KHR);
    }
}

// SAFETY: it holds an image only from an acquisition to the presentation that follows.
unsafe impl backend::Surface for Surface {
    fn support(&self) -> &SurfaceSupport {
        &self.support
    }

    unsafe fn configure(&mut self, descriptor: &SwapchainDescriptor) -> Result<SurfaceStatus> {
        self.swapchain = None;
        // SAFETY: the default is an unsignalled fence.
        let fence = unsafe { self.device.raw.create_fence(&Default::default(), None) };
        let fence = Owned::new(&self.device, fence)?;
        status(self.create_swapchain(descriptor, fence))
    }

    unsafe fn acquire(&mut self) -> Result<SurfaceStatus> {
        status(self.swapchain.as_mut().map_or(Ok(SurfaceStatus::Outdated), Swapchain::acquire))
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // SAFETY: nothing is submitted meanwhile. Once the queue is idle or lost, nothing uses the
        // images or the semaphores.
        unsafe {
            _ = self.acquired.device.raw.queue_wait_idle(self.queue);
            self.functions.destroy_swapchain(self.raw, None);
        }
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        self.swapchain = None;
        // SAFETY: it has no swapchain left.
        unsafe { self.functions.destroy_surface(self.raw, None) }
    }
}
