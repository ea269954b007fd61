//! How long a wait polls before it sleeps. Waking takes tens of microseconds, which matters only to
//! a short wait, and a program's last wait is the best guess at its next.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use crate::AdapterKind;

const SHORT: Duration = Duration::from_micros(100);
const LONG: Duration = Duration::from_millis(2);

pub(super) struct Patience {
    /// A software driver needs the core more than the waiter does.
    polls: bool,
    last_was_brief: AtomicBool,
}

impl Patience {
    pub fn new(adapter: AdapterKind) -> Self {
        Self { polls: adapter != AdapterKind::Software, last_was_brief: AtomicBool::new(false) }
    }

    /// Pauses before another poll, or says that a wait of this age should sleep.
    pub fn polls_again(&self, waited: Duration) -> bool {
        match waited {
            _ if !self.polls => return false,
            _ if waited < SHORT => std::hint::spin_loop(),
            _ if waited < LONG && self.last_was_brief.load(Relaxed) => std::thread::yield_now(),
            _ => return false,
        }
        true
    }

    /// Notes how long a wait took. One that would never have slept says nothing about the others.
    pub fn note(&self, waited: Duration) {
        if waited >= SHORT {
            self.last_was_brief.store(waited < LONG, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polls_for_long_only_while_waits_are_brief() {
        let (patience, brief) = (Patience::new(AdapterKind::Discrete), LONG / 2);
        let polls = || [SHORT / 2, brief, LONG].map(|waited| patience.polls_again(waited));
        assert_eq!(polls(), [true, false, false]);
        for (waited, expected) in
            [(brief, true), (SHORT / 2, true), (LONG, false), (SHORT / 2, false)]
        {
            patience.note(waited);
            assert_eq!(polls(), [true, expected, false]);
        }
        assert!(!Patience::new(AdapterKind::Software).polls_again(Duration::ZERO));
    }
}
