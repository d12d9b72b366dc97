//! `diff`, `drift`, `flip` and `compare`.

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;

use super::setup::write_unknowns;
use crate::cli::Exit;
use crate::cli::input::{About, Clock, IndexFolder, KbArgs, Limit, Person};
use crate::cli::output::{Lines, Output, note, run, to_stdout, write_json};
use crate::review::diff::Diff;
use crate::review::drift::Drift;
use crate::review::report::diff_markdown;
use crate::review::what_if::Flips;
use crate::sources::parse_time;
use crate::support::text::{count, some_of, thousands};
use crate::view::World;
use crate::workspace::changes::{
    CompareUsers, FindActionDiffs, FindDrift, FindFlips, LoadPatch, OpenEarlier,
};
use crate::workspace::{ApplyEdits, Open};

/// How many lines and names text shows when no limit is given.
const SHOWN_LINES: usize = 50;
const SHOWN_NAMES: usize = 5;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("other").args(["new", "since", "patch"]).required(true).multiple(true))]
pub struct DiffArgs {
    /// The knowledge base as it was
    old: PathBuf,
    /// The knowledge base as it is [default: OLD]
    new: Option<PathBuf>,
    /// Judge OLD as of this time, and NEW as of --at
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Apply these what-if edits to NEW first; no file is changed
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    #[command(flatten)]
    about: About,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    index: IndexFolder,
    #[command(flatten)]
    limit: Limit,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(clap::Args)]
pub struct DriftArgs {
    #[command(flatten)]
    source: KbArgs,
    /// A dump of the index: a file, or a folder of its pages
    dump: PathBuf,
    /// Say how to read the dump, as for `import`; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = choice)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct FlipArgs {
    #[command(flatten)]
    source: KbArgs,
    #[command(flatten)]
    person: Person,
    /// The item's id
    item: String,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct CompareArgs {
    #[command(flatten)]
    source: KbArgs,
    /// A user, by id, e-mail address or alias
    user: String,
    /// The user to compare with
    other: String,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn diff(args: DiffArgs) -> anyhow::Result<Exit> {
    let edits = args.patch.map(|path| run(&LoadPatch(path))).transpose()?.unwrap_or_default();
    let (present, earlier) = match args.new {
        Some(new) => (new, Some(args.old)),
        None => (args.old, None),
    };
    let open = Open {
        location: present.clone().into(),
        index_dir: args.index.index_dir,
        focus: args.about.focus(),
    };
    let snapshot = run(&open)?.snapshot;
    let (new, since) = (World::at(snapshot, args.clock.at), args.since.or(args.clock.at));
    let old = run(&OpenEarlier { present: new.clone(), kb: earlier.clone(), since })?;
    for (kb, world) in [(earlier, &old), (Some(present), &new)] {
        if let Some(kb) = kb.filter(|_| !world.snapshot.problems().is_empty()) {
            note(format_args!(
                "note: `sightline check` has something to report about {}",
                kb.display()
            ));
        }
    }
    // A patch changes who reads, so it is applied before the action is chosen.
    let snapshot =
        run(&ApplyEdits { original: new.snapshot, reload: None, refocus: None, edits })?.snapshot;
    let (old, new) = (args.about.chosen(old)?, args.about.chosen(World::new(snapshot, new.now))?);
    let diff = run(&FindActionDiffs { old, new })?;
    let limit = args.limit.most();
    to_stdout(|out| match args.format {
        Format::Text => diff.notable().try_for_each(|(action, diff)| {
            let out = &mut Lines::new(out);
            action.iter().try_for_each(|action| out.line(format_args!("[{action}]")))?;
            diff_text(diff, shown(limit), out)
        }),
        Format::Json => write_json(out, &diff.listing(limit)),
        Format::Markdown => diff_markdown(out, &diff, limit),
    })?;
    Ok(diff.conclusion().into())
}

pub fn drift(args: DriftArgs) -> anyhow::Result<Exit> {
    let (truth, choices) = (args.source.open()?, args.set.into_iter().collect());
    let mut drift = run(&FindDrift { truth, dump: args.dump, choices })?;
    drift.truncate(args.limit.most());
    args.output.show(&drift, |drift, out| drift_text(drift, shown(args.limit.most()), out))?;
    Ok(drift.conclusion().into())
}

pub fn flip(args: FlipArgs) -> anyhow::Result<Exit> {
    let (world, user) = args.person.enter(args.source.open_for_item(&args.item, false)?)?;
    let item = world.kb().find_item(&args.item)?;
    let flips = run(&FindFlips { world, user, item })?;
    args.output.show(&flips, |Flips { user, item, visible, options }, out| {
        let aim = if *visible {
            format!("hide {item} from {user}")
        } else {
            format!("show {item} to {user}")
        };
        if options.is_empty() {
            return out.line(format_args!(
                "No small change of permissions would {aim}; `explain` says why."
            ));
        }
        out.line(format_args!("To {aim}:"))?;
        options.iter().try_for_each(|it| {
            out.line(format_args!("  {} ({})", it.instruction(), it.side_effects()))
        })
    })?;
    Ok(Exit::Clean)
}

pub fn compare(args: CompareArgs) -> anyhow::Result<Exit> {
    let world = args.source.open()?;
    let users = [world.kb().find_user(&args.user)?, world.kb().find_user(&args.other)?];
    let contrast = run(&CompareUsers { world, users })?;
    args.output.show(&contrast, |contrast, out| {
        out.line(format_args!("Both see {}", count(contrast.shared, "item")))?;
        for side in &contrast.users {
            out.line(format_args!("Only {} sees {}", side.user, count(side.total, "item")))?;
            out.table(
                side.only
                    .iter()
                    .map(|it| [String::new(), some_of(&it.items, SHOWN_NAMES), it.why()]),
            )?;
        }
        Ok(())
    })?;
    Ok(Exit::Clean)
}

fn diff_text(diff: &Diff, most: usize, out: &mut Lines) -> io::Result<()> {
    for cause in diff.causes.iter().take(most) {
        let (user, item) = &cause.example;
        out.line(format_args!("{}: {} (such as {user} on {item})", cause.message, cause.cells))?;
    }
    more(diff.causes.len(), most, out)?;
    diff.people().iter().try_for_each(|line| out.line(line))?;
    diff.notices.iter().take(most).try_for_each(|notice| out.line(&notice.message))?;
    more(diff.notices.len(), most, out)?;
    write_unknowns(&diff.unknowns, diff.assumptions(), out)?;
    out.line(diff.summary())
}

fn drift_text(drift: &Drift, most: usize, out: &mut Lines) -> io::Result<()> {
    out.table(drift.differences.iter().take(most).map(|difference| {
        let (kind, item) = (difference.kind.label().into(), difference.item.to_string());
        [kind, item, difference.describe(SHOWN_NAMES)]
    }))?;
    more(drift.totals.values().sum(), most, out)?;
    drift.notes.iter().try_for_each(|note| out.line(format_args!("note: {note}")))?;
    for gap in drift.unknowns.open_gaps().take(most) {
        out.line(format_args!("gap: {}: {}. {}", gap.origin, gap.message, gap.remedy))?;
    }
    out.line(drift.summary())
}

fn shown(limit: usize) -> usize {
    if limit == usize::MAX { SHOWN_LINES } else { limit }
}

fn more(total: usize, shown: usize, out: &mut Lines) -> io::Result<()> {
    match total.saturating_sub(shown) {
        0 => Ok(()),
        rest => out.line(format_args!("and {} more; raise --limit to list them", thousands(rest))),
    }
}

fn choice(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().into(), value.trim().into()))
}
