//! Shaders: their source, their guards and their optional features.

mod features;
mod guards;
mod source;
#[cfg(feature = "spirv")]
mod spirv;

#[cfg(feature = "spirv")]
modules! { features, guards, source, spirv }
#[cfg(not(feature = "spirv"))]
modules! { features, guards, source }
