//! The rule that a render pass uses nothing both for writing and in another way.

use smallvec::SmallVec;

use crate::{
    Label, RenderPassError, Result,
    backend::{Aspects, BoundResource, CommandList, Subresources},
    error::ensure,
    resource::Role,
};

/// What the open render pass has used. Each entry holds the number of its pass, so that starting the
/// next one costs the same however many resources the list has.
#[derive(Default)]
pub(super) struct PassScope {
    pass: u32,
    /// By buffer: the latest role. A writable one is the only one.
    buffers: Vec<Option<(u32, Role)>>,
    /// By view: the latest role, which saves checking it again.
    views: Vec<Option<(u32, Role)>>,
    textures: Vec<TextureUses>,
}

#[derive(Default)]
struct TextureUses {
    pass: u32,
    read: SmallVec<[(Subresources, Role); 1]>,
    written: SmallVec<[(Subresources, Role); 1]>,
}

#[inline]
fn entry<T: Default>(table: &mut Vec<T>, index: u32) -> &mut T {
    if table.len() <= index as usize {
        table.resize_with((index as usize + 1).next_power_of_two(), T::default);
    }
    &mut table[index as usize]
}

#[inline]
fn check_roles(resource: &Label, first: Role, second: Role) -> Result<()> {
    ensure!(
        first == second || !(first.is_writable() || second.is_writable()),
        RenderPassError::UsageConflict {
            resource: resource.clone(),
            first: first.name(),
            second: second.name()
        }
    );
    Ok(())
}

impl PassScope {
    pub fn start(&mut self) {
        self.pass += 1;
    }

    /// Adds some aspects of an attachment, before anything else is added.
    pub fn attach(&mut self, list: &CommandList, view: u32, aspects: Aspects, role: Role) {
        let part = Subresources { aspects, ..list.views[view as usize].subresources.clone() };
        self.texture(list, view).push(part, role);
    }

    /// Adds all of `uses`, or none if one conflicts with the pass or with another.
    #[inline(always)]
    pub fn add(
        &mut self,
        list: &CommandList,
        uses: impl Iterator<Item = (BoundResource, Role)> + Clone,
    ) -> Result<()> {
        match uses.clone().all(|(resource, role)| self.has(resource, role)) {
            true => Ok(()),
            false => self.add_new(list, uses),
        }
    }

    /// Whether `role` is the latest in which this pass has used the resource.
    #[inline(always)]
    fn has(&self, resource: BoundResource, role: Role) -> bool {
        let latest = match resource {
            BoundResource::Buffer(range) => self.buffers.get(range.buffer as usize),
            BoundResource::View(view) => self.views.get(view as usize),
            BoundResource::Sampler(_) => return true,
        };
        latest == Some(&Some((self.pass, role)))
    }

    #[inline(never)]
    fn add_new(
        &mut self,
        list: &CommandList,
        uses: impl Iterator<Item = (BoundResource, Role)> + Clone,
    ) -> Result<()> {
        for (resource, role) in uses.clone() {
            self.check(list, resource, role)?;
            if role.is_writable() {
                uses.clone().try_for_each(|other| check_pair(list, (resource, role), other))?;
            }
        }
        for (resource, role) in uses {
            let mark = Some((self.pass, role));
            match resource {
                BoundResource::Buffer(range) => *entry(&mut self.buffers, range.buffer) = mark,
                BoundResource::View(view) => {
                    if std::mem::replace(entry(&mut self.views, view), mark) != mark {
                        let part = list.views[view as usize].subresources.clone();
                        self.texture(list, view).push(part, role);
                    }
                }
                BoundResource::Sampler(_) => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn check(&mut self, list: &CommandList, resource: BoundResource, role: Role) -> Result<()> {
        match resource {
            BoundResource::Buffer(range) => match *entry(&mut self.buffers, range.buffer) {
                Some((pass, earlier)) if pass == self.pass => {
                    check_roles(&list.buffers[range.buffer as usize].label, earlier, role)
                }
                _ => Ok(()),
            },
            BoundResource::View(view) if !self.has(resource, role) => {
                let (object, uses) = (&list.views[view as usize], self.texture(list, view));
                let read = if role.is_writable() { &uses.read[..] } else { &[] };
                (uses.written.iter().chain(read))
                    .filter(|(part, _)| part.overlaps(&object.subresources))
                    .try_for_each(|&(_, earlier)| check_roles(&object.texture.label, earlier, role))
            }
            _ => Ok(()),
        }
    }

    fn texture(&mut self, list: &CommandList, view: u32) -> &mut TextureUses {
        let uses = entry(&mut self.textures, list.view_textures[view as usize]);
        if std::mem::replace(&mut uses.pass, self.pass) != self.pass {
            uses.read.clear();
            uses.written.clear();
        }
        uses
    }
}

impl TextureUses {
    fn push(&mut self, part: Subresources, role: Role) {
        if role.is_writable() { &mut self.written } else { &mut self.read }.push((part, role));
    }
}

fn check_pair(
    list: &CommandList,
    (a, first): (BoundResource, Role),
    (b, second): (BoundResource, Role),
) -> Result<()> {
    match (a, b) {
        (BoundResource::Buffer(a), BoundResource::Buffer(b)) if a.buffer == b.buffer => {
            check_roles(&list.buffers[a.buffer as usize].label, first, second)
        }
        (BoundResource::View(a), BoundResource::View(b)) => {
            let [a, b] = [a, b].map(|view| &list.views[view as usize]);
            if a.overlaps(b) { check_roles(&a.texture.label, first, second) } else { Ok(()) }
        }
        _ => Ok(()),
    }
}
