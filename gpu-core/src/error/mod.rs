//! One error for each rule. The call that breaks a rule returns its error and has no effect.
//!
//! The enums list their variants' names, so that the conformance suite can demand a case for each.

#![allow(missing_docs, reason = "each variant's message documents it and its fields")]

mod binding;
mod buffer;
mod command;
mod device;
mod pipeline;
mod query;
mod render;
mod surface;
mod texture;

use std::{fmt, sync::Arc};

pub use binding::{BindingError, LayoutError};
pub use buffer::BufferError;
pub use command::{CommandError, Skip, SkipReason};
pub use device::DeviceError;
pub use pipeline::{PipelineError, ShaderError};
pub use query::QueryError;
pub use render::{AttachmentError, RenderPassError, RenderPipelineError};
pub use surface::SurfaceError;
pub use texture::{CopyError, TextureError};

/// The result of a call to this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong, by area.
#[derive(Clone, PartialEq, thiserror::Error, strum::VariantNames)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Buffer(#[from] BufferError),
    #[error(transparent)]
    Texture(#[from] TextureError),
    #[error(transparent)]
    Copy(#[from] CopyError),
    #[error(transparent)]
    Shader(#[from] ShaderError),
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    #[error(transparent)]
    Binding(#[from] BindingError),
    #[error(transparent)]
    Command(#[from] CommandError),
    #[error(transparent)]
    RenderPipeline(#[from] RenderPipelineError),
    #[error(transparent)]
    Attachment(#[from] AttachmentError),
    #[error(transparent)]
    RenderPass(#[from] RenderPassError),
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(transparent)]
    Surface(#[from] SurfaceError),
}

/// Prints the message, since `main` and `unwrap` show an error through `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The name that the user gave an object, which may be empty.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Label(Option<Arc<str>>);

impl Label {
    /// The name itself.
    pub fn as_str(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }
}

impl From<&str> for Label {
    fn from(name: &str) -> Self {
        Self((!name.is_empty()).then(|| name.into()))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(name) => write!(f, "'{name}'"),
            None => f.write_str("(unlabelled)"),
        }
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Returns the error unless the rule holds.
macro_rules! ensure {
    ($rule:expr, $error:expr $(,)?) => {
        if !$rule {
            return Err($crate::error::cold(|| $error));
        }
    };
}
pub(crate) use ensure;

/// Builds an error out of line, so that the check round it stays small enough to inline.
#[cold]
#[inline(never)]
pub(crate) fn cold<E: Into<Error>>(error: impl FnOnce() -> E) -> Error {
    error().into()
}

/// Shows items one to a line, indented.
fn lines(items: &[impl fmt::Display]) -> String {
    items.iter().map(|item| format!("\n  {item}")).collect()
}
