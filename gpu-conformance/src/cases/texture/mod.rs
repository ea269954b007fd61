//! Textures, views and samplers, outside render passes.

mod binding;
mod compressed;
mod copy;
mod copy_rules;
mod create;
mod format;
mod sampler;
mod storage;
mod view;

modules!(binding, compressed, copy, copy_rules, create, format, sampler, storage, view);
