//! Mapping: the memory of an upload or readback buffer, while the GPU is kept away from it.

use std::{
    fmt,
    ops::{Deref, DerefMut, Range},
    sync::{Arc, atomic::Ordering},
};

use bytemuck::Pod;

use super::{Queues, order::Point};
use crate::{
    Buffer, BufferError, BufferSlice, BufferUsages, Device, Result,
    backend::{BufferObject, driver::Mapping},
};

/// The elements of a `MAP_READ` buffer. Until this is dropped, a write, a submission or another
/// mapping that uses the buffer is an error.
pub struct Mapped<T: Pod> {
    elements: Elements<T>,
    bytes: Range<usize>,
    reservation: Reservation,
    device: Device,
}

enum Elements<T> {
    Lent(Mapping),
    /// See [`Needs::sharing`](crate::backend::Needs::sharing).
    Copied(Vec<T>),
}

/// The elements of a `MAP_WRITE` buffer, as [`Mapped`] but writable. Reading them may be slow.
pub struct MappedMut<T: Pod>(Mapped<T>);

impl<T: Pod> Buffer<T> {
    /// See [`BufferSlice::map_read`].
    pub fn map_read(&self) -> Result<Mapped<T>> {
        self.slice(..).map_read()
    }

    /// See [`BufferSlice::map_write`].
    pub fn map_write(&self) -> Result<MappedMut<T>> {
        self.slice(..).map_write()
    }
}

impl<T: Pod> BufferSlice<'_, T> {
    /// Blocks until the GPU has finished with this `MAP_READ` buffer, and lends out its memory. This
    /// counts as a wait for the last submission that used the buffer.
    pub fn map_read(&self) -> Result<Mapped<T>> {
        self.map(BufferUsages::MAP_READ)
    }

    /// Like [`map_read`](Self::map_read), for a `MAP_WRITE` buffer.
    pub fn map_write(&self) -> Result<MappedMut<T>> {
        self.map(BufferUsages::MAP_WRITE).map(MappedMut)
    }

    fn map(&self, usage: BufferUsages) -> Result<Mapped<T>> {
        let (region, device) = (self.region(), &self.buffer.device);
        region.check(device, usage)?;
        let (Reserved { mapping, reservation }, bytes) =
            (device.0.queues.map(region.buffer)?, region.indices());
        let Ok(lent) = bytemuck::try_cast_slice::<u8, T>(&mapping.bytes()[bytes.clone()]) else {
            // The mapping must end first.
            drop(mapping);
            let (buffer, element) = (region.label(), std::any::type_name::<T>());
            return Err(BufferError::MappingAlignment { buffer, element }.into());
        };
        let elements = match device.driver().needs.sharing {
            true => Elements::Copied(lent.to_vec()),
            false => Elements::Lent(mapping),
        };
        Ok(Mapped { elements, bytes, reservation, device: device.clone() })
    }
}

impl<T: Pod> Deref for Mapped<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.elements {
            Elements::Lent(mapping) => bytemuck::cast_slice(&mapping.bytes()[self.bytes.clone()]),
            Elements::Copied(elements) => elements,
        }
    }
}

impl<T: Pod> Deref for MappedMut<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Pod> DerefMut for MappedMut<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0.elements {
            Elements::Lent(mapping) => {
                bytemuck::cast_slice_mut(&mut mapping.bytes_mut()[self.0.bytes.clone()])
            }
            Elements::Copied(elements) => elements,
        }
    }
}

impl<T: Pod> Drop for MappedMut<T> {
    fn drop(&mut self) {
        let Mapped { elements, bytes, reservation, device } = &self.0;
        // This fails only on a lost device, which the next call reports.
        if let Elements::Copied(elements) = elements
            && let Ok(mut mapping) = device.driver().map(&reservation.0)
        {
            mapping.bytes_mut()[bytes.clone()].copy_from_slice(bytemuck::cast_slice(elements));
        }
    }
}

impl<T: Pod> fmt::Debug for Mapped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bytes {:?} of buffer {}", self.bytes, self.reservation.0.label)
    }
}

impl<T: Pod> fmt::Debug for MappedMut<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A buffer's `mapped` flag, set until this is dropped.
struct Reservation(Arc<BufferObject>);

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.mapped.store(false, Ordering::Release);
    }
}

/// A mapping, which ends before its reservation does.
pub(super) struct Reserved {
    mapping: Mapping,
    reservation: Reservation,
}

impl Reserved {
    pub fn bytes(&self) -> &[u8] {
        self.mapping.bytes()
    }
}

impl Queues {
    /// Keeps new work away from a buffer, waits for the old, and maps it.
    pub(super) fn map(&self, buffer: &Arc<BufferObject>) -> Result<Reserved> {
        let mut schedule = self.schedule.lock();
        buffer.check_unmapped()?;
        schedule.flush()?;
        buffer.mapped.store(true, Ordering::Relaxed);
        let reservation = Reservation(buffer.clone());
        drop(schedule);
        self.wait_and_report(Point::of_conflicts(&buffer.history, true), None)?;
        Ok(Reserved { mapping: self.map_zeroed(buffer)?, reservation })
    }

    /// Maps a buffer that nothing else can reach, and zeroes it if it has never been used.
    pub(super) fn map_zeroed(&self, buffer: &Arc<BufferObject>) -> Result<Mapping> {
        let mut mapping = self.driver.map(buffer)?;
        if buffer.history.take_zeroing() {
            mapping.bytes_mut().fill(0);
        }
        Ok(mapping)
    }
}
