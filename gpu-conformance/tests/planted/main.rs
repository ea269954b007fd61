//! Tests the suite: each fault is planted in a sound backend, and a named case must catch it.

mod faults;
mod rendering;

use std::process::{Command, ExitCode};

use faults::{Fault, HAZARD, Planted};
use gpu_conformance::{Backends, Runner, Settings, Verdict, wrapper::Wrapped};
use gpu_core::backend::Backend;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

/// Makes this program the suite's command, on the faulty backends.
const AS_COMMAND: &str = "PLANTED_AS_COMMAND";

fn planted() -> impl Iterator<Item = &'static Planted> {
    faults::PLANTED.iter().chain(rendering::PLANTED)
}

fn backends() -> Backends {
    let faults = planted().map(|it| (it.name, it.fault)).chain([("sound", Fault::Nothing)]);
    let wrap = |(name, fault)| {
        &*Box::leak(Box::new(Wrapped::new(name, &gpu_vulkan::Vulkan, fault))) as &dyn Backend
    };
    Vec::from_iter(faults.map(wrap)).leak()
}

fn main() -> ExitCode {
    gpu_conformance::serve_if_worker(backends());
    if std::env::var_os(AS_COMMAND).is_some() {
        return gpu_conformance::command(backends());
    }
    let trials = planted().map(|it| Trial::ignorable_test(it.name, || is_caught(it)));
    let command = Trial::test("a_failure_is_explained_and_can_be_rerun", failure_is_explained);
    libtest_mimic::run(&Arguments::from_args(), trials.chain([command]).collect()).exit_code()
}

fn is_caught(planted: &Planted) -> Result<Completion, Failed> {
    let mut settings = Settings::from_env();

    let sound = Runner::start("sound", &settings)?;
    assert_eq!(sound.run(planted.case), Verdict::Passed, "without the fault");
    if planted.symptom == HAZARD
        && let Verdict::Skipped(reason) = sound.run("layer/reports_a_missing_barrier")
    {
        return Ok(Completion::ignored_with(reason));
    }

    // Choosing an adapter can run work, which the fault would already hit.
    settings.adapter = Some(sound.adapter().into());
    if planted.symptom == "hung" {
        settings.timeout = 10;
    }
    let faulty = Runner::start(planted.name, &settings)?;
    match faulty.run(planted.case) {
        Verdict::Failed(reason) if planted.symptom.split('|').any(|it| reason.contains(it)) => {
            let image = reason.lines().find_map(|it| it.strip_prefix("difference image: "));
            image.map_or(Ok(()), std::fs::remove_file)?;
        }
        other => return Err(format!("expected {:?}, got {other:?}", planted.symptom).into()),
    }
    assert_eq!(faulty.run("adapter/describes_itself"), Verdict::Passed, "the run goes on");
    Ok(Completion::Completed)
}

fn failure_is_explained() -> Result<(), Failed> {
    let run = |words: &[String]| -> Result<String, Failed> {
        let output = Command::new(&words[0]).args(&words[1..]).env(AS_COMMAND, "1").output()?;
        assert_eq!(output.status.code(), Some(1));
        Ok(String::from_utf8(output.stdout)?)
    };
    let program = std::env::current_exe()?.display().to_string();
    let arguments = [&program, "--backend", "axes_swapped", "on_each_axis", "dispatch/zero"];
    let report = run(&arguments.map(String::from))?;
    for part in [
        "FAILED dispatch/workgroups_on_each_axis on axes_swapped",
        "the first at index 2",
        "expected [2..4] [7, 1]",
        "actual [2..4] [1, 7]",
        "1 passed, 1 FAILED",
        "\n1 passed, 1 failed, 0 skipped\n",
    ] {
        assert!(report.contains(part), "no {part:?} in:\n{report}");
    }

    let rerun = report
        .lines()
        .find_map(|line| line.trim().strip_prefix("rerun: "))
        .ok_or("no rerun line")?;
    let report = run(&shlex::split(rerun).ok_or("the rerun line is no shell command")?)?;
    assert!(report.ends_with("\n0 passed, 1 failed, 0 skipped\n"), "{report}");
    Ok(())
}
