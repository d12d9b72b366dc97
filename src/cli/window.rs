//! `sightline [KB]`: opens the window.

use std::path::PathBuf;

use super::Exit;
use super::input::{About, Clock, IndexFolder};
use super::meaning::MeaningArgs;
use super::output::Format;

#[derive(clap::Args)]
pub struct Args {
    /// What to open: a folder or file that Sightline reads, or demo:NAME [default: demo:kestrel]
    #[arg(value_name = "KB")]
    kb: Option<PathBuf>,
    /// Start as this user
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    about: About,
    #[command(flatten)]
    index: IndexFolder,
    /// Start with this item selected
    #[arg(long, value_name = "ID")]
    item: Option<String>,
    /// Start with this in the search box, or in Ask or Query if that is the --pane
    #[arg(long, value_name = "TEXT")]
    query: Option<String>,
    /// Start with this fault on; `sightline faults` lists them
    #[arg(long, value_name = "NAME")]
    fault: Option<crate::lab::Fault>,
    /// Start on this screen
    #[cfg(feature = "gui")]
    #[arg(long, value_enum, conflicts_with = "pane")]
    screen: Option<crate::ui::Screen>,
    /// Start on the screen that holds this pane, with the pane in front
    #[cfg(feature = "gui")]
    #[arg(long, value_enum)]
    pane: Option<crate::ui::Pane>,
    /// Light or dark [default: as last time]
    #[arg(long, value_enum)]
    theme: Option<Theme>,
    /// The window's size
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size)]
    size: Option<[f32; 2]>,
    /// Wait for the work to finish, save the window as a PNG and quit
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// Accepted everywhere; the window prints nothing
    #[arg(long, value_enum, hide = true)]
    format: Option<Format>,
    #[command(flatten)]
    meaning: MeaningArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Theme {
    Light,
    Dark,
}

#[cfg(feature = "gui")]
pub fn run(args: Args) -> anyhow::Result<Exit> {
    use crate::model::rulebook::Focus;
    use crate::ui::{Launch, launch};
    use crate::workspace::{Inputs, Location};

    let location = args.kb.map_or_else(Location::first_demo, Location::from);
    if location.path().is_some_and(|path| !path.exists()) {
        anyhow::bail!(
            "{location} is neither a command nor a file or folder; see `sightline --help`"
        );
    }
    if let Some(screenshot) = &args.screenshot {
        Inputs::default().and(location.path()).guard(screenshot)?;
    }
    launch(&Launch {
        focus: Focus { object: args.item.as_deref().map(Into::into), ..args.about.focus() },
        user: args.user,
        at: args.clock.at,
        item: args.item,
        query: args.query,
        fault: args.fault,
        screen: args.screen,
        pane: args.pane,
        dark: args.theme.map(|theme| theme == Theme::Dark),
        size: args.size,
        index_dir: args.index.index_dir,
        screenshot: args.screenshot,
        mode: args.meaning.mode,
        encoder: args.meaning.choice(),
        ..Launch::of(location)
    })?;
    Ok(Exit::Clean)
}

#[cfg(not(feature = "gui"))]
pub fn run(_: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this build has no window; give a command, or see `sightline --help`")
}

fn parse_size(text: &str) -> anyhow::Result<[f32; 2]> {
    let side = |text: &str| {
        text.parse::<u16>().ok().filter(|side| (400..=4096).contains(side)).map(f32::from)
    };
    let size = text.split_once('x').and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| anyhow::anyhow!("write it as 1280x720, with sides from 400 to 4096"))
}
