//! The file that says how many batches were acknowledged, and whose lock says who holds the directory.
//!
//! fjall silently cuts its journal at the first entry that it cannot decode. Each batch therefore stores its own
//! number, and this file repeats it once the batch is synced. The file is not synced with each batch: after a power
//! cut it may be behind the journal, but it is never ahead.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use yanus_kv_spi::{KvError, Result};

pub const FILE_NAME: &str = "acknowledged";

pub struct Receipt(File);

impl Receipt {
    /// Locks the file, and returns the number in it.
    pub fn open(directory: &Path) -> Result<(Self, u64)> {
        let path = directory.join(FILE_NAME);
        let failed = |error| super::disk::io_failure(&path, error);
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(&path).map_err(failed)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => KvError::InUse(format!(
                "{} is in use by another process, or is open already in this one; close that first",
                directory.display()
            )),
            TryLockError::Error(error) => failed(error),
        })?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        // A new file is empty, and a power cut can leave it so.
        let batches = bytes.first_chunk().map_or(0, |&number| u64::from_be_bytes(number));
        Ok((Self(file), batches))
    }

    pub fn record(&mut self, batches: u64) -> io::Result<()> {
        self.0.rewind()?;
        self.0.write_all(&batches.to_be_bytes())
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        // Closing alone would leave the lock with a child process that was forked a moment ago.
        let _ = self.0.unlock();
    }
}
