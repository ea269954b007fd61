//! Sending a long submission in parts, so that several threads can translate it and the GPU can start
//! on the first part while they do.

use std::ops::Range;

use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use super::{Result, Work, Workers};
use crate::{AdapterKind, DeviceError};

/// The GPU runs small commands a few times faster than one thread can translate them.
static TRANSLATORS: Workers = Workers::new("gpu-translate", 4);

/// Some of a list's commands.
///
/// A piece may start or end inside a render pass that has no resolve and no query. The backend then
/// ends the pass and begins it again, with [`ops_within`](super::RenderPass::ops_within) the piece.
#[derive(Clone)]
pub struct Piece<'a> {
    /// The list.
    pub work: Work<'a>,
    /// The commands' indices.
    pub commands: Range<usize>,
}

impl<'a> From<Work<'a>> for Piece<'a> {
    fn from(work: Work<'a>) -> Self {
        Self { work, commands: 0..work.list.commands.len() }
    }
}

/// What becomes one command buffer.
pub type Part<'a> = SmallVec<[Piece<'a>; 3]>;

/// How a backend wants submissions cut. Lengths count commands.
#[derive(Clone, Copy, Debug)]
pub struct Cuts {
    /// The length of the first part. Each later one doubles it, since each costs a submission.
    pub first: usize,
    /// The length at which they stop growing.
    pub longest: usize,
    /// Fewer commands than this are not worth a part of their own.
    pub shortest_remainder: usize,
    /// Whether a list with a translation needs no other, and so is a part by itself.
    pub reuses_translations: bool,
    /// Whether each part goes as soon as it is ready. If not, a failure to translate has no effect.
    pub sends_early: bool,
    /// An integrated GPU may draw in tiles, and store and load them all at each cut of a pass.
    pub adapter: AdapterKind,
}

impl Cuts {
    /// Cuts `work` into at least one part.
    pub fn parts<'a>(&self, work: &[Work<'a>]) -> Parts<'a> {
        let (mut parts, mut part) = (SmallVec::new(), Part::new());
        let (mut length, mut held, mut untranslated) = (self.first, 0, 0);
        for &work in work {
            let is_reused = self.reuses_translations && work.translated.is_some();
            if (is_reused || held >= self.longest) && !part.is_empty() {
                parts.push(std::mem::take(&mut part));
                held = 0;
            }
            let mut rest = Piece::from(work);
            if is_reused {
                parts.push([rest].into_iter().collect());
                continue;
            }
            untranslated += rest.commands.len();
            while rest.commands.len() > length + self.shortest_remainder {
                let cut = self.next_cut(work, rest.commands.start + length);
                if cut == rest.commands.end {
                    break;
                }
                part.push(Piece { work, commands: rest.commands.start..cut });
                parts.push(std::mem::take(&mut part));
                (rest.commands.start, length, held) = (cut, self.longest.min(length * 2), 0);
            }
            held += rest.commands.len();
            part.push(rest);
        }
        if !part.is_empty() || parts.is_empty() {
            parts.push(part);
        }
        Parts {
            parts,
            is_long: untranslated > self.shortest_remainder,
            sends_early: self.sends_early,
        }
    }

    /// The first place from `wanted` at which to cut a list. A replay's passes stay whole, since they
    /// take little translating.
    fn next_cut(&self, Work { list, translated }: Work, wanted: usize) -> usize {
        let Some(pass) = list.open_pass(wanted) else { return wanted };
        let mut colors = pass.colors.of(&list.color_attachments).iter().flatten();
        let can_cut = self.adapter != AdapterKind::Integrated
            && translated.is_none()
            && pass.occlusion_set.is_none()
            && colors.all(|it| it.resolve_target.is_none())
            && pass.commands.end - wanted > self.shortest_remainder;
        if can_cut { wanted } else { pass.commands.end }
    }
}

/// The parts of one submission.
pub struct Parts<'a> {
    parts: SmallVec<[Part<'a>; 1]>,
    is_long: bool,
    sends_early: bool,
}

impl<'a> Parts<'a> {
    /// The parts, in order.
    pub fn iter(&self) -> std::slice::Iter<'_, Part<'a>> {
        self.parts.iter()
    }

    /// Translates each part, given with its index, on any thread. Hands the results to `send` in
    /// order, as many at once as are ready, and says whether they are the last.
    ///
    /// A failure after a part has been sent loses the device.
    pub fn send<T: Send>(
        &self,
        translate: impl Fn(usize, &[Piece<'a>]) -> Result<T> + Sync,
        send: impl FnMut(SmallVec<[T; 3]>, bool) -> Result<()> + Send,
    ) -> Result<()> {
        let slots = self.parts.iter().map(|_| None).collect();
        let outbox = Mutex::new(Outbox { slots, sent: 0, send: Some(send) });
        let translate = |(index, part): (usize, &Part<'a>)| {
            let translated = translate(index, part)?;
            outbox.lock().slots[index] = Some(translated);
            Ok(())
        };
        let (mut parts, send) = (self.iter().enumerate(), || Outbox::send_ready(outbox.lock()));
        let early =
            |part| translate(part).and_then(|()| if self.sends_early { send() } else { Ok(()) });
        let result = match self.is_long {
            true => TRANSLATORS.for_each(parts, early),
            false => parts.try_for_each(translate),
        };
        let result = result.and_then(|()| send());
        result.map_err(|error| match outbox.into_inner().sent {
            0 => error,
            _ => DeviceError::Lost { reason: format!("a submission stopped part way: {error}") },
        })
    }
}

/// Parts can be translated in any order, but must be sent in order.
struct Outbox<T, F> {
    slots: SmallVec<[Option<T>; 3]>,
    sent: usize,
    /// `None` while a thread is sending, and after a failure.
    send: Option<F>,
}

impl<T, F: FnMut(SmallVec<[T; 3]>, bool) -> Result<()>> Outbox<T, F> {
    /// Sending is slow, so a thread that finds another at it leaves its part to that one.
    fn send_ready(mut outbox: MutexGuard<Self>) -> Result<()> {
        let Some(mut send) = outbox.send.take() else { return Ok(()) };
        while let Some(Some(_)) = outbox.slots.get(outbox.sent) {
            let first = outbox.sent;
            let ready: SmallVec<_> =
                outbox.slots[first..].iter_mut().map_while(Option::take).collect();
            let sent = first + ready.len();
            let is_last = sent == outbox.slots.len();
            MutexGuard::unlocked(&mut outbox, || send(ready, is_last))?;
            outbox.sent = sent;
        }
        outbox.send = Some(send);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Command, CommandList};

    const CUTS: Cuts = Cuts {
        first: 4,
        longest: 16,
        shortest_remainder: 8,
        reuses_translations: true,
        sends_early: true,
        adapter: AdapterKind::Discrete,
    };

    fn list(len: usize) -> CommandList {
        CommandList { commands: vec![Command::PopDebugGroup; len], ..CommandList::default() }
    }

    /// Sends lists of these lengths, and returns the lengths of what arrived.
    fn send(lengths: &[usize], failing_part: Option<usize>) -> (Vec<usize>, Result<()>) {
        let lists: Vec<_> = lengths.iter().map(|&len| list(len)).collect();
        let work: Vec<_> = lists.iter().map(|list| Work { list, translated: None }).collect();
        let (mut arrived, mut ends) = (Vec::new(), 0);
        let result = CUTS.parts(&work).send(
            |index, part| match failing_part == Some(index) {
                true => Err(DeviceError::OutOfMemory),
                false => Ok(part.iter().map(|piece| piece.commands.len()).sum::<usize>()),
            },
            |ready, is_last| {
                assert_eq!(ends, 0, "a part came after the last");
                ends += usize::from(is_last);
                arrived.extend(ready);
                Ok(())
            },
        );
        assert_eq!(ends, usize::from(result.is_ok()));
        (arrived, result)
    }

    #[test]
    fn parts_grow_and_arrive_in_order() {
        assert_eq!(send(&[], None), (vec![0], Ok(())));
        assert_eq!(send(&[1, 12, 2], None), (vec![15], Ok(())));
        assert_eq!(send(&[1, 65], None), (vec![5, 8, 16, 16, 21], Ok(())));
        assert_eq!(send(&[6; 7], None), (vec![18, 18, 6], Ok(())));
    }

    #[test]
    fn a_failure_loses_the_device_only_once_a_part_has_gone() {
        assert_eq!(send(&[65], Some(0)), (vec![], Err(DeviceError::OutOfMemory)));
        let (arrived, result) = send(&[65], Some(4));
        assert!(matches!(result, Err(DeviceError::Lost { .. })) && arrived.starts_with(&[4]));
    }
}
