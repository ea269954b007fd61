//! Stencil, against a model of it.

use StencilOperation::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: operations, comparisons, masks, without_depth, reference_starts_at_zero);
    cases!(suite: reference_in_a_replay, culled_face_of_a_point_writes_nothing);
}

/// What each row holds to begin with.
const STORED: [u8; 5] = [0, 0x14, 0x15, 0xa5, 255];
/// Only its low byte counts.
const REFERENCE: u32 = 0x315;

/// The new value, and whether the fragment is drawn.
fn model(state: &StencilState, is_front: bool, passes_depth: bool, stored: u8) -> (u8, bool) {
    let (face, reference) = (if is_front { state.front } else { state.back }, REFERENCE as u8);
    let (read, write) = (state.read_mask as u8, state.write_mask as u8);
    let passes = passes(face.compare, reference & read, stored & read);
    let new = match [face.fail_op, face.depth_fail_op, face.pass_op]
        [usize::from(passes) << u8::from(passes_depth)]
    {
        Keep => stored,
        Zero => 0,
        Replace => reference,
        Invert => !stored,
        IncrementClamp => stored.saturating_add(1),
        DecrementClamp => stored.saturating_sub(1),
        IncrementWrap => stored.wrapping_add(1),
        DecrementWrap => stored.wrapping_sub(1),
    };
    (new & write | stored & !write, passes && passes_depth)
}

/// The four columns are each face, in front of the stored depth and behind it.
fn agrees(
    gpu: &Gpu,
    format: TextureFormat,
    states: impl IntoIterator<Item = StencilState>,
) -> Outcome {
    let (target, texture) = (gpu.texture(RGBA, [4, 5])?, gpu.texture(format, [4, 5])?);
    let (values, has_depth) =
        (texture.mip_level(0).aspect(TextureAspect::StencilOnly), format.has_depth_aspect());
    states.into_iter().try_for_each(|stencil| {
        let compare = if has_depth { CompareFunction::Less } else { CompareFunction::Always };
        let state =
            DepthStencilState { stencil: stencil.clone(), ..depth_test(format, compare, false) };
        gpu.queue().write_texture(values, &STORED.map(|it| [it; 4]))?;
        let attachment = DepthAttachment {
            stencil_ops: stored(LoadOp::Load),
            ..DepthAttachment::clear(texture.view(), 0.5)
        };
        let pipeline = Recipe::default().depth(state).build(gpu)?;
        render(
            gpu,
            &pass_to(&[cleared(target.view(), CLEAR)], Some(attachment)),
            &pipeline,
            |pass| {
                pass.set_stencil_reference(REFERENCE)?;
                (0..4).try_for_each(|x| {
                    pass.set_scissor_rect(x, 0, 1, 5)?;
                    let triangle = Triangle::cover(RED).at_depth(if x < 2 { 0.25 } else { 0.75 });
                    if x % 2 == 0 { triangle } else { triangle.reversed() }.draw(pass)
                })
            },
        )?;
        let expected = |x: u32, y: u32| {
            model(&stencil, x.is_multiple_of(2), x < 2 || !has_depth, STORED[y as usize])
        };
        gpu.step(format_args!("{stencil:?}"), || {
            aspect_shows(gpu, &texture, TextureAspect::StencilOnly, |x, y| {
                expected(x, y).0.into()
            })?;
            shows(&target, |x, y| only_if(expected(x, y).1, RED))
        })
    })
}

/// The three operations from `first` on.
fn face(compare: CompareFunction, first: usize) -> StencilFaceState {
    let all =
        [Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap, DecrementWrap];
    let [fail_op, depth_fail_op, pass_op] = [0, 1, 2].map(|it| all[(first + it) % 8]);
    StencilFaceState { compare, fail_op, depth_fail_op, pass_op }
}

fn unmasked(front: StencilFaceState, back: StencilFaceState) -> StencilState {
    StencilState { front, back, read_mask: u32::MAX, write_mask: u32::MAX }
}

const BOTH: TextureFormat = TextureFormat::Depth24PlusStencil8;

/// Each operation comes in each place of each face, and meets both 0 and 255.
fn operations(gpu: &Gpu) -> Outcome {
    let state = |first| {
        unmasked(face(CompareFunction::Less, first), face(CompareFunction::Greater, first + 3))
    };
    agrees(gpu, BOTH, (0..8).map(state))
}

fn comparisons(gpu: &Gpu) -> Outcome {
    agrees(
        gpu,
        BOTH,
        (0..4).map(|it| unmasked(face(COMPARISONS[it], 1), face(COMPARISONS[it + 4], 2))),
    )
}

fn masked() -> StencilState {
    let faces = unmasked(face(CompareFunction::Equal, 1), face(CompareFunction::Less, 5));
    StencilState { read_mask: 0x0f, write_mask: 0x3c, ..faces }
}

fn masks(gpu: &Gpu) -> Outcome {
    let blind = unmasked(face(CompareFunction::Never, 3), face(CompareFunction::Always, 3));
    let unwritten = |read_mask, state| StencilState { read_mask, write_mask: 0, ..state };
    agrees(
        gpu,
        BOTH,
        [
            masked(),
            unwritten(15, masked()),
            unwritten(0, masked()),
            blind.clone(),
            unwritten(0, blind),
        ],
    )
}

fn without_depth(gpu: &Gpu) -> Outcome {
    agrees(gpu, TextureFormat::Stencil8, [masked()])
}

/// In each pass, and then it changes between draws.
fn reference_starts_at_zero(gpu: &Gpu) -> Outcome {
    let (format, face) = (TextureFormat::Stencil8, face(CompareFunction::Always, 0));
    let state = DepthStencilState {
        stencil: unmasked(face, face),
        ..depth_test(format, CompareFunction::Always, false)
    };
    let pipeline = Recipe { targets: None, ..Recipe::default() }.depth(state).build(gpu)?;
    let (texture, triangle) = (gpu.texture(format, [3, 2])?, Triangle::cover(RED));
    gpu.run(|encoder| {
        [(0, LoadOp::Clear(0x1ff)), (1, LoadOp::Load)].into_iter().try_for_each(|(y, load)| {
            let attachment = DepthAttachment {
                view: texture.view(),
                depth_ops: None,
                stencil_ops: stored(load),
            };
            record_pass(encoder, &pass_to(&[], Some(attachment)), &pipeline, |pass| {
                triangle.draw_at(pass, 0, y)?;
                pass.set_stencil_reference(7 + y)?;
                triangle.draw_at(pass, 1, y)
            })
        })
    })?;
    same_elements(&texture.read::<u8>()?, &[0, 7, 255, 0, 8, 255])
}

/// A pipeline without targets that replaces the stencil of front faces.
fn stamping() -> Recipe<'static> {
    let stencil = unmasked(face(CompareFunction::Always, 0), StencilFaceState::IGNORE);
    let test = depth_test(TextureFormat::Stencil8, CompareFunction::Always, false);
    Recipe { targets: None, ..Recipe::default() }.depth(DepthStencilState { stencil, ..test })
}

/// A stencil of one texel, after a replay of one draw with the reference 7.
fn stamped(gpu: &Gpu, recipe: Recipe, triangle: Triangle) -> Result<Vec<u8>> {
    let (pipeline, texture) = (recipe.build(gpu)?, gpu.texture(TextureFormat::Stencil8, [1, 1])?);
    let descriptor = pass_to(&[], Some(DepthAttachment::clear(texture.view(), 0.0)));
    let commands = gpu.queue().record(|encoder| {
        record_pass(encoder, &descriptor, &pipeline, |pass| {
            pass.set_stencil_reference(7)?;
            triangle.draw(pass)
        })
    })?;
    gpu.queue().submit(&commands.into_replay()?)?;
    texture.read()
}

fn reference_in_a_replay(gpu: &Gpu) -> Outcome {
    same_elements(&stamped(gpu, stamping(), Triangle::cover(RED))?, &[7])
}

/// A point is never culled, but such a pipeline counts as one that leaves the stencil alone.
fn culled_face_of_a_point_writes_nothing(gpu: &Gpu) -> Outcome {
    [(Face::Back, 7), (Face::Front, 0)].into_iter().try_for_each(|(culled, expected)| {
        let mut recipe = stamping().topology(PrimitiveTopology::PointList);
        recipe.primitive.cull_mode = Some(culled);
        same_elements(&stamped(gpu, recipe, Triangle::new([[0.0; 2]; 3], RED))?, &[expected])
    })
}
