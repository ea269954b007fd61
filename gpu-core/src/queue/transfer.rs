//! Moves bytes between host slices and buffers.
//!
//! A small, idle buffer that the host can reach is touched directly. Anything else goes through
//! staging memory in pieces, on several threads, so that the host's copies overlap the GPU's.

use std::sync::Arc;

use super::{
    LARGEST_CHUNK, Lease, Queues,
    order::Point,
    pending::{Chunk, Upload},
};
use crate::{
    BufferUsages, QueueKind, Result,
    backend::{BufferObject, History, HostAccess, Needs, Workers},
    command::Recorder,
    resource::{Footprint, Region},
};

/// The most bytes to copy while holding the schedule's lock.
const DIRECT_LIMIT: usize = 256 << 10;
/// Past this, reading across the bus is slower than a copy on the GPU.
const UNCACHED_READ_LIMIT: usize = 512;
/// Keeps a run of tiny writes from building an endless list.
const MOST_PENDING_COMMANDS: usize = 4096;

/// Eight threads are about as many as it takes to fill the bus.
pub(super) static COPIERS: Workers = Workers::new("gpu-copy", 8);

pub(super) fn piece_size(needs: Needs, len: usize) -> usize {
    (len / COPIERS.threads())
        .next_power_of_two()
        .max(needs.smallest_piece)
        .min(LARGEST_CHUNK as usize)
}

/// Bytes on their way to the host.
pub(super) struct Download {
    pub chunk: Lease,
    pub contents: Contents,
}

pub(super) enum Contents {
    /// Copies move whole words, so the bytes may start a little way in.
    Bytes { skip: usize, len: usize },
    /// Padded rows of texels.
    Rows(Footprint),
}

/// Leases a chunk of at least so many bytes.
pub(super) type Leaser<'a> = &'a dyn Fn(u64) -> Result<Lease>;

impl Download {
    /// Records a copy of `piece` into a chunk of its own.
    pub fn bytes(recorder: &mut Recorder, piece: Region, lease: Leaser) -> Result<Self> {
        let words = Region { start: piece.start & !3, end: piece.end.next_multiple_of(4), ..piece };
        let chunk = lease(words.size())?;
        recorder.copy(words, Region::new(chunk.buffer(), 0, words.size()));
        let (skip, len) = ((piece.start - words.start) as usize, piece.size() as usize);
        Ok(Self { chunk, contents: Contents::Bytes { skip, len } })
    }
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
        if words.len() > DIRECT_LIMIT {
            // wgpu checks a bind group at every use if it was made before its buffer was filled.
            self.flush()?;
        }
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
        let size = piece_size(self.driver.needs, bytes.len());
        COPIERS.for_each(bytes.chunks(size).enumerate(), |(index, piece)| {
            let start = offset + (index * size) as u64;
            self.upload(queue, Upload::Bytes(Region::new(buffer, start, piece.len() as u64), piece))
        })
    }

    pub(super) fn upload(&self, queue: QueueKind, upload: Upload) -> Result<()> {
        let len = upload.len();
        let locked = || {
            let schedule = self.schedule.lock();
            upload.check_unmapped().map(|()| schedule)
        };
        let needs = self.driver.needs;
        if len <= DIRECT_LIMIT && !needs.sharing {
            let mut schedule = locked()?;
            if let Upload::Bytes(region, bytes) = upload
                && self.write_directly(region, bytes)?
            {
                return Ok(());
            }
            if schedule.pending(queue)?.commands() >= MOST_PENDING_COMMANDS {
                schedule.flush()?;
            }
            if schedule.pending(queue)?.write(upload) {
                return Ok(());
            }
        }
        let lease = self.lease_staging(&self.uploads, queue, len as u64)?;
        let mut chunk = Chunk::new(self.driver.map(lease.buffer())?, lease);
        chunk.append(upload);
        if needs.sharing {
            let (mut recorder, lease) = (Recorder::default(), chunk.close());
            upload.record(&mut recorder, &lease, 0);
            let copy = Arc::new(recorder.finish(needs, vec![lease]));
            return self.submit(queue, std::iter::once(copy).collect()).map(drop);
        }
        let mut schedule = locked()?;
        schedule.pending(queue)?.write_chunk(upload, chunk);
        if len >= needs.smallest_piece {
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
            if buffer.history.take_zeroing() && !region.is_whole() {
                mapping.bytes_mut().fill(0);
            }
            mapping.bytes_mut()[region.indices()].copy_from_slice(bytes);
        }
        Ok(direct)
    }

    /// Sends pending writes, and returns the queue on which to read a resource, with where the work
    /// that such a read covers is done. It is the queue that wrote last, so that a read does not wait
    /// for the other's unrelated work.
    pub(super) fn prepare_read(&self, history: &History) -> Result<(QueueKind, Point)> {
        let queue = history.last_writer();
        Ok((queue, self.flush_queue(queue)?))
    }

    pub(super) fn read(&self, region: Region, out: &mut [u8]) -> Result<()> {
        let buffer = region.buffer;
        let direct_limit = match buffer.raw.host_access() {
            HostAccess::None => 0,
            HostAccess::Uncached => UNCACHED_READ_LIMIT,
            HostAccess::Cached => DIRECT_LIMIT,
        };
        let (queue, earlier) = self.prepare_read(&buffer.history)?;
        // Waiting here keeps the shared copy threads from waiting behind this program's long work.
        if out.len() <= direct_limit || out.len() > self.driver.needs.smallest_piece {
            self.wait_and_report(earlier, None)?;
        }
        if out.is_empty() || (out.len() <= direct_limit && self.read_directly(region, out)?) {
            return Ok(());
        }
        let size = piece_size(self.driver.needs, out.len());
        COPIERS.for_each(out.chunks_mut(size).enumerate(), |(index, out)| {
            let piece = Region::new(buffer, region.start + (index * size) as u64, out.len() as u64);
            self.download(queue, out, |recorder, lease| Download::bytes(recorder, piece, lease))
        })?;
        self.wait_and_report(earlier, None)
    }

    /// Reads in place, and says whether it could: another thread may have submitted a write since.
    fn read_directly(&self, region: Region, out: &mut [u8]) -> Result<bool> {
        let buffer = region.buffer;
        let _schedule = self.schedule.lock();
        buffer.check_unmapped()?;
        let direct = !buffer.history.needs_zeroing()
            && self.has_reached(Point::of_conflicts(&buffer.history, false))?;
        if direct {
            out.copy_from_slice(&self.driver.map(buffer)?.bytes()[region.indices()]);
        }
        Ok(direct)
    }

    /// Submits the download that `record` records, waits for it and copies it out.
    pub(super) fn download(
        &self,
        queue: QueueKind,
        out: &mut [u8],
        record: impl FnOnce(&mut Recorder, Leaser) -> Result<Download>,
    ) -> Result<()> {
        let mut recorder = Recorder::default();
        let download =
            record(&mut recorder, &|size| self.lease_staging(&self.downloads, queue, size))?;
        self.wait(self.submit_own(queue, recorder)?, None)?;
        self.finish_download(&download, out).map(drop)
    }

    /// Submits commands of the queue's own.
    pub(super) fn submit_own(&self, queue: QueueKind, recorder: Recorder) -> Result<Point> {
        let copies = Arc::new(recorder.finish(self.driver.needs, Vec::new()));
        self.submit(queue, std::iter::once(copies).collect())
    }

    /// Copies a download whose submission is done to the start of `out`, and returns its length.
    pub(super) fn finish_download(&self, download: &Download, out: &mut [u8]) -> Result<usize> {
        let mapping = self.driver.map(download.chunk.buffer())?;
        Ok(match download.contents {
            Contents::Bytes { skip, len } => {
                out[..len].copy_from_slice(&mapping.bytes()[skip..][..len]);
                len
            }
            Contents::Rows(footprint) => {
                footprint.copy((mapping.bytes(), footprint.padded()), (out, footprint.tight()));
                footprint.tight_size() as usize
            }
        })
    }
}
