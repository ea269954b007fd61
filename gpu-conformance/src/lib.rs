//! The conformance suite for gpu-dispatch backends.
