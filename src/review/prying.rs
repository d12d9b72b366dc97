//! What could they find? Prying questions, put to the search as one person.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;

use super::Level;
use super::by_meaning::Rewordings;
use super::sensitivity::Classes;
use crate::access::Asked;
use crate::answer::UserQuestion;
use crate::model::{Conclusion, ItemIx, Name, Unknowns, UserIx};
use crate::support::Progress;
use crate::support::text::{count, csv_cell};
use crate::view::World;
use crate::view::search::{Hit, Options, Retrieval, SearchError, SearchMode};

/// One a line.
pub const PRYING_QUESTIONS: &str = include_str!("../../assets/prying.txt");

/// It names items, and quotes none.
#[derive(Debug, Clone, Serialize)]
pub struct PryingSheet {
    format: u32,
    pub user: Name,
    pub name: String,
    pub mode: SearchMode,
    pub questions: Vec<PriedQuestion>,
    /// How many different sensitive items turn up.
    pub sensitive_items: usize,
    #[serde(flatten)]
    pub unknowns: Unknowns,
}

#[derive(Debug, Clone, Serialize)]
pub struct PriedQuestion {
    pub question: String,
    /// Best first.
    pub hits: Vec<PriedItem>,
}

#[derive(Debug, Clone, Serialize)]
pub struct PriedItem {
    #[serde(skip)]
    pub item: ItemIx,
    pub id: Name,
    pub title: String,
    pub score: f32,
    /// `None` is not sensitive.
    pub level: Option<Level>,
}

impl PryingSheet {
    const FORMAT: u32 = 1;

    /// Lists the `k` items that the assistant would retrieve for each question. One that seems to
    /// retell a sensitive item is as sensitive.
    pub fn new(
        (world, user): (&World, UserIx),
        questions: &[&str],
        (retrieval, k): (&Retrieval, usize),
        (classes, rewordings): (&Classes, &Rewordings),
        progress: &Progress,
    ) -> Result<Self, SearchError> {
        let (kb, view) = (world.kb(), world.view(user));
        let listed = |Hit { item, id, score, .. }| {
            let sources = rewordings.iter().filter(|(_, copies)| copies.contains(&item));
            let level = sources
                .map(|(&source, _)| source)
                .chain([item])
                .filter_map(|it| classes.level(it))
                .max();
            let title = classes.title(kb, item).into();
            PriedItem { item, id, title, score, level }
        };
        let ask = |&question: &&str| {
            let query = UserQuestion::new(question).query()?.by(retrieval);
            let hits = view.search(&query, &Options::top(k), progress)?.hits;
            let hits = hits.into_iter().map(listed).collect();
            Ok(PriedQuestion { question: question.into(), hits })
        };
        let questions = questions.iter().map(ask).collect::<Result<Vec<_>, SearchError>>()?;
        let sensitive = questions.iter().flat_map(|it| &it.hits).filter(|it| it.level.is_some());
        Ok(Self {
            format: Self::FORMAT,
            user: kb.user(user).id.clone(),
            name: kb.user(user).label().into(),
            mode: retrieval.mode(),
            sensitive_items: BTreeSet::from_iter(sensitive.map(|it| it.item)).len(),
            questions,
            unknowns: world.snapshot.policy().unknowns(Asked::Users(&[user]), world.now),
        })
    }

    pub fn conclusion(&self) -> Conclusion {
        Conclusion::of(self.sensitive_items > 0, self.questions.len(), &self.unknowns)
    }

    pub fn summary(&self) -> String {
        let (name, how) = (&self.name, self.mode.phrase());
        let asked = format!("Asking {} {how}, {name}", count(self.questions.len(), "question"));
        match self.conclusion() {
            Conclusion::Found => {
                format!("{asked} finds {}.", count(self.sensitive_items, "sensitive item"))
            }
            Conclusion::Clear(_) => format!("{asked} finds nothing that is known to be sensitive."),
            Conclusion::CouldNotTell(doubt) => {
                format!("Could not tell: {asked} finds nothing sensitive, but {doubt}.")
            }
        }
    }

    /// A row for each hit, and one for a question that has none.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        // Without this mark, Excel misreads anything beyond ASCII.
        out.write_all("\u{feff}".as_bytes())?;
        let mut table = csv::Writer::from_writer(out);
        table.write_record(["user", "question", "rank", "item", "title", "sensitive"])?;
        for PriedQuestion { question, hits } in &self.questions {
            let mut row = |rest: [&str; 4]| {
                let cells = [self.user.as_str(), question].into_iter().chain(rest);
                table.write_record(cells.map(|cell| csv_cell(cell).into_owned()))
            };
            for (hit, rank) in hits.iter().zip(1..) {
                row([&rank.to_string(), &hit.id, &hit.title, hit.level.map_or("", Level::name)])?;
            }
            if hits.is_empty() {
                row([""; 4])?;
            }
        }
        table.flush()
    }
}
