//! The cases as `cargo test` sees them.

use std::{
    process::ExitCode,
    sync::{Arc, LazyLock},
};

use libtest_mimic::{Arguments, Completion, Trial};

use super::{Runner, TEARDOWN, Verdict, serve_if_worker};
use crate::{Backends, Settings, cases};

/// The `main` of a test with `harness = false`: one test for each case on each backend.
pub fn test(backends: Backends) -> ExitCode {
    serve_if_worker(backends);
    let settings = Settings::from_env();
    let names = match settings.chosen(backends) {
        Ok(names) => names,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };

    let (mut runners, mut trials) = (Vec::new(), Vec::new());
    for backend in names {
        let settings = settings.clone();
        let runner = Arc::new(LazyLock::new(move || Runner::start(backend, &settings)));
        runners.push((backend, runner.clone()));
        trials.extend(cases::all().iter().map(|case| {
            let runner = runner.clone();
            Trial::ignorable_test(format!("{backend}/{}", case.name), move || {
                match (**runner).as_ref()?.run(&case.name) {
                    Verdict::Passed => Ok(Completion::Completed),
                    Verdict::Skipped(reason) => Ok(Completion::ignored_with(reason)),
                    Verdict::Failed(reason) => Err(reason.into()),
                }
            })
        }));
    }

    let mut code = libtest_mimic::run(&Arguments::from_args(), trials).exit_code();
    for (backend, runner) in runners {
        if let Some(Ok(runner)) = LazyLock::get(&runner)
            && let Verdict::Failed(reason) = runner.finish()
        {
            eprintln!("error: {backend}/{TEARDOWN} failed: {reason}");
            code = ExitCode::FAILURE;
        }
    }
    code
}
