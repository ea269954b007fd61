//! Render pipelines and passes. Pictures are tiny, and their edges keep clear of every sample.

mod attachment;
mod attachment_rules;
mod blend;
mod depth;
mod draw;
mod multisample;
mod pass;
mod pass_rules;
mod pipeline;
mod pipeline_rules;
mod raster;
mod stencil;
mod vertex;

modules!(
    attachment,
    attachment_rules,
    blend,
    depth,
    draw,
    multisample,
    pass,
    pass_rules,
    pipeline,
    pipeline_rules,
    raster,
    stencil,
    vertex
);
