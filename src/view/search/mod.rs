//! Pending.

#[derive(Default)]
pub struct Index {}

#[derive(Default)]
pub struct Statistics {}
