//! What an entry point takes from the stage before it, and gives to the next.

use std::fmt;

use naga::{
    Binding, BuiltIn, Handle, Interpolation, Module, Sampling, Scalar, Type, TypeInner,
    common::wgsl::TryToWgsl,
};

/// The inputs of an entry point, or its outputs.
#[derive(Default)]
pub(crate) struct StageIo {
    pub varyings: Vec<Varying>,
    pub built_ins: Vec<BuiltIn>,
}

/// A value at a `@location`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Varying {
    pub location: u32,
    pub scalar: Scalar,
    pub components: u8,
    interpolation: (Interpolation, Sampling),
}

impl StageIo {
    /// The inputs and the outputs of a module's one entry point.
    pub(super) fn of(module: &Module) -> [Self; 2] {
        let function = &module.entry_points[0].function;
        let (mut inputs, mut outputs) = (Self::default(), Self::default());
        function.arguments.iter().for_each(|it| inputs.add(module, it.ty, &it.binding));
        function.result.iter().for_each(|it| outputs.add(module, it.ty, &it.binding));
        [inputs, outputs]
    }

    fn add(&mut self, module: &Module, ty: Handle<Type>, binding: &Option<Binding>) {
        match (binding, &module.types[ty].inner) {
            (Some(Binding::BuiltIn(built_in)), _) => self.built_ins.push(*built_in),
            (&Some(Binding::Location { location, interpolation, sampling, .. }), ty) => {
                let (size, scalar) =
                    ty.vector_size_and_scalar().expect("naga allows no other type");
                let kind = interpolation.unwrap_or(Interpolation::Flat);
                let default =
                    if kind == Interpolation::Flat { Sampling::First } else { Sampling::Center };
                let (components, interpolation) =
                    (size.map_or(1, u8::from), (kind, sampling.unwrap_or(default)));
                self.varyings.push(Varying { location, scalar, components, interpolation });
            }
            (None, TypeInner::Struct { members, .. }) => {
                members.iter().for_each(|member| self.add(module, member.ty, &member.binding));
            }
            (None, _) => {}
        }
    }

    pub fn at(&self, location: u32) -> Option<&Varying> {
        self.varyings.iter().find(|varying| varying.location == location)
    }
}

impl Varying {
    /// Its type and its interpolation.
    pub fn describe(&self) -> String {
        format!("{self}, {:?}", self.interpolation)
    }
}

impl fmt::Display for Varying {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = self.scalar.to_wgsl_for_diagnostics();
        match self.components {
            1 => f.write_str(&scalar),
            components => write!(f, "vec{components}<{scalar}>"),
        }
    }
}
