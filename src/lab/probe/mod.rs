//! Runs probes against a target and judges the replies against the knowledge base.

mod citation;
pub mod difference;
mod export;
pub mod injection;
mod judge;
mod plan;
mod report;
mod run;
mod surface;

pub use citation::citations;
pub use judge::Exchange;
pub use plan::{Asking, Case, Claims, Plan, Test, Variant};
pub use report::{Finding, Harm, ProbeResult, Report, Row, Status, Totals};
pub use run::{Trace, judge_each};
