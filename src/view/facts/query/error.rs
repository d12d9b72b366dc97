//! A mistake in a pipeline.

/// A pipeline that does not parse. The message never depends on a fact that is hidden.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {message}")]
pub struct QueryError {
    /// In characters, counted from 1.
    pub column: usize,
    pub message: String,
}

impl QueryError {
    /// A line to set under the pipeline.
    pub fn pointer(&self) -> String {
        format!("{}^", " ".repeat(self.column - 1))
    }
}
