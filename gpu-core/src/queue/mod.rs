//! Queues: submitting, waiting, and moving data between the host and the device.

mod alarm;
mod mapped;
mod order;
mod patience;
mod pending;
mod pool;
mod queues;
mod read;
mod schedule;
mod submission;
mod texels;
mod transfer;

use bytemuck::Pod;
use smallvec::SmallVec;

pub use mapped::{Mapped, MappedMut};
pub(crate) use pool::{LARGEST_CHUNK, Lease, Pool, SMALLEST_CHUNK};
pub(crate) use queues::Queues;
pub use queues::STAGING_LIMIT;
pub use submission::{Submission, SubmissionFuture};

use self::schedule::Recordings;
use crate::{
    Buffer, BufferUsages, Capabilities, CommandBuffer, CommandError, Device, Encoder, QueueKind,
    Replay, Result, error::ensure,
};

/// Runs commands in the order of submission. Work on the two queues can overlap, except where it
/// conflicts on a resource: that too runs in the order of submission.
#[derive(Clone, Debug)]
pub struct Queue {
    kind: QueueKind,
    pub(crate) device: Device,
}

impl Queue {
    pub(crate) fn new(device: &Device, kind: QueueKind) -> Self {
        Self { kind, device: device.clone() }
    }

    /// Which of the device's queues this is.
    pub fn kind(&self) -> QueueKind {
        self.kind
    }

    /// The backend's queue that does this one's work.
    pub(crate) fn lane(&self) -> QueueKind {
        match self.device.capabilities().contains(Capabilities::DEDICATED_COMPUTE_QUEUE) {
            true => self.kind,
            false => QueueKind::Main,
        }
    }

    /// A new encoder, whose commands can be submitted only to this queue.
    pub fn encoder(&self) -> Encoder {
        Encoder::new(self.clone())
    }

    /// Starts a [`CommandBuffer`], a `&`[`Replay`], or an array or `Vec` of them, after all earlier
    /// writes. The queue keeps what they use alive until they are done.
    pub fn submit(&self, commands: impl Into<Batch>) -> Result<Submission> {
        self.submit_batch(&commands.into())
    }

    fn submit_batch(&self, Batch(batch): &Batch) -> Result<Submission> {
        for Replay { recording, queue } in batch {
            let label = &recording.list.label;
            self.device.driver().id.owns(queue.device.driver().id, "command buffer", label)?;
            let (recorded, submitted) = (queue.kind, self.kind);
            ensure!(
                recorded == submitted,
                CommandError::WrongQueue { commands: label.clone(), recorded, submitted }
            );
        }
        let recordings: Recordings = batch.iter().map(|replay| replay.recording.clone()).collect();
        let (shared, lane) = (&self.device.0, self.lane());
        let point = match shared.profilers.are_on() {
            false => shared.queues.submit(lane, recordings),
            true => shared.profilers.time(self, &recordings, |it| shared.queues.submit(lane, it)),
        }?;
        Ok(Submission::new(&self.device, point))
    }

    /// Writes `contents` from element `offset`, after all earlier submissions and before all later
    /// ones. The offset and the size must be multiples of 4 bytes.
    ///
    /// The data is copied before this returns. It blocks only when staging memory is at
    /// [`STAGING_LIMIT`].
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, offset: usize, contents: &[T]) -> Result<()> {
        let region = buffer.region_for(offset, contents);
        region.check_transfer(&self.device, BufferUsages::COPY_DST)?;
        let bytes = bytemuck::cast_slice(contents);
        self.device.0.queues.write(self.lane(), region.buffer, region.start, bytes)
    }

    /// Blocks until all that was submitted or written to this queue so far is done.
    pub fn wait_idle(&self) -> Result<()> {
        let queues = &self.device.0.queues;
        queues.wait_and_report(queues.flush_queue(self.lane())?, None)
    }
}

/// What one [`Queue::submit`] takes. To mix command buffers and replays, convert each to a `Batch`
/// and pass an array of those.
#[derive(Debug, Default)]
pub struct Batch(SmallVec<[Replay; 1]>);

impl From<CommandBuffer> for Batch {
    fn from(commands: CommandBuffer) -> Self {
        Self([commands.untranslated()].into())
    }
}

impl From<&Replay> for Batch {
    fn from(replay: &Replay) -> Self {
        Self([replay.clone()].into())
    }
}

impl<T: Into<Batch>> FromIterator<T> for Batch {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().flat_map(|item| item.into().0).collect())
    }
}

impl<T: Into<Batch>, const N: usize> From<[T; N]> for Batch {
    fn from(items: [T; N]) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Batch>> From<Vec<T>> for Batch {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}
