//! Shader modules, compute pipelines and their layouts.

mod create;
mod layout;
mod overrides;

modules!(create, layout, overrides);
