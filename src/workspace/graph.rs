//! The graph and queries of what one viewer sees, and a pack's index.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{Error, Request};
use crate::model::facts::{FactLog, Lens};
use crate::model::{Name, Severity, UserIx};
use crate::support::Progress;
use crate::view::facts::{
    Details, Facts, Framing, Graph, Milestone, Overview, QueryError, Scene, Sketch, Table,
};
use crate::view::{Sight, Snapshot, World};

/// One viewer's facts, gathered once. That is slow, so only a worker may be the first to ask.
#[derive(Clone)]
pub struct LazyFacts(Sight, Arc<OnceLock<Facts>>);

#[derive(Clone, PartialEq)]
pub struct LayOut {
    pub facts: LazyFacts,
    pub limit: usize,
}

/// Gathers what a drawing of one viewer's graph can choose from.
#[derive(Clone, PartialEq)]
pub struct LoadGraph(pub Sight);

pub struct Loaded {
    pub facts: LazyFacts,
    /// The first lens with no choice made, if it could be drawn without the facts.
    pub overview: Option<Arc<Scene>>,
    pub lenses: Vec<Lens>,
    pub timeline: Vec<Milestone>,
    pub attributes: Vec<Name>,
}

#[derive(Clone, PartialEq)]
pub struct DrawGraph {
    pub facts: LazyFacts,
    pub lens: Lens,
    pub context: Option<Name>,
    pub scope: Framing,
    /// If given, the nodes outside it have their titles blanked.
    pub audience: Option<Sight>,
}

#[derive(Clone, PartialEq)]
pub struct DescribeNode {
    pub facts: LazyFacts,
    pub id: Name,
    pub context: Option<Name>,
}

/// Draws what two viewers get on one layout.
#[derive(Clone, PartialEq)]
pub struct CompareGraphs {
    pub world: World,
    pub users: [UserIx; 2],
    pub scope: Framing,
    /// If given, the nodes outside it have their titles blanked.
    pub audience: Option<Sight>,
}

pub struct ComparedGraphs {
    pub scene: Arc<Scene>,
    /// What both get, then what only the first does, then only the second.
    pub counts: [(Name, usize); 3],
}

#[derive(Clone, PartialEq)]
pub struct RunQuery {
    pub facts: LazyFacts,
    pub pipeline: String,
    pub limit: usize,
}

pub struct Queried {
    pub table: Table,
    /// Why there may be nothing to list.
    pub slip: Option<String>,
}

/// Gives a pack's facts, unmasked, if they are sound enough to be written as its index.
#[derive(Clone, PartialEq)]
pub struct Compile(pub Snapshot);

impl LazyFacts {
    pub fn of(sight: Sight) -> Self {
        Self(sight, Arc::default())
    }
}

impl PartialEq for LazyFacts {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Deref for LazyFacts {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        self.1.get_or_init(|| self.0.facts())
    }
}

impl Request for LayOut {
    type Output = Graph;

    fn run(&self, progress: &Progress) -> Result<Graph, Error> {
        progress.begin("Laying out the graph", 0)?;
        Ok(self.facts.graph(self.limit))
    }
}

impl Request for LoadGraph {
    type Output = Arc<Loaded>;

    fn run(&self, progress: &Progress) -> Result<Arc<Loaded>, Error> {
        progress.begin("Gathering facts", 0)?;
        let facts = LazyFacts::of(self.0.clone());
        let (overview, lenses, timeline, attributes) = match self.0.overview() {
            Some(Overview { scene, lenses, attributes }) => {
                (Some(Arc::new(scene)), lenses, Vec::new(), attributes)
            }
            None => (None, facts.lenses(), facts.timeline(), facts.attributes()),
        };
        Ok(Loaded { facts, overview, lenses, timeline, attributes }.into())
    }
}

impl Request for DrawGraph {
    type Output = Arc<Scene>;

    fn run(&self, progress: &Progress) -> Result<Arc<Scene>, Error> {
        progress.begin("Laying out", 0)?;
        let mut sketch = self.facts.sketch(&self.lens, self.context.as_deref());
        progress.check()?;
        blank(&mut sketch, self.audience.as_ref());
        Ok(sketch.into_scene(&self.scope).into())
    }
}

impl Request for DescribeNode {
    type Output = Details;

    fn run(&self, _: &Progress) -> Result<Details, Error> {
        Ok(self.facts.details(&self.id, self.context.as_deref()).unwrap_or_default())
    }
}

impl Request for CompareGraphs {
    type Output = ComparedGraphs;

    fn run(&self, progress: &Progress) -> Result<ComparedGraphs, Error> {
        progress.begin("Comparing", 0)?;
        let sides =
            self.users.map(|user| self.world.view(user).facts().sketch(&Lens::default(), None));
        let [first, second] = self.users.map(|user| self.world.kb().user(user));
        let names = if first.label() == second.label() {
            [&*first.id, &*second.id]
        } else {
            [first.label(), second.label()]
        };
        let shades: [Name; 3] = [
            format!("only {}", names[0]).into(),
            format!("only {}", names[1]).into(),
            "both".into(),
        ];
        let mut sketch = Sketch::comparing(sides, shades.clone());
        blank(&mut sketch, self.audience.as_ref());
        let counts = [2, 0, 1].map(|at| (shades[at].clone(), sketch.count_of(&shades[at])));
        Ok(ComparedGraphs { counts, scene: sketch.into_scene(&self.scope).into() })
    }
}

fn blank(sketch: &mut Sketch, audience: Option<&Sight>) {
    if let Some(audience) = audience {
        sketch.relabel(|id| audience.passage(id).is_none().then(|| "••••••".into()));
    }
}

impl Request for RunQuery {
    /// A pipeline that does not parse is an answer too, with a column to point at.
    type Output = Result<Queried, QueryError>;

    fn run(&self, progress: &Progress) -> Result<Self::Output, Error> {
        progress.begin("Running the query", 0)?;
        Ok(self.facts.query_first(&self.pipeline, self.limit).map(|table| Queried {
            slip: table.columns().is_empty().then(|| self.facts.slip_in(&self.pipeline)).flatten(),
            table,
        }))
    }
}

impl Request for Compile {
    type Output = Arc<FactLog>;

    fn run(&self, _: &Progress) -> Result<Arc<FactLog>, Error> {
        let log = self.0.kb().fact_log.clone().ok_or(Error::NotAPack)?;
        // An index would drop the line in error, and with it the reason to keep things closed.
        let is_sound = self.0.problems().iter().all(|problem| problem.severity != Severity::Error);
        is_sound.then_some(log).ok_or(Error::PackHasErrors)
    }
}
