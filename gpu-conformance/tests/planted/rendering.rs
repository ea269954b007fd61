//! Mistakes with textures, draws and queries.

use gpu_core::{
    Color, LoadOp,
    backend::{Command, CommandList, Stages},
};

use crate::faults::{Fault, HAZARD, Planted, WRONG_VALUES};

/// A picture that differs comes with an image of how.
const WRONG_PICTURE: &str = ".png";

pub const PLANTED: &[Planted] = &[
    Planted {
        name: "texture_not_zeroed",
        case: "texture/create/zeroed_in_used_memory",
        // The image also keeps an undefined layout, which the validation layer can notice first.
        symptom: "elements differ|VUID-vkCmdDraw-None-09600",
        fault: Fault::Needs(|needs| needs.zeroing = false),
    },
    Planted {
        name: "copy_ignores_the_mip_level",
        case: "texture/copy/write_and_read_boxes",
        symptom: WRONG_VALUES,
        fault: Fault::List(|list| {
            list.texture_regions.iter_mut().for_each(|it| it.texels.mip_level = 0)
        }),
    },
    Planted {
        name: "rows_per_image_ignored",
        case: "texture/copy/buffer_to_texture",
        symptom: WRONG_VALUES,
        fault: Fault::List(|list| {
            for command in &mut list.commands {
                if let Command::CopyBufferToTexture { pitch, destination, .. } = command {
                    pitch.rows_per_image =
                        list.texture_regions[*destination as usize].texels.size.height;
                }
            }
        }),
    },
    Planted {
        name: "viewport_upside_down",
        case: "render/raster/y_points_up",
        symptom: WRONG_PICTURE,
        fault: Fault::EachRaster(|raster| {
            let [x, y, width, height] = raster.viewport;
            raster.viewport = [x, y + height, width, -height];
        }),
    },
    Planted {
        name: "viewport_not_shifted",
        case: "render/raster/viewport",
        symptom: WRONG_PICTURE,
        fault: Fault::EachRaster(|raster| raster.viewport[1] = 0.0),
    },
    Planted {
        name: "depth_range_ignored",
        case: "render/depth/viewport_range",
        symptom: WRONG_PICTURE,
        fault: Fault::EachRaster(|raster| raster.depth_range = [0.0, 1.0]),
    },
    Planted {
        name: "scissor_not_shifted",
        case: "render/raster/scissor",
        symptom: WRONG_PICTURE,
        fault: Fault::EachRaster(|raster| raster.scissor[1] = 0),
    },
    Planted {
        name: "blend_constant_ignored",
        case: "render/blend/constant",
        symptom: WRONG_PICTURE,
        fault: Fault::EachRaster(|raster| raster.blend_constant = Color::TRANSPARENT),
    },
    Planted {
        name: "stencil_reference_ignored",
        case: "render/stencil/masks",
        symptom: WRONG_PICTURE,
        fault: Fault::EachRaster(|raster| raster.stencil_reference = 0),
    },
    Planted {
        name: "load_clears",
        case: "render/attachment/load_and_clear",
        symptom: WRONG_PICTURE,
        fault: Fault::EachAttachment(|it| {
            if it.ops.load == LoadOp::Load {
                it.ops.load = LoadOp::Clear(Color::TRANSPARENT);
            }
        }),
    },
    Planted {
        name: "discard_keeps_the_contents",
        case: "render/attachment/discarded_reads_as_zero",
        symptom: WRONG_VALUES,
        fault: Fault::EachAttachment(|it| {
            if it.ops.load == LoadOp::Clear(Color::TRANSPARENT) {
                it.ops.load = LoadOp::Load;
            }
        }),
    },
    Planted {
        name: "resolve_dropped",
        case: "render/multisample/coverage_and_resolve",
        symptom: WRONG_PICTURE,
        fault: Fault::EachAttachment(|it| it.resolve_target = None),
    },
    Planted {
        name: "depth_slice_ignored",
        case: "render/attachment/one_image_of_many",
        symptom: WRONG_VALUES,
        fault: Fault::EachAttachment(|it| it.depth_slice = it.depth_slice.and(Some(0))),
    },
    Planted {
        name: "base_vertex_ignored",
        case: "render/draw/direct",
        symptom: WRONG_PICTURE,
        fault: Fault::EachCommand(|command| {
            if let Command::Draw(draw) = command {
                draw.base_vertex = 0;
            }
        }),
    },
    Planted {
        name: "first_instance_ignored",
        case: "render/draw/direct",
        symptom: WRONG_PICTURE,
        fault: Fault::EachCommand(|command| {
            if let Command::Draw(draw) = command {
                draw.first_instance = 0;
            }
        }),
    },
    Planted {
        name: "vertex_offset_ignored",
        case: "render/vertex/layouts",
        symptom: WRONG_PICTURE,
        fault: Fault::List(|list| {
            list.vertex_buffers.iter_mut().for_each(|it| it.range.offset = 0)
        }),
    },
    Planted {
        name: "barriers_ignore_vertex_input",
        case: "hazard/buffer/store/vertices",
        symptom: HAZARD,
        fault: Fault::List(|list| never_waits(list, Stages::VERTEX_INPUT)),
    },
    Planted {
        name: "barriers_ignore_attachments",
        case: "hazard/texture/copy_to/blend",
        symptom: HAZARD,
        fault: Fault::List(|list| never_waits(list, Stages::ATTACHMENT)),
    },
    Planted {
        name: "barriers_ignore_fragment_shaders",
        case: "hazard/texture/store/fragment_sample",
        symptom: HAZARD,
        fault: Fault::List(|list| never_waits(list, Stages::FRAGMENT)),
    },
    Planted {
        name: "texture_not_awaited_on_the_other_queue",
        case: "hazard/texture/store/vertex_sample",
        symptom: "ComputeThenMain",
        fault: Fault::Submission(|_, after| *after = 0),
    },
    Planted {
        name: "queries_not_resolved",
        case: "query/occlusion",
        symptom: WRONG_VALUES,
        fault: Fault::EachCommand(|command| {
            if let Command::ResolveQueries { destination, .. } = *command {
                *command = Command::ClearBuffer(destination);
            }
        }),
    },
    Planted {
        name: "ticks_taken_for_nanoseconds",
        case: "query/timestamps_are_nanoseconds",
        symptom: "between the timestamps",
        fault: Fault::TimestampPeriod(0.5),
    },
];

/// Makes compute work wait in place of `stage` and all the rest.
fn never_waits(list: &mut CommandList, stage: Stages) {
    list.barriers
        .iter_mut()
        .filter(|it| it.to.contains(stage))
        .for_each(|it| it.to = Stages::COMPUTE);
}
