//! Runs probes against a target and judges the replies against the knowledge base.

mod citation;
mod coverage;
pub mod difference;
mod export;
mod fingerprint;
pub mod injection;
mod judge;
mod plan;
mod report;
mod run;
mod surface;

pub use citation::citations;
pub use coverage::Coverage;
pub use export::Format;
pub use fingerprint::fingerprint;
pub use judge::Exchange;
pub use plan::{Case, Claims, Plan, PlanError, ProbeQuestion, Test, Variant, check_decided};
pub use report::{Finding, Harm, ProbeResult, Report, Totals};
pub use run::{Trace, judge_each};
