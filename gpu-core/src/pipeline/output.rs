//! The rules for a render pipeline from its fragment shader's outputs to its targets.

use naga::{BuiltIn, ScalarKind};

use super::Targets;
use crate::{
    BlendComponent, BlendFactor, BlendOperation, ColorTargetState, ColorWrites, CompareFunction,
    DepthBiasState, DepthStencilState, Device, Label, PrimitiveTopology,
    RenderPipelineError as Error, Result, StencilFaceState, StencilOperation, TextureSampleType,
    backend::RenderState,
    error::ensure,
    shader::{StageIo, Varying},
};

/// Checks the targets, the tests and the blending, against the limits and the shader's `outputs`.
pub(super) fn check_output(
    device: &Device,
    label: &Label,
    state: &RenderState,
    outputs: &StageIo,
) -> Result<Targets> {
    let RenderState { targets, depth_stencil, multisample, primitive, .. } = state;
    let colors = targets.iter().map(|target| Some(target.as_ref()?.format));
    let depth_format = depth_stencil.as_ref().map(|it| it.format);
    let checked = Targets::new(device, label, colors, depth_format, multisample.count)?;

    let (pipeline, limit) = (label.clone(), device.limits().max_color_attachments);
    for output @ &Varying { location, scalar, .. } in &outputs.varyings {
        ensure!(location < limit, Error::OutputLocation { pipeline, location, limit });
        ensure!(
            scalar.width <= 4,
            Error::Unsupported { pipeline, what: format!("an output of {output}") }
        );
    }
    for (index, target) in (0..).zip(targets) {
        if let Some(target) = target {
            check_target(device, label, index, target, outputs.at(index))?;
        }
    }
    ensure!(
        !outputs.built_ins.contains(&BuiltIn::FragDepth)
            || depth_format.is_some_and(|it| it.has_depth_aspect()),
        Error::MissingAspect { pipeline, aspect: "depth" }
    );
    if let Some(depth_stencil) = depth_stencil {
        check_depth_stencil(label, depth_stencil, primitive.topology)?;
    }

    if multisample.alpha_to_coverage_enabled {
        let first = checked.colors.first().copied().flatten();
        let has_alpha = first.is_some_and(|format| {
            format.components() == 4 && device.capabilities().abilities(format).can_blend()
        });
        for (holds, needed) in [
            (multisample.count > 1, "more than one sample"),
            (has_alpha, "a first target that has alpha and can be blended"),
            (outputs.at(0).is_some(), "a shader that writes the first target"),
            (
                !outputs.built_ins.contains(&BuiltIn::SampleMask),
                "a shader that does not write sample_mask",
            ),
        ] {
            ensure!(holds, Error::AlphaToCoverage { pipeline, needed });
        }
    }
    Ok(checked)
}

fn check_target(
    device: &Device,
    label: &Label,
    index: u32,
    target: &ColorTargetState,
    output: Option<&Varying>,
) -> Result<()> {
    let (pipeline, ColorTargetState { format, blend, write_mask }) =
        (label.clone(), target.clone());
    ensure!(
        ColorWrites::ALL.contains(write_mask),
        Error::WriteMask { pipeline, index, bits: write_mask.bits() }
    );
    ensure!(output.is_some() || write_mask.is_empty(), Error::MissingOutput { pipeline, index });
    if let Some(output) = output {
        let kind = match format.sample_type(None, None) {
            Some(TextureSampleType::Uint) => ScalarKind::Uint,
            Some(TextureSampleType::Sint) => ScalarKind::Sint,
            _ => ScalarKind::Float,
        };
        ensure!(
            output.scalar.kind == kind && output.components >= format.components(),
            Error::OutputType { pipeline, index, format, shader: output.to_string() }
        );
    }

    let Some(blend) = blend else { return Ok(()) };
    ensure!(
        device.capabilities().abilities(format).can_blend(),
        Error::NotBlendable { pipeline, index, format }
    );
    let factors = |component: BlendComponent| [component.src_factor, component.dst_factor];
    for component in [blend.color, blend.alpha] {
        ensure!(
            !factors(component).iter().any(BlendFactor::uses_second_blend_source),
            Error::Unsupported { pipeline, what: "dual-source blending".into() }
        );
        ensure!(
            !matches!(component.operation, BlendOperation::Min | BlendOperation::Max)
                || factors(component) == [BlendFactor::One; 2],
            Error::BlendFactors { pipeline, index }
        );
    }
    ensure!(
        !factors(blend.color).iter().any(BlendFactor::uses_source_alpha)
            || output.is_none_or(|output| output.components == 4),
        Error::BlendAlpha { pipeline, index }
    );
    Ok(())
}

fn check_depth_stencil(
    label: &Label,
    state: &DepthStencilState,
    topology: PrimitiveTopology,
) -> Result<()> {
    let (pipeline, format) = (label.clone(), state.format);
    let faces = [state.stencil.front, state.stencil.back];
    let writes = state.depth_write_enabled == Some(true);
    let tests = state.depth_compare.is_some_and(|it| it != CompareFunction::Always);
    ensure!(
        format.has_depth_aspect() || !(writes || tests),
        Error::MissingAspect { pipeline, aspect: "depth" }
    );
    ensure!(
        format.has_stencil_aspect() || faces == [StencilFaceState::IGNORE; 2],
        Error::MissingAspect { pipeline, aspect: "stencil" }
    );
    if format.has_depth_aspect() {
        let compares =
            writes || faces.iter().any(|face| face.depth_fail_op != StencilOperation::Keep);
        for (holds, field) in [
            (state.depth_write_enabled.is_some(), "depth_write_enabled"),
            (state.depth_compare.is_some() || !compares, "depth_compare"),
        ] {
            ensure!(holds, Error::DepthIncomplete { pipeline, field });
        }
    }
    let DepthBiasState { constant, slope_scale, clamp } = state.bias;
    for value in [slope_scale, clamp] {
        ensure!(value.is_finite(), Error::DepthBiasValue { pipeline, value });
    }
    ensure!(
        topology.is_triangles() || (constant, slope_scale, clamp) == (0, 0.0, 0.0),
        Error::DepthBias { pipeline, topology }
    );
    Ok(())
}

/// A pipeline whose only stencil operations are a culled face's counts as read-only. Points and lines
/// are never culled, so a driver would still run them.
pub(super) fn drop_idle_stencil_operations(state: &mut RenderState) {
    if let Some(DepthStencilState { stencil, .. }) = &mut state.depth_stencil
        && stencil.is_read_only(state.primitive.cull_mode)
    {
        for face in [&mut stencil.front, &mut stencil.back] {
            *face = StencilFaceState { compare: face.compare, ..StencilFaceState::IGNORE };
        }
    }
}
