//! The results of a run, for people and as JSON.

use std::{collections::BTreeSet, fmt};

use serde::Serialize;

use super::{Subject, Verdict};

#[derive(Serialize)]
pub(super) struct BackendReport {
    pub backend: &'static str,
    #[serde(flatten)]
    pub subject: Subject,
    pub seconds: f64,
    pub cases: Vec<CaseReport>,
}

#[derive(Serialize)]
pub(super) struct CaseReport {
    pub name: &'static str,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
}

impl CaseReport {
    fn area(&self) -> &'static str {
        self.name.split_once('/').map_or(self.name, |(area, _)| area)
    }
}

#[derive(Default, Serialize)]
pub(super) struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl Tally {
    fn of<'a>(cases: impl Iterator<Item = &'a CaseReport>) -> Self {
        let mut tally = Self::default();
        for case in cases {
            match case.verdict {
                Verdict::Passed => tally.passed += 1,
                Verdict::Failed(_) => tally.failed += 1,
                Verdict::Skipped(_) => tally.skipped += 1,
            }
        }
        tally
    }

    /// A cell of the table, which leaves out zeros.
    fn brief(&self) -> String {
        let counts = [(self.passed, "passed"), (self.failed, "FAILED"), (self.skipped, "skipped")];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        counts.map(|(count, word)| format!("{count} {word}")).collect::<Vec<_>>().join(", ")
    }
}

pub(super) fn total(reports: &[BackendReport]) -> Tally {
    Tally::of(reports.iter().flat_map(|report| &report.cases))
}

pub(super) fn json(reports: &[BackendReport]) -> serde_json::Value {
    serde_json::json!({ "total": total(reports), "backends": reports })
}

/// Skips, failures, the table of areas by backend, and the closing line.
pub(super) fn text(reports: &[BackendReport]) -> impl fmt::Display {
    let cases = || reports.iter().flat_map(|it| it.cases.iter().map(|case| (it.backend, case)));
    fmt::from_fn(move |f| {
        for (backend, case) in cases() {
            if let Verdict::Skipped(reason) = &case.verdict {
                writeln!(f, "skipped {} on {backend}: {reason}", case.name)?;
            }
        }
        for (backend, case) in cases() {
            if let (Verdict::Failed(reason), Some(rerun)) = (&case.verdict, &case.rerun) {
                let reason = reason.replace('\n', "\n    ");
                writeln!(
                    f,
                    "\nFAILED {} on {backend}\n    {reason}\n    rerun: {rerun}",
                    case.name
                )?;
            }
        }

        writeln!(f)?;
        let mut row = |heading: &str, cell: &dyn Fn(&BackendReport) -> String| {
            let cells: String = reports.iter().map(|it| format!("{:<36}", cell(it))).collect();
            writeln!(f, "{}", format!("{heading:<14}{cells}").trim_end())
        };
        row("area", &|report| report.backend.into())?;
        for area in cases().map(|(_, case)| case.area()).collect::<BTreeSet<_>>() {
            row(area, &|it| Tally::of(it.cases.iter().filter(|case| case.area() == area)).brief())?;
        }
        row("(time)", &|report| format!("{:.1} s", report.seconds))?;

        let Tally { passed, failed, skipped } = total(reports);
        writeln!(f, "\n{passed} passed, {failed} failed, {skipped} skipped")
    })
}
