//! Query sets.

use std::{ops::Range, sync::Arc};

use crate::{
    Buffer, BufferDescriptor, BufferUsages, Capabilities, Device, Label, QueryError, QueryType,
    Result, backend::QuerySetObject, device::debug_as_label, error::ensure,
};

/// The most queries that a set can have.
pub const QUERY_SET_MAX_QUERIES: u32 = 4096;

/// Slots for timestamps or for occlusion queries, each a `u64` that is 0 until it is written. Clones
/// share it.
///
/// ```
/// # use gpu_core::*;
/// # fn f(gpu: Device, data: Buffer) -> Result<()> {
/// let times = gpu.create_query_set("times", QueryType::Timestamp, 2)?;
/// let mut encoder = gpu.encoder();
/// encoder.write_timestamp(&times, 0)?;
/// encoder.clear_buffer(&data)?;
/// encoder.write_timestamp(&times, 1)?;
/// gpu.queue().submit(encoder.finish()?)?;
/// let times = times.read()?;
/// println!("{} ns", times[1].saturating_sub(times[0]));
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct QuerySet {
    pub(crate) object: Arc<QuerySetObject>,
    results: Buffer<u64>,
}

debug_as_label!(QuerySet, object.label);

impl Device {
    /// A set of `count` queries. Timestamps need [`Capabilities::TIMESTAMP_QUERY`].
    pub fn create_query_set(&self, label: &str, ty: QueryType, count: u32) -> Result<QuerySet> {
        let (set, limit) = (Label::from(label), QUERY_SET_MAX_QUERIES);
        if ty == QueryType::Timestamp {
            self.require(Capabilities::TIMESTAMP_QUERY, format_args!("query set {set}"))?;
        }
        ensure!(count <= limit, QueryError::TooMany { set, count, limit });
        let (len, usages) = (count as usize, BufferUsages::COPY_SRC);
        let results = self.create_buffer(&BufferDescriptor { label, len, usages })?;
        let object = self.driver().create_query_set(set, ty, count, &results.object)?;
        Ok(QuerySet { object, results })
    }
}

impl QuerySet {
    /// What its queries measure.
    pub fn ty(&self) -> QueryType {
        self.object.ty
    }

    /// The number of queries.
    pub fn count(&self) -> u32 {
        self.object.count
    }

    /// Blocks until earlier submissions are done, and returns every query's value. See
    /// [`Buffer::read`].
    pub fn read(&self) -> Result<Vec<u64>> {
        self.results.read()
    }

    /// Like [`read`](Self::read), on any executor.
    pub fn read_async(&self) -> impl Future<Output = Result<Vec<u64>>> + Send + use<> {
        self.results.read_async()
    }
}

impl QuerySetObject {
    /// Checks that this is one of `device`'s sets, and of the type.
    pub(crate) fn check(&self, device: &Device, expected: QueryType) -> Result<()> {
        device.driver().id.owns(self.results.device, "query set", &self.label)?;
        let found = self.ty;
        ensure!(
            found == expected,
            QueryError::WrongType { set: self.label.clone(), found, expected }
        );
        Ok(())
    }

    pub(crate) fn check_range(&self, queries: Range<u32>) -> Result<()> {
        let count = self.count;
        ensure!(
            queries.start <= queries.end && queries.end <= count,
            QueryError::OutOfBounds { set: self.label.clone(), queries, count }
        );
        Ok(())
    }

    pub(crate) fn check_index(&self, index: u32) -> Result<()> {
        self.check_range(index..index.saturating_add(1))
    }
}
