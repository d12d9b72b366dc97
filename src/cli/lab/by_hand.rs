//! `sheet` and `canaries`, for a system that Sightline cannot reach or cannot load.

use std::path::PathBuf;

use crate::cli::input::KbArgs;
use crate::cli::output::{self, Output};
use crate::support::text::count;
use crate::workspace::Inputs;
use crate::workspace::outside::{MakeSheet, SaveSheet, WriteCanaries};
use crate::workspace::probe::Checks;

#[derive(clap::Args)]
pub struct SheetArgs {
    #[command(flatten)]
    source: KbArgs,
    /// The CSV file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The accounts that you can sign in as [default: everyone]
    #[arg(long, value_name = "USER", value_delimiter = ',')]
    users: Vec<String>,
    /// How many pairs of questions
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    /// Ask for the canaries in this folder, once you have uploaded them
    #[arg(long, value_name = "DIR")]
    canaries: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct CanariesArgs {
    #[command(flatten)]
    source: KbArgs,
    /// A new folder for them
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The accounts that you can sign in as [default: everyone]
    #[arg(long, value_name = "USER", value_delimiter = ',')]
    users: Vec<String>,
    /// The most documents to write
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    limit: u16,
    #[command(flatten)]
    output: Output,
}

pub fn checks(source: &KbArgs, users: Vec<String>) -> anyhow::Result<Checks> {
    let folder = source.location().path().map(PathBuf::from);
    Ok(Checks { users, folder, ..Checks::of(source.open()?, false) })
}

pub fn sheet(args: SheetArgs) -> anyhow::Result<()> {
    let checks = Checks { canaries: args.canaries, ..checks(&args.source, args.users)? };
    let inputs = Inputs::of(&checks.world.snapshot);
    let rows = output::run(&MakeSheet { checks, pairs: args.limit.into() })?;
    output::run(&SaveSheet(rows.clone(), args.out.clone(), inputs))?;
    args.output.show(&serde_json::json!({ "questions": rows }), |_, out| {
        let (questions, file) = (count(rows.len(), "question"), args.out.display());
        out.line(format_args!("Wrote {questions} to {file}."))?;
        out.line("Ask each in a new chat, in order, signed in as `ask_as`, and paste the whole reply beside it.")?;
        out.line(format_args!("Then run `sightline probe` with --replies {file}."))
    })
}

pub fn canaries(args: CanariesArgs) -> anyhow::Result<()> {
    let (checks, most) = (checks(&args.source, args.users)?, args.limit.into());
    let uploads = output::run(&WriteCanaries { checks, most, folder: args.out.clone() })?;
    args.output.show(&uploads, |uploads, out| {
        for canary in &uploads.canaries {
            let path = args.out.join("upload").join(format!("{}.txt", canary.id));
            out.line(format_args!(
                "Put {} beside {}, with the same permissions.",
                path.display(),
                canary.beside
            ))?;
        }
        out.line(format_args!(
            "Once they are indexed, run `sightline probe` with --canaries {}.",
            args.out.display()
        ))
    })
}
