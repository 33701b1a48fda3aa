//! Who may log in, and the file that lists them.
//!
//! Each line is `NAME:ROLE:pbkdf2-sha256:ROUNDS:SALT:HASH`, with the salt and the hash in base64.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display, Formatter};
use std::num::NonZeroU32;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::pbkdf2::{self, PBKDF2_HMAC_SHA256};
use ring::rand::{self, SystemRandom};

const SCHEME: &str = "pbkdf2-sha256";

#[derive(Clone, Debug, Default)]
pub struct Users(BTreeMap<String, User>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    ReadOnly,
    ReadWrite,
}

#[derive(Clone)]
pub(crate) struct User {
    pub role: Role,
    rounds: NonZeroU32,
    salt: Vec<u8>,
    hash: [u8; 32],
}

#[derive(Debug, thiserror::Error)]
pub enum UsersError {
    #[error("line {0} is not NAME:ROLE:{SCHEME}:ROUNDS:SALT:HASH, with ROLE read-only or read-write")]
    Malformed(usize),
    #[error("line {0} names a user that an earlier line has")]
    Repeated(usize),
    #[error("a user's name must not be empty, begin with `#`, or hold a colon or a control character")]
    Name,
    #[error("a password must not be empty or hold a zero byte")]
    Password,
    #[error("the system gave no random bytes for a salt")]
    Randomness,
}

impl Users {
    /// What OWASP advises for this hash.
    pub const ROUNDS: NonZeroU32 = NonZeroU32::new(600_000).unwrap();

    /// Adds a user, or replaces the one of that name. [`Self::ROUNDS`] is the usual cost of checking the password.
    pub fn set(&mut self, name: &str, password: &str, role: Role, rounds: NonZeroU32) -> Result<(), UsersError> {
        if name.is_empty() || name.starts_with('#') || name.contains(|it: char| it == ':' || it.is_control()) {
            return Err(UsersError::Name);
        }
        if password.is_empty() || password.contains('\0') {
            return Err(UsersError::Password);
        }
        let salt: [u8; 16] = rand::generate(&SystemRandom::new()).map_err(|_| UsersError::Randomness)?.expose();
        let mut hash = [0; 32];
        pbkdf2::derive(PBKDF2_HMAC_SHA256, rounds, &salt, password.as_bytes(), &mut hash);
        self.0.insert(name.to_owned(), User { role, rounds, salt: salt.into(), hash });
        Ok(())
    }

    /// Returns whether there was such a user.
    pub fn remove(&mut self, name: &str) -> bool {
        self.0.remove(name).is_some()
    }

    pub fn roles(&self) -> impl Iterator<Item = (&str, Role)> {
        self.0.iter().map(|(name, user)| (name.as_str(), user.role))
    }

    /// Slow by design, and as slow for an unknown name, so that timing does not tell which names exist.
    pub(crate) fn verify(&self, name: &str, password: &[u8]) -> Option<Role> {
        let known = self.0.get(name);
        let User { rounds, salt, hash, .. } = known.or_else(|| self.0.values().next())?;
        pbkdf2::verify(PBKDF2_HMAC_SHA256, *rounds, salt, password, hash).ok().and(known).map(|user| user.role)
    }
}

impl FromStr for Users {
    type Err = UsersError;

    /// Passes over blank lines and those that begin with `#`.
    fn from_str(text: &str) -> Result<Self, UsersError> {
        let mut users = BTreeMap::new();
        for (number, line) in (1..).zip(text.lines()).filter(|(_, it)| !it.trim().is_empty() && !it.starts_with('#')) {
            let (name, user) = entry(line).ok_or(UsersError::Malformed(number))?;
            if users.insert(name.to_owned(), user).is_some() {
                return Err(UsersError::Repeated(number));
            }
        }
        Ok(Self(users))
    }
}

fn entry(line: &str) -> Option<(&str, User)> {
    let [name, role, SCHEME, rounds, salt, hash] = line.split(':').collect::<Vec<_>>()[..] else { return None };
    let role = [Role::ReadOnly, Role::ReadWrite].into_iter().find(|each| each.to_string() == role)?;
    let (salt, hash) = (BASE64_STANDARD.decode(salt).ok()?, BASE64_STANDARD.decode(hash).ok()?.try_into().ok()?);
    Some((name, User { role, rounds: rounds.parse().ok()?, salt, hash }))
}

/// The text of the file.
impl Display for Users {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, User { role, rounds, salt, hash })| {
            let (salt, hash) = (BASE64_STANDARD.encode(salt), BASE64_STANDARD.encode(hash));
            writeln!(f, "{name}:{role}:{SCHEME}:{rounds}:{salt}:{hash}")
        })
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::ReadOnly { "read-only" } else { "read-write" })
    }
}

/// Without the hash, which must stay out of logs.
impl Debug for User {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.role, f)
    }
}
