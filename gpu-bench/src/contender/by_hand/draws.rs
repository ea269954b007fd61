//! Draws by hand: render pass objects made once, and a pushed descriptor for each draw.

use std::{ops::Range, slice};

use anyhow::{Result, anyhow};
use ash::vk::{self, AccessFlags as Access, ImageLayout, PipelineStageFlags as Stage};

use super::{Barrier, Block, Commands, Device, Location, PART, Pipeline, Stream};
use crate::{
    trial::{Prepared, timed, trial},
    workload::{Draws, Queue},
};

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const EXTENT: vk::Extent2D = vk::Extent2D { width: Draws::SIDE, height: Draws::SIDE };
const COLOR: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

pub fn draws<'a>(device: &'a Device, draws: &'a Draws) -> Prepared<'a> {
    let (words, pixels) = (draws.uniforms(), Draws::SIDE.pow(2) as usize);
    let bytes = size_of_val(&words[..]) as u64;
    let uniforms = Block::new(device, &[bytes], Location::Device)?;
    let mut host = Block::new(device, &[bytes.max(4 * pixels as u64)], Location::Host)?;
    host.piece(0..words.len()).copy_from_slice(&words);
    let mut stream = Stream::new(device, Queue::Main)?;
    stream.run(|commands| {
        commands.copy((host.buffers[0], 0), (uniforms.buffers[0], 0), bytes);
        commands.barrier(Barrier::ALL);
    })?;

    let target = Target::new(device)?;
    let pipeline = pipeline(device, target.clear)?;
    let dot = |words: Range<usize>| vk::DescriptorBufferInfo {
        buffer: uniforms.buffers[0],
        offset: 4 * words.start as u64,
        range: 4 * words.len() as u64,
    };
    let dots: Vec<_> = draws.bindings().map(dot).collect();
    let record = move |commands: &Commands, target: &Target, passes: Range<usize>| {
        for pass in passes {
            let dots = &dots[pass * draws.per_pass..][..draws.per_pass];
            target.draw(commands, pass == 0, &pipeline, dots);
        }
    };
    let replay = (draws.replay)
        .then(|| stream.record_reusable(|commands| record(commands, &target, 0..draws.passes)))
        .transpose()?;
    let submit = move |stream: &mut Stream, target: &Target| {
        if let Some(replay) = replay {
            return stream.submit(replay, true);
        }
        stream.reset()?;
        for start in (0..draws.passes).step_by(PART) {
            let end = draws.passes.min(start + PART);
            let commands = stream.record(|commands| record(commands, target, start..end))?;
            stream.submit(commands, end == draws.passes)?;
        }
        stream.wait()
    };
    trial(
        (stream, target, uniforms),
        move |(stream, target, _)| {
            let time = timed(draws.count(), || submit(stream, target));
            stream.wait().and(time)
        },
        move |(mut stream, target, _)| {
            stream.run(|commands| target.copy_to(commands, host.buffers[0]))?;
            Ok(host.piece(0..pixels).to_vec())
        },
    )
}

fn pipeline(device: &Device, pass: vk::RenderPass) -> Result<Pipeline<'_>> {
    use vk::ShaderStageFlags as Shader;

    let kind = vk::DescriptorType::UNIFORM_BUFFER;
    let mut pipeline = Pipeline::unlinked(device, Draws::WGSL, 1, kind, Shader::VERTEX)?;
    let stages =
        [(Shader::VERTEX, c"vertex"), (Shader::FRAGMENT, c"fragment")].map(|(kind, name)| {
            vk::PipelineShaderStageCreateInfo::default()
                .stage(kind)
                .module(pipeline.module)
                .name(name)
        });
    let side = Draws::SIDE as f32;
    let (viewports, scissors) =
        ([vk::Viewport::default().width(side).height(side).max_depth(1.0)], [EXTENT.into()]);
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let writes = [vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(pipeline.layout)
        .render_pass(pass);
    // SAFETY: the module has these entry points, which fit the layout and the pass.
    let created =
        unsafe { device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    pipeline.raw = created.map_err(|(_, error)| anyhow!(error))?[0];
    Ok(pipeline)
}

/// An image, and the two passes that draw to it.
struct Target<'a> {
    device: &'a Device,
    image: vk::Image,
    memory: vk::DeviceMemory,
    view: vk::ImageView,
    clear: vk::RenderPass,
    load: vk::RenderPass,
    framebuffer: vk::Framebuffer,
}

impl<'a> Target<'a> {
    fn new(device: &'a Device) -> Result<Self> {
        let (image, memory, view, clear, load, framebuffer) = Default::default();
        let mut target = Self { device, image, memory, view, clear, load, framebuffer };
        target.clear = render_pass(device, vk::AttachmentLoadOp::CLEAR)?;
        target.load = render_pass(device, vk::AttachmentLoadOp::LOAD)?;
        let image = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(EXTENT.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
        let raw = &device.raw;
        // SAFETY: every device can draw to such an image, and each object is made to fit the last.
        unsafe {
            target.image = raw.create_image(&image, None)?;
            let needs = raw.get_image_memory_requirements(target.image);
            target.memory =
                device.allocate(needs.size, needs.memory_type_bits, Location::Device)?;
            raw.bind_image_memory(target.image, target.memory, 0)?;
            let view = vk::ImageViewCreateInfo::default()
                .image(target.image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(FORMAT)
                .subresource_range(COLOR);
            target.view = raw.create_image_view(&view, None)?;
            let framebuffer = vk::FramebufferCreateInfo::default()
                .render_pass(target.clear)
                .attachments(slice::from_ref(&target.view))
                .width(Draws::SIDE)
                .height(Draws::SIDE)
                .layers(1);
            target.framebuffer = raw.create_framebuffer(&framebuffer, None)?;
        }
        Ok(target)
    }

    /// Records a pass with a draw for each of `dots`.
    fn draw(
        &self,
        commands: &Commands,
        clears: bool,
        pipeline: &Pipeline,
        dots: &[vk::DescriptorBufferInfo],
    ) {
        let zeros = [vk::ClearValue::default()];
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(if clears { self.clear } else { self.load })
            .framebuffer(self.framebuffer)
            .render_area(EXTENT.into())
            .clear_values(&zeros);
        let (Device { raw, push, .. }, point) = (self.device, vk::PipelineBindPoint::GRAPHICS);
        // SAFETY: the pipeline fits both passes, the first pass clears, and the dots are aligned and in range.
        unsafe {
            raw.cmd_begin_render_pass(commands.raw, &begin, vk::SubpassContents::INLINE);
            raw.cmd_bind_pipeline(commands.raw, point, pipeline.raw);
            for dot in dots {
                let write = vk::WriteDescriptorSet::default()
                    .descriptor_type(vk::DescriptorType::UNIFORM_BUFFER)
                    .buffer_info(slice::from_ref(dot));
                push.cmd_push_descriptor_set(commands.raw, point, pipeline.layout, 0, &[write]);
                raw.cmd_draw(commands.raw, 3, 1, 0, 0);
            }
            raw.cmd_end_render_pass(commands.raw);
        }
    }

    fn copy_to(&self, commands: &Commands, buffer: vk::Buffer) {
        let layer =
            vk::ImageSubresourceLayers::default().aspect_mask(COLOR.aspect_mask).layer_count(1);
        let all =
            [vk::BufferImageCopy::default().image_subresource(layer).image_extent(EXTENT.into())];
        commands.barrier(Barrier::ALL);
        // SAFETY: the passes leave the image in this layout, and the buffer holds all of it.
        unsafe {
            let raw = &self.device.raw;
            raw.cmd_copy_image_to_buffer(
                commands.raw,
                self.image,
                ImageLayout::GENERAL,
                buffer,
                &all,
            );
        }
        commands.barrier(Barrier::TO_HOST);
    }
}

impl Drop for Target<'_> {
    fn drop(&mut self) {
        let raw = self.device.idle();
        // SAFETY: the handles are ours or null, and not in use.
        unsafe {
            raw.destroy_framebuffer(self.framebuffer, None);
            raw.destroy_render_pass(self.load, None);
            raw.destroy_render_pass(self.clear, None);
            raw.destroy_image_view(self.view, None);
            raw.destroy_image(self.image, None);
            raw.free_memory(self.memory, None);
        }
    }
}

/// A pass that follows earlier passes, and stores what it draws.
fn render_pass(device: &Device, load: vk::AttachmentLoadOp) -> Result<vk::RenderPass> {
    let (layout, loads) = (ImageLayout::GENERAL, load == vk::AttachmentLoadOp::LOAD);
    let attachments = [vk::AttachmentDescription::default()
        .format(FORMAT)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(load)
        .store_op(vk::AttachmentStoreOp::STORE)
        .initial_layout(if loads { layout } else { ImageLayout::UNDEFINED })
        .final_layout(layout)];
    let colors = [vk::AttachmentReference { attachment: 0, layout }];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    let dependencies = [vk::SubpassDependency::default()
        .src_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
        .dst_stage_mask(Stage::COLOR_ATTACHMENT_OUTPUT)
        .src_access_mask(Access::COLOR_ATTACHMENT_WRITE)
        .dst_access_mask(Access::COLOR_ATTACHMENT_READ | Access::COLOR_ATTACHMENT_WRITE)];
    let info = vk::RenderPassCreateInfo::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    // SAFETY: the one subpass draws to the one attachment, in a format that every device has.
    Ok(unsafe { device.raw.create_render_pass(&info, None) }?)
}
