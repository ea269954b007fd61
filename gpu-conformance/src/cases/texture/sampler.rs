//! Samplers, against a model of one.

use AddressMode::*;
use FilterMode::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: address_modes, filters, level_clamps, anisotropic, comparisons, gather);
    rules!(suite, TextureError: lod_clamp, anisotropy);
}

/// The two cells that `position` lies between, with their weights. Cells are centred on whole numbers.
fn taps(position: f64, linear: bool) -> [(i32, f64); 2] {
    let position = if linear { position } else { position.round() };
    let (first, weight) = (position.floor(), position.rem_euclid(1.0));
    [(first as i32, 1.0 - weight), (first as i32 + 1, weight)]
}

fn wrap(mode: AddressMode, index: i32, size: i32) -> u32 {
    let folded = index.rem_euclid(2 * size);
    (match mode {
        ClampToEdge => index.clamp(0, size - 1),
        Repeat => index.rem_euclid(size),
        MirrorRepeat => folded.min(2 * size - 1 - folded),
    }) as u32
}

/// `textureSampleLevel` of a 3D texture that is 4 texels on each side.
fn model(mirror: &Mirror, sampler: &SamplerDescriptor, point: [f32; 4]) -> Texel {
    let lod = f64::from(point[3].clamp(sampler.lod_min_clamp, sampler.lod_max_clamp));
    let linear = Linear == if lod > 0.0 { sampler.min_filter } else { sampler.mag_filter };
    let modes = [sampler.address_mode_u, sampler.address_mode_v, sampler.address_mode_w];
    let mut sum = [0.0; 4];
    for (level, share) in taps(lod, sampler.mipmap_filter == MipmapFilterMode::Linear) {
        let (level, size) = (level.min(2), 4 >> level.min(2));
        for corner in 0..8 {
            let tap = |axis: usize| {
                let position = f64::from(point[axis]) * f64::from(size) - 0.5;
                let (index, weight) = taps(position, linear)[corner >> axis & 1];
                (wrap(modes[axis], index, size), weight)
            };
            let [x, y, z] = [0, 1, 2].map(tap);
            let texel = mirror.texel(level as u32, [x.0, y.0, z.0]);
            sum = std::array::from_fn(|it| sum[it] + texel[it] * share * x.1 * y.1 * z.1);
        }
    }
    sum
}

/// The points are odd sixteenths from -1 to 2: never on the edge of a texel, and exact in the four
/// bits that a filter's weights must have.
fn agrees(
    gpu: &Gpu,
    samplers: impl IntoIterator<Item = SamplerDescriptor<'static>>,
    lods: &[f32],
) -> Outcome {
    let mirror = Mirror::filled(gpu, describe(RGBA, volume([4; 3], 3)), 1)?;
    let point = |(index, random): (usize, &u32)| {
        let [x, y, z] =
            [24, 16, 8].map(|shift| ((random >> shift) % 24 * 2 + 1) as f32 / 16.0 - 1.0);
        [x, y, z, lods[index % lods.len()]]
    };
    let points: Vec<_> = pattern(64, 1).iter().enumerate().map(point).collect();
    samplers.into_iter().try_for_each(|descriptor| {
        gpu.step(format_args!("{descriptor:?}"), || {
            let sampler = gpu.create_sampler(&descriptor)?;
            let resources =
                [("texture_3d<f32>", mirror.texture.binding()), ("sampler", sampler.binding())];
            let texels =
                Probe::new(&resources, "textureSampleLevel(t, s, p.xyz, p.w)").at(gpu, &points)?;
            let expected = Vec::from_iter(points.iter().map(|&it| model(&mirror, &descriptor, it)));
            // Each of the four interpolations may round to the format.
            same_picture(8, &texels, &expected, 4.0 * STEP)
        })
    })
}

fn address_modes(gpu: &Gpu) -> Outcome {
    let mode = |index: usize| [ClampToEdge, Repeat, MirrorRepeat][index % 3];
    let sampler = |index: usize| SamplerDescriptor {
        address_mode_v: mode(index + 1),
        address_mode_w: mode(index + 2),
        ..SamplerDescriptor::new([Nearest, Linear][index / 3], mode(index))
    };
    agrees(gpu, (0..6).map(sampler), &[0.0])
}

fn filters(gpu: &Gpu) -> Outcome {
    let sampler = |index: usize| SamplerDescriptor {
        mag_filter: [Nearest, Linear][index % 2],
        min_filter: [Nearest, Linear][index / 2 % 2],
        ..SamplerDescriptor::new([Nearest, Linear][index / 4], Repeat)
    };
    agrees(gpu, (0..8).map(sampler), &[-1.0, 0.0, 0.75, 1.0, 1.25, 2.0, 9.0])
}

fn level_clamps(gpu: &Gpu) -> Outcome {
    let sampler = |(lod_min_clamp, lod_max_clamp)| SamplerDescriptor {
        lod_min_clamp,
        lod_max_clamp,
        ..SamplerDescriptor::new(Linear, Repeat)
    };
    agrees(gpu, [(0.0, 0.0), (1.0, 1.0), (0.5, 1.5), (2.0, 1000.0)].map(sampler), &[0.0, 1.0, 2.0])
}

/// How it filters is the driver's choice, but one colour stays that colour.
fn anisotropic(gpu: &Gpu) -> Outcome {
    let texture = gpu.texture_from(RGBA, [4, 4], &[[51u8, 102, 153, 255]; 16])?;
    [2, 16, u16::MAX].into_iter().try_for_each(|anisotropy_clamp| {
        let descriptor =
            SamplerDescriptor { anisotropy_clamp, ..SamplerDescriptor::new(Linear, Repeat) };
        let sampler = gpu.create_sampler(&descriptor)?;
        let resources = [("texture_2d<f32>", texture.binding()), ("sampler", sampler.binding())];
        let probe = Probe::new(&resources, "textureSampleGrad(t, s, p.xy, p.zw, p.wz / 8)");
        same_picture(
            1,
            &probe.at(gpu, &[[0.3, 0.6, 1.0, 0.0]])?,
            &[[0.2, 0.4, 0.6, 1.0]],
            2.0 * STEP,
        )
    })
}

fn comparisons(gpu: &Gpu) -> Outcome {
    let texture = gpu.texture_from(TextureFormat::Depth16Unorm, [3, 1], &[0, 0x8000, u16::MAX])?;
    let pairs =
        [0.0, 0.25, 0.75, 1.0].map(|reference| [0.0, 0.5, 1.0].map(|depth| (reference, depth)));
    let pairs = pairs.as_flattened();
    let points =
        Vec::from_iter(pairs.iter().map(|&(it, depth)| [(depth * 4.0 + 1.0) / 6.0, 0.5, it, 0.0]));
    COMPARISONS.into_iter().try_for_each(|compare| {
        let sampler = gpu
            .create_sampler(&SamplerDescriptor { compare: Some(compare), ..Default::default() })?;
        let resources =
            [("texture_depth_2d", texture.binding()), ("sampler_comparison", sampler.binding())];
        let passed = Probe::new(&resources, "textureSampleCompareLevel(t, s, p.xy, p.z)")
            .at(gpu, &points)?;
        let expected =
            Vec::from_iter(pairs.iter().map(|&(a, b)| [passes(compare, a, b).into(); 4]));
        gpu.step(format_args!("{compare:?}"), || same_picture(3, &passed, &expected, 0.0))
    })
}

fn gather(gpu: &Gpu) -> Outcome {
    let mirror = Mirror::filled(gpu, describe(RGBA, flat([2, 2, 1], 1)), 1)?;
    let sampler = gpu.sampler(Nearest)?;
    let resources = [("texture_2d<f32>", mirror.texture.binding()), ("sampler", sampler.binding())];
    let greens = Probe::new(&resources, "textureGather(1, t, s, p.xy)").at(gpu, &[[0.5; 4]])?;
    let expected = [[0, 1, 0], [1, 1, 0], [1, 0, 0], [0; 3]].map(|at| mirror.texel(0, at)[1]);
    same_picture(1, &greens, &[expected], STEP)
}

fn lod_clamp(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(
        [(0.0, 0.0), (2.0, 2.0), (0.0, f32::MAX)],
        [(2.0, 1.5), (-0.5, 1.0), (f32::NAN, 1.0), (0.0, f32::NAN), (0.0, f32::INFINITY)],
        |(lod_min_clamp, lod_max_clamp)| {
            gpu.create_sampler(&SamplerDescriptor {
                lod_min_clamp,
                lod_max_clamp,
                ..Default::default()
            })
        },
    )?;
    says(&error, &["2..1.5"])
}

fn anisotropy(gpu: &Gpu, rule: &Rule) -> Outcome {
    let linear =
        SamplerDescriptor { anisotropy_clamp: 2, ..SamplerDescriptor::new(Linear, Repeat) };
    let bad = [
        SamplerDescriptor { mag_filter: Nearest, ..linear },
        SamplerDescriptor { min_filter: Nearest, ..linear },
        SamplerDescriptor { mipmap_filter: MipmapFilterMode::Nearest, ..linear },
        SamplerDescriptor { anisotropy_clamp: 0, ..linear },
    ];
    says(&rule.divides([linear], bad, |it| gpu.create_sampler(&it))?, &["anisotropy 2"])
}
