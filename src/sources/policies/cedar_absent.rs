//! Stands in for the reader of Cedar in a build without it.

use super::shelf::{PolicyRead, Shelf};
use crate::sources::{File, ReadError};

pub fn read(_: &mut Shelf, policies: &[&File]) -> Result<PolicyRead, ReadError> {
    let message = "this build does not read Cedar; install a packaged Sightline, or build it with `cargo build --release --features full`";
    Err(policies[0].origin().error(message).into())
}
