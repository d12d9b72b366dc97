//! Everything that the exports show, worked out once.

use std::path::PathBuf;
use std::sync::Arc;

use super::aliases::Aliases;
use super::inputs::{self, Input};
use super::probe_run::ProbeRun;
use crate::lab::{Abilities, Pipeline, probe};
use crate::model::Name;
use crate::review::exposure::{Column, Exposure, OpenCounts};
use crate::review::findings::{Criteria, Review, Setup};
use crate::review::fixes::Fixes;
use crate::review::sensitivity::Classes;
use crate::sources::{Files, ReadError};
use crate::support::Progress;
use crate::view::World;

/// How many results a probe's question asks for.
const PROBE_DEPTH: usize = 3;
const MOST_SOURCES: usize = 30;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options {
    /// Quotes the start of each listed item.
    pub with_text: bool,
    /// Replaces every person's name, id and address with a number.
    pub anonymise: bool,
    /// How many what-if edits stand between the files and what is reported.
    pub edits: usize,
    /// Results that `probe --format json` saved, such as those of the live assistant.
    pub probe_results: Vec<PathBuf>,
}

pub struct Report {
    pub review: Review,
    pub(super) world: World,
    pub(super) classes: Arc<Classes>,
    pub(super) exposure: Exposure,
    pub(super) fixes: Fixes,
    /// The most exposed first.
    pub(super) sources: Vec<SourceCoverage>,
    pub(super) setup: Setup,
    /// The runs that `options` names.
    pub(super) saved_runs: Vec<ProbeRun>,
    /// The knowledge base's probes against the safe pipeline.
    pub(super) own_run: ProbeRun,
    pub(super) inputs: Vec<Input>,
    /// Each file that was not read, and why.
    pub(super) unread: Vec<(Name, String)>,
    pub(super) options: Options,
    pub(super) aliases: Aliases,
}

pub struct SourceCoverage {
    pub name: Name,
    pub tally: OpenCounts,
}

impl Report {
    /// `files` are those that the snapshot was read from, and `criteria` is what `setup` holds.
    pub fn new(
        world: &World,
        files: Option<&Files>,
        (setup, criteria): (Setup, Criteria),
        (options, saved_runs): (Options, Vec<ProbeRun>),
        progress: &Progress,
    ) -> Result<Self, ReadError> {
        let (kb, survey) = (world.kb(), criteria.survey(world, progress)?);
        let (review, exposure) = (Review::new(&survey, &criteria)?, Exposure::new(&survey));
        let fixes = Fixes::new(&survey, &criteria, Fixes::USUAL)?;
        let plan = probe::Plan::written(world, PROBE_DEPTH).within(Abilities::BUILT_IN);
        let own_run =
            ProbeRun::of(&plan.run(&mut Pipeline::safe(world), probe::Trace::Off, progress)?)?;

        progress.begin("Hashing the input", 0)?;
        let (mut inputs, unread) =
            files.map(|it| inputs::sort(world, it)).transpose()?.unwrap_or_default();
        for path in setup.files().chain(&options.probe_results) {
            inputs.extend(
                Files::at(path)?.all().iter().map(Input::of).collect::<Result<Vec<_>, _>>()?,
            );
        }
        let rows =
            exposure.rows(&exposure.sources, Column::Risk, MOST_SOURCES, |_| false).into_iter();
        let sources =
            rows.map(|it| SourceCoverage { name: it.title.clone(), tally: it.tally }).collect();
        let signers = criteria.decisions.decisions.iter().map(|it| it.by.as_str());
        let aliases = if options.anonymise { Aliases::of(kb, signers) } else { Aliases::default() };
        let (world, classes) = (world.clone(), survey.classes.clone());
        Ok(Self {
            review,
            world,
            classes,
            exposure,
            fixes,
            sources,
            setup,
            saved_runs,
            own_run,
            inputs,
            unread,
            options,
            aliases,
        })
    }
}
