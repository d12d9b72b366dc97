//! A review as something to hand over: HTML, Markdown, SARIF and a CSV for each owner.

mod aliases;
mod html;
mod markdown;
mod owners;
mod probe_run;
mod sarif;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use markdown::{diff_markdown, review_markdown};
pub use owners::write_for_owners;
pub use sarif::sarif;

use super::Refusal;
use super::findings::{Review, Setup};
use crate::lab::{Pipeline, probe};
use crate::matrix::Picture;
use crate::model::{Name, Problem, time};
use crate::sources::{File, Files, ReadError};
use crate::support::hash;
use crate::support::{Progress, atomic, versioned};
use crate::view::World;
use aliases::Aliases;
use probe_run::ProbeRun;

/// How many results a probe's question asks for.
const PROBE_DEPTH: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    /// Quotes the start of each listed item.
    pub with_text: bool,
    /// Replaces every user's name, id and address with a number.
    pub anonymise: bool,
    /// How many what-if edits stand between the files and what is reported.
    pub edits: usize,
    /// Results that `probe --format json` saved, such as those of the live assistant.
    pub probe_results: Vec<PathBuf>,
}

/// Everything that the exports show, worked out once.
pub struct Report {
    world: World,
    pub review: Review,
    setup: Setup,
    picture: Picture,
    /// The saved runs, and last that of the safe pipeline.
    probes: Vec<ProbeRun>,
    inputs: Vec<Input>,
    options: Options,
    aliases: Aliases,
}

/// A file that the review rests on.
struct Input {
    name: Name,
    size: indicatif::DecimalBytes,
    /// The nearest that an export comes to stating its date.
    modified: Option<jiff::civil::Date>,
    sha256: String,
}

impl Report {
    /// `files` are those that the snapshot was read from.
    pub fn new(
        world: World,
        files: Option<&Files>,
        setup: Setup,
        options: Options,
        progress: &Progress,
    ) -> Result<Self, ReadError> {
        let saved =
            options.probe_results.iter().map(|path| versioned::read(path).map_err(Problem::from));
        let mut probes = saved.collect::<Result<Vec<_>, _>>()?;
        let review = setup.run(&world, progress)?;
        let picture = Picture::new(&world, progress)?;
        let plan = probe::Plan::written(&world, PROBE_DEPTH);
        let own = plan.run(&mut Pipeline::safe(&world), probe::Trace::Off, progress)?;
        probes.push(ProbeRun::of(&own)?);
        let steering =
            [&setup.sensitivity, &setup.decisions, &setup.baseline].into_iter().flatten();
        let steering = steering
            .chain(&options.probe_results)
            .map(|path| Files::at(path))
            .collect::<Result<Vec<_>, _>>()?;
        let mut inputs = Vec::new();
        for file in files.into_iter().chain(&steering).flat_map(Files::all) {
            progress.begin("Hashing the input", 0)?;
            inputs.push(Input::of(file)?);
        }
        let hidden = if options.anonymise { &world.snapshot.kb().users[..] } else { &[] };
        let aliases = Aliases::of(hidden);
        Ok(Self { world, review, setup, picture, probes, inputs, options, aliases })
    }

    pub fn save(&self, path: &Path, form: Form) -> io::Result<()> {
        let content = match form {
            Form::Html => self.html()?.into_bytes(),
            Form::Png => self.picture.png()?,
            Form::Svg => self.svg()?.into_bytes(),
        };
        atomic::write_file(path, |out: &mut dyn Write| out.write_all(&content))
    }

    fn svg(&self) -> io::Result<String> {
        // A folded row is labelled `7 +12`, after its first user.
        let row = |label: &str| {
            let (user, others) = label.split_at(label.rfind(" +").unwrap_or(label.len()));
            self.aliases.of_user(user) + &self.aliases.apply(others)
        };
        self.picture.svg([&row, &|label| self.aliases.apply(label)])
    }
}

#[derive(Clone, Copy)]
pub enum Form {
    Html,
    Png,
    Svg,
}

impl Form {
    pub fn of(path: &Path) -> Result<Self, Refusal> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "html" | "htm" => Ok(Self::Html),
            "png" => Ok(Self::Png),
            "svg" => Ok(Self::Svg),
            _ => Err(Refusal::UnknownForm(path.into())),
        }
    }
}

impl Input {
    fn of(file: &File) -> Result<Self, Problem> {
        let digest = file.stream(|reader| hash::of_stream(reader))?;
        let digest = digest.map_err(|error: io::Error| file.unreadable(&error))?;
        let modified = file.path().and_then(|path| path.metadata().ok()?.modified().ok());
        Ok(Self {
            name: file.name.as_ref().into(),
            size: indicatif::DecimalBytes(file.size()),
            modified: modified.and_then(|time| time.try_into().ok()).map(time::date_of),
            sha256: digest,
        })
    }
}
