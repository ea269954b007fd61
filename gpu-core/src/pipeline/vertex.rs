//! The rules for a render pipeline from its vertex buffers to its fragment shader's inputs.

use naga::{BuiltIn, ScalarKind};

use crate::{
    Capabilities, Device, Label, Limits, PolygonMode, PrimitiveTopology,
    RenderPipelineError as Error, Result, VertexAttribute, VertexFormat,
    backend::RenderState,
    error::ensure,
    shader::{StageIo, Varying},
};

/// Checks the vertex buffers against the limits and the shader's `inputs`, and the primitive state.
pub(super) fn check_vertex_input(
    device: &Device,
    label: &Label,
    state: &RenderState,
    inputs: &StageIo,
) -> Result<()> {
    let (pipeline, limits) = (label.clone(), device.limits());
    let (count, limit) = (state.vertex_buffers.len(), limits.max_vertex_buffers);
    ensure!(count <= limit as usize, Error::TooManyVertexBuffers { pipeline, count, limit });

    // Distinct locations below the limit also bound the number of attributes.
    let mut formats = vec![None; limits.max_vertex_attributes as usize];
    for (slot, layout) in state.vertex_buffers.iter().enumerate() {
        let Some(layout) = layout else { continue };
        let (stride, limit) = (layout.array_stride, limits.max_vertex_buffer_array_stride);
        ensure!(
            stride <= limit.into() && stride.is_multiple_of(4),
            Error::VertexStride { pipeline, slot, stride, limit }
        );
        for attribute in &layout.attributes {
            check_attribute(label, attribute, if stride == 0 { limit.into() } else { stride })?;
            let (location, limit) = (attribute.shader_location, limits.max_vertex_attributes);
            ensure!(location < limit, Error::AttributeLocation { pipeline, location, limit });
            ensure!(
                formats[location as usize].replace(attribute.format).is_none(),
                Error::DuplicateAttribute { pipeline, location }
            );
        }
    }
    for input @ &Varying { location, scalar, .. } in &inputs.varyings {
        let Some(&Some(format)) = formats.get(location as usize) else {
            return Err(Error::MissingAttribute { pipeline, location }.into());
        };
        ensure!(
            scalar.width <= 4 && Some(scalar.kind) == scalar_kind(format),
            Error::AttributeType { pipeline, location, format, shader: input.to_string() }
        );
    }
    check_primitive(device, label, state)
}

fn check_attribute(label: &Label, attribute: &VertexAttribute, limit: u64) -> Result<()> {
    let VertexAttribute { format, offset, shader_location: location } = *attribute;
    let pipeline = label.clone();
    ensure!(
        scalar_kind(format).is_some(),
        Error::Unsupported { pipeline, what: format!("{format:?}") }
    );
    let (end, alignment) = (offset.saturating_add(format.size()), format.size().min(4));
    ensure!(end <= limit, Error::AttributeOutOfBounds { pipeline, location, end, limit });
    ensure!(
        offset.is_multiple_of(alignment),
        Error::AttributeUnaligned { pipeline, location, offset, alignment }
    );
    Ok(())
}

/// What a shader reads from `format`; `None` for one that WebGPU lacks.
fn scalar_kind(format: VertexFormat) -> Option<ScalarKind> {
    use VertexFormat::*;
    match format {
        Uint8 | Uint8x2 | Uint8x4 | Uint16 | Uint16x2 | Uint16x4 | Uint32 | Uint32x2 | Uint32x3
        | Uint32x4 => Some(ScalarKind::Uint),
        Sint8 | Sint8x2 | Sint8x4 | Sint16 | Sint16x2 | Sint16x4 | Sint32 | Sint32x2 | Sint32x3
        | Sint32x4 => Some(ScalarKind::Sint),
        Float64 | Float64x2 | Float64x3 | Float64x4 => None,
        _ => Some(ScalarKind::Float),
    }
}

fn check_primitive(device: &Device, label: &Label, state: &RenderState) -> Result<()> {
    let (pipeline, primitive, topology) =
        (label.clone(), state.primitive, state.primitive.topology);
    ensure!(
        topology.is_strip() || primitive.strip_index_format.is_none(),
        Error::StripIndexFormat { pipeline, topology }
    );
    for (asked, what) in [
        (primitive.conservative, "conservative rasterisation"),
        (primitive.polygon_mode == PolygonMode::Point, "the polygon mode Point"),
    ] {
        ensure!(!asked, Error::Unsupported { pipeline, what: what.into() });
    }
    let mut needed = Capabilities::empty();
    needed.set(Capabilities::DEPTH_CLIP_CONTROL, primitive.unclipped_depth);
    needed.set(Capabilities::POLYGON_MODE_LINE, primitive.polygon_mode == PolygonMode::Line);
    device.require(needed, format_args!("pipeline {label}"))
}

/// Checks the vertex shader's `outputs` against the limits and the fragment shader's `inputs`.
pub(super) fn check_varyings(
    limits: &Limits,
    label: &Label,
    state: &RenderState,
    outputs: &StageIo,
    inputs: &StageIo,
) -> Result<()> {
    let (pipeline, limit) = (label.clone(), limits.max_inter_stage_shader_variables);
    for output @ &Varying { location, scalar, .. } in &outputs.varyings {
        ensure!(location < limit, Error::VaryingLocation { pipeline, location, limit });
        ensure!(
            scalar.width <= 4,
            Error::Unsupported { pipeline, what: format!("{output} between stages") }
        );
    }
    let point_size = usize::from(state.primitive.topology == PrimitiveTopology::PointList);
    let built_ins = inputs.built_ins.iter().filter(|it| !matches!(it, BuiltIn::Position { .. }));
    let count =
        (outputs.varyings.len() + point_size).max(inputs.varyings.len() + built_ins.count());
    ensure!(count <= limit as usize, Error::TooManyVaryings { pipeline, count, limit });

    for input @ &Varying { location, .. } in &inputs.varyings {
        let Some(output) = outputs.at(location) else {
            return Err(Error::MissingVarying { pipeline, location }.into());
        };
        ensure!(
            output == input,
            Error::VaryingMismatch {
                pipeline,
                location,
                vertex: output.describe(),
                fragment: input.describe()
            }
        );
    }
    Ok(())
}
