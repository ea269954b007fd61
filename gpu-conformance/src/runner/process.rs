//! The runner's end of a worker.

use std::{
    io::{self, BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use super::{
    Reply, Subject, Verdict,
    worker::{REPLY_MARK, SETTINGS_VARIABLE},
};
use crate::{Settings, messages::LAYER_SETTINGS};

pub(super) struct Process {
    child: Child,
    /// Its standard output and error together, in order.
    lines: Receiver<String>,
    timeout: Duration,
}

impl Process {
    pub fn start(
        settings: &Settings,
        environment: &[(&str, &str)],
    ) -> Result<(Self, Subject), String> {
        let mut process = Self::spawn(settings, environment)
            .map_err(|error| format!("cannot start a worker: {error}"))?;
        match process.reply()? {
            Reply::Ready(subject) => Ok((process, subject)),
            _ => unreachable!("a worker is ready or fails before anything else"),
        }
    }

    fn spawn(settings: &Settings, environment: &[(&str, &str)]) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        let child = Command::new(std::env::current_exe()?)
            .env(SETTINGS_VARIABLE, serde_json::to_string(settings)?)
            .envs(LAYER_SETTINGS.iter().chain(environment).copied())
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()?;
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            (BufReader::new(output).split(b'\n').map_while(Result::ok))
                .try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { child, lines, timeout: Duration::from_secs(settings.timeout.min(1 << 30)) })
    }

    /// A failure is an `Err`.
    pub fn run(&mut self, case: &str) -> Result<Verdict, String> {
        // If the worker has died, the missing reply says how.
        _ = writeln!(self.child.stdin.as_ref().expect("open until `close`"), "{case}");
        match self.reply()? {
            Reply::Done(verdict) => Ok(verdict),
            _ => unreachable!("a worker is ready only once"),
        }
    }

    /// Has the worker drop its device and exit.
    pub fn close(mut self) -> Result<(), String> {
        self.child.stdin = None;
        self.reply()?;
        let mut printed = Vec::new();
        match self.next_reply(&mut printed) {
            Err(Silence::Exited) if self.child.wait().is_ok_and(|status| status.success()) => {
                Ok(())
            }
            silence => Err(self.explain(silence.err().unwrap_or(Silence::Exited), &printed)),
        }
    }

    /// The next reply that is neither progress nor a failure.
    fn reply(&mut self) -> Result<Reply, String> {
        let mut printed = Vec::new();
        let reply = self.next_reply(&mut printed).map_err(|why| self.explain(why, &printed))?;
        // The layer prints what it has to say while no messenger is registered.
        let layer_spoke = printed.iter().any(|line| line.starts_with("Validation "));
        match reply {
            Reply::Done(Verdict::Failed(reason)) => Err(reason),
            _ if layer_spoke => {
                Err(with_output("the validation layer complained".into(), &printed))
            }
            reply => Ok(reply),
        }
    }

    fn next_reply(&self, printed: &mut Vec<String>) -> Result<Reply, Silence> {
        let mut progressed = Instant::now();
        loop {
            let left = self.timeout.checked_sub(progressed.elapsed()).ok_or(Silence::Hung)?;
            let line = self.lines.recv_timeout(left).map_err(|error| match error {
                RecvTimeoutError::Timeout => Silence::Hung,
                RecvTimeoutError::Disconnected => Silence::Exited,
            })?;
            match line.split_once(REPLY_MARK).and_then(|(_, json)| serde_json::from_str(json).ok())
            {
                Some(Reply::Progress) => progressed = Instant::now(),
                Some(reply) => return Ok(reply),
                None => printed.push(line),
            }
        }
    }

    fn explain(&mut self, silence: Silence, printed: &[String]) -> String {
        let reason = match silence {
            Silence::Hung => format!("hung: no progress in {:?}", self.timeout),
            Silence::Exited => match self.child.wait() {
                Ok(status) => format!("crashed: {status}"),
                Err(error) => format!("crashed: {error}"),
            },
        };
        with_output(reason, printed)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Why there was no reply.
enum Silence {
    Hung,
    Exited,
}

fn with_output(reason: String, printed: &[String]) -> String {
    let last = &printed[printed.len().saturating_sub(20)..];
    last.iter().fold(reason, |all, line| format!("{all}\n| {line}"))
}
