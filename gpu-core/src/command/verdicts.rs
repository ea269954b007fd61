//! The records in which the check of indirect arguments leaves its verdicts, and reading them.

use bytemuck::{Pod, Zeroable};

use super::grid::FoldedGrid;
use crate::{
    Skip, SkipReason,
    backend::{BufferRange, CommandList},
};

/// See `indirect.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    pub grid: FoldedGrid,
    pub arguments: [u32; 5],
    pub verdict: u32,
    pub source_word: u32,
    pub rule: u32,
    pub parameters: [u32; 4],
}

pub(super) const RULE_WORKGROUPS: u32 = 0;
pub(super) const RULE_THREADS: u32 = 1;
pub(super) const RULE_DRAW: u32 = 2;
pub(super) const RULE_DRAW_INDEXED: u32 = 3;

const TOO_MANY_WORKGROUPS: u32 = 1;
const GRID_TOO_LARGE: u32 = 2;
const ELEMENTS_OUT_OF_BOUNDS: u32 = 3;
const INSTANCES_OUT_OF_BOUNDS: u32 = 4;
const FIRST_INSTANCE: u32 = 5;

/// Where a list's records are, and whose they are.
#[derive(Clone)]
pub(crate) struct Report {
    pub regions: Vec<BufferRange>,
    /// For each record in `regions`, its command's place among the indirect ones, and its pipeline.
    pub(super) origins: Vec<(usize, u32)>,
    pub(super) stride: usize,
    pub(super) group_limit: u32,
}

impl Report {
    /// The skipped commands, given the bytes of each region after a run.
    pub fn skips<'a>(
        &self,
        list: &CommandList,
        regions: impl Iterator<Item = &'a [u8]>,
    ) -> Vec<Skip> {
        let records = regions.flat_map(|bytes| bytes.chunks(self.stride));
        let skip = |(bytes, &(index, pipeline)): (&[u8], _)| {
            let record: Record = bytemuck::pod_read_unaligned(&bytes[..size_of::<Record>()]);
            let groups @ [first, count, limit] = record.grid.groups;
            let reason = match (record.verdict, record.rule) {
                (TOO_MANY_WORKGROUPS, _) => {
                    SkipReason::TooManyWorkgroups { groups, limit: self.group_limit }
                }
                (GRID_TOO_LARGE, _) => SkipReason::GridTooLarge { groups },
                (ELEMENTS_OUT_OF_BOUNDS, RULE_DRAW) => {
                    SkipReason::VerticesOutOfBounds { first, count, limit }
                }
                (ELEMENTS_OUT_OF_BOUNDS, _) => {
                    SkipReason::IndicesOutOfBounds { first, count, limit }
                }
                (INSTANCES_OUT_OF_BOUNDS, _) => {
                    SkipReason::InstancesOutOfBounds { first, count, limit }
                }
                (FIRST_INSTANCE, _) => SkipReason::FirstInstance { first },
                _ => return None,
            };
            let pipeline = match record.rule {
                RULE_WORKGROUPS | RULE_THREADS => {
                    list.compute_pipelines[pipeline as usize].label.clone()
                }
                _ => list.render_pipelines[pipeline as usize].label.clone(),
            };
            Some(Skip { encoder: list.label.clone(), index, pipeline, reason })
        };
        let mut skips: Vec<_> = records.zip(&self.origins).filter_map(skip).collect();
        skips.sort_by_key(|skip| skip.index);
        skips
    }

    pub(super) fn add_region(&mut self, region: BufferRange) {
        match self.regions.last_mut() {
            Some(last) if last.buffer == region.buffer && last.bytes().end == region.offset => {
                last.size += region.size;
            }
            _ => self.regions.push(region),
        }
    }
}
