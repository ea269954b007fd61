//! Reading buffers, by blocking or as a future.

use bytemuck::Pod;

use super::{
    LARGEST_CHUNK, Submission,
    transfer::{Download, Leaser},
};
use crate::{
    Buffer, BufferSlice, BufferUsages, Device, DeviceError, QueueKind, Result, command::Recorder,
    resource::Region,
};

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
            downloads.finish(len)
        }
    }

    fn start_read(&self) -> Result<(Submission, Downloads)> {
        self.check_readable()?;
        let (region, device) = (self.region(), &self.buffer.device);
        let (queue, point) = device.0.queues.prepare_read(&region.buffer.history)?;
        if self.is_mappable() {
            return Ok((Submission::new(device, point), Downloads(Vec::new(), device.clone())));
        }
        let pieces = region.bytes().step_by(LARGEST_CHUNK as usize).map(|start| Region {
            start,
            end: region.end.min(start + LARGEST_CHUNK),
            ..region
        });
        Downloads::start(device, queue, pieces, Download::bytes)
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

/// The pieces of an async read. They keep the device open for as long as a future holds them.
pub(super) struct Downloads(Vec<Download>, Device);

impl Downloads {
    /// Submits the download of each piece that `record` records.
    pub fn start<P>(
        device: &Device,
        queue: QueueKind,
        pieces: impl Iterator<Item = P>,
        record: impl Fn(&mut Recorder, P, Leaser) -> Result<Download>,
    ) -> Result<(Submission, Self)> {
        let (queues, mut recorder) = (&device.0.queues, Recorder::default());
        let lease = |size| queues.allocate(|| queues.readbacks.lease(&queues.driver, size));
        let downloads =
            pieces.map(|piece| record(&mut recorder, piece, &lease)).collect::<Result<_>>()?;
        let submission = Submission::new(device, queues.submit_own(queue, recorder)?);
        Ok((submission, Self(downloads, device.clone())))
    }

    /// The `len` elements that the pieces hold, once their submission is done.
    pub fn finish<T: Pod>(&self, len: usize) -> Result<Vec<T>> {
        let (mut out, mut filled) = (zeroed(len)?, 0);
        for download in &self.0 {
            let rest = &mut bytemuck::cast_slice_mut(&mut out)[filled..];
            filled += self.1.0.queues.finish_download(download, rest)?;
        }
        Ok(out)
    }
}

pub(super) fn zeroed<T: Pod>(len: usize) -> Result<Vec<T>> {
    Ok(bytemuck::try_zeroed_vec(len).map_err(|()| DeviceError::OutOfMemory)?)
}
