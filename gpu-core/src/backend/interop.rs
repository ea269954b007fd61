//! What a backend builds its own interface to the API under it from: the objects behind the front
//! end's handles, handles for objects that were made elsewhere, and commands that it recorded itself.

use std::{any::Any, sync::Arc};

use bytemuck::Pod;

use super::{
    Buffer as RawBuffer, BufferDescriptor, BufferObject, CommandBuffer, Texture as RawTexture,
    TextureObject, driver::added_usages,
};
use crate::{
    Binding, Buffer, BufferError, BufferUsages, Device, DeviceError, Label, Queue, QueueKind,
    Replay, Result, Submission, Texture, TextureDescriptor, command::Recorder, error::ensure,
    resource::Resource,
};

/// The backend's device, if it is a `T`. `backend` names the one that has that type.
pub fn device<'a, T: Any>(device: &'a Device, backend: &'static str) -> Result<&'a T> {
    let raw: &dyn Any = device.driver().raw();
    let other = || DeviceError::OtherBackend { needed: backend, found: device.info().backend };
    Ok(raw.downcast_ref().ok_or_else(other)?)
}

/// The object behind one of `device`'s buffers.
pub fn buffer_object<'a, T>(
    device: &Device,
    buffer: &'a Buffer<T>,
) -> Result<&'a Arc<BufferObject>> {
    let object = &buffer.object;
    device.driver().id.owns(object.device, "buffer", &object.label).map(|()| object)
}

/// The object behind one of `device`'s textures.
pub fn texture_object<'a>(device: &Device, texture: &'a Texture) -> Result<&'a Arc<TextureObject>> {
    let object = texture.object();
    device.driver().id.owns(object.device, "texture", &object.label).map(|()| object)
}

/// A handle for one of `device`'s buffers.
pub fn buffer<T: Pod>(device: &Device, object: Arc<BufferObject>) -> Result<Buffer<T>> {
    device.driver().id.owns(object.device, "buffer", &object.label)?;
    Buffer::<u8>::new(object, device.clone()).cast()
}

/// A handle for one of `device`'s textures.
pub fn texture(device: &Device, object: &Arc<TextureObject>) -> Result<Texture> {
    device.driver().id.owns(object.device, "texture", &object.label)?;
    Texture::new(device, object)
}

/// Checks that other safe code can hold a buffer too, which could end a mapping that is in use.
pub fn check_shareable(buffer: &BufferObject) -> Result<()> {
    let usages = buffer.usages;
    ensure!(
        !usages.intersects(BufferUsages::MAPPING),
        BufferError::SharedMappable { buffer: buffer.label.clone(), usages }
    );
    ensure!(buffer.size > 0, BufferError::SharedEmpty { buffer: buffer.label.clone() });
    Ok(())
}

/// Takes in a buffer that was made elsewhere, if the front end can use it. It is never zeroed.
///
/// # Safety
///
/// `raw` is a buffer of `device`'s backend device, as `descriptor` describes it. Its contents are
/// initialised, and no other object of `device` has its memory.
pub unsafe fn import_buffer(
    device: &Device,
    raw: Box<dyn RawBuffer>,
    descriptor: &BufferDescriptor,
) -> Result<Arc<BufferObject>> {
    device.driver().alive()?;
    let BufferDescriptor { label, size, usages } = *descriptor;
    let object = BufferObject { device: device.driver().id, ..BufferObject::new(raw, descriptor) };
    check_shareable(&object)?;
    let (buffer, needed) = (Label::from(label), added_usages(usages));
    ensure!(usages.contains(needed), BufferError::MissingUsage { buffer, needed, usages });
    ensure!(size.is_multiple_of(4), BufferError::UnalignedSize { buffer, size });
    Ok(Arc::new(object))
}

/// Takes in a texture that was made elsewhere, if `device` could have made it. It is never zeroed,
/// and keeps those of its usages that its format has on every device.
///
/// # Safety
///
/// As for [`import_buffer`].
pub unsafe fn import_texture(
    device: &Device,
    raw: Box<dyn RawTexture>,
    descriptor: &TextureDescriptor,
) -> Result<Arc<TextureObject>> {
    device.driver().alive()?;
    let allowed = device.check_texture(&TextureDescriptor { usages: None, ..*descriptor })?.usages;
    let usages = descriptor.usages.map(|usages| usages & allowed);
    let checked = device.check_texture(&TextureDescriptor { usages, ..*descriptor })?;
    let object = TextureObject { device: device.driver().id, ..TextureObject::new(raw, &checked) };
    Ok(Arc::new(object))
}

/// Submits commands that the backend has recorded itself, as if they wrote all that `uses` names:
/// that is zeroed first, kept alive, and ordered with other work. `record` is told which of the
/// backend's queues they are for. It then reaches that queue as the translation of a list that has no
/// commands and every stage.
///
/// # Safety
///
/// The commands are valid on that queue, touch nothing of the device's but `uses`, and keep
/// [`Queue::submit`](super::Queue::submit)'s promises.
pub unsafe fn submit(
    queue: &Queue,
    uses: &[Binding],
    record: impl FnOnce(QueueKind) -> super::Result<Box<dyn CommandBuffer>>,
) -> Result<Submission> {
    let (driver, mut recorder) = (queue.device.driver(), Recorder::default());
    driver.alive()?;
    for binding in uses {
        match binding.0 {
            Resource::Buffer(region, _) => {
                region.check(&queue.device, BufferUsages::empty())?;
                recorder.range(region);
            }
            Resource::View(view) => {
                driver.id.owns(view.texture.device, "texture", &view.label)?;
                recorder.view(view);
            }
            Resource::Sampler(sampler) => {
                driver.id.owns(sampler.device, "sampler", &sampler.label)?;
                recorder.sampler(sampler);
            }
            Resource::Value(..) => {}
        }
    }
    let recording = recorder.finish(driver.needs, Vec::new()).foreign(record(queue.lane())?);
    queue.submit(&Replay { recording: Arc::new(recording), queue: queue.clone() })
}
