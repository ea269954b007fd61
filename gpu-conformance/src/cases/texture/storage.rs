//! Storage textures.

use TextureFormat::R32Uint;
use TextureViewDimension::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: each_dimension, outside_the_view, mip_chain_in_one_pass, size_and_layers);
}

/// Adds 7 in place to each texel of the grid, through a view of `area`.
fn add_seven(
    gpu: &Gpu,
    queue: &Queue,
    mirror: &mut Mirror,
    (dimension, area): (TextureViewDimension, Area),
    grid: [u32; 3],
) -> Result<()> {
    let (level, [.., layer], [.., layers]) = area;
    let (ty, at, layers) = match dimension {
        D1 => ("1d", "id.x", 1),
        D2 => ("2d", "id.xy", 1),
        D2Array => ("2d_array", "id.xy, id.z", layers),
        _ => ("3d", "id", 1),
    };
    let pipeline = gpu.pipeline(&format!(
        "@group(0) @binding(0) var t: texture_storage_{ty}<r32uint, read_write>;
         @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {{
             textureStore(t, {at}, textureLoad(t, {at}) + 7);
         }}"
    ))?;
    let view = view_as(&mirror.texture, dimension, part(level..level + 1, layer..layer + layers))?;
    queue.run(|encoder| encoder.dispatch_workgroups(&pipeline, &[(0, view.binding())], grid))?;
    let words = plus(&bytemuck::pod_collect_to_vec(&mirror.get(area)), 7);
    mirror.set(area, bytemuck::cast_slice(&words));
    Ok(())
}

const LAYERED: Shape = flat([6, 4, 4], 3);

fn each_dimension(gpu: &Gpu) -> Outcome {
    for (shape, view @ (dimension, area)) in [
        (line(5), (D1, (0, [0; 3], [5, 1, 1]))),
        (LAYERED, (D2, (1, [0, 0, 2], [3, 2, 1]))),
        (LAYERED, (D2Array, (1, [0, 0, 1], [3, 2, 2]))),
        (volume([6, 4, 8], 3), (D3, (1, [0; 3], [3, 2, 4]))),
    ] {
        let mut mirror = Mirror::filled(gpu, describe(R32Uint, shape), 1)?;
        gpu.queues()
            .iter()
            .try_for_each(|queue| add_seven(gpu, queue, &mut mirror, view, area.2))?;
        gpu.step(format_args!("{dimension:?}"), || mirror.verify())?;
    }
    Ok(())
}

/// A store out of bounds may land anywhere in the view, but nowhere else.
fn outside_the_view(gpu: &Gpu) -> Outcome {
    let (mut mirror, area) =
        (Mirror::filled(gpu, describe(R32Uint, LAYERED), 1)?, (1, [0, 0, 1], [3, 2, 2]));
    add_seven(gpu, &gpu.queue(), &mut mirror, (D2Array, area), [20, 20, 6])?;
    mirror.set(area, &mirror.slice(area).read()?);
    mirror.verify()
}

/// Each dispatch samples the level that the one before it stored.
fn mip_chain_in_one_pass(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(
        "@group(0) @binding(0) var fine: texture_2d<u32>;
         @group(0) @binding(1) var coarse: texture_storage_2d<r32uint, write>;
         @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
             var sum = vec4u();
             for (var i = 0u; i < 4; i++) { sum += textureLoad(fine, id.xy * 2 + vec2(i % 2, i / 2), 0); }
             textureStore(coarse, id.xy, sum);
         }",
    )?;
    let (texture, words) = (texture_of(gpu, R32Uint, flat([32, 32, 1], 6))?, pattern(32 * 32, 1));
    gpu.queue().write_texture(&texture, &words)?;
    gpu.run(|encoder| {
        let mut pass = encoder.begin_compute_pass("")?;
        pass.set_pipeline(&pipeline)?;
        (1..6).try_for_each(|level| {
            let (fine, coarse) = (layer_of(&texture, level - 1, 0)?, layer_of(&texture, level, 0)?);
            let group = group_for(gpu, &pipeline, &[(0, fine.binding()), (1, coarse.binding())])?;
            pass.set_bind_group(0, &group, &[])?;
            pass.dispatch_workgroups([32 >> level, 32 >> level])
        })
    })?;
    same(texture.mip_level(5).read()?, vec![words.into_iter().fold(0, u32::wrapping_add)])
}

fn size_and_layers(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(&single(
        "alias Layers = texture_storage_2d_array<r32uint, read_write>;
         @group(0) @binding(1) var t: Layers;
         fn count(layers: Layers) -> u32 { return textureNumLayers(layers); }",
        "out[0] = textureDimensions(t).x; out[1] = textureNumLayers(t); out[2] = count(t);",
    ))?;
    let view = texture_of(gpu, R32Uint, LAYERED)?.create_view(&part(1..2, 2..4))?;
    same_elements(&output_of(gpu, &pipeline, &[("t", view.binding())], 3)?, &[3, 2, 2])
}
