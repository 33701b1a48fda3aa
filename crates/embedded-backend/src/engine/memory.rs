//! The engine in memory: a persistent tree, so a snapshot is a copy of its root.

use rpds::RedBlackTreeMapSync;
use yanus_kv_spi::{Page, Read, Result, Write};

use super::{Engine, Snapshot};
use crate::flat;
use crate::reader::{self, Entries, Source};

#[derive(Clone, Default)]
pub struct Memory(RedBlackTreeMapSync<Box<[u8]>, Box<[u8]>>);

impl Engine for Memory {
    fn write(&mut self, writes: &[&Write]) -> Result<()> {
        let mut key = Vec::new();
        for write in writes {
            flat::cell(&mut key, &write.address);
            match &write.value {
                // A copy, since the caller's bytes may be part of something much larger.
                Some(value) => self.0.insert_mut(key[..].into(), value[..].into()),
                None => drop(self.0.remove_mut(&key[..])),
            }
        }
        Ok(())
    }

    fn snapshot(&self) -> Box<dyn Snapshot> {
        Box::new(self.clone())
    }
}

impl Snapshot for Memory {
    fn read(&self, read: &Read) -> Result<Page> {
        reader::read(&self, read)
    }
}

impl<'a> Source for &'a Memory {
    type Data = &'a [u8];

    fn get(&self, key: &[u8]) -> Result<Option<&'a [u8]>> {
        Ok(self.0.get(key).map(|value| &value[..]))
    }

    fn range(&self, start: &[u8], end: &[u8]) -> Entries<'_, &'a [u8]> {
        let entries = self.0.range::<Box<[u8]>, _>(Box::from(start)..Box::from(end));
        Box::new(entries.map(|(key, value)| Ok((&key[..], &value[..]))))
    }
}
