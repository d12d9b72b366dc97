//! Short enough for a comment on a pull request.

use std::io::{self, Write};

use crate::model::{Assumption, Unknowns};
use crate::review::diff::{ActionDiffs, Diff};
use crate::review::findings::{Review, Status};
use crate::support::text::{markdown, thousands};

/// Hosts cut comments off at about 65,000 characters.
const MOST_ROWS: usize = 50;

pub fn review_markdown(out: &mut dyn Write, review: &Review, limit: usize) -> io::Result<()> {
    writeln!(out, "## Access review\n\n{}, as of {}.", review.summary(), review.as_of)?;
    let mut open: Vec<_> = review.open().collect();
    open.sort_by_key(|finding| finding.status == Status::Open);
    let rows = open.iter().map(|finding| {
        let place = markdown(&finding.origin.to_string());
        let (severity, status) = (finding.severity.name(), finding.status.name());
        let (message, fix) = (markdown(&finding.message), markdown(&finding.fix));
        format!("{severity} | {status} | {message} | {fix} | {place} | `{}`", finding.id)
    });
    table(out, &["Severity", "Status", "Finding", "Fix", "Where", "Id"], rows, limit)?;
    let fixed = review.fixed.iter();
    let rows = fixed.map(|was| format!("{} | {}", was.severity.name(), markdown(&was.message)));
    table(out, &["Severity", "Fixed"], rows, limit)?;
    let gone = review.unconfirmed.iter();
    let rows = gone.map(|it| format!("{} | {}", markdown(&it.was.message), it.because.sentence()));
    table(out, &["Not known to be fixed", "Why"], rows, limit)?;
    unknowns(out, &review.unknowns, &review.assumptions, limit)
}

pub fn diff_markdown(out: &mut dyn Write, diffs: &ActionDiffs, limit: usize) -> io::Result<()> {
    writeln!(out, "## Access changes")?;
    for (action, diff) in diffs.notable() {
        action.iter().try_for_each(|action| writeln!(out, "\n### {}", markdown(action)))?;
        one_diff(out, diff, limit)?;
    }
    Ok(())
}

fn one_diff(out: &mut dyn Write, diff: &Diff, limit: usize) -> io::Result<()> {
    writeln!(out, "\n{}.", diff.summary())?;
    let rows = diff.causes.iter().map(|cause| {
        let cells = [cause.cells.gained, cause.cells.lost, cause.cells.other].map(thousands);
        let example = markdown(&format!("{} on {}", cause.example.0, cause.example.1));
        format!("{} | {} | {example}", markdown(&cause.message), cells.join(" | "))
    });
    table(out, &["Cause", "Gained", "Lost", "Link-only or unknown", "Such as"], rows, limit)?;
    diff.people().iter().try_for_each(|line| writeln!(out, "\n{}", markdown(line)))?;
    let rows = diff.notices.iter().map(|it| markdown(&it.message));
    table(out, &["Other changes"], rows, limit)?;
    unknowns(out, &diff.unknowns, diff.assumptions(), limit)
}

fn unknowns(
    out: &mut dyn Write,
    unknowns: &Unknowns,
    assumptions: &[Assumption],
    limit: usize,
) -> io::Result<()> {
    let rows = unknowns.gaps.iter().map(|gap| {
        let status = gap.accepted.as_ref().map_or("open".into(), |why| format!("accepted: {why}"));
        let cells = [status, gap.message.clone(), gap.origin.to_string()].map(|it| markdown(&it));
        format!("{} | `{}`", cells.join(" | "), gap.id)
    });
    table(out, &["Status", "Gap", "Where", "Id"], rows, limit)?;
    table(out, &["Assumed"], assumptions.iter().map(|it| markdown(&it.message)), limit)
}

fn table(
    out: &mut dyn Write,
    header: &[&str],
    mut rows: impl ExactSizeIterator<Item = String>,
    limit: usize,
) -> io::Result<()> {
    if rows.len() == 0 {
        return Ok(());
    }
    writeln!(out, "\n| {} |\n|{}", header.join(" | "), "---|".repeat(header.len()))?;
    let most = if limit == usize::MAX { MOST_ROWS } else { limit };
    rows.by_ref().take(most).try_for_each(|row| writeln!(out, "| {row} |"))?;
    match rows.len() {
        0 => Ok(()),
        rest => writeln!(out, "\nAnd {} more.", thousands(rest)),
    }
}
