//! Whose content a subset is. The two kinds never stand in for each other.

use std::ops::Deref;

use super::corpus::Passage;
use super::subset::Subset;

/// What exists for one user. Only the policy makes one, and it can only get narrower.
#[derive(Clone, PartialEq)]
pub struct View(pub(super) Subset);

/// Everything, for the inspector. The assistant does not accept it.
#[derive(Clone, PartialEq)]
pub struct Unmasked(pub(super) Subset);

/// What a search, a graph or a query runs over.
#[derive(Clone, PartialEq)]
pub enum Sight {
    Viewer(View),
    Unmasked(Unmasked),
    /// What a faulty system takes a viewer to see. The assistant does not accept it either.
    Faulty(Subset),
}

impl View {
    pub fn narrowed(&self, keep: impl FnMut(Passage) -> bool) -> Self {
        Self(self.0.narrowed(keep))
    }

    pub fn subset(&self) -> Subset {
        self.0.clone()
    }
}

impl Unmasked {
    pub fn subset(&self) -> Subset {
        self.0.clone()
    }
}

impl From<Unmasked> for Sight {
    fn from(everything: Unmasked) -> Self {
        Self::Unmasked(everything)
    }
}

impl Deref for View {
    type Target = Subset;

    fn deref(&self) -> &Subset {
        &self.0
    }
}

impl Deref for Unmasked {
    type Target = Subset;

    fn deref(&self) -> &Subset {
        &self.0
    }
}

impl Deref for Sight {
    type Target = Subset;

    fn deref(&self) -> &Subset {
        match self {
            Self::Viewer(view) => view,
            Self::Unmasked(everything) => everything,
            Self::Faulty(items) => items,
        }
    }
}
