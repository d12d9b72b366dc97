//! Relations between objects, which OpenFGA and SpiceDB both decide by. Their readers differ, and
//! from the model on all is shared.

mod assertions;
mod book;
mod circuit;
mod condition;
mod explain;
mod flips;
mod inquiry;
mod loader;
mod model;
mod project;
mod store;
mod validate;

pub use assertions::{Expectation, ExpectedSubject};
pub use condition::CelCondition;
pub use loader::StoreLoader;
pub use model::{Assignable, Definition, Dialect, ModelDraft, Rewrite, SetOperator};
pub use store::{LineIx, Proviso, Tuple, TupleError, TupleStore, TupleText};
