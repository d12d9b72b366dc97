//! The stores that the window keeps, each in a folder named after its knowledge base's path.
//!
//! That such a folder exists is the record that the user asked for it.

use std::io::ErrorKind;
use std::path::PathBuf;

use super::location::{Open, Opened};
use super::{Error, Request};
use crate::sources;
use crate::support::{Progress, hash};

#[derive(Clone, PartialEq)]
pub struct Stores {
    pub folder: PathBuf,
    /// A smaller knowledge base opens too fast to be worth a copy of its text.
    pub fewest_items: usize,
}

/// Opens through the store that was asked for earlier, if there is one.
#[derive(Clone, PartialEq)]
pub struct OpenKept {
    pub open: Open,
    pub stores: Option<Stores>,
}

/// Deletes a folder that [`OpenKept`] gave.
#[derive(Clone, PartialEq)]
pub struct DeleteKept(pub PathBuf);

impl Stores {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder, fewest_items: 100_000 }
    }
}

impl Request for OpenKept {
    /// With the folder in which it is kept, or is worth keeping.
    type Output = (Opened, Option<PathBuf>);

    fn run(&self, progress: &Progress) -> Result<Self::Output, Error> {
        let path = self.open.location.path().and_then(|path| path.canonicalize().ok());
        let stores = self.stores.as_ref().filter(|_| self.open.index_dir.is_none());
        let (Some(path), Some(stores)) = (path, stores) else {
            return Ok((self.open.run(progress)?, None));
        };
        let folder = stores.folder.join(hash::short(path.as_os_str().as_encoded_bytes(), 16));
        if folder.is_dir() {
            match (Open { index_dir: Some(folder.clone()), ..self.open.clone() }).run(progress) {
                // A full disk must not lock anyone out. Asking for the store again says what is wrong.
                Err(Error::Store(_)) => {}
                opened => return Ok((opened?, Some(folder))),
            }
        }
        let opened = self.open.run(progress)?;
        let is_worth_it = opened.snapshot.kb().item_count() >= stores.fewest_items
            && opened.snapshot.can_be_stored()
            && sources::is_self_contained(&self.open.location.files()?);
        Ok((opened, is_worth_it.then_some(folder)))
    }
}

impl Request for DeleteKept {
    type Output = ();

    fn run(&self, _: &Progress) -> Result<(), Error> {
        match std::fs::remove_dir_all(&self.0) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }
}
