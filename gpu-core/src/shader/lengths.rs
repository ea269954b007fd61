//! Array lengths for bindings of 2 GiB or more, for which NVIDIA's driver says 0.

use naga::{
    AddressSpace, Arena, ArraySize, BinaryOperator as Op, Expression, GlobalVariable, Handle,
    MemoryDecorations, Module, ResourceBinding, Scalar, Span, Type, TypeInner, UniqueArena,
    VectorSize,
};

use super::rewrite::{Builder, Edit, Value, rewrite};
use crate::backend::Slot;

/// Makes `arrayLength` go by a uniform at `binding`, which has a `vec4u` for each of `slots` that
/// starts with its size in bytes.
pub(super) fn supply_lengths(module: &mut Module, binding: ResourceBinding, slots: &[Slot]) {
    let mut add_type = |inner| module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
    let base = add_type(Scalar::U32.to_inner_vector(VectorSize::Quad));
    let count = (slots.len() as u32).try_into().expect("one slot has the large binding");
    let ty = add_type(TypeInner::Array { base, size: ArraySize::Constant(count), stride: 16 });
    let sizes = GlobalVariable {
        name: Some("binding_sizes".to_owned()),
        space: AddressSpace::Uniform,
        binding: Some(binding),
        ty,
        init: None,
        memory_decorations: MemoryDecorations::empty(),
    };
    let sizes = module.global_variables.append(sizes, Span::UNDEFINED);

    let Module { functions, entry_points, global_variables: globals, types, .. } = module;
    let entry_points = entry_points.iter_mut().map(|entry| &mut entry.function);
    for function in functions.iter_mut().map(|(_, function)| function).chain(entry_points) {
        let old = &function.expressions;
        *function = rewrite(function, &mut Lengths { old, globals, types, slots, sizes });
    }
}

struct Lengths<'a> {
    old: &'a Arena<Expression>,
    globals: &'a Arena<GlobalVariable>,
    types: &'a UniqueArena<Type>,
    slots: &'a [Slot],
    sizes: Handle<GlobalVariable>,
}

impl Lengths<'_> {
    /// For an `arrayLength` of one of the slots: which, and the array's offset and stride.
    fn measured(&self, value: Value) -> Option<(usize, u32, u32)> {
        let Expression::ArrayLength(mut array) = self.old[value] else { return None };
        if let Expression::AccessIndex { base, .. } = self.old[array] {
            array = base;
        }
        let Expression::GlobalVariable(global) = self.old[array] else { return None };
        let GlobalVariable { binding, ty, .. } = self.globals[global];
        let slot = self.slots.iter().position(|slot| binding == Some(slot.location.into()))?;
        let (offset, ty) = match &self.types[ty].inner {
            TypeInner::Struct { members, .. } => members.last().map(|it| (it.offset, it.ty))?,
            _ => (0, ty),
        };
        let TypeInner::Array { stride, .. } = self.types[ty].inner else { return None };
        Some((slot, offset, stride))
    }
}

impl Edit for Lengths<'_> {
    fn expression(&mut self, out: &mut Builder<'_>, old: Value, copy: Expression) -> Value {
        let Some((slot, offset, stride)) = self.measured(old) else { return out.add(copy) };
        let sizes = out.add(Expression::GlobalVariable(self.sizes));
        let entry = out.member(sizes, slot as u32);
        let size = out.member(entry, 0);
        let (size, offset, stride) = (out.load(size), out.u32(offset), out.u32(stride));
        let bytes = out.binary(size, Op::Subtract, offset);
        out.binary(bytes, Op::Divide, stride)
    }
}
