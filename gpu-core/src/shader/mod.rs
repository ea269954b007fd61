//! From WGSL to one guarded entry point.

mod aliases;
mod depth_range;
mod entry_point;
mod fold;
mod guard;
#[cfg(test)]
mod interpreter;
mod lengths;
mod mend;
mod misuse;
mod module;
mod operands;
mod reflect;
mod rewrite;
mod shape;
mod source;
#[cfg(feature = "spirv")]
mod spirv;
mod stage_io;
mod structure;
mod tokens;

pub(crate) use entry_point::{EntryPoint, Rewrites};
pub(crate) use guard::skip_stray_writes;
pub use guard::{Guard, GuardKind};
pub(crate) use module::Module;
pub use module::ShaderModule;
pub(crate) use reflect::{Reflection, Variable};
pub(crate) use shape::Shape;
pub(crate) use source::Stack;
pub(crate) use stage_io::{StageIo, Varying};
pub(crate) use structure::own_bytes;
