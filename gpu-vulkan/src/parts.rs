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

/// The first place from `wanted` at which to cut a list. A render pass that is cut is ended, and begun
/// again with what it stored, which cannot be done round a resolve or a query.
fn next_cut(list: &CommandList, wanted: usize, cuts_passes: bool) -> usize {
    let Some(pass) = list.open_pass(wanted) else { return wanted };
    let mut colors = pass.colors.of(&list.color_attachments).iter().flatten();
    let can_resume = pass.occlusion_set.is_none() && colors.all(|it| it.resolve_target.is_none());
    let is_long = pass.commands.end - wanted > SHORTEST_REMAINDER;
    if cuts_passes && can_resume && is_long { wanted } else { pass.commands.end }
}

/// Cuts `work` into at least one part, for a queue of `family`.
pub fn split<'a>(
    work: &[Work<'a>],
    family: u32,
    cuts_passes: bool,
) -> Result<SmallVec<[Part<'a>; 1]>> {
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
            let cut = next_cut(list, rest.commands.start + room.max(1), cuts_passes);
            if cut == rest.commands.end {
                break;
            }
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
