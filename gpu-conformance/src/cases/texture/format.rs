//! Each core format, through all that it allows outside a render pass.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    for &format in FORMATS {
        suite.add(format!("texture/format/{}", name_of(format.format)), move |gpu| {
            gpu.step("abilities", || abilities(gpu, format))?;
            gpu.step("zeros", || zeros(gpu, format.format, format.can(MULTISAMPLE)))?;
            gpu.step("copies", || round_trip(gpu, format.format, flat([5, 3, 2], 3)))?;
            gpu.step("shaders", || in_shaders(gpu, format))
        });
    }
    for format in DEPTH_FORMATS {
        suite.add(format!("texture/format/{}", name_of(format)), move |gpu| {
            require_format(gpu, format)?;
            gpu.step("zeros", || zeros(gpu, format, true))?;
            depth_or_stencil(gpu, format)
        });
    }
}

fn abilities(gpu: &Gpu, format: Format) -> Outcome {
    let mut usages = TextureUsages::all();
    usages.set(TextureUsages::RENDER_ATTACHMENT, format.can(RENDER));
    usages.set(TextureUsages::STORAGE_BINDING, format.can(STORE));
    same(gpu.texture(format.format, [1, 1])?.usages(), usages)?;
    same(with_samples(gpu, format.format, [1, 1], 4).is_ok(), format.can(MULTISAMPLE))
}

fn zeros(gpu: &Gpu, format: TextureFormat, multisampled: bool) -> Outcome {
    is_blank(gpu, &gpu.texture(format, [3, 2])?)?;
    if multisampled { is_blank(gpu, &with_samples(gpu, format, [3, 2], 4)?) } else { Ok(()) }
}

/// Every level goes from the host through all three copies and back, into textures that start zeroed.
pub(super) fn round_trip(gpu: &Gpu, format: TextureFormat, shape: Shape) -> Outcome {
    let source = Mirror::filled(gpu, describe(format, shape), 1)?;
    let (middle, mut end) =
        (texture_of(gpu, format, shape)?, Mirror::of(texture_of(gpu, format, shape)?));
    end.verify()?;
    let (buffer, layout) = (gpu.buffer::<u8>(8 * KIB)?, rows(16, 256, 4));
    gpu.run(|encoder| {
        source.whole_levels().try_for_each(|area @ (level, ..)| {
            encoder.copy_texture(source.slice(area), middle.mip_level(level))?;
            encoder.copy_texture_to_buffer(middle.mip_level(level), &buffer, layout)?;
            encoder.copy_buffer_to_texture(&buffer, layout, end.slice(area))
        })
    })?;
    end.levels = source.levels;
    end.verify()
}

fn in_shaders(gpu: &Gpu, format: Format) -> Outcome {
    let source = Mirror::filled(gpu, describe(format.format, flat([4, 4, 1], 1)), 2)?;
    let (texture, expected) = (&source.texture, source.texels(source.level(0)));
    same_picture(4, &loaded(gpu, texture, TextureAspect::All)?, &expected, format.slack())?;

    let sampler = gpu.sampler(FilterMode::Linear)?;
    let resources = [("texture_2d<f32>", texture.binding()), ("sampler", sampler.binding())];
    let between = Probe::new(&resources, "textureSampleLevel(t, s, p.xy, 0)")
        .at(gpu, &[[0.25, 0.125, 0.0, 0.0]]);
    let is_float32 = (format.encoding, format.bits[0]) == (Encoding::Float, 32);
    if format.can(FILTER)
        || (is_float32 && gpu.capabilities().contains(Capabilities::FLOAT32_FILTERABLE))
    {
        // Filtering need be no more precise than the format.
        let slack = if format.bits.len() == 3 { 1.0 / 32.0 } else { format.slack().max(STEP) };
        let mean = std::array::from_fn(|it| (expected[0][it] + expected[1][it]) / 2.0);
        same_picture(1, &between?, &[mean], slack)?;
    } else {
        refused!(between, Error::Binding(BindingError::SampleType { .. }));
    }
    if format.can(STORE) { as_storage(gpu, format, texture, &expected) } else { Ok(()) }
}

/// Loads from one storage texture and stores in another, with the rows upside down.
fn as_storage(gpu: &Gpu, format: Format, source: &Texture, expected: &[Texel]) -> Outcome {
    let (name, scalar) = (name_of(format.format), format.encoding.scalar());
    let access = if format.can(READ_WRITE) { "read_write" } else { "write" };
    let pipeline = gpu.compute_pipeline(&format!(
        "@group(0) @binding(0) var source: texture_storage_2d<{name}, read>;
         @group(0) @binding(1) var copy: texture_storage_2d<{name}, {access}>;
         @group(0) @binding(2) var<storage, read_write> seen: array<vec4<{scalar}>>;
         @compute @workgroup_size(4, 4) fn main(@builtin(local_invocation_id) id: vec3u) {{
             seen[id.y * 4 + id.x] = textureLoad(source, id.xy);
             textureStore(copy, vec2(id.x, 3 - id.y), textureLoad(source, id.xy));
         }}"
    ))?;
    let (copy, seen) = (gpu.texture(format.format, [4, 4])?, gpu.buffer::<u8>(256)?);
    let bindings = [(0, source.binding()), (1, copy.binding()), (2, seen.binding())];
    gpu.run(|encoder| encoder.dispatch_workgroups(&pipeline, &bindings, 1))?;
    same_picture(4, &format.encoding.decode_words(&seen.read()?), expected, format.slack())?;
    let flipped = Vec::from_iter(expected.chunks(4).rev()).concat();
    same_picture(4, &picture(&copy)?, &flipped, format.slack())
}

/// Each aspect that the host can write is copied, read and loaded, and leaves the other alone.
fn depth_or_stencil(gpu: &Gpu, format: TextureFormat) -> Outcome {
    let (source, copy) = (gpu.texture(format, [5, 3])?, gpu.texture(format, [5, 3])?);
    let (aspect, encoding, bits) = match format {
        TextureFormat::Depth16Unorm => (TextureAspect::DepthOnly, Encoding::Unorm, 16),
        TextureFormat::Depth32Float => return same_elements(&source.read::<f32>()?, &[0.0; 15]),
        TextureFormat::Depth24Plus => return Ok(()),
        _ => (TextureAspect::StencilOnly, Encoding::Uint, 8),
    };
    let bytes = tame_bytes(encoding, &[bits], 15, 3);
    gpu.queue().write_texture(source.mip_level(0).aspect(aspect), &bytes)?;
    gpu.run(|encoder| encoder.copy_texture(&source, &copy))?;
    same_elements(&copy.mip_level(0).aspect(aspect).read::<u8>()?, &bytes)?;
    let expected = Vec::from_iter(decode(encoding, &[bits], &bytes).iter().map(|it| [it[0]; 4]));
    same_picture(5, &loaded(gpu, &copy, aspect)?, &expected, 1.0 / 65535.0)?;
    if format.is_combined_depth_stencil_format() {
        same_picture(5, &loaded(gpu, &copy, TextureAspect::DepthOnly)?, &[[0.0; 4]; 15], 0.0)?;
    }
    Ok(())
}
