//! Collects what must not go unnoticed while a case runs: logged warnings, which is how the
//! validation layer's messages arrive, and panics on any thread.

use std::mem;

use parking_lot::Mutex;

use crate::{
    check::{Outcome, Stop},
    known::HARMLESS_MESSAGES,
};

/// The layer ignores shaders' accesses, and falls silent after ten messages, unless told otherwise.
pub const LAYER_SETTINGS: [(&str, &str); 3] = [
    ("VK_LAYER_VALIDATE_SYNC", "1"),
    ("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1"),
    ("VK_LAYER_DUPLICATE_MESSAGE_LIMIT", "0"),
];

static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Listener;

impl log::Log for Listener {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() <= log::Level::Warn
    }

    fn log(&self, record: &log::Record) {
        let message = format!("{}: {}", record.target(), record.args());
        if !HARMLESS_MESSAGES.iter().any(|part| message.contains(part)) {
            MESSAGES.lock().push(message);
        }
    }

    fn flush(&self) {}
}

pub fn listen() {
    log::set_logger(&Listener).expect("the suite must be the only logger of its program");
    log::set_max_level(log::LevelFilter::Warn);
    std::panic::set_hook(Box::new(|panic| {
        // Also for the runner, in case the process does not get to report.
        eprintln!("{panic}");
        MESSAGES.lock().push(panic.to_string());
    }));
}

/// The messages since the last call. A case takes those that it provokes on purpose.
pub fn take() -> Vec<String> {
    mem::take(&mut MESSAGES.lock())
}

/// Forgets the messages so far that contain `part`.
pub fn excuse(part: &str) {
    MESSAGES.lock().retain(|message| !message.contains(part));
}

/// Turns `outcome` into a failure if there have been messages.
pub fn judge<T>(outcome: Outcome<T>) -> Outcome<T> {
    let messages = take();
    let Some(first) = messages.first() else { return outcome };
    let heard = format!("{} logged, the first being:\n{first}", messages.len());
    Err(Stop::Failed(match outcome {
        Err(Stop::Failed(reason)) => format!("{reason}\nand {heard}"),
        _ => heard,
    }))
}

/// Stops listening for the rest of the process, which a case must then have to itself.
pub fn mute() {
    log::set_max_level(log::LevelFilter::Off);
}
