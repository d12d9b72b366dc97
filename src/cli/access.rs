//! `check`, `actions`, `matrix`, `visible`, `readers` and `explain`.

use std::io;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::input::{KbArgs, Limit, Person, find_item};
use super::output::{self, Lines, Output};
use super::{Exit, matrix};
use crate::access::Effect;
use crate::model::{Gap, GapKind, Severity};
use crate::review::exposure::FolderReaders;
use crate::support::text::count;
use crate::workspace::access::{
    Check, Checked, Explain, ListReaders, ListVisible, Readers, Visible, Why,
};
use crate::workspace::exposure::ListFolderReaders;
use crate::workspace::gaps::ApplyDecisions;
use crate::workspace::policy::{ActionList, ListActions};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List every gap, assumption, error and warning, with file and line; exits 1 on an open gap
    Check {
        #[command(flatten)]
        source: KbArgs,
        /// Accepted gaps [default: KB.decisions.json]
        #[arg(long, value_name = "FILE")]
        decisions: Option<PathBuf>,
        #[command(flatten)]
        output: Output,
    },
    /// List a policy's actions, the types that have each, and the context that it reads
    Actions {
        #[command(flatten)]
        source: KbArgs,
        #[command(flatten)]
        output: Output,
    },
    /// Count or print the users-by-items access matrix
    Matrix(matrix::Args),
    /// List the items that a user sees
    Visible {
        #[command(flatten)]
        source: KbArgs,
        #[command(flatten)]
        person: Person,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        output: Output,
    },
    /// List the users who see an item or anything in a folder, and how each got in
    Readers {
        #[command(flatten)]
        source: KbArgs,
        /// The id of an item or a folder
        item: String,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        output: Output,
    },
    /// Say why a user does or does not see an item
    Explain {
        #[command(flatten)]
        source: KbArgs,
        #[command(flatten)]
        person: Person,
        /// The item's id, or a policy reference from an answer's evidence
        item: String,
        #[command(flatten)]
        output: Output,
    },
}

pub fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Check { source, decisions, output } => {
            let world =
                output::run(&ApplyDecisions { world: source.open_quietly()?, file: decisions })?;
            let check = output::run(&Check(world.snapshot))?;
            output.show(&check, check_text)?;
            let exit = Exit::from(check.conclusion());
            if exit == Exit::CouldNotTell {
                output::note("error: there are no users and no items, so nothing was checked");
            }
            return Ok(exit);
        }
        Command::Actions { source, output } => {
            output.show(&output::run(&ListActions(source.open()?.snapshot))?, actions_text)?;
        }
        Command::Matrix(args) => matrix::run(&args)?,
        Command::Visible { source, person, limit, output } => {
            let (world, user) = person.enter(source.open_for_action()?)?;
            let (viewer, view) = (world.kb().user(user).id.clone(), world.view(user));
            let request = ListVisible { viewer, view, limit: limit.most() };
            output.show(&output::run(&request)?, visible_text)?;
        }
        Command::Readers { source, item, limit, output } => {
            let world = source.open_for_item(&item, true)?;
            if let Some(folder) = world.kb().find_folder(&item) {
                let request = ListFolderReaders { world, folder, limit: limit.most() };
                output.show(&output::run(&request)?, folder_text)?;
                return Ok(Exit::Clean);
            }
            let item = find_item(&world, &item)?;
            let request = ListReaders { world, item, with_others: false, page: 0..limit.most() };
            output.show(&output::run(&request)?, readers_text)?;
        }
        Command::Explain { source, person, item, output } => {
            let world = source.open_for_item(&item, true)?;
            let item = find_item(&world, &item)?;
            let (world, user) = person.enter(world)?;
            output.show(&output::run(&Explain { world, user, item })?, why_text)?;
        }
    }
    Ok(Exit::Clean)
}

fn check_text(check: &Checked, out: &mut Lines) -> io::Result<()> {
    for problem in &check.problems {
        out.line(format_args!("{}: {problem}", problem.severity.name()))?;
    }
    let told: FxHashSet<_> =
        check.problems.iter().map(|it| (it.origin.place(), &it.message)).collect();
    for gap in &check.gaps {
        gap_text(gap, told.contains(&(gap.origin.place(), &gap.message)), out)?;
    }
    for assumption in &check.assumptions {
        out.line(format_args!("assumed: {}", assumption.origin.warning(&assumption.message)))?;
    }
    let open = check.gaps.iter().filter(|gap| gap.fails_check()).count();
    let declared = check.gaps.iter().filter(|gap| gap.is_open()).count() - open;
    let gaps = match (open, declared) {
        _ if check.gaps.is_empty() => String::new(),
        (_, 0) => format!(", {}", count(open, "open gap")),
        (0, _) => format!(", {}", count(declared, "declared gap")),
        _ => format!(", {} and {}", count(open, "open gap"), count(declared, "declared one")),
    };
    out.line(format_args!(
        "{}, {}: {}, {}{gaps}",
        count(check.users, "user"),
        count(check.items, "item"),
        count(check.count(Severity::Error), "error"),
        count(check.count(Severity::Warning), "warning"),
    ))
}

/// A gap that an error above has told in full takes one line.
fn gap_text(gap: &Gap, is_told: bool, out: &mut Lines) -> io::Result<()> {
    let state = match (&gap.accepted, gap.kind) {
        (Some(why), _) => format!(" (accepted: {why})"),
        (None, GapKind::Declared) => " (declared)".into(),
        (None, _) => String::new(),
    };
    let touches = gap.touches.describe();
    if is_told {
        return out.line(format_args!(
            "{}{state}: {}, as above; it touches {touches}",
            gap.id, gap.origin
        ));
    }
    out.line(format_args!("{}{state}: {gap}", gap.id))?;
    out.line(format_args!("  it touches {touches}"))?;
    out.line(format_args!("  to close it: {}", gap.remedy))
}

fn actions_text(list: &ActionList, out: &mut Lines) -> io::Result<()> {
    out.line(format_args!(
        "{} policy with {}",
        list.language,
        count(list.actions.len(), "action")
    ))?;
    out.table(list.actions.iter().map(|action| {
        let mark = if list.chosen.contains(&action.name) { "(in the matrix)" } else { "" };
        [String::new(), action.name.to_string(), action.types.join(", "), mark.into()]
    }))?;
    list.context.iter().take(1).try_for_each(|_| out.line("Its conditions read"))?;
    out.table(
        list.context.iter().map(|it| ["", &it.name, it.type_name.as_deref().unwrap_or_default()]),
    )
}

fn visible_text(visible: &Visible, out: &mut Lines) -> io::Result<()> {
    out.line(format_args!("{} sees {}", visible.viewer, count(visible.total, "item")))?;
    let rows = visible.items.iter().zip(&visible.titles);
    out.table(rows.map(|(id, title)| ["", id.as_str(), if title == id { "" } else { title }]))?;
    rest(out, visible.total - visible.items.len())
}

fn readers_text(readers: &Readers, out: &mut Lines) -> io::Result<()> {
    out.line(format_args!("{} has {}", readers.item, count(readers.total, "reader")))?;
    out.table(
        readers.users.iter().zip(&readers.ways_in).map(|(id, way_in)| ["", id.as_str(), way_in]),
    )?;
    rest(out, readers.total - readers.users.len())?;
    if readers.link_only > 0 {
        out.line(format_args!(
            "{} can open it by link only",
            count(readers.link_only, "more user")
        ))?;
    }
    if readers.unknown > 0 {
        out.line(format_args!("it is unresolved for {}", count(readers.unknown, "user")))?;
    }
    Ok(())
}

fn folder_text(readers: &FolderReaders, out: &mut Lines) -> io::Result<()> {
    let (items, people) = (count(readers.total_items, "item"), count(readers.total, "reader"));
    out.line(format_args!("{} holds {items}, with {people}", readers.item))?;
    let rows = readers.users.iter().zip(&readers.items_seen).zip(&readers.ways_in);
    out.table(rows.map(|((id, &seen), way_in)| {
        [String::new(), id.to_string(), count(seen, "item"), way_in.clone()]
    }))?;
    rest(out, readers.total - readers.users.len())?;
    let others = [
        (readers.link_only, "can open some by link only"),
        (readers.unknown, "may see some: it is unresolved"),
    ];
    let mut others = others.into_iter().filter(|it| it.0 > 0);
    others.try_for_each(|(users, what)| {
        out.line(format_args!("{} {what}", count(users, "more user")))
    })
}

fn why_text(why: &Why, out: &mut Lines) -> io::Result<()> {
    let reason = why.reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    out.line(format_args!("{} for {}: {}{reason}", why.item, why.user, why.outcome.label()))?;
    for cause in &why.because {
        let effect = match cause.effect {
            Effect::Blocks => "blocks",
            Effect::Unknown => "unknown",
            Effect::Allows if why.reason.is_some() => "would allow",
            Effect::Allows => "allows",
        };
        let place =
            if cause.origin.is_known() { format!(" ({})", cause.origin) } else { String::new() };
        out.line(format_args!("  {effect:11}  {}{place}", cause.text))?;
        if cause.path.len() > 1 {
            let steps: Vec<_> = cause.path.iter().map(|step| step.label.as_str()).collect();
            out.line(format_args!("  {:11}  path: {}", "", steps.join(" > ")))?;
        }
        for step in &cause.through {
            let place = step.origin.is_known().then(|| format!(" ({})", step.origin));
            out.line(format_args!(
                "  {:11}  through: {}{}",
                "",
                step.label,
                place.unwrap_or_default()
            ))?;
        }
        if let Some(remedy) = &cause.remedy {
            out.line(format_args!("  {:11}  to change it: {remedy}", ""))?;
        }
    }
    Ok(())
}

fn rest(out: &mut Lines, unlisted: usize) -> io::Result<()> {
    if unlisted == 0 { Ok(()) } else { out.line(format_args!("  and {unlisted} more")) }
}
