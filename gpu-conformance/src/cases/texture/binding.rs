//! The rules for binding views and samplers.

use SamplerBindingType::*;
use StorageTextureAccess::*;
use TextureFormat::*;
use TextureSampleType::{Depth, Float, Sint, Uint};
use TextureViewDimension::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: depth_as_unfilterable_float, kinds_do_not_mix, from_another_device);
    rules!(suite, LayoutError: multisampled_texture, storage_cube, storage_access);
    rules!(suite, PipelineError: unfilterable_texture);
    rules!(suite, BindingError: both_aspects, sample_type, view_dimension, multisampling, storage_format,
        storage_mip_levels, sampler_type, texture_aliased);
}

const FILTERABLE: TextureSampleType = Float { filterable: true };
const UNFILTERABLE: TextureSampleType = Float { filterable: false };

fn texture(
    sample_type: TextureSampleType,
    view_dimension: TextureViewDimension,
    multisampled: bool,
) -> BindingType {
    BindingType::Texture { sample_type, view_dimension, multisampled }
}

pub(super) fn sampled(view_dimension: TextureViewDimension) -> BindingType {
    texture(UNFILTERABLE, view_dimension, false)
}

pub(super) fn storage(format: TextureFormat, view_dimension: TextureViewDimension) -> BindingType {
    BindingType::StorageTexture { access: WriteOnly, format, view_dimension }
}

fn layout(gpu: &Gpu, ty: BindingType) -> Result<BindGroupLayout> {
    gpu.create_bind_group_layout("subject", &[entry(0, ty)])
}

pub(super) fn bind(gpu: &Gpu, ty: BindingType, resource: Binding) -> Result<BindGroup> {
    gpu.create_bind_group("subject", &layout(gpu, ty)?, &[(0, resource)])
}

fn depth_as_unfilterable_float(gpu: &Gpu) -> Outcome {
    let depth = gpu.texture_from(Depth16Unorm, [1, 1], &[u16::MAX / 5])?;
    let resources = [("texture_2d<f32>", depth.binding())];
    let texels = Probe::new(&resources, "textureLoad(t, i.xy, 0).x").at(gpu, &[[0.0; 4]])?;
    same_picture(1, &texels, &[[0.2; 4]], 1.0 / 65535.0)
}

fn kinds_do_not_mix(gpu: &Gpu) -> Outcome {
    let (texture, sampler) = (gpu.texture(RGBA, [1, 1])?, gpu.sampler(FilterMode::Nearest)?);
    let buffer = gpu.buffer::<u32>(1)?;
    let kinds = [
        (sampled(D2), texture.binding()),
        (BindingType::Sampler(Filtering), sampler.binding()),
        (Uniform.into(), buffer.binding()),
    ];
    for (index, (ty, own)) in kinds.into_iter().enumerate() {
        bind(gpu, ty, own)?;
        for other in [1, 2].map(|step| kinds[(index + step) % 3].1) {
            refused!(bind(gpu, ty, other), Error::Binding(BindingError::WrongKind { .. }));
        }
    }
    Ok(())
}

fn from_another_device(gpu: &Gpu) -> Outcome {
    let (own, other) = (gpu.texture(RGBA, [1, 1])?, gpu.late()?);
    let (texture, sampler) = (other.texture(RGBA, [1, 1])?, other.sampler(FilterMode::Nearest)?);
    for result in [
        bind(gpu, sampled(D2), texture.binding()).map(drop),
        bind(gpu, BindingType::Sampler(Filtering), sampler.binding()).map(drop),
        gpu.encoder().copy_texture(&own, &texture),
        gpu.queue().write_texture(&texture, &[0u32]),
    ] {
        refused!(result, Error::Device(DeviceError::WrongDevice { .. }));
    }
    Ok(())
}

fn multisampled_texture(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(
        [(UNFILTERABLE, D2), (Depth, D2), (Uint, D2)],
        [(FILTERABLE, D2), (UNFILTERABLE, D2Array), (Uint, D3)],
        |(ty, dimension)| layout(gpu, texture(ty, dimension, true)),
    )?;
    says(&error, &["binding 0", "'subject'"])
}

fn storage_cube(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule
        .divides([D1, D2, D2Array, D3], [Cube, CubeArray], |it| layout(gpu, storage(RGBA, it)))?;
    says(&error, &["binding 0", "'subject'"])
}

fn storage_access(gpu: &Gpu, rule: &Rule) -> Outcome {
    let pairs = |allowed| {
        let accesses = [(WriteOnly, STORE), (ReadOnly, STORE), (ReadWrite, READ_WRITE)];
        let all = FORMATS.iter().flat_map(move |it| accesses.map(|access| (it, access)));
        all.filter(move |(it, access)| it.can(access.1) == allowed)
            .map(|(it, access)| (it.format, access.0))
    };
    let error = rule.divides(pairs(true), pairs(false), |(format, access)| {
        layout(gpu, BindingType::StorageTexture { access, format, view_dimension: D2 })
    })?;
    says(&error, &["R8Unorm", "WriteOnly"])
}

fn unfilterable_texture(gpu: &Gpu, rule: &Rule) -> Outcome {
    let wgsl = single(
        "@group(0) @binding(1) var image: texture_2d<f32>; @group(0) @binding(2) var lens: sampler;",
        "out[0] = u32(textureSampleLevel(image, lens, vec2f(), 0).x);",
    );
    let good = [(FILTERABLE, Filtering), (UNFILTERABLE, NonFiltering)];
    let error = rule.divides(good, [(UNFILTERABLE, Filtering)], |(ty, sampler)| {
        let (image, lens) = (texture(ty, D2, false), BindingType::Sampler(sampler));
        compile_with(gpu, &wgsl, &[entry(0, Storage), entry(1, image), entry(2, lens)])
    })?;
    says(&error, &["'image'", "'lens'"])
}

fn both_aspects(gpu: &Gpu, rule: &Rule) -> Outcome {
    let both = texture_of(gpu, Depth24PlusStencil8, flat([1; 3], 1))?;
    let error = rule.divides([TextureAspect::DepthOnly], [TextureAspect::All], |aspect| {
        bind(gpu, texture(Depth, D2, false), aspect_of(&both, aspect)?.binding())
    })?;
    says(&error, &["'subject'"])
}

fn sample_type(gpu: &Gpu, rule: &Rule) -> Outcome {
    for (format, good) in [
        (RGBA, &[FILTERABLE, UNFILTERABLE][..]),
        (R8Uint, &[Uint]),
        (R8Sint, &[Sint]),
        (Depth32Float, &[Depth, UNFILTERABLE]),
        (Stencil8, &[Uint]),
    ] {
        let image = gpu.texture(format, [1, 1])?;
        let bad = [FILTERABLE, UNFILTERABLE, Uint, Sint, Depth]
            .into_iter()
            .filter(|it| !good.contains(it));
        let error = rule
            .divides(good.to_vec(), bad, |it| bind(gpu, texture(it, D2, false), image.binding()))?;
        says(&error, &[&format!("{format:?}")])?;
    }
    Ok(())
}

fn view_dimension(gpu: &Gpu, rule: &Rule) -> Outcome {
    let image = texture_of(gpu, RGBA, flat([1, 1, 6], 1))?;
    let (good, bad) = (
        [sampled(D2Array), storage(RGBA, D2Array)],
        [sampled(Cube), sampled(D2), storage(RGBA, D3)],
    );
    says(&rule.divides(good, bad, |ty| bind(gpu, ty, image.binding()))?, &["D2Array", "Cube"])
}

fn multisampling(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error =
        rule.divides([(4, true), (1, false)], [(4, false), (1, true)], |(samples, many)| {
            bind(
                gpu,
                texture(UNFILTERABLE, D2, many),
                with_samples(gpu, RGBA, [1, 1], samples)?.binding(),
            )
        })?;
    says(&error, &["4 samples"])
}

fn storage_format(gpu: &Gpu, rule: &Rule) -> Outcome {
    let image = gpu.texture(RGBA, [1, 1])?;
    let error = rule.divides([RGBA], [Rgba8Snorm, R32Float], |it| {
        bind(gpu, storage(it, D2), image.binding())
    })?;
    says(&error, &["Rgba8Unorm", "Rgba8Snorm"])
}

fn storage_mip_levels(gpu: &Gpu, rule: &Rule) -> Outcome {
    let image = texture_of(gpu, RGBA, flat([2, 2, 1], 2))?;
    let error = rule.divides([0..1, 1..2], Some(0..2), |levels| {
        bind(gpu, storage(RGBA, D2), image.create_view(&part(levels, 0..1))?.binding())
    })?;
    says(&error, &["2 mip levels"])
}

fn sampler_type(gpu: &Gpu, rule: &Rule) -> Outcome {
    let nearest = SamplerDescriptor::default();
    for (descriptor, good) in [
        (nearest, &[Filtering, NonFiltering][..]),
        (SamplerDescriptor { mag_filter: FilterMode::Linear, ..nearest }, &[Filtering]),
        (SamplerDescriptor { mipmap_filter: MipmapFilterMode::Linear, ..nearest }, &[Filtering]),
        (SamplerDescriptor { compare: Some(CompareFunction::Less), ..nearest }, &[Comparison]),
    ] {
        let sampler = gpu.create_sampler(&descriptor)?;
        let bad = [Filtering, NonFiltering, Comparison].into_iter().filter(|it| !good.contains(it));
        rule.divides(good.to_vec(), bad, |it| {
            bind(gpu, BindingType::Sampler(it), sampler.binding())
        })?;
    }
    Ok(())
}

/// Level 1 of layer 1 is stored to, with bindings given and in a bind group.
fn texture_aliased(gpu: &Gpu, rule: &Rule) -> Outcome {
    let pipeline = gpu.pipeline(
        "@group(0) @binding(0) var seen: texture_2d_array<f32>;
         @group(0) @binding(1) var stored: texture_storage_2d<rgba8unorm, write>;
         @compute @workgroup_size(1) fn main() { textureStore(stored, vec2(0), textureLoad(seen, vec2(0), 0, 0)); }",
    )?;
    let image = texture_of(gpu, RGBA, flat([4, 4, 3], 3))?;
    let stored = layer_of(&image, 1, 1)?;
    for in_a_group in [false, true] {
        let error = rule.divides(
            [(0..1, 0..3), (2..3, 0..3), (0..3, 0..1), (0..3, 2..3)],
            [(1..2, 1..2), (0..2, 0..2), (1..3, 1..3)],
            |(levels, layers)| {
                let seen = image.create_view(&part(levels, layers))?;
                let bindings = [(0, seen.binding()), (1, stored.binding())];
                gpu.run(|encoder| match in_a_group {
                    true => {
                        pass_of(encoder, &pipeline, &group_for(gpu, &pipeline, &bindings)?, &[])
                    }
                    false => encoder.dispatch_workgroups(&pipeline, &bindings, 1),
                })
            },
        )?;
        says(&error, &["'subject'", "@binding(0)", "@binding(1)"])?;
    }

    let wgsl = "@group(0) @binding(0) var stored: texture_storage_2d<rgba8unorm, write>;
        @compute @workgroup_size(1) fn main() { textureStore(stored, vec2(0), vec4(1.0)); }";
    let ty = BindingType::StorageTexture {
        access: StorageTextureAccess::WriteOnly,
        format: RGBA,
        view_dimension: TextureViewDimension::D2,
    };
    rule.divides([ShaderStages::FRAGMENT], [ShaderStages::COMPUTE], |visibility| {
        let entries = [entry(0, ty), BindGroupLayoutEntry { visibility, ..entry(1, ty) }];
        let pipeline = compile_with(gpu, wgsl, &entries)?;
        let group = group_for(gpu, &pipeline, &[0, 1].map(|at| (at, stored.binding())))?;
        gpu.run(|encoder| pass_of(encoder, &pipeline, &group, &[]))
    })?;
    Ok(())
}
