//! The ways in which a command can use a resource.

use crate::{BindingType, BufferBindingType, StorageTextureAccess};

/// What a resource is used as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Uniform,
    ReadOnlyStorage,
    Storage,
    WriteOnlyStorage,
    Sampled,
    Indirect,
    Vertices,
    Indices,
    Attachment,
    ReadOnlyAttachment,
}

impl Role {
    #[inline]
    pub fn of(ty: BindingType) -> Self {
        use {BufferBindingType as Buffer, StorageTextureAccess as Access};
        match ty {
            BindingType::Buffer { ty: Buffer::Uniform, .. } => Self::Uniform,
            BindingType::Buffer { ty: Buffer::ReadOnlyStorage, .. }
            | BindingType::StorageTexture { access: Access::ReadOnly, .. } => Self::ReadOnlyStorage,
            BindingType::Buffer { ty: Buffer::Storage, .. }
            | BindingType::StorageTexture { access: Access::ReadWrite, .. } => Self::Storage,
            BindingType::StorageTexture { .. } => Self::WriteOnlyStorage,
            BindingType::Texture { .. } | BindingType::Sampler(_) => Self::Sampled,
        }
    }

    #[inline]
    pub fn is_writable(self) -> bool {
        matches!(self, Self::Storage | Self::WriteOnlyStorage | Self::Attachment)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Uniform => "a uniform",
            Self::ReadOnlyStorage => "read-only storage",
            Self::Storage => "writable storage",
            Self::WriteOnlyStorage => "write-only storage",
            Self::Sampled => "a sampled texture",
            Self::Indirect => "indirect arguments",
            Self::Vertices => "vertices",
            Self::Indices => "indices",
            Self::Attachment => "an attachment",
            Self::ReadOnlyAttachment => "a read-only attachment",
        }
    }
}
