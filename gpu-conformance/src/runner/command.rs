//! The suite as a command.

use std::{
    fs::File,
    io::{self, Write},
    num::NonZero,
    path::PathBuf,
    process::ExitCode,
    thread,
    time::Instant,
};

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::{
    Runner, TEARDOWN, Verdict,
    report::{self, BackendReport, CaseReport},
    serve_if_worker,
};
use crate::{Backends, Settings, cases};

#[derive(Parser)]
#[command(about = "Tests GPU backends against gpu-dispatch's semantics", long_about = None)]
struct Arguments {
    /// Run only the cases whose names contain one of these
    filter: Vec<String>,
    /// Take each filter as a whole name
    #[arg(long)]
    exact: bool,
    /// Leave out the cases whose names contain this
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
    /// Print the cases' names and run nothing
    #[arg(long)]
    list: bool,
    /// Also write the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// How many cases to run at once [default: one for each core, at most 8]
    #[arg(long, short)]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    settings: Settings,
}

/// The `main` of a program that runs the suite; `--help` lists its arguments.
pub fn command(backends: Backends) -> ExitCode {
    serve_if_worker(backends);
    match Arguments::parse().run(backends) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

impl Arguments {
    /// Says whether something passed and nothing failed.
    fn run(&self, backends: Backends) -> Result<bool, Box<dyn std::error::Error>> {
        let backends = self.settings.chosen(backends)?;
        let names: Vec<_> =
            cases::all().iter().map(|case| &*case.name).filter(|name| self.selects(name)).collect();
        if names.is_empty() {
            return Err("no case matches; --list shows them all".into());
        }
        if self.list {
            // A reader such as `head` may stop early.
            _ = writeln!(io::stdout(), "{}", names.join("\n"));
            return Ok(true);
        }
        // A bad path is better found before a long run.
        let create = |path: &PathBuf| {
            File::create(path).map_err(|error| format!("cannot write {}: {error}", path.display()))
        };
        let json = self.json.as_ref().map(create).transpose()?;

        let mut reports = Vec::new();
        for backend in backends {
            match Runner::start(backend, &self.settings) {
                Ok(runner) => reports.push(self.run_backend(backend, &runner, &names)),
                Err(reason) if self.settings.requested_backend().is_some() => {
                    return Err(format!("{backend}: {reason}").into());
                }
                Err(reason) => eprintln!("{backend} is not tested: {reason}"),
            }
        }
        if let Some(file) = json {
            serde_json::to_writer_pretty(file, &report::json(&reports))?;
        }
        print!("{}", report::text(&reports));
        let total = report::total(&reports);
        Ok(total.failed == 0 && total.passed > 0)
    }

    fn selects(&self, name: &str) -> bool {
        let matches =
            |filter: &String| if self.exact { name == filter } else { name.contains(filter) };
        (self.filter.is_empty() || self.filter.iter().any(matches))
            && !self.skip.iter().any(|filter| name.contains(filter))
    }

    fn run_backend(
        &self,
        backend: &'static str,
        runner: &Runner,
        names: &[&'static str],
    ) -> BackendReport {
        let subject = runner.subject.clone();
        eprintln!("{backend}: {} cases on {} ({})", names.len(), subject.adapter, subject.driver);
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}");
        let bar = ProgressBar::new(names.len() as u64).with_style(style.expect("a valid template"));

        let started = Instant::now();
        let (waiting, cases) = (Mutex::new(names.iter()), Mutex::new(Vec::new()));
        let next = || waiting.lock().next();
        let work = || {
            while let Some(&name) = next() {
                bar.set_message(name);
                let case = self.report(runner, name, || runner.run(name));
                if matches!(case.verdict, Verdict::Failed(_)) {
                    bar.suspend(|| eprintln!("{backend}: {name} failed"));
                }
                cases.lock().push(case);
                bar.inc(1);
            }
        };
        thread::scope(|scope| {
            (0..self.jobs().min(names.len())).for_each(|_| _ = scope.spawn(work))
        });
        bar.finish_and_clear();

        let mut cases = cases.into_inner();
        cases.sort_by_key(|case| case.name);
        // It is no case of its own, so it counts only when it fails.
        let teardown = self.report(runner, TEARDOWN, || runner.finish());
        cases.extend(Some(teardown).filter(|it| it.verdict != Verdict::Passed));
        BackendReport { backend, subject, seconds: started.elapsed().as_secs_f64(), cases }
    }

    fn jobs(&self) -> usize {
        let cores = || thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
        self.jobs.map_or_else(|| if self.settings.exclusive { 1 } else { cores() }, NonZero::get)
    }

    fn report(
        &self,
        runner: &Runner,
        name: &'static str,
        run: impl FnOnce() -> Verdict,
    ) -> CaseReport {
        let started = Instant::now();
        let verdict = run();
        let rerun = matches!(verdict, Verdict::Failed(_)).then(|| self.rerun(runner, name));
        CaseReport { name, verdict, seconds: started.elapsed().as_secs_f64(), rerun }
    }

    /// The shell command that runs one case as this run did.
    fn rerun(&self, runner: &Runner, name: &str) -> String {
        let Settings { backend, adapter, seed, programs, soak, timeout, .. } = &runner.settings;
        let program = std::env::args().next().unwrap_or_default();
        let mut words = vec![program];
        let choices = [("--backend", backend), ("--adapter", adapter)];
        words.extend(
            choices
                .into_iter()
                .flat_map(|(flag, it)| [flag.into(), it.clone().unwrap_or_default()]),
        );
        let (given, usual) = (&runner.settings, Settings::from_env());
        let changed = [
            (*seed != usual.seed, format!("--seed {seed}")),
            (*programs != usual.programs, format!("--programs {programs}")),
            (*soak != usual.soak, format!("--soak {soak}")),
            (*timeout != usual.timeout, format!("--timeout {timeout}")),
            (given.exclusive, "--exclusive".into()),
            (given.no_validation, "--no-validation".into()),
            (given.require_validation, "--require-validation".into()),
        ];
        let changed = changed.iter().filter(|(changed, _)| *changed);
        words.extend(changed.flat_map(|(_, flag)| flag.split(' ').map(String::from)));
        match name {
            TEARDOWN => words.extend(self.filter.iter().cloned()),
            name => words.extend(["--exact".into(), name.into()]),
        }
        shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL")
    }
}
