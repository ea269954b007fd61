//! A choice of entry point that another thread can compile.

use naga::ShaderStage;

use crate::{Device, Result, ShaderModule, shader::EntryPoint};

pub(super) struct Stage {
    module: ShaderModule,
    entry_point: Option<String>,
    overrides: Vec<(String, f64)>,
}

impl Stage {
    pub fn new(
        module: &ShaderModule,
        entry_point: Option<&str>,
        overrides: &[(&str, f64)],
    ) -> Self {
        Self {
            module: module.clone(),
            entry_point: entry_point.map(str::to_owned),
            overrides: overrides.iter().map(|&(name, value)| (name.to_owned(), value)).collect(),
        }
    }

    /// Finds the entry point for the pipeline `label`, and applies the overrides.
    pub fn resolve(&self, device: &Device, label: &str, stage: ShaderStage) -> Result<EntryPoint> {
        let ShaderModule { inner: module, device: owner } = &self.module;
        device.driver().id.owns(owner.driver().id, "shader", &module.label)?;
        let overrides: Vec<_> =
            self.overrides.iter().map(|(name, value)| (&**name, *value)).collect();
        EntryPoint::new(label, module, stage, self.entry_point.as_deref(), &overrides)
    }
}
