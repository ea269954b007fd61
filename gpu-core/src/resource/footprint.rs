//! How texels lie in linear memory.

use crate::backend::Pitch;

/// What `bytes_per_row` must be a multiple of in an encoder's copies.
pub const COPY_BYTES_PER_ROW_ALIGNMENT: u32 = 256;

impl Pitch {
    /// Saturates, so that an absurd layout fails the check that follows.
    pub(super) fn offset(self, image: u32, row: u32) -> u64 {
        let rows = u64::from(image) * u64::from(self.rows_per_image) + u64::from(row);
        rows.saturating_mul(self.bytes_per_row.into())
    }
}

/// A box of texels as rows of bytes.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub(super) row_bytes: u32,
    pub(super) rows: u32,
    pub(super) images: u32,
}

impl Footprint {
    /// Rows with nothing between them.
    pub fn tight(self) -> Pitch {
        Pitch { bytes_per_row: self.row_bytes, rows_per_image: self.rows }
    }

    /// The closest rows that a command can copy.
    pub fn padded(self) -> Pitch {
        let bytes_per_row = self.row_bytes.next_multiple_of(COPY_BYTES_PER_ROW_ALIGNMENT);
        Pitch { bytes_per_row, ..self.tight() }
    }

    /// Bytes from the first texel to the end of the last.
    pub fn span(self, pitch: Pitch) -> u64 {
        match (self.images.checked_sub(1), self.rows.checked_sub(1)) {
            (None, _) => 0,
            (Some(image), None) => pitch.offset(image, 0),
            (Some(image), Some(row)) => {
                pitch.offset(image, row).saturating_add(self.row_bytes.into())
            }
        }
    }

    pub fn tight_size(self) -> u64 {
        self.span(self.tight())
    }

    pub fn padded_size(self) -> u64 {
        self.span(self.padded())
    }

    /// Copies the rows from one spacing to another.
    pub fn copy(self, (from, source): (&[u8], Pitch), (to, destination): (&mut [u8], Pitch)) {
        let (size, len) = (self.tight_size(), self.row_bytes as usize);
        if self.span(source) == size && self.span(destination) == size {
            return to[..size as usize].copy_from_slice(&from[..size as usize]);
        }
        for (image, row) in (0..self.images).flat_map(|z| (0..self.rows).map(move |y| (z, y))) {
            let at = |pitch: Pitch| pitch.offset(image, row) as usize;
            to[at(destination)..][..len].copy_from_slice(&from[at(source)..][..len]);
        }
    }
}
