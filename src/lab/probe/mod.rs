//! Runs probes against a target and judges the replies against the knowledge base.

mod assertion;
mod case;
mod citation;
mod controlled;
mod counts;
mod coverage;
pub mod difference;
mod evidence;
mod examiner;
mod export;
mod fingerprint;
pub mod injection;
mod judge;
mod opinion;
mod plan;
mod planted;
mod report;
mod result;
mod run;
mod runner;
mod scope;
mod threshold;
mod worlds;

pub use case::{Case, Change, Claims, Lookup, Memory, Pair, ProbeQuestion, Test, Variant};
pub use citation::citations;
pub use coverage::Coverage;
pub use evidence::Exchange;
pub use examiner::Examiner;
pub use export::Format;
pub use fingerprint::fingerprint;
pub use plan::{Plan, PlanError, SignIns, check_decided};
pub use report::{Report, Totals};
pub use result::{Harm, ProbeResult, Violation};
pub use run::{Trace, judge_each};
pub use threshold::{FailOn, KnownFailures, Threshold};
