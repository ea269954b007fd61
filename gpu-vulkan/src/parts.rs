//! How a submission is cut into command buffers. Long lists go out in parts, so that several threads
//! can translate them and the GPU can start on the first while they do.

use std::ops::Range;

use ash::vk;
use gpu_core::backend::{CommandList, Result, Work, downcast};
use smallvec::SmallVec;

use crate::command::Replay;

/// The first part is short, to start the GPU early. Later ones grow, since each costs a submission.
const FIRST: usize = 32;
const LONGEST: usize = 512;
/// Fewer commands than this are not worth a part of their own.
pub const SHORTEST_REMAINDER: usize = 96;

/// Some of a list's commands.
pub struct Piece<'a> {
    pub list: &'a CommandList,
    pub commands: Range<usize>,
}

impl<'a> Piece<'a> {
    pub fn whole(list: &'a CommandList) -> Self {
        Self { list, commands: 0..list.commands.len() }
    }
}

/// What becomes one command buffer.
pub enum Part<'a> {
    Translated(vk::CommandBuffer),
    Pieces(SmallVec<[Piece<'a>; 3]>),
}

/// Cuts `work` into at least one part, for a queue of `family`.
pub fn split<'a>(work: &[Work<'a>], family: u32) -> Result<SmallVec<[Part<'a>; 1]>> {
    let mut parts = SmallVec::new();
    let mut pieces = SmallVec::new();
    let (mut length, mut room) = (FIRST, FIRST);
    for &Work { list, translated } in work {
        if let Some(translated) = translated {
            if !pieces.is_empty() {
                parts.push(Part::Pieces(std::mem::take(&mut pieces)));
            }
            parts.push(Part::Translated(downcast::<Replay>(translated).for_family(list, family)?));
            continue;
        }
        let mut rest = Piece::whole(list);
        while rest.commands.len() > room + SHORTEST_REMAINDER {
            let cut = rest.commands.start + room.max(1);
            pieces.push(Piece { list, commands: rest.commands.start..cut });
            parts.push(Part::Pieces(std::mem::take(&mut pieces)));
            rest.commands.start = cut;
            length = (length * 2).min(LONGEST);
            room = length;
        }
        room = room.saturating_sub(rest.commands.len());
        pieces.push(rest);
    }
    if !pieces.is_empty() || parts.is_empty() {
        parts.push(Part::Pieces(pieces));
    }
    Ok(parts)
}
