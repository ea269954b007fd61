//! The size of a dispatch, and how one past the group limit is launched.

use bytemuck::{Pod, Zeroable};

use crate::{CommandError, Label, Result, limits::MAX_GROUPS};

/// A size in one, two or three dimensions. Any integer converts to it, and so does an array or a
/// tuple of them: `n`, `[w, h]`, `(w, h, d)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid(Result<[u32; 3], i128>);

impl Grid {
    #[inline]
    fn new(counts: [i128; 3]) -> Self {
        let invalid = counts.into_iter().find(|&count| u32::try_from(count).is_err());
        Self(invalid.map_or(Ok(counts.map(|count| count as u32)), Err))
    }

    #[inline]
    pub(super) fn counts(self, pipeline: &Label) -> Result<[u32; 3]> {
        self.0.map_err(|count| {
            CommandError::CountOutOfRange { pipeline: pipeline.clone(), count }.into()
        })
    }
}

macro_rules! grid_from {
    ($($int:ty),*) => {$(
        grid_from!(@ $int, x => [x, 1, 1]);
        grid_from!(@ [$int; 1], [x] => [x, 1, 1]);
        grid_from!(@ [$int; 2], [x, y] => [x, y, 1]);
        grid_from!(@ [$int; 3], [x, y, z] => [x, y, z]);
        grid_from!(@ ($int, $int), (x, y) => [x, y, 1]);
        grid_from!(@ ($int, $int, $int), (x, y, z) => [x, y, z]);
    )*};
    (@ $from:ty, $pattern:pat => $counts:expr) => {
        impl From<$from> for Grid {
            #[inline]
            fn from($pattern: $from) -> Self {
                Self::new($counts.map(|count| count as i128))
            }
        }
    };
}

grid_from!(i32, u32, u64, usize);

/// The uniform from which a folded shader rebuilds its ids.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FoldedGrid {
    pub groups: [u32; 3],
    /// 0 if the launch is `groups` itself.
    pub folded: u32,
}

/// A launch of at least as many workgroups as `groups`, and few more, if that has at most
/// 2^32 - 1. `indirect.wgsl` does the same on the GPU.
pub(super) fn fold(groups: [u32; 3]) -> Option<[u32; 3]> {
    let total = groups.into_iter().try_fold(1u32, u32::checked_mul)?;
    let z = total.div_ceil(MAX_GROUPS * MAX_GROUPS);
    let y = total.div_ceil(MAX_GROUPS * z);
    Some([total.div_ceil(y * z), y, z])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folded_launch_covers_its_grid_within_the_limit() {
        for total in [
            1,
            MAX_GROUPS,
            MAX_GROUPS + 1,
            1 << 24,
            MAX_GROUPS * MAX_GROUPS,
            MAX_GROUPS * MAX_GROUPS + 1,
            u32::MAX,
        ] {
            let launch = fold([1, total, 1]).unwrap();
            let launched: u64 = launch.into_iter().map(u64::from).product();
            assert!(launch.iter().all(|&count| count <= MAX_GROUPS), "{launch:?}");
            assert!(launched - u64::from(total) <= u64::from(total) / 30_000, "{launch:?}");
        }
        assert_eq!(fold([1 << 16, 1 << 16, 1]), None);
    }
}
