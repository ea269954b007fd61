//! Runs cases in worker processes. A worker runs one case at a time, so each message of the
//! validation layer belongs to a known case, and a hang or a crash costs only that case.

mod command;
mod libtest;
mod process;
mod report;
mod worker;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub use command::command;
pub use libtest::test;
use process::Process;
pub(crate) use worker::report_progress;
pub use worker::serve_if_worker;

use crate::{Settings, cases, known::DRIVER_FAULTS};

/// The name under which closing the workers' shared devices is reported. That is when the validation
/// layer lists leaked objects.
const TEARDOWN: &str = "teardown/shared_devices";

/// How a case ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "verdict", content = "reason")]
pub enum Verdict {
    /// It passed.
    Passed,
    /// It failed, hung or crashed, as described.
    Failed(String),
    /// It does not apply, for this reason.
    Skipped(String),
}

/// The adapter under test.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Subject {
    adapter: String,
    driver: String,
}

/// A line from a worker. The runner's lines are case names.
#[derive(Serialize, Deserialize)]
enum Reply {
    Ready(Subject),
    Progress,
    Done(Verdict),
}

/// Runs cases on one backend, from any number of threads. Its program must begin with
/// [`serve_if_worker`].
pub struct Runner {
    settings: Settings,
    subject: Subject,
    idle: Mutex<Vec<Process>>,
}

impl Runner {
    /// Opens the backend's adapter, or says why it cannot.
    pub fn start(backend: &str, settings: &Settings) -> Result<Self, String> {
        let mut settings = Settings { backend: Some(backend.into()), ..settings.clone() };
        let (process, subject) = Process::start(&settings, &[])?;
        settings.adapter = Some(subject.adapter.clone());
        Ok(Self { settings, subject, idle: Mutex::new(vec![process]) })
    }

    /// The name of the adapter under test.
    pub fn adapter(&self) -> &str {
        &self.subject.adapter
    }

    /// Runs the case with this name.
    ///
    /// # Panics
    ///
    /// If there is no such case.
    pub fn run(&self, name: &str) -> Verdict {
        let verdict = self.attempt(name).unwrap_or_else(Verdict::Failed);
        let Subject { adapter, driver } = &self.subject;
        let known = DRIVER_FAULTS.iter().find(|fault| {
            fault.case == name
                && adapter.contains(fault.adapter)
                && driver.contains(fault.driver)
                && fault.backend.is_none_or(|it| Some(it) == self.settings.backend.as_deref())
        });
        match (verdict, known) {
            (Verdict::Failed(_), Some(fault)) => {
                Verdict::Skipped(format!("known driver fault: {}", fault.evidence))
            }
            (Verdict::Passed, Some(_)) => {
                Verdict::Failed("it passed, so this driver's known fault is out of date".into())
            }
            (verdict, _) => verdict,
        }
    }

    /// A worker is dropped after a failure, since its device may be in any state.
    fn attempt(&self, name: &str) -> Result<Verdict, String> {
        let case = cases::find(name).expect("the name of a case");
        let shared = case.environment.is_none().then(|| self.idle.lock().pop()).flatten();
        let mut process = match shared {
            Some(process) => process,
            None => Process::start(&self.settings, case.environment.as_deref().unwrap_or(&[]))?.0,
        };
        let verdict = process.run(name)?;
        match case.environment {
            Some(_) => process.close()?,
            None => self.idle.lock().push(process),
        }
        Ok(verdict)
    }

    /// Ends the workers, and says whether their devices closed cleanly.
    pub fn finish(&self) -> Verdict {
        let closed = self.idle.lock().drain(..).try_for_each(Process::close);
        closed.map_or_else(Verdict::Failed, |()| Verdict::Passed)
    }
}
