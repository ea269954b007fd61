//! Typed buffers and slices of them. Reading and mapping are with the queue.

use std::{
    marker::PhantomData,
    ops::{Bound, RangeBounds},
    sync::Arc,
};

use bytemuck::Pod;

use super::{Binding, Element, Region, Resource};
use crate::{
    BufferError, BufferUsages, Device, Label, MemoryKind, Result, backend::BufferObject,
    device::debug_as_label, error::ensure,
};

/// A buffer to create.
#[derive(Clone, Copy, Debug, Default)]
pub struct BufferDescriptor<'a> {
    /// The name for errors and debugging tools.
    pub label: &'a str,
    /// The number of elements.
    pub len: usize,
    /// What it may be used for; by default everything but mapping.
    pub usages: BufferUsages,
}

/// GPU memory that holds elements of `T`. Clones share it, and the last drop frees it once the GPU
/// has finished with it.
///
/// Lengths, offsets and ranges count elements. A binding checks `T` against the shader's type, except
/// for `u8`: a plain `Buffer` is raw bytes.
#[derive(Clone)]
pub struct Buffer<T = u8> {
    pub(crate) object: Arc<BufferObject>,
    pub(crate) element: Element,
    marker: PhantomData<fn() -> T>,
    pub(crate) device: Device,
}

debug_as_label!(Buffer<T>, object.label);

impl Device {
    /// A zeroed buffer of `len` elements, with every usage but mapping.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.create_buffer(&BufferDescriptor { len, ..Default::default() })
    }

    /// A buffer that holds `contents`, with every usage but mapping.
    pub fn buffer_from<T: Pod>(&self, contents: &[T]) -> Result<Buffer<T>> {
        self.create_buffer_init("", BufferUsages::default(), contents)
    }

    /// A zeroed buffer.
    pub fn create_buffer<T: Pod>(&self, descriptor: &BufferDescriptor) -> Result<Buffer<T>> {
        let (buffer, usages) = (Label::from(descriptor.label), descriptor.usages);
        ensure!(
            !usages.is_empty() && BufferUsages::all().contains(usages),
            BufferError::InvalidUsages { buffer, usages }
        );
        let readback = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let upload = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        ensure!(
            !usages.intersects(BufferUsages::MAPPING)
                || readback.contains(usages)
                || upload.contains(usages),
            BufferError::MappingUsages { buffer, usages }
        );
        let (size, limit) = (bytes_of::<T>(descriptor.len), self.limits().max_buffer_size);
        ensure!(size <= limit, BufferError::TooLarge { buffer, size, limit });

        let object = self
            .0
            .queues
            .allocate(|| self.driver().create_buffer(&buffer, size, usages, MemoryKind::Buffer))?;
        Ok(Buffer::new(object, self.clone()))
    }

    /// A buffer that holds `contents`. It needs no `COPY_DST` for that, and any length will do.
    pub fn create_buffer_init<T: Pod>(
        &self,
        label: &str,
        usages: BufferUsages,
        contents: &[T],
    ) -> Result<Buffer<T>> {
        let buffer =
            self.create_buffer(&BufferDescriptor { label, len: contents.len(), usages })?;
        self.0.queues.initialise(&buffer.object, bytemuck::cast_slice(contents))?;
        Ok(buffer)
    }
}

/// Saturates, so that an absurd count fails the check that follows.
#[inline]
fn bytes_of<T>(count: usize) -> u64 {
    (count as u64).saturating_mul(size_of::<T>() as u64)
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(object: Arc<BufferObject>, device: Device) -> Self {
        Self { object, element: Element::of::<T>(), marker: PhantomData, device }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.slice(..).len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.object.size == 0
    }

    /// The number of bytes.
    pub fn size(&self) -> u64 {
        self.object.size
    }

    /// What it may be used for.
    pub fn usages(&self) -> BufferUsages {
        self.object.usages
    }

    /// The name that it was given.
    pub fn label(&self) -> &str {
        self.object.label.as_str()
    }

    /// The same memory as elements of another type. Casting to `u8` opts out of type checks.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>> {
        let (size, element) = (self.size(), std::any::type_name::<U>());
        ensure!(
            size.is_multiple_of(size_of::<U>() as u64),
            BufferError::Cast { buffer: self.object.label.clone(), size, element }
        );
        Ok(Buffer::new(self.object.clone(), self.device.clone()))
    }

    /// A range of elements. The call that uses the slice checks its bounds.
    #[inline]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> BufferSlice<'_, T> {
        let start = match range.start_bound() {
            Bound::Included(&start) => bytes_of::<T>(start),
            Bound::Excluded(&start) => bytes_of::<T>(start.saturating_add(1)),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => bytes_of::<T>(end.saturating_add(1)),
            Bound::Excluded(&end) => bytes_of::<T>(end),
            Bound::Unbounded => self.size(),
        };
        BufferSlice { buffer: self, start, end }
    }

    /// The whole buffer, to bind.
    #[inline]
    pub fn binding(&self) -> Binding<'_> {
        self.slice(..).binding()
    }

    /// The bytes that `contents` would cover from element `offset`.
    pub(crate) fn region_for(&self, offset: usize, contents: &[T]) -> Region<'_> {
        Region::new(&self.object, bytes_of::<T>(offset), size_of_val(contents) as u64)
    }
}

/// A range of a [`Buffer`]. A `&Buffer` converts to a slice of all of it.
#[derive(Clone, Copy, Debug)]
pub struct BufferSlice<'a, T = u8> {
    pub(crate) buffer: &'a Buffer<T>,
    start: u64,
    end: u64,
}

impl<'a, T: Pod> BufferSlice<'a, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        (self.region().size() / size_of::<T>() as u64) as usize
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.region().size() == 0
    }

    /// This range, to bind. Its first byte must lie on the device's offset alignment.
    #[inline]
    pub fn binding(self) -> Binding<'a> {
        Binding(Resource::Buffer(self.region(), &self.buffer.element))
    }

    #[inline]
    pub(crate) fn region(&self) -> Region<'a> {
        Region { buffer: &self.buffer.object, start: self.start, end: self.end }
    }
}

impl<'a, T: Pod> From<&'a Buffer<T>> for BufferSlice<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.slice(..)
    }
}
