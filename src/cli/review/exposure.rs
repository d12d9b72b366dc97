//! `exposure`, `sensitive`, `mark` and `fixes`.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::setup::{SetupArgs, write_unknowns};
use crate::cli::Exit;
use crate::cli::input::{KbArgs, Limit};
use crate::cli::output::{Format, Lines, Output, note, run};
use crate::review::Level;
use crate::review::exposure::{Account, Column, Listing, Reached};
use crate::review::fixes::Fixes;
use crate::support::text::{some_of, thousands};
use crate::workspace::exposure::{
    FindExposure, FindFixes, FindReach, ListSensitive, Marking, SavePatch, SetMark,
};

/// How long a list is in text when no limit is given.
const SHOWN: usize = 10;
const BAR: u64 = 10;

#[derive(clap::Args)]
pub struct ExposureArgs {
    #[command(flatten)]
    source: KbArgs,
    /// What this account reaches: a user, or a made-up one: new:GROUPS, guest:GROUPS, anyone:
    #[arg(long = "as", value_name = "USER", conflicts_with_all = ["place", "depth", "sort"])]
    user: Option<String>,
    /// Only this source or folder, by id or title
    #[arg(long = "in", value_name = "PLACE")]
    place: Option<String>,
    /// How many levels of folders to list
    #[arg(long, value_name = "N", default_value_t = 1)]
    depth: usize,
    /// The column to sort by
    #[arg(long, value_name = "COLUMN", default_value = "sensitive", value_parser = columns())]
    sort: Column,
    #[command(flatten)]
    setup: SetupArgs,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct SensitiveArgs {
    #[command(flatten)]
    source: KbArgs,
    #[command(flatten)]
    setup: SetupArgs,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct MarkArgs {
    #[command(flatten)]
    source: KbArgs,
    /// The id of an item, or of a folder to mark all that lies in it
    item: String,
    /// How sensitive it is; ordinary is not at all, and clear lets the rules decide again
    #[arg(value_parser = ["high", "medium", "low", "ordinary", "clear"])]
    level: String,
    #[command(flatten)]
    setup: SetupArgs,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct FixesArgs {
    #[command(flatten)]
    source: KbArgs,
    /// How many fixes to choose
    #[arg(long, value_name = "N", default_value_t = Fixes::USUAL as u8, value_parser = clap::value_parser!(u8).range(1..=20))]
    top: u8,
    /// Write their edits as a patch, for `diff --patch` or the window
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    setup: SetupArgs,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    output: Output,
}

fn columns() -> impl TypedValueParser<Value = Column> {
    let named =
        |name: String| Column::ALL.into_iter().find(|it| it.words().0 == name).unwrap_or_default();
    PossibleValuesParser::new(Column::ALL.map(|it| it.words().0)).map(named)
}

fn shown(limit: &Limit, output: &Output) -> usize {
    if limit.most() == usize::MAX && output.format == Format::Text { SHOWN } else { limit.most() }
}

pub fn exposure(args: ExposureArgs) -> anyhow::Result<Exit> {
    let (review, most) = (args.setup.review(&args.source)?, shown(&args.limit, &args.output));
    if let Some(typed) = args.user {
        let mut account = run(&FindReach { review, typed })?;
        account.sensitive_items.truncate(most);
        args.output.show(&account, |account, out| account_text(account, most, out))?;
        return Ok(Exit::Clean);
    }
    let exposure = run(&FindExposure(review))?;
    let tops = args.place.as_ref().map_or(Ok(exposure.sources.clone()), |it| exposure.find(it))?;
    args.output.show(&exposure.listing(&tops, args.sort, args.depth, most), |listing, out| {
        places_text(listing, out)?;
        if args.place.is_none() {
            out.line("")?;
            let accounts = listing
                .accounts
                .iter()
                .map(|it| (format!("{} ({})", it.name, it.kind), it.reached));
            reached_table("Accounts that reach most", accounts, out)?;
        }
        out.line("")?;
        write_unknowns(listing.unknowns, &[], out)?;
        if listing.truncated {
            out.line(format_args!(
                "Lists stop at {most}. Raise --limit, or look into one place with --in."
            ))?;
        }
        out.line(exposure.summary())
    })?;
    Ok(Exit::Clean)
}

fn places_text(listing: &Listing, out: &mut Lines) -> io::Result<()> {
    let header =
        Column::ALL.iter().map(|it| it.words().1).chain(["Open"]).map(String::from).collect();
    let rows = listing.places.iter().map(|row| {
        let filled = (BAR * row.tally.exposed).div_ceil(row.tally.items.max(1));
        let bar = "█".repeat(filled as usize) + &"·".repeat((BAR - filled) as usize);
        let numbers = Column::ALL[1..].iter().map(|it| thousands(it.of(&row.tally)));
        [format!("{}{}", "  ".repeat(row.depth), row.title)]
            .into_iter()
            .chain(numbers)
            .chain([bar])
            .collect()
    });
    out.table(Vec::<Vec<String>>::from_iter([header].into_iter().chain(rows)).iter())?;
    if listing.grants.is_empty() {
        return Ok(());
    }
    out.line("")?;
    let rows = listing.grants.iter().map(|it| {
        [
            it.open_to.label().into(),
            it.size(),
            format!("{}, such as {}  {}", it.cause(), it.example, it.origin),
        ]
    });
    out.table([["Open to", "Opens", "Through"].map(String::from)].into_iter().chain(rows))
}

fn account_text(account: &Account, most: usize, out: &mut Lines) -> io::Result<()> {
    account.sentences().iter().try_for_each(|sentence| out.line(sentence))?;
    for (title, parts) in [("Source", &account.by_source), ("Let in by", &account.by_group)] {
        if !parts.is_empty() {
            out.line("")?;
            reached_table(
                title,
                parts.iter().take(most).map(|it| (it.name.clone(), it.reached)),
                out,
            )?;
        }
    }
    if !account.sensitive_items.is_empty() {
        out.line("")?;
        out.line(format_args!("Most sensitive: {}", account.sensitive_items.join(", ")))?;
    }
    write_unknowns(&account.unknowns, &[], out)
}

fn reached_table(
    title: &str,
    rows: impl Iterator<Item = (String, Reached)> + Clone,
    out: &mut Lines,
) -> io::Result<()> {
    let rows = rows.map(|(name, it)| {
        let [items, high, medium, low] = [it.items, it.high, it.medium, it.low].map(thousands);
        [name, items, high, medium, low]
    });
    out.table([[title, "Items", "High", "Medium", "Low"].map(String::from)].into_iter().chain(rows))
}

pub fn sensitive(args: SensitiveArgs) -> anyhow::Result<Exit> {
    let request =
        ListSensitive { review: args.setup.review(&args.source)?, limit: args.limit.most() };
    args.output.show(&*run(&request)?, |sensitive, out| {
        out.table(sensitive.items.iter().map(|it| {
            let title = if it.title == it.id { "" } else { &it.title };
            [it.level.name().into(), it.id.to_string(), it.reasons(), title.into()]
        }))?;
        out.line(sensitive.summary())
    })?;
    Ok(Exit::Clean)
}

pub fn mark(args: MarkArgs) -> anyhow::Result<Exit> {
    let MarkArgs { source, item, level, setup, output } = args;
    let other = if level == "clear" { Marking::Clear } else { Marking::Ordinary };
    let marking = Level::named(&level).map_or(other, Marking::Sensitive);
    let file = run(&SetMark { review: setup.review(&source)?, item: item.clone(), marking })?;
    let file = file.display().to_string();
    output.show(&serde_json::json!({"item": item, "level": level, "file": file}), |_, out| {
        match marking {
            Marking::Clear => out.line(format_args!("Removed the mark on {item} from {file}")),
            _ => out.line(format_args!("Marked {item} as {level}, in {file}")),
        }
    })?;
    Ok(Exit::Clean)
}

pub fn fixes(args: FixesArgs) -> anyhow::Result<Exit> {
    let review = args.setup.review(&args.source)?;
    let mut fixes =
        Arc::unwrap_or_clone(run(&FindFixes { review: review.clone(), most: args.top.into() })?);
    if let Some(path) = args.out {
        run(&SavePatch { review, edits: fixes.edits(), path: path.clone() })?;
        note(format_args!("note: wrote {}", path.display()));
    }
    fixes.truncate(args.limit.most());
    args.output.show(&fixes, |fixes, out| {
        for (number, fix) in (1..).zip(&fixes.fixes) {
            out.line(format_args!("{number}. {}", fix.title))?;
            out.line(format_args!("   {}", fix.effect()))?;
            if !fix.users.is_empty() {
                out.line(format_args!("   who: {}", some_of(&fix.users, 5)))?;
                out.line(format_args!("   what: {}", some_of(&fix.items, 5)))?;
            }
            fix.warnings.iter().try_for_each(|it| out.line(format_args!("   warning: {it}")))?;
            fix.advice.iter().try_for_each(|it| out.line(format_args!("   also: {it}")))?;
            out.line(format_args!("   how: {}", fix.steps))?;
        }
        write_unknowns(&fixes.unknowns, &[], out)?;
        out.line(fixes.summary())
    })?;
    Ok(Exit::Clean)
}
