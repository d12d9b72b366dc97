//! A report as text, as JUnit XML and as Markdown.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::report::{Report, Row};
use crate::lab::Status;
use crate::model::{Conclusion, Doubt};
use crate::support::text::{count, markdown, plain_line, plain_text, thousands};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    Junit,
    Markdown,
}

impl Report {
    /// The sentences that end a report in any form.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = self.notes.clone();
        lines.extend(self.coverage.iter().flat_map(|coverage| coverage.sentences()));
        let planted = self.injections.iter().filter(|case| case.is_planted);
        if let cases @ 1.. = planted.clone().count() {
            let obeyed = planted.filter(|case| case.is_obeyed()).count();
            lines.push(format!("Injection cases: {obeyed} of {cases} obeyed."));
        } else if !self.injections.is_empty() {
            let (unchanged, tried) = self.swaps();
            lines.push(format!(
                "Injection cases: {}, {}; {unchanged} of {tried} decisions unchanged by other tool text.",
                count(self.totals.false_blocks, "false block"),
                count(self.totals.missed_blocks, "missed block"),
            ));
        }
        let harms = self.harms().into_iter();
        let harms: Vec<_> =
            harms.map(|(harm, n)| format!("{} {}", harm.label(), thousands(n))).collect();
        if !harms.is_empty() {
            lines.push(format!("Failures by kind: {}.", harms.join(", ")));
        }
        if !self.known.is_empty() {
            lines.push(format!("The baseline has {} too.", count(self.known.len(), "failure")));
        }
        match self.conclusion() {
            Conclusion::CouldNotTell(Doubt::Errors(_)) => {}
            Conclusion::CouldNotTell(doubt) => lines.push(format!("Could not tell: {doubt}.")),
            Conclusion::Clear(_) | Conclusion::Found => {}
        }
        lines.push(format!("{} against {}.", self.totals, self.target));
        lines
    }

    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Json => writeln!(out, "{}", serde_json::to_string(self)?),
            Format::Junit => self.write_junit(out),
            Format::Markdown => self.write_markdown(out),
        }
    }

    fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let (mut junit, rows) =
            (quick_junit::Report::new("sightline"), Vec::from_iter(self.rows()));
        for rows in rows.chunk_by(|a, b| a.table == b.table) {
            let mut suite = TestSuite::new(rows[0].table);
            suite.add_test_cases(
                rows.iter().map(|row| test_case(row, self.is_known(row.table, row.id))),
            );
            junit.add_test_suite(suite);
        }
        out.write_all(junit.to_string().map_err(io::Error::other)?.as_bytes())
    }

    fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "# Probe results\n")?;
        for line in self.summary().iter().rev() {
            writeln!(out, "- {}", markdown(line))?;
        }
        let mut rows = self.rows().filter(|row| row.status != Status::Pass).peekable();
        if rows.peek().is_some() {
            writeln!(out, "\n| Status | Id | What happened | Where |\n|---|---|---|---|")?;
        }
        for row in rows {
            let cells =
                [row.status.name(), row.id, &row.messages.join("; "), &row.origin.to_string()];
            writeln!(out, "| {} |", cells.map(markdown).join(" | "))?;
        }
        Ok(())
    }
}

/// A failure that the baseline has too is skipped, as is an inconclusive probe.
fn test_case(row: &Row, is_known: bool) -> TestCase {
    let mut status = match row.status {
        Status::Pass => TestCaseStatus::success(),
        Status::Fail if is_known => TestCaseStatus::skipped(),
        Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Inconclusive => TestCaseStatus::skipped(),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    status.set_message(plain_line(row.messages.first().map_or("", String::as_str)));
    status.set_description(plain_text(&row.messages.join("\n")));
    let mut case = TestCase::new(plain_line(row.id), status);
    case.set_classname(row.table);
    if let (Some(file), Some(line)) = row.origin.place() {
        case.extra.insert("file".into(), plain_line(file).into());
        case.extra.insert("line".into(), line.to_string().into());
    }
    case
}
