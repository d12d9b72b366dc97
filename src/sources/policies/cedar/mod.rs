//! Cedar: policies, templates and their links, entities and a schema. Cedar itself decides.

mod book;
mod decide;
mod explain;
mod load;
mod matrix;
mod store;

pub use book::read;
