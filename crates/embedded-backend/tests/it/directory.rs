//! Opening, closing and damage.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;
use yanus_embedded_backend::{EmbeddedBackend, EmbeddedOptions};
use yanus_kv_spi::{Access, Backend, ByteRange, Keys, KvError, Read, Result, Slice, Transaction};

use crate::{at, everything, numbered, put, rows, values, writer};

async fn open(directory: impl AsRef<Path>) -> Result<Arc<EmbeddedBackend>> {
    EmbeddedBackend::open(directory, EmbeddedOptions::default()).await
}

async fn refusal(directory: &TempDir) -> KvError {
    open(directory).await.err().expect("the store opened")
}

#[tokio::test]
async fn a_held_directory_is_refused_until_the_last_handle_goes() {
    let directory = TempDir::new().unwrap();
    let backend = open(&directory).await.unwrap();
    let mut session = writer(&*backend).await;
    drop(backend);
    let error = refusal(&directory).await;
    assert!(matches!(&error, KvError::InUse(text) if text.contains(directory.path().to_str().unwrap())), "{error}");
    session.put(at("a", "x"), "last".into()).unwrap();
    session.commit().await.unwrap();
    assert_eq!(values(&*open(&directory).await.unwrap(), everything()).await, ["last"]);
}

#[tokio::test]
async fn closing_releases_the_directory_from_open_sessions() {
    let directory = TempDir::new().unwrap();
    let backend = open(&directory).await.unwrap();
    let mut session = writer(&*backend).await;
    backend.close().await.unwrap();
    backend.close().await.unwrap();
    open(&directory).await.unwrap();
    assert!(matches!(session.get(&at("a", "x")).await, Err(KvError::Closed)));
}

#[tokio::test]
async fn a_cut_journal_is_noticed() {
    let directory = TempDir::new().unwrap();
    for key in ["a", "b", "c"] {
        put(&*open(&directory).await.unwrap(), [at(key, "x")]).await;
    }
    let journal = fs::File::options().write(true).open(directory.path().join("cells/0.jnl")).unwrap();
    journal.set_len(journal.metadata().unwrap().len() - 5).unwrap();
    for _ in 0..2 {
        let error = refusal(&directory).await;
        assert!(matches!(&error, KvError::Corrupt(text) if text.contains("2 of the 3")), "{error}");
    }
    fs::remove_file(directory.path().join("acknowledged")).unwrap();
    assert_eq!(values(&*open(&directory).await.unwrap(), everything()).await.len(), 2);
}

#[tokio::test]
async fn missing_cells_are_not_taken_for_a_new_store() {
    let directory = TempDir::new().unwrap();
    put(&*open(&directory).await.unwrap(), [at("a", "x")]).await;
    fs::remove_dir_all(directory.path().join("cells")).unwrap();
    assert!(matches!(refusal(&directory).await, KvError::Corrupt(_)));
}

#[tokio::test]
async fn a_half_made_store_is_made_again() {
    let directory = TempDir::new().unwrap();
    fs::create_dir(directory.path().join("cells")).unwrap();
    for leftover in ["creating", "cells/0.jnl"] {
        fs::write(directory.path().join(leftover), "").unwrap();
    }
    put(&*open(&directory).await.unwrap(), [at("a", "x")]).await;
    assert_eq!(values(&*open(&directory).await.unwrap(), everything()).await.len(), 1);
}

#[tokio::test]
async fn a_flipped_bit_in_a_table_is_an_error() {
    let directory = TempDir::new().unwrap();
    open(&directory).await.unwrap().bulk_write(numbered(5000, "bulk")).await.unwrap();
    let table =
        fs::read_dir(directory.path().join("cells/keyspaces/1/tables")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = fs::read(&table).unwrap();
    bytes[20_000] ^= 1;
    fs::write(&table, bytes).unwrap();
    let mut reader = Transaction::begin(&*open(&directory).await.unwrap(), Access::ReadOnly).await.unwrap();
    assert!(matches!(reader.read_all(Read::new(vec![everything()])).await, Err(KvError::Corrupt(_))));
}

#[tokio::test]
async fn closing_empties_a_long_journal_and_later_writes_still_win() {
    let directory = TempDir::new().unwrap();
    let cells = || numbered(10_000, "").into_iter().map(|write| write.address);
    put(&*open(&directory).await.unwrap(), cells()).await;
    assert_eq!(fs::metadata(directory.path().join("cells/0.jnl")).unwrap().len(), 0);
    let mut deleter = writer(&*open(&directory).await.unwrap()).await;
    cells().take(10).for_each(|address| deleter.delete(address).unwrap());
    deleter.commit().await.unwrap();
    assert_eq!(values(&*open(&directory).await.unwrap(), everything()).await.len(), 9990);
}

#[tokio::test]
async fn empty_and_overlong_keys_can_be_asked_for() {
    let directory = TempDir::new().unwrap();
    let backend = open(&directory).await.unwrap();
    backend.bulk_write(numbered(5000, "bulk")).await.unwrap();
    put(&*backend, [at("m", "m"), at("n", "m")]).await;
    let long = vec![b'm'; 100_000];
    let cases = [
        (rows(&["", "m"]), 1),
        (Slice::cell(&at("", "")), 0),
        (Slice::cell(&at(long.clone(), "")), 0),
        (Slice::cell(&at("m", long.clone())), 0),
        (everything().with_keys(Keys::list([long.clone().into(), "n".into()])), 1),
        (everything().with_keys(Keys::Range(ByteRange::between("a", long.clone()))), 1),
        (Slice { columns: ByteRange::between("d", long.clone()), ..everything() }, 2),
        (Slice { columns: ByteRange::prefix(long), ..everything() }, 0),
    ];
    for (index, (slice, count)) in cases.into_iter().enumerate() {
        assert_eq!(values(&*backend, slice).await.len(), count, "case {index}");
    }
}
