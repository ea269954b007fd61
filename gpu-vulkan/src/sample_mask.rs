//! Mends naga's SPIR-V for `sample_mask`, which it declares as a scalar where Vulkan needs an array.

const HEADER: usize = 5;
/// The place in the header of the first unused id.
const BOUND: usize = 3;

const TYPE_ARRAY: u32 = 28;
const TYPE_POINTER: u32 = 32;
const CONSTANT: u32 = 43;
const VARIABLE: u32 = 59;
const LOAD: u32 = 61;
const STORE: u32 = 62;
const ACCESS_CHAIN: u32 = 65;
const DECORATE: u32 = 71;
/// The decoration `BuiltIn SampleMask`.
const SAMPLE_MASK: [u32; 2] = [11, 20];

/// Makes each such variable an array of one word, and points its loads and stores at that word.
pub fn mend(words: &[u32]) -> Vec<u32> {
    let (mut out, mut rest) = (words[..HEADER].to_vec(), &words[HEADER..]);
    let mut ids = words[BOUND]..;
    let mut fresh = || ids.next().expect("the range has no end");
    let (mut masks, mut pointees) = (Vec::new(), Vec::new());
    // Each array, with the type of a pointer to its word and the constant 0.
    let mut arrays = Vec::new();
    let mut emit = |opcode: u32, operands: &[u32]| {
        out.push((operands.len() as u32 + 1) << 16 | opcode);
        out.extend(operands);
    };

    while let Some(&first) = rest.first() {
        let (opcode, mut operands) = (first & 0xffff, rest[1..first as usize >> 16].to_vec());
        rest = &rest[first as usize >> 16..];
        match (opcode, &mut operands[..]) {
            (DECORATE, [id, decoration @ ..]) if *decoration == SAMPLE_MASK => masks.push(*id),
            (TYPE_POINTER, [id, _, pointee]) => pointees.push((*id, *pointee)),
            (VARIABLE, [pointer, id, class]) if masks.contains(id) => {
                let word = pointees.iter().find(|it| it.0 == *pointer).expect("types come first").1;
                let [zero, one, array, to_array] = [(); 4].map(|()| fresh());
                emit(CONSTANT, &[word, zero, 0]);
                emit(CONSTANT, &[word, one, 1]);
                emit(TYPE_ARRAY, &[array, word, one]);
                emit(TYPE_POINTER, &[to_array, *class, array]);
                arrays.push((*id, std::mem::replace(pointer, to_array), zero));
            }
            (LOAD, [_, _, target, ..]) | (STORE, [target, ..]) => {
                if let Some(&(array, to_word, zero)) = arrays.iter().find(|it| it.0 == *target) {
                    *target = fresh();
                    emit(ACCESS_CHAIN, &[to_word, *target, array, zero]);
                }
            }
            _ => {}
        }
        emit(opcode, &operands);
    }
    out[BOUND] = fresh();
    out
}
