use strum::{IntoStaticStr, VariantNames};

use super::Label;
use crate::{BindingLocation, BindingType, ShaderStages};

/// Errors in a shader's source.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ShaderError {
    #[error("shader {shader} does not parse:\n{report}")]
    Parse { shader: Label, report: String },
    #[error("shader {shader} is not valid:\n{report}")]
    Invalid { shader: Label, report: String },
    #[error("shader {shader} has more than {limit} {what}, at line {line}")]
    OverLimit { shader: Label, what: &'static str, limit: usize, line: usize },
}

/// Errors in creating a pipeline.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum PipelineError {
    #[error("shader {shader} has no {stage} entry point{}; it has {found:?}", named(.name))]
    NoEntryPoint { shader: Label, stage: &'static str, name: Option<String>, found: Vec<String> },
    #[error("shader {shader} has several {stage} entry points; name one of {found:?}")]
    AmbiguousEntryPoint { shader: Label, stage: &'static str, found: Vec<String> },
    #[error("pipeline {pipeline} sets override '{name}', but the shader's are {found:?}")]
    UnknownOverride { pipeline: Label, name: String, found: Vec<String> },
    #[error("pipeline {pipeline} sets override '{name}' twice")]
    DuplicateOverride { pipeline: Label, name: String },
    #[error("pipeline {pipeline} does not set override '{name}', which has no default")]
    MissingOverride { pipeline: Label, name: String },
    #[error("pipeline {pipeline} cannot have the overrides {overrides}: {reason}")]
    InvalidOverrides { pipeline: Label, overrides: String, reason: String },
    #[error("pipeline {pipeline} has workgroup size {size:?}; the most is {limit:?}")]
    WorkgroupSize { pipeline: Label, size: [u32; 3], limit: [u32; 3] },
    #[error("pipeline {pipeline} has {count} invocations in a workgroup; the most is {limit}")]
    WorkgroupInvocations { pipeline: Label, count: u64, limit: u32 },
    #[error("pipeline {pipeline} uses {size} bytes of workgroup memory; the most is {limit}")]
    WorkgroupMemory { pipeline: Label, size: u64, limit: u32 },
    #[error("pipeline {pipeline} uses '{variable}', whose type cannot be bound")]
    UnsupportedBinding { pipeline: Label, variable: String },
    #[error("pipeline {pipeline} uses '{variable}' at {location}, which its layout lacks")]
    NotInLayout { pipeline: Label, variable: String, location: BindingLocation },
    #[error("pipeline {pipeline} uses '{variable}' in {stages:?}, where its layout hides it")]
    NotVisible { pipeline: Label, variable: String, stages: ShaderStages },
    #[error("pipeline {pipeline} needs {shader:?} for '{variable}', but its layout has {layout:?}")]
    LayoutType { pipeline: Label, variable: String, shader: BindingType, layout: BindingType },
    #[error(
        "pipeline {pipeline} needs {needed} bytes for '{variable}'; its layout promises {size}"
    )]
    LayoutBindingSize { pipeline: Label, variable: String, needed: u64, size: u64 },
    #[error("pipeline {pipeline} needs {needed} bytes of immediates; its layout has {size}")]
    LayoutImmediateSize { pipeline: Label, needed: u32, size: u32 },
    #[error(
        "pipeline {pipeline} samples '{texture}', which is not filterable, with '{sampler}', which \
         may filter; give it a layout with a NonFiltering sampler"
    )]
    UnfilterableTexture { pipeline: Label, texture: String, sampler: String },
}

fn named(name: &Option<String>) -> String {
    name.as_ref().map(|name| format!(" '{name}'")).unwrap_or_default()
}
