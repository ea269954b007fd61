//! Device memory for data that belongs to a list: plain values, encoder writes and checked indirect
//! arguments. It is filled on the host while recording, and uploaded when the list is finished.

use std::sync::Arc;

use super::Recorder;
use crate::{
    Device, Queue, Result,
    backend::{BufferObject, BufferRange},
    queue::{Lease, SMALLEST_CHUNK},
    resource::Region,
};

#[derive(Default)]
pub(super) struct Scratch {
    chunks: Vec<Lease>,
    contents: Vec<Vec<u8>>,
    /// Buffers that only commands fill.
    reserved: Vec<Lease>,
}

impl Scratch {
    /// Stores at most a pool's largest chunk, at a multiple of `alignment`.
    pub fn store(
        &mut self,
        device: &Device,
        recorder: &mut Recorder,
        bytes: &[u8],
        alignment: u64,
    ) -> Result<BufferRange> {
        let size = bytes.len() as u64;
        let end = |contents: &Vec<u8>| (contents.len() as u64).next_multiple_of(alignment);
        let room = self.chunks.last().zip(self.contents.last());
        if room.is_none_or(|(chunk, contents)| end(contents) + size > chunk.buffer().size) {
            // Chunks grow with the list, so that a long one locks the pool rarely.
            let grown = SMALLEST_CHUNK << self.chunks.len().min(4);
            self.chunks.push(device.0.queues.lease_scratch(size.max(grown))?);
            self.contents.push(Vec::new());
        }
        let last = self.chunks.len() - 1;
        let contents = &mut self.contents[last];
        let offset = end(contents);
        contents.resize(offset as usize, 0);
        contents.extend_from_slice(bytes);
        Ok(recorder.range(Region::new(self.chunks[last].buffer(), offset, size)))
    }

    /// A buffer of at least `size` bytes, which must be written before they are read. Each call may
    /// return the same one.
    pub fn reserve(&mut self, device: &Device, size: u64) -> Result<&Arc<BufferObject>> {
        if self.reserved.last().is_none_or(|chunk| chunk.buffer().size < size) {
            self.reserved.push(device.0.queues.lease_scratch(size)?);
        }
        Ok(self.reserved[self.reserved.len() - 1].buffer())
    }

    /// Uploads the contents ahead of `queue`'s next submission, and returns the memory to keep.
    pub fn upload(mut self, queue: &Queue) -> Result<Vec<Lease>> {
        for (chunk, mut contents) in self.chunks.iter().zip(self.contents) {
            contents.resize(contents.len().next_multiple_of(4), 0);
            queue.device.0.queues.write(queue.lane(), chunk.buffer(), 0, &contents)?;
        }
        self.chunks.append(&mut self.reserved);
        Ok(self.chunks)
    }
}
