//! Copies, clears and writes among an encoder's commands.

use bytemuck::Pod;

use crate::{
    Buffer, BufferError, BufferSlice, BufferUsages, Encoder, Result, backend::Command,
    error::ensure, queue::LARGEST_CHUNK, resource::Region,
};

impl Encoder {
    /// Copies between equally long slices of two different buffers. Offsets and sizes must be
    /// multiples of 4 bytes.
    pub fn copy_buffer<'a, T: Pod>(
        &mut self,
        source: impl Into<BufferSlice<'a, T>>,
        destination: impl Into<BufferSlice<'a, T>>,
    ) -> Result<()> {
        let (source, destination) = (source.into().region(), destination.into().region());
        self.ready()?;
        source.check_transfer(self.device(), BufferUsages::COPY_SRC)?;
        destination.check_transfer(self.device(), BufferUsages::COPY_DST)?;
        source.check_fills(destination.size())?;
        ensure!(
            !std::sync::Arc::ptr_eq(source.buffer, destination.buffer),
            BufferError::CopyToItself { buffer: source.label() }
        );
        self.recorder.copy(source, destination);
        Ok(())
    }

    /// Zeroes a slice, whose offset and size must be multiples of 4 bytes.
    pub fn clear_buffer<'a, T: Pod>(&mut self, slice: impl Into<BufferSlice<'a, T>>) -> Result<()> {
        let region = slice.into().region();
        self.ready()?;
        region.check_transfer(self.device(), BufferUsages::COPY_DST)?;
        self.recorder.clear(region);
        Ok(())
    }

    /// Writes `contents` from element `offset`, at this place among the commands. The offset and the
    /// size must be multiples of 4 bytes.
    ///
    /// The commands keep their own copy in device memory, so [`Queue::write`](crate::Queue::write)
    /// is the better way to load bulk data.
    pub fn write<T: Pod>(
        &mut self,
        buffer: &Buffer<T>,
        offset: usize,
        contents: &[T],
    ) -> Result<()> {
        self.write_bytes(buffer.region_for(offset, contents), bytemuck::cast_slice(contents))
    }

    fn write_bytes(&mut self, region: Region, bytes: &[u8]) -> Result<()> {
        self.ready()?;
        region.check_transfer(self.device(), BufferUsages::COPY_DST)?;
        let recorded = self.recorder.list.commands.len();
        let offsets = (region.start..).step_by(LARGEST_CHUNK as usize);
        (bytes.chunks(LARGEST_CHUNK as usize).zip(offsets))
            .try_for_each(|(piece, offset)| {
                let source =
                    self.scratch.store(&self.queue.device, &mut self.recorder, piece, 4)?;
                let destination =
                    self.recorder.range(Region::new(region.buffer, offset, source.size));
                self.recorder.push(Command::CopyBuffer { source, destination });
                Ok(())
            })
            .inspect_err(|_| self.recorder.list.commands.truncate(recorded))
    }
}
