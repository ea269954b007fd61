//! WGSL text, made ready for naga and checked against the limits on size and nesting.

use std::{borrow::Cow, ops::Range};

use super::tokens::{Token, Tokens};
use crate::{Label, ShaderError};

/// The longest source, in bytes.
pub(super) const MAX_BYTES: usize = 4 << 20;
/// The deepest nesting, counting each bracket, each operator of a chain and each `else`.
const MAX_NESTING: usize = 2048;
/// The most declarations at module scope.
const MAX_DECLARATIONS: usize = 16_384;

// naga recurses over nesting and over declarations that use one another. These are a few times
// what it takes in a debug build.
const BASE_STACK: usize = 4 << 20;
const STACK_PER_LEVEL: usize = 128 << 10;
const STACK_PER_DECLARATION: usize = 4 << 10;

/// A limit on shaders that one goes past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Excess {
    /// What there is too much of, in the plural.
    pub what: &'static str,
    pub limit: usize,
    /// Where in the source, in bytes.
    pub offset: usize,
}

impl Excess {
    pub fn check(
        count: usize,
        limit: usize,
        what: &'static str,
        offset: usize,
    ) -> Result<(), Self> {
        if count > limit { Err(Self { what, limit, offset }) } else { Ok(()) }
    }

    pub fn error(self, shader: &Label, source: &str) -> ShaderError {
        let Self { what, limit, offset } = self;
        let line = source[..offset].matches('\n').count() + 1;
        ShaderError::OverLimit { shader: shader.clone(), what, limit, line }
    }
}

/// Source that naga can parse. Every byte is at the offset that it was given at.
pub(crate) struct Prepared<'a> {
    pub text: Cow<'a, str>,
    /// It had `enable subgroups;`, which naga does without.
    pub enables_subgroups: bool,
    pub stack: Stack,
}

/// The stack that compiling one shader may take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stack(usize);

impl Stack {
    pub fn new(nesting: usize, declarations: usize) -> Self {
        let levels = nesting.min(MAX_NESTING) * STACK_PER_LEVEL;
        Self(BASE_STACK + levels + declarations * STACK_PER_DECLARATION)
    }

    /// Runs `compile` with that much stack left, on this thread.
    pub fn run<T>(self, compile: impl FnOnce() -> T) -> T {
        stacker::maybe_grow(self.0, self.0, compile)
    }
}

/// Checks the limits, and blanks out a byte-order mark and the extension `subgroups`.
pub(crate) fn prepare(source: &str) -> Result<Prepared<'_>, Excess> {
    const MARK: &str = "\u{feff}";
    Excess::check(source.len(), MAX_BYTES, "bytes", 0)?;
    let start = if source.starts_with(MARK) { MARK.len() } else { 0 };
    let tokens = Tokens { source, at: start };
    let stack = measure(tokens.clone())?;
    let subgroups = subgroup_directives(tokens);
    let enables_subgroups = !subgroups.is_empty();
    let mut text = Cow::Borrowed(source);
    for range in subgroups.into_iter().chain((start > 0).then_some(0..start)) {
        text.to_mut().replace_range(range.clone(), &" ".repeat(range.len()));
    }
    Ok(Prepared { text, enables_subgroups, stack })
}

/// The tokens to remove so that no `enable` directive names `subgroups`.
fn subgroup_directives(mut tokens: Tokens<'_>) -> Vec<Range<usize>> {
    let mut removed = Vec::new();
    while let Some(keyword @ (_, "enable" | "requires" | "diagnostic")) = tokens.next() {
        let mut list: Vec<Token<'_>> = Vec::new();
        let Some(end) =
            tokens.by_ref().inspect(|&token| list.push(token)).find(|token| token.1 == ";")
        else {
            break;
        };
        list.pop();
        // A name and its comma. What is malformed stays, for naga to report.
        let entries = || list.chunks(2);
        if keyword.1 != "enable"
            || entries().any(|entry| entry.get(1).is_some_and(|comma| comma.1 != ","))
        {
            continue;
        }
        let is_subgroups = |entry: &[Token<'_>]| entry[0].1 == "subgroups";
        removed.extend(entries().filter(|entry| is_subgroups(entry)).flatten());
        if !list.is_empty() && entries().all(is_subgroups) {
            removed.extend([keyword, end]);
        }
    }
    removed.into_iter().map(|(at, text): Token<'_>| at..at + text.len()).collect()
}

/// What lies between one pair of brackets, as far as it has been read.
#[derive(Default)]
struct Level {
    /// The deepest of the items that are complete.
    deepest: usize,
    /// In the current item: its `else`s, its operators, and its deepest brackets.
    elses: usize,
    operators: usize,
    inner: usize,
    /// A comma after an open `<` may be inside a type, so it does not end the item.
    angles: usize,
}

impl Level {
    fn depth(&self) -> usize {
        self.deepest.max(self.elses + self.operators + self.inner)
    }

    fn end_item(&mut self) {
        *self = Self { deepest: self.depth(), ..Self::default() };
    }
}

/// Bounds the depth of the syntax tree from above, without building it.
fn measure(tokens: Tokens<'_>) -> Result<Stack, Excess> {
    let mut outer: Vec<Level> = Vec::new();
    let mut level = Level::default();
    let (mut nesting, mut declarations, mut previous) = (0, 0, "");
    for (at, token) in tokens {
        if previous == "}" && token != "else" {
            level.end_item();
        }
        match token {
            "(" | "[" => outer.push(std::mem::take(&mut level)),
            "{" => {
                // A condition does not lie deeper for those before it.
                level = Level { deepest: level.depth(), elses: level.elses, ..Level::default() };
                outer.push(std::mem::take(&mut level));
            }
            ")" | "]" | "}" if let Some(parent) = outer.pop() => {
                let inner = parent.inner.max(level.depth() + 1);
                level = Level {
                    inner,
                    operators: parent.operators + usize::from(token == "]"),
                    ..parent
                };
            }
            ";" => level.end_item(),
            "," if level.angles == 0 => level.end_item(),
            "else" => level.elses += 1,
            "fn" | "struct" | "alias" | "const" | "override" | "var" if outer.is_empty() => {
                declarations += 1
            }
            "<" => (level.angles, level.operators) = (level.angles + 1, level.operators + 1),
            ">" => {
                (level.angles, level.operators) =
                    (level.angles.saturating_sub(1), level.operators + 1)
            }
            _ if token.starts_with(|c| "+-*/%&|^!~.=<".contains(c)) => level.operators += 1,
            _ => {}
        }
        nesting = nesting.max(outer.len() + level.depth());
        Excess::check(nesting, MAX_NESTING, "levels of nesting", at)?;
        Excess::check(declarations, MAX_DECLARATIONS, "declarations", at)?;
        previous = token;
    }
    Ok(Stack::new(nesting, declarations))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subgroups_are_blanked_in_place() {
        for (given, expected) in [
            ("enable subgroups;\r\nfn f() {}", "                 \r\nfn f() {}"),
            ("\u{feff}enable f16, subgroups;", "   enable f16,          ;"),
            ("enable subgroups, f16,;", "enable            f16,;"),
            (
                "enable f16; /* ; /**/ */ enable\n// é\nsubgroups,;",
                "enable f16; /* ; /**/ */       \n// é\n           ",
            ),
            ("diagnostic(off, a); enable subgroups;", "diagnostic(off, a);                  "),
        ] {
            let prepared = prepare(given).unwrap();
            assert_eq!((&*prepared.text, prepared.enables_subgroups), (expected, true));
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        for given in [
            "// enable subgroups;",
            "enable subgroups2;",
            "enable subgroups f16;",
            "enable subgroups",
            "enable;",
            "fn f() {} enable subgroups;",
            "/* é",
            "é)}",
        ] {
            let prepared = prepare(given).unwrap();
            assert!(
                matches!(prepared.text, Cow::Borrowed(_)) && !prepared.enables_subgroups,
                "{given}"
            );
        }
    }

    #[test]
    fn long_lists_are_not_nesting() {
        let count = 2 * MAX_NESTING;
        for item in
            ["-1.5,", "1 << 3,", "vec2<f32>(-1., 2.),", "a[0] += b.c;", "if a < b { } else { }"]
        {
            assert!(prepare(&format!("({})", item.repeat(count))).is_ok(), "{item}");
        }
    }

    #[test]
    fn each_kind_of_chain_is_nesting() {
        for link in [
            "(",
            "{",
            "-",
            "a + ",
            ".x",
            "[0]",
            "if a {} else ",
            "array<f32, 2>() + ",
            "a && ",
            "1. + ",
        ] {
            let excess = prepare(&link.repeat(MAX_NESTING + 1)).err().expect(link);
            assert_eq!(excess.limit, MAX_NESTING);
        }
    }
}
