//! Waiting for submitted work, by blocking or as a future.

use std::{
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use super::{alarm::Ticket, order::Point};
use crate::{Device, QueueKind, Result};

/// Submitted work. Wait for it, `.await` it on any executor, or drop it and let it run.
///
/// A wait covers this submission and all that ran before it on its queue. The first wait that covers
/// a skipped indirect command returns [`IndirectSkipped`](crate::CommandError::IndirectSkipped).
#[derive(Clone, Debug)]
pub struct Submission {
    point: Point,
    device: Device,
}

impl Submission {
    pub(crate) fn new(device: &Device, point: Point) -> Self {
        Self { point, device: device.clone() }
    }

    /// Blocks until the work is done, however long that takes.
    pub fn wait(&self) -> Result<()> {
        self.device.0.queues.wait_and_report(self.point, None)
    }

    /// Blocks until the work is done, or returns [`TimedOut`](crate::DeviceError::TimedOut).
    pub fn wait_timeout(&self, timeout: Duration) -> Result<()> {
        self.device.0.queues.wait_and_report(self.point, Some(timeout))
    }

    /// Whether the work is done. If so, this counts as a wait.
    pub fn is_done(&self) -> Result<bool> {
        let queues = &self.device.0.queues;
        Ok(queues.has_reached(self.point)? && queues.report(self.point).map(|()| true)?)
    }
}

impl IntoFuture for Submission {
    type Output = Result<()>;
    type IntoFuture = SubmissionFuture;

    fn into_future(self) -> SubmissionFuture {
        SubmissionFuture { submission: self, ticket: None }
    }
}

/// A [`Submission`] being awaited. Dropping it leaves the work running.
#[derive(Debug)]
#[must_use = "futures do nothing unless they are awaited"]
pub struct SubmissionFuture {
    submission: Submission,
    ticket: Option<(QueueKind, Ticket)>,
}

impl SubmissionFuture {
    fn cancel_alarm(&mut self) -> Result<()> {
        let alarms = &self.submission.device.0.queues.alarms;
        self.ticket.take().map_or(Ok(()), |(queue, ticket)| alarms[queue as usize].cancel(ticket))
    }
}

impl Future for SubmissionFuture {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        self.cancel_alarm()?;
        let Self { submission: Submission { point, device }, ticket } = &mut *self;
        device.driver().alive()?;
        for queue in QueueKind::ALL {
            if !device.driver().has_reached(queue, point[queue])? {
                let alarm = &device.0.queues.alarms[queue as usize];
                *ticket = Some((queue, alarm.set(point[queue], context.waker())?));
                return Poll::Pending;
            }
        }
        Poll::Ready(device.0.queues.report(*point))
    }
}

impl Drop for SubmissionFuture {
    fn drop(&mut self) {
        _ = self.cancel_alarm();
    }
}
