//! The lab's other requests: pins, test accounts and target files.

use std::path::PathBuf;

use serde::Serialize;

use super::{Error, Inputs, Request};
use crate::lab::outside::Spec;
use crate::lab::outside::accounts::{self, Accounts};
use crate::lab::pin::Pin;
use crate::model::{ItemIx, Origin, UserIx};
use crate::support::{Progress, versioned};
use crate::view::World;

/// Adds a probe that holds one cell as it is now.
#[derive(Clone, PartialEq)]
pub struct PinCell {
    pub world: World,
    pub user: UserIx,
    pub item: ItemIx,
    /// Where the knowledge base is, if it is on disk.
    pub folder: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Pinned {
    pub probe: Pin,
    pub file: String,
}

#[derive(Clone, PartialEq)]
pub struct SuggestAccounts {
    pub world: World,
    pub most: usize,
}

#[derive(Clone, PartialEq)]
pub struct OpenTarget(pub PathBuf);

#[derive(Clone, PartialEq)]
pub struct SaveTarget(pub Spec, pub PathBuf, pub Inputs);

impl Request for PinCell {
    type Output = Pinned;

    fn run(&self, _: &Progress) -> Result<Pinned, Error> {
        let mut probe = Pin::of(&self.world, self.user, self.item)?;
        Ok(Pinned {
            file: probe.keep(&self.world, self.folder.as_deref())?.display().to_string(),
            probe,
        })
    }
}

impl Request for SuggestAccounts {
    type Output = Accounts;

    fn run(&self, progress: &Progress) -> Result<Accounts, Error> {
        Ok(accounts::suggest(&self.world, self.most, progress)?)
    }
}

impl Request for OpenTarget {
    type Output = Spec;

    fn run(&self, _: &Progress) -> Result<Spec, Error> {
        let spec: Spec = versioned::read(&self.0)?;
        let file = Origin::whole(self.0.display().to_string());
        spec.check_request().map_err(|mistake| file.error(mistake.to_string()))?;
        Ok(spec)
    }
}

impl Request for SaveTarget {
    type Output = ();

    fn run(&self, _: &Progress) -> Result<(), Error> {
        self.0.check()?;
        self.2.guard(&self.1)?;
        Ok(versioned::write(&self.1, &self.0)?)
    }
}
