//! Pending.

pub fn run() {}
