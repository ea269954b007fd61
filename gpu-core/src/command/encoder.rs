//! Encoders, and the finished lists that they make.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    Recorder, Recording, bind_state::BindState, indirect::Check, pass_scope::PassScope,
    scope::Scope, scratch::Scratch,
};
use crate::{
    CommandError, Device, Error, Label, Queue, Result,
    backend::{Command, Query, Span},
    device::debug_as_label,
    error::ensure,
    pipeline::{Kernel, Variant},
};

/// Records commands for one queue. A call that returns an error records nothing, and the encoder
/// stays usable. Barriers between commands are automatic.
///
/// Nothing can be recorded after [`finish`](Self::finish):
///
/// ```compile_fail,E0382
/// # fn f(mut encoder: gpu_core::Encoder, buffer: gpu_core::Buffer) -> gpu_core::Result<()> {
/// let commands = encoder.finish()?;
/// encoder.clear_buffer(&buffer)
/// # }
/// ```
///
/// ```
/// # fn f(mut encoder: gpu_core::Encoder, buffer: gpu_core::Buffer) -> gpu_core::Result<()> {
/// encoder.clear_buffer(&buffer)?;
/// let commands = encoder.finish()?;
/// # Ok(()) }
/// ```
pub struct Encoder {
    pub(super) recorder: Recorder,
    pub(super) scratch: Scratch,
    /// What the next dispatch or draw binds.
    pub(super) scope: Scope,
    /// What the open pass has set. It lives here so that passes reuse its memory.
    pub(super) bind_state: BindState,
    pub(super) pass_scope: PassScope,
    /// The pipelines that compute passes have set.
    pub(super) kernels: Vec<Arc<Kernel>>,
    /// The index of each variant, by the address of the pipeline that it is a variant of.
    pub(super) variants: FxHashMap<(usize, Variant), u32>,
    pub(super) checks: Vec<Check>,
    pub(super) open_groups: u32,
    /// The queries that have been written, but not yet copied to their sets' results.
    pub(super) written_queries: Vec<Query>,
    /// The first error of a pass that was dropped instead of ended.
    deferred: Option<Error>,
    pub(super) queue: Queue,
}

debug_as_label!(Encoder, recorder.list.label);

impl Encoder {
    pub(crate) fn new(queue: Queue) -> Self {
        Self {
            recorder: Recorder::reused(),
            scratch: Scratch::default(),
            scope: Scope::default(),
            bind_state: BindState::default(),
            kernels: Vec::new(),
            variants: FxHashMap::default(),
            checks: Vec::new(),
            open_groups: 0,
            pass_scope: PassScope::default(),
            written_queries: Vec::new(),
            deferred: None,
            queue,
        }
    }

    /// Names this encoder's commands, for errors and debugging tools.
    #[must_use]
    pub fn with_label(mut self, label: &str) -> Self {
        self.recorder.list.label = label.into();
        self
    }

    /// Opens a named group of commands for debugging tools.
    pub fn push_debug_group(&mut self, label: &str) -> Result<()> {
        let text = self.text(label)?;
        self.recorder.push(Command::PushDebugGroup(text));
        self.open_groups += 1;
        Ok(())
    }

    /// Closes the innermost debug group.
    pub fn pop_debug_group(&mut self) -> Result<()> {
        self.pop_debug_group_above(0)
    }

    /// Names this point for debugging tools.
    pub fn insert_debug_marker(&mut self, label: &str) -> Result<()> {
        let text = self.text(label)?;
        self.recorder.push(Command::DebugMarker(text));
        Ok(())
    }

    /// Ends recording.
    pub fn finish(mut self) -> Result<CommandBuffer> {
        self.ready()?;
        self.deferred.take().map_or(Ok(()), Err)?;
        // Safe code can forget a pass, which then never ends.
        ensure!(
            self.recorder.list.render_passes.iter().all(|pass| !pass.commands.is_empty()),
            CommandError::OpenRenderPass { encoder: self.label() }
        );
        let count = self.open_groups;
        ensure!(count == 0, CommandError::OpenDebugGroups { encoder: self.label(), count });
        if !self.written_queries.is_empty() {
            self.settle_queries()?;
        }
        let report = self.insert_checks()?;
        let leases = self.scratch.upload(&self.queue)?;
        let mut recording = self.recorder.finish(self.queue.device.driver().needs, leases);
        recording.report = report;
        Ok(CommandBuffer { recording, queue: self.queue })
    }

    #[inline]
    pub(super) fn device(&self) -> &Device {
        &self.queue.device
    }

    /// Keeps an error for [`finish`](Self::finish) to return.
    pub(super) fn defer(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.deferred.get_or_insert(error);
        }
    }

    pub(super) fn label(&self) -> Label {
        self.recorder.list.label.clone()
    }

    /// Checks that one more command can be recorded.
    #[inline(always)]
    pub(super) fn ready(&self) -> Result<()> {
        let list = &self.recorder.list;
        let longest = list.commands.len() | list.bindings.len() | list.bound_groups.len();
        let longest = longest | list.dynamic_offsets.len() | list.immediates.len();
        self.check_room(longest | list.vertex_buffers.len())?;
        self.device().driver().alive()
    }

    /// Tables have 32-bit indices. Half of that leaves room for what one command adds.
    #[inline]
    fn check_room(&self, len: usize) -> Result<()> {
        ensure!(len < 1 << 31, CommandError::EncoderFull { encoder: self.label() });
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<Span<u8>> {
        self.ready()?;
        self.check_room(self.recorder.list.text.len() + text.len())?;
        Ok(Span::append(&mut self.recorder.list.text, text.bytes()))
    }

    /// Closes a debug group, but none of the outermost `depth`.
    pub(super) fn pop_debug_group_above(&mut self, depth: u32) -> Result<()> {
        ensure!(self.open_groups > depth, CommandError::NoDebugGroup { encoder: self.label() });
        self.close_debug_groups(self.open_groups - 1);
        Ok(())
    }

    pub(super) fn close_debug_groups(&mut self, depth: u32) {
        for _ in depth..self.open_groups {
            self.recorder.push(Command::PopDebugGroup);
        }
        self.open_groups = depth;
    }
}

/// Finished commands, to be submitted once. To submit them again and again, make a [`Replay`].
///
/// ```compile_fail,E0382
/// # fn f(queue: gpu_core::Queue, commands: gpu_core::CommandBuffer) -> gpu_core::Result<()> {
/// queue.submit(commands)?;
/// queue.submit(commands)?;
/// # Ok(()) }
/// ```
///
/// ```
/// # fn f(queue: gpu_core::Queue, commands: gpu_core::CommandBuffer) -> gpu_core::Result<()> {
/// let replay = commands.into_replay()?;
/// queue.submit(&replay)?;
/// queue.submit(&replay)?;
/// # Ok(()) }
/// ```
#[must_use = "commands run only when they are submitted"]
pub struct CommandBuffer {
    recording: Recording,
    queue: Queue,
}

debug_as_label!(CommandBuffer, recording.list.label);

impl CommandBuffer {
    /// Makes the commands reusable.
    pub fn into_replay(mut self) -> Result<Replay> {
        let driver = self.queue.device.driver();
        self.recording.translated =
            driver.create_command_buffer(&self.recording.list, self.queue.lane())?;
        Ok(self.untranslated())
    }

    pub(crate) fn untranslated(self) -> Replay {
        Replay { recording: Arc::new(self.recording), queue: self.queue }
    }
}

/// Commands that were validated once and can be submitted any number of times, also while earlier
/// runs are in flight. It keeps its resources alive. Each run sees the buffers as they are then;
/// plain values stay as they were recorded.
#[derive(Clone)]
pub struct Replay {
    pub(crate) recording: Arc<Recording>,
    pub(crate) queue: Queue,
}

debug_as_label!(Replay, recording.list.label);
