//! From a command list to wgpu's commands.

mod render;
mod transfer;

use std::ops::Range;

use gpu_core::backend::{
    self, BindGroupEntry, BindingResource, Bound, BoundResource, BufferRange, Command, CommandList,
    Dispatch, DispatchIndirect, Parts, Piece, Slot, downcast, without_nul,
};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    bind_group::{self, BindGroup},
    buffer::Buffer,
    pipeline::{GroupLayouts, Pipeline},
};

/// The bind groups made for a list's given bindings, by the address of the pipeline's layouts, the
/// group and the contents.
type GivenGroups = FxHashMap<(usize, u32, SmallVec<[BoundResource; 4]>), wgpu::BindGroup>;

/// What is made for a piece of a list on the way, and can serve it again.
#[derive(Default)]
struct Kept {
    groups: GivenGroups,
    /// The draws of each pass that has nothing else, by the first of them.
    bundles: FxHashMap<usize, Option<wgpu::RenderBundle>>,
}

/// wgpu cannot submit commands twice, so a replay keeps only bind groups and render bundles: those of
/// each of its pieces.
#[derive(Default)]
pub struct CommandBuffer(Mutex<FxHashMap<Range<usize>, Kept>>);

// SAFETY: it has no methods.
unsafe impl backend::CommandBuffer for CommandBuffer {}

/// For each part, the debug groups that are open where it starts.
pub fn open_groups<'a>(parts: &Parts<'a>) -> SmallVec<[Vec<&'a str>; 1]> {
    let (mut open, mut before) = (Vec::new(), &[][..]);
    let groups = parts.iter().map(|part| {
        for Piece { work, commands } in std::mem::replace(&mut before, part) {
            for command in &work.list.commands[commands.clone()] {
                match *command {
                    Command::PushDebugGroup(text) => open.push(work.list.text(text)),
                    Command::PopDebugGroup => _ = open.pop(),
                    _ => {}
                }
            }
        }
        open.clone()
    });
    groups.collect()
}

/// Translates a part that starts within the debug groups `open`.
pub fn translate(device: &wgpu::Device, part: &[Piece], open: &[&str]) -> wgpu::CommandBuffer {
    let mut encoder = device.create_command_encoder(&Default::default());
    for Piece { work, commands } in part {
        let (list, replay) = (work.list, work.translated.map(|it| downcast::<CommandBuffer>(it)));
        let label = Some(list.label.as_str()).filter(|label| !label.is_empty());
        let inherited = if commands.start > 0 { open } else { &[] };
        let mut translator = Translator {
            device,
            list,
            kept: replay.and_then(|it| it.0.lock().remove(commands)).unwrap_or_default(),
            is_replay: replay.is_some(),
            left: commands.clone(),
            groups: label.into_iter().chain(inherited.iter().copied()).collect(),
        };
        translator.translate(&mut encoder);
        if let Some(replay) = replay {
            replay.0.lock().insert(commands.clone(), translator.kept);
        }
    }
    encoder.finish()
}

struct Translator<'a> {
    device: &'a wgpu::Device,
    list: &'a CommandList,
    kept: Kept,
    is_replay: bool,
    /// The indices of the commands that are left.
    left: Range<usize>,
    /// The open debug groups. wgpu wants them balanced within each pass and encoder, so every run of
    /// commands opens them again.
    groups: Vec<&'a str>,
}

/// The calls that encoders and passes share.
trait Labelled {
    fn push(&mut self, label: &str);
    fn pop(&mut self);
    fn mark(&mut self, label: &str);
}

macro_rules! labelled {
    ($($target:ty),*) => {$(
        impl Labelled for $target {
            fn push(&mut self, label: &str) {
                self.push_debug_group(&without_nul(label));
            }

            fn pop(&mut self) {
                self.pop_debug_group();
            }

            fn mark(&mut self, label: &str) {
                self.insert_debug_marker(&without_nul(label));
            }
        }
    )*};
}

labelled!(wgpu::CommandEncoder, wgpu::ComputePass<'_>, wgpu::RenderPass<'_>);

/// The calls that compute and render passes share.
trait Pass {
    type Pipeline;
    fn pipeline(list: &CommandList, index: u32) -> (&Pipeline<Self::Pipeline>, &[Slot]);
    fn use_pipeline(&mut self, pipeline: &Self::Pipeline);
    fn use_group(&mut self, index: u32, group: &wgpu::BindGroup, offsets: &[u32]);
    fn use_immediates(&mut self, bytes: &[u8]);
}

macro_rules! pass {
    ($pass:ident, $pipeline:ident, $table:ident) => {
        impl Pass for wgpu::$pass<'_> {
            type Pipeline = wgpu::$pipeline;

            fn pipeline(list: &CommandList, index: u32) -> (&Pipeline<Self::Pipeline>, &[Slot]) {
                let object = &list.$table[index as usize];
                (downcast(&*object.raw), &object.slots)
            }

            fn use_pipeline(&mut self, pipeline: &Self::Pipeline) {
                self.set_pipeline(pipeline);
            }

            fn use_group(&mut self, index: u32, group: &wgpu::BindGroup, offsets: &[u32]) {
                self.set_bind_group(index, group, offsets);
            }

            fn use_immediates(&mut self, bytes: &[u8]) {
                self.set_immediates(0, bytes);
            }
        }
    };
}

pass!(ComputePass, ComputePipeline, compute_pipelines);
pass!(RenderPass, RenderPipeline, render_pipelines);
pass!(RenderBundleEncoder, RenderPipeline, render_pipelines);

impl<'a> Translator<'a> {
    fn translate(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let list = self.list;
        if let Some(pass) = list.open_pass(self.left.start) {
            self.render_pass(encoder, pass);
        }
        while !self.left.is_empty() {
            match list.commands[self.left.start] {
                Command::Dispatch(_) | Command::DispatchIndirect(_) => {
                    let (mut pass, mut bound) =
                        (encoder.begin_compute_pass(&Default::default()), None);
                    self.run(&mut pass, |this, pass, it| this.dispatch(pass, it, &mut bound));
                }
                Command::BeginRenderPass(pass) => {
                    self.render_pass(encoder, &list.render_passes[pass as usize])
                }
                _ => self.run(encoder, |this, encoder, it| this.transfer(encoder, it)),
            }
        }
    }

    /// Records commands into `target` until none is left, or `record` declines one.
    fn run<T: Labelled>(
        &mut self,
        target: &mut T,
        mut record: impl FnMut(&mut Self, &mut T, &Command) -> bool,
    ) {
        let list = self.list;
        self.groups.iter().for_each(|label| target.push(label));
        for command in &list.commands[self.left.clone()] {
            match *command {
                Command::PushDebugGroup(text) => {
                    self.groups.push(list.text(text));
                    target.push(list.text(text));
                }
                Command::PopDebugGroup => {
                    self.groups.pop();
                    target.pop();
                }
                Command::DebugMarker(text) => target.mark(list.text(text)),
                _ if record(self, target, command) => {}
                _ => break,
            }
            self.left.start += 1;
        }
        self.groups.iter().for_each(|_| target.pop());
    }

    fn buffer(&self, range: BufferRange) -> &'a wgpu::Buffer {
        &downcast::<Buffer>(&*self.list.buffers[range.buffer as usize].raw).raw
    }

    fn dispatch(
        &mut self,
        pass: &mut wgpu::ComputePass,
        command: &Command,
        old: &mut Option<Bound>,
    ) -> bool {
        match *command {
            Command::Dispatch(Dispatch { bound, workgroups: [x, y, z] }) => {
                self.bind(pass, bound, old.replace(bound));
                pass.dispatch_workgroups(x, y, z);
            }
            Command::DispatchIndirect(DispatchIndirect { bound, arguments }) => {
                self.bind(pass, bound, old.replace(bound));
                pass.dispatch_workgroups_indirect(self.buffer(arguments), arguments.offset);
            }
            _ => return false,
        }
        true
    }

    /// Binds what has changed since the `old` command.
    fn bind<P: Pass>(&mut self, pass: &mut P, bound: Bound, old: Option<Bound>) {
        let (pipeline, slots) = P::pipeline(self.list, bound.pipeline);
        let changes = self.list.changes(bound, old);
        if changes.pipeline {
            pass.use_pipeline(&pipeline.raw);
        }
        if changes.bindings {
            self.bind_groups(bound, slots, &pipeline.groups, |index, group, offsets| {
                pass.use_group(index, group, offsets);
            });
        }
        if changes.immediates {
            pass.use_immediates(bound.immediates.of(&self.list.immediates));
        }
    }

    /// Calls `set` with each of a command's bind groups, made here if its bindings were given.
    fn bind_groups(
        &mut self,
        bound: Bound,
        slots: &[Slot],
        layouts: &GroupLayouts,
        mut set: impl FnMut(u32, &wgpu::BindGroup, &[u32]),
    ) {
        let list = self.list;
        for group in bound.groups.of(&list.bound_groups) {
            let BindGroup(raw) = downcast(&*list.bind_groups[group.group as usize].raw);
            set(group.index, raw, group.dynamic_offsets.of(&list.dynamic_offsets));
        }
        if !bound.groups.is_empty() {
            return;
        }
        for (index, layout) in (0..).zip(layouts) {
            let Some(layout) = layout else { continue };
            let members = slots.iter().zip(bound.bindings.of(&list.bindings));
            let members = members.filter(|(slot, _)| slot.location.group == index);
            let key =
                (layouts.as_ptr().addr(), index, members.clone().map(|(_, it)| *it).collect());
            let entries = members.map(|(slot, &resource)| BindGroupEntry {
                binding: slot.location.binding,
                resource: raw_resource(list, resource),
            });
            let create = || bind_group::create(self.device, "", layout, entries);
            set(index, self.kept.groups.entry(key).or_insert_with(create), &[]);
        }
    }
}

fn raw_resource(list: &CommandList, resource: BoundResource) -> BindingResource<'_> {
    match resource {
        BoundResource::Buffer(BufferRange { buffer, offset, size }) => {
            BindingResource::Buffer { buffer: &*list.buffers[buffer as usize].raw, offset, size }
        }
        BoundResource::View(view) => BindingResource::View(&*list.views[view as usize].raw),
        BoundResource::Sampler(sampler) => {
            BindingResource::Sampler(&*list.samplers[sampler as usize].raw)
        }
    }
}
