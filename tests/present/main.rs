//! Presents to a real window on each backend, and compares screenshots of it with what was drawn.
//!
//! It starts an X server of its own, so it needs `Xvfb`. A validation-layer message fails it.

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("skipped: this test needs Xvfb");
}

#[cfg(target_os = "linux")]
fn main() -> anyhow::Result<()> {
    x11::run()
}

#[cfg(target_os = "linux")]
mod x11;
