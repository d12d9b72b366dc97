//! Results go to stdout; notes and progress go to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Context;
use indicatif::ProgressBar;
use serde::Serialize;

use crate::support::Progress;
use crate::support::text::{plain_line, plain_text};
use crate::workspace::{self, Request};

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
        /// One very long cell should not push every other row apart.
        const WIDEST: usize = 48;
        let mut widths = Vec::new();
        for row in rows.clone() {
            widths.resize(widths.len().max(row.as_ref().len()), 0);
            for (width, cell) in widths.iter_mut().zip(row.as_ref()) {
                *width = cell.as_ref().chars().count().min(WIDEST).max(*width);
            }
        }
        for row in rows {
            let cells = row
                .as_ref()
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{:width$}", cell.as_ref()));
            self.line(cells.collect::<Vec<_>>().join("  "))?;
        }
        Ok(())
    }
}

/// A closed pipe, as after `| head`, is no error, and must not change a command's exit code.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

pub fn write_json(out: &mut dyn Write, result: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, result)?;
    writeln!(out)
}

/// One line on stderr. If that is closed there is nobody to tell.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", plain_text(&text.to_string()));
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
                    "{}{percent} (Ctrl+C cancels)",
                    plain_line(&watched.stage())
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
