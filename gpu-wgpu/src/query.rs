//! Query sets.

use gpu_core::{
    QueryType,
    backend::{self, Result},
};

use crate::{device, shared::Shared};

pub struct QuerySet(pub wgpu::QuerySet);

// SAFETY: it has no methods.
unsafe impl backend::QuerySet for QuerySet {}

impl QuerySet {
    pub fn new(device: &Shared, label: &str, ty: QueryType, count: u32) -> Result<Self> {
        let ty = match ty {
            QueryType::Occlusion => wgpu::QueryType::Occlusion,
            QueryType::Timestamp => wgpu::QueryType::Timestamp,
        };
        let label = device::label(label);
        let descriptor = wgpu::QuerySetDescriptor { label: label.as_deref(), ty, count };
        device.scoped(|device| Self(device.create_query_set(&descriptor)))
    }
}
