//! SpiceDB: validation files, schemas and relationships.

mod schema;
mod validation;

#[cfg(any(test, fuzzing))]
pub use schema::SchemaDraft;
pub use validation::{read_parts, read_validation};
