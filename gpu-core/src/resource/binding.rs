//! What a shader variable can be given.

use std::{fmt, sync::Arc};

use bytemuck::NoUninit;

use super::{Element, Region};
use crate::{
    BindingType,
    backend::{SamplerObject, TextureViewObject},
};

/// What a shader variable is given: the `binding()` of a buffer, a slice of one, a texture, a view or
/// a sampler, or a plain [`value`](Self::value).
#[derive(Clone, Copy)]
pub struct Binding<'a>(pub(crate) Resource<'a>);

#[derive(Clone, Copy)]
pub(crate) enum Resource<'a> {
    Buffer(Region<'a>, &'a Element),
    Value(&'a [u8], fn() -> Element),
    View(&'a Arc<TextureViewObject>),
    Sampler(&'a Arc<SamplerObject>),
}

impl<'a> Binding<'a> {
    /// The bindings of a shader that has none.
    pub const NONE: &'static [(&'static str, Binding<'static>)] = &[];

    /// A value for a `var<uniform>` or a `var<immediate>`. It is copied when it is recorded, and
    /// needs no buffer.
    pub fn value<T: NoUninit>(value: &'a T) -> Self {
        Self(Resource::Value(bytemuck::bytes_of(value), Element::of::<T>))
    }
}

impl Resource<'_> {
    /// What this is, for errors.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Buffer(..) => "a buffer",
            Self::Value(..) => "a plain value",
            Self::View(_) => "a texture",
            Self::Sampler(_) => "a sampler",
        }
    }
}

impl BindingType {
    /// What this takes, for errors.
    pub(crate) fn kind(self) -> &'static str {
        match self {
            Self::Buffer { .. } => "a buffer",
            Self::Texture { .. } | Self::StorageTexture { .. } => "a texture",
            Self::Sampler(_) => "a sampler",
        }
    }

    #[inline]
    pub(crate) fn takes_view(self) -> bool {
        matches!(self, Self::Texture { .. } | Self::StorageTexture { .. })
    }
}

impl fmt::Debug for Binding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Binding({})", self.0.kind())
    }
}
