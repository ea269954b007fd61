//! One contender, set up for one workload.

use std::{fmt, time::Instant};

use anyhow::Result;

/// Work that can be timed any number of times, and then gives up its result.
pub trait Trial {
    /// Does the work once, and returns the microseconds that each unit of it took.
    fn run(&mut self) -> Result<f64>;
    /// What the runs so far have computed.
    fn output(self: Box<Self>) -> Result<Vec<u32>>;
}

/// A trial that is ready to run, or why there is none.
pub type Prepared<'a> = Result<Box<dyn Trial + 'a>>;

/// Makes a [`Trial`] of its two methods and the state that they share.
pub fn trial<'a, S: 'a>(
    state: S,
    run: impl FnMut(&mut S) -> Result<f64> + 'a,
    output: impl FnOnce(S) -> Result<Vec<u32>> + 'a,
) -> Prepared<'a> {
    struct Parts<S, R, O>(S, R, O);

    impl<S, R, O> Trial for Parts<S, R, O>
    where
        R: FnMut(&mut S) -> Result<f64>,
        O: FnOnce(S) -> Result<Vec<u32>>,
    {
        fn run(&mut self) -> Result<f64> {
            self.1(&mut self.0)
        }

        fn output(self: Box<Self>) -> Result<Vec<u32>> {
            self.2(self.0)
        }
    }

    Ok(Box::new(Parts(state, run, output)))
}

/// The microseconds that `work` takes for each of its `units`.
pub fn timed(units: usize, work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(microseconds_since(start) / units as f64)
}

/// The time since `start`, in the unit of every figure here.
pub fn microseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e6
}

/// The error that says that work cannot be done here, which is no failure.
#[derive(Clone, Debug)]
pub struct Skip(pub String);

impl Skip {
    /// An `Err` that skips for this reason.
    pub fn because<T>(reason: impl Into<String>) -> Result<T> {
        Err(Self(reason.into()).into())
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Skip {}
