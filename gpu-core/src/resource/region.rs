//! The rules for using bytes of a buffer.

use std::{ops::Range, sync::Arc};

use crate::{
    BindingError, BufferBindingType, BufferError, BufferUsages, Device, Label, Limits, Result,
    backend::BufferObject, error::ensure,
};

/// Bytes of a buffer as the user named them, not yet checked.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub buffer: &'a Arc<BufferObject>,
    pub start: u64,
    pub end: u64,
}

impl<'a> Region<'a> {
    pub fn new(buffer: &'a Arc<BufferObject>, start: u64, size: u64) -> Self {
        Self { buffer, start, end: start.saturating_add(size) }
    }

    #[inline]
    pub fn size(&self) -> u64 {
        self.end.saturating_sub(self.start)
    }

    pub fn bytes(&self) -> Range<u64> {
        self.start..self.end
    }

    /// Where the bytes are in a mapping.
    pub fn indices(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether these are all the bytes of the backend's buffer.
    pub fn is_whole(&self) -> bool {
        self.size() == self.buffer.padded_size()
    }

    pub fn label(&self) -> Label {
        self.buffer.label.clone()
    }

    /// Checks that these are bytes of one of `device`'s buffers, and that it has the usage.
    #[inline]
    pub fn check(&self, device: &Device, needed: BufferUsages) -> Result<()> {
        let Self { buffer, start, end } = *self;
        device.driver().id.owns(buffer.device, "buffer", &buffer.label)?;
        ensure!(
            buffer.usages.contains(needed),
            BufferError::MissingUsage { buffer: self.label(), needed, usages: buffer.usages }
        );
        ensure!(
            start <= end && end <= buffer.size,
            BufferError::OutOfBounds { buffer: self.label(), start, end, size: buffer.size }
        );
        Ok(())
    }

    /// Checks one side of a copy, a write or a clear, which all move whole words.
    pub fn check_transfer(&self, device: &Device, needed: BufferUsages) -> Result<()> {
        self.check(device, needed)?;
        self.check_offset(4)?;
        self.check_whole_words()
    }

    /// Checks a binding, all but the size that the shader needs.
    #[inline]
    pub fn check_binding(&self, device: &Device, ty: BufferBindingType) -> Result<()> {
        self.check(device, ty.usage())?;
        let limits = device.limits();
        self.check_offset(ty.offset_alignment(limits))?;
        let limit = match ty {
            BufferBindingType::Uniform => limits.max_uniform_buffer_binding_size,
            _ => {
                self.check_whole_words()?;
                limits.max_storage_buffer_binding_size
            }
        };
        let size = self.size();
        ensure!(size <= limit, BindingError::TooLarge { buffer: self.label(), size, limit });
        Ok(())
    }

    #[inline]
    pub fn check_at_least(&self, needed: u64) -> Result<()> {
        let size = self.size();
        ensure!(size >= needed, BindingError::TooSmall { buffer: self.label(), size, needed });
        Ok(())
    }

    /// Checks the offset against a power of two.
    #[inline]
    pub fn check_offset(&self, alignment: u64) -> Result<()> {
        ensure!(
            self.start & (alignment - 1) == 0,
            BufferError::UnalignedOffset { buffer: self.label(), offset: self.start, alignment }
        );
        Ok(())
    }

    #[inline]
    fn check_whole_words(&self) -> Result<()> {
        let size = self.size();
        ensure!(size.is_multiple_of(4), BufferError::UnalignedSize { buffer: self.label(), size });
        Ok(())
    }

    /// Checks that these bytes exactly fill a destination.
    pub fn check_fills(&self, to: u64) -> Result<()> {
        let from = self.size();
        ensure!(from == to, BufferError::SizeMismatch { buffer: self.label(), from, to });
        Ok(())
    }
}

impl BufferBindingType {
    #[inline]
    pub(crate) fn offset_alignment(self, limits: &Limits) -> u64 {
        match self {
            Self::Uniform => limits.min_uniform_buffer_offset_alignment.into(),
            _ => limits.min_storage_buffer_offset_alignment.into(),
        }
    }
}
