//! Probes, injection cases and judged questions.

#[derive(Debug, Clone, Default)]
pub struct Checks {}
