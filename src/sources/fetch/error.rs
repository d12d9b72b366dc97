//! Why a list, or the whole fetch, has failed. No message holds a secret.

use std::io;
use std::path::PathBuf;

use crate::support::Cancelled;
use crate::support::net::NetError;
use crate::support::versioned::FileError;

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("the export cannot be written: {0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    Manifest(#[from] FileError),
    #[error("{service} needs {what}; give it with {flag}")]
    Needs { service: &'static str, what: &'static str, flag: &'static str },
    #[error("{service} has no use for {flag}; leave it out")]
    Needless { service: &'static str, flag: &'static str },
    #[error(
        "the file with the secret cannot be read: {0}; give its path, and not the secret itself"
    )]
    SecretFile(io::ErrorKind),
    #[error("the secret is not {0}")]
    SecretForm(&'static str),
    #[error("the sign-in was refused: {said}; {remedy}")]
    SignIn { said: String, remedy: &'static str },
    #[error("the sign-in works, but lacks {}", .0.join("; and "))]
    Lacks(Vec<String>),
    #[error("{0}; name it with --only")]
    Choice(String),
    #[error("{} holds other files; choose a folder that is new or empty", .0.display())]
    Occupied(PathBuf),
    #[error("{} holds a fetch from {from}; choose another folder", folder.display())]
    OtherSource { folder: PathBuf, from: String },
    #[error("{} is not from the last fetch, and this one would replace it; move it away, and fetch again", .0.display())]
    InTheWay(PathBuf),
    #[error("another fetch is writing to {}", .0.display())]
    Busy(PathBuf),
    #[error("the fetch has stopped, because {0}; run it again, and it goes on from here")]
    Interrupted(Box<Self>),
    #[error("the server answered HTTP {status}{}{said}", if said.is_empty() { "" } else { ": " })]
    Answered { status: u16, said: String },
    #[error(transparent)]
    Net(NetError),
    #[error("the directory answered: {0}")]
    Ldap(Box<ldap3::LdapError>),
    #[error("the reply is not what this API sends, so the address may be wrong")]
    Unexpected,
    #[error("the reply leads to another host, {0}, which is not given the token")]
    Elsewhere(String),
    #[error("the server sends the same page again and again")]
    Repeats,
    #[error("the server sent {seen} of {total} records")]
    Short { seen: u64, total: u64 },
}

impl FetchError {
    pub(super) fn status(&self) -> Option<u16> {
        if let Self::Answered { status, .. } = self { Some(*status) } else { None }
    }

    /// Whether the other lists can still be fetched.
    pub(super) fn is_about_one_list(&self) -> bool {
        matches!(
            self,
            Self::Answered { .. }
                | Self::Net(_)
                | Self::Unexpected
                | Self::Elsewhere(_)
                | Self::Repeats
                | Self::Short { .. }
        )
    }

    /// Whether the server, or the way to it, may be down.
    pub(super) fn is_outage(&self) -> bool {
        matches!(
            self,
            Self::Answered { status: 401 | 500.., .. }
                | Self::Net(NetError::Unreachable(_) | NetError::Timeout(_))
        )
    }

    pub(super) fn into_interruption(self) -> Self {
        match self {
            Self::Cancelled(_) | Self::Interrupted(_) => self,
            cause => Self::Interrupted(cause.into()),
        }
    }

    /// A server's refusal as a failed sign-in. Any other error stays as it is.
    pub(super) fn into_refused_sign_in(self, remedy: &'static str) -> Self {
        match self.status() {
            Some(400..=403) => Self::SignIn { said: self.to_string(), remedy },
            _ => self,
        }
    }
}

impl From<NetError> for FetchError {
    fn from(error: NetError) -> Self {
        match error {
            NetError::Cancelled(cancelled) => cancelled.into(),
            error => Self::Net(error),
        }
    }
}

impl From<ldap3::LdapError> for FetchError {
    fn from(error: ldap3::LdapError) -> Self {
        Self::Ldap(error.into())
    }
}
