//! Mends two things in naga's SPIR-V that Vulkan forbids.
//!
//! It declares `sample_mask` as a scalar. That becomes an array of one word, at which its loads and
//! stores then point. And it counts a storage texture's layers at a mip level, which it cannot have.

use std::collections::HashSet;

use spirv::{BuiltIn, Decoration, Op};

const HEADER: usize = 5;
/// The place in the header of the first unused id.
const BOUND: usize = 3;
const SAMPLE_MASK: [u32; 2] = [Decoration::BuiltIn as u32, BuiltIn::SampleMask as u32];
/// An image type's `Sampled` operand, for one that no sampler reads.
const STORAGE: u32 = 2;

pub fn mend(words: &[u32]) -> Vec<u32> {
    let (mut out, mut rest) = (words[..HEADER].to_vec(), &words[HEADER..]);
    let mut ids = words[BOUND]..;
    let mut fresh = || ids.next().expect("the range has no end");
    let (mut masks, mut pointees, mut operands) = (Vec::new(), Vec::new(), Vec::new());
    // Each array, with the type of a pointer to its word and the constant 0.
    let mut arrays = Vec::new();
    // Both types and values.
    let mut storage_images = HashSet::new();
    let mut emit = |op: Op, operands: &[u32]| {
        out.push((operands.len() as u32 + 1) << 16 | op as u32);
        out.extend(operands);
    };

    while let Some(&first) = rest.first() {
        let mut op = Op::from_u32(first & 0xffff).expect("naga writes only known instructions");
        rest[1..first as usize >> 16].clone_into(&mut operands);
        rest = &rest[first as usize >> 16..];
        match (op, &mut operands[..]) {
            (Op::TypeImage, [id, _, _, _, _, _, STORAGE, ..]) => _ = storage_images.insert(*id),
            (Op::Load | Op::FunctionParameter, [ty, id, ..]) if storage_images.contains(ty) => {
                storage_images.insert(*id);
            }
            (Op::ImageQuerySizeLod, [_, _, image, _]) if storage_images.contains(image) => {
                op = Op::ImageQuerySize;
                operands.pop();
            }

            (Op::Decorate, [id, decoration @ ..]) if *decoration == SAMPLE_MASK => masks.push(*id),
            (Op::TypePointer, [id, _, pointee]) => pointees.push((*id, *pointee)),
            (Op::Variable, [pointer, id, class]) if masks.contains(id) => {
                let word = pointees.iter().find(|it| it.0 == *pointer).expect("types come first").1;
                let [zero, one, array, to_array] = [(); 4].map(|()| fresh());
                emit(Op::Constant, &[word, zero, 0]);
                emit(Op::Constant, &[word, one, 1]);
                emit(Op::TypeArray, &[array, word, one]);
                emit(Op::TypePointer, &[to_array, *class, array]);
                arrays.push((*id, std::mem::replace(pointer, to_array), zero));
            }
            (Op::Load, [_, _, target, ..]) | (Op::Store, [target, ..]) => {
                if let Some(&(array, to_word, zero)) = arrays.iter().find(|it| it.0 == *target) {
                    *target = fresh();
                    emit(Op::AccessChain, &[to_word, *target, array, zero]);
                }
            }
            _ => {}
        }
        emit(op, &operands);
    }
    out[BOUND] = fresh();
    out
}
