//! How a case ends, and the comparisons that end it.

use std::{fmt::Debug, panic::Location};

/// `Ok` is a pass.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a case did not pass.
#[derive(Debug)]
pub enum Stop {
    Failed(String),
    Skipped(String),
}

impl From<gpu_core::Error> for Stop {
    #[track_caller]
    fn from(error: gpu_core::Error) -> Self {
        failure(format!("unexpected error: {error}"))
    }
}

/// A failure that points at the calling line.
#[track_caller]
pub fn failure(message: impl AsRef<str>) -> Stop {
    Stop::Failed(format!("{}\nat {}", message.as_ref(), Location::caller()))
}

pub fn skip<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Stop::Skipped(reason.into()))
}

/// Fails the case with a formatted message unless the condition holds.
macro_rules! check {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::check::failure(format!($($message)+))),
        }
    };
}
pub(crate) use check;

#[track_caller]
pub fn same<T: PartialEq + Debug>(actual: T, expected: T) -> Outcome {
    check!(actual == expected, "expected {expected:?}\n  actual {actual:?}");
    Ok(())
}

/// Compares element by element, and shows the values from the first that differs.
#[track_caller]
pub fn same_elements<T: PartialEq + Debug>(actual: &[T], expected: &[T]) -> Outcome {
    let len = expected.len();
    check!(actual.len() == len, "expected {len} elements, but there are {}", actual.len());
    if actual == expected {
        return Ok(());
    }
    let differing = (0..len).filter(|&index| actual[index] != expected[index]);
    let first = differing.clone().next().expect("the slices differ");
    let shown = first..len.min(first + 8);
    Err(failure(format!(
        "{} of {len} elements differ, the first at index {first}\nexpected [{shown:?}] {:?}\n  actual [{shown:?}] {:?}",
        differing.count(),
        &expected[shown.clone()],
        &actual[shown.clone()],
    )))
}

/// Reads a buffer or a slice, and compares it.
#[track_caller]
pub fn holds<'a, T: gpu_core::Pod + PartialEq + Debug>(
    buffer: impl Into<gpu_core::BufferSlice<'a, T>>,
    expected: &[T],
) -> Outcome {
    same_elements(&buffer.into().read()?, expected)
}

/// The error of a call that must fail as the pattern says.
macro_rules! refused {
    ($result:expr, $pattern:pat $(if $guard:expr)?) => {
        match $result {
            Err(ref error @ $pattern) $(if $guard)? => error.clone(),
            other => {
                let (expected, actual) = (stringify!($pattern $(if $guard)?), other.map(drop));
                return Err($crate::check::failure(format!("expected {expected}\n  actual {actual:?}")));
            }
        }
    };
}
pub(crate) use refused;

/// Checks that an error's message has each of the parts.
#[track_caller]
pub fn says(error: &gpu_core::Error, parts: &[&str]) -> Outcome {
    let message = error.to_string();
    for part in parts {
        check!(message.contains(part), "expected {part:?} in the message: {message}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_shows_its_first_index_and_both_values() {
        let Err(Stop::Failed(message)) = same_elements(&[1, 2, 9, 9], &[1, 2, 3, 4]) else {
            panic!("the slices differ");
        };
        let expected = "2 of 4 elements differ, the first at index 2\n\
                        expected [2..4] [3, 4]\n  actual [2..4] [9, 9]\nat ";
        assert!(message.starts_with(expected), "{message}");
        assert!(same_elements(&[1], &[1, 2]).is_err());
    }
}
