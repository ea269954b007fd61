//! The README's first program is the example `double`, which runs as a test.

const README: &str = include_str!("../README.md");

/// The README's first code block in `language`.
fn block(language: &str) -> Vec<&'static str> {
    let fence = format!("```{language}");
    README
        .lines()
        .skip_while(|line| *line != fence)
        .skip(1)
        .take_while(|line| *line != "```")
        .collect()
}

#[test]
fn the_first_program_is_the_example() {
    let program = include_str!("../examples/double/main.rs")
        .lines()
        .skip_while(|line| !line.starts_with("fn main"));
    assert_eq!(block("rust"), program.collect::<Vec<_>>());
    assert_eq!(
        block("wgsl"),
        include_str!("../examples/double/double.wgsl").lines().collect::<Vec<_>>()
    );
}
