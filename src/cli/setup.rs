//! Commands for getting started: a starter knowledge base, schemas, completions and the manual.

use std::path::PathBuf;

use anyhow::Context;
use clap::builder::PossibleValuesParser;
use serde::Serialize;

use super::Exit;
use super::input::Clock;
use super::output::{self, Format, Output, to_stdout};
use crate::demo::{DEMOS, Demo};
use crate::sources::native::starter;
use crate::sources::readers::downloads::SYSTEMS;
use crate::support::text::some_of;
use crate::workspace::import::Init;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a small knowledge base to edit into your own
    Init {
        /// A folder that is new or empty
        #[arg(default_value = "kb")]
        folder: PathBuf,
        /// Write the files of this demo instead, such as demo:kestrel
        #[arg(long, value_name = "DEMO", value_parser = demo)]
        from: Option<&'static Demo>,
        #[command(flatten)]
        common: Common,
    },
    /// List the reports to download from each system, which open as they are
    Downloads {
        #[command(flatten)]
        common: Common,
    },
    /// Print the JSON Schema of a table, for an editor or a validator
    Schema {
        #[arg(value_parser = PossibleValuesParser::new(starter::SCHEMAS))]
        table: String,
        #[command(flatten)]
        common: Common,
    },
    /// Print a script that completes commands and flags in your shell
    #[command(
        after_help = "Example:\n  sightline completions bash > ~/.local/share/bash-completion/completions/sightline"
    )]
    Completions {
        shell: clap_complete::Shell,
        #[command(flatten)]
        common: Common,
    },
    /// Print the manual page
    #[command(after_help = "Example:\n  sightline man | man -l -")]
    Man {
        /// Write a page for every command into this folder instead
        #[arg(long, value_name = "FOLDER")]
        out: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
}

/// Scripts may pass `--at` to any command, though nothing here depends on the time.
#[derive(clap::Args)]
#[command(mut_arg("at", |at| at.hide(true)))]
pub struct Common {
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    clock: Clock,
}

#[derive(Serialize)]
struct Printed {
    text: String,
}

#[derive(Serialize)]
struct Written {
    folder: String,
}

fn demo(typed: &str) -> Result<&'static Demo, String> {
    let found = DEMOS.iter().find(|demo| demo.name == typed.trim_start_matches("demo:"));
    found.ok_or_else(|| {
        format!(
            "choose one of {}",
            DEMOS.each_ref().map(|it| format!("demo:{}", it.name)).join(", ")
        )
    })
}

/// `cli` describes the whole command line.
pub fn run(command: Command, mut cli: clap::Command) -> anyhow::Result<Exit> {
    match command {
        Command::Init { folder, from, common } => {
            common.output.show(&output::run(&Init { folder, from })?, |starter, out| {
                out.line(format_args!(
                    "Wrote {} in {}",
                    some_of(&starter.files, 12),
                    starter.folder
                ))?;
                let folder = shlex::try_quote(&starter.folder).unwrap_or_default();
                out.line("Edit the files in a spreadsheet or an editor, then:")?;
                out.table(
                    [
                        [format!("  sightline check {folder}"), "find mistakes".into()],
                        [format!("  sightline {folder}"), "see who can read what".into()],
                        [format!("  sightline probe {folder}"), "run the probes".into()],
                    ]
                    .iter(),
                )
            })?;
        }
        Command::Downloads { common } => {
            common.output.show(&serde_json::json!({ "systems": SYSTEMS }), |_, out| {
                for system in SYSTEMS {
                    out.line(system.name)?;
                    for (number, download) in (1..).zip(system.downloads) {
                        out.line(format_args!(
                            "  {number}. Add {}. {}",
                            download.what, download.how
                        ))?;
                        download
                            .command
                            .iter()
                            .try_for_each(|it| out.line(format_args!("       {it}")))?;
                    }
                    out.line("")?;
                }
                out.line("Put them in one folder, and run `sightline FOLDER`.")
            })?;
        }
        Command::Schema { table, common } => {
            let schema = starter::schema(&table);
            match common.output.format {
                Format::Text => to_stdout(|out| writeln!(out, "{schema:#}"))?,
                Format::Json => common.output.show(&schema, |_, _| Ok(()))?,
            }
        }
        Command::Completions { shell, common } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut cli, "sightline", &mut script);
            print(script, &common.output)?;
        }
        Command::Man { out: None, common } => {
            let mut page = Vec::new();
            clap_mangen::Man::new(cli).render(&mut page)?;
            print(page, &common.output)?;
        }
        Command::Man { out: Some(folder), common } => {
            std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(cli, &folder))
                .with_context(|| format!("cannot write {}", folder.display()))?;
            common.output.show(
                &Written { folder: folder.display().to_string() },
                |written, out| {
                    out.line(format_args!("Wrote the manual pages in {}", written.folder))
                },
            )?;
        }
    }
    Ok(Exit::Clean)
}

/// The program's own text, byte for byte.
fn print(text: Vec<u8>, output: &Output) -> anyhow::Result<()> {
    match output.format {
        Format::Text => to_stdout(|out| out.write_all(&text)),
        Format::Json => output.show(&Printed { text: String::from_utf8(text)? }, |_, _| Ok(())),
    }
}
