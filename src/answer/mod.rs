//! The assistant: answers from a [`crate::view::View`] and nothing else.

pub mod gate;
