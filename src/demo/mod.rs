//! The fictional companies: the small ones that are built in, and a generator of large ones.

mod built_in;
mod company;

pub use built_in::{DEMOS, Demo};
pub use company::Company;
