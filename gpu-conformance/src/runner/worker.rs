//! A worker: reads case names, runs each on its device, and replies.

use std::{
    io::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
    process,
};

use super::{Reply, Subject, Verdict};
use crate::{
    Backends, cases,
    check::{Outcome, Stop},
    gpu::Gpu,
    messages,
};

/// Makes the program a worker, and holds its settings.
pub(super) const SETTINGS_VARIABLE: &str = "GPU_CONFORMANCE_WORKER";

/// Sets replies apart from what drivers print.
pub(super) const REPLY_MARK: &str = "\u{1e}gpu-conformance ";

/// If a [`Runner`](super::Runner) started this process, works for it and exits.
pub fn serve_if_worker(backends: Backends) {
    let Ok(settings) = std::env::var(SETTINGS_VARIABLE) else { return };
    messages::listen();
    match Gpu::new(backends, serde_json::from_str(&settings).expect("the runner's settings")) {
        Ok(gpu) => serve(gpu),
        Err(error) => reply(&Reply::Done(Verdict::Failed(error.to_string()))),
    }
    process::exit(0)
}

fn serve(gpu: Gpu) {
    let (adapter, driver) = (gpu.info().name.clone(), gpu.info().driver.clone());
    reply(&Reply::Ready(Subject { adapter, driver }));
    for name in io::stdin().lines().map_while(Result::ok) {
        let case = cases::find(&name).expect("the runner's cases are the worker's");
        conclude(|| (case.body)(&gpu).and_then(|()| Ok(gpu.settle()?)));
    }
    conclude(|| {
        drop(gpu);
        Ok(())
    });
}

fn conclude(body: impl FnOnce() -> Outcome) {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    let outcome = outcome.unwrap_or_else(|_| Err(Stop::Failed("it panicked".into())));
    reply(&Reply::Done(match messages::judge(outcome) {
        Ok(()) => Verdict::Passed,
        Err(Stop::Failed(reason)) => Verdict::Failed(reason),
        Err(Stop::Skipped(reason)) => Verdict::Skipped(reason),
    }));
}

/// Restarts the case's timeout.
pub(crate) fn report_progress() {
    reply(&Reply::Progress);
}

fn reply(reply: &Reply) {
    let json = serde_json::to_string(reply).expect("a reply is plain data");
    if io::stdout().write_all(format!("{REPLY_MARK}{json}\n").as_bytes()).is_err() {
        // The runner is gone.
        process::exit(1);
    }
}
