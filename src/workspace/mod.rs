//! What is open, and everything that a user can ask of it.
//!
//! The command line and the window each fill a [`Request`], run it and show its output. Every rule
//! about what is refused, what is written and how a check ends lives here or below.

pub mod access;
pub mod ask;
pub mod changes;
mod error;
pub mod exposure;
pub mod faulty;
pub mod fetch;
pub mod find;
pub mod gaps;
pub mod generate;
pub mod graph;
pub mod import;
mod inputs;
pub mod kept;
pub mod lab;
mod location;
pub mod matrix;
pub mod meaning;
pub mod outside;
pub mod perspective;
pub mod policy;
pub mod probe;
pub mod prying;
mod request;
pub mod review;
pub mod search;
mod store;
pub mod teach;

pub use error::Error;
pub use inputs::Inputs;
pub use location::{ApplyEdits, Edited, Location, Open, Opened};
pub use request::Request;
