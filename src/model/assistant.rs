//! What the assistant needs beyond text and access.

/// How far one document can be trusted, and what it claims.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Provenance {}

/// What holds for the whole knowledge base: its sources, sensitive domains and curated answers.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Guidance {}

/// The tools and resources that the user's own request allows. Compared byte for byte.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct ToolGrant {
    pub operations: Vec<String>,
    pub resources: Vec<String>,
}
