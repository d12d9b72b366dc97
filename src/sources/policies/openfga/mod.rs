//! OpenFGA: store files, models in the DSL or JSON, modules, and tuples.

mod dsl;
mod json;
mod store_file;
mod tuples;

#[cfg(any(test, fuzzing))]
pub use store_file::model;
pub use store_file::{read_parts, read_store};
