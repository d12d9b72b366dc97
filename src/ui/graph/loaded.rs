//! One viewer's facts, and the choices that they offer.

use std::sync::Arc;

use crate::model::Name;
use crate::model::facts::Lens;
use crate::view::Sight;
use crate::view::facts::{Milestone, Overview, Scene};
use crate::workspace::graph::LazyFacts;

pub struct Loaded {
    pub facts: LazyFacts,
    /// The first lens with no choice made, if it could be drawn without the facts.
    pub overview: Option<Arc<Scene>>,
    pub lenses: Vec<Lens>,
    pub timeline: Vec<Milestone>,
    pub attributes: Vec<Name>,
}

impl Loaded {
    pub fn of(sight: Sight) -> Self {
        let (overview, facts) = (sight.overview(), LazyFacts::of(sight));
        let (overview, lenses, timeline, attributes) = match overview {
            Some(Overview { scene, lenses, attributes }) => {
                (Some(Arc::new(scene)), lenses, Vec::new(), attributes)
            }
            None => (None, facts.lenses(), facts.timeline(), facts.attributes()),
        };
        Self { facts, overview, lenses, timeline, attributes }
    }
}
