//! The command, as a user runs it. `planted` shows it a failure.

use std::process::Command;

/// The exit code, and standard output and error together.
fn run(arguments: &[&str], environment: &[(&str, &str)]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-conformance"));
    let output = command.args(arguments).envs(environment.iter().copied()).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stderr, output.stdout].concat()).unwrap(),
    )
}

const NO_DRIVER: &[(&str, &str)] = &[("VK_DRIVER_FILES", "none"), ("VK_ICD_FILENAMES", "none")];

#[test]
fn lists_without_a_driver() {
    let (code, output) = run(&["--list", "hazard/buffer/store/c", "--skip", "clear"], NO_DRIVER);
    assert_eq!(
        (code, &*output),
        (0, "hazard/buffer/store/copy_from\nhazard/buffer/store/copy_to\n")
    );
}

#[test]
fn reports_passes_and_skips_also_as_json() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/results.json");
    let (code, output) =
        run(&["--backend", "WGPU", "--json", file, "dispatch/builtins", "load/cost"], &[]);
    assert_eq!(code, 0, "{output}");
    assert!(
        output.contains("skipped load/cost_per_command_is_flat on wgpu: it compares times"),
        "{output}"
    );
    assert!(output.ends_with("\n1 passed, 0 failed, 1 skipped\n"), "{output}");

    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert_eq!(json["total"], serde_json::json!({ "passed": 1, "failed": 0, "skipped": 1 }));
    assert_eq!(json["backends"][0]["backend"], "wgpu");
    assert_eq!(json["backends"][0]["cases"][0]["name"], "dispatch/builtins");
    assert_eq!(json["backends"][0]["cases"][1]["verdict"], "skipped");
}

#[test]
fn fails_when_nothing_ran_or_a_choice_cannot_be_met() {
    for (arguments, environment, expected) in [
        (&["no/such/case"][..], &[][..], "no case matches"),
        (&["load/cost"], &[], "0 passed, 0 failed"),
        (&["--backend", "glide"], &[], "there are: vulkan, wgpu"),
        (&["--adapter", "no such card"], &[], "no adapter's name contains 'no such card'"),
        (&["--backend", "vulkan"], NO_DRIVER, "no GPU adapter was found"),
        (&["--json", "/no/such/folder/results.json"], &[], "cannot write"),
    ] {
        let (code, output) = run(arguments, environment);
        assert!(code == 1 && output.contains(expected), "{arguments:?} gave {code}:\n{output}");
    }
}

#[test]
fn a_missing_layer_fails_the_canary_only_when_it_is_required() {
    let arguments = ["--backend", "wgpu", "layer/is_listening", "dispatch/builtins"];
    for (required, ending) in
        [("0", "1 passed, 0 failed, 1 skipped\n"), ("1", "1 passed, 1 failed, 0 skipped\n")]
    {
        let (_, output) =
            run(&arguments, &[("VK_LAYER_PATH", "none"), ("GPU_REQUIRE_VALIDATION", required)]);
        assert!(output.ends_with(ending), "{output}");
    }
}
