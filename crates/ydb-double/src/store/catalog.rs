//! The tree of directories and tables under the database's root.

use std::collections::{BTreeMap, BTreeSet};

use ydb_grpc::ydb_proto::scheme::entry::Type as EntryKind;

use super::Table;
use crate::failure::{Failure, Result, failure, require};
use crate::{DATABASE, limits};

/// Everything is named by its absolute path.
#[derive(Default)]
pub struct Catalog {
    pub tables: BTreeMap<String, Table>,
    directories: BTreeSet<String>,
}

impl Catalog {
    pub fn table(&self, path: &str) -> Result<&Table> {
        self.tables.get(path).ok_or_else(|| no_table(path))
    }

    pub fn table_mut(&mut self, path: &str) -> Result<&mut Table> {
        self.tables.get_mut(path).ok_or_else(|| no_table(path))
    }

    pub fn kind(&self, path: &str) -> Result<EntryKind> {
        match path {
            DATABASE => Ok(EntryKind::Database),
            _ if self.directories.contains(path) => Ok(EntryKind::Directory),
            _ if self.tables.contains_key(path) => Ok(EntryKind::Table),
            _ => Err(failure!(SchemeError, "path {path} does not exist")),
        }
    }

    /// The paths directly under a path.
    pub fn children<'a>(&'a self, parent: &'a str) -> impl Iterator<Item = &'a String> {
        let is_child = move |path: &&String| path.rsplit_once('/').is_some_and(|(above, _)| above == parent);
        self.directories.iter().chain(self.tables.keys()).filter(is_child)
    }

    pub fn make_directory(&mut self, path: &str) -> Result<()> {
        if !self.is_directory(path) {
            self.check_new_path(path)?;
            self.directories.insert(path.to_owned());
        }
        Ok(())
    }

    pub fn remove_directory(&mut self, path: &str) -> Result<()> {
        require!(self.kind(path)? == EntryKind::Directory, SchemeError, "{path} is not a directory");
        require!(self.children(path).next().is_none(), SchemeError, "directory {path} is not empty");
        self.directories.remove(path);
        Ok(())
    }

    /// Checks that something may be created at this path.
    pub fn check_new_path(&self, path: &str) -> Result<()> {
        require!(self.kind(path).is_err(), SchemeError, "path {path} already exists");
        let (parent, name) = path.rsplit_once('/').unwrap_or_default();
        require!(self.is_directory(parent), SchemeError, "{path} is not in an existing directory of {DATABASE}");
        require!(is_name(name, ".-_") && !matches!(name, "." | ".."), SchemeError, "{name:?} is not a valid name");
        require!(!parent.contains("/."), SchemeError, "nothing can be created under {parent}");
        let depth = path.matches('/').count();
        require!(depth <= limits::PATH_DEPTH, SchemeError, "{path} is deeper than {}", limits::PATH_DEPTH);
        let paths = self.tables.len() + self.directories.len();
        require!(paths < limits::PATHS, PreconditionFailed, "the database already has {paths} paths");
        Ok(())
    }

    fn is_directory(&self, path: &str) -> bool {
        self.kind(path).is_ok_and(|kind| kind != EntryKind::Table)
    }
}

/// Whether a name has a valid length and only letters, digits and the given punctuation.
pub fn is_name(name: &str, punctuation: &str) -> bool {
    (1..=limits::NAME_BYTES).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn no_table(path: &str) -> Failure {
    failure!(SchemeError, "cannot find table {path}; the double takes absolute paths only")
}
