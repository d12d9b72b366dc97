//! Plain data: what a knowledge base says, and where it says it.
//!
//! Nothing here reads a file or the clock, or decides who may see what.

mod apply;
pub mod assistant;
pub mod checks;
mod conclusion;
mod edit;
pub mod facts;
mod focus;
mod gap;
pub mod import;
mod item;
mod knowledge_base;
pub mod mentions;
mod people;
mod problem;
mod records;
mod rule;
pub mod rulebook;
pub mod scenario;
mod stand_in;
mod tables;
pub mod time;

pub use apply::{EditError, Touched};
pub use conclusion::{Conclusion, Doubt, Unknowns};
pub use edit::{Edit, EditFields};
pub use focus::FocusError;
pub use gap::{Assumption, Gap, GapKind, Harmless, Touches};
pub use item::{Access, Chunk, ChunkChecks, Content, Doc, Inherit};
pub use knowledge_base::{DocIx, Item, ItemIx, KnowledgeBase, LookupError, Stored, UserIx};
pub use people::{Group, User, UserKind};
pub use problem::{Flaw, Origin, Problem, Severity};
pub use records::{Focused, Records};
pub use rule::{Grant, Mention, NamedRule, Principal, Rule};
pub use stand_in::StandIn;
pub use tables::{ItemTable, PAGE, SharedList};

use unicode_normalization::UnicodeNormalization;

/// An id or another short text. Cheap to clone.
pub type Name = smol_str::SmolStr;

/// The form in which ids, group names, tenants, departments and states are compared.
pub fn name(text: &str) -> Name {
    let text = text.trim();
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

/// The form in which e-mail addresses, domains and regions are compared.
pub fn caseless(text: &str) -> Name {
    smol_str::StrExt::to_lowercase_smolstr(name(text).as_str())
}
