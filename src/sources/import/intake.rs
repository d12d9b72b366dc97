//! What a reader works with: its files, the user's choices, and somewhere to report.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::fields::{FieldJudge, KnownFields};
use super::{Batch, Bearing, ClaimedFile, FileKind};
use crate::model::import::{Form, ImportReport, Question, Skipped};
use crate::model::{Flaw, Gap, GapKind, Origin, Problem};
use crate::sources::account::why_harmless;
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
    /// What the readers before this one made, which it may look into and add to.
    pub earlier: Vec<Batch>,
    pub problems: Vec<Problem>,
    pub gaps: Vec<Gap>,
    choices: Choices,
    fields: KnownFields,
    /// The names of the kinds of file that this reader has asked for.
    asked_for: Mutex<FxHashSet<&'static str>>,
    report: ImportReport,
}

impl<'a> Intake<'a> {
    /// The claimed files of one kind.
    pub fn files_of(&self, kind: FileKind) -> Vec<&'a File> {
        self.asked_for.lock().unwrap_or_else(PoisonError::into_inner).insert(kind.name);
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

    /// Opens a question again because its answer did not work. `why` reads after its key.
    pub fn reject(&mut self, key: &str, why: &str) {
        for question in self.report.questions.iter_mut().filter(|question| question.key == key) {
            (question.answer, question.default) = (None, None);
        }
        self.problems.push(Origin::default().error(format!("{key} {why}")));
    }

    /// Leaves out a file, which is a gap if it looks like data. `why` reads after its name.
    pub fn skip(&mut self, file: &File, why: impl Into<String>) {
        let why = why.into();
        if !self.is_excused(file) && why_harmless(file).is_none() {
            let harmless = self.choices.remedy(&file.name, None);
            let remedy =
                format!("Save it in a form that Sightline reads, or move it away. {harmless}");
            let message = format!("this looks like data, and was not read: {why}");
            self.gaps.push(Gap::new(&file.origin(), "unread", message, remedy));
        }
        self.pass_over(file, why);
    }

    /// Leaves out a file that changes no cell and hides no item, for the reason `why`.
    pub fn pass_over(&mut self, file: &File, why: impl Into<String>) {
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
        let holds_content = self.claims.iter().any(|claim| {
            claim.kind.bearing == Bearing::Content
                && Some(&claim.file.name) == problem.origin.file.as_ref()
        });
        let kind = if holds_content { GapKind::Missing } else { GapKind::UnreadAccessFile };
        self.gaps.push(Gap::of_error(&problem).of_kind(kind));
        self.problems.push(problem);
    }

    /// Warns of something that could change a cell or hide an item, and makes a gap of it. The
    /// message is "cause; remedy", and `subject` tells it from the file's other gaps.
    pub fn warn_of_gap(&mut self, subject: &str, problem: Problem) {
        let (cause, remedy) =
            problem.message.rsplit_once("; ").unwrap_or((&problem.message, "export it again"));
        let (first, rest) = remedy.split_at(remedy.ceil_char_boundary(1));
        let remedy = format!("{}{rest}.", first.to_uppercase());
        self.gaps.push(Gap::new(&problem.origin, subject, cause, remedy));
        self.problems.push(problem);
    }

    /// Knows this reader's fields, and those that the user has called harmless.
    pub fn field_judge(&self) -> FieldJudge {
        let answers = self.report.mapping.choices.iter();
        let excused = answers.filter(|(_, answer)| *answer == Choices::HARMLESS);
        FieldJudge::new(self.fields, excused.filter_map(|(key, _)| key.strip_prefix("*#")))
    }

    /// What the mapping says about files, sheets and columns.
    pub fn table_choices(&self) -> Choices {
        self.choices.clone()
    }

    /// Whether the user has called the file, or a folder above it, harmless.
    pub(super) fn is_excused(&self, file: &File) -> bool {
        let folders = file.name.match_indices('/').map(|(at, _)| &file.name[..=at]);
        let mut places = folders.chain([&*file.name]);
        places.any(|place| self.choices.of_file(place) == Some(Choices::HARMLESS))
    }

    pub fn new(
        files: &'a Files,
        server: Option<&'a str>,
        report: ImportReport,
        progress: &'a Progress,
    ) -> Self {
        let (claims, problems, gaps, fields, asked_for) = Default::default();
        let choices = Choices::of_mapping(&report.mapping.choices);
        Self {
            files,
            earlier: Vec::new(),
            choices,
            claims,
            server,
            progress,
            problems,
            gaps,
            fields,
            asked_for,
            report,
        }
    }

    /// Hands the intake to the next reader.
    pub fn begin(&mut self, claims: Vec<ClaimedFile<'a>>, fields: KnownFields) {
        (self.claims, self.fields, self.asked_for) = (claims, fields, Mutex::default());
    }

    /// Accounts for each claimed file: it was read into the first batch, or else it is skipped.
    pub(super) fn end(&mut self, batches: &mut [Batch]) {
        let asked_for = std::mem::take(&mut self.asked_for);
        let asked_for = asked_for.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (claims, forgotten): (Vec<_>, Vec<_>) = std::mem::take(&mut self.claims)
            .into_iter()
            .partition(|claim| asked_for.contains(claim.kind.name));
        for ClaimedFile { file, kind } in forgotten {
            self.skip(file, format!("nothing else in the export gives this {} a use", kind.name));
        }
        let skipped: FxHashSet<_> =
            self.report.skipped.iter().map(|skipped| &*skipped.file).collect();
        if let Some(first) = batches.first_mut() {
            for claim in claims.iter().filter(|claim| !skipped.contains(&*claim.file.name)) {
                *first.recognised.entry(claim.kind.name).or_default() += 1;
            }
        }
        let nearest_top = claims.iter().min_by_key(|claim| claim.file.name.matches('/').count());
        for batch in batches.iter_mut().filter(|batch| !batch.origin.is_known()) {
            batch.origin =
                nearest_top.map_or_else(|| Origin::whole(&*batch.title), |it| it.file.origin());
        }
    }

    pub fn finish(mut self) -> (ImportReport, Vec<Problem>, Vec<Gap>) {
        for Question { key, prompt, .. } in self.report.open_questions() {
            let remedy = format!("Answer it with `--set {key}=...`, or in the mapping.");
            let gap =
                Gap::new(&Origin::default(), key, format!("a choice is open: {prompt}"), remedy);
            self.gaps.push(Gap { origin: Origin::whole(self.files.name()), ..gap });
        }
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
        (self.report, self.problems, self.gaps)
    }
}
