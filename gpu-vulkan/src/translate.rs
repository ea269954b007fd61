//! From a command list to Vulkan commands.
//!
//! Every `unsafe` block here records into a command buffer that is being recorded by this thread,
//! with arguments that the front end has validated and objects that it keeps alive.

use std::sync::Arc;

use ash::{
    ext::debug_utils::Device as DebugUtils,
    vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage},
};
use gpu_core::backend::{
    Bound, BufferRange, Command, CommandList, Dispatch, DispatchIndirect, Result, Stages, downcast,
};
use smallvec::SmallVec;

use crate::{
    buffer::Buffer,
    descriptors::{Descriptor, DescriptorArena},
    device::{Shared, c_string},
    parts::Piece,
    pipeline::{Layout, Pipeline},
};

/// Records a piece of a list into `commands`, with the list's start and end where it has them.
pub fn translate(
    device: &Arc<Shared>,
    piece: &Piece,
    commands: vk::CommandBuffer,
    sets: &mut DescriptorArena,
) -> Result<()> {
    let (list, range) = (piece.list, piece.commands.clone());
    let mut translator =
        Translator { device, list, commands, sets, bound: None, descriptors: SmallVec::new() };
    if range.start == 0 {
        translator.start();
    }
    let passed = list.barriers.partition_point(|barrier| (barrier.before as usize) < range.start);
    let mut barriers = list.barriers[passed..].iter().peekable();
    for index in range.clone() {
        if let Some(barrier) = barriers.next_if(|barrier| barrier.before as usize == index) {
            translator.barrier(writes(barrier.from), scope(barrier.to));
        }
        translator.command(&list.commands[index])?;
    }
    if range.end == list.commands.len() {
        translator.end();
    }
    Ok(())
}

struct Translator<'a> {
    device: &'a Arc<Shared>,
    list: &'a CommandList,
    commands: vk::CommandBuffer,
    sets: &'a mut DescriptorArena,
    /// What the command buffer has bound.
    bound: Option<(Bound, &'a Pipeline)>,
    descriptors: SmallVec<[Descriptor; 16]>,
}

impl Translator<'_> {
    fn start(&self) {
        if !self.list.label.as_str().is_empty() {
            self.label(self.list.label.as_str(), DebugUtils::cmd_begin_debug_utils_label);
        }
        // Indirect arguments come from the list itself, and waiting for them is slow.
        let earlier = (Stage::ALL_COMMANDS, Access::MEMORY_WRITE);
        self.barrier(earlier, scope(self.list.stages - Stages::INDIRECT));
    }

    fn end(&self) {
        self.barrier(writes(self.list.stages), (Stage::HOST, Access::HOST_READ));
        if !self.list.label.as_str().is_empty() {
            self.end_label();
        }
    }

    #[inline]
    fn command(&mut self, command: &Command) -> Result<()> {
        let (device, commands) = (&self.device.raw, self.commands);
        match *command {
            Command::Dispatch(Dispatch { bound, workgroups: [x, y, z] }) => {
                self.bind(bound)?;
                // SAFETY: see the module's docs.
                unsafe { device.cmd_dispatch(commands, x, y, z) }
            }
            Command::DispatchIndirect(DispatchIndirect { bound, arguments }) => {
                self.bind(bound)?;
                // SAFETY: see the module's docs. An earlier command has checked the counts.
                unsafe {
                    device.cmd_dispatch_indirect(commands, self.buffer(arguments), arguments.offset)
                }
            }
            Command::CopyBuffer { source, destination } => {
                let region = vk::BufferCopy {
                    src_offset: source.offset,
                    dst_offset: destination.offset,
                    size: source.size,
                };
                // SAFETY: see the module's docs.
                unsafe {
                    device.cmd_copy_buffer(
                        commands,
                        self.buffer(source),
                        self.buffer(destination),
                        &[region],
                    )
                }
            }
            Command::ClearBuffer(range) => self.clear(range),
            Command::PushDebugGroup(text) => {
                self.label(self.list.text(text), DebugUtils::cmd_begin_debug_utils_label)
            }
            Command::DebugMarker(text) => {
                self.label(self.list.text(text), DebugUtils::cmd_insert_debug_utils_label)
            }
            Command::PopDebugGroup => self.end_label(),
        }
        Ok(())
    }

    #[inline]
    fn buffer(&self, range: BufferRange) -> vk::Buffer {
        downcast::<Buffer>(&*self.list.buffers[range.buffer as usize].raw).handle.raw
    }

    /// Binds what has changed since the last command.
    #[inline]
    fn bind(&mut self, bound: Bound) -> Result<()> {
        let (device, commands, list) = (&self.device.raw, self.commands, self.list);
        let (old, pipeline) = match self.bound {
            Some((old, pipeline)) if old.pipeline == bound.pipeline => (old, pipeline),
            _ => {
                let pipeline: &Pipeline =
                    downcast(&*list.compute_pipelines[bound.pipeline as usize].raw);
                // SAFETY: see the module's docs.
                unsafe {
                    device.cmd_bind_pipeline(
                        commands,
                        pipeline.layout.bind_point,
                        pipeline.handle.raw,
                    )
                };
                (Bound::default(), pipeline)
            }
        };
        let layout = &pipeline.layout;
        if bound.bindings.of(&list.bindings) != old.bindings.of(&list.bindings) {
            self.bind_descriptors(layout, bound.bindings.of(&list.bindings))?;
        }
        if !bound.immediates.is_empty() && bound.immediates != old.immediates {
            let bytes = bound.immediates.of(&list.immediates);
            // SAFETY: the bytes fill the layout's one range, which all stages see.
            unsafe {
                device.cmd_push_constants(
                    commands,
                    layout.handle.raw,
                    vk::ShaderStageFlags::ALL,
                    0,
                    bytes,
                )
            }
        }
        self.bound = Some((bound, pipeline));
        Ok(())
    }

    #[inline]
    fn bind_descriptors(&mut self, layout: &Layout, bindings: &[BufferRange]) -> Result<()> {
        let Some(template) = &layout.template else { return Ok(()) };
        self.descriptors.clear();
        for &binding in bindings {
            self.descriptors.push(Descriptor {
                buffer: self.buffer(binding),
                offset: binding.offset,
                range: binding.size,
            });
        }
        let (device, data) = (self.device, self.descriptors.as_ptr().cast());
        if layout.pushed {
            // SAFETY: the data has a descriptor for each entry of the template.
            unsafe {
                device.push_descriptor.cmd_push_descriptor_set_with_template(
                    self.commands,
                    template.raw,
                    layout.handle.raw,
                    0,
                    data,
                )
            }
        } else {
            let set = self.sets.allocate(device, layout.set.raw, bindings.len() as u32)?;
            // SAFETY: as above, and the set is new.
            unsafe {
                device.raw.update_descriptor_set_with_template(set, template.raw, data);
                device.raw.cmd_bind_descriptor_sets(
                    self.commands,
                    layout.bind_point,
                    layout.handle.raw,
                    0,
                    &[set],
                    &[],
                );
            }
        }
        Ok(())
    }

    fn clear(&self, range: BufferRange) {
        // NVIDIA's driver moves a long fill down to a multiple of 16 bytes, so start one there.
        let bytes = range.bytes();
        let aligned = bytes.start.next_multiple_of(16).min(bytes.end);
        for part in
            [bytes.start..aligned, aligned..bytes.end].into_iter().filter(|part| !part.is_empty())
        {
            // SAFETY: see the module's docs.
            unsafe {
                self.device.raw.cmd_fill_buffer(
                    self.commands,
                    self.buffer(range),
                    part.start,
                    part.end - part.start,
                    0,
                )
            }
        }
    }

    #[inline]
    fn barrier(
        &self,
        (from_stages, from_access): (Stage, Access),
        (to_stages, to_access): (Stage, Access),
    ) {
        let barrier = vk::MemoryBarrier2::default()
            .src_stage_mask(from_stages)
            .src_access_mask(from_access)
            .dst_stage_mask(to_stages)
            .dst_access_mask(to_access);
        let info = vk::DependencyInfo::default().memory_barriers(std::slice::from_ref(&barrier));
        // SAFETY: the stages are those of commands on this queue, and the accesses are theirs.
        unsafe { self.device.raw.cmd_pipeline_barrier2(self.commands, &info) }
    }

    fn label(
        &self,
        text: &str,
        record: unsafe fn(&DebugUtils, vk::CommandBuffer, &vk::DebugUtilsLabelEXT),
    ) {
        if let Some(debug_utils) = &self.device.debug_utils {
            let text = c_string(text);
            // SAFETY: see the module's docs.
            unsafe {
                record(
                    debug_utils,
                    self.commands,
                    &vk::DebugUtilsLabelEXT::default().label_name(&text),
                )
            }
        }
    }

    fn end_label(&self) {
        if let Some(debug_utils) = &self.device.debug_utils {
            // SAFETY: a list's groups are balanced, and Vulkan lets one span command buffers.
            unsafe { debug_utils.cmd_end_debug_utils_label(self.commands) }
        }
    }
}

/// Vulkan's stages for ours, and their writes.
#[inline]
fn writes(stages: Stages) -> (Stage, Access) {
    let (stages, access) = scope(stages);
    (stages, access & (Access::TRANSFER_WRITE | Access::SHADER_WRITE))
}

/// Vulkan's stages for ours, and all that they do to memory.
#[inline]
fn scope(stages: Stages) -> (Stage, Access) {
    let table = [
        (Stages::TRANSFER, Stage::ALL_TRANSFER, Access::TRANSFER_READ | Access::TRANSFER_WRITE),
        (
            Stages::COMPUTE,
            Stage::COMPUTE_SHADER,
            Access::UNIFORM_READ | Access::SHADER_READ | Access::SHADER_WRITE,
        ),
        (Stages::INDIRECT, Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ),
    ];
    let used = table.into_iter().filter(|&(ours, ..)| stages.contains(ours));
    used.fold((Stage::NONE, Access::NONE), |all, (_, stage, access)| {
        (all.0 | stage, all.1 | access)
    })
}
