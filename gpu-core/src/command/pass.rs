//! What compute and render passes share: debug groups and timestamps.

use crate::{CommandError, Encoder, Result, TimestampWrites, backend::Query, error::ensure};

/// An open pass, which ends when it is dropped.
pub(super) struct Pass<'a> {
    pub encoder: &'a mut Encoder,
    /// The encoder's open debug groups before the pass, and with the one for its label.
    outer_groups: u32,
    own_groups: u32,
    end_time: Option<Query>,
}

impl<'a> Pass<'a> {
    pub fn begin(
        encoder: &'a mut Encoder,
        label: &str,
        timestamps: Option<TimestampWrites>,
    ) -> Result<Self> {
        encoder.ready()?;
        let times = timestamps.map(|writes| encoder.pass_timestamps(writes)).transpose()?;
        let ([start_time, end_time], outer_groups) =
            (times.unwrap_or_default(), encoder.open_groups);
        if !label.is_empty() {
            encoder.push_debug_group(label)?;
        }
        if let Some(query) = start_time {
            encoder.push_timestamp(query);
        }
        encoder.bind_state.reset();
        Ok(Self { outer_groups, own_groups: encoder.open_groups, end_time, encoder })
    }

    pub fn pop_debug_group(&mut self) -> Result<()> {
        self.encoder.pop_debug_group_above(self.own_groups)
    }

    /// Closes the debug groups that have been left open, which is an error.
    pub fn close_debug_groups(&mut self) -> Result<()> {
        let count = self.encoder.open_groups - self.own_groups;
        self.encoder.close_debug_groups(self.own_groups);
        ensure!(count == 0, CommandError::OpenDebugGroups { encoder: self.encoder.label(), count });
        Ok(())
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        let closed = self.close_debug_groups();
        self.encoder.defer(closed);
        if let Some(query) = self.end_time {
            self.encoder.push_timestamp(query);
        }
        self.encoder.close_debug_groups(self.outer_groups);
    }
}
