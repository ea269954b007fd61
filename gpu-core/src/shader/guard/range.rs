//! Integer types, ranges of their values, and what each operation makes of them.

use naga::{Scalar, ScalarKind};

/// An integer type. `bool` counts as one of a single bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Int {
    pub signed: bool,
    pub bits: u32,
}

impl Int {
    pub const BOOL: Self = Self { signed: false, bits: 1 };
    pub const U32: Self = Self { signed: false, bits: 32 };

    pub fn of(scalar: Scalar) -> Option<Self> {
        let bits = u32::from(scalar.width) * 8;
        match scalar.kind {
            ScalarKind::Sint => Some(Self { signed: true, bits }),
            ScalarKind::Uint => Some(Self { signed: false, bits }),
            ScalarKind::Bool => Some(Self::BOOL),
            _ => None,
        }
    }

    /// How many values the type has.
    pub fn count(self) -> i128 {
        1 << self.bits
    }

    pub fn min(self) -> i128 {
        if self.signed { -(self.count() >> 1) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + self.count() - 1
    }

    pub fn all(self) -> Range {
        Range::new(self.min(), self.max())
    }

    /// The value of this type with the same low bits.
    pub fn wrap(self, value: i128) -> i128 {
        (value.wrapping_sub(self.min()) & (self.count() - 1)) + self.min()
    }
}

/// The multiples of `2^zeros` from `lo` to `hi`. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Range {
    pub lo: i128,
    pub hi: i128,
    pub zeros: u32,
}

impl Range {
    const MAX_ZEROS: u32 = 64;

    pub fn new(lo: i128, hi: i128) -> Self {
        let zeros = if lo == hi { lo.trailing_zeros().min(Self::MAX_ZEROS) } else { 0 };
        Self { lo, hi, zeros }
    }

    pub fn exactly(value: i128) -> Self {
        Self::new(value, value)
    }

    pub fn single(self) -> Option<i128> {
        (self.lo == self.hi).then_some(self.lo)
    }

    pub fn contains(self, value: i128) -> bool {
        (self.lo..=self.hi).contains(&value)
    }

    /// Whether `self` lies between the ends of `outer`.
    pub fn within(self, outer: Self) -> bool {
        outer.lo <= self.lo && self.hi <= outer.hi
    }

    /// The values in either range, and some more.
    pub fn hull(self, other: Self) -> Self {
        Self {
            lo: self.lo.min(other.lo),
            hi: self.hi.max(other.hi),
            zeros: self.zeros.min(other.zeros),
        }
    }

    /// The values in both ranges, if there are any.
    pub fn meet(self, other: Self) -> Option<Self> {
        let zeros = self.zeros.max(other.zeros);
        let low_bits = (1 << zeros) - 1;
        let lo = (self.lo.max(other.lo) + low_bits) & !low_bits;
        let hi = self.hi.min(other.hi) & !low_bits;
        (lo <= hi).then(|| if lo == hi { Self::exactly(lo) } else { Self { lo, hi, zeros } })
    }

    /// Only the multiples of `2^zeros`, which the caller knows all values to be.
    fn aligned(self, zeros: u32) -> Self {
        self.meet(Self { zeros: zeros.min(Self::MAX_ZEROS), ..self }).unwrap_or(self)
    }

    /// The values after wrapping around into `int`.
    pub fn wrapped(self, int: Int) -> Self {
        let lo = int.wrap(self.lo);
        let hi = lo + (self.hi - self.lo);
        let range = if hi <= int.max() { Range::new(lo, hi) } else { int.all() };
        range.aligned(self.zeros.min(int.bits))
    }

    /// The range of a function that is monotonic in each argument.
    fn corners(self, other: Self, f: impl Fn(i128, i128) -> i128) -> Self {
        let [a, b] = [self.lo, self.hi].map(|x| (f(x, other.lo), f(x, other.hi)));
        Self::new(a.0.min(a.1).min(b.0).min(b.1), a.0.max(a.1).max(b.0).max(b.1))
    }

    fn magnitude(self) -> i128 {
        self.lo.abs().max(self.hi.abs())
    }
}

/// An operation on two integers, with WGSL's meaning: sums wrap, a shift count is taken modulo the
/// width, and a divisor of zero acts as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Min,
    Max,
    Less,
    Equal,
}

impl Op {
    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | Min | Max | Equal)
    }

    /// The result, of type `int`, for two values.
    pub fn apply(self, int: Int, a: i128, b: i128) -> i128 {
        let divisor = if b == 0 { 1 } else { b };
        let count = b & i128::from(int.bits - 1);
        int.wrap(match self {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a.wrapping_mul(b),
            Op::Div => a / divisor,
            Op::Rem => a % divisor,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a << count,
            Op::Shr => a >> count,
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::Less => (a < b).into(),
            Op::Equal => (a == b).into(),
        })
    }

    /// The results, of type `int`, for any values of two ranges.
    pub fn range(self, int: Int, a: Range, b: Range) -> Range {
        match (a.single(), b.single()) {
            (Some(a), Some(b)) => Range::exactly(self.apply(int, a, b)),
            _ => self.unwrapped(int, a, b).wrapped(int),
        }
    }

    /// The results before they wrap around.
    pub fn unwrapped(self, int: Int, a: Range, b: Range) -> Range {
        let shared_zeros = a.zeros.min(b.zeros);
        let natural = a.lo >= 0 && b.lo >= 0;
        let ones = || (1 << (128 - a.hi.max(b.hi).leading_zeros())) - 1;
        let counts = || {
            let valid = Range::new(0, (int.bits - 1).into());
            if b.within(valid) { b } else { valid }
        };
        match self {
            Op::Add => Range::new(a.lo + b.lo, a.hi + b.hi).aligned(shared_zeros),
            Op::Sub => Range::new(a.lo - b.hi, a.hi - b.lo).aligned(shared_zeros),
            Op::Mul => {
                // Beyond this the product wraps in any type, and might in `i128`.
                const HUGE: i128 = 1 << 100;
                let product = if a.magnitude().saturating_mul(b.magnitude()) < HUGE {
                    a.corners(b, |a, b| a * b)
                } else {
                    Range::new(-HUGE, HUGE)
                };
                product.aligned(a.zeros + b.zeros)
            }
            Op::Shl => {
                let factors = Range::new(1 << counts().lo, 1 << counts().hi);
                Op::Mul.unwrapped(int, a, factors.aligned(counts().lo as u32))
            }
            Op::Shr => a.corners(counts(), |a, count| a >> count),
            Op::Div if b.lo >= 0 => a.corners(b, |a, b| a / b.max(1)),
            Op::Div => Range::new(-a.magnitude(), a.magnitude()),
            Op::Rem if natural && a.hi < b.lo => a,
            Op::Rem => {
                let largest = b.magnitude().max(1) - 1;
                Range::new(a.lo.clamp(-largest, 0), a.hi.clamp(0, largest)).aligned(shared_zeros)
            }
            Op::And => {
                let ceiling = [a, b].iter().filter(|side| side.lo >= 0).map(|side| side.hi).min();
                ceiling.map_or(int.all(), |hi| Range::new(0, hi)).aligned(a.zeros.max(b.zeros))
            }
            Op::Or if natural => {
                Range::new(a.lo.max(b.lo), (a.hi + b.hi).min(ones())).aligned(shared_zeros)
            }
            Op::Xor if natural => Range::new(0, (a.hi + b.hi).min(ones())).aligned(shared_zeros),
            Op::Or | Op::Xor => int.all(),
            Op::Min => a.corners(b, i128::min).aligned(shared_zeros),
            Op::Max => a.corners(b, i128::max).aligned(shared_zeros),
            Op::Less => Range::new((a.hi < b.lo).into(), (a.lo < b.hi).into()),
            Op::Equal => Range::new(0, a.meet(b).is_some().into()),
        }
    }
}
