//! Reading buffers, by blocking or as a future.

use bytemuck::Pod;

use super::{LARGEST_CHUNK, Submission, transfer::Download};
use crate::{Buffer, BufferSlice, BufferUsages, DeviceError, Result, resource::Region};

impl<T: Pod> Buffer<T> {
    /// Blocks until earlier submissions and writes are done, and returns the contents. See
    /// [`BufferSlice::read`].
    pub fn read(&self) -> Result<Vec<T>> {
        self.slice(..).read()
    }

    /// See [`BufferSlice::read_into`].
    pub fn read_into(&self, out: &mut [T]) -> Result<()> {
        self.slice(..).read_into(out)
    }

    /// See [`BufferSlice::read_async`].
    pub fn read_async(&self) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        self.slice(..).read_async()
    }
}

impl<T: Pod> BufferSlice<'_, T> {
    /// Blocks until earlier submissions and writes are done, and returns the elements. Any range will
    /// do. The buffer needs `COPY_SRC`, or `MAP_READ`, and then it is mapped meanwhile.
    ///
    /// A read counts as a wait for the queue that last wrote the buffer, so it can return
    /// [`IndirectSkipped`](crate::CommandError::IndirectSkipped); reading again succeeds.
    pub fn read(&self) -> Result<Vec<T>> {
        self.check_readable()?;
        let mut out = zeroed(self.len())?;
        self.read_into(&mut out)?;
        Ok(out)
    }

    /// Like [`read`](Self::read), into a slice of the same length.
    pub fn read_into(&self, out: &mut [T]) -> Result<()> {
        let (region, out) = (self.region(), bytemuck::cast_slice_mut(out));
        self.check_readable()?;
        region.check_fills(out.len() as u64)?;
        let queues = &self.buffer.device.0.queues;
        if self.is_mappable() {
            out.copy_from_slice(&queues.map(region.buffer)?.bytes()[region.indices()]);
            return Ok(());
        }
        queues.read(region, out)
    }

    /// Like [`read`](Self::read), on any executor. The result is the elements as of this call, even
    /// if more work is submitted before it is awaited; for a `MAP_READ` buffer, as of its last poll.
    pub fn read_async(&self) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        let started = self.start_read();
        let (buffer, len, mappable) = (self.buffer.clone(), self.len(), self.is_mappable());
        let first = (self.region().start / size_of::<T>() as u64) as usize;
        async move {
            let (submission, downloads) = started?;
            submission.await?;
            if mappable {
                return buffer.slice(first..first + len).read();
            }
            let mut out = zeroed(len)?;
            let pieces = bytemuck::cast_slice_mut(&mut out).chunks_mut(LARGEST_CHUNK as usize);
            for (download, piece) in downloads.0.iter().zip(pieces) {
                buffer.device.0.queues.finish_download(download, piece)?;
            }
            Ok(out)
        }
    }

    fn start_read(&self) -> Result<(Submission, Downloads)> {
        self.check_readable()?;
        let (region, device) = (self.region(), &self.buffer.device);
        let queues = &device.0.queues;
        let (queue, mut point) = queues.prepare_read(region.buffer)?;
        let mut downloads = Vec::new();
        if !self.is_mappable() {
            let pieces = region.bytes().step_by(LARGEST_CHUNK as usize).map(|start| Region {
                start,
                end: region.end.min(start + LARGEST_CHUNK),
                ..region
            });
            let lease = |size| queues.allocate(|| queues.readbacks.lease(&queues.driver, size));
            (downloads, point) = queues.start_download(queue, pieces, lease)?;
        }
        Ok((Submission::new(device, point), Downloads(downloads, device.clone())))
    }

    fn is_mappable(&self) -> bool {
        self.buffer.usages().contains(BufferUsages::MAP_READ)
    }

    fn check_readable(&self) -> Result<()> {
        let needed =
            if self.is_mappable() { BufferUsages::MAP_READ } else { BufferUsages::COPY_SRC };
        self.region().check(&self.buffer.device, needed)
    }
}

/// Keeps the device open for as long as a future holds its memory.
struct Downloads(Vec<Download>, #[expect(dead_code, reason = "held for its drop")] crate::Device);

fn zeroed<T: Pod>(len: usize) -> Result<Vec<T>> {
    Ok(bytemuck::try_zeroed_vec(len).map_err(|()| DeviceError::OutOfMemory)?)
}
