//! Boxes of texels, and the rules for copying them.

use std::sync::Arc;

use super::{Footprint, texture::extent, view::check_usage};
use crate::{
    CopyError, Extent3d, Label, Origin3d, Queue, QueueKind, Result, TexelCopyBufferLayout, Texture,
    TextureAspect, TextureError, TextureFormat, TextureUsages,
    backend::{Aspects, Pitch, TexelBox, TextureObject},
    error::ensure,
};

/// Texels of a [`Texture`] to copy, write or read. A `&Texture` converts to all layers of its first
/// mip level. The call that uses the slice checks it.
#[derive(Clone, Copy, Debug)]
pub struct TextureSlice<'a> {
    /// The texture.
    pub texture: &'a Texture,
    /// The mip level.
    pub mip_level: u32,
    /// The first texel; `z` is a layer, or a depth in a 3D texture.
    pub origin: Origin3d,
    /// With `None`, the rest of the level.
    pub size: Option<Extent3d>,
    /// Depth or stencil alone, for a format that has both.
    pub aspect: TextureAspect,
}

impl<'a> From<&'a Texture> for TextureSlice<'a> {
    fn from(texture: &'a Texture) -> Self {
        Self {
            texture,
            mip_level: 0,
            origin: Origin3d::ZERO,
            size: None,
            aspect: TextureAspect::All,
        }
    }
}

impl<'a> TextureSlice<'a> {
    /// A box in the same mip level, with layers or depth on the third axis.
    #[must_use]
    pub fn region(self, [x, y, z]: [u32; 3], size: [u32; 3]) -> Self {
        Self { origin: Origin3d { x, y, z }, size: Some(extent(size)), ..self }
    }

    /// One aspect of the same texels.
    #[must_use]
    pub fn aspect(self, aspect: TextureAspect) -> Self {
        Self { aspect, ..self }
    }

    /// Checks one side of any copy on `queue`.
    pub(crate) fn check(self, queue: &Queue, needed: TextureUsages) -> Result<Texels<'a>> {
        let Self { mip_level, origin, .. } = self;
        let object = self.texture.object();
        let TextureObject { label, shape, .. } = &**object;
        let (texture, format) = (|| label.clone(), shape.format);
        queue.device.driver().id.owns(object.device, "texture", label)?;
        check_usage(label, object.usages, needed)?;
        let (aspects, _) = Aspects::select(label, format, self.aspect)?;
        let (levels, count) = (mip_level..mip_level.saturating_add(1), shape.mip_level_count);
        ensure!(
            mip_level < count,
            TextureError::MipLevelRange { texture: texture(), levels, count }
        );

        let level = shape.physical_size(mip_level);
        let room = [
            level.width.checked_sub(origin.x),
            level.height.checked_sub(origin.y),
            level.depth_or_array_layers.checked_sub(origin.z),
        ];
        let size = self.size.unwrap_or(extent(room.map(Option::unwrap_or_default)));
        let axes = [size.width, size.height, size.depth_or_array_layers];
        ensure!(
            axes.into_iter().zip(room).all(|(axis, room)| Some(axis) <= room),
            CopyError::OutOfBounds { texture: texture(), origin, size, extent: level }
        );
        let block = format.block_dimensions();
        ensure!(
            [
                (origin.x, block.0),
                (size.width, block.0),
                (origin.y, block.1),
                (size.height, block.1)
            ]
            .into_iter()
            .all(|(texels, block)| texels.is_multiple_of(block)),
            CopyError::PartialBlocks { texture: texture(), origin, size, block }
        );
        let is_color = aspects == Aspects::COLOR;
        ensure!(
            (is_color && shape.sample_count == 1)
                || (size.width, size.height) == (level.width, level.height),
            CopyError::PartialLayer { texture: texture(), size, extent: level }
        );
        ensure!(
            is_color || queue.kind() == QueueKind::Main,
            CopyError::DepthOnComputeQueue { texture: texture() }
        );
        Ok(Texels { texture: object, area: TexelBox { mip_level, origin, size, aspects } })
    }

    /// Checks the texture's side of a copy to or from linear memory.
    pub(crate) fn check_linear(self, queue: &Queue, needed: TextureUsages) -> Result<Texels<'a>> {
        let texels = self.check(queue, needed)?;
        let (texture, shape) = (texels.label(), &texels.texture.shape);
        let (format, aspect) = (shape.format, self.aspect);
        ensure!(shape.sample_count == 1, CopyError::Multisampled { texture });
        // A float depth from memory could be outside 0 to 1.
        let writes = needed == TextureUsages::COPY_DST;
        let is_float_depth =
            format.aspect_specific_format(aspect) == Some(TextureFormat::Depth32Float);
        let direction = if writes { "from" } else { "to" };
        ensure!(
            texels.area.block_size(format).is_some() && !(writes && is_float_depth),
            CopyError::AspectNotCopyable { texture, format, aspect, direction }
        );
        Ok(texels)
    }
}

/// A checked box of a texture.
#[derive(Clone, Copy)]
pub(crate) struct Texels<'a> {
    pub texture: &'a Arc<TextureObject>,
    pub area: TexelBox,
}

impl<'a> Texels<'a> {
    /// All of a colour texture's mip level.
    pub fn level(texture: &'a Arc<TextureObject>, mip_level: u32) -> Self {
        let (origin, size) = (Origin3d::ZERO, texture.shape.physical_size(mip_level));
        Self { texture, area: TexelBox { mip_level, origin, size, aspects: Aspects::COLOR } }
    }

    pub fn label(&self) -> Label {
        self.texture.label.clone()
    }

    pub fn is_empty(&self) -> bool {
        let size = self.area.size;
        [size.width, size.height, size.depth_or_array_layers].contains(&0)
    }

    pub fn block_size(&self) -> u32 {
        self.area.block_size(self.texture.shape.format).expect("the aspect can be copied")
    }

    pub fn footprint(&self) -> Footprint {
        let (size, (width, height)) =
            (self.area.size, self.texture.shape.format.block_dimensions());
        Footprint {
            row_bytes: size.width / width * self.block_size(),
            rows: size.height / height,
            images: size.depth_or_array_layers,
        }
    }

    /// Checks that `layout` holds these texels within `size` bytes, and returns its spacing.
    pub fn check_layout(&self, layout: TexelCopyBufferLayout, size: u64) -> Result<Pitch> {
        let footprint @ Footprint { row_bytes, rows, images } = self.footprint();
        let texture = self.label();
        for (field, value, needed) in [
            ("bytes_per_row", layout.bytes_per_row, rows > 1 || images > 1),
            ("rows_per_image", layout.rows_per_image, images > 1),
        ] {
            ensure!(
                value.is_some() || !needed,
                CopyError::LayoutIncomplete { texture, size: self.area.size, field }
            );
        }
        let bytes = layout.bytes_per_row.unwrap_or(footprint.padded().bytes_per_row);
        // Vulkan counts whole texels, of which a byte of stencil may be a fifth.
        let has_stencil = self.texture.shape.format.has_stencil_aspect();
        let limit = u32::MAX >> if has_stencil { 4 } else { 1 };
        ensure!(
            (row_bytes..=limit).contains(&bytes),
            CopyError::BytesPerRow { texture, bytes, needed: row_bytes, limit }
        );
        let given = layout.rows_per_image.unwrap_or(rows);
        ensure!(given >= rows, CopyError::RowsPerImage { texture, rows: given, needed: rows });

        let pitch =
            Pitch { bytes_per_row: bytes, rows_per_image: if images > 1 { given } else { rows } };
        let needed = layout.offset.saturating_add(footprint.span(pitch));
        ensure!(needed <= size, CopyError::DataTooSmall { texture, size, needed });
        Ok(pitch)
    }

    /// Splits the box into runs of whole layers, or else of whole rows, that each
    /// take at most `bytes` with padded rows. A layer of depth or stencil is never split.
    pub fn pieces(self, bytes: u64) -> impl ExactSizeIterator<Item = Self> + Send {
        let footprint = self.footprint();
        let (rows, images) =
            if self.is_empty() { (1, 0) } else { (footprint.rows, footprint.images) };
        let fitting = (bytes / u64::from(footprint.padded().bytes_per_row.max(1))).max(1) as u32;
        let rows_each = if self.area.aspects == Aspects::COLOR { fitting.min(rows) } else { rows };
        let (images_each, bands) = ((fitting / rows).max(1), rows.div_ceil(rows_each));
        let height_each = rows_each * self.texture.shape.format.block_dimensions().1;
        (0..bands * images.div_ceil(images_each)).map(move |index| {
            let (y, z) = (index % bands * height_each, index / bands * images_each);
            let mut area = self.area;
            (area.origin.y, area.origin.z) = (area.origin.y + y, area.origin.z + z);
            area.size.height = height_each.min(area.size.height - y);
            area.size.depth_or_array_layers = images_each.min(images - z);
            Self { area, ..self }
        })
    }

    /// The byte at which one of the [`pieces`](Self::pieces) starts, where the whole has `pitch`.
    pub fn offset_of(&self, piece: &Self, pitch: Pitch) -> usize {
        let (whole, piece) = (self.area.origin, piece.area.origin);
        let row = (piece.y - whole.y) / self.texture.shape.format.block_dimensions().1;
        pitch.offset(piece.z - whole.z, row) as usize
    }
}
