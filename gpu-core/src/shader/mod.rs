//! From WGSL to one guarded entry point.

mod entry_point;
mod module;
mod reflect;
mod shape;

pub(crate) use entry_point::{EntryPoint, Rewrites};
pub(crate) use module::Module;
pub use module::ShaderModule;
pub(crate) use reflect::{Reflection, Variable};
pub(crate) use shape::Shape;
