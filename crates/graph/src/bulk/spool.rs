//! Records that are written once and read back in order: in memory up to a size, and then in a temporary file.
//!
//! A record is the lengths of its key and value, four bytes each, and then both.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use tempfile::SpooledTempFile;

const BUFFER_BYTES: usize = 64 << 10;

pub struct Spool(BufWriter<SpooledTempFile>);

impl Spool {
    pub fn new(memory_bytes: usize, directory: &Path) -> Self {
        Self(BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new_in(memory_bytes, directory)))
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        let length = |part: &[u8]| u32::try_from(part.len()).map(u32::to_le_bytes).map_err(io::Error::other);
        self.0.write_all([length(key)?, length(value)?].as_flattened())?;
        self.0.write_all(key)?;
        self.0.write_all(value)
    }

    pub fn replay(self) -> io::Result<Replay> {
        let mut file = self.0.into_inner()?;
        file.rewind()?;
        Ok(Replay { input: BufReader::with_capacity(BUFFER_BYTES, file), record: Vec::new(), key_bytes: 0 })
    }
}

pub struct Replay {
    input: BufReader<SpooledTempFile>,
    record: Vec<u8>,
    key_bytes: usize,
}

impl Replay {
    /// Moves to the next record, if there is one.
    #[inline]
    pub fn advance(&mut self) -> io::Result<bool> {
        if self.input.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let mut lengths = [[0; 4]; 2];
        self.input.read_exact(lengths.as_flattened_mut())?;
        let [key_bytes, value_bytes] = lengths.map(|length| u32::from_le_bytes(length) as usize);
        self.key_bytes = key_bytes;
        self.record.resize(key_bytes + value_bytes, 0);
        self.input.read_exact(&mut self.record)?;
        Ok(true)
    }

    /// The key and the value.
    #[inline]
    pub fn current(&self) -> (&[u8], &[u8]) {
        self.record.split_at(self.key_bytes)
    }
}
