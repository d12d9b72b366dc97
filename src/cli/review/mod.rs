//! The reviewer's commands.

mod changes;
mod exposure;
mod findings;
mod generate;
mod prying;
mod setup;

use super::Exit;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List what is overshared or broken, worst first; exits 1 if anything is open
    Review(findings::ReviewArgs),
    /// Show what is open to anyone, by link, to guests and to the company, or what one account reaches
    Exposure(exposure::ExposureArgs),
    /// List the sensitive items and what matched, never the secret itself
    Sensitive(exposure::SensitiveArgs),
    /// Ask prying questions as one person, and list what turns up; exits 1 if any of it is sensitive
    Pry(prying::Args),
    /// Mark an item or a folder as sensitive or not, for every later review
    Mark(exposure::MarkArgs),
    /// Find the few changes that together remove the most exposure of sensitive items
    Fixes(exposure::FixesArgs),
    /// Accept a finding or a gap until a date; it reopens then, or when it covers anything more
    Accept(findings::AcceptArgs),
    /// Write the review as one HTML page, the matrix as a picture, or a CSV for each owner
    Report(findings::ReportArgs),
    /// Say who gains and loses between two knowledge bases or dates; exits 1 on a difference
    Diff(changes::DiffArgs),
    /// Compare an index dump with the source of truth; exits 1 on a difference
    Drift(changes::DriftArgs),
    /// Find the smallest changes that would show an item to a user, or hide it
    Flip(changes::FlipArgs),
    /// List what only one of two users sees, and why
    Compare(changes::CompareArgs),
    /// Write a made-up company of any size
    Generate(generate::Args),
}

pub fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Review(args) => findings::review(args),
        Command::Exposure(args) => exposure::exposure(args),
        Command::Sensitive(args) => exposure::sensitive(args),
        Command::Pry(args) => prying::run(args),
        Command::Mark(args) => exposure::mark(args),
        Command::Fixes(args) => exposure::fixes(args),
        Command::Accept(args) => findings::accept(args),
        Command::Report(args) => findings::report(args),
        Command::Diff(args) => changes::diff(args),
        Command::Drift(args) => changes::drift(args),
        Command::Flip(args) => changes::flip(args),
        Command::Compare(args) => changes::compare(args),
        Command::Generate(args) => generate::run(args),
    }
}
