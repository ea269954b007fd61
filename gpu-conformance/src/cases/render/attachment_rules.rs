//! The rules for a pass's attachments, and those of them that a pipeline's targets share.

use TextureFormat::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: usage_and_device);
    rules!(suite, AttachmentError: no_attachments, too_many_colors, bytes_per_sample, not_color_renderable,
        not_depth_stencil, not_one_image, depth_slice, size_mismatch, sample_count_mismatch, overlap,
        resolve_sample_count, resolve_format, not_resolvable, clear_color, clear_depth, missing_aspect);
}

/// The formats of the colour targets, and that for depth.
type Targets = (Vec<Option<TextureFormat>>, Option<TextureFormat>);

/// Checks both a pass and a pipeline.
fn targets(gpu: &Gpu, rule: &Rule, good: &[Targets], bad: &[Targets], parts: &[&str]) -> Outcome {
    let error = rule.divides(good, bad, |(colors, depth)| {
        let create = |format: &Option<_>| format.map(|it| gpu.texture(it, [1, 1])).transpose();
        let (colors, depth) =
            (colors.iter().map(create).collect::<Result<Vec<_>>>()?, create(depth)?);
        let colors = Vec::from_iter(colors.iter().map(|it| kept(it.as_ref()?.view())));
        empty_pass(
            gpu,
            &pass_to(&colors, depth.as_ref().map(|it| DepthAttachment::clear(it.view(), 0.0))),
        )
    })?;
    says(&error, parts)?;
    let wgsl = shaded("() {}");
    let error = rule.divides(good, bad, |(colors, depth)| {
        let unwritten = |format: TextureFormat| ColorTargetState {
            write_mask: ColorWrites::empty(),
            ..format.into()
        };
        let targets = Some(colors.iter().map(|it| it.map(unwritten)).collect());
        let depth_stencil = depth.map(|it| depth_test(it, CompareFunction::Always, false));
        Recipe { wgsl: &wgsl, targets, depth_stencil, ..Recipe::default() }.build(gpu)
    })?;
    says(&error, parts)
}

fn no_attachments(gpu: &Gpu, rule: &Rule) -> Outcome {
    let good = [(vec![None], Some(Stencil8)), (vec![None, Some(RGBA)], None)];
    targets(gpu, rule, &good, &[(vec![], None), (vec![None; 2], None)], &["'subject'"])
}

fn too_many_colors(gpu: &Gpu, rule: &Rule) -> Outcome {
    let full = vec![Some(R8Unorm); gpu.limits().max_color_attachments as usize];
    let bad = [Some(R8Unorm), None].map(|more| ([&full[..], &[more]].concat(), None));
    targets(gpu, rule, &[(full.clone(), None)], &bad, &[&format!("most is {}", full.len())])
}

/// Eight bits of four channels cost 8 bytes, and each target starts at a multiple of its alignment.
fn bytes_per_sample(gpu: &Gpu, rule: &Rule) -> Outcome {
    let colors = |formats: &[TextureFormat]| (formats.iter().copied().map(Some).collect(), None);
    let good = [colors(&[RGBA; 4]), colors(&[R32Float, RGBA, Rgba32Float, R8Unorm, R8Unorm])];
    let bad = [colors(&[RGBA; 5]), colors(&[R8Unorm, R32Float, RGBA, Rgba32Float, R8Unorm])];
    targets(gpu.portable()?, rule, &good, &bad, &["40 bytes", "32"])
}

fn not_color_renderable(gpu: &Gpu, rule: &Rule) -> Outcome {
    let [good, bad @ ..] =
        [RGBA, R8Snorm, Rg11b10Ufloat, Depth16Unorm].map(|it| (vec![Some(it)], None));
    targets(gpu, rule, &[good], &bad, &["R8Snorm"])
}

fn not_depth_stencil(gpu: &Gpu, rule: &Rule) -> Outcome {
    targets(gpu, rule, &[(vec![], Some(Depth16Unorm))], &[(vec![], Some(R32Float))], &["R32Float"])
}

/// The three places for a view.
#[derive(Clone, Copy, Debug)]
enum Place {
    Color,
    Resolve,
    Depth,
}

impl Place {
    /// Runs a pass of 2x2 with a view here. `view` is given the format that fits.
    fn attach(
        self,
        gpu: &Gpu,
        view: impl FnOnce(TextureFormat) -> Result<TextureView>,
    ) -> Result<Submission> {
        let first = with_samples(gpu, RGBA, [2, 2], if let Self::Resolve = self { 4 } else { 1 })?;
        let view = view(if let Self::Depth = self { Depth24PlusStencil8 } else { RGBA })?;
        match self {
            Self::Color => empty_pass(gpu, &pass_to(&[kept(first.view()), kept(&view)], None)),
            Self::Resolve => empty_pass(gpu, &pass_to(&[resolved(first.view(), RED, &view)], None)),
            Self::Depth => empty_pass(
                gpu,
                &pass_to(&[kept(first.view())], Some(DepthAttachment::clear(&view, 0.0))),
            ),
        }
    }
}

const PLACES: [Place; 3] = [Place::Color, Place::Resolve, Place::Depth];

fn usage_and_device(gpu: &Gpu) -> Outcome {
    for place in PLACES {
        let with = |device: &Device, usages| {
            place.attach(gpu, |format| {
                let descriptor = TextureDescriptor {
                    usages: Some(usages),
                    ..TextureDescriptor::new(format, [2, 2])
                };
                Ok(device.create_texture(&descriptor)?.view().clone())
            })
        };
        with(gpu, TextureUsages::RENDER_ATTACHMENT)?;
        refused!(
            with(gpu, TextureUsages::TEXTURE_BINDING),
            Error::Texture(TextureError::MissingUsage { .. })
        );
        refused!(
            with(gpu.late()?, TextureUsages::RENDER_ATTACHMENT),
            Error::Device(DeviceError::WrongDevice { .. })
        );
    }
    Ok(())
}

/// An array view of one layer will do.
fn not_one_image(gpu: &Gpu, rule: &Rule) -> Outcome {
    for place in PLACES {
        rule.divides([(0..1, 1..2)], [(0..2, 0..1), (0..1, 0..2)], |(levels, layers)| {
            place.attach(gpu, |format| {
                texture_of(gpu, format, flat([2; 3], 2))?.create_view(&part(levels, layers))
            })
        })?;
    }
    let depth_alone =
        |format| aspect_of(&texture_of(gpu, format, flat([2, 2, 1], 1))?, TextureAspect::DepthOnly);
    says(&rule.refuses(Place::Depth.attach(gpu, depth_alone))?, &["'subject'"])
}

fn depth_slice(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (solid, square) = (volume([4; 3], 2), flat([4, 4, 1], 2));
    let bad = [(solid, Some(2)), (solid, None), (solid, Some(u32::MAX)), (square, Some(0))];
    let error = rule.divides([(solid, Some(1)), (square, None)], bad, |(shape, depth_slice)| {
        let view = texture_of(gpu, RGBA, shape)?.create_view(&part(1..2, 0..1))?;
        empty_pass(
            gpu,
            &pass_to(
                &[Some(ColorAttachment { depth_slice, ..ColorAttachment::load(&view) })],
                None,
            ),
        )
    })?;
    rule.refuses(
        Place::Resolve.attach(gpu, |it| texture_of(gpu, it, solid)?.create_view(&part(1..2, 0..1))),
    )?;
    says(&error, &["Some(2)"])
}

fn size_mismatch(gpu: &Gpu, rule: &Rule) -> Outcome {
    PLACES.into_iter().try_for_each(|place| {
        let error = rule.divides([[5, 4, 1]], [[6, 4, 1], [4, 2, 1]], |size| {
            place.attach(gpu, |format| layer_of(&texture_of(gpu, format, flat(size, 2))?, 1, 0))
        })?;
        says(&error, &["[3, 2]", "[2, 2]"])
    })
}

fn sample_count_mismatch(gpu: &Gpu, rule: &Rule) -> Outcome {
    [Place::Color, Place::Depth].into_iter().try_for_each(|place| {
        let attach = |samples| {
            place.attach(gpu, |it| Ok(with_samples(gpu, it, [2, 2], samples)?.view().clone()))
        };
        says(&rule.divides([1], [4], attach)?, &["4 samples"])
    })
}

fn overlap(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (layers, solid) =
        (texture_of(gpu, RGBA, flat([1, 1, 2], 1))?, texture_of(gpu, RGBA, volume([1, 1, 2], 1))?);
    let (first, samples) = (
        layer_of(&layers, 0, 0)?,
        [with_samples(gpu, RGBA, [1, 1], 4)?, with_samples(gpu, RGBA, [1, 1], 4)?],
    );
    let slice =
        |at| Some(ColorAttachment { depth_slice: Some(at), ..ColorAttachment::load(solid.view()) });
    rule.divides([1], [0], |at| empty_pass(gpu, &pass_to(&[slice(0), slice(at)], None)))?;
    rule.divides([1], [0], |at| {
        empty_pass(gpu, &pass_to(&[kept(&first), kept(&layer_of(&layers, 0, at)?)], None))
    })?;
    let error = rule.divides([1], [0], |at| {
        let second = layer_of(&layers, 0, at)?;
        empty_pass(
            gpu,
            &pass_to(
                &[
                    resolved(samples[0].view(), RED, &first),
                    resolved(samples[1].view(), RED, &second),
                ],
                None,
            ),
        )
    })?;
    says(&error, &["'subject'"])
}

fn resolve(gpu: &Gpu, [from, to]: [(TextureFormat, u32); 2]) -> Result<Submission> {
    let [from, to] = [from, to].map(|(format, samples)| with_samples(gpu, format, [1, 1], samples));
    empty_pass(gpu, &pass_to(&[resolved(from?.view(), RED, to?.view())], None))
}

fn resolve_sample_count(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides([[4, 1]], [[4, 4], [1, 1], [1, 4]], |counts| {
        resolve(gpu, counts.map(|it| (RGBA, it)))
    })?;
    says(&error, &["4 samples"])
}

fn resolve_format(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule
        .divides([RGBA], [Rgba8UnormSrgb, Bgra8Unorm], |it| resolve(gpu, [(RGBA, 4), (it, 1)]))?;
    says(&error, &["Rgba8UnormSrgb"])
}

fn not_resolvable(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = FORMATS.iter().filter(|it| it.can(MULTISAMPLE) && !it.can(BLEND)).map(|it| it.format);
    says(&rule.divides([R16Float], bad, |it| resolve(gpu, [(it, 4), (it, 1)]))?, &["R8Uint"])
}

fn clear_color(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (most, least) = (f64::from(u32::MAX), f64::from(i32::MIN));
    let error = rule.divides(
        [(R32Uint, most), (R32Sint, least), (R32Float, f32::MAX.into())],
        [
            (R32Uint, -1.0),
            (R32Uint, most + 1.0),
            (R32Sint, least - 1.0),
            (R32Float, 1e39),
            (RGBA, f64::NAN),
        ],
        |(format, value)| {
            empty_pass(
                gpu,
                &pass_to(&[cleared(gpu.texture(format, [1, 1])?.view(), [value; 4])], None),
            )
        },
    )?;
    says(&error, &["R32Uint", "-1"])
}

fn clear_depth(gpu: &Gpu, rule: &Rule) -> Outcome {
    let texture = gpu.texture(Depth32Float, [1, 1])?;
    let error = rule.divides([0.0, 1.0], [1.001, -0.001, f32::NAN], |depth| {
        empty_pass(gpu, &pass_to(&[], Some(DepthAttachment::clear(texture.view(), depth))))
    })?;
    says(&error, &["1.001"])
}

fn missing_aspect(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(
        [(Depth24PlusStencil8, true, true), (Stencil8, false, true), (Depth16Unorm, false, false)],
        [(Depth16Unorm, true, true), (Stencil8, true, false)],
        |(format, depth, stencil)| {
            let texture = gpu.texture(format, [1, 1])?;
            let (depth_ops, stencil_ops) =
                (depth.then(Operations::default), stencil.then(Operations::default));
            empty_pass(
                gpu,
                &pass_to(
                    &[],
                    Some(DepthAttachment { view: texture.view(), depth_ops, stencil_ops }),
                ),
            )
        },
    )?;
    says(&error, &["no stencil"])
}
