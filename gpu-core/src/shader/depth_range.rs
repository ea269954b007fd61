//! Clamping a written depth to the viewport's range, which WGSL does and Vulkan does not.

use naga::{
    AddressSpace, Binding, BuiltIn, Expression, GlobalVariable, Handle, MathFunction,
    MemoryDecorations, Module, ResourceBinding, Scalar, Span, Statement, Type, TypeInner,
    VectorSize,
};

use super::rewrite::{Builder, Edit, Value, rewrite};

/// Makes the module's one entry point, which writes depth, clamp it to the `vec2f` at `binding`.
pub(super) fn clamp_depth(module: &mut Module, binding: ResourceBinding) {
    let ty = Type { name: None, inner: Scalar::F32.to_inner_vector(VectorSize::Bi) };
    let range = GlobalVariable {
        name: Some("depth_range".to_owned()),
        space: AddressSpace::Uniform,
        binding: Some(binding),
        ty: module.types.insert(ty, Span::UNDEFINED),
        init: None,
        memory_decorations: MemoryDecorations::empty(),
    };
    let range = module.global_variables.append(range, Span::UNDEFINED);
    let function = &mut module.entry_points[0].function;
    let result = function.result.as_ref().expect("it returns a depth").ty;
    *function = rewrite(function, &mut Clamp { range, result, inner: &module.types[result].inner });
}

struct Clamp<'a> {
    range: Handle<GlobalVariable>,
    result: Handle<Type>,
    inner: &'a TypeInner,
}

impl Clamp<'_> {
    fn clamp(&self, out: &mut Builder<'_>, depth: Value) -> Value {
        let pointer = out.add(Expression::GlobalVariable(self.range));
        let range = out.load(pointer);
        let (min, max) = (out.member(range, 0), out.member(range, 1));
        let raised = out.math(MathFunction::Max, depth, Some(min));
        out.math(MathFunction::Min, raised, Some(max))
    }
}

impl Edit for Clamp<'_> {
    fn statement(&mut self, out: &mut Builder<'_>, old: &Statement) {
        let Statement::Return { value: Some(value) } = *old else {
            return out.copy_statement(old, self);
        };
        let value = out.copy(value, self);
        let value = match self.inner {
            TypeInner::Struct { members, .. } => {
                out.map_members(value, self.result, members.len(), |out, index, member| {
                    let is_depth =
                        members[index].binding == Some(Binding::BuiltIn(BuiltIn::FragDepth));
                    if is_depth { self.clamp(out, member) } else { member }
                })
            }
            _ => self.clamp(out, value),
        };
        out.push(Statement::Return { value: Some(value) });
    }
}
