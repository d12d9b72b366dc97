//! A report as text, as JUnit XML and as Markdown.

use std::io::{self, Write};

use super::report::{Report, Row, Status};
use crate::support::text::{count, markdown, markup, plain_line, thousands};

impl Report {
    /// The sentences that end a report in any form.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = self.notes.clone();
        lines.extend(self.coverage.iter().flat_map(|coverage| coverage.sentences()));
        if !self.injections.is_empty() {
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
        lines.push(format!("{} against {}.", self.totals, self.target));
        lines
    }

    pub fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows: Vec<_> = self.rows().collect();
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, r#"<testsuites name="sightline" {}>"#, counts(&rows))?;
        for suite in rows.chunk_by(|a, b| a.table == b.table) {
            writeln!(out, r#"  <testsuite name="{}" {}>"#, suite[0].table, counts(suite))?;
            suite.iter().try_for_each(|row| write_testcase(row, out))?;
            writeln!(out, "  </testsuite>")?;
        }
        writeln!(out, "</testsuites>")
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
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

fn counts(rows: &[Row]) -> String {
    let with = |status| rows.iter().filter(|row| row.status == status).count();
    let (failures, errors) = (with(Status::Fail), with(Status::Error));
    format!(r#"tests="{}" failures="{failures}" errors="{errors}""#, rows.len())
}

fn write_testcase(row: &Row, out: &mut dyn Write) -> io::Result<()> {
    let attribute = |text: &str| markup(&plain_line(text));
    write!(out, r#"    <testcase classname="{}" name="{}""#, row.table, attribute(row.id))?;
    if let (Some(file), Some(line)) = row.origin.place() {
        write!(out, r#" file="{}" line="{line}""#, attribute(file))?;
    }
    let element = match row.status {
        Status::Pass => return writeln!(out, "/>"),
        Status::Fail => "failure",
        Status::Error => "error",
    };
    let first = attribute(row.messages.first().map_or("", String::as_str));
    let all = markup(&row.messages.join("\n"));
    writeln!(out, ">\n      <{element} message=\"{first}\">{all}</{element}>\n    </testcase>")
}
