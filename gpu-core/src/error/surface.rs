use strum::{IntoStaticStr, VariantNames};

use crate::{PresentMode, TextureFormat};

/// Errors in presenting to a window, which needs the cargo feature `present`.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum SurfaceError {
    #[error("{adapter} cannot present to this window: {reason}")]
    Unavailable { adapter: String, reason: String },
    #[error("the window cannot show {format:?}; it can show {offered:?}")]
    Format { format: TextureFormat, offered: Vec<TextureFormat> },
    #[error("the window cannot present by {mode:?}; it can by {offered:?}")]
    PresentMode { mode: PresentMode, offered: Vec<PresentMode> },
}
