//! Presenting to a window.
//!
//! A frame is an ordinary texture, which is copied to the window's image when it is presented. So it
//! can have any usage, a replay can draw to it, and keeping it for too long is harmless.

use std::sync::Arc;

use crate::{
    Color, Device, DeviceError, Error, PresentMode, Result, Submission, SurfaceError, Texture,
    TextureDescriptor, TextureFormat, TextureView, TextureViewDescriptor,
    backend::{self, SurfaceStatus, SwapchainDescriptor, Window},
    error::ensure,
};

/// The formats that a surface may have, the preferred one first. Each comes with its sRGB form.
const FORMATS: [TextureFormat; 2] = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm];

/// How a surface shows its frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SurfaceConfiguration {
    /// The window's width and height in pixels. With 0 for either, there are no frames.
    pub size: [u32; 2],
    /// One of [`Surface::formats`].
    pub format: TextureFormat,
    /// One of [`Surface::present_modes`], or an automatic one.
    pub present_mode: PresentMode,
}

/// A window to draw to. It keeps the window alive, and sets itself up again when the window system
/// asks for that.
///
/// ```
/// # use gpu_core::*;
/// # fn f(gpu: Device, window: impl Window) -> Result<()> {
/// let mut surface = gpu.create_surface(window, [640, 480])?;
/// if let Some(frame) = surface.next_frame()? {
///     let mut encoder = gpu.encoder();
///     encoder.render_to(frame.view(), Color::BLUE)?;
///     gpu.queue().submit(encoder.finish()?)?;
///     frame.present()?;
/// }
/// # Ok(()) }
/// ```
pub struct Surface {
    /// `None` once it is lost, until the next frame creates another.
    raw: Option<Box<dyn backend::Surface>>,
    is_configured: bool,
    window: Arc<dyn Window>,
    formats: Vec<TextureFormat>,
    present_modes: Vec<PresentMode>,
    configuration: SurfaceConfiguration,
    /// `None` while there is no size.
    target: Option<Target>,
    last_present: Option<Submission>,
    device: Device,
}

impl std::fmt::Debug for Surface {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Surface({:?})", self.configuration)
    }
}

/// What frames are drawn to.
struct Target {
    texture: Texture,
    srgb_view: TextureView,
}

impl Target {
    fn new(device: &Device, configuration: &SurfaceConfiguration) -> Result<Self> {
        let SurfaceConfiguration { size, format, .. } = *configuration;
        let view_formats = &[format.remove_srgb_suffix(), format.add_srgb_suffix()];
        let texture = device.create_texture(&TextureDescriptor {
            label: "frame",
            view_formats,
            ..TextureDescriptor::new(format, size)
        })?;
        let format = Some(view_formats[1]);
        let srgb_view =
            texture.create_view(&TextureViewDescriptor { format, ..Default::default() })?;
        Ok(Self { texture, srgb_view })
    }
}

impl Device {
    /// A surface for a window of `size` pixels, in its preferred format and waiting for the display's
    /// refresh. A window can have one surface at a time.
    pub fn create_surface(&self, window: impl Window, size: [u32; 2]) -> Result<Surface> {
        let window: Arc<dyn Window> = Arc::new(window);
        let raw = self.connect(&window)?;
        let formats: Vec<_> = (FORMATS.into_iter())
            .filter(|&format| image_format(&*raw, format).is_some())
            .flat_map(|format| [format, format.add_srgb_suffix()])
            .collect();
        let format =
            *formats.first().ok_or_else(|| self.unavailable("it shows no 8-bit format".into()))?;
        let configuration =
            SurfaceConfiguration { size: [0, 0], format, present_mode: PresentMode::Fifo };
        let mut surface = Surface {
            present_modes: raw.support().present_modes.clone(),
            raw: Some(raw),
            is_configured: false,
            window,
            formats,
            configuration,
            target: None,
            last_present: None,
            device: self.clone(),
        };
        surface.resize(size)?;
        Ok(surface)
    }

    fn connect(&self, window: &Arc<dyn Window>) -> Result<Box<dyn backend::Surface>> {
        self.driver().create_surface(window).map_err(|error| match error {
            Error::Device(DeviceError::Backend { message }) => self.unavailable(message),
            _ => error,
        })
    }

    fn unavailable(&self, reason: String) -> Error {
        SurfaceError::Unavailable { adapter: self.info().to_string(), reason }.into()
    }
}

/// A format of the window's that frames in `format` can be copied to.
fn image_format(raw: &dyn backend::Surface, format: TextureFormat) -> Option<TextureFormat> {
    let mut offered = raw.support().formats.iter().copied();
    offered.find(|offered| offered.remove_srgb_suffix() == format.remove_srgb_suffix())
}

impl Surface {
    /// The formats that frames can have, the preferred one first. That one is not sRGB.
    pub fn formats(&self) -> &[TextureFormat] {
        &self.formats
    }

    /// The modes that it can present by, besides `AutoVsync` and `AutoNoVsync`.
    pub fn present_modes(&self) -> &[PresentMode] {
        &self.present_modes
    }

    /// How it shows its frames now.
    pub fn configuration(&self) -> SurfaceConfiguration {
        self.configuration
    }

    /// The format of its frames, and so of the pipelines that draw to them.
    pub fn format(&self) -> TextureFormat {
        self.configuration.format
    }

    /// Gives the frames that follow the window's new size.
    pub fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        self.configure(&SurfaceConfiguration { size, ..self.configuration })
    }

    /// Changes how the frames that follow are shown.
    pub fn configure(&mut self, configuration: &SurfaceConfiguration) -> Result<()> {
        let SurfaceConfiguration { size, format, present_mode: mode } = *configuration;
        self.device.driver().alive()?;
        ensure!(
            self.formats.contains(&format),
            SurfaceError::Format { format, offered: self.formats.clone() }
        );
        ensure!(
            choose_mode(&self.present_modes, mode).is_some(),
            SurfaceError::PresentMode { mode, offered: self.present_modes.clone() }
        );
        if (size, format) != (self.configuration.size, self.configuration.format) {
            let create = || Target::new(&self.device, configuration);
            self.target = (!size.contains(&0)).then(create).transpose()?;
        }
        self.is_configured &= *configuration == self.configuration;
        self.configuration = *configuration;
        Ok(())
    }

    /// Blocks until the window can take another frame, and returns that, zeroed. There is none while
    /// the window is minimised, or after it has taken none for a second.
    pub fn next_frame(&mut self) -> Result<Option<Frame<'_>>> {
        self.device.driver().alive()?;
        if self.target.is_none() || !self.acquire()? {
            return Ok(None);
        }
        let frame = Frame(self);
        let mut encoder = frame.0.device.encoder();
        encoder.render_to(frame.view(), Color::TRANSPARENT)?.end()?;
        frame.0.device.queue().submit(encoder.finish()?)?;
        Ok(Some(frame))
    }

    /// Says whether it holds an image. A window that is changing may have none after any number of
    /// tries, so there are only enough to mend the surface and then its images.
    fn acquire(&mut self) -> Result<bool> {
        for _ in 0..3 {
            match self.try_acquire()? {
                SurfaceStatus::Ready => return Ok(true),
                SurfaceStatus::Hidden => break,
                SurfaceStatus::Outdated => self.is_configured = false,
                SurfaceStatus::Lost => self.disconnect(),
            }
        }
        Ok(false)
    }

    fn try_acquire(&mut self) -> Result<SurfaceStatus> {
        let (device, SurfaceConfiguration { size, format, present_mode }) =
            (&self.device, self.configuration);
        let raw = match &mut self.raw {
            Some(raw) => raw,
            lost => lost.insert(device.connect(&self.window)?),
        };
        if !self.is_configured {
            let mode = choose_mode(&raw.support().present_modes, present_mode);
            let Some((format, present_mode)) = image_format(&**raw, format).zip(mode) else {
                return Err(device.unavailable("it no longer offers this configuration".into()));
            };
            let descriptor = SwapchainDescriptor { format, size, present_mode };
            let status = device
                .0
                .queues
                .without_submissions(|| device.driver().configure(&mut **raw, &descriptor))?;
            if status != SurfaceStatus::Ready {
                return Ok(status);
            }
            self.is_configured = true;
        }
        device.driver().acquire(&mut **raw)
    }

    fn disconnect(&mut self) {
        self.is_configured = false;
        self.device.0.queues.without_submissions(|| self.raw = None);
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        self.disconnect();
    }
}

fn choose_mode(offered: &[PresentMode], mode: PresentMode) -> Option<PresentMode> {
    use PresentMode::{AutoNoVsync, AutoVsync, Fifo, FifoRelaxed, Immediate, Mailbox};
    let wanted = match mode {
        AutoVsync => &[FifoRelaxed, Fifo][..],
        AutoNoVsync => &[Immediate, Mailbox, Fifo],
        _ => &[mode],
    };
    wanted.iter().copied().find(|mode| offered.contains(mode))
}

/// The next picture of a [`Surface`]. Dropping it without presenting it shows nothing.
#[derive(Debug)]
#[must_use = "a frame is shown only when it is presented"]
pub struct Frame<'a>(&'a mut Surface);

impl Frame<'_> {
    /// What to draw to. It has every usage that its format allows, and is the same texture for every
    /// frame until the size or the format changes.
    pub fn texture(&self) -> &Texture {
        &self.target().texture
    }

    /// The texture's view, in the surface's format.
    pub fn view(&self) -> &TextureView {
        self.texture().view()
    }

    /// A view in the sRGB form of the surface's format, for shaders that work in linear colour.
    pub fn srgb_view(&self) -> &TextureView {
        &self.target().srgb_view
    }

    /// Shows the texture as all earlier submissions and writes leave it.
    ///
    /// Then it waits for the frame before this one, so that a program is never more than a frame
    /// ahead. That wait can return [`IndirectSkipped`](crate::CommandError::IndirectSkipped), and this
    /// frame is shown all the same.
    pub fn present(self) -> Result<()> {
        let texture = self.texture().clone();
        let Surface { raw, last_present, device, .. } = self.0;
        let raw = raw.as_deref_mut().expect("a frame's surface holds an image");
        let point = device.0.queues.present(raw, texture.object())?;
        last_present.replace(Submission::new(device, point)).map_or(Ok(()), |last| last.wait())
    }

    fn target(&self) -> &Target {
        self.0.target.as_ref().expect("a frame's surface has a size")
    }
}
