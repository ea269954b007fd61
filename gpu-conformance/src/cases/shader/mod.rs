//! Shaders: their source, their guards and their optional features.

mod features;
mod guards;
mod source;

modules! { features, guards, source }
