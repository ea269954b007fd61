//! Threads that share one call's work.

use std::{
    any::Any,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{Arc, OnceLock},
    thread::{available_parallelism, yield_now},
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// How long a caller polls for its helpers to end. Waking from a sleep can take as long as an item does.
const PATIENCE: Duration = Duration::from_micros(500);

/// A process-wide pool that starts when it is first needed. Starting threads for each call would take
/// longer than much of the work does.
pub(crate) struct Workers {
    name: &'static str,
    most: usize,
    threads: OnceLock<usize>,
    /// `None` if threads cannot be started, and then the caller does all the work.
    pool: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    /// A pool in which at most `most` threads work on a call, the caller among them.
    pub const fn new(name: &'static str, most: usize) -> Self {
        Self { name, most, threads: OnceLock::new(), pool: OnceLock::new() }
    }

    /// How many threads work on a call.
    pub fn threads(&self) -> usize {
        *self.threads.get_or_init(|| available_parallelism().map_or(1, usize::from).min(self.most))
    }

    /// Runs `work` on each item, starting them in order, and returns the first error.
    pub fn for_each<T, E: Send>(
        &self,
        mut items: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let helpers = items.len().min(self.threads()).saturating_sub(1);
        let Some(pool) = (helpers > 0).then(|| self.pool()).flatten() else {
            return items.try_for_each(work);
        };
        let (items, failure) = (Mutex::new(items), Mutex::new(None));
        let help = || {
            let next = || failure.lock().is_none().then(|| items.lock().next())?;
            if let Err(error) = std::iter::from_fn(next).try_for_each(&work) {
                failure.lock().get_or_insert(error);
            }
        };
        share(pool, helpers, &help);
        failure.into_inner().map_or(Ok(()), Err)
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let name = self.name;
        let builder = || {
            ThreadPoolBuilder::new()
                .num_threads(self.threads() - 1)
                .thread_name(move |_| name.into())
        };
        self.pool.get_or_init(|| builder().build().ok()).as_ref()
    }
}

/// Runs `job` here, and on each of `helpers` threads that is free before this one has finished.
///
/// A rayon scope will not do. It waits for threads that other calls have tied up, and on a rayon
/// thread it runs unrelated jobs meanwhile, which may need a lock that the caller holds.
fn share(pool: &ThreadPool, helpers: usize, job: &(dyn Fn() + Sync)) {
    // SAFETY: the job is called only while it is offered, and this function neither returns nor unwinds
    // until it has withdrawn the offer and those calls have ended.
    let job = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), Job>(job) };
    let offer = Withdrawn(Arc::default());
    offer.0.state.lock().job = Some(job);
    for _ in 0..helpers {
        let offer = offer.0.clone();
        pool.spawn(move || offer.take_up());
    }
    job();
}

type Job = &'static (dyn Fn() + Sync);

#[derive(Default)]
struct Offer {
    state: Mutex<OfferState>,
    ended: Condvar,
}

#[derive(Default)]
struct OfferState {
    job: Option<Job>,
    running: usize,
    panic: Option<Box<dyn Any + Send>>,
}

impl Offer {
    fn take_up(&self) {
        let mut state = self.state.lock();
        let Some(job) = state.job else { return };
        state.running += 1;
        drop(state);
        let panic = catch_unwind(AssertUnwindSafe(job)).err();
        let mut state = self.state.lock();
        state.running -= 1;
        state.panic = state.panic.take().or(panic);
        self.ended.notify_one();
    }
}

/// Withdraws an offer when it is dropped, and passes on a helper's panic.
struct Withdrawn(Arc<Offer>);

impl Drop for Withdrawn {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.job = None;
        let start = Instant::now();
        while state.running > 0 && start.elapsed() < PATIENCE {
            MutexGuard::unlocked(&mut state, yield_now);
        }
        self.0.ended.wait_while(&mut state, |state| state.running > 0);
        if let Some(panic) = state.panic.take().filter(|_| !std::thread::panicking()) {
            resume_unwind(panic);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{
        cell::Cell,
        sync::{
            Barrier,
            atomic::{AtomicUsize, Ordering::Relaxed},
        },
    };

    use super::*;

    fn pool() -> ThreadPool {
        ThreadPoolBuilder::new().num_threads(1).build().unwrap()
    }

    #[test]
    fn a_call_does_not_wait_for_threads_that_are_tied_up() {
        let (pool, release, runs) = (pool(), Arc::new(Barrier::new(2)), AtomicUsize::new(0));
        let tied_up = release.clone();
        pool.spawn(move || _ = tied_up.wait());
        share(&pool, 1, &|| _ = runs.fetch_add(1, Relaxed));
        release.wait();
        pool.install(|| ());
        assert_eq!(runs.into_inner(), 1);
    }

    #[test]
    fn a_call_waits_for_its_helper_and_runs_no_other_job_of_its_thread() {
        thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });
        let (callers, helpers, both, done) = (pool(), pool(), Barrier::new(2), AtomicUsize::new(0));
        callers.scope(|scope| {
            scope.spawn(|_| assert!(!IS_INSIDE.get()));
            IS_INSIDE.set(true);
            share(&helpers, 1, &|| {
                both.wait();
                if !IS_INSIDE.get() {
                    std::thread::sleep(std::time::Duration::from_millis(20));
                }
                done.fetch_add(1, Relaxed);
            });
            IS_INSIDE.set(false);
            assert_eq!(done.load(Relaxed), 2);
        });
    }

    #[test]
    #[should_panic = "in the helper"]
    fn a_helpers_panic_reaches_the_caller() {
        let (pool, both) = (pool(), Barrier::new(2));
        share(&pool, 1, &|| {
            both.wait();
            assert!(pool.current_thread_index().is_none(), "in the helper");
        });
    }
}
