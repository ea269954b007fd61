//! Textures and their parts, as plain data.

use std::ops::Range;

use crate::{Extent3d, Origin3d, TextureDimension, TextureFormat};

/// The texels that a texture has.
#[derive(Clone, Copy, Debug)]
pub struct TextureShape {
    /// The size of mip level 0.
    pub size: Extent3d,
    /// The number of mip levels.
    pub mip_level_count: u32,
    /// 1 or 4.
    pub sample_count: u32,
    /// Whether the third axis is depth or layers.
    pub dimension: TextureDimension,
    /// The format.
    pub format: TextureFormat,
}

impl TextureShape {
    /// The number of array layers, which is 1 for a 3D texture.
    pub fn layer_count(&self) -> u32 {
        match self.dimension {
            TextureDimension::D2 => self.size.depth_or_array_layers,
            TextureDimension::D1 | TextureDimension::D3 => 1,
        }
    }

    /// The size of a mip level as shaders see it.
    pub(crate) fn level_size(&self, level: u32) -> Extent3d {
        self.size.mip_level_size(level, self.dimension)
    }

    /// The size of a mip level as copies see it, in whole blocks.
    pub fn physical_size(&self, level: u32) -> Extent3d {
        self.level_size(level).physical_size(self.format)
    }

    /// The bytes of all its texels.
    pub(crate) fn bytes(&self) -> u64 {
        let level = |level| self.format.theoretical_memory_footprint(self.level_size(level));
        (0..self.mip_level_count).map(level).sum::<u64>() * u64::from(self.sample_count)
    }

    /// Every subresource.
    pub fn subresources(&self) -> Subresources {
        Subresources {
            aspects: Aspects::of(self.format),
            levels: 0..self.mip_level_count,
            layers: 0..self.layer_count(),
        }
    }
}

bitflags::bitflags! {
    /// The planes of a format.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Aspects: u8 {
        /// Colour.
        const COLOR = 1;
        /// Depth.
        const DEPTH = 1 << 1;
        /// Stencil.
        const STENCIL = 1 << 2;
    }
}

/// Whole images of a texture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subresources {
    /// Their aspects.
    pub aspects: Aspects,
    /// Their mip levels.
    pub levels: Range<u32>,
    /// Their array layers.
    pub layers: Range<u32>,
}

impl Subresources {
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let overlap = |a: &Range<u32>, b: &Range<u32>| a.start < b.end && b.start < a.end;
        self.aspects.intersects(other.aspects)
            && overlap(&self.levels, &other.levels)
            && overlap(&self.layers, &other.layers)
    }

    /// Their numbers, in a texture of `layer_count` layers that is numbered level by level. Aspects
    /// share a number, since they can share memory.
    #[inline]
    pub(crate) fn ranges(&self, layer_count: u32) -> impl Iterator<Item = Range<u64>> + use<> {
        let Self { levels, layers, .. } = self.clone();
        let at = move |level, layer| u64::from(level) * u64::from(layer_count) + u64::from(layer);
        let step = if layers == (0..layer_count) { levels.end - levels.start } else { 1 };
        (levels.step_by(step as usize))
            .map(move |level| at(level, layers.start)..at(level + step - 1, layers.end))
    }
}

/// A box of whole blocks in one mip level. It may reach past the level's size to a block's edge.
#[derive(Clone, Copy, Debug)]
pub struct TexelBox {
    /// The mip level.
    pub mip_level: u32,
    /// The first texel; `z` is a layer, or a depth in a 3D texture.
    pub origin: Origin3d,
    /// The number of texels on each axis.
    pub size: Extent3d,
    /// One aspect for a copy to or from a buffer, and all for one between textures.
    pub aspects: Aspects,
}

impl TexelBox {
    /// The images that it touches.
    pub fn subresources(&self, shape: &TextureShape) -> Subresources {
        let layers = match shape.dimension {
            TextureDimension::D3 => 0..1,
            _ => self.origin.z..self.origin.z + self.size.depth_or_array_layers,
        };
        Subresources { aspects: self.aspects, levels: self.mip_level..self.mip_level + 1, layers }
    }

    /// Its size without what lies past the level's edge.
    pub fn size_within(&self, shape: &TextureShape) -> Extent3d {
        let level = shape.level_size(self.mip_level);
        Extent3d {
            width: self.size.width.min(level.width - self.origin.x),
            height: self.size.height.min(level.height - self.origin.y),
            ..self.size
        }
    }

    /// Bytes in a block, for an aspect that can be copied to or from a buffer.
    pub fn block_size(&self, format: TextureFormat) -> Option<u32> {
        format.block_copy_size(Some(self.aspects.selector(format)))
    }
}

impl Aspects {
    /// The name for these aspects of `format`.
    pub fn selector(self, format: TextureFormat) -> crate::TextureAspect {
        match self {
            _ if self == Self::of(format) => crate::TextureAspect::All,
            Self::DEPTH => crate::TextureAspect::DepthOnly,
            _ => crate::TextureAspect::StencilOnly,
        }
    }
}

/// How rows of blocks are spaced in linear memory.
#[derive(Clone, Copy, Debug)]
pub struct Pitch {
    /// Bytes from one row to the next. In a command it is a multiple of 256.
    pub bytes_per_row: u32,
    /// Rows from one layer to the next.
    pub rows_per_image: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_number_exactly_the_subresources() {
        let spans = |count| (0..count).flat_map(move |a| (a + 1..=count).map(move |b| a..b));
        for (levels, layers) in spans(4).flat_map(|a| spans(3).map(move |b| (a.clone(), b))) {
            let expected: Vec<_> = (levels.clone())
                .flat_map(|level| layers.clone().map(move |layer| u64::from(level * 3 + layer)))
                .collect();
            let subresources = Subresources { aspects: Aspects::COLOR, levels, layers };
            assert_eq!(subresources.ranges(3).flatten().collect::<Vec<_>>(), expected);
        }
    }
}
