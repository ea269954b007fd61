//! Queue writes and zeroing, which wait to go ahead of the next submission.

use std::sync::Arc;

use super::{Lease, schedule::Recordings};
use crate::{
    QueueKind,
    backend::{BufferObject, Needs, driver::Mapping},
    command::Recorder,
    resource::Region,
};

/// Mapped staging memory, filled from its start.
pub(super) struct Chunk {
    mapping: Mapping,
    lease: Lease,
    used: usize,
}

impl Chunk {
    pub fn new(mapping: Mapping, lease: Lease) -> Self {
        Self { mapping, lease, used: 0 }
    }

    fn has_room(&self, len: usize) -> bool {
        self.used + len <= self.mapping.bytes().len()
    }

    /// Appends `bytes`, and returns where.
    pub fn append(&mut self, bytes: &[u8]) -> u64 {
        let start = self.used;
        self.used += bytes.len();
        self.mapping.bytes_mut()[start..self.used].copy_from_slice(bytes);
        start as u64
    }
}

#[derive(Default)]
pub(super) struct Pending {
    /// The queue that this work goes to, and the value that it will have there.
    pub queue: QueueKind,
    pub value: u64,
    /// Finished lists, which stay here until a submission of them succeeds.
    pub sealed: Recordings,
    recorder: Recorder,
    chunk: Option<Chunk>,
    full_chunks: Vec<Lease>,
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        self.sealed.is_empty() && self.commands() == 0
    }

    pub fn commands(&self) -> usize {
        self.recorder.list.commands.len()
    }

    /// Zeroes a buffer that has never been used.
    pub fn zero(&mut self, buffer: &Arc<BufferObject>) {
        if buffer.take_zeroing() {
            self.recorder.clear(Region::new(buffer, 0, buffer.padded_size()));
            buffer.history.record(self.queue, self.value, true);
        }
    }

    /// Writes through the open chunk, and says whether that had room.
    pub fn write(&mut self, destination: Region, bytes: &[u8]) -> bool {
        let Some(chunk) = self.chunk.as_mut().filter(|chunk| chunk.has_room(bytes.len())) else {
            return false;
        };
        let offset = chunk.append(bytes);
        self.copy_from_chunk(offset, destination);
        true
    }

    /// Writes the start of `chunk`, which becomes the open one.
    pub fn write_chunk(&mut self, destination: Region, chunk: Chunk) {
        self.close_chunk();
        self.chunk = Some(chunk);
        self.copy_from_chunk(0, destination);
    }

    fn copy_from_chunk(&mut self, offset: u64, destination: Region) {
        match destination.is_whole() {
            true => _ = destination.buffer.take_zeroing(),
            false => self.zero(destination.buffer),
        }
        let chunk = self.chunk.as_ref().expect("a chunk is open").lease.buffer();
        self.recorder.copy(Region::new(chunk, offset, destination.size()), destination);
        destination.buffer.history.record(self.queue, self.value, true);
    }

    fn close_chunk(&mut self) {
        self.full_chunks.extend(self.chunk.take().map(|chunk| chunk.lease));
    }

    /// Finishes what has been recorded into [`sealed`](Self::sealed).
    pub fn seal(&mut self, needs: Needs) {
        if self.commands() > 0 {
            self.close_chunk();
            let leases = std::mem::take(&mut self.full_chunks);
            self.sealed.push(Arc::new(std::mem::take(&mut self.recorder).finish(needs, leases)));
        }
    }
}
