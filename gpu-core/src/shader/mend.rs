//! Says in other words what naga or wgpu would get wrong. The meaning stays the same.

use std::collections::BTreeSet;

use naga::{
    Binding, Block, Expression, Function, Module, Sampling, Scalar, ScalarKind, Statement, Type,
    TypeInner, UniqueArena, front::Typifier,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    aliases::merge_aliases,
    operands::{defined, expression_operands, functions, types_of, used_in_continuing},
    rewrite::{Builder, Edit, Value, rewrite},
};

/// Mends a valid module that has one entry point.
pub(super) fn mend(module: &mut Module) {
    merge_aliases(module);
    let resolved: Vec<_> = functions(module).map(|it| types_of(module, it)).collect();
    let Module { functions, entry_points, types, .. } = module;
    let entry = &mut entry_points[0].function;
    omit_default_sampling(entry, types);
    for (old, resolved) in functions.iter_mut().map(|it| it.1).chain([entry]).zip(resolved) {
        *old = rewrite(old, &mut Mend { old, resolved, types, kept: FxHashMap::default() });
    }
}

/// wgpu matches two stages by how they spell their interpolation.
fn omit_default_sampling(entry: &mut Function, types: &mut UniqueArena<Type>) {
    let omit = |binding: &mut Option<Binding>| {
        if let Some(Binding::Location { sampling, .. }) = binding {
            sampling.take_if(|it| matches!(it, Sampling::Center | Sampling::First));
        }
    };
    let arguments = entry.arguments.iter_mut().map(|it| (it.ty, &mut it.binding));
    for (handle, binding) in
        arguments.chain(entry.result.as_mut().map(|it| (it.ty, &mut it.binding)))
    {
        omit(binding);
        let mut ty = types[handle].clone();
        if let TypeInner::Struct { members, .. } = &mut ty.inner {
            members.iter_mut().for_each(|member| omit(&mut member.binding));
        }
        if types.get(&ty).is_none() {
            types.replace(handle, ty);
        }
    }
}

struct Mend<'a> {
    old: &'a Function,
    resolved: Typifier,
    types: &'a mut UniqueArena<Type>,
    /// The variable for each value that a loop's body hands to its `continuing` block.
    kept: FxHashMap<Value, Value>,
}

impl Edit for Mend<'_> {
    /// naga's SPIR-V extends an integer by the sign of the type that it converts to, not from.
    fn expression(&mut self, out: &mut Builder<'_>, old: Value, mut copy: Expression) -> Value {
        use ScalarKind::{Sint, Uint};
        if let Expression::As { expr: source, .. } = self.old.expressions[old]
            && let Expression::As { expr, target } = &mut copy
            && let Some(Scalar { kind, width }) = self.ty(source).scalar()
            && matches!((kind, target.kind), (Sint, Uint) | (Uint, Sint))
            && width < target.width
        {
            *expr = out.add(Expression::As { expr: *expr, target: Scalar { kind, ..*target } });
        }
        out.add(copy)
    }

    /// naga's HLSL evaluates a body's values again in `continuing`, where their inputs may have
    /// changed. So they go there in variables.
    fn statement(&mut self, out: &mut Builder<'_>, old: &Statement) {
        let Statement::Loop { body, continuing, break_if } = old else {
            out.copy_statement(old, self);
            for value in defined(old) {
                if let Some(&variable) = self.kept.get(&value) {
                    let value = out.copy(value, self);
                    out.store(variable, value);
                }
            }
            return;
        };
        let handed = self.handed_on(body, used_in_continuing(self.old, continuing, *break_if));
        for &value in &handed {
            if self.ty(value).pointer_space().is_none() {
                let ty = self.resolved.register_type(value, self.types);
                self.kept.insert(value, out.variable("handed_on", ty));
            }
        }
        let body = out.copy_block(body, self);
        let continuing = out.block(|out| {
            for value in handed {
                match self.kept.get(&value) {
                    Some(&variable) => {
                        let loaded = out.load(variable);
                        out.replace(value, loaded);
                    }
                    None => out.copy_again(value, self),
                }
            }
            out.copy_statements(continuing, self);
        });
        let break_if = break_if.map(|condition| out.copy(condition, self));
        out.push(Statement::Loop { body, continuing, break_if });
    }
}

impl Mend<'_> {
    fn ty(&self, value: Value) -> &TypeInner {
        self.resolved.get(value, self.types)
    }

    /// Those of `used` that `body` defines, and what the pointers among them are made of, in order.
    fn handed_on(&self, body: &Block, mut used: Vec<Value>) -> BTreeSet<Value> {
        let own: FxHashSet<_> = body.iter().flat_map(defined).collect();
        let mut handed = BTreeSet::new();
        while let Some(value) = used.pop() {
            if own.contains(&value)
                && handed.insert(value)
                && self.ty(value).pointer_space().is_some()
            {
                expression_operands(&mut self.old.expressions[value].clone(), |it| used.push(*it));
            }
        }
        handed
    }
}
