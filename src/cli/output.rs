//! Results go to stdout; notes and progress go to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Context;
use comfy_table::presets::NOTHING;
use comfy_table::{ColumnConstraint, Table, Width};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::support::Progress;
use crate::support::text::plain_line;
use crate::workspace::{self, Request};

/// No column of a table is padded beyond this.
const WIDEST: u16 = 48;

#[derive(clap::Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Text for a terminal. Every line is made plain, so users' text cannot carry escape codes.
pub struct Lines<'a>(&'a mut dyn Write);

impl Output {
    /// Prints `result` as one line of JSON, or as `text` writes it.
    pub fn show<T: Serialize>(
        &self,
        result: &T,
        text: impl FnOnce(&T, &mut Lines) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        to_stdout(|out| match self.format {
            Format::Json => write_json(out, result),
            Format::Text => text(result, &mut Lines(out)),
        })
    }
}

impl<'a> Lines<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self(out)
    }

    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.0, "{}", plain_line(&text.to_string()).trim_end())
    }

    /// Rows in aligned columns.
    pub fn table<R: AsRef<[S]>, S: AsRef<str>>(
        &mut self,
        rows: impl Iterator<Item = R> + Clone,
    ) -> io::Result<()> {
        let mut widths = Vec::new();
        for page in pages(rows.clone()) {
            let own = page.column_max_content_widths();
            widths.resize(widths.len().max(own.len()), 0);
            widths
                .iter_mut()
                .zip(own)
                .for_each(|(width, own)| *width = own.min(WIDEST).max(*width));
        }
        // A first column with nothing in it is an indent, which the table makes one space wide.
        let is_indented =
            rows.clone().all(|row| row.as_ref().iter().take(1).all(|it| it.as_ref().is_empty()));
        for mut page in pages(rows) {
            for (column, width) in page.column_iter_mut().zip(&widths) {
                let gap = if is_indented && column.index == 0 { 1 } else { 2 };
                column.set_padding((0, gap));
                column.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(width + gap)));
            }
            page.lines().try_for_each(|line| writeln!(self.0, "{}", line.trim_end()))?;
        }
        Ok(())
    }
}

/// A few rows at a time, so that a long list takes little memory. A row with a very long cell
/// before its last gets a page of its own, and does not push the others apart.
fn pages<R: AsRef<[S]>, S: AsRef<str>>(
    rows: impl Iterator<Item = R>,
) -> impl Iterator<Item = Table> {
    let fits = |row: &R| {
        row.as_ref().iter().rev().skip(1).all(|cell| cell.as_ref().chars().count() <= WIDEST.into())
    };
    let mut rows = rows.peekable();
    std::iter::from_fn(move || {
        let (first, mut page) = (rows.next()?, Table::new());
        let room = if fits(&first) { 255 } else { 0 };
        for row in [first].into_iter().chain(std::iter::from_fn(|| rows.next_if(fits)).take(room)) {
            page.add_row(row.as_ref().iter().map(|cell| plain_line(cell.as_ref())));
        }
        page.load_style(NOTHING);
        Some(page)
    })
}

/// A closed pipe, as after `| head`, is no error, and must not change a command's exit code.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

/// For a long result of so many `steps`. Where it goes to the terminal, it shows its own progress.
pub fn to_stdout_slowly(
    stage: &str,
    steps: usize,
    write: impl FnOnce(&mut dyn Write, &Progress) -> io::Result<()>,
) -> anyhow::Result<()> {
    let work = |progress: &Progress| {
        progress.begin(stage, steps)?;
        to_stdout(|out| write(out, progress))
    };
    if io::stdout().is_terminal() { work(&Progress::default()) } else { with_progress(work) }
}

pub fn write_json(out: &mut dyn Write, result: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, result)?;
    writeln!(out)
}

/// One line on stderr. If that is closed there is nobody to tell.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", plain_line(&text.to_string()));
}

pub fn run<R: Request>(request: &R) -> Result<R::Output, workspace::Error> {
    with_progress(|progress| request.run(progress))
}

/// Runs `work`, showing its stage on a terminal once it takes long enough to notice.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
    if !io::stderr().is_terminal() {
        return work(&progress);
    }
    std::thread::scope(|scope| {
        let (working, finished) = mpsc::channel::<()>();
        let watched = &progress;
        scope.spawn(move || {
            let spinner = ProgressBar::new_spinner();
            while finished.recv_timeout(Duration::from_millis(200))
                == Err(RecvTimeoutError::Timeout)
            {
                let percent = watched
                    .fraction()
                    .map(|done| format!(" {:.0}%", done * 100.0))
                    .unwrap_or_default();
                spinner.set_message(format!(
                    "{}{percent}{} (Ctrl+C cancels)",
                    plain_line(&watched.stage()),
                    watched.time_left()
                ));
                spinner.tick();
            }
            spinner.finish_and_clear();
        });
        let result = work(&progress);
        drop(working);
        result
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_for_wide_letters_and_past_one_long_cell() {
        let (long, mut out) = ("x".repeat(60), Vec::new());
        let mut table = |rows: &[[&str; 3]]| Lines::new(&mut out).table(rows.iter()).unwrap();
        table(&[["", "給与", "a"], ["", "pay", "b\nc"]]);
        table(&[["a", "b", "c"], ["a", &long, "c"]]);
        let expected = format!("  給与  a\n  pay   b c\na  {:48}  c\na  {long}  c\n", "b");
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
