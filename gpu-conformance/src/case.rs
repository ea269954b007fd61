//! Cases, and how a file registers its own.

use crate::{check::Outcome, gpu::Gpu};

type Body = dyn Fn(&Gpu) -> Outcome + Send + Sync;

/// One behaviour, with a path-like name whose first part is its area.
pub struct Case {
    pub name: String,
    pub body: Box<Body>,
    /// The error variant that it proves, as its enum's name and its own in snake case.
    pub rule: Option<(&'static str, &'static str)>,
    /// If set, it runs in a process of its own, with these variables.
    pub environment: Option<Vec<(&'static str, &'static str)>>,
}

impl Case {
    /// Gives the case a process of its own, which must then exit cleanly.
    pub fn alone(&mut self) -> &mut Self {
        self.environment.get_or_insert_default();
        self
    }

    /// Sets a variable in the case's own process.
    pub fn env(&mut self, name: &'static str, value: &'static str) -> &mut Self {
        self.environment.get_or_insert_default().push((name, value));
        self
    }
}

#[derive(Default)]
pub struct Suite {
    pub cases: Vec<Case>,
}

impl Suite {
    /// Adds a case under any name. [`case!`] names one after its function.
    pub fn add(
        &mut self,
        name: impl Into<String>,
        body: impl Fn(&Gpu) -> Outcome + Send + Sync + 'static,
    ) -> &mut Case {
        let (name, body) = (name.into(), Box::new(body));
        self.cases.push_mut(Case { name, body, rule: None, environment: None })
    }
}

/// `buffer/copy/whole`, for the function `whole` in the module `cases::buffer::copy`.
pub fn path(module: &str, function: &str) -> String {
    let (_, below) = module.split_once("::cases::").expect("cases are modules under `cases`");
    format!("{}/{function}", below.replace("::", "/"))
}

/// Adds a `fn(&Gpu) -> Outcome`, named for its module and itself, and returns the [`Case`].
macro_rules! case {
    ($suite:ident: $function:ident) => {
        $suite.add($crate::case::path(module_path!(), stringify!($function)), $function)
    };
}
pub(crate) use case;

/// [`case!`] for each function.
macro_rules! cases {
    ($suite:ident: $($function:ident),+ $(,)?) => {
        $($crate::case::case!($suite: $function);)+
    };
}
pub(crate) use cases;
