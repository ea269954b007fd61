//! Parsed and validated shaders.

use std::sync::Arc;

use naga::{
    front::wgsl,
    valid::{Capabilities as Naga, ModuleInfo, ValidationFlags, Validator},
};

use super::{
    source::{Excess, Prepared, Stack, prepare},
    structure::{check_structure, find_misuse},
};
use crate::{
    Capabilities, Device, Label, Result, ShaderError, device::debug_as_label, error::ensure,
};

/// Valid WGSL, from which any number of pipelines can be made.
#[derive(Clone)]
pub struct ShaderModule {
    pub(crate) inner: Arc<Module>,
    pub(crate) device: Device,
}

debug_as_label!(ShaderModule, inner.label);

impl Device {
    /// Parses and validates WGSL. An error shows the source line.
    pub fn create_shader_module(&self, label: &str, wgsl: &str) -> Result<ShaderModule> {
        self.driver().alive()?;
        let label = Label::from(label);
        let inner = Module::parse(&label, wgsl, self.capabilities()).or_else(|error| {
            // If it is valid on a better device, what this one lacks is the clearer answer.
            let needed = |capability: &Capabilities| {
                Module::parse(&label, wgsl, capability.complement()).is_err()
            };
            Module::parse(&label, wgsl, Capabilities::all())?;
            let optional = NAGA_CAPABILITIES.iter().map(|&(ours, _)| ours);
            let needed =
                optional.filter(|ours| !self.capabilities().contains(*ours)).filter(needed);
            self.require(needed.collect(), format_args!("shader {label}")).and(Err(error))
        })?;
        Ok(ShaderModule { inner: Arc::new(inner), device: self.clone() })
    }
}

/// What WGSL allows on every device.
const NAGA_BASELINE: Naga = Naga::IMMEDIATES
    .union(Naga::CUBE_ARRAY_TEXTURES)
    .union(Naga::MULTISAMPLED_SHADING)
    .union(Naga::LINEAR_INTERPOLATION);

const NAGA_CAPABILITIES: [(Capabilities, Naga); 6] = [
    (Capabilities::SUBGROUPS, Naga::SUBGROUP.union(Naga::SUBGROUP_BARRIER)),
    (Capabilities::SHADER_F16, Naga::SHADER_FLOAT16),
    (Capabilities::SHADER_F64, Naga::FLOAT64),
    (Capabilities::SHADER_INT64, Naga::SHADER_INT64),
    (
        Capabilities::SHADER_INT64_ATOMICS,
        Naga::SHADER_INT64_ATOMIC_ALL_OPS.union(Naga::SHADER_INT64_ATOMIC_MIN_MAX),
    ),
    (Capabilities::SHADER_FLOAT32_ATOMICS, Naga::SHADER_FLOAT32_ATOMIC),
];

pub(crate) struct Module {
    pub label: Label,
    pub source: String,
    pub ir: naga::Module,
    pub info: ModuleInfo,
    pub capabilities: Naga,
    pub stack: Stack,
}

impl Module {
    pub fn parse(label: &Label, source: &str, capabilities: Capabilities) -> Result<Self> {
        let over_limit = |Excess { what, limit, offset }| {
            let line = source[..offset].matches('\n').count() + 1;
            ShaderError::OverLimit { shader: label.clone(), what, limit, line }
        };
        let Prepared { text, enables_subgroups, stack } = prepare(source).map_err(over_limit)?;
        ensure!(
            !enables_subgroups || capabilities.contains(Capabilities::SUBGROUPS),
            ShaderError::Invalid { shader: label.clone(), report: "it enables subgroups".into() }
        );
        let capabilities = (NAGA_CAPABILITIES.iter())
            .filter(|(ours, _)| capabilities.contains(*ours))
            .fold(NAGA_BASELINE, |all, &(_, naga)| all | naga);
        stack.run(|| {
            let options = wgsl::Options { capabilities, ..wgsl::Options::new() };
            let ir = wgsl::Frontend::new_with_options(options).parse(&text).map_err(|error| {
                let report = error.emit_to_string_with_path(&text, path(label));
                ShaderError::Parse { shader: label.clone(), report }
            })?;
            check_structure(&ir).map_err(over_limit)?;
            let info = validate(&ir, capabilities, label, &text)?;
            if let Some(error) = find_misuse(&ir, &info) {
                let report = error.emit_to_string_with_path(&text, path(label));
                return Err(ShaderError::Invalid { shader: label.clone(), report }.into());
            }
            let (label, source) = (label.clone(), text.into_owned());
            Ok(Self { label, source, ir, info, capabilities, stack })
        })
    }

    /// Validates IR that was derived from this module.
    pub fn validate(&self, ir: &naga::Module) -> Result<ModuleInfo> {
        validate(ir, self.capabilities, &self.label, &self.source)
    }
}

fn validate(ir: &naga::Module, allowed: Naga, label: &Label, source: &str) -> Result<ModuleInfo> {
    Validator::new(ValidationFlags::all(), allowed).validate(ir).map_err(|error| {
        let report = error.emit_to_string_with_path(source, path(label));
        ShaderError::Invalid { shader: label.clone(), report }.into()
    })
}

/// What stands before the line and column in a report.
fn path(label: &Label) -> &str {
    Some(label.as_str()).filter(|name| !name.is_empty()).unwrap_or("wgsl")
}
