//! Parsed and validated shaders.

use std::sync::Arc;

use naga::{
    front::wgsl,
    valid::{Capabilities as Naga, ModuleInfo, ValidationFlags, Validator},
};

use super::{
    misuse::find_misuse,
    source::{Prepared, Stack, prepare},
    structure::{check_memory, check_structure},
};
use crate::{
    Capabilities, Device, Label, Result, ShaderError, device::debug_as_label, error::ensure,
};

/// A valid shader, from which any number of pipelines can be made.
#[derive(Clone)]
pub struct ShaderModule {
    pub(crate) inner: Arc<Module>,
    pub(crate) device: Device,
}

debug_as_label!(ShaderModule, inner.label);

impl Device {
    /// Parses and validates WGSL. An error shows the source line.
    pub fn create_shader_module(&self, label: &str, wgsl: &str) -> Result<ShaderModule> {
        self.shader_module(label, |label, capabilities| Module::parse(label, wgsl, capabilities))
    }

    pub(super) fn shader_module(
        &self,
        label: &str,
        parse: impl Fn(&Label, Capabilities) -> Result<Module>,
    ) -> Result<ShaderModule> {
        self.driver().alive()?;
        let label = Label::from(label);
        let inner = parse(&label, self.capabilities()).or_else(|error| {
            // If it is valid on a better device, what this one lacks is the clearer answer.
            let needed =
                |capability: &Capabilities| parse(&label, capability.complement()).is_err();
            parse(&label, Capabilities::all())?;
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
    (Capabilities::SUBGROUPS, Naga::SUBGROUP),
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
        let Prepared { text, enables_subgroups, stack } =
            prepare(source).map_err(|it| it.error(label, source))?;
        ensure!(
            !enables_subgroups || capabilities.contains(Capabilities::SUBGROUPS),
            ShaderError::Invalid { shader: label.clone(), report: "it enables subgroups".into() }
        );
        stack.run(|| {
            let options =
                wgsl::Options { capabilities: allowed(capabilities), ..wgsl::Options::new() };
            let ir = wgsl::Frontend::new_with_options(options).parse(&text).map_err(|error| {
                let report = error.emit_to_string_with_path(&text, path(label));
                ShaderError::Parse { shader: label.clone(), report }
            })?;
            Self::new(label, ir, text.into_owned(), capabilities, stack)
        })
    }

    /// Checks what a parser made of `source`. The caller runs this on `stack`.
    pub(super) fn new(
        label: &Label,
        ir: naga::Module,
        source: String,
        capabilities: Capabilities,
        stack: Stack,
    ) -> Result<Self> {
        let capabilities = allowed(capabilities);
        check_structure(&ir).map_err(|it| it.error(label, &source))?;
        let info = validate(&ir, capabilities, label, &source)?;
        check_memory(&ir, &info).map_err(|it| it.error(label, &source))?;
        if let Some(report) = report_misuse(&ir, &info, label, &source) {
            return Err(ShaderError::Invalid { shader: label.clone(), report }.into());
        }
        Ok(Self { label: label.clone(), source, ir, info, capabilities, stack })
    }

    /// Validates IR that was derived from this module.
    pub fn validate(&self, ir: &naga::Module) -> Result<ModuleInfo> {
        validate(ir, self.capabilities, &self.label, &self.source)
    }

    /// Describes a misuse in IR that was derived from this module, if there is one.
    pub fn misuse(&self, ir: &naga::Module, info: &ModuleInfo) -> Option<String> {
        report_misuse(ir, info, &self.label, &self.source)
    }
}

fn report_misuse(
    ir: &naga::Module,
    info: &ModuleInfo,
    label: &Label,
    source: &str,
) -> Option<String> {
    Some(find_misuse(ir, info)?.emit_to_string_with_path(source, path(label)))
}

fn allowed(capabilities: Capabilities) -> Naga {
    (NAGA_CAPABILITIES.iter())
        .filter(|(ours, _)| capabilities.contains(*ours))
        .fold(NAGA_BASELINE, |all, &(_, naga)| all | naga)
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
