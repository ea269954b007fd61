//! Moves bytes between host slices and buffers.
//!
//! A small, idle buffer that the host can reach is touched directly. Anything else goes through
//! staging memory in pieces, on several threads, so that the host's copies overlap the GPU's.

use std::sync::Arc;

use super::{LARGEST_CHUNK, Lease, Queues, order::Point, pending::Chunk};
use crate::{
    BufferUsages, QueueKind, Result,
    backend::{BufferObject, HostAccess, Workers},
    command::Recorder,
    resource::Region,
};

/// The most bytes to copy while holding the schedule's lock.
const DIRECT_LIMIT: usize = 256 << 10;
/// Past this, reading across the bus is slower than a copy on the GPU.
const UNCACHED_READ_LIMIT: usize = 512;
/// A piece of this size is worth a thread, and a submission, of its own.
const SMALLEST_PIECE: usize = 512 << 10;
/// Keeps a run of tiny writes from building an endless list.
const MOST_PENDING_COMMANDS: usize = 4096;

/// Eight threads are about as many as it takes to fill the bus.
static COPIERS: Workers = Workers::new("gpu-copy", 8);

fn piece_size(len: usize) -> usize {
    (len / COPIERS.threads()).next_power_of_two().clamp(SMALLEST_PIECE, LARGEST_CHUNK as usize)
}

/// Bytes on their way to the host.
pub(super) struct Download {
    chunk: Lease,
    /// Copies move whole words, so the bytes may start a little way in.
    skip: usize,
}

impl Queues {
    /// Gives a new buffer its contents, which need not be whole words.
    pub fn initialise(&self, buffer: &Arc<BufferObject>, bytes: &[u8]) -> Result<()> {
        if buffer.usages.intersects(BufferUsages::MAPPING) {
            self.map_zeroed(buffer)?.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
            return Ok(());
        }
        let (words, rest) = bytes.split_at(bytes.len() & !3);
        self.write(QueueKind::Main, buffer, 0, words)?;
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        self.write(
            QueueKind::Main,
            buffer,
            words.len() as u64,
            &last[..rest.len().next_multiple_of(4)],
        )
    }

    pub fn write(
        &self,
        queue: QueueKind,
        buffer: &Arc<BufferObject>,
        offset: u64,
        bytes: &[u8],
    ) -> Result<()> {
        self.driver.alive()?;
        let size = piece_size(bytes.len());
        COPIERS.for_each(bytes.chunks(size).enumerate(), |(index, piece)| {
            let start = offset + (index * size) as u64;
            self.write_piece(queue, Region::new(buffer, start, piece.len() as u64), piece)
        })
    }

    fn write_piece(&self, queue: QueueKind, region: Region, bytes: &[u8]) -> Result<()> {
        let locked = || {
            let schedule = self.schedule.lock();
            region.buffer.check_unmapped().map(|()| schedule)
        };
        if bytes.len() <= DIRECT_LIMIT {
            let mut schedule = locked()?;
            if self.write_directly(region, bytes)? {
                return Ok(());
            }
            if schedule.pending(queue)?.commands() >= MOST_PENDING_COMMANDS {
                schedule.flush()?;
            }
            if schedule.pending(queue)?.write(region, bytes) {
                return Ok(());
            }
        }
        let lease = self.lease_staging(&self.uploads, region.size())?;
        let mut chunk = Chunk::new(self.driver.map(lease.buffer())?, lease);
        chunk.append(bytes);
        let mut schedule = locked()?;
        schedule.pending(queue)?.write_chunk(region, chunk);
        if bytes.len() >= SMALLEST_PIECE {
            // If this fails the write is still pending, and the next submission will say why.
            _ = schedule.flush();
        }
        Ok(())
    }

    /// With the schedule locked, writes in place if that can be done, and says whether it was.
    fn write_directly(&self, region: Region, bytes: &[u8]) -> Result<bool> {
        let buffer = region.buffer;
        let direct = buffer.raw.host_access() != HostAccess::None
            && buffer.size <= DIRECT_LIMIT as u64
            && self.has_reached(Point::of_conflicts(&buffer.history, true))?;
        if direct {
            let mut mapping = self.driver.map(buffer)?;
            if buffer.take_zeroing() && !region.is_whole() {
                mapping.bytes_mut().fill(0);
            }
            mapping.bytes_mut()[region.indices()].copy_from_slice(bytes);
        }
        Ok(direct)
    }

    /// Sends pending writes, and returns the queue on which to read `buffer`, with where the work
    /// that such a read covers is done. It is the queue that wrote last, so that a read does not wait
    /// for the other's unrelated work.
    pub(super) fn prepare_read(&self, buffer: &BufferObject) -> Result<(QueueKind, Point)> {
        let queue = buffer.history.last_writer();
        Ok((queue, self.flush_queue(queue)?))
    }

    pub(super) fn read(&self, region: Region, out: &mut [u8]) -> Result<()> {
        let buffer = region.buffer;
        let direct_limit = match buffer.raw.host_access() {
            HostAccess::None => 0,
            HostAccess::Uncached => UNCACHED_READ_LIMIT,
            HostAccess::Cached => DIRECT_LIMIT,
        };
        let (queue, earlier) = self.prepare_read(buffer)?;
        // Waiting here keeps the shared copy threads from waiting behind this program's long work.
        if out.len() <= direct_limit || out.len() > SMALLEST_PIECE {
            self.wait_and_report(earlier, None)?;
        }
        if out.is_empty() || (out.len() <= direct_limit && self.read_directly(region, out)?) {
            return Ok(());
        }
        let size = piece_size(out.len());
        COPIERS.for_each(out.chunks_mut(size).enumerate(), |(index, out)| {
            let piece = Region::new(buffer, region.start + (index * size) as u64, out.len() as u64);
            let lease = |size| self.lease_staging(&self.downloads, size);
            let (downloads, point) = self.start_download(queue, [piece], lease)?;
            self.wait(point, None)?;
            self.finish_download(&downloads[0], out)
        })?;
        self.wait_and_report(earlier, None)
    }

    /// Reads in place, and says whether it could: another thread may have submitted a write since.
    fn read_directly(&self, region: Region, out: &mut [u8]) -> Result<bool> {
        let buffer = region.buffer;
        let _schedule = self.schedule.lock();
        buffer.check_unmapped()?;
        let direct = !buffer.needs_zeroing()
            && self.has_reached(Point::of_conflicts(&buffer.history, false))?;
        if direct {
            out.copy_from_slice(&self.driver.map(buffer)?.bytes()[region.indices()]);
        }
        Ok(direct)
    }

    /// Submits a copy of each piece into a chunk of its own.
    pub(super) fn start_download<'a>(
        &self,
        queue: QueueKind,
        pieces: impl IntoIterator<Item = Region<'a>>,
        lease: impl Fn(u64) -> Result<Lease>,
    ) -> Result<(Vec<Download>, Point)> {
        let (mut recorder, mut downloads) = (Recorder::default(), Vec::new());
        for piece in pieces {
            let words =
                Region { start: piece.start & !3, end: piece.end.next_multiple_of(4), ..piece };
            let chunk = lease(words.size())?;
            recorder.copy(words, Region::new(chunk.buffer(), 0, words.size()));
            downloads.push(Download { chunk, skip: (piece.start - words.start) as usize });
        }
        let copies = Arc::new(recorder.finish(self.driver.needs, Vec::new()));
        Ok((downloads, self.submit(queue, std::iter::once(copies).collect())?))
    }

    /// Copies out a download whose submission is done.
    pub(super) fn finish_download(&self, download: &Download, out: &mut [u8]) -> Result<()> {
        let mapping = self.driver.map(download.chunk.buffer())?;
        out.copy_from_slice(&mapping.bytes()[download.skip..][..out.len()]);
        Ok(())
    }
}
