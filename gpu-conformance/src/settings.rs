//! What a run can be told. The runner hands a copy to each worker.

use clap::{Parser, builder::FalseyValueParser, value_parser};
use serde::{Deserialize, Serialize};

/// How to run the cases.
#[derive(Clone, Debug, Parser, Serialize, Deserialize)]
pub struct Settings {
    /// Test only this backend
    #[arg(long, value_name = "NAME", env = "GPU_BACKEND")]
    pub backend: Option<String>,
    /// Use the adapter whose name contains this, instead of the best one
    #[arg(long, value_name = "NAME", env = "GPU_ADAPTER")]
    pub adapter: Option<String>,
    /// Fail if the Khronos validation layer is not listening
    #[arg(long, env = "GPU_REQUIRE_VALIDATION", value_parser = FalseyValueParser::new())]
    pub require_validation: bool,
    /// Leave the validation layer off, which is faster and closer to a user's timing
    #[arg(long, conflicts_with = "require_validation")]
    pub no_validation: bool,
    /// Report a case as hung after this long without progress
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    pub timeout: u64,
    /// The seed of the random cases
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// How many random programs to run, and as many of each other random input
    #[arg(long, value_name = "COUNT", default_value_t = 320, value_parser = value_parser!(u32).range(1..))]
    pub programs: u32,
    /// How many submissions the soak makes
    #[arg(long, value_name = "COUNT", default_value_t = 2000, value_parser = value_parser!(u32).range(1..))]
    pub soak: u32,
    /// Run one case at a time, and add those that need the machine to themselves: they compare times
    /// or fill the device's memory
    #[arg(long)]
    pub exclusive: bool,
}

impl Settings {
    /// The defaults, with what the environment sets.
    pub fn from_env() -> Self {
        Self::parse_from(["gpu-conformance"])
    }

    /// The backends to test, or why there are none.
    pub(crate) fn chosen(&self, backends: crate::Backends) -> Result<Vec<&'static str>, String> {
        let built: Vec<_> = backends.iter().map(|backend| backend.name()).collect();
        let Some(requested) = self.requested_backend() else { return Ok(built) };
        match built.iter().find(|name| name.eq_ignore_ascii_case(requested)) {
            Some(&name) => Ok(vec![name]),
            None => {
                Err(format!("there is no backend '{requested}'; there are: {}", built.join(", ")))
            }
        }
    }

    /// An empty variable counts as unset, as it does for the library.
    pub(crate) fn requested_backend(&self) -> Option<&str> {
        self.backend.as_deref().filter(|name| !name.is_empty())
    }
}
