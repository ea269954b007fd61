//! What the front end gives a backend that shares its device with other code.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use gpu_core::backend::{self, Needs, interop};

use super::support::*;
use crate::wrapper::{Call, Hooks, WrappedDevice};

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: prompt_writes_are_submitted_before_they_return, objects_stay_with_their_device);
    rules!(suite, DeviceError: other_backend);
    rules!(suite, BufferError: shared_mappable, shared_empty);
}

fn prompt_writes_are_submitted_before_they_return(gpu: &Gpu) -> Outcome {
    #[derive(Clone, Default)]
    struct Prompt {
        submissions: Arc<AtomicUsize>,
        fails: Arc<AtomicBool>,
    }
    impl Hooks for Prompt {
        fn needs(&self, needs: &mut Needs) {
            needs.sharing = true;
        }

        fn before(&self, call: Call) -> backend::Result<()> {
            if call == Call::Submit && self.fails.swap(false, Relaxed) {
                return Err(DeviceError::OutOfMemory);
            }
            self.submissions.fetch_add(usize::from(call == Call::Submit), Relaxed);
            Ok(())
        }
    }
    let hooks = Prompt::default();
    let device = gpu.open_wrapped(hooks.clone())?;
    let (data, queue) = (device.buffer::<u32>(4)?, device.queue());
    let texture = device.texture(TextureFormat::R32Uint, [2, 1])?;
    queue.write(&data, 1, &[7, 8])?;
    same(hooks.submissions.load(Relaxed), 1)?;
    queue.write_texture(&texture, &[5u32, 6])?;
    same(hooks.submissions.load(Relaxed), 2)?;

    hooks.fails.store(true, Relaxed);
    refused!(queue.write(&data, 0, &[9; 4]), Error::Device(DeviceError::OutOfMemory));
    holds(&data, &[0, 7, 8, 0])?;
    same_elements(&texture.read::<u32>()?, &[5, 6])
}

fn objects_stay_with_their_device(gpu: &Gpu) -> Outcome {
    let (data, other) = (gpu.buffer_from(&[1u32, 2])?, gpu.late()?);
    let object = interop::buffer_object(gpu, &data)?;
    holds(&interop::buffer::<u32>(gpu, object.clone())?, &[1, 2])?;
    refused!(interop::buffer_object(other, &data), Error::Device(DeviceError::WrongDevice { .. }));
    let moved = interop::buffer::<u32>(other, object.clone());
    refused!(moved, Error::Device(DeviceError::WrongDevice { .. }));

    let texture = gpu.texture_from(TextureFormat::R32Uint, [1, 1], &[3u32])?;
    let object = interop::texture_object(gpu, &texture)?;
    same_elements(&interop::texture(gpu, object)?.read::<u32>()?, &[3])?;
    let moved = interop::texture_object(other, &texture);
    refused!(moved, Error::Device(DeviceError::WrongDevice { .. }));
    refused!(interop::texture(other, object), Error::Device(DeviceError::WrongDevice { .. }));
    Ok(())
}

fn other_backend(gpu: &Gpu, rule: &Rule) -> Outcome {
    rule.accepts(interop::device::<WrappedDevice>(gpu.late()?, "wrapped"))?;
    // The backend under test may be a wrapped one itself, so this asks for a type that none has.
    struct Absent(std::convert::Infallible);
    let error = rule.refuses(interop::device::<Absent>(gpu, "absent").map(|it| &it.0))?;
    says(&error, &["absent", gpu.info().backend])
}

fn shared_mappable(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (good, bad) =
        ([BufferUsages::default()], [BufferUsages::MAP_READ, BufferUsages::MAP_WRITE]);
    let error = rule.divides(good, bad, |usages| {
        interop::check_shareable(interop::buffer_object(gpu, &gpu.buffer_for::<u32>(usages, 1)?)?)
    })?;
    says(&error, &["'subject'", "MAP_READ"])
}

fn shared_empty(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides([1], [0], |len| {
        interop::check_shareable(interop::buffer_object(gpu, &gpu.buffer::<u32>(len)?)?)
    })?;
    says(&error, &["empty"])
}
