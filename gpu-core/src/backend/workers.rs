//! Threads that share one call's work.

use std::{sync::OnceLock, thread::available_parallelism};

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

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
        pool.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| help()));
            help();
        });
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
