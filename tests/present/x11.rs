#[path = "../common/messages.rs"]
mod messages;

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    ptr::NonNull,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use gpu_dispatch::*;
use messages::MESSAGES;
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    raw_window_handle::{
        DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WindowHandle,
        XcbDisplayHandle, XcbWindowHandle,
    },
    window::{Window, WindowId},
};
use x11rb::{
    protocol::xproto::{ConfigureWindowAux, ConnectionExt, ImageFormat},
    xcb_ffi::XCBConnection,
};

/// Paints the top left quarter in a colour, and leaves the rest.
const SHADER: &str = "
@group(0) @binding(0) var<uniform> color: vec4f;

@vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4(-2.0 * f32(index & 1u), 2.0 * f32(index >> 1u), 0.0, 1.0);
}

@fragment fn fragment() -> @location(0) vec4f { return color; }";

/// The server's own pace decides when a frame appears.
const PATIENCE: Duration = Duration::from_secs(30);

pub fn run() -> Result<()> {
    log::set_logger(&MESSAGES).ok().context("a logger is set already")?;
    log::set_max_level(log::LevelFilter::Error);
    let server = Command::new("Xvfb")
        .args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "320x240x24"])
        .stdout(Stdio::piped())
        .spawn();
    let mut server = Server(server.context("this test needs Xvfb")?);
    let mut number = String::new();
    BufReader::new(server.0.stdout.take().context("no pipe")?).read_line(&mut number)?;
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("DISPLAY", format!(":{}", number.trim())) };

    let mut app = App(None);
    EventLoop::new()?.run_app(&mut app)?;
    app.0.context("the event loop never started")??;
    let mut messages = MESSAGES.0.lock();
    messages.retain(|message| ["VUID-", "SYNC-"].iter().any(|id| message.contains(id)));
    ensure!(messages.is_empty(), "errors were logged: {messages:#?}");
    Ok(())
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct App(Option<Result<()>>);

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = Some(BACKENDS.iter().try_for_each(|backend| {
            let name = backend.name();
            test_backend(events, name).with_context(|| format!("on {name}"))?;
            println!("presenting on {name}: ok");
            Ok(())
        }));
        events.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}

/// A surface, and another program's connection that looks at its window and disturbs it.
struct Screen {
    surface: Surface,
    x11: XCBConnection,
    window: u32,
    gpu: Device,
}

fn test_backend(events: &ActiveEventLoop, backend: &str) -> Result<()> {
    let gpu = open_with(&Options {
        backend: Some(backend.into()),
        validation: true,
        ..Options::from_env()?
    })?;
    let unavailable = gpu.create_surface(NoWindow, [1, 1]);
    ensure!(
        matches!(unavailable, Err(Error::Surface(SurfaceError::Unavailable { .. }))),
        "{unavailable:?}"
    );

    let attributes = Window::default_attributes().with_inner_size(PhysicalSize::new(64, 48));
    let window = Arc::new(events.create_window(attributes)?);
    let id = u64::from(window.id()).try_into()?;
    let surface = match gpu.create_surface(window.clone(), [64, 48]) {
        // winit's handles are Xlib's, and SwiftShader takes only XCB's.
        Err(Error::Surface(SurfaceError::Unavailable { .. })) => {
            gpu.create_surface(ThroughXcb(XCBConnection::connect(None)?.0, id), [64, 48])
        }
        surface => surface,
    }?;
    let mut screen = Screen { surface, x11: XCBConnection::connect(None)?.0, window: id, gpu };
    formats_and_modes(&mut screen).context("formats and modes")?;
    sizes(&mut screen).context("sizes")?;
    skipped_draw(&mut screen).context("a skipped draw")?;
    closed_window(&mut screen).context("a closed window")
}

fn formats_and_modes(screen: &mut Screen) -> Result<()> {
    let first = screen.surface.configuration();
    ensure!(!first.format.has_srgb_suffix() && first.format == screen.surface.formats()[0]);
    // Linear 0.2 is 51 in 8 bits, and 124 in sRGB.
    screen.shows([1.0, 0.2, 0.0], false, [255, 51, 0])?;
    screen.shows([0.2, 0.0, 1.0], true, [124, 0, 255])?;
    for format in screen.surface.formats().to_vec() {
        screen.surface.configure(&SurfaceConfiguration { format, ..first })?;
        screen.shows(
            [1.0, 0.0, 0.2],
            false,
            [255, 0, if format.has_srgb_suffix() { 124 } else { 51 }],
        )?;
    }
    let modes =
        [screen.surface.present_modes(), &[PresentMode::AutoVsync, PresentMode::AutoNoVsync]];
    for (step, present_mode) in (1..).zip(modes.concat()) {
        screen.surface.configure(&SurfaceConfiguration { present_mode, ..first })?;
        screen.shows([f32::from(step) / 15.0, 1.0, 0.0], false, [step * 17, 255, 0])?;
    }

    let before = screen.surface.configuration();
    let refused =
        screen.surface.configure(&SurfaceConfiguration { format: TextureFormat::R32Uint, ..first });
    ensure!(matches!(refused, Err(Error::Surface(SurfaceError::Format { .. }))), "{refused:?}");
    for present_mode in [PresentMode::FifoRelaxed, PresentMode::Immediate, PresentMode::Mailbox] {
        if !screen.surface.present_modes().contains(&present_mode) {
            let refused = screen.surface.configure(&SurfaceConfiguration { present_mode, ..first });
            ensure!(
                matches!(refused, Err(Error::Surface(SurfaceError::PresentMode { .. }))),
                "{refused:?}"
            );
        }
    }
    ensure!(screen.surface.configuration() == before, "a refused configuration had an effect");
    Ok(screen.surface.configure(&first)?)
}

fn sizes(screen: &mut Screen) -> Result<()> {
    for (size @ [width, height], green) in [([120, 90], 255), ([32, 20], 0)] {
        screen
            .x11
            .configure_window(
                screen.window,
                &ConfigureWindowAux::new().width(width).height(height),
            )?
            .check()?;
        // A program learns of a new size a few frames late.
        for _ in 0..4 {
            screen.surface.next_frame()?.map(Frame::present).transpose()?;
        }
        screen.surface.resize(size)?;
        screen.shows([1.0, f32::from(green) / 255.0, 1.0], false, [255, green, 255])?;
    }

    drop(screen.surface.next_frame()?.context("no frame")?);
    screen.shows([0.0, 1.0, 1.0], false, [0, 255, 255])?;
    drop(screen.surface.next_frame()?.context("no frame")?);
    screen.surface.resize([0, 0])?;
    ensure!(screen.surface.next_frame()?.is_none(), "a minimised window has a frame");
    let too_large = screen.surface.resize([u32::MAX, 1]);
    ensure!(matches!(too_large, Err(Error::Texture(TextureError::Size { .. }))), "{too_large:?}");
    screen.surface.resize([32, 20])?;
    screen.shows([1.0; 3], false, [255; 3])
}

fn skipped_draw(Screen { surface, gpu, .. }: &mut Screen) -> Result<()> {
    let pipeline = gpu.render_pipeline(SHADER, surface.format())?;
    let arguments = DrawIndirectArgs {
        vertex_count: 3,
        instance_count: 1,
        first_vertex: u32::MAX,
        first_instance: 0,
    };
    let arguments = gpu.buffer_from(&[arguments])?;
    let frame = surface.next_frame()?.context("no frame")?;
    let mut encoder = gpu.encoder();
    let mut pass = encoder.render_to(frame.view(), Color::BLACK)?;
    pass.set_pipeline(&pipeline)?;
    pass.set_bindings(&[("color", Binding::value(&[1.0f32; 4]))])?;
    pass.draw_indirect(&arguments)?;
    pass.end()?;
    gpu.queue().submit(encoder.finish()?)?;
    frame.present()?;

    let reported = surface.next_frame()?.context("no frame")?.present();
    ensure!(
        matches!(reported, Err(Error::Command(CommandError::IndirectSkipped { .. }))),
        "{reported:?}"
    );
    Ok(surface.next_frame()?.context("no frame")?.present()?)
}

/// A driver may go on taking frames for a window that is gone, but it cannot set one up again.
fn closed_window(screen: &mut Screen) -> Result<()> {
    screen.x11.destroy_window(screen.window)?.check()?;
    screen.surface.resize([16, 16])?;
    let frame = screen.surface.next_frame();
    ensure!(
        matches!(frame, Ok(None) | Err(Error::Surface(SurfaceError::Unavailable { .. }))),
        "{frame:?}"
    );
    ensure!(screen.gpu.buffer_from(&[7u32])?.read()? == [7], "the device is no longer usable");
    Ok(())
}

impl Screen {
    /// Presents frames with `color` at the top left, until the window has `expected` there and black
    /// everywhere else.
    fn shows(&mut self, [r, g, b]: [f32; 3], srgb_view: bool, expected: [u8; 3]) -> Result<()> {
        let format = self.surface.format();
        let pipeline = self
            .gpu
            .render_pipeline(SHADER, if srgb_view { format.add_srgb_suffix() } else { format })?;
        let ([width, height], start) = (self.surface.configuration().size, Instant::now());
        loop {
            let frame = self.surface.next_frame()?.context("no frame")?;
            let view = if srgb_view { frame.srgb_view() } else { frame.view() };
            let mut encoder = self.gpu.encoder();
            // Loading shows that a frame starts as zero.
            let color_attachments = &[Some(RenderPassColorAttachment::load(view))];
            let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
                color_attachments,
                ..Default::default()
            })?;
            pass.set_pipeline(&pipeline)?;
            pass.set_bindings(&[("color", Binding::value(&[r, g, b, 1.0]))])?;
            pass.draw(0..3, 0..1)?;
            pass.end()?;
            self.gpu.queue().submit(encoder.finish()?)?;
            let texture = frame.texture().clone();
            frame.present()?;
            self.gpu
                .queue()
                .write_texture(texture.region([width - 1, 0, 0], [1; 3]), &[u32::MAX])?;

            let screenshot = self.x11.get_image(
                ImageFormat::Z_PIXMAP,
                self.window,
                0,
                0,
                width as u16,
                height as u16,
                u32::MAX,
            )?;
            let pixels = screenshot.reply()?.data;
            let wrong = (0..width * height).zip(pixels.chunks(4)).find(|&(index, bgra)| {
                let painted = index % width < width / 2 && index / width < height / 2;
                let expected = if painted { expected } else { [0; 3] };
                expected.iter().rev().zip(bgra).any(|(a, b)| a.abs_diff(*b) > 1)
            });
            match wrong {
                None => return Ok(()),
                Some(wrong) if start.elapsed() > PATIENCE => {
                    bail!("pixel and BGRA {wrong:?}, with {expected:?} painted")
                }
                Some(_) => {}
            }
        }
    }
}

/// A connection, and the id of a window that outlives this.
struct ThroughXcb(XCBConnection, u32);

impl HasWindowHandle for ThroughXcb {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        let id = self.1.try_into().map_err(|_| HandleError::Unavailable)?;
        // SAFETY: an id holds no pointer.
        Ok(unsafe { WindowHandle::borrow_raw(XcbWindowHandle::new(id).into()) })
    }
}

impl HasDisplayHandle for ThroughXcb {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        let handle = XcbDisplayHandle::new(NonNull::new(self.0.get_raw_xcb_connection()), 0);
        // SAFETY: the connection lives as long as the borrow.
        Ok(unsafe { DisplayHandle::borrow_raw(handle.into()) })
    }
}

struct NoWindow;

impl HasWindowHandle for NoWindow {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        Err(HandleError::Unavailable)
    }
}

impl HasDisplayHandle for NoWindow {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        Err(HandleError::Unavailable)
    }
}
