//! What a pipeline tells of its guards.

use std::fmt;

/// A run-time check that a shader was given because it could not be proved safe without.
///
/// It prints as one line, such as `line 9: index clamp: the index must be from 0 to 63, and is only
/// known to be from 0 to 64`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Guard {
    /// What was added.
    pub kind: GuardKind,
    /// The line of the WGSL source, or the number of the SPIR-V instruction, counting from 1.
    pub line: u32,
    /// What could not be proved.
    pub reason: String,
}

/// What a [`Guard`] adds to a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GuardKind {
    /// A 64-bit count of a loop's iterations. It can keep a driver from unrolling the loop.
    LoopCounter,
    /// A 32-bit count of the iterations of a loop whose variable may wrap around.
    WrapCounter,
    /// One test ahead of a strided loop, which skips it if it would never end. The loop itself
    /// stays as written.
    WrapCheck,
    /// An index is limited to the last element.
    IndexClamp,
    /// A shift count is taken modulo the width of its operand.
    ShiftMask,
    /// A written fragment depth is brought within 0 to 1.
    DepthClamp,
}

impl fmt::Display for GuardKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::LoopCounter => "loop counter",
            Self::WrapCounter => "wrap counter",
            Self::WrapCheck => "wrap check",
            Self::IndexClamp => "index clamp",
            Self::ShiftMask => "shift mask",
            Self::DepthClamp => "depth clamp",
        })
    }
}

impl fmt::Display for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}: {}", self.line, self.kind, self.reason)
    }
}
