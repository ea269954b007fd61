//! Buffers, textures and samplers, and the groups that bind them.

mod bind_group;
mod binding;
mod buffer;
mod element;
mod footprint;
mod layout;
mod query_set;
mod region;
mod role;
mod sampler;
mod texels;
mod texture;
mod view;

pub use bind_group::BindGroup;
pub(crate) use bind_group::{Entry, Group};
pub use binding::Binding;
pub(crate) use binding::Resource;
pub use buffer::{Buffer, BufferDescriptor, BufferSlice};
pub(crate) use element::{Element, ElementKind};
pub use footprint::COPY_BYTES_PER_ROW_ALIGNMENT;
pub(crate) use footprint::Footprint;
pub use layout::BindGroupLayout;
pub(crate) use layout::{GroupLayout, Owner, check_binding_counts};
pub use query_set::{QUERY_SET_MAX_QUERIES, QuerySet};
pub(crate) use region::Region;
pub(crate) use role::Role;
pub use sampler::{AddressMode, Sampler, SamplerDescriptor};
pub(crate) use texels::Texels;
pub use texels::TextureSlice;
pub use texture::{Texture, TextureDescriptor};
pub use view::{TextureView, TextureViewDescriptor};
