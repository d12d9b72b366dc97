//! Requests that bring data in.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::gaps::decided_beside;
use super::{Error, Inputs, Location, Request};
use crate::demo::Demo;
use crate::model::import::{ImportRefusal, ImportReport, Mapping};
use crate::model::{Gap, GapKind, Records};
use crate::sources::import::{Options, mapping};
use crate::sources::native::{self, IfExists, starter};
use crate::sources::{self, Files};
use crate::support::Progress;
use crate::view::{Snapshot, World};

/// Reads exports and joins them. It writes nothing.
#[derive(Clone, Default, PartialEq)]
pub struct Import {
    pub locations: Vec<Location>,
    /// It may hold a password, so it is never stored or shown.
    pub server: Option<String>,
    pub mapping_file: Option<PathBuf>,
    /// Laid over the choices of any mapping file.
    pub mapping: Mapping,
    pub today: Option<Timestamp>,
    /// Raised to read the same sources again.
    pub attempt: u32,
}

#[derive(Clone)]
pub struct Imported {
    pub snapshot: Snapshot,
    pub report: Arc<ImportReport>,
    /// Why it cannot be written as it stands.
    pub refusal: Option<ImportRefusal>,
    sources: Vec<PathBuf>,
}

/// Writes an import as a native folder.
#[derive(Clone, PartialEq)]
pub struct WriteImport {
    pub imported: Imported,
    pub folder: PathBuf,
    pub if_exists: IfExists,
}

/// Adds an import's choices to a mapping file.
#[derive(Clone, PartialEq)]
pub struct SaveMapping {
    pub imported: Imported,
    pub file: PathBuf,
}

/// Writes a small knowledge base to a folder that is new or empty.
#[derive(Clone, PartialEq)]
pub struct Init {
    pub folder: PathBuf,
    /// A demo to copy in its place.
    pub from: Option<&'static Demo>,
}

impl Import {
    /// Adds a path, a demo or the address of a server.
    pub fn add(&mut self, source: PathBuf) -> Result<(), ImportRefusal> {
        let is_server =
            |text: &&str| text.starts_with("postgres://") || text.starts_with("postgresql://");
        match source.to_str().filter(is_server) {
            Some(_) if self.server.is_some() => return Err(ImportRefusal::TwoServers),
            Some(address) => self.server = Some(address.into()),
            None => {
                let location = Location::from(source);
                self.locations.retain(|known| *known != location);
                self.locations.push(location);
            }
        }
        Ok(())
    }

    /// A demo's path is its name, which no file has.
    fn paths(&self) -> Vec<PathBuf> {
        let path = |it: &Location| it.path().map_or_else(|| it.to_string().into(), PathBuf::from);
        self.locations.iter().map(path).collect()
    }
}

impl Request for Import {
    type Output = Imported;

    fn run(&self, progress: &Progress) -> Result<Imported, Error> {
        let saved = self.mapping_file.as_deref().map(mapping::load).transpose()?;
        let mut options =
            Options { mapping: saved.unwrap_or_default(), server: self.server.clone() };
        options.mapping.overlay(self.mapping.clone());
        let files = match &self.locations[..] {
            [location] => location.files()?,
            _ => Files::at_all(&self.paths())?,
        };
        let mut records = sources::read_to_import(&files, &options, progress)?;
        records.read_from = self.paths();
        records.today = self.today.or(records.today);
        Ok(Imported::new(Snapshot::new(records, progress)?, self))
    }
}

impl Imported {
    /// `snapshot` is what `request` gives.
    pub fn new(snapshot: Snapshot, request: &Import) -> Self {
        let report = snapshot.kb().import.clone().unwrap_or_default();
        let is_known =
            |account: &str| account.contains(':') && snapshot.kb().find_user(account).is_ok();
        let open: Vec<_> = report.open_questions().map(|question| question.key.clone()).collect();
        let refusal = match request.mapping.accounts.keys().find(|account| !is_known(account)) {
            Some(account) => Some(ImportRefusal::UnknownAccount(account.clone())),
            None if !open.is_empty() => Some(ImportRefusal::OpenChoices(open)),
            None => (report.people == 0 && report.items == 0).then_some(ImportRefusal::Empty),
        };
        Self { snapshot, report, refusal, sources: request.paths() }
    }

    /// Among the exports, where it applies whenever they are opened, if they are one folder.
    pub fn usual_mapping_file(&self) -> PathBuf {
        match &self.sources[..] {
            [folder]
                if folder.extension().is_none()
                    && !folder.to_string_lossy().starts_with("demo:") =>
            {
                folder.join(mapping::FILE_NAME)
            }
            _ => mapping::FILE_NAME.into(),
        }
    }
}

impl PartialEq for Imported {
    fn eq(&self, other: &Self) -> bool {
        self.snapshot == other.snapshot
    }
}

impl Request for WriteImport {
    type Output = ();

    fn run(&self, progress: &Progress) -> Result<(), Error> {
        let Imported { snapshot, refusal, sources, .. } = &self.imported;
        let folder = self.folder.canonicalize().ok();
        let is_within = |source: &&PathBuf| {
            source
                .canonicalize()
                .ok()
                .zip(folder.as_ref())
                .is_some_and(|(it, folder)| it.starts_with(folder))
        };
        let over_source = sources.iter().find(is_within).cloned().map(ImportRefusal::OverSource);
        if let Some(refusal) = refusal.clone().or(over_source) {
            return Err(refusal.into());
        }
        if self.if_exists == IfExists::Replace
            && self.folder.read_dir().is_ok_and(|mut it| it.next().is_some())
        {
            Inputs::of(snapshot).guard(&self.folder)?;
            self.refuse_unread_files()?;
        }
        // What the user declared is in the tables, and shows again by itself.
        let gaps = snapshot.policy().gaps().iter().filter(|gap| gap.kind != GapKind::Declared);
        let records = Records { gaps: gaps.cloned().collect(), ..Records::clone(snapshot.kb()) };
        Ok(native::write(&records, &self.folder, self.if_exists, progress)?)
    }
}

impl WriteImport {
    /// The gap may have been accepted for a source, or for the folder that is replaced.
    fn refuse_unread_files(&self) -> Result<(), ImportRefusal> {
        let world = World::at(self.imported.snapshot.clone(), None);
        let places = self.imported.sources.iter().chain([&self.folder]);
        let decided: Vec<_> = places.map(|kb| decided_beside(&world, Some(kb))).collect();
        let is_accepted = |gap: &Gap| {
            decided
                .iter()
                .flat_map(|it| it.snapshot.policy().gaps())
                .any(|it| it.id == gap.id && !it.is_open())
        };
        let mut gaps = world.snapshot.policy().gaps().iter();
        match gaps.find(|gap| gap.kind == GapKind::UnreadAccessFile && !is_accepted(gap)) {
            Some(gap) => Err(ImportRefusal::UnreadAccessFile(format!("{gap} ({})", gap.id))),
            None => Ok(()),
        }
    }
}

impl Request for SaveMapping {
    type Output = ();

    /// Open choices do not stop it, so that they can be answered a few at a time.
    fn run(&self, _: &Progress) -> Result<(), Error> {
        match &self.imported.refusal {
            Some(slip @ ImportRefusal::UnknownAccount(_)) => Err(slip.clone().into()),
            _ => Ok(mapping::save(&self.imported.report.mapping, &self.file)?),
        }
    }
}

impl Request for Init {
    type Output = starter::Starter;

    fn run(&self, progress: &Progress) -> Result<Self::Output, Error> {
        Ok(starter::write(&self.folder, self.from.map(Demo::files), progress)?)
    }
}
