//! One entry point of a module, with its overrides applied.

use std::{borrow::Cow, sync::Arc};

use naga::{
    AddressSpace, ShaderStage, StorageAccess,
    back::{
        PipelineConstants,
        pipeline_constants::{PipelineConstantError, process_overrides},
    },
    compact::{KeepUnused, compact},
};

use super::{
    Module, Reflection, StageIo, depth_range::clamp_depth, fold::fold, guard::guard,
    lengths::supply_lengths, mend::mend,
};
use crate::{BindingLocation, Label, PipelineError, Result, backend, error::ensure};

pub(crate) struct EntryPoint {
    /// The label of the pipeline that it is for, or else its own name.
    pub pipeline: Label,
    module: Arc<Module>,
    /// Its index in `module`.
    index: usize,
    /// The module with this entry point and what it uses alone, and no overrides.
    ir: naga::Module,
    pub workgroup_size: [u32; 3],
    pub workgroup_memory: u64,
}

/// How a variant of a pipeline differs from the shader as written.
#[derive(Default)]
pub(crate) struct Rewrites<'a> {
    /// Where a compute shader reads the true size of a folded grid, or a fragment shader the range to
    /// which it clamps the depth that it writes.
    pub uniform: Option<BindingLocation>,
    /// Declare these storage bindings `read_write`.
    pub widen: &'a [BindingLocation],
    /// Where a shader reads the sizes of these slots' bindings, in place of asking the driver.
    pub sizes: Option<(BindingLocation, &'a [backend::Slot])>,
}

impl EntryPoint {
    pub fn new(
        label: &str,
        module: &Arc<Module>,
        stage: ShaderStage,
        name: Option<&str>,
        overrides: &[(&str, f64)],
    ) -> Result<Self> {
        let index = find(module, stage, name)?;
        let name = module.ir.entry_points[index].name.as_str();
        let pipeline = Label::from(if label.is_empty() { name } else { label });
        let mut constants = PipelineConstants::default();
        for &(name, value) in overrides {
            ensure!(
                constants.insert(name.to_owned(), value).is_none(),
                PipelineError::DuplicateOverride { pipeline, name: name.into() }
            );
        }
        check_override_names(&pipeline, module, &constants)?;

        let (ir, info) = module
            .stack
            .run(|| process_overrides(&module.ir, &module.info, Some((stage, name)), &constants))
            .map_err(|error| override_error(pipeline.clone(), &constants, error))?;
        if !module.ir.overrides.is_empty()
            && let Some(reason) = module.stack.run(|| module.misuse(&ir, &info))
        {
            let overrides = format!("{constants:?}");
            return Err(PipelineError::InvalidOverrides { pipeline, overrides, reason }.into());
        }

        let uses = info.get_entry_point(0);
        let workgroup_memory = (ir.global_variables.iter())
            .filter(|&(handle, global)| {
                global.space == AddressSpace::WorkGroup && !uses[handle].is_empty()
            })
            .map(|(_, global)| ir.types[global.ty].inner.try_size(ir.to_ctx()))
            .map(|size| u64::from(size.unwrap_or(u32::MAX)).next_multiple_of(16))
            .sum();
        let workgroup_size = ir.entry_points[0].workgroup_size;
        let ir = module.stack.run(|| match ir {
            Cow::Owned(compacted) => compacted,
            // wgpu would hold even an unused binding to its limits.
            Cow::Borrowed(whole) => {
                let mut ir = whole.clone();
                compact(&mut ir, KeepUnused::No);
                ir
            }
        });
        Ok(Self { pipeline, module: module.clone(), index, ir, workgroup_size, workgroup_memory })
    }

    /// What the entry point binds. Overrides do not change that.
    pub fn reflect(&self) -> Result<Reflection> {
        Reflection::new(&self.pipeline, &self.module, self.index)
    }

    /// Its inputs and its outputs.
    pub fn io(&self) -> [StageIo; 2] {
        StageIo::of(&self.ir)
    }

    /// The shader that a backend compiles.
    pub fn lower(&self, rewrites: &Rewrites, guarded: bool) -> Result<backend::Shader> {
        self.module.stack.run(|| self.rewritten(rewrites, guarded))
    }

    fn rewritten(&self, rewrites: &Rewrites, guarded: bool) -> Result<backend::Shader> {
        let mut module = self.ir.clone();
        for (_, global) in module.global_variables.iter_mut() {
            if let (AddressSpace::Storage { access }, Some(at)) =
                (&mut global.space, global.binding)
                && rewrites.widen.contains(&at.into())
            {
                *access |= StorageAccess::STORE;
            }
        }
        match (rewrites.uniform, module.entry_points[0].stage) {
            (Some(location), ShaderStage::Compute) => fold(&mut module, location.into()),
            (Some(location), _) => clamp_depth(&mut module, location.into()),
            (None, _) => {}
        }
        let guards = if guarded { guard(&mut module, &self.module.source) } else { Vec::new() };
        // After the guards, whose proofs know what an `arrayLength` is.
        if let Some((location, slots)) = rewrites.sizes {
            supply_lengths(&mut module, location.into(), slots);
        }
        mend(&mut module);
        let info = self.module.validate(&module)?;
        Ok(backend::Shader { module, info, guarded, guards, stack: self.module.stack })
    }
}

fn find(module: &Module, stage: ShaderStage, name: Option<&str>) -> Result<usize> {
    let of_stage = module.ir.entry_points.iter().enumerate().filter(|(_, at)| at.stage == stage);
    let mut matches = of_stage.clone().filter(|(_, at)| name.is_none_or(|name| name == at.name));
    let first = matches.next();
    if let (Some((index, _)), None) = (first, matches.next()) {
        return Ok(index);
    }
    let found = of_stage.map(|(_, entry)| entry.name.clone()).collect();
    let shader = module.label.clone();
    let stage = match stage {
        ShaderStage::Vertex => "vertex",
        ShaderStage::Fragment => "fragment",
        _ => "compute",
    };
    Err(match first {
        Some(_) => PipelineError::AmbiguousEntryPoint { shader, stage, found },
        None => PipelineError::NoEntryPoint { shader, stage, name: name.map(Into::into), found },
    }
    .into())
}

/// An override with an `@id` goes by exactly that number. naga would accept `07` and then ignore it.
fn check_override_names(
    pipeline: &Label,
    module: &Module,
    given: &PipelineConstants,
) -> Result<()> {
    let found: Vec<String> = (module.ir.overrides.iter())
        .filter_map(|(_, it)| it.id.map(|id| id.to_string()).or_else(|| it.name.clone()))
        .collect();
    match given.keys().find(|name| !found.contains(name)) {
        None => Ok(()),
        Some(name) => {
            let (pipeline, name) = (pipeline.clone(), name.clone());
            Err(PipelineError::UnknownOverride { pipeline, name, found }.into())
        }
    }
}

fn override_error(
    pipeline: Label,
    given: &PipelineConstants,
    error: PipelineConstantError,
) -> PipelineError {
    if let PipelineConstantError::MissingValue(name) = error {
        return PipelineError::MissingOverride { pipeline, name };
    }
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    let reason = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    PipelineError::InvalidOverrides { pipeline, overrides: format!("{given:?}"), reason }
}
