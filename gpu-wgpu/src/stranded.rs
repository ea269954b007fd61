//! wgpu clears the padding of a vertex or index buffer ahead of its next submission, and holds the
//! buffer until then. A program that creates and drops buffers without submitting would free none.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most bytes of dropped buffers that may wait for a submission.
const LIMIT: u64 = 64 << 20;
/// What a smaller buffer counts as, so that their number is bounded too.
const SMALLEST: u64 = 16 << 10;

/// The buffers that were created and dropped since the last submission.
#[derive(Default)]
pub struct Stranded {
    submissions: AtomicU64,
    bytes: AtomicU64,
}

impl Stranded {
    /// What a new buffer keeps, to pass to [`dropped`](Self::dropped).
    pub fn epoch(&self) -> u64 {
        self.submissions.load(Relaxed)
    }

    pub fn submitted(&self) {
        self.submissions.fetch_add(1, Relaxed);
        self.bytes.store(0, Relaxed);
    }

    /// Notes a dropped buffer, and says whether it is time for an empty submission.
    pub fn dropped(&self, buffer: &wgpu::Buffer, epoch: u64) -> bool {
        let size = buffer.size().max(SMALLEST);
        epoch == self.epoch()
            && buffer.usage().intersects(wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::INDEX)
            && self.bytes.fetch_add(size, Relaxed) + size > LIMIT
    }
}
