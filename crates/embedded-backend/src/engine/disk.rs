//! The engine on disk: one fjall keyspace that holds every store.
//!
//! ```text
//! DIRECTORY/cells/          fjall's files
//! DIRECTORY/acknowledged    the lock, and the number of the last acknowledged batch
//! DIRECTORY/creating        there only while `cells` is being made
//! ```

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fjall::{Database, Keyspace, KeyspaceCreateOptions, LsmError, PersistMode, Readable};
use parking_lot::RwLock;
use yanus_kv_spi::{KvError, Page, Read, Result, Write};

use super::receipt::{self, Receipt};
use super::{Engine, Snapshot};
use crate::reader::{self, Entries, Source};
use crate::{EmbeddedOptions, flat};

/// Holds the number of the last batch. No flat key starts with a zero.
const BATCH_NUMBER_KEY: &[u8] = b"\0batch";
/// Below this, a table file of their own costs more than the journal does.
const FEWEST_CELLS_TO_INGEST: usize = 4096;
/// fjall decodes its whole journal on every open, so closing empties one that has grown past this.
const LONG_JOURNAL_BYTES: u64 = 256 << 10;
const JOURNAL_ENTRY_OVERHEAD: u64 = 21;

pub struct Disk {
    database: Database,
    keyspace: Keyspace,
    /// The keyspace as snapshots reach it. Closing takes it away, because a handle to it holds fjall's lock.
    shared: Arc<RwLock<Option<Keyspace>>>,
    path: PathBuf,
    batches: u64,
    journal_bytes: u64,
    receipt: Receipt,
}

impl Disk {
    pub fn open(directory: &Path, options: &EmbeddedOptions) -> Result<Self> {
        let failed = |error| io_failure(directory, error);
        fs::create_dir_all(directory).map_err(failed)?;
        let (receipt, acknowledged) = Receipt::open(directory)?;
        let (path, creating) = (directory.join("cells"), directory.join("creating"));
        // fjall cannot open what a crash left half made.
        let is_new = creating.try_exists().map_err(failed)? || !path.try_exists().map_err(failed)?;
        if is_new && acknowledged > 0 {
            return Err(lost_batches(directory, 0, acknowledged));
        }
        if is_new {
            File::create(&creating).and_then(|_| clear_directory(&path)).map_err(failed)?;
        }
        let database = Database::builder(&path).cache_size(options.block_cache_bytes).open().map_err(failure)?;
        let keyspace = database.keyspace("cells", KeyspaceCreateOptions::default).map_err(failure)?;
        if is_new {
            fs::remove_file(&creating).and_then(|()| sync_new_directory(directory)).map_err(failed)?;
        }
        let stored = keyspace.get(BATCH_NUMBER_KEY).map_err(failure)?;
        let batches = stored.and_then(|number| number.first_chunk().copied()).map_or(0, u64::from_be_bytes);
        if batches < acknowledged {
            return Err(lost_batches(directory, batches, acknowledged));
        }
        // A new journal is empty, although fjall gives the file a size in advance.
        let journal_bytes = if is_new { 0 } else { journal_size(&path).map_err(failed)? };
        let shared = Arc::new(RwLock::new(Some(keyspace.clone())));
        Ok(Self { database, keyspace, shared, path, batches, journal_bytes, receipt })
    }

    /// Writes tables directly. fjall first moves everything in its journal to tables, so nothing older hides these.
    fn ingest(&self, writes: &[Write]) -> fjall::Result<()> {
        let mut ingestion = self.keyspace.start_ingestion()?;
        let mut key = Vec::new();
        for write in writes {
            flat::cell(&mut key, &write.address);
            match &write.value {
                Some(value) => ingestion.write(&key[..], &value[..])?,
                None => ingestion.write_tombstone(&key[..])?,
            }
        }
        ingestion.finish()
    }

    /// Moves everything in the journal to tables, by ingesting one cell that changes nothing.
    fn checkpoint(&self) -> fjall::Result<()> {
        let mut ingestion = self.keyspace.start_ingestion()?;
        ingestion.write(BATCH_NUMBER_KEY, self.batches.to_be_bytes())?;
        ingestion.finish()
    }
}

impl Engine for Disk {
    fn write(&mut self, writes: &[&Write]) -> Result<()> {
        let mut batch = self.database.batch().durability(Some(PersistMode::SyncData));
        let mut key = Vec::new();
        for write in writes {
            flat::cell(&mut key, &write.address);
            match &write.value {
                Some(value) => batch.insert(&self.keyspace, &key[..], &value[..]),
                None => batch.remove(&self.keyspace, &key[..]),
            }
            let value_bytes = write.value.as_ref().map_or(0, |value| value.len());
            self.journal_bytes += JOURNAL_ENTRY_OVERHEAD + (key.len() + value_bytes) as u64;
        }
        batch.insert(&self.keyspace, BATCH_NUMBER_KEY, (self.batches + 1).to_be_bytes());
        batch.commit().map_err(failure)?;
        self.batches += 1;
        if let Err(error) = self.receipt.record(self.batches) {
            tracing::warn!(%error, "a commit is on disk, but the count of acknowledged commits could not be updated");
        }
        Ok(())
    }

    fn load(&mut self, writes: &[Write]) -> Result<()> {
        if writes.len() < FEWEST_CELLS_TO_INGEST {
            return self.write(&writes.iter().collect::<Vec<_>>());
        }
        self.ingest(writes).map_err(failure)
    }

    fn snapshot(&self) -> Box<dyn Snapshot> {
        Box::new(DiskSnapshot { snapshot: self.database.snapshot(), keyspace: self.shared.clone() })
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.shared.write().take();
        if self.journal_bytes < LONG_JOURNAL_BYTES {
            return Ok(());
        }
        self.database.persist(PersistMode::SyncData).and_then(|()| self.checkpoint()).map_err(failure)?;
        let Self { database, keyspace, path, receipt: _lock, .. } = *self;
        drop((keyspace, database));
        empty_journals(&path).map_err(|error| io_failure(&path, error))
    }
}

struct DiskSnapshot {
    snapshot: fjall::Snapshot,
    keyspace: Arc<RwLock<Option<Keyspace>>>,
}

impl Snapshot for DiskSnapshot {
    fn read(&self, read: &Read) -> Result<Page> {
        let keyspace = self.keyspace.read();
        reader::read(&(&self.snapshot, keyspace.as_ref().ok_or(KvError::Closed)?), read)
    }
}

impl Source for (&fjall::Snapshot, &Keyspace) {
    type Data = fjall::Slice;

    fn get(&self, key: &[u8]) -> Result<Option<fjall::Slice>> {
        self.0.get(self.1, key).map_err(failure)
    }

    fn range(&self, start: &[u8], end: &[u8]) -> Entries<'_, fjall::Slice> {
        Box::new(self.0.range(self.1, start..end).map(|entry| entry.into_inner().map_err(failure)))
    }
}

fn journals(path: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jnl"));
    Ok(paths)
}

fn journal_size(path: &Path) -> io::Result<u64> {
    journals(path)?.iter().map(|journal| Ok(journal.metadata()?.len())).sum()
}

/// The files must stay: with no journal at all, fjall would not recover its sequence number from the tables.
fn empty_journals(path: &Path) -> io::Result<()> {
    journals(path)?.iter().try_for_each(|journal| File::create(journal)?.sync_all())
}

fn clear_directory(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    fs::remove_dir_all(path)
}

/// Makes the entries of a directory durable, and its own entry in its parent. Only Unix can, or needs to.
fn sync_new_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        for directory in path.canonicalize()?.ancestors().take(2) {
            File::open(directory)?.sync_all()?;
        }
    }
    Ok(())
}

fn lost_batches(directory: &Path, found: u64, acknowledged: u64) -> KvError {
    KvError::Corrupt(format!(
        "{} holds {found} of the {acknowledged} groups of commits that were acknowledged, so its journal is cut or \
         damaged; restore a backup, or delete the file '{}' there to go on without the rest",
        directory.display(),
        receipt::FILE_NAME,
    ))
}

pub(super) fn io_failure(path: &Path, error: io::Error) -> KvError {
    KvError::Permanent(io::Error::new(error.kind(), format!("{}: {error}", path.display())).into())
}

fn failure(error: fjall::Error) -> KvError {
    match error {
        fjall::Error::Io(error) | fjall::Error::Storage(LsmError::Io(error)) => KvError::Permanent(error.into()),
        fjall::Error::Poisoned => KvError::Permanent("an earlier write to disk failed; open the store again".into()),
        fjall::Error::Locked => KvError::InUse("the data directory is in use by another process".to_owned()),
        damage => KvError::Corrupt(damage.to_string()),
    }
}
