//! What an import recognised, skipped and assumed.

#[derive(Debug, Clone, Default)]
pub struct ImportReport {}
