//! Stories of edits, clock changes, questions and assertions.

#[derive(Debug, Clone, PartialEq)]
pub struct Scenario {
    pub id: super::Name,
}
