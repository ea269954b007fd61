//! The method: warm up, time the contenders in turns, and only then check.

use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};

use crate::{
    adapter::Adapter,
    contender::{Contender, Name},
    report::{Figure, Report},
    trial::{Skip, Trial},
    workload::{Group, Workload},
};

/// Each contender's time is split into this many turns, so that drift falls on all alike.
const TURNS: u32 = 5;
/// Trials keep their buffers until they are checked. Past this many bytes each, the check comes early.
const UNCHECKED_BYTES: u64 = 3 << 29;

type Contenders = BTreeMap<Name, Box<dyn Contender>>;

/// Times and checks every workload, giving each contender `time` on each.
pub fn run(
    adapter: &Adapter,
    groups: Vec<Group>,
    time: Duration,
    report: &mut Report,
) -> Result<()> {
    let mut names: Vec<Name> = groups.iter().flat_map(|group| group.contenders.clone()).collect();
    names.sort();
    names.dedup();
    let mut contenders = Contenders::new();
    for name in names {
        match guarded(|| name.open(adapter)) {
            Ok(contender) => drop(contenders.insert(name, contender)),
            Err(error) => report.problem("every workload", name, &error),
        }
    }

    let mut unchecked: Vec<Contest> = Vec::new();
    for group in &groups {
        report.begin(group)?;
        for workload in &group.workloads {
            let held: u64 = unchecked.iter().map(|contest| contest.workload.job.bytes()).sum();
            if workload.job.bytes() > 0 && held + workload.job.bytes() > UNCHECKED_BYTES {
                unchecked.drain(..).for_each(|contest| contest.check(report));
            }
            let mut contest =
                Contest::prepare(adapter, workload, &group.contenders, &contenders, report);
            contest.time(time / TURNS, report);
            let figures =
                contest.entries.iter().map(|entry| (entry.name, Figure::of(&entry.samples)));
            report.row(group, workload, figures.collect())?;
            unchecked.push(contest);
        }
        report.end(group)?;
    }
    unchecked.into_iter().for_each(|contest| contest.check(report));
    Ok(())
}

/// The peers report errors by panicking, which must not end the others' runs.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(anyhow!("panicked: {}", text.or(panic.downcast_ref().copied()).unwrap_or_default()))
    })
}

/// All the contenders of one workload.
struct Contest<'a> {
    workload: &'a Workload,
    entries: Vec<Entry<'a>>,
}

impl<'a> Contest<'a> {
    fn prepare(
        adapter: &Adapter,
        workload: &'a Workload,
        names: &[Name],
        contenders: &'a Contenders,
        report: &mut Report,
    ) -> Self {
        let mut entries = Vec::new();
        for (&name, contender) in contenders.iter().filter(|(name, _)| names.contains(name)) {
            let prepared = match workload.job.misfit(&adapter.limits) {
                Some(reason) => Skip::because(reason),
                None => guarded(|| contender.prepare(&workload.job)),
            };
            match prepared {
                Ok(trial) => entries.push(Entry {
                    name,
                    trial,
                    runs: 0,
                    last: Duration::ZERO,
                    samples: Vec::new(),
                }),
                Err(error) => report.problem(&workload.name, name, &error),
            }
        }
        Self { workload, entries }
    }

    fn time(&mut self, turn: Duration, report: &mut Report) {
        self.each(report, |entry| entry.warm_up(turn));
        for _ in 0..TURNS {
            self.each(report, |entry| entry.take_turn(turn));
        }
    }

    /// Does `step` for each contender, and drops those that fail.
    fn each(&mut self, report: &mut Report, step: impl Fn(&mut Entry) -> Result<()>) {
        self.entries.retain_mut(|entry| {
            let result = guarded(|| step(entry));
            result
                .inspect_err(|error| report.problem(&self.workload.name, entry.name, error))
                .is_ok()
        });
    }

    fn check(self, report: &mut Report) {
        let Workload { name: workload, job, .. } = self.workload;
        let mut reference: Option<(Name, Vec<u32>)> = None;
        for Entry { name, trial, runs, .. } in self.entries {
            let verdict = guarded(|| {
                let output = trial.output()?;
                if let Some(verdict) = job.check(&output, runs) {
                    return verdict.map(|()| vec![name]);
                }
                // The CPU has no answer, so the first contender's stands for it.
                let Some((first, expected)) = &reference else {
                    reference = Some((name, output));
                    return Ok(Vec::new());
                };
                crate::check::close(&output, expected)
                    .map_err(|error| anyhow!("beside {first}, {error}"))?;
                Ok(vec![*first, name])
            });
            match verdict {
                Ok(passed) => passed.into_iter().for_each(|name| report.passed(workload, name)),
                Err(error) => report.problem(workload, name, &error),
            }
        }
    }
}

/// One contender in a contest.
struct Entry<'a> {
    name: Name,
    trial: Box<dyn Trial + 'a>,
    runs: usize,
    /// How long the last run took, its untimed parts included.
    last: Duration,
    samples: Vec<f64>,
}

impl Entry<'_> {
    fn run(&mut self) -> Result<f64> {
        let start = Instant::now();
        let sample = self.trial.run()?;
        self.runs += 1;
        self.last = start.elapsed();
        Ok(sample)
    }

    fn warm_up(&mut self, turn: Duration) -> Result<()> {
        self.run()?;
        self.take_turn(turn)?;
        self.samples.clear();
        Ok(())
    }

    fn take_turn(&mut self, turn: Duration) -> Result<()> {
        // The GPU has just served another device, and the switch would show in a short run.
        if self.last < turn / 4 {
            self.run()?;
        }
        let start = Instant::now();
        loop {
            let sample = self.run()?;
            self.samples.push(sample);
            if start.elapsed() >= turn {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        trial::{Prepared, trial},
        workload::{Job, Scale, tiny_input},
    };

    /// Does `round-trip` on the CPU, adding this much each time, or panics if it is zero.
    struct Adder(u32);

    impl Contender for Adder {
        fn prepare<'a>(&'a self, _: &'a Job) -> Prepared<'a> {
            let run = |values: &mut Vec<u32>| {
                assert!(self.0 != 0, "broken");
                values.iter_mut().for_each(|value| *value += self.0);
                Ok(1.0)
            };
            trial(tiny_input(), run, Ok)
        }
    }

    #[test]
    fn a_wrong_or_panicking_contender_fails_alone() {
        let adapter = Adapter {
            name: "none".into(),
            driver: String::new(),
            device_id: 0,
            backend: wgpu::Backend::Noop,
            limits: wgpu::Limits::default(),
            scale: Scale::Smoke,
        };
        let names = [Name::Wgpu, Name::Blade, Name::Ash];
        let adders = [0, 2, 1].map(|step| Box::new(Adder(step)) as Box<dyn Contender>);
        let contenders = names.into_iter().zip(adders).collect();
        let group = Group::new(
            "test",
            &names,
            vec![Workload::new("trip", "trip", Job::RoundTrip { mapped: false })],
        );
        let mut report = Report::new(&adapter, None).unwrap();

        let mut contest =
            Contest::prepare(&adapter, &group.workloads[0], &names, &contenders, &mut report);
        contest.time(Duration::ZERO, &mut report);
        let figures = contest.entries.iter().map(|entry| (entry.name, Figure::of(&entry.samples)));
        report.row(&group, contest.workload, figures.collect()).unwrap();
        contest.check(&mut report);

        let json = serde_json::to_value(&report).unwrap();
        let named = |list: &str| -> Vec<_> {
            json[list]
                .as_array()
                .unwrap()
                .iter()
                .map(|item| item["contender"].as_str().unwrap())
                .collect()
        };
        assert_eq!(named("failures"), ["wgpu", "blade"]);
        assert_eq!(named("results"), ["ash"]);
        assert_eq!(json["results"][0]["checked"], true);
        assert!(report.finish().is_err());
    }
}
