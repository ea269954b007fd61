//! One feature at a time. Each is used to put a value in each of many places: the words of a buffer,
//! or the pixels of a target.

use super::{Draws, scramble};

/// A place, and its value.
pub type Item = [u32; 2];

#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    QueueWrites,
    EncoderWrites,
    Copies,
    Values,
    DynamicOffsets,
    Immediates,
    Timestamps,
    LargeGrid,
    AsyncReads,
    IndexedDraws,
    IndirectDraws,
    TexturedDraws,
    OcclusionQueries,
    NewTextures,
    NewRenderPipeline,
}

impl Feature {
    pub fn is_drawn(self) -> bool {
        use Feature::*;
        matches!(
            self,
            IndexedDraws
                | IndirectDraws
                | TexturedDraws
                | OcclusionQueries
                | NewTextures
                | NewRenderPipeline
        )
    }
}

/// So many uses of a feature.
pub struct Uses {
    pub feature: Feature,
    pub count: u32,
}

impl Uses {
    pub const WGSL: &str = include_str!("features.wgsl");
    /// Bytes from one item to the next where each is bound by itself.
    pub const SPACING: u32 = 256;
    /// The threads of [`Feature::LargeGrid`] for each item. With over 512 items, they pass the limit.
    pub const STRIDE: u32 = 8192;

    /// Neighbouring items have places that are apart.
    pub fn items(&self) -> Vec<Item> {
        let places = (0..self.count).step_by(2).chain((1..self.count).step_by(2));
        places.map(|place| [place, scramble(place as usize + 1)]).collect()
    }

    /// The items, [`SPACING`](Self::SPACING) bytes apart.
    pub fn spaced_items(&self) -> Vec<[Item; 32]> {
        self.items().into_iter().map(|item| [item; 32]).collect()
    }

    /// The arguments of a draw of each item's vertex.
    pub fn draw_arguments(&self) -> Vec<[u32; 4]> {
        (0..self.count).map(|vertex| [1, 1, vertex, 0]).collect()
    }

    /// The shaders, changed so that no cache has them.
    pub fn unseen_source() -> String {
        let never =
            format!("if item.x == {}u {{ return Point(); }}\n  let at =", fastrand::u32(1 << 16..));
        Self::WGSL.replace("let at =", &never)
    }

    pub(super) fn expected(&self) -> Vec<u32> {
        let mut values: Vec<_> = (1..=self.count as usize).map(scramble).collect();
        if self.feature.is_drawn() {
            values.resize(Draws::SIDE.pow(2) as usize, 0);
        }
        values
    }
}
