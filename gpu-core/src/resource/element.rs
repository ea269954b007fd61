//! What is known of a host type, for checking it against a shader's.

use naga::{Scalar, ScalarKind};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    /// A function, which keeps this small enough to copy for every binding.
    pub name: fn() -> &'static str,
    pub size: u32,
    pub kind: ElementKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ElementKind {
    /// Raw bytes, which fit anything.
    Bytes,
    /// A scalar, or arrays of one.
    Scalars(Scalar),
    /// Anything else, of which only the size is known.
    Struct,
}

impl Element {
    pub const BYTES: Self = Self { name: || "u8", size: 1, kind: ElementKind::Bytes };

    /// Goes by the type's name. A trait would shut out other crates' types, such as vectors from a
    /// maths library, and a name that is not recognised still has its size checked.
    pub fn of<T>() -> Self {
        const { assert!(size_of::<T>() > 0, "a GPU element cannot be empty") };
        let name = std::any::type_name::<T>();
        let innermost = name.trim_start_matches('[').split(';').next().unwrap_or(name);
        let scalars = |kind, width| ElementKind::Scalars(Scalar { kind, width });
        let kind = match innermost {
            "u8" => ElementKind::Bytes,
            "u16" => scalars(ScalarKind::Uint, 2),
            "u32" => scalars(ScalarKind::Uint, 4),
            "u64" => scalars(ScalarKind::Uint, 8),
            "usize" => scalars(ScalarKind::Uint, size_of::<usize>() as u8),
            "i8" => scalars(ScalarKind::Sint, 1),
            "i16" => scalars(ScalarKind::Sint, 2),
            "i32" => scalars(ScalarKind::Sint, 4),
            "i64" => scalars(ScalarKind::Sint, 8),
            "isize" => scalars(ScalarKind::Sint, size_of::<isize>() as u8),
            "f16" | "half::binary16::f16" => scalars(ScalarKind::Float, 2),
            "f32" => scalars(ScalarKind::Float, 4),
            "f64" => scalars(ScalarKind::Float, 8),
            _ => ElementKind::Struct,
        };
        Self {
            name: std::any::type_name::<T>,
            size: size_of::<T>().try_into().unwrap_or(u32::MAX),
            kind,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_are_recognised_inside_arrays() {
        assert_eq!(Element::of::<f32>().kind, ElementKind::Scalars(Scalar::F32));
        assert_eq!(Element::of::<[[i32; 4]; 2]>().kind, ElementKind::Scalars(Scalar::I32));
        assert_eq!(Element::of::<[u8; 3]>().kind, ElementKind::Bytes);
        assert_eq!(Element::of::<[std::num::Wrapping<u32>; 2]>().kind, ElementKind::Struct);
    }
}
