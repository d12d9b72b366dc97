//! Pending.

use super::{Files, ReadError};
use crate::model::{Origin, Records};
use crate::support::Progress;

pub fn recognises(_files: &Files) -> bool {
    false
}

pub fn read(files: &Files, _progress: &Progress) -> Result<Records, ReadError> {
    Err(Origin::whole(files.name()).error("no reader recognises this").into())
}
