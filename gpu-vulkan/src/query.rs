//! Query sets.

use std::sync::Arc;

use ash::vk;
use gpu_core::{
    QueryType,
    backend::{self, Result},
};

use crate::{device::Shared, owned::Owned};

pub struct QuerySet(pub Owned<vk::QueryPool>);

// SAFETY: it has no methods.
unsafe impl backend::QuerySet for QuerySet {}

impl QuerySet {
    pub fn new(device: &Arc<Shared>, label: &str, ty: QueryType, count: u32) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_count(count).query_type(match ty {
            QueryType::Occlusion => vk::QueryType::OCCLUSION,
            QueryType::Timestamp => vk::QueryType::TIMESTAMP,
        });
        // SAFETY: the count is not 0.
        let pool = Owned::new(device, unsafe { device.raw.create_query_pool(&info, None) })?;
        Ok(Self(pool.named(label)))
    }
}
