//! Valid SPIR-V that naga accepts and gives another meaning. It is refused.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, Scope, StorageClass};

use super::opcode;

const BLOCK: u32 = Decoration::Block as u32;
const BUFFER_BLOCK: u32 = Decoration::BufferBlock as u32;
const ROW_MAJOR: u32 = Decoration::RowMajor as u32;
const MATRIX_STRIDE: u32 = Decoration::MatrixStride as u32;
const STORAGE_BUFFER: u32 = StorageClass::StorageBuffer as u32;
const SUBGROUP: u32 = Scope::Subgroup as u32;

/// What matters here of a type. An array has that of its elements, but is not square.
#[derive(Clone, Copy, Default)]
struct Type {
    /// The bytes of a scalar; for a vector or a matrix, those from one column to the next in WGSL.
    stride: u32,
    components: u32,
    is_square: bool,
    has_row_major: bool,
}

/// The first such thing in a module.
pub(super) fn find(instructions: &[&[u32]]) -> Option<&'static str> {
    const ROWS: &str = "a row-major matrix that is not square, is in an array or a storage buffer, or \
                        is loaded with its struct";
    let (mut blocks, mut row_major) = (FxHashMap::default(), FxHashSet::default());
    let (mut strides, mut types) = (FxHashMap::default(), FxHashMap::<u32, Type>::default());
    let mut subgroup_scopes = FxHashSet::default();
    for instruction in instructions {
        let of = |id: u32| types.get(&id).copied().unwrap_or_default();
        let (id, ty) = match (opcode(instruction), &instruction[1..]) {
            (Op::Decorate, &[id, kind @ (BLOCK | BUFFER_BLOCK)]) => {
                blocks.insert(id, kind);
                continue;
            }
            (Op::MemberDecorate, &[id, member, ROW_MAJOR]) => {
                row_major.insert((id, member));
                continue;
            }
            (Op::MemberDecorate, &[id, member, MATRIX_STRIDE, stride]) => {
                strides.insert((id, member), stride);
                continue;
            }
            (Op::TypeFloat, &[id, bits, ..]) => (id, Type { stride: bits / 8, ..Type::default() }),
            (Op::TypeVector, &[id, scalar, components]) => {
                let stride = of(scalar).stride.saturating_mul(if components == 2 { 2 } else { 4 });
                (id, Type { stride, components, ..Type::default() })
            }
            (Op::TypeMatrix, &[id, column, columns]) => {
                (id, Type { is_square: of(column).components == columns, ..of(column) })
            }
            (Op::TypeArray | Op::TypeRuntimeArray, &[id, element, ..]) => {
                if blocks.contains_key(&element) {
                    return Some("an array of buffers");
                }
                (id, Type { is_square: false, ..of(element) })
            }
            (Op::TypeStruct, &[id, ref members @ ..]) => {
                let mut has_row_major = false;
                for (index, member) in (0..).zip(members.iter().copied().map(of)) {
                    if strides.get(&(id, index)).is_some_and(|&stride| stride != member.stride) {
                        return Some("a matrix with padded columns, such as a `mat2` in `std140`");
                    }
                    // Some compilers say so of every member.
                    let is_row_major =
                        row_major.contains(&(id, index)) && strides.contains_key(&(id, index));
                    has_row_major |= is_row_major || member.has_row_major;
                    if (is_row_major && !member.is_square)
                        || (has_row_major && blocks.get(&id) == Some(&BUFFER_BLOCK))
                    {
                        return Some(ROWS);
                    }
                }
                (id, Type { has_row_major, ..Type::default() })
            }
            (Op::TypePointer, &[_, STORAGE_BUFFER, ty]) | (Op::Load, &[ty, ..])
                if of(ty).has_row_major =>
            {
                return Some(ROWS);
            }
            (Op::SpecConstantComposite, _) => {
                return Some("a composite specialisation constant, such as `local_size_x_id`");
            }
            (Op::Constant, &[_, id, SUBGROUP]) => {
                subgroup_scopes.insert(id);
                continue;
            }
            // It would wait for the whole workgroup, which may never arrive.
            (Op::ControlBarrier, [scope, ..]) if subgroup_scopes.contains(scope) => {
                return Some("a subgroup barrier");
            }
            _ => continue,
        };
        types.insert(id, ty);
    }
    None
}
