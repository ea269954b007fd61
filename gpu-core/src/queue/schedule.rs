//! What has been submitted and is not yet known to be done. One lock guards it for both queues, and
//! nothing waits for the GPU while holding that lock, but a surface that replaces its images.

use std::{collections::VecDeque, sync::Arc};

use smallvec::SmallVec;

use super::{
    Lease,
    order::{Order, Point, Use},
    pending::Pending,
    pool::Pool,
};
use crate::{
    QueueKind, Result, Skip,
    backend::driver::Driver,
    command::{Recorder, Recording},
    resource::Region,
};

pub(super) type Recordings = SmallVec<[Arc<Recording>; 2]>;

/// A submission, with all that it keeps alive.
pub(super) struct InFlight {
    value: u64,
    recordings: Recordings,
    /// For each list with indirect commands, this run's copy of its records.
    readbacks: Vec<(Arc<Recording>, Vec<Lease>)>,
}

pub(super) struct Schedule {
    pub order: Order,
    pending: Pending,
    in_flight: [VecDeque<InFlight>; 2],
    /// Skipped commands that no wait has reported yet, by queue, with their submissions' values.
    skips: [VecDeque<(u64, Skip)>; 2],
    readbacks: Arc<Pool>,
    driver: Arc<Driver>,
}

fn uses(recordings: &Recordings) -> impl Iterator<Item = Use<'_>> {
    recordings.iter().flat_map(|it| it.uses())
}

impl Schedule {
    pub fn new(driver: &Arc<Driver>, readbacks: &Arc<Pool>) -> Self {
        Self {
            order: Order::default(),
            pending: Pending::default(),
            in_flight: Default::default(),
            skips: Default::default(),
            readbacks: readbacks.clone(),
            driver: driver.clone(),
        }
    }

    /// The work that waits for `queue`'s next submission. What waits for the other queue is sent
    /// first, since it came first.
    pub fn pending(&mut self, queue: QueueKind) -> Result<&mut Pending> {
        if self.pending.queue != queue {
            self.flush()?;
            self.pending.queue = queue;
        }
        self.pending.value = self.order.end()[queue] + 1;
        Ok(&mut self.pending)
    }

    /// Sends the pending work, if there is any.
    pub fn flush(&mut self) -> Result<()> {
        if !self.pending.is_empty() {
            self.submit(self.pending.queue, Recordings::new())?;
        }
        Ok(())
    }

    pub fn submit(&mut self, queue: QueueKind, lists: Recordings) -> Result<Point> {
        let needs = self.driver.needs;
        let textures = lists.iter().flat_map(|list| list.textures());
        for texture in textures.filter(|texture| texture.history.needs_zeroing()) {
            // Only a queue that can draw can clear depth and stencil.
            let is_color = texture.shape.format.has_color_aspect();
            self.pending(if is_color { queue } else { QueueKind::Main })?.zero_texture(texture);
        }
        let pending = self.pending(queue)?;
        for buffer in lists.iter().flat_map(|list| list.buffers()) {
            buffer.check_unmapped()?;
            pending.zero(buffer);
        }
        pending.seal(needs);

        let mut recordings = pending.sealed.clone();
        let mut readbacks = Vec::new();
        for list in lists {
            // Straight after each list, since one replay can be in a submission twice.
            let readback = self.read_back_records(&list)?;
            recordings.push(list.clone());
            if let Some((copies, chunks)) = readback {
                recordings.push(Arc::new(copies));
                readbacks.push((list, chunks));
            }
        }

        let point = self.order.plan(queue, uses(&recordings));
        let work: SmallVec<[_; 4]> = recordings.iter().map(|recording| recording.work()).collect();
        self.driver.submit(queue, &work, point[queue.other()], point[queue])?;
        drop(work);

        self.order.commit(queue, point, uses(&recordings));
        self.pending.sealed.clear();
        let submission = InFlight { value: point[queue], recordings, readbacks };
        self.in_flight[queue as usize].push_back(submission);
        Ok(point)
    }

    /// Submits the presentation of `frame`, which has been written.
    #[cfg(feature = "present")]
    pub fn present(
        &mut self,
        surface: &mut dyn crate::backend::Surface,
        frame: &Arc<crate::backend::TextureObject>,
    ) -> Result<Point> {
        self.flush()?;
        let (queue, uses) = (QueueKind::Main, [(&frame.history, false)]);
        let point = self.order.plan(queue, uses.into_iter());
        self.driver.present(surface, frame, point[queue.other()], point[queue])?;
        self.order.commit(queue, point, uses.into_iter());

        let mut holder = Recorder::default();
        holder.texture(frame);
        let kept = Arc::new(holder.finish(self.driver.needs, Vec::new()));
        let submission = InFlight {
            value: point[queue],
            recordings: [kept].into_iter().collect(),
            readbacks: Vec::new(),
        };
        self.in_flight[queue as usize].push_back(submission);
        Ok(point)
    }

    /// Commands that copy a list's indirect records to the host, and where they put them.
    fn read_back_records(&self, list: &Recording) -> Result<Option<(Recording, Vec<Lease>)>> {
        let Some(report) = &list.report else { return Ok(None) };
        let (mut recorder, mut chunks) = (Recorder::default(), Vec::new());
        for region in &report.regions {
            let chunk = self.readbacks.lease(&self.driver, region.size)?;
            let source =
                Region::new(&list.list.buffers[region.buffer as usize], region.offset, region.size);
            recorder.copy(source, Region::new(chunk.buffer(), 0, region.size));
            chunks.push(chunk);
        }
        Ok(Some((recorder.finish(self.driver.needs, Vec::new()), chunks)))
    }

    /// Asks each queue that has more than `spare` submissions in flight how far it has come.
    pub fn poll(&self, spare: usize) -> Result<()> {
        for queue in QueueKind::ALL {
            if self.in_flight[queue as usize].len() > spare {
                self.driver.poll(queue)?;
            }
        }
        Ok(())
    }

    /// Takes the submissions that are known to be done, to be dropped once the lock is released.
    pub fn retire(&mut self) -> Result<SmallVec<[InFlight; 2]>> {
        let mut done = SmallVec::new();
        for queue in QueueKind::ALL {
            let completed = self.driver.known_completed(queue);
            let in_flight = &mut self.in_flight[queue as usize];
            while let Some(submission) = in_flight.front().filter(|it| it.value <= completed) {
                let skips = submission.skips(&self.driver)?.into_iter();
                self.skips[queue as usize].extend(skips.map(|skip| (submission.value, skip)));
                done.extend(in_flight.pop_front());
            }
        }
        Ok(done)
    }

    /// Takes the skipped commands of the retired submissions up to `point`.
    pub fn take_skips(&mut self, point: Point) -> Vec<Skip> {
        let mut taken = Vec::new();
        for queue in QueueKind::ALL {
            let skips = &mut self.skips[queue as usize];
            let covered = skips.partition_point(|&(value, _)| value <= point[queue]);
            taken.extend(skips.drain(..covered).map(|(_, skip)| skip));
        }
        taken
    }

    /// The oldest submission that holds memory of `pool`: on `first` if that has one.
    pub fn oldest_holder(&self, pool: &Arc<Pool>, first: QueueKind) -> Option<Point> {
        [first, first.other()].into_iter().find_map(|queue| {
            let holds = |it: &&InFlight| it.recordings.iter().any(|list| list.leases_from(pool));
            let value = self.in_flight[queue as usize].iter().find(holds)?.value;
            Some(Point::new(|it| if it == queue { value } else { 0 }))
        })
    }
}

impl InFlight {
    fn skips(&self, driver: &Driver) -> Result<Vec<Skip>> {
        let mut skips = Vec::new();
        for (recording, chunks) in &self.readbacks {
            let report = recording.report.as_ref().expect("only a report is read back");
            let mappings = chunks.iter().map(|chunk| driver.map(chunk.buffer()));
            let mappings = mappings.collect::<Result<Vec<_>>>()?;
            let regions = mappings.iter().zip(&report.regions);
            let bytes = regions.map(|(mapping, region)| &mapping.bytes()[..region.size as usize]);
            skips.extend(report.skips(&recording.list, bytes));
        }
        Ok(skips)
    }
}
