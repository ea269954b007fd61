//! Buffers, and the groups that bind them.

mod bind_group;
mod binding;
mod buffer;
mod element;
mod layout;
mod region;

pub use bind_group::BindGroup;
pub(crate) use bind_group::Group;
pub use binding::Binding;
pub(crate) use binding::Resource;
pub use buffer::{Buffer, BufferDescriptor, BufferSlice};
pub(crate) use element::{Element, ElementKind};
pub use layout::BindGroupLayout;
pub(crate) use layout::{GroupLayout, Owner, check_binding_counts};
pub(crate) use region::Region;
