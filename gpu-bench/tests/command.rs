//! The command as a user runs it. The figures themselves are not judged.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;

const FOLDER: &str = env!("CARGO_TARGET_TMPDIR");

fn bench(arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-bench"));
    command.current_dir(FOLDER).args(["--time", "0"]).args(arguments).output().unwrap()
}

/// The results of a run that must succeed, each of which must have been checked.
fn results(json: &str, arguments: &[&str]) -> Vec<Value> {
    let output = bench(&[&["--json", json], arguments].concat());
    let [out, error] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{out}{error}");
    let report: Value =
        serde_json::from_slice(&fs::read(Path::new(FOLDER).join(json)).unwrap()).unwrap();
    let results = report["results"].as_array().unwrap();
    assert!(
        results.iter().all(|result| result["checked"] == true && result["microseconds"].is_f64()),
        "{out}"
    );
    results.clone()
}

#[test]
fn every_contender_gets_the_commands_and_the_rendering_right() {
    let results = results("commands.json", &["commands/", "rendering/"]);
    let listed = String::from_utf8(bench(&["--list", "commands/", "rendering/"]).stdout).unwrap();
    assert!(listed.lines().any(|line| line == "commands/chain"), "{listed}");
    for name in listed.lines().map(|line| line.split_once('/').unwrap().1) {
        assert!(
            results
                .iter()
                .any(|result| result["workload"] == name && result["contender"] == "gpu-wgpu")
        );
    }
}

#[test]
fn every_contender_gets_the_features_right() {
    let listed = String::from_utf8(bench(&["--list", "features/"]).stdout).unwrap();
    let results = results("features.json", &["features/"]);
    assert!(results.len() > 2 * listed.lines().count(), "{results:?}");
}

#[test]
fn plain_wgpu_keeps_in_step_with_the_solve_example() {
    let results = results("solve.json", &["--contender", "wgpu", "solve-128"]);
    assert_eq!(results.len(), 2);
}

#[test]
fn plain_wgpu_keeps_in_step_with_the_sort_and_transformer_examples() {
    assert_eq!(results("programs.json", &["--contender", "wgpu", "programs/"]).len(), 2);
}

#[test]
fn a_kernel_file_runs_alone_under_its_own_name() {
    let text = format!("\u{feff}{}", include_str!("../kernels/stream.wgsl").replace('\n', "\r\n"));
    fs::write(Path::new(FOLDER).join("my kernel.wgsl"), text).unwrap();
    let results = results("kernel.json", &["--kernel", "my kernel.wgsl"]);
    assert!(results.len() >= 3 && results.iter().all(|result| result["workload"] == "my kernel"));
}

#[test]
fn a_request_that_cannot_be_met_says_why() {
    for (arguments, message) in [
        (&["nothing"][..], "no workload matches `nothing`"),
        (&["--kernel", "absent.wgsl"], "kernel absent.wgsl"),
        (&["--contender", "blade", "matmul"], "none of those contenders"),
        (&["--json", "absent/out.json", "chain"], "cannot write absent/out.json"),
    ] {
        let output = bench(arguments);
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && error.contains(message), "{error}");
    }
}
