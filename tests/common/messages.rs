//! Keeps what is logged, which is how the validation layer speaks.

use parking_lot::Mutex;

pub struct Messages(pub Mutex<Vec<String>>);

pub static MESSAGES: Messages = Messages(Mutex::new(Vec::new()));

impl log::Log for Messages {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().push(record.args().to_string());
    }

    fn flush(&self) {}
}
