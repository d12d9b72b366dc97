//! A review as something to hand over: HTML, Markdown, SARIF and a CSV for each owner.

mod aliases;
mod contents;
mod folder;
mod html;
mod inputs;
mod markdown;
mod owners;
mod probe_run;
mod sarif;
mod strangers;
#[cfg(test)]
mod tests;

pub use contents::{Options, Report};
pub use html::Form;
pub use markdown::{diff_markdown, review_markdown};
pub use owners::write_for_owners;
pub use probe_run::ProbeRun;
pub use sarif::sarif;
