//! What the mask stage hands to the later ones.

use jiff::civil::Date;

use crate::model::Name;
use crate::model::assistant::SourceSystem;
use crate::view::{Passage, Subset};

pub struct Scope {
    pub items: Subset,
    pub today: Date,
}

impl Scope {
    pub fn system_of(&self, passage: &Passage) -> Option<&SourceSystem> {
        self.items.guidance().sources.get(passage.source?)
    }

    /// What to call the system that holds `passage`.
    pub fn system_name(&self, passage: &Passage) -> Option<Name> {
        self.system_of(passage).and_then(|system| system.name.as_ref()).or(passage.source).cloned()
    }
}
