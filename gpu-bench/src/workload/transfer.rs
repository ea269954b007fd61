//! Moving bytes between the host and the device.

use std::{
    cell::RefCell,
    rc::{Rc, Weak},
};

use super::scramble;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// To the device.
    Up,
    /// From the device.
    Down,
}

/// One transfer, timed until the bytes have arrived.
pub struct Transfer {
    pub direction: Direction,
    pub bytes: u64,
    /// Whether the host's end is a mapped buffer instead of a slice, so that the CPU copies nothing.
    pub mapped: bool,
    payload: RefCell<Weak<Vec<u32>>>,
}

impl Transfer {
    pub(super) fn new(direction: Direction, bytes: u64, mapped: bool) -> Self {
        Self { direction, bytes, mapped, payload: RefCell::default() }
    }

    pub fn words(&self) -> usize {
        (self.bytes / 4) as usize
    }

    /// What is sent. The contenders share one copy, which lasts as long as any of them holds it.
    pub fn payload(&self) -> Rc<Vec<u32>> {
        let shared = self.payload.borrow().upgrade();
        let payload = shared.unwrap_or_else(|| Rc::new((1..=self.words()).map(scramble).collect()));
        self.payload.replace(Rc::downgrade(&payload));
        payload
    }
}
