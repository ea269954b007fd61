//! naga gives each `alias` of an array a type of its own, and its SPIR-V then mixes them up.

use naga::{Arena, Expression, Function, Handle, Module, Type, TypeInner, UniqueArena};

/// Makes types that differ only by an alias one type.
pub(super) fn merge_aliases(module: &mut Module) {
    let (mut types, mut merged) = (UniqueArena::new(), Merged(Vec::new()));
    for (handle, ty) in module.types.iter() {
        let mut ty = ty.clone();
        match &mut ty.inner {
            TypeInner::Struct { members, .. } => {
                members.iter_mut().for_each(|member| merged.update(&mut member.ty))
            }
            TypeInner::Array { base, .. } | TypeInner::Pointer { base, .. } => {
                merged.update(base);
                ty.name = None;
            }
            _ => ty.name = None,
        }
        merged.0.push(types.insert(ty, module.types.get_span(handle)));
    }
    module.types = types;

    module.special_types.predeclared_types.values_mut().for_each(|ty| merged.update(ty));
    module.constants.iter_mut().for_each(|(_, it)| merged.update(&mut it.ty));
    module.overrides.iter_mut().for_each(|(_, it)| merged.update(&mut it.ty));
    module.global_variables.iter_mut().for_each(|(_, it)| merged.update(&mut it.ty));
    merged.update_expressions(&mut module.global_expressions);
    module.functions.iter_mut().for_each(|(_, it)| merged.update_function(it));
    module.entry_points.iter_mut().for_each(|it| merged.update_function(&mut it.function));
}

/// The new handle for each old one.
struct Merged(Vec<Handle<Type>>);

impl Merged {
    fn update(&self, ty: &mut Handle<Type>) {
        *ty = self.0[ty.index()];
    }

    fn update_function(&self, function: &mut Function) {
        function.arguments.iter_mut().for_each(|it| self.update(&mut it.ty));
        function.result.iter_mut().for_each(|it| self.update(&mut it.ty));
        function.local_variables.iter_mut().for_each(|(_, it)| self.update(&mut it.ty));
        self.update_expressions(&mut function.expressions);
    }

    fn update_expressions(&self, expressions: &mut Arena<Expression>) {
        for (_, expression) in expressions.iter_mut() {
            if let Expression::ZeroValue(ty)
            | Expression::Compose { ty, .. }
            | Expression::Bitcast { ty, .. }
            | Expression::AtomicResult { ty, .. }
            | Expression::WorkGroupUniformLoadResult { ty }
            | Expression::SubgroupOperationResult { ty } = expression
            {
                self.update(ty);
            }
        }
    }
}
