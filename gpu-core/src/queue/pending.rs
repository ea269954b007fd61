//! Queue writes and zeroing, which wait to go ahead of the next submission.

use std::sync::Arc;

use super::{Lease, schedule::Recordings};
use crate::{
    QueueKind, Result,
    backend::{BufferObject, Command, History, Needs, Pitch, TextureObject, driver::Mapping},
    command::Recorder,
    resource::{Region, Texels},
};

/// A piece of a write: where it goes, and the host's bytes.
#[derive(Clone, Copy)]
pub(super) enum Upload<'a> {
    Bytes(Region<'a>, &'a [u8]),
    Texels(Texels<'a>, &'a [u8], Pitch),
}

impl Upload<'_> {
    /// Bytes of staging memory.
    pub fn len(&self) -> usize {
        match self {
            Self::Bytes(_, bytes) => bytes.len(),
            Self::Texels(texels, ..) => texels.footprint().padded_size() as usize,
        }
    }

    pub fn check_unmapped(&self) -> Result<()> {
        match self {
            Self::Bytes(region, _) => region.buffer.check_unmapped(),
            Self::Texels(..) => Ok(()),
        }
    }

    /// Records the copy from where its bytes are staged, and returns what that writes.
    pub fn record(&self, recorder: &mut Recorder, chunk: &Lease, offset: u64) -> &History {
        let source = Region::new(chunk.buffer(), offset, self.len() as u64);
        match *self {
            Self::Bytes(to, _) => {
                recorder.copy(source, to);
                &to.buffer.history
            }
            Self::Texels(to, ..) => {
                recorder.copy_to_texture(source, to.footprint().padded(), to);
                &to.texture.history
            }
        }
    }
}

/// The size of the largest block of texels, which suits every copy.
const ALIGNMENT: usize = 16;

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

    /// Unmaps it.
    pub fn close(self) -> Lease {
        self.lease
    }

    fn has_room(&self, len: usize) -> bool {
        self.used + len <= self.mapping.bytes().len()
    }

    /// Appends an upload's bytes, and returns where.
    pub fn append(&mut self, upload: Upload) -> u64 {
        let start = self.used;
        let out = &mut self.mapping.bytes_mut()[start..start + upload.len()];
        self.used = (start + out.len()).next_multiple_of(ALIGNMENT);
        match upload {
            Upload::Bytes(_, bytes) => out.copy_from_slice(bytes),
            Upload::Texels(texels, rows, pitch) => {
                let footprint = texels.footprint();
                footprint.copy((rows, pitch), (out, footprint.padded()));
            }
        }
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
        if buffer.history.take_zeroing() {
            self.recorder.clear(Region::new(buffer, 0, buffer.padded_size()));
            buffer.history.record(self.queue, self.value, true);
        }
    }

    /// Zeroes a texture that has never been used.
    pub fn zero_texture(&mut self, texture: &Arc<TextureObject>) {
        if !texture.history.take_zeroing() {
            return;
        }
        let index = self.recorder.texture(texture);
        self.recorder.push(Command::InitTexture(index));
        if let Some(zeros) = &texture.zeros {
            self.zero(zeros);
            let levels =
                (0..texture.shape.mip_level_count).map(|level| Texels::level(texture, level));
            for piece in levels.flat_map(|level| level.pieces(zeros.size)) {
                let footprint = piece.footprint();
                let rows = Region::new(zeros, 0, footprint.padded_size());
                self.recorder.copy_to_texture(rows, footprint.padded(), piece);
            }
        }
        texture.history.record(self.queue, self.value, true);
    }

    /// Writes through the open chunk, and says whether that had room.
    pub fn write(&mut self, upload: Upload) -> bool {
        let Some(chunk) = self.chunk.as_mut().filter(|chunk| chunk.has_room(upload.len())) else {
            return false;
        };
        let offset = chunk.append(upload);
        self.copy_from_chunk(offset, upload);
        true
    }

    /// Writes the start of `chunk`, which becomes the open one.
    pub fn write_chunk(&mut self, upload: Upload, chunk: Chunk) {
        self.close_chunk();
        self.chunk = Some(chunk);
        self.copy_from_chunk(0, upload);
    }

    fn copy_from_chunk(&mut self, offset: u64, upload: Upload) {
        match upload {
            Upload::Bytes(to, _) if to.is_whole() => _ = to.buffer.history.take_zeroing(),
            Upload::Bytes(to, _) => self.zero(to.buffer),
            Upload::Texels(to, ..) => self.zero_texture(to.texture),
        }
        let chunk = &self.chunk.as_ref().expect("a chunk is open").lease;
        let history = upload.record(&mut self.recorder, chunk, offset);
        history.record(self.queue, self.value, true);
    }

    fn close_chunk(&mut self) {
        self.full_chunks.extend(self.chunk.take().map(Chunk::close));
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
