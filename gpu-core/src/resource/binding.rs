//! What a shader variable can be given.

use std::fmt;

use bytemuck::NoUninit;

use super::{Element, Region};

/// What a shader variable is given: part of a buffer, from [`Buffer::binding`] or
/// [`BufferSlice::binding`], or a plain [`value`](Self::value).
///
/// [`Buffer::binding`]: crate::Buffer::binding
/// [`BufferSlice::binding`]: crate::BufferSlice::binding
#[derive(Clone, Copy)]
pub struct Binding<'a>(pub(crate) Resource<'a>);

#[derive(Clone, Copy)]
pub(crate) enum Resource<'a> {
    Buffer(Region<'a>, &'a Element),
    Value(&'a [u8], fn() -> Element),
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
        }
    }
}

impl fmt::Debug for Binding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Binding({})", self.0.kind())
    }
}
