//! What a dispatch binds.

mod given;
mod group;
mod immediates;

modules!(given, group, immediates);
