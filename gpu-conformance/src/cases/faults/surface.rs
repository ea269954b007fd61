//! The same faults at each call for a surface. The surface is the wrapper's, so no window is needed.

use std::{cell::RefCell, sync::Arc};

use raw_window_handle::{
    DisplayHandle, HandleError, HasDisplayHandle, HasWindowHandle, WindowHandle,
};
use strum::VariantArray;

use super::{Failing, in_turn, unplugged};
use crate::{
    cases::support::*,
    wrapper::{Hooks, SurfaceCall},
};

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: out_of_memory, lost);
}

impl Hooks for Arc<Failing<SurfaceCall>> {
    fn before_surface(&self, call: SurfaceCall) -> backend::Result<()> {
        self.admit(call)
    }
}

fn out_of_memory(gpu: &Gpu) -> Outcome {
    at_each_call(gpu, &DeviceError::OutOfMemory)
}

fn lost(gpu: &Gpu) -> Outcome {
    at_each_call(gpu, &unplugged())
}

fn at_each_call(gpu: &Gpu, error: &DeviceError) -> Outcome {
    SurfaceCall::VARIANTS.iter().try_for_each(|&call| {
        let failing = Failing::new(call, error.clone());
        gpu.step(format_args!("{call:?}"), || {
            in_turn(gpu, &failing, usize::MAX, &[0xff00_00ff; 3], frames)
        })
    })
}

/// Presents two red frames of one texel, and one of two. Returns the first texel of each.
fn frames(adapter: &Adapter, failing: &Failing<SurfaceCall>) -> Result<Vec<u32>> {
    let device = adapter.open(&Options::default())?;
    let surface = RefCell::new(failing.attempt(|| device.create_surface(NoWindow, [1, 1]))?);
    let show = |width| {
        let mut surface = surface.borrow_mut();
        surface.resize([width, 1])?;
        let frame = surface.next_frame()?.expect("the wrapper's surface is never hidden");
        device.run(|encoder| encoder.render_to(frame.view(), Color::RED)?.end())?;
        let texel = frame.texture().read()?[0];
        frame.present().map(|()| texel)
    };
    [1, 1, 2].into_iter().map(|width| failing.attempt(|| show(width))).collect()
}

struct NoWindow;

impl HasWindowHandle for NoWindow {
    fn window_handle(&self) -> std::result::Result<WindowHandle<'_>, HandleError> {
        Err(HandleError::Unavailable)
    }
}

impl HasDisplayHandle for NoWindow {
    fn display_handle(&self) -> std::result::Result<DisplayHandle<'_>, HandleError> {
        Err(HandleError::Unavailable)
    }
}
