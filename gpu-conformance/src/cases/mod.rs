//! The cases. A case is a function of a [`Gpu`](crate::gpu::Gpu), named for its module and itself,
//! that its file's `register` lists.

use std::sync::LazyLock;

use crate::case::{Case, Suite};

mod support;

/// Declares a `register` that calls each module's.
macro_rules! modules {
    ($($module:ident),+ $(,)?) => {
        pub(super) fn register(suite: &mut $crate::case::Suite) {
            $($module::register(suite);)+
        }
    };
}

mod adapter;
mod arena;
mod asynchronous;
mod binding;
mod buffer;
mod debug;
mod dispatch;
mod faults;
mod grid;
mod hazard;
mod indirect;
mod interop;
mod layer;
mod lifetime;
mod load;
mod memory_report;
mod pipeline;
mod profiler;
mod query;
mod queue;
mod random;
mod render;
mod replay;
mod shader;
mod texture;
mod threads;
mod wgsl;

modules! {
    adapter,
    arena,
    asynchronous,
    binding,
    buffer,
    debug,
    dispatch,
    faults,
    grid,
    hazard,
    indirect,
    interop,
    layer,
    lifetime,
    load,
    memory_report,
    pipeline,
    profiler,
    query,
    queue,
    random,
    render,
    replay,
    shader,
    texture,
    threads,
    wgsl,
}

/// Every case, in order of name.
pub fn all() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
        let mut suite = Suite::default();
        register(&mut suite);
        suite.cases.sort_by(|a, b| a.name.cmp(&b.name));
        suite.cases
    });
    &CASES
}

pub fn find(name: &str) -> Option<&'static Case> {
    all().binary_search_by(|case| case.name.as_str().cmp(name)).ok().map(|index| &all()[index])
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_cases_share_a_name() {
        for [a, b] in super::all().array_windows() {
            assert_ne!(a.name, b.name);
        }
    }
}
