//! Bindings that are given with a command, by name or by number.

use super::scope::Scoped;
use crate::{
    Binding, BindingError, BindingLocation, BindingType, BufferBindingType, Encoder, Result,
    backend::{Bound, BoundResource, BufferRange, Slot, Span},
    error::ensure,
    pipeline::Interface,
    resource::{Element, Resource, Role},
    shader::{Shape, Variable},
};

/// Names a shader variable: a `&str` by its name, a `u32` by its `@binding` in group 0, and a
/// `(u32, u32)` by its `@group` and `@binding`.
pub trait BindingKey: sealed::Key {}

mod sealed {
    use crate::BindingLocation;

    pub trait Key {
        fn matches(&self, name: &str, location: Option<BindingLocation>) -> bool;
        fn describe(&self) -> String;
    }
}

impl<K: sealed::Key> BindingKey for K {}

impl sealed::Key for &str {
    #[inline]
    fn matches(&self, name: &str, _: Option<BindingLocation>) -> bool {
        *self == name
    }

    fn describe(&self) -> String {
        format!("'{self}'")
    }
}

impl sealed::Key for (u32, u32) {
    #[inline]
    fn matches(&self, _: &str, location: Option<BindingLocation>) -> bool {
        location == Some(BindingLocation { group: self.0, binding: self.1 })
    }

    fn describe(&self) -> String {
        BindingLocation { group: self.0, binding: self.1 }.to_string()
    }
}

impl sealed::Key for u32 {
    #[inline]
    fn matches(&self, name: &str, location: Option<BindingLocation>) -> bool {
        (0, *self).matches(name, location)
    }

    fn describe(&self) -> String {
        (0, *self).describe()
    }
}

impl Encoder {
    /// Checks `given` against what the pipeline binds, and records it.
    pub(super) fn resolve_given(
        &mut self,
        interface: &Interface,
        given: &[(impl BindingKey, Binding)],
    ) -> Result<()> {
        let mut matched = 0;
        let mut find = |name: &str, location| {
            let mut matches = given.iter().filter(|(key, _)| key.matches(name, location));
            match (matches.next(), matches.next()) {
                (Some((_, binding)), None) => {
                    matched += 1;
                    Ok(binding.0)
                }
                (first, _) => Err(mismatch(interface, given, name, first.is_some())),
            }
        };

        self.scope.entries.clear();
        for variable in &interface.shader.variables {
            let resource = find(&variable.name, Some(variable.slot.location))?;
            self.bind(interface, variable, resource)?;
        }
        let mut value: &[u8] = &[];
        if let Some(immediates) = &interface.shader.immediates {
            let resource = find(&immediates.name, None)?;
            let Resource::Value(bytes, element) = resource else {
                return Err(
                    wrong_kind(interface, &immediates.name, "a plain value", resource).into()
                );
            };
            check_value(interface, &immediates.name, &immediates.shape, bytes, &element())?;
            value = bytes;
        }
        if matched < given.len()
            && let Some(error) = unknown(interface, given)
        {
            return Err(error.into());
        }

        let widening = self.device().driver().needs.widening;
        self.scope.check(&interface.label, &self.recorder, widening)?;
        let list = &mut self.recorder.list;
        let padding =
            std::iter::repeat_n(0, interface.layout.immediate_size as usize - value.len());
        self.scope.bound = Bound {
            bindings: Span::append(
                &mut list.bindings,
                self.scope.entries.iter().map(|it| it.resource),
            ),
            immediates: Span::append(&mut list.immediates, value.iter().copied().chain(padding)),
            ..Bound::default()
        };
        self.scope.fits_layout = interface.layout.automatic;
        Ok(())
    }

    #[inline]
    fn bind(
        &mut self,
        interface: &Interface,
        variable: &Variable,
        resource: Resource,
    ) -> Result<()> {
        let Variable { name, slot, shape } = variable;
        let resource = match (resource, slot.ty) {
            (Resource::Buffer(region, element), BindingType::Buffer { ty, .. }) => {
                region.check_binding(self.device(), ty)?;
                interface.check_type(name, shape, element)?;
                region.check_at_least(shape.size)?;
                BoundResource::Buffer(self.recorder.range(region))
            }
            (
                Resource::Value(bytes, element),
                BindingType::Buffer { ty: BufferBindingType::Uniform, .. },
            ) => {
                check_value(interface, name, shape, bytes, &element())?;
                BoundResource::Buffer(self.uniform(name, bytes)?)
            }
            (Resource::View(view), ty) if ty.takes_view() => {
                view.check_binding(self.device(), ty)?;
                BoundResource::View(self.recorder.view(view))
            }
            (Resource::Sampler(sampler), BindingType::Sampler(ty)) => {
                sampler.check_binding(self.device(), ty)?;
                BoundResource::Sampler(self.recorder.sampler(sampler))
            }
            (_, ty) => return Err(wrong_kind(interface, name, ty.kind(), resource).into()),
        };
        let Slot { location, ty, stages, writes } = *slot;
        self.scope.entries.push(Scoped { location, resource, role: Role::of(ty), stages, writes });
        Ok(())
    }

    /// Keeps `bytes` with the list, to be bound as the uniform `name`.
    pub(super) fn uniform(&mut self, name: &str, bytes: &[u8]) -> Result<BufferRange> {
        let device = &self.queue.device;
        let (size, limit) = (bytes.len() as u64, device.limits().max_uniform_buffer_binding_size);
        ensure!(size <= limit, BindingError::TooLarge { buffer: name.into(), size, limit });
        let alignment = device.info().limits.min_uniform_buffer_offset_alignment;
        self.scratch.store(device, &mut self.recorder, bytes, alignment.into())
    }
}

#[inline]
fn check_value(
    interface: &Interface,
    name: &str,
    shape: &Shape,
    bytes: &[u8],
    element: &Element,
) -> Result<()> {
    interface.check_type(name, shape, element)?;
    let (size, needed) = (bytes.len() as u64, shape.size);
    ensure!(
        size == needed,
        BindingError::ValueSize {
            pipeline: interface.label.clone(),
            variable: name.into(),
            size,
            needed
        }
    );
    Ok(())
}

#[cold]
fn wrong_kind(
    interface: &Interface,
    name: &str,
    expected: &'static str,
    found: Resource,
) -> BindingError {
    let (object, name) = (interface.label.clone(), format!("'{name}'"));
    BindingError::WrongKind { object, name, expected, found: found.kind() }
}

/// The error for a variable that is given twice or not at all. A misspelt name explains the latter.
#[cold]
fn mismatch(
    interface: &Interface,
    given: &[(impl BindingKey, Binding)],
    name: &str,
    twice: bool,
) -> BindingError {
    let (object, name) = (interface.label.clone(), format!("'{name}'"));
    match twice {
        true => BindingError::Duplicate { object, name },
        false => unknown(interface, given).unwrap_or(BindingError::Missing { object, name }),
    }
}

/// The error for the first key that names nothing in the module, if there is one.
fn unknown(interface: &Interface, given: &[(impl BindingKey, Binding)]) -> Option<BindingError> {
    let shader = &interface.shader;
    let used = (shader.variables.iter().map(|it| (&it.name, Some(it.slot.location))))
        .chain(shader.immediates.iter().map(|it| (&it.name, None)));
    let declared = used.clone().chain(shader.unused.iter().map(|(name, at)| (name, *at)));
    let (key, _) =
        given.iter().find(|(key, _)| !declared.clone().any(|(name, at)| key.matches(name, at)))?;
    let found = used.map(|(name, _)| name.clone()).collect();
    Some(BindingError::Unknown { pipeline: interface.label.clone(), name: key.describe(), found })
}
