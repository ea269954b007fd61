//! SPIR-V, checked against the limits and parsed into the IR that WGSL becomes.

mod adapt;
mod misread;

use std::panic::{AssertUnwindSafe, catch_unwind};

use naga::front::spv;
use rustc_hash::FxHashMap;
use spirv::{MAGIC_NUMBER, Op};

use super::{
    Module, ShaderModule,
    source::{Excess, MAX_BYTES, Stack},
};
use crate::{Capabilities, Device, Label, Result, ShaderError};

const HEADER_WORDS: usize = 5;

/// The most selections and loops in a function. naga may recurse over all of them.
const MAX_BRANCHES: usize = 16_384;
/// The most types, constants, variables and functions at module scope.
const MAX_DECLARATIONS: usize = 1 << 16;
/// naga copies each element of a composite to insert one.
const MAX_COPIED: usize = 1 << 22;

impl Device {
    /// Parses and validates SPIR-V in either byte order, with the same reflection, limits and guards
    /// as WGSL. It needs the cargo feature `spirv`.
    ///
    /// A block without an instance name is bound by the block's name, and a specialisation constant
    /// is an override that goes by its id. Where an error or a guard names a line, that is the number
    /// of an instruction: its line in the output of `spirv-dis --no-header`.
    pub fn create_shader_module_spirv(&self, label: &str, spirv: &[u8]) -> Result<ShaderModule> {
        self.shader_module(label, |label, capabilities| parse(label, spirv, capabilities))
    }
}

fn parse(label: &Label, bytes: &[u8], capabilities: Capabilities) -> Result<Module> {
    let malformed = |report: String| ShaderError::Parse { shader: label.clone(), report };
    Excess::check(bytes.len(), MAX_BYTES, "bytes", 0).map_err(|it| it.error(label, ""))?;
    let words = words(bytes).map_err(malformed)?;
    let instructions = instructions(&words).map_err(malformed)?;
    let listing = listing(&instructions, bytes.len());
    let stack = measure(&instructions).map_err(|it| it.error(label, &listing))?;
    if let Some(what) = misread::find(&instructions) {
        return Err(malformed(format!("{what} is not supported")).into());
    }

    // naga's parser trusts its input, and panics on some that is malformed.
    let parsed = catch_unwind(AssertUnwindSafe(|| {
        stack.run(|| {
            let options = spv::Options { adjust_coordinate_space: false, ..Default::default() };
            let ir = spv::Frontend::new(words.iter().copied(), &options).parse();
            let mut ir = ir.map_err(|error| malformed(error.to_string()))?;
            adapt::adapt(&mut ir);
            Module::new(label, ir, listing, capabilities, stack)
        })
    }));
    parsed.unwrap_or_else(|_| Err(malformed("it is malformed SPIR-V".into()).into()))
}

fn words(bytes: &[u8]) -> Result<Vec<u32>, String> {
    let (words, rest) = bytes.as_chunks();
    let orders = [u32::from_le_bytes, u32::from_be_bytes];
    let decode = (orders.into_iter())
        .find(|decode| words.len() >= HEADER_WORDS && decode(words[0]) == MAGIC_NUMBER)
        .ok_or("it does not start with a SPIR-V header")?;
    match rest {
        [] => Ok(words.iter().copied().map(decode).collect()),
        _ => Err(format!("its {} bytes are not a whole number of words", bytes.len())),
    }
}

fn instructions(words: &[u32]) -> Result<Vec<&[u32]>, String> {
    let (mut rest, mut instructions) = (&words[HEADER_WORDS..], Vec::new());
    while let Some(first) = rest.first() {
        let instruction = rest.split_off(..(first >> 16) as usize).filter(|it| !it.is_empty());
        let cut_short = || format!("instruction {} is cut short", instructions.len() + 1);
        instructions.push(instruction.ok_or_else(cut_short)?);
    }
    Ok(instructions)
}

/// naga refuses an unknown one later.
fn opcode(instruction: &[u32]) -> Op {
    Op::from_u32(instruction[0] & 0xffff).unwrap_or(Op::Nop)
}

/// Each instruction with the bytes that naga's spans give it, which leave out some lists of operands.
fn with_spans<'a>(
    instructions: &[&'a [u32]],
) -> impl Iterator<Item = (&'a [u32], std::ops::Range<usize>)> {
    instructions.iter().scan(4 * HEADER_WORDS, |end, &instruction| {
        let name = instruction.iter().skip(3).take_while(|&&word| word >> 24 != 0);
        let counted = match opcode(instruction) {
            Op::EntryPoint => 4 + name.count(),
            Op::ExecutionMode | Op::TypeFunction => 3,
            _ => instruction.len(),
        };
        let start = *end;
        *end += 4 * counted.min(instruction.len());
        Some((instruction, start..*end))
    })
}

/// Stands in for source text: `len` bytes, with a blank line under each instruction's span.
fn listing(instructions: &[&[u32]], len: usize) -> String {
    let mut text = vec![b' '; len];
    with_spans(instructions).for_each(|(_, span)| text[span.end - 1] = b'\n');
    String::from_utf8(text).expect("it is ASCII")
}

/// Bounds what naga would build before it can be checked.
fn measure(instructions: &[&[u32]]) -> Result<Stack, Excess> {
    // A constant's value; for a type, the elements on the way down to one scalar.
    let mut sizes = FxHashMap::<u32, usize>::default();
    let (mut declarations, mut copied, mut deepest) = (0, 0, 0);
    let mut branches = None;
    for (instruction, span) in with_spans(instructions) {
        let size = |id| sizes.get(id).copied().unwrap_or(0);
        match (opcode(instruction), &instruction[1..]) {
            (Op::Constant | Op::SpecConstant, [_, id, value, ..]) => {
                sizes.insert(*id, *value as usize);
            }
            (Op::TypeArray, [id, element, len, ..]) => {
                sizes.insert(*id, size(element).saturating_add(size(len)));
            }
            (Op::TypeStruct, [id, members @ ..]) => {
                let largest = members.iter().map(size).max().unwrap_or(0);
                sizes.insert(*id, largest.saturating_add(members.len()));
            }
            (Op::CompositeInsert, [ty, ..]) => copied = size(ty).saturating_add(copied),
            (Op::Function, _) => (declarations, branches) = (declarations + 1, Some(0)),
            (Op::LoopMerge | Op::SelectionMerge, _) => branches = branches.map(|it| it + 1),
            _ => {}
        }
        let declares = (Op::TypeVoid..Op::Function).contains(&opcode(instruction));
        declarations += usize::from(declares);
        deepest = deepest.max(branches.unwrap_or(0));
        Excess::check(deepest, MAX_BRANCHES, "selections and loops in a function", span.start)?;
        Excess::check(declarations, MAX_DECLARATIONS, "declarations", span.start)?;
        Excess::check(
            copied,
            MAX_COPIED,
            "elements in composites that it inserts into",
            span.start,
        )?;
    }
    Ok(Stack::new(deepest, declarations))
}
