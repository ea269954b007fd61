//! The memory layout of a shader's type, and which host types fit it.

use std::fmt::Write;

use naga::{Handle, Scalar, Type, TypeInner, common::wgsl::TypeContext, proc::Alignment};
use smallvec::SmallVec;

use crate::resource::{Element, ElementKind};

pub(crate) struct Shape {
    /// Bytes, counting one element of a runtime-sized array.
    pub size: u64,
    /// The scalar that fills it, if there is just one and no padding.
    scalar: Option<Scalar>,
    /// The sizes that a host struct may have: the type's own, and its elements' at any depth.
    struct_sizes: SmallVec<[u32; 2]>,
    /// The layout in words, for errors.
    pub description: String,
}

impl Shape {
    #[inline(always)]
    pub fn fits(&self, element: &Element) -> bool {
        match element.kind {
            ElementKind::Bytes => true,
            ElementKind::Scalars(scalar) => self.scalar == Some(scalar),
            ElementKind::Struct => self.struct_sizes.contains(&element.size),
        }
    }
}

pub(super) struct Shapes<'a> {
    module: &'a naga::Module,
    /// [`Shape::scalar`] of each type. Nested structs would take exponential time to walk.
    scalars: Vec<Option<Scalar>>,
}

impl<'a> Shapes<'a> {
    pub fn new(module: &'a naga::Module) -> Self {
        let mut shapes = Self { module, scalars: Vec::new() };
        // A type comes after the types that it is made of.
        for (_, ty) in module.types.iter() {
            shapes.scalars.push(shapes.dense_scalar(&ty.inner));
        }
        shapes
    }

    fn size(&self, ty: Handle<Type>) -> u32 {
        self.module.types[ty].inner.try_size(self.module.to_ctx()).unwrap_or(u32::MAX)
    }

    fn dense_scalar(&self, ty: &TypeInner) -> Option<Scalar> {
        match *ty {
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => Some(scalar),
            TypeInner::Vector { scalar, .. } => Some(scalar),
            TypeInner::Matrix { rows, scalar, .. } => {
                (Alignment::from(rows) * 1 == rows as u32).then_some(scalar)
            }
            TypeInner::Array { base, stride, .. } => {
                self.scalars[base.index()].filter(|_| stride == self.size(base))
            }
            TypeInner::Struct { ref members, span } => {
                let scalar = self.scalars[members.first()?.ty.index()]?;
                let alike = members.iter().all(|it| self.scalars[it.ty.index()] == Some(scalar));
                let filled: u64 = members.iter().map(|it| u64::from(self.size(it.ty))).sum();
                (alike && filled == u64::from(span)).then_some(scalar)
            }
            _ => None,
        }
    }

    pub fn of(&self, ty: Handle<Type>) -> Shape {
        let name = |ty| self.module.to_ctx().type_to_string(ty);
        let mut description = format!("{} ({} bytes)", name(ty), self.size(ty));
        let mut struct_sizes = SmallVec::from_slice(&[self.size(ty)]);
        let mut next = Some(ty);
        while let Some(ty) = next.take() {
            match self.module.types[ty].inner {
                TypeInner::Array { base, stride, .. } => {
                    _ = write!(description, "\n  each {} takes {stride} bytes", name(base));
                    struct_sizes.push(stride);
                    next = Some(base);
                }
                TypeInner::Struct { ref members, .. } => {
                    for member in members {
                        let field = member.name.as_deref().unwrap_or("_");
                        let (offset, ty) = (member.offset, name(member.ty));
                        _ = write!(description, "\n  at byte {offset}, {field}: {ty}");
                    }
                    // A wrapper round an array is that array, if its elements stay in step.
                    next = members.last().and_then(|last| match self.module.types[last.ty].inner {
                        TypeInner::Array { stride, size, .. }
                            if members.len() == 1
                                || (size == naga::ArraySize::Dynamic
                                    && last.offset % stride == 0) =>
                        {
                            Some(last.ty)
                        }
                        _ => None,
                    });
                }
                _ => {}
            }
        }
        let (size, scalar) = (self.size(ty).into(), self.scalars[ty.index()]);
        Shape { size, scalar, struct_sizes, description }
    }
}
