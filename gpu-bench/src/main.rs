//! Times gpu-dispatch beside its peers.

fn main() {}
