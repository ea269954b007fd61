//! Times gpu-dispatch beside its peers. docs/performance.md describes the workloads and the method.

mod adapter;
mod chart;
mod check;
mod contender;
mod harness;
mod report;
mod trial;
mod workload;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Result, ensure};
use clap::Parser;

use adapter::Adapter;
use contender::Name;
use report::Report;
use workload::{Group, Kernel, Scale};

/// Times gpu-dispatch beside its peers on one adapter, and checks every result.
///
/// GPU_ADAPTER (part of a name) chooses the adapter; otherwise the best one is taken.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Run the workloads whose GROUP/NAME contains one of these, instead of the default groups
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Run every group, the slow ones too
    #[arg(long, conflicts_with = "filters")]
    all: bool,
    /// Time this kernel. It also runs with no checks, so give only files that you trust
    #[arg(long = "kernel", value_name = "FILE.wgsl")]
    kernels: Vec<PathBuf>,
    /// Run only these contenders
    #[arg(long = "contender", value_name = "NAME")]
    contenders: Vec<Name>,
    /// Also write the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// How long to time each contender on each workload [default: 200, or 10 on a software driver]
    #[arg(long, value_name = "MILLISECONDS")]
    time: Option<u32>,
    /// Do not scale the workloads down on a software driver
    #[arg(long)]
    full_size: bool,
    /// List the workloads and exit
    #[arg(long)]
    list: bool,
    /// Time nothing, and print an SVG chart of an earlier run. Each FILTER is then a workload's name
    #[arg(long, value_name = "FILE.json")]
    chart: Option<PathBuf>,
}

impl Arguments {
    /// The groups to run, holding only the workloads and contenders that were asked for.
    fn select(&self, scale: Scale) -> Result<Vec<Group>> {
        let files = Kernel::read_all(&self.kernels)?;
        let mut groups = workload::catalog(scale);
        let matches =
            |filter: &str, group: &str, name: &str| format!("{group}/{name}").contains(filter);
        for filter in &self.filters {
            let known = groups.iter().any(|group| {
                group.workloads.iter().any(|workload| matches(filter, group.name, &workload.name))
            });
            ensure!(known, "no workload matches `{filter}`; --list shows them all");
        }
        let unfiltered = self.filters.is_empty() && files.is_empty();
        for group in &mut groups {
            let whole = self.all || unfiltered && (group.default || self.list);
            let count = group.workloads.len();
            group.workloads.retain(|workload| {
                let asked =
                    self.filters.iter().any(|filter| matches(filter, group.name, &workload.name));
                (whole || asked) && files.iter().all(|file| file.name != workload.name)
            });
            if group.workloads.len() < count {
                group.mean = None;
            }
        }
        groups.push(workload::kernel_files(files, scale));
        if !self.contenders.is_empty() {
            for group in &mut groups {
                group.contenders.retain(|name| self.contenders.contains(name));
            }
        }
        groups.retain(|group| !group.workloads.is_empty() && !group.contenders.is_empty());
        ensure!(!groups.is_empty(), "none of those contenders runs those workloads");
        Ok(groups)
    }
}

fn run(arguments: Arguments) -> Result<()> {
    if let Some(json) = &arguments.chart {
        return Ok(svg::write(std::io::stdout(), &chart::draw(json, &arguments.filters)?)?);
    }
    if arguments.list {
        return report::list(&arguments.select(Scale::Full)?);
    }
    let mut adapter = Adapter::choose()?;
    if arguments.full_size {
        adapter.scale = Scale::Full;
    }
    let groups = arguments.select(adapter.scale)?;
    let milliseconds = arguments.time.unwrap_or(adapter.scale.pick(200, 10));
    let mut report = Report::new(&adapter, arguments.json)?;
    harness::run(&adapter, groups, Duration::from_millis(milliseconds.into()), &mut report)?;
    report.finish()
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
