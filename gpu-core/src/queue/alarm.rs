//! Wakes futures when a queue reaches their values, from a thread that starts with the first one.

use std::{
    collections::BTreeMap,
    sync::Arc,
    task::Waker,
    thread::{self, JoinHandle},
};

use parking_lot::{Condvar, Mutex};

use crate::{DeviceError, Error, QueueKind, Result, backend::driver::Driver};

pub(super) struct Alarm(Arc<Shared>);

/// A timeline value, and a number that tells apart those who wait for it.
pub(super) type Ticket = (u64, u64);

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    queue: QueueKind,
    driver: Arc<Driver>,
}

#[derive(Default)]
struct State {
    wakers: BTreeMap<Ticket, Waker>,
    /// Why the wait failed, for each ticket that was woken by that.
    failures: BTreeMap<Ticket, Error>,
    tickets: u64,
    thread: Option<JoinHandle<()>>,
    closed: bool,
}

impl Alarm {
    pub fn new(driver: &Arc<Driver>, queue: QueueKind) -> Self {
        let (state, changed, driver) = (Mutex::default(), Condvar::new(), driver.clone());
        Self(Arc::new(Shared { state, changed, queue, driver }))
    }

    /// Wakes `waker` once the queue reaches `value` or fails.
    pub fn set(&self, value: u64, waker: &Waker) -> Result<Ticket> {
        let waker = waker.clone();
        let mut state = self.0.state.lock();
        if state.thread.is_none() {
            let shared = self.0.clone();
            let thread =
                thread::Builder::new().name("gpu-alarm".into()).spawn(move || shared.run());
            state.thread = Some(thread.map_err(|_| DeviceError::OutOfMemory)?);
        }
        state.tickets += 1;
        let ticket = (value, state.tickets);
        state.wakers.insert(ticket, waker);
        self.0.changed.notify_one();
        Ok(ticket)
    }

    /// Gives up a ticket, and returns the error that woke it, if one did.
    pub fn cancel(&self, ticket: Ticket) -> Result<()> {
        let mut state = self.0.state.lock();
        let (waker, failure) = (state.wakers.remove(&ticket), state.failures.remove(&ticket));
        // Dropping a waker can drop a task and its futures, so the lock goes first.
        drop((state, waker));
        failure.map_or(Ok(()), Err)
    }
}

impl Shared {
    fn run(&self) {
        while let Some(earliest) = self.earliest() {
            // Never further than the next value, since a sleep cannot be cut short for a new future.
            let next = earliest.min(self.driver.known_completed(self.queue) + 1);
            let reached = self.driver.wait(self.queue, next, None);
            let mut state = self.state.lock();
            let later = state.wakers.split_off(&(*reached.as_ref().unwrap_or(&u64::MAX), u64::MAX));
            let due = std::mem::replace(&mut state.wakers, later);
            if let Err(error) = reached {
                state.failures.extend(due.keys().map(|&ticket| (ticket, error.clone())));
            }
            drop(state);
            due.into_values().for_each(Waker::wake);
        }
    }

    /// The lowest value that a future waits for, once there is one; `None` once the device closes.
    fn earliest(&self) -> Option<u64> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.wakers.is_empty() && !state.closed);
        state.wakers.first_key_value().map(|(&(value, _), _)| value).filter(|_| !state.closed)
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.closed = true;
        let thread = state.thread.take();
        drop(state);
        self.0.changed.notify_one();
        // A waker can drop the last handle on the thread itself.
        if let Some(thread) = thread.filter(|it| it.thread().id() != thread::current().id()) {
            _ = thread.join();
        }
    }
}
