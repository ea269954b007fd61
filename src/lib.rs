//! Safe, fast GPU compute and rendering.
