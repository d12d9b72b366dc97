//! Pending.

#[derive(Default)]
pub struct Store {}
