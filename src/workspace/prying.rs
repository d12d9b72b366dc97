//! Requests for the sheet of what one person could find.

use std::path::PathBuf;
use std::sync::Arc;

use super::perspective::FindViewer;
use super::review::RunReview;
use super::{Error, Request};
use crate::review::Refusal;
use crate::review::by_meaning::ByMeaning;
use crate::review::prying::PryingSheet;
use crate::support::{Progress, atomic};
use crate::view::search::Retrieval;

#[derive(Clone, PartialEq)]
pub struct Pry {
    pub review: RunReview,
    /// A user, or a made-up person.
    pub typed: String,
    /// One a line.
    pub questions: String,
    pub retrieval: Retrieval,
    pub k: usize,
    /// Where to write the sheet as CSV too.
    pub out: Option<PathBuf>,
}

impl Request for Pry {
    type Output = Arc<PryingSheet>;

    fn run(&self, progress: &Progress) -> Result<Arc<PryingSheet>, Error> {
        let lines = self.questions.split(['\n', '\r']).map(str::trim);
        let questions: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        if questions.is_empty() {
            return Err(Refusal::NoQuestions.into());
        }
        self.out.iter().try_for_each(|path| self.review.inputs().guard(path))?;
        let (world, criteria) = self.review.prepare(progress)?;
        let (world, user) = FindViewer { world, typed: self.typed.clone() }.run(progress)?;
        let (classes, search) = (criteria.classify(&world, progress)?, (&self.retrieval, self.k));
        let by_meaning = self.retrieval.encoder().cloned().map(ByMeaning::new);
        let rewordings =
            by_meaning.map(|it| it.rewordings(&world, &classes, progress)).transpose()?;
        let known = (&classes, &rewordings.unwrap_or_default());
        let sheet = PryingSheet::new((&world, user), &questions, search, known, progress)?;
        if let Some(path) = &self.out {
            atomic::write_file(path, |out| sheet.write_csv(out))?;
        }
        Ok(sheet.into())
    }
}
