//! The request for a made-up company.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::{Error, Request};
use crate::demo::Company;
use crate::sources::native::{self, IfExists};
use crate::support::Progress;

#[derive(Clone, PartialEq)]
pub struct Generate {
    pub company: Company,
    pub today: Option<Timestamp>,
    pub folder: PathBuf,
    pub if_exists: IfExists,
}

#[derive(Serialize)]
pub struct Generated {
    pub users: usize,
    pub items: usize,
}

impl Request for Generate {
    type Output = Generated;

    fn run(&self, progress: &Progress) -> Result<Generated, Error> {
        let mut records = self.company.records(progress)?;
        records.today = self.today.or(records.today);
        native::write(&records, &self.folder, self.if_exists, progress)?;
        let docs = records.docs.iter().filter(|doc| !doc.container).count();
        Ok(Generated { users: records.users.len(), items: docs + records.chunks.len() })
    }
}
