//! What a reader works with: its files, the user's choices, and somewhere to report.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Batch, ClaimedFile, FileKind};
use crate::model::import::{Form, ImportReport, Question, Skipped};
use crate::model::{Flaw, Gap, Origin, Problem};
use crate::sources::table::Choices;
use crate::sources::{File, Files};
use crate::support::text::some_of;
use crate::support::{Cancelled, Progress, near_miss};

pub struct Intake<'a> {
    /// Everything that was opened, whoever reads it.
    pub files: &'a Files,
    /// The files that this reader recognised, by name.
    pub claims: Vec<ClaimedFile<'a>>,
    /// `None` unless the user named a server to import from.
    pub server: Option<&'a str>,
    pub progress: &'a Progress,
    pub problems: Vec<Problem>,
    pub gaps: Vec<Gap>,
    report: ImportReport,
}

impl<'a> Intake<'a> {
    /// The claimed files of one kind.
    pub fn files_of(&self, kind: FileKind) -> Vec<&'a File> {
        self.claims.iter().filter(|claim| claim.kind == kind).map(|claim| claim.file).collect()
    }

    /// Reads each file of a kind. One that fails is reported, and is the flaw of what they list.
    pub fn each_file(
        &mut self,
        kind: FileKind,
        mut read: impl FnMut(&'a File) -> Result<(), Problem>,
    ) -> Result<Flaw, Cancelled> {
        let (files, mut flaw) = (self.files_of(kind), None);
        self.progress.begin(format!("Reading each {}", kind.name), files.len())?;
        for file in files {
            if let Err(problem) = read(file) {
                flaw = Some(Arc::new(problem.clone()));
                self.fail(problem);
            }
            self.progress.advance(1)?;
        }
        Ok(flaw)
    }

    /// The user's answer, else the question's default. On `None` the reader carries on, with
    /// whatever rests on the answer unknown, and asks the rest of its questions if it can.
    pub fn ask(&mut self, mut question: Question) -> Option<String> {
        if let Some(asked) = self.report.questions.iter().find(|asked| asked.key == question.key) {
            return asked.in_effect().map(Into::into);
        }
        question.answer = self.report.mapping.choices.get(&question.key).cloned();
        let offered: Vec<_> =
            question.suggestions.iter().map(|offer| offer.value.as_str()).collect();
        let key = &question.key;
        match &question.answer {
            Some(answer) if question.form == Form::OneOf && !offered.contains(&answer.as_str()) => {
                let message =
                    format!("{key} cannot be {answer:?}; choose from {}", some_of(&offered, 12));
                self.problems.push(Origin::default().error(message));
                (question.answer, question.default) = (None, None);
            }
            None if question.default.is_none() => {
                self.problems.push(Origin::default().warning(format!(
                    "a choice is open: {} Answer it under Import, or with `sightline import --set {key}=...`",
                    question.prompt
                )));
            }
            _ => {}
        }
        let answer = question.in_effect().map(Into::into);
        self.report.questions.push(question);
        answer
    }

    /// What the mapping says about files, sheets and columns.
    pub fn table_choices(&self) -> Choices {
        Choices::of_mapping(&self.report.mapping.choices)
    }

    /// Opens a question again because its answer did not work. `why` reads after its key.
    pub fn reject(&mut self, key: &str, why: &str) {
        for question in self.report.questions.iter_mut().filter(|question| question.key == key) {
            (question.answer, question.default) = (None, None);
        }
        self.problems.push(Origin::default().error(format!("{key} {why}")));
    }

    /// Leaves out a file that is of no use. `why` reads after its name: "it holds no messages".
    pub fn skip(&mut self, file: &File, why: impl Into<String>) {
        self.report.skipped.push(Skipped {
            file: (*file.name).into(),
            why: why.into(),
            failed: false,
        });
    }

    /// Reports a file that cannot be read. The rest still load.
    pub fn fail(&mut self, problem: Problem) {
        let line = problem.origin.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        self.report.skipped.push(Skipped {
            file: problem.origin.file.as_deref().unwrap_or_default().into(),
            why: format!("{line}{}", problem.message),
            failed: true,
        });
        self.problems.push(problem);
    }

    pub fn new(
        files: &'a Files,
        server: Option<&'a str>,
        report: ImportReport,
        progress: &'a Progress,
    ) -> Self {
        Self {
            files,
            claims: Vec::new(),
            server,
            progress,
            problems: Vec::new(),
            gaps: Vec::new(),
            report,
        }
    }

    /// Counts the claimed files that were not skipped as read into `batch`.
    pub(super) fn credit(&self, batch: &mut Batch) {
        let skipped: FxHashSet<_> =
            self.report.skipped.iter().map(|skipped| &*skipped.file).collect();
        for claim in self.claims.iter().filter(|claim| !skipped.contains(&*claim.file.name)) {
            *batch.recognised.entry(claim.kind.name).or_default() += 1;
        }
    }

    pub fn finish(mut self) -> (ImportReport, Vec<Problem>) {
        let asked = || self.report.questions.iter().map(|question| question.key.as_str());
        for key in
            self.report.mapping.choices.keys().filter(|&key| asked().all(|asked| asked != key))
        {
            // A mapping may serve other exports too, so only a likely slip is worth a warning.
            if let Some(meant) = near_miss::closest(key, asked()) {
                let message =
                    format!("nothing asks for the choice {key:?}; did you mean {meant:?}?");
                self.problems.push(Origin::default().warning(message));
            }
        }
        self.report.skipped.sort_by(|a, b| (!a.failed, &a.file).cmp(&(!b.failed, &b.file)));
        (self.report, self.problems)
    }
}
