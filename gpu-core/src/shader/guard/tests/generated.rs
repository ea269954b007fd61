//! Random shaders, run on the CPU with and without their guards.
//!
//! The guarded one must never go out of range or repeat itself for ever, and must give the same
//! result whenever the original does neither. `PROPTEST_CASES` sets how many are tried.

use std::cell::Cell;

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{RngSeed, TestRunner},
};

use super::guarded;
use crate::shader::interpreter::{Data, Stop, parse, run};

/// Values at which things go wrong: around the arrays' lengths and the ends of both types.
const EDGES: [u32; 22] = [
    0,
    1,
    2,
    3,
    4,
    7,
    8,
    9,
    15,
    16,
    17,
    31,
    32,
    1 << 30,
    3 << 29,
    (1 << 31) - 1,
    1 << 31,
    3 << 30,
    u32::MAX - 15,
    u32::MAX - 2,
    u32::MAX - 1,
    u32::MAX,
];

type Text = BoxedStrategy<String>;

/// One of `forms`, with `$0`, `$1` and so on replaced by `parts`.
fn form(forms: &'static [&'static str], parts: Vec<Text>) -> Text {
    let fill = |(form, parts): (&str, Vec<String>)| {
        parts
            .iter()
            .enumerate()
            .fold(form.to_owned(), |text, (index, part)| text.replace(&format!("${index}"), part))
    };
    (select(forms), parts).prop_map(fill).boxed()
}

fn constant() -> Text {
    prop_oneof![3 => 0..10u32, 1 => select(&EDGES[..])]
        .prop_map(|value| format!("T({value}u)"))
        .boxed()
}

fn variable() -> Text {
    form(&["i", "i", "j", "v.x", "v.y"], Vec::new())
}

fn atom() -> Text {
    prop_oneof![3 => variable(), 3 => constant(), 2 => form(&["x", "y", "T(lane)"], Vec::new())]
        .boxed()
}

fn value() -> Text {
    let forms = &[
        "($0 + $1)",
        "($0 + $1)",
        "($0 - $1)",
        "($0 - $1)",
        "($0 * $1)",
        "($0 / $1)",
        "($0 % $1)",
        "($0 & $1)",
        "($0 | $1)",
        "($0 ^ $1)",
        "($0 << u32($1))",
        "($0 >> u32($1))",
        "min($0, $1)",
        "max($0, $1)",
        "clamp($0, $1, $2)",
        "abs($0)",
        "(~$0)",
        "select($0, $1, $0 < $2)",
        "T(Other($0) / Other($1))",
        "(($0 + $1) / 2)",
        "($0 % 8)",
        "($0 & 7)",
        "pick($0, $1)",
    ];
    atom().prop_recursive(2, 6, 2, |inner| form(forms, vec![inner.clone(), inner, atom()])).boxed()
}

fn comparison() -> Text {
    let forms = &[
        "$0 < $1",
        "$0 < $1",
        "$0 <= $1",
        "$0 > $1",
        "$0 >= $1",
        "$0 != $1",
        "$0 == $1",
        "Other($0) < Other($1)",
    ];
    form(
        forms,
        vec![prop_oneof![variable(), value()].boxed(), prop_oneof![atom(), value()].boxed()],
    )
}

fn condition() -> Text {
    form(
        &["$0", "$0", "$0", "($0) && ($1)", "($0) || ($1)", "!($0)"],
        vec![comparison(), comparison()],
    )
}

fn statements(depth: u32) -> Text {
    let simple = form(
        &[
            "out[$1] = $0;",
            "out[$0] = $1;",
            "out[$0 + $2] = $1;",
            "if $3 { out[$1] = 1; }",
            "$0 = $1;",
            "$0 += $2;",
            "$0 -= $2;",
            "add(&j, $2);",
            "v[$2 & 1] = $1;",
            "if $3 { return; }",
            "if $0 >= 0 && $0 < 8 { out[$0 + $2] = 2; }",
        ],
        vec![variable(), value(), atom(), condition()],
    );
    let statement = match depth {
        0 => simple,
        _ => {
            let forms = &[
                "if $0 { $1 }",
                "if $0 { $1 } else { $2 }",
                "switch i { case 1, 2 { $1 } case 3 {} default { $2 } }",
            ];
            let branch =
                form(forms, vec![condition(), statements(depth - 1), statements(depth - 1)]);
            prop_oneof![simple, branch, repeat(depth - 1)].boxed()
        }
    };
    prop::collection::vec(statement, 0..3).prop_map(|lines| lines.join("\n")).boxed()
}

fn repeat(depth: u32) -> Text {
    let test = form(
        &[
            "# < $0",
            "# < $0",
            "# <= $0",
            "# > $0",
            "# >= $0",
            "# != $0",
            "# + $1 < $0",
            "(# < $0) && ($2)",
            "$2",
        ],
        vec![prop_oneof![atom(), value()].boxed(), atom(), condition()],
    );
    let step = form(
        &[
            "#++", "#++", "#--", "# += $0", "# += $0", "# -= $0", "# *= $0", "# /= $0", "# >>= 1",
            "# <<= 1", "# = $1",
        ],
        vec![atom(), value()],
    );
    let extra = form(
        &[
            "",
            "out[#] = 3;",
            "out[# - $1] = 4;",
            "if $0 { break; }",
            "if $0 { continue; }",
            "j += $1; out[j] = 5;",
        ],
        vec![condition(), atom()],
    );
    let forms = &[
        "for (# = $0; $1; $2) { $3 $4 }",
        "for (# = $0; $1; $2) { $4 $3 }",
        "while $1 { $3 $4 $2; }",
        "# = $0; loop { $3 $4 continuing { $2; break if !($1); } }",
        "i = $0; while i < j { let mid = (i + j) / 2; out[mid] = 6; if mid < x { i = mid + 1; } else { j = mid; } $4 }",
    ];
    let text = form(forms, vec![atom(), test, step, extra, statements(depth)]);
    (text, variable()).prop_map(|(text, counter)| text.replace('#', &counter)).boxed()
}

fn shader() -> Text {
    let types = form(
        &["alias T = u32; alias Other = i32;", "alias T = i32; alias Other = u32;"],
        Vec::new(),
    );
    let forms = &["$0
        @group(0) @binding(0) var<uniform> given: vec2u;
        var<private> out: array<T, 16>;
        fn add(p: ptr<function, T>, by: T) { *p += by; }
        fn pick(a: T, b: T) -> T { if a < b { return b - a; } return a; }
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) lane: u32) {
            let x = T(given.x); let y = T(given.y); var i = $1; var j = $2; var v = vec2<T>();
            $3
            $4
        }"];
    let first = || prop_oneof![constant(), form(&["x", "T(lane)", "y & 7"], Vec::new())].boxed();
    form(
        forms,
        vec![
            types,
            first(),
            first(),
            prop_oneof![repeat(0), repeat(1), statements(2)].boxed(),
            statements(0),
        ],
    )
}

#[test]
fn guarded_shaders_are_safe_and_otherwise_unchanged() {
    let mut config = ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    config.cases *= 2;
    let inputs = prop::collection::vec((select(&EDGES[..]), select(&EDGES[..]), 0..8u32), 10);
    let [unguarded, out_of_range, endless] = [(); 3].map(|()| Cell::new(0));
    let outcome = TestRunner::new(config).run(&(shader(), inputs), |(source, inputs)| {
        // naga refuses some, for a constant that overflows or is out of range.
        let Some(plain) = parse(&source) else { return Ok(()) };
        let (safe, guards) = guarded(&source);
        unguarded.update(|count| count + u32::from(guards.is_empty()));
        for (x, y, lane) in inputs {
            let [before, after] = [&plain, &safe]
                .map(|module| run(module, &[("given", Data::words([x, y]))], |_| Data::U32(lane)));
            match before {
                Ok(_) => prop_assert_eq!(&after, &before, "{}", source),
                Err(Stop::Endless) => endless.update(|count| count + 1),
                Err(Stop::IndexOutOfRange) => out_of_range.update(|count| count + 1),
                Err(_) => {}
            }
            prop_assert!(
                matches!(after, Ok(_) | Err(Stop::TooLong)),
                "{after:?} for {x}, {y}, {lane} in {source}"
            );
        }
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
    let counts = [unguarded, out_of_range, endless].map(Cell::into_inner);
    assert!(counts.iter().all(|&count| count > 25), "too few of some kind: {counts:?}");
}
