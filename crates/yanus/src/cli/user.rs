//! `yanus user`: keeps the file that `yanus serve --users` reads.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use yanus_server::{Role, Users};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Add a user, or replace one. The password is asked for, or is the first line of standard input
    Add {
        file: PathBuf,
        name: String,
        /// Let the user read, but not write
        #[arg(long)]
        read_only: bool,
    },
    /// Remove a user
    Remove { file: PathBuf, name: String },
    /// Print each user's name and role
    List { file: PathBuf },
}

pub fn run(action: Action) -> Result<()> {
    match action {
        Action::Add { file, name, read_only } => {
            let mut users = if file.exists() { read(&file)? } else { Users::default() };
            let role = if read_only { Role::ReadOnly } else { Role::ReadWrite };
            users.set(&name, &new_password()?, role, Users::ROUNDS)?;
            write(&file, &users)
        }
        Action::Remove { file, name } => {
            let mut users = read(&file)?;
            ensure!(users.remove(&name), "{} has no user {name}", file.display());
            write(&file, &users)
        }
        Action::List { file } => {
            Ok(read(&file)?.roles().try_for_each(|(name, role)| writeln!(io::stdout(), "{role:10}  {name}"))?)
        }
    }
}

pub fn read(file: &Path) -> Result<Users> {
    let read = || anyhow::Ok(std::fs::read_to_string(file)?.parse()?);
    read().with_context(|| format!("cannot read the users in {}", file.display()))
}

/// Replaces the file in one step. A new one is for its owner's eyes only.
fn write(file: &Path, users: &Users) -> Result<()> {
    let write = || {
        let mut draft = NamedTempFile::new_in(std::path::absolute(file)?.parent().context("it is not a file")?)?;
        if let Ok(existing) = file.metadata() {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        write!(draft, "{users}")?;
        draft.as_file().sync_all()?;
        anyhow::Ok(draft.persist(file).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}

fn new_password() -> Result<String> {
    if !io::stdin().is_terminal() {
        return Ok(io::stdin().lines().next().transpose()?.unwrap_or_default());
    }
    let password = rpassword::prompt_password("Password: ")?;
    ensure!(password == rpassword::prompt_password("Once more: ")?, "the two passwords differ");
    Ok(password)
}
