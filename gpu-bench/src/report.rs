//! The table on standard output, and the JSON file.

use std::{
    collections::BTreeMap,
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::{
    adapter::Adapter,
    contender::Name,
    trial::Skip,
    workload::{Baseline, Group, Scale, Target, Workload},
};

/// The summary of one contender's samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Figure {
    /// The median.
    microseconds: f64,
    /// The distance between the quartiles, as a share of the median.
    spread: f64,
    samples: usize,
}

impl Figure {
    pub fn of(samples: &[f64]) -> Self {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            let at = share * (sorted.len() - 1) as f64;
            sorted[at.floor() as usize].midpoint(sorted[at.ceil() as usize])
        };
        let microseconds = quantile(0.5);
        Self {
            microseconds,
            spread: (quantile(0.75) - quantile(0.25)) / microseconds,
            samples: samples.len(),
        }
    }

    /// The geometric mean of the medians, with the mean of the spreads.
    fn mean(figures: &[Self]) -> Self {
        let mean =
            |of: fn(&Self) -> f64| figures.iter().map(of).sum::<f64>() / figures.len() as f64;
        Self {
            microseconds: mean(|figure| figure.microseconds.ln()).exp(),
            spread: mean(|figure| figure.spread),
            samples: figures.iter().map(|figure| figure.samples).sum(),
        }
    }
}

type Figures = BTreeMap<Name, Figure>;

#[derive(Serialize)]
struct Measurement {
    workload: String,
    contender: Name,
    #[serde(flatten)]
    figure: Figure,
    /// What the time is for.
    unit: &'static str,
    /// Plain wgpu's time over this one.
    speedup: Option<f64>,
    checked: bool,
}

#[derive(Serialize)]
struct Problem {
    workload: String,
    contender: Name,
    reason: String,
}

/// Everything found so far. Its fields are those of the JSON file.
#[derive(Serialize)]
pub struct Report {
    adapter: String,
    driver: String,
    scaled_down: bool,
    results: Vec<Measurement>,
    skipped: Vec<Problem>,
    failures: Vec<Problem>,
    #[serde(skip)]
    json: Option<PathBuf>,
}

impl Report {
    pub fn new(adapter: &Adapter, json: Option<PathBuf>) -> Result<Self> {
        let report = Self {
            adapter: adapter.name.clone(),
            driver: adapter.driver.clone(),
            scaled_down: adapter.scale == Scale::Smoke,
            results: Vec::new(),
            skipped: Vec::new(),
            failures: Vec::new(),
            json,
        };
        report.save()?;
        say(&format!("{} ({})", report.adapter, report.driver))?;
        say(
            "Each cell: median microseconds, spread between the quartiles, speed over plain wgpu.",
        )?;
        if report.scaled_down {
            say(
                "This is a software driver: the workloads are scaled down and show only host cost.",
            )?;
        }
        if cfg!(debug_assertions) {
            say("This is a debug build: use --release for figures that mean something.")?;
        }
        Ok(report)
    }

    /// Starts a group's table.
    pub fn begin(&self, group: &Group) -> Result<()> {
        say("")?;
        line(group.name, "for each", group.contenders.iter().map(Name::to_string), "targets")?;
        line("---", "---", group.contenders.iter().map(|_| "---".into()), "---")
    }

    /// Records and prints a workload's figures, which are yet to be checked.
    pub fn row(&mut self, group: &Group, workload: &Workload, figures: Figures) -> Result<()> {
        self.results.extend(figures.iter().map(|(&contender, &figure)| Measurement {
            workload: workload.name.clone(),
            contender,
            figure,
            unit: workload.unit,
            speedup: speedup(figure, figures.get(&Name::Wgpu).copied()),
            checked: false,
        }));
        self.print(group, &workload.name, workload.unit, &figures, &workload.targets)?;
        self.save()
    }

    /// Ends a group's table with its mean, for the contenders that ran all of it.
    pub fn end(&self, group: &Group) -> Result<()> {
        let Some(targets) = &group.mean else {
            return Ok(());
        };
        let mean = |&name: &Name| {
            let figures = group.workloads.iter().map(|workload| self.figure(&workload.name, name));
            Some((name, Figure::mean(&figures.collect::<Option<Vec<_>>>()?)))
        };
        self.print(
            group,
            "geometric mean",
            "",
            &group.contenders.iter().filter_map(mean).collect(),
            targets,
        )
    }

    /// Notes that a result is right.
    pub fn passed(&mut self, workload: &str, contender: Name) {
        for result in self.results.iter_mut().filter(|result| result.is(workload, contender)) {
            result.checked = true;
        }
    }

    /// Notes a skip or a failure. Either withdraws the figure.
    pub fn problem(&mut self, workload: &str, contender: Name, error: &anyhow::Error) {
        self.results.retain(|result| !result.is(workload, contender));
        let list = if error.is::<Skip>() { &mut self.skipped } else { &mut self.failures };
        list.push(Problem { workload: workload.into(), contender, reason: format!("{error:#}") });
    }

    /// Prints the skips and failures, and fails if anything failed or nothing ran.
    pub fn finish(self) -> Result<()> {
        self.save()?;
        say("")?;
        for (label, problems) in [("skipped", &self.skipped), ("FAILED", &self.failures)] {
            for Problem { workload, contender, reason } in problems {
                say(&format!("{label}: {contender} on {workload}: {reason}"))?;
            }
        }
        for result in self.results.iter().filter(|result| !result.checked) {
            say(&format!(
                "unchecked: {} on {}: no other output agrees with it",
                result.contender, result.workload
            ))?;
        }
        let passed = self.results.iter().filter(|result| result.checked).count();
        say(&format!(
            "{passed} passed, {} failed, {} skipped",
            self.failures.len(),
            self.skipped.len()
        ))?;
        ensure!(self.failures.is_empty(), "the figures of the failed contenders do not count");
        ensure!(!self.results.is_empty(), "nothing ran");
        Ok(())
    }

    fn figure(&self, workload: &str, contender: Name) -> Option<Figure> {
        self.results
            .iter()
            .find(|result| result.is(workload, contender))
            .map(|result| result.figure)
    }

    fn print(
        &self,
        group: &Group,
        name: &str,
        unit: &str,
        figures: &Figures,
        targets: &[Target],
    ) -> Result<()> {
        let cell = |contender: &Name| {
            let &figure = figures.get(contender)?;
            let ratio = speedup(figure, figures.get(&Name::Wgpu).copied());
            let ratio = ratio.map(|ratio| format!("{}x", rounded(ratio))).unwrap_or_default();
            Some(format!(
                "{:>6} {:>3.0}% {ratio:>5}",
                rounded(figure.microseconds),
                figure.spread * 100.0
            ))
        };
        let verdict = |&Target { contender, factor, over }: &Target| {
            let (baseline, label) = match over {
                Baseline::Contender(Name::Wgpu) => {
                    (figures.get(&Name::Wgpu).copied(), String::new())
                }
                Baseline::Contender(other) => (figures.get(&other).copied(), format!(" {other}")),
                Baseline::Workload(other) => (self.figure(other, contender), format!(" {other}")),
            };
            let reached = speedup(*figures.get(&contender)?, baseline)?;
            let verdict = if reached >= factor {
                "met".into()
            } else {
                format!("MISSED ({}x)", rounded(reached))
            };
            Some(format!("{contender} {factor}x{label} {verdict}"))
        };
        // Targets are for real GPUs.
        let verdicts: Vec<_> =
            targets.iter().filter(|_| !self.scaled_down).filter_map(verdict).collect();
        let cells = group.contenders.iter().map(|name| cell(name).unwrap_or_default());
        line(name, unit, cells, &verdicts.join("; "))
    }

    /// Saved after every row, so that a run that is cut short keeps what it measured.
    fn save(&self) -> Result<()> {
        let Some(path) = &self.json else {
            return Ok(());
        };
        std::fs::write(path, serde_json::to_string_pretty(self)? + "\n")
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Measurement {
    fn is(&self, workload: &str, contender: Name) -> bool {
        self.workload == workload && self.contender == contender
    }
}

/// Prints the workloads' paths, as filters see them.
pub fn list(groups: &[Group]) -> Result<()> {
    for group in groups {
        for workload in &group.workloads {
            say(&format!("{}/{}", group.name, workload.name))?;
        }
    }
    Ok(())
}

fn speedup(figure: Figure, baseline: Option<Figure>) -> Option<f64> {
    Some(baseline?.microseconds / figure.microseconds)
}

/// At least three significant digits.
pub fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}

fn line(name: &str, unit: &str, cells: impl Iterator<Item = String>, targets: &str) -> Result<()> {
    let cells: String = cells.map(|cell| format!(" {cell:>17} |")).collect();
    say(&format!("| {name:<21} | {unit:<9} |{cells} {targets} |"))
}

/// Unlike `println!`, does not panic on a closed pipe.
fn say(text: &str) -> Result<()> {
    Ok(writeln!(stdout(), "{text}")?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_is_the_median_and_the_quartiles() {
        let figure = Figure::of(&[900.0, 4.0, 1.0, 5.0, 3.0]);
        assert_eq!(figure, Figure { microseconds: 4.0, spread: 0.5, samples: 5 });
        assert_eq!(Figure::of(&[1.0, 3.0]).microseconds, 2.0);
    }

    #[test]
    fn the_mean_is_geometric() {
        let mean = Figure::mean(&[Figure::of(&[2.0]), Figure::of(&[50.0])]);
        assert!((mean.microseconds - 10.0).abs() < 1e-9);
    }

    #[test]
    fn figures_keep_three_digits() {
        assert_eq!(
            [0.01234, 2.345_6, 92.04, 28147.2].map(rounded),
            ["0.0123", "2.35", "92.0", "28147"]
        );
    }
}
