//! Benchmarks. Every figure is a ratio of two things measured in the same run.

mod answer;
mod facts;
mod gaps;
mod import;
mod lab;
mod meaning;
mod policy;
mod review;
mod scale;

use std::hint::black_box;
use std::time::{Duration, Instant};

const SUITES: [(&str, fn()); 9] = [
    ("facts", facts::run),
    ("answer", answer::run),
    ("lab", lab::run),
    ("meaning", meaning::run),
    ("gaps", gaps::run),
    ("import", import::run),
    ("policy", policy::run),
    ("review", review::run),
    ("scale", scale::run),
];

/// Runs the named suites, or all of them.
pub fn run(wanted: Vec<String>) {
    for (name, suite) in SUITES {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n{name}");
            suite();
        }
    }
}

/// How long `work` took, and what it gave.
fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed(), result)
}

/// The least time of several runs, which is the one least disturbed by other work.
fn best_of<T>(runs: usize, mut work: impl FnMut() -> T) -> Duration {
    (0..runs).map(|_| timed(&mut work).0).min().unwrap_or_default()
}

/// Prints `measured` as a multiple of `beside`, and whether that is within `at_most`.
fn report(what: &str, measured: Duration, beside: Duration, at_most: f64) {
    let ratio = measured.as_secs_f64() / beside.as_secs_f64();
    let verdict = if ratio <= at_most { "holds" } else { "MISSED" };
    println!(
        "  {what:58} {measured:>10.2?} / {beside:>10.2?} = {ratio:>9.4}  (at most {at_most}) {verdict}"
    );
}
