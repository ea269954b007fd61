//! From a command list to Vulkan commands.
//!
//! Every `unsafe` block in these modules records into a command buffer that is being recorded by
//! this thread, with arguments that the front end has validated and objects that it keeps alive.

mod query;
mod render;
mod transfer;

use std::{any::Any, ops::Range, sync::Arc};

use ash::{
    ext::debug_utils::Device as DebugUtils,
    vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage},
};
use gpu_core::backend::{
    Bound, BoundResource, BufferRange, Command, CommandList, Dispatch, DispatchIndirect, DrawState,
    Piece, Result, Stages, downcast,
};
use smallvec::SmallVec;

use crate::{
    buffer::Buffer,
    descriptors::{Descriptor, DescriptorArena},
    device::Shared,
    owned::c_string,
    pipeline::{Layout, Pipeline},
    sampler::Sampler,
    texture::TextureView,
};

/// Records a piece of a list into `commands`, with the list's start and end where it has them.
pub fn translate(
    device: &Arc<Shared>,
    piece: &Piece,
    commands: vk::CommandBuffer,
    sets: &mut DescriptorArena,
) -> Result<()> {
    let (list, range) = (piece.work.list, piece.commands.clone());
    let mut translator = Translator {
        device,
        list,
        piece: range.clone(),
        commands,
        sets,
        bound: None,
        state: None,
        reset_until: 0,
        drawn_until: 0,
        descriptors: SmallVec::new(),
    };
    if range.start == 0 {
        translator.start();
    }
    if let Some(pass) = list.open_pass(range.start) {
        translator.resume_pass(pass)?;
    }
    let passed = list.barriers.partition_point(|barrier| (barrier.before as usize) < range.start);
    let mut barriers = list.barriers[passed..].iter().peekable();
    for index in range.clone() {
        if let Some(barrier) = barriers.next_if(|barrier| barrier.before as usize == index) {
            translator.barrier(writes(barrier.from), scope(barrier.to));
        }
        translator.command(index)?;
    }
    if list.open_pass(range.end).is_some() {
        translator.end_pass();
    }
    if range.end == list.commands.len() {
        translator.end();
    }
    Ok(())
}

struct Translator<'a> {
    device: &'a Arc<Shared>,
    list: &'a CommandList,
    /// The indices of the commands to translate.
    piece: Range<usize>,
    commands: vk::CommandBuffer,
    sets: &'a mut DescriptorArena,
    /// What the command buffer has bound.
    bound: Option<(Bound, &'a Pipeline)>,
    state: Option<&'a DrawState>,
    /// The commands before this index have had their queries reset.
    reset_until: usize,
    /// The indirect draws before this index have been recorded.
    drawn_until: usize,
    descriptors: SmallVec<[Descriptor; 16]>,
}

impl<'a> Translator<'a> {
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
    fn command(&mut self, index: usize) -> Result<()> {
        let (device, commands, list) = (&self.device.raw, self.commands, self.list);
        match list.commands[index] {
            Command::Dispatch(Dispatch { bound, workgroups: [x, y, z] }) => {
                self.bind(bound, |index| &*list.compute_pipelines[index].raw)?;
                // SAFETY: see the module's docs.
                unsafe { device.cmd_dispatch(commands, x, y, z) }
            }
            Command::DispatchIndirect(DispatchIndirect { bound, arguments }) => {
                self.bind(bound, |index| &*list.compute_pipelines[index].raw)?;
                // SAFETY: see the module's docs. An earlier command has checked the counts.
                unsafe {
                    device.cmd_dispatch_indirect(commands, self.buffer(arguments), arguments.offset)
                }
            }
            Command::BeginRenderPass(pass) => {
                self.begin_pass(&list.render_passes[pass as usize])?
            }
            Command::EndRenderPass => self.end_pass(),
            Command::Draw(ref draw) => self.draw(draw)?,
            Command::DrawIndirect(ref draw) => self.draw_indirect(index, draw)?,
            Command::BeginOcclusionQuery(query) => self.begin_query(query),
            Command::EndOcclusionQuery(query) => self.end_query(query),
            Command::WriteTimestamp(query) => self.write_timestamp(index, query),
            Command::ResolveQueries { first, destination } => {
                self.resolve_queries(first, destination)
            }
            Command::CopyBuffer { source, destination } => self.copy_buffer(source, destination),
            Command::ClearBuffer(range) => self.clear(range),
            Command::CopyBufferToTexture { source, pitch, destination } => {
                self.copy_buffer_to_texture(source, pitch, destination)
            }
            Command::CopyTextureToBuffer { source, destination, pitch } => {
                self.copy_texture_to_buffer(source, destination, pitch)
            }
            Command::CopyTexture { source, destination } => self.copy_texture(source, destination),
            Command::InitTexture(texture) => self.init_texture(texture),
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

    #[inline]
    fn view(&self, view: u32) -> &'a TextureView {
        downcast(&*self.list.views[view as usize].raw)
    }

    #[inline]
    fn descriptor(&self, resource: BoundResource) -> Descriptor {
        let image = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        match resource {
            BoundResource::Buffer(range) => {
                let (buffer, offset) = (self.buffer(range), range.offset);
                Descriptor {
                    buffer: vk::DescriptorBufferInfo { buffer, offset, range: range.size },
                }
            }
            BoundResource::View(view) => {
                Descriptor { image: image.image_view(self.view(view).raw()) }
            }
            BoundResource::Sampler(sampler) => {
                let Sampler(sampler) = downcast(&*self.list.samplers[sampler as usize].raw);
                Descriptor { image: image.sampler(sampler.raw) }
            }
        }
    }

    /// Binds what has changed since the last command, with a pipeline from `table`.
    #[inline]
    fn bind(&mut self, bound: Bound, table: impl FnOnce(usize) -> &'a dyn Any) -> Result<()> {
        let (device, commands, list) = (&self.device.raw, self.commands, self.list);
        let changes = list.changes(bound, self.bound.map(|(old, _)| old));
        let pipeline = match self.bound {
            Some((_, pipeline)) if !changes.pipeline => pipeline,
            _ => {
                let pipeline: &Pipeline = downcast(table(bound.pipeline as usize));
                // SAFETY: see the module's docs.
                unsafe {
                    device.cmd_bind_pipeline(
                        commands,
                        pipeline.layout.bind_point,
                        pipeline.handle.raw,
                    )
                };
                pipeline
            }
        };
        let layout = &pipeline.layout;
        if changes.bindings {
            self.bind_descriptors(layout, bound.bindings.of(&list.bindings))?;
        }
        if changes.immediates {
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
    fn bind_descriptors(&mut self, layout: &Layout, bindings: &[BoundResource]) -> Result<()> {
        let Some(template) = &layout.template else { return Ok(()) };
        self.descriptors.clear();
        for &binding in bindings {
            self.descriptors.push(self.descriptor(binding));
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
    let attachments = Access::COLOR_ATTACHMENT_WRITE | Access::DEPTH_STENCIL_ATTACHMENT_WRITE;
    (stages, access & (Access::TRANSFER_WRITE | Access::SHADER_WRITE | attachments))
}

/// Vulkan's stages for ours, and all that they do to memory.
#[inline]
fn scope(stages: Stages) -> (Stage, Access) {
    let shader = Access::UNIFORM_READ | Access::SHADER_READ | Access::SHADER_WRITE;
    let table = [
        (Stages::TRANSFER, Stage::ALL_TRANSFER, Access::TRANSFER_READ | Access::TRANSFER_WRITE),
        (Stages::COMPUTE, Stage::COMPUTE_SHADER, shader),
        (Stages::VERTEX, Stage::VERTEX_SHADER, shader),
        (Stages::FRAGMENT, Stage::FRAGMENT_SHADER, shader),
        (Stages::INDIRECT, Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ),
        (
            Stages::VERTEX_INPUT,
            Stage::VERTEX_INPUT,
            Access::INDEX_READ | Access::VERTEX_ATTRIBUTE_READ,
        ),
        (
            Stages::ATTACHMENT,
            Stage::COLOR_ATTACHMENT_OUTPUT,
            Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE,
        ),
        (
            Stages::ATTACHMENT,
            Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
            Access::DEPTH_STENCIL_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_WRITE,
        ),
    ];
    let used = table.into_iter().filter(|&(ours, ..)| stages.contains(ours));
    used.fold((Stage::NONE, Access::NONE), |all, (_, stage, access)| {
        (all.0 | stage, all.1 | access)
    })
}
