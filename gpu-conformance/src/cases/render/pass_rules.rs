//! The rules for what a render pass sets and uses.

use IndexFormat::{Uint16, Uint32};
use TextureFormat::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: buffers_are_checked);
    rules!(suite, RenderPassError: compute_queue, incompatible_targets, read_only_aspect, usage_conflict, viewport,
        viewport_depth, blend_constant, scissor, vertex_slot, index_type, vertex_buffer_not_set, index_buffer_not_set,
        strip_index_format);
}

/// Runs a pass of 4x2, whose pipeline needs nothing more for a draw.
fn in_a_pass(gpu: &Gpu, body: impl FnOnce(&mut RenderPass) -> Result<()>) -> Result<Texture> {
    with_recipe(gpu, &Recipe::default(), body)
}

fn with_recipe(
    gpu: &Gpu,
    recipe: &Recipe,
    body: impl FnOnce(&mut RenderPass) -> Result<()>,
) -> Result<Texture> {
    drawn(gpu, (RGBA, [4, 2]), &recipe.cached(gpu)?, |pass| {
        pass.set_bindings(&[(0, Binding::value(&Triangle::cover(RED)))])?;
        body(pass)
    })
}

fn compute_queue(gpu: &Gpu, rule: &Rule) -> Outcome {
    let target = gpu.texture(RGBA, [1, 1])?;
    let run =
        |index: usize| gpu.queues()[index].run(|it| it.render_to(target.view(), Color::RED)?.end());
    says(&rule.divides([0], [1], run)?, &["compute queue"])
}

/// Gaps at the end do not count.
fn incompatible_targets(gpu: &Gpu, rule: &Rule) -> Outcome {
    let targets = |targets| Recipe { targets: Some(targets), ..Recipe::default() };
    let unwritten = Some(ColorTargetState { write_mask: ColorWrites::empty(), ..RGBA.into() });
    let bad = [
        Recipe::new(FLAT, Rgba8UnormSrgb),
        Recipe::default().samples(4),
        Recipe::default().depth(depth_test(Depth32Float, CompareFunction::Never, false)),
        targets(vec![None, unwritten]),
    ];
    let error = rule.divides([targets(vec![Some(RGBA.into()), None])], bad, |it| {
        with_recipe(gpu, &it, |_| Ok(()))
    })?;
    says(&error, &["Rgba8UnormSrgb"])
}

/// A stencil operation writes nothing if its mask is empty, or if its face is culled.
fn read_only_aspect(gpu: &Gpu, rule: &Rule) -> Outcome {
    let texture = gpu.texture(Depth24PlusStencil8, [1, 1])?;
    let error = rule.divides(
        [(false, 0, None), (false, 1, Some(Face::Front))],
        [(true, 0, None), (false, 1, None), (false, 1, Some(Face::Back))],
        |(writes_depth, write_mask, cull_mode)| {
            let front =
                StencilFaceState { pass_op: StencilOperation::Invert, ..StencilFaceState::IGNORE };
            let stencil = StencilState { front, write_mask, ..Default::default() };
            let state = DepthStencilState {
                stencil,
                ..depth_test(texture.format(), CompareFunction::Always, writes_depth)
            };
            let primitive = PrimitiveState { cull_mode, ..Default::default() };
            let pipeline =
                Recipe { targets: None, primitive, ..Recipe::default() }.depth(state).build(gpu)?;
            let attachment =
                DepthAttachment { view: texture.view(), depth_ops: None, stencil_ops: None };
            render(gpu, &pass_to(&[], Some(attachment)), &pipeline, |pass| {
                Triangle::cover(RED).draw(pass)
            })
        },
    )?;
    says(&error, &["'subject'", "depth"])
}

/// The pass draws to layer 0, and binds layer 1 and buffer 0 as storage. That counts even without a draw.
fn usage_conflict(gpu: &Gpu, rule: &Rule) -> Outcome {
    let wgsl = shaded(
        "() -> @location(0) vec4f {
            textureStore(stored, vec2(0), vec4f());
            words[0] = 0;
            return textureLoad(sampled, vec2(0), 0);
        }
        @group(0) @binding(1) var<storage, read_write> words: array<u32>;
        @group(0) @binding(2) var stored: texture_storage_2d<rgba8unorm, write>;
        @group(0) @binding(3) var sampled: texture_2d<f32>;",
    );
    let (pipeline, texture) =
        (gpu.render_pipeline(&wgsl, RGBA)?, texture_of(gpu, RGBA, flat([1, 1, 4], 1))?);
    let layers = (0..4).map(|it| layer_of(&texture, 0, it)).collect::<Result<Vec<_>>>()?;
    let buffers = [gpu.buffer_for::<u8>(BufferUsages::default(), 512)?, gpu.buffer(512)?];
    let bind = |pass: &mut RenderPass, uniform: usize, stored: usize, sampled: usize| {
        let (uniform, words) = (buffers[uniform].slice(256..), buffers[0].slice(..256));
        let entries = [
            (0, uniform.binding()),
            (1, words.binding()),
            (2, layers[stored].binding()),
            (3, layers[sampled].binding()),
        ];
        match sampled % 2 {
            0 => pass.set_bindings(&entries),
            _ => pass.set_bind_group(
                0,
                &gpu.create_bind_group("", &pipeline.get_bind_group_layout(0)?, &entries)?,
                &[],
            ),
        }
    };
    let once_bound = |more: &dyn Fn(&mut RenderPass) -> Result<()>| {
        render(gpu, &pass_to(&[kept(&layers[0])], None), &pipeline, |pass| {
            bind(pass, 1, 1, 2)?;
            more(pass)
        })
    };
    for indices in [false, true] {
        rule.divides([1], [0], |it| {
            let bytes = buffers[it].slice(256..);
            once_bound(&|pass| {
                if indices {
                    pass.set_index_buffer(bytes, Uint16)
                } else {
                    pass.set_vertex_buffer(0, bytes)
                }
            })
        })?;
    }
    rule.divides([1], [0], |it| once_bound(&|pass| pass.draw_indirect(buffers[it].slice(256..))))?;
    let bad = [[1, 1, 0], [1, 0, 3], [1, 3, 1], [1, 2, 3], [0, 1, 3]];
    let error = rule.divides([[1, 1, 3], [1, 3, 2]], bad, |[a, b, c]| {
        once_bound(&|pass| bind(pass, a, b, c))
    })?;
    says(&error, &["'subject'", "attachment"])
}

fn viewport(gpu: &Gpu, rule: &Rule) -> Outcome {
    let most = gpu.limits().max_texture_dimension_2d as f32;
    let both_axes = |[start, len]: [f32; 2]| [[start, 0.0, len, 1.0], [0.0, start, 1.0, len]];
    let good = [[0.0, 0.0], [-2.0 * most, most], [most - 1.0, most], [0.5, 0.25]];
    let bad = [
        [0.0, -1.0],
        [0.0, most + 1.0],
        [-2.0 * most - 1.0, 1.0],
        [most, most],
        [f32::NAN, 1.0],
        [0.0, f32::NAN],
    ];
    let error = rule.divides(
        good.into_iter().flat_map(both_axes),
        bad.into_iter().flat_map(both_axes),
        |[x, y, width, height]| {
            in_a_pass(gpu, |pass| {
                pass.set_viewport(x, y, width, height, 0.0, 1.0)
                    .and_then(|()| pass.draw(0..3, 0..1))
            })
        },
    )?;
    says(&error, &["-1"])
}

fn viewport_depth(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [(0.75, 0.25), (-0.1, 1.0), (0.0, 1.1), (f32::NAN, 1.0), (0.0, f32::NAN)];
    let error = rule.divides([(0.0, 1.0), (1.0, 1.0)], bad, |(min, max)| {
        in_a_pass(gpu, |pass| pass.set_viewport(0.0, 0.0, 1.0, 1.0, min, max))
    })?;
    says(&error, &["0.75..0.25"])
}

fn blend_constant(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides([-2.0, f64::MAX], [f64::NAN, f64::INFINITY], |a| {
        in_a_pass(gpu, |pass| pass.set_blend_constant(Color { a, ..Color::BLACK }))
    })?;
    says(&error, &["NaN"])
}

fn scissor(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [[1, 0, 4, 2], [0, 1, 4, 2], [5, 0, 0, 0], [u32::MAX, 0, 2, 1], [0, 1, 1, u32::MAX]];
    let error = rule.divides([[0, 0, 4, 2], [4, 2, 0, 0]], bad, |[x, y, width, height]| {
        in_a_pass(gpu, |pass| {
            pass.set_scissor_rect(x, y, width, height).and_then(|()| pass.draw(0..3, 0..1))
        })
    })?;
    says(&error, &["[1, 0, 4, 2]", "[4, 2]"])
}

fn vertex_slot(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (limit, buffer) = (gpu.limits().max_vertex_buffers, gpu.buffer::<u32>(1)?);
    let error = rule.divides([limit - 1], [limit, u32::MAX], |slot| {
        in_a_pass(gpu, |it| it.set_vertex_buffer(slot, &buffer))
    })?;
    says(&error, &[&format!("slot {limit}")])
}

fn index_type(gpu: &Gpu, rule: &Rule) -> Outcome {
    fn set<T: Pod>(gpu: &Gpu, format: IndexFormat) -> Result<Texture> {
        in_a_pass(gpu, |pass| pass.set_index_buffer(&gpu.buffer::<T>(4)?, format))
    }
    rule.accepts(set::<u8>(gpu, Uint32))?;
    rule.refuses(set::<f32>(gpu, Uint32))?;
    rule.divides([Uint16], [Uint32], |format| set::<[u16; 3]>(gpu, format))?;
    says(&rule.divides([Uint32], [Uint16], |format| set::<u32>(gpu, format))?, &["u32", "Uint16"])
}

fn buffers_are_checked(gpu: &Gpu) -> Outcome {
    type Set = fn(&mut RenderPass, BufferSlice) -> Result<()>;
    let setters: [(BufferUsages, usize, Set); _] = [
        (BufferUsages::VERTEX, 4, |pass, it| pass.set_vertex_buffer(0, it)),
        (BufferUsages::INDEX, 2, |pass, it| pass.set_index_buffer(it, Uint16)),
        (BufferUsages::INDEX, 4, |pass, it| pass.set_index_buffer(it, Uint32)),
    ];
    for (usage, alignment, set) in setters {
        let with = |usage, start: usize| {
            in_a_pass(gpu, |pass| set(pass, gpu.buffer_for(usage, 8)?.slice(start..)))
        };
        with(usage, alignment)?;
        refused!(with(usage, alignment / 2), Error::Buffer(BufferError::UnalignedOffset { .. }));
        refused!(with(usage, 12), Error::Buffer(BufferError::OutOfBounds { .. }));
        refused!(
            with(BufferUsages::default() - usage, 0),
            Error::Buffer(BufferError::MissingUsage { .. })
        );
    }
    Ok(())
}

/// Even for a layout without attributes, and a draw without vertices.
fn vertex_buffer_not_set(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (recipe, buffer) = (
        Recipe { buffers: &[None, per_vertex(4, &[])], ..Recipe::default() },
        gpu.buffer::<u32>(3)?,
    );
    let error = rule.divides([(1, 3)], [(0, 3), (2, 0)], |(slot, count)| {
        with_recipe(gpu, &recipe, |pass| {
            pass.set_vertex_buffer(slot, &buffer).and_then(|()| pass.draw(0..count, 0..1))
        })
    })?;
    says(&error, &["slot 1"])
}

/// Makes an indexed draw of each kind, with indices in `format` if there is one.
fn indexed(
    gpu: &Gpu,
    recipe: &Recipe,
    format: Option<IndexFormat>,
    indirect: bool,
) -> Result<Texture> {
    let zeros = gpu.buffer::<u8>(20)?;
    with_recipe(gpu, recipe, |pass| {
        format.map_or(Ok(()), |format| pass.set_index_buffer(&zeros, format))?;
        if indirect { pass.draw_indexed_indirect(&zeros) } else { pass.draw_indexed(0..3, 0, 0..1) }
    })
}

fn index_buffer_not_set(gpu: &Gpu, rule: &Rule) -> Outcome {
    [false, true].into_iter().try_for_each(|indirect| {
        says(
            &rule.divides([Some(Uint16)], [None], |it| {
                indexed(gpu, &Recipe::default(), it, indirect)
            })?,
            &["'subject'"],
        )
    })
}

fn strip_index_format(gpu: &Gpu, rule: &Rule) -> Outcome {
    let mut recipe = Recipe::default().topology(PrimitiveTopology::TriangleStrip);
    [false, true].into_iter().try_for_each(|indirect| {
        let error = rule.divides([Some(Uint16)], [Some(Uint32), None], |expected| {
            recipe.primitive.strip_index_format = expected;
            indexed(gpu, &recipe, Some(Uint16), indirect)
        })?;
        says(&error, &["Uint32", "Uint16"])
    })
}
