//! A bar chart of both backends' speed over plain wgpu, from a run's JSON file.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use svg::{
    Document,
    node::element::{Line, Rectangle, Text},
};

use crate::{contender::Name, report::rounded};

const SERIES: [(Name, &str); 2] = [(Name::GpuVulkan, "#d9480f"), (Name::GpuWgpu, "#1971c2")];

const WIDTH: f64 = 760.0;
/// Where the bars' area starts and ends.
const LEFT: f64 = 150.0;
const RIGHT: f64 = WIDTH - 60.0;
const TOP: f64 = 64.0;
const BAR: f64 = 11.0;
const ROW: f64 = 30.0;

#[derive(Deserialize)]
struct Run {
    adapter: String,
    results: Vec<Measurement>,
}

#[derive(Deserialize)]
struct Measurement {
    workload: String,
    contender: Name,
    speedup: Option<f64>,
    checked: bool,
}

/// Draws these workloads of the run in `json`, or with none named, all of them.
pub fn draw(json: &Path, workloads: &[String]) -> Result<Document> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(json)?)?);
    chart(&read().with_context(|| format!("cannot read {}", json.display()))?, workloads)
}

fn chart(run: &Run, asked: &[String]) -> Result<Document> {
    let speedup = |workload: &str, name| {
        let mut checked = run.results.iter().filter(|result| result.checked);
        checked.find(|result| result.workload == workload && result.contender == name)?.speedup
    };
    let mut workloads: Vec<_> = asked.iter().collect();
    if asked.is_empty() {
        workloads.extend(run.results.iter().map(|result| &result.workload));
        workloads.dedup();
    }
    let rows: Vec<_> =
        workloads.into_iter().map(|it| (it, SERIES.map(|(name, _)| speedup(it, name)))).collect();
    if let Some((workload, _)) = rows.iter().find(|(_, speedups)| *speedups == [None; 2]) {
        ensure!(asked.is_empty(), "the run has no checked ratio for `{workload}`");
    }

    // A logarithmic axis from plain wgpu's speed, so that a loss points left.
    let logs = rows.iter().flat_map(|(_, speedups)| speedups.iter().flatten().map(|it| it.log2()));
    let (low, high) =
        logs.fold((-0.5f64, 1.0f64), |(low, high), log| (low.min(log), high.max(log)));
    let x = |speedup: f64| LEFT + (speedup.log2() - low) / (high - low) * (RIGHT - LEFT);
    let bottom = TOP + ROW * rows.len() as f64;

    let title = format!("Speed over plain wgpu, with all checks on: {}", run.adapter);
    let mut chart = Document::new()
        .set("viewBox", (0.0, 0.0, WIDTH, bottom + 24.0))
        .set("font-family", "sans-serif")
        .set("font-size", 11)
        .add(bar(0.0, 0.0, WIDTH, bottom + 24.0, "white"))
        .add(text(title, 12.0, 22.0, "start").set("font-size", 14));
    for (index, (name, colour)) in SERIES.into_iter().enumerate() {
        let left = LEFT + 120.0 * index as f64;
        let label = text(name.to_string(), left + 16.0, 48.0, "start");
        chart = chart.add(bar(left, 38.0, BAR, BAR, colour)).add(label);
    }
    for power in low.ceil() as i32..=high as i32 {
        let ratio = 2f64.powi(power);
        let line = Line::new()
            .set("x1", x(ratio))
            .set("x2", x(ratio))
            .set("y1", TOP - 4.0)
            .set("y2", bottom);
        chart = chart
            .add(line.set("stroke", if power == 0 { "#444" } else { "#e4e4e4" }))
            .add(text(format!("{ratio}x"), x(ratio), bottom + 14.0, "middle"));
    }
    for (row, (workload, speedups)) in rows.into_iter().enumerate() {
        let top = TOP + ROW * row as f64;
        chart = chart.add(text(workload, LEFT - 8.0, top + BAR + 4.0, "end").set("font-size", 12));
        for (index, (speedup, (_, colour))) in speedups.into_iter().zip(SERIES).enumerate() {
            let Some(speedup) = speedup else { continue };
            let (left, right) = (x(speedup.min(1.0)), x(speedup.max(1.0)));
            let top = top + (BAR + 1.0) * index as f64;
            let label =
                text(format!("{}x", rounded(speedup)), right + 4.0, top + BAR - 1.5, "start");
            chart = chart.add(bar(left, top, right - left, BAR, colour)).add(label);
        }
    }
    Ok(chart)
}

fn bar(x: f64, y: f64, width: f64, height: f64, colour: &str) -> Rectangle {
    Rectangle::new()
        .set("x", x as f32)
        .set("y", y)
        .set("width", width as f32)
        .set("height", height)
        .set("fill", colour)
}

fn text(content: impl Into<String>, x: f64, y: f64, anchor: &str) -> Text {
    Text::new(content).set("x", x as f32).set("y", y).set("text-anchor", anchor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_checked_ratios_are_drawn_and_names_stay_text() {
        let result = |contender, speedup, checked| Measurement {
            workload: "a<b".into(),
            contender,
            speedup: Some(speedup),
            checked,
        };
        let results = vec![result(Name::GpuVulkan, 4.25, true), result(Name::GpuWgpu, 7.75, false)];
        let run = Run { adapter: "none".into(), results };
        let svg = chart(&run, &[]).unwrap().to_string();
        assert!(svg.contains("a&lt;b") && svg.contains("4.25x") && !svg.contains("7.75x"), "{svg}");
        assert!(chart(&run, &["other".into()]).is_err());
    }
}
