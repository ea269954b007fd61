//! Choosing the compilation of a pipeline that a command runs.

use std::sync::Arc;

use crate::{
    Encoder, Result,
    backend::{Bound, BoundResource, BufferRange, Span},
    limits::LARGEST_MEASURED_BINDING,
    pipeline::{Program, Variant},
};

impl Encoder {
    #[inline]
    fn needs_variant(&self) -> bool {
        !self.scope.fits_layout || !self.scope.widened.is_empty() || self.needs_sizes()
    }

    #[inline]
    fn needs_sizes(&self) -> bool {
        self.sizes().any(|size| size > LARGEST_MEASURED_BINDING)
    }

    /// The bytes in each of the scope's bindings.
    #[inline]
    fn sizes(&self) -> impl Iterator<Item = u64> {
        self.scope.bound.bindings.of(&self.recorder.list.bindings).iter().map(|resource| {
            match resource {
                BoundResource::Buffer(range) => range.size,
                _ => 0,
            }
        })
    }

    /// The scope's bindings with the program, if they need no variant.
    #[inline(always)]
    pub(super) fn with_own_pipeline<P: Program>(&mut self, program: &P) -> Option<Bound> {
        // Also for a variant, whose key is the address that this keeps from being reused.
        let pipeline =
            self.recorder.indices.of(program.object(), P::table(&mut self.recorder.list));
        (!self.needs_variant()).then_some(Bound { pipeline, ..self.scope.bound })
    }

    /// The scope's bindings with the program, or with the variant that they and a `uniform` need.
    #[inline(always)]
    pub(super) fn with_pipeline<P: Program>(
        &mut self,
        program: &P,
        uniform: Option<BufferRange>,
    ) -> Result<Bound> {
        match self.with_own_pipeline(program) {
            Some(bound) if uniform.is_none() => Ok(bound),
            _ => self.with_variant(program, uniform),
        }
    }

    fn with_variant<P: Program>(
        &mut self,
        program: &P,
        uniform: Option<BufferRange>,
    ) -> Result<Bound> {
        let has_sizes = self.needs_sizes();
        let sizes = has_sizes.then(|| self.binding_sizes()).transpose()?;
        let variant = Variant {
            has_sizes,
            has_uniform: uniform.is_some(),
            widened: self.scope.widened.clone(),
        };
        let key = (Arc::as_ptr(program.object()).addr(), variant);
        let pipeline = match self.variants.get(&key) {
            Some(&index) => index,
            None => {
                let object = program.variant(&self.queue.device, &key.1)?;
                let index = self.recorder.indices.of(&object, P::table(&mut self.recorder.list));
                self.variants.insert(key, index);
                index
            }
        };
        let mut bound = Bound { pipeline, groups: Span::default(), ..self.scope.bound };
        if has_sizes || uniform.is_some() {
            let bindings = &mut self.recorder.list.bindings;
            let start = bindings.len();
            bindings.extend_from_within(bound.bindings.range());
            bindings.extend(sizes.into_iter().chain(uniform).map(BoundResource::Buffer));
            bound.bindings = Span::since(start, bindings);
        }
        Ok(bound)
    }

    /// The uniform from which a variant works out array lengths.
    fn binding_sizes(&mut self) -> Result<BufferRange> {
        let sizes: Vec<_> = self.sizes().map(|size| [size as u32, 0, 0, 0]).collect();
        self.uniform("binding sizes", bytemuck::cast_slice(&sizes))
    }
}
