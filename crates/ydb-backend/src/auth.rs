//! Who the backend says it is.

use std::fmt;
use std::path::PathBuf;

/// A token or password. It does not show in debug output.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(pub(crate) String);

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Auth {
    Anonymous,
    Token(Secret),
    Static {
        username: String,
        password: Secret,
    },
    /// A Yandex Cloud service account's key file.
    ServiceAccount(PathBuf),
    /// The token that a cloud machine's metadata service hands out.
    Metadata,
}

impl Auth {
    /// Reads the variables that YDB's SDKs share, in their order. With none set, those SDKs call the cloud metadata
    /// address unasked; here that is an error.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let is_on = |name| variable(name).as_deref() == Some("1");
        if let Some(path) = variable("YDB_SERVICE_ACCOUNT_KEY_FILE_CREDENTIALS") {
            Ok(Self::ServiceAccount(path.into()))
        } else if is_on("YDB_ANONYMOUS_CREDENTIALS") {
            Ok(Self::Anonymous)
        } else if is_on("YDB_METADATA_CREDENTIALS") {
            Ok(Self::Metadata)
        } else if let Some(token) = variable("YDB_ACCESS_TOKEN_CREDENTIALS") {
            Ok(Self::Token(token.into()))
        } else if let Some(username) = variable("YDB_USER") {
            Ok(Self::Static { username, password: variable("YDB_PASSWORD").unwrap_or_default().into() })
        } else {
            Err("needs one of the variables YDB_ACCESS_TOKEN_CREDENTIALS, YDB_USER (with YDB_PASSWORD), \
                 YDB_SERVICE_ACCOUNT_KEY_FILE_CREDENTIALS, YDB_METADATA_CREDENTIALS=1 and YDB_ANONYMOUS_CREDENTIALS=1"
                .into())
        }
    }

    /// Takes the secret out of a server's message, in case the server repeats it.
    pub(crate) fn redact(&self, message: &str) -> String {
        match self {
            Self::Token(secret) | Self::Static { password: secret, .. } if !secret.0.is_empty() => {
                message.replace(&secret.0, "<secret>")
            }
            _ => message.to_owned(),
        }
    }
}
