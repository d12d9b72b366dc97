//! A log of facts.

#[derive(Debug, Clone, Default)]
pub struct Pack {}
