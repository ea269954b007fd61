//! The formats that a render pipeline draws to, which a pass's attachments must have too.

use std::fmt;

use smallvec::SmallVec;

use crate::{
    AttachmentError, Device, Label, Result, TextureFormat, TextureUsages, error::ensure,
    format::check_sample_count,
};

#[derive(PartialEq)]
pub(crate) struct Targets {
    /// The last is not a gap.
    pub colors: SmallVec<[Option<TextureFormat>; 4]>,
    depth_stencil: Option<TextureFormat>,
    samples: u32,
}

impl Targets {
    /// Checks the targets of the pipeline or the pass `label`.
    pub fn new(
        device: &Device,
        label: &Label,
        colors: impl ExactSizeIterator<Item = Option<TextureFormat>>,
        depth_stencil: Option<TextureFormat>,
        samples: u32,
    ) -> Result<Self> {
        let (object, limits) = (|| label.clone(), device.limits());
        let (count, limit) = (colors.len(), limits.max_color_attachments);
        ensure!(
            count <= limit as usize,
            AttachmentError::TooManyColors { object: object(), count, limit }
        );
        let mut colors: SmallVec<_> = colors.collect();
        colors.truncate(colors.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        ensure!(
            !colors.is_empty() || depth_stencil.is_some(),
            AttachmentError::NoAttachments { object: object() }
        );

        let mut bytes = 0u32;
        for &format in colors.iter().flatten() {
            let abilities = device.check_format(label, format)?;
            let cost = (format.target_pixel_byte_cost().zip(format.target_component_alignment()))
                .filter(|_| abilities.usages.contains(TextureUsages::RENDER_ATTACHMENT));
            let (cost, alignment) = cost
                .ok_or_else(|| AttachmentError::NotColorRenderable { object: object(), format })?;
            bytes = bytes.next_multiple_of(alignment) + cost;
            check_sample_count(label, format, abilities, samples)?;
        }
        let limit = limits.max_color_attachment_bytes_per_sample;
        ensure!(bytes <= limit, AttachmentError::BytesPerSample { object: object(), bytes, limit });
        if let Some(format) = depth_stencil {
            let abilities = device.check_format(label, format)?;
            ensure!(
                format.is_depth_stencil_format(),
                AttachmentError::NotDepthStencil { object: object(), format }
            );
            check_sample_count(label, format, abilities, samples)?;
        }
        Ok(Self { colors, depth_stencil, samples })
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { colors, depth_stencil, samples } = self;
        write!(f, "colours {colors:?} and depth {depth_stencil:?} with {samples} samples")
    }
}
