//! One self-contained page that an auditor can read and print. It runs no script and loads nothing.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io;

use askama::Template;

use super::Report;
use super::probe_run::ProbeRun;
use crate::model::{Item, Severity};
use crate::review::findings::{Decision, Finding, Kind, Level};
use crate::support::text::{count, plain_text, thousands};

const FORMAT: u32 = 1;
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MOST_ROWS: usize = 500;
const LISTED_ITEMS: usize = 5;
const QUOTED_BYTES: usize = 300;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    svg: String,
    name: &'a str,
    /// Worst first, each with how many are open.
    kinds: Vec<(Kind, (Level, usize))>,
    decided: Vec<(&'a Finding, &'a Decision)>,
    runs: Vec<&'a ProbeRun>,
    errors: usize,
}

impl Report {
    pub(super) fn html(&self) -> io::Result<String> {
        let mut kinds: BTreeMap<Kind, (Level, usize)> = BTreeMap::new();
        self.review.open().for_each(|it| kinds.entry(it.kind).or_insert((it.severity, 0)).1 += 1);
        let mut kinds = Vec::from_iter(kinds);
        kinds.sort_by_key(|&(_, (worst, _))| std::cmp::Reverse(worst));
        let findings = self.review.findings.iter();
        let problems = self.world.snapshot.problems().iter();
        let page = Page {
            errors: problems.filter(|it| it.severity == Severity::Error).count(),
            report: self,
            svg: self.svg()?,
            name: self.world.kb().name.as_deref().unwrap_or("Knowledge base"),
            kinds,
            decided: findings.filter_map(|it| Some((it, it.decision.as_ref()?))).collect(),
            runs: self.probes.iter().filter(|run| !run.is_empty()).collect(),
        };
        page.render().map_err(io::Error::other)
    }

    /// The one way in which anything from the input reaches the page, which then escapes it.
    fn text(&self, text: impl Display) -> String {
        plain_text(&self.aliases.apply(&text.to_string())).into_owned()
    }

    /// Each with its class and its label.
    fn figures(&self) -> Vec<(&str, String, &str)> {
        let review = &self.review;
        let levels = Level::ALL.map(|level| (level.name(), review.count(level), level.name()));
        let sizes = [
            ("", review.users, "users"),
            ("", review.items, "items"),
            ("", review.sensitive_items, "sensitive"),
        ];
        let figure = |(class, number, label)| {
            (if number > 0 { class } else { "" }, thousands(number), label)
        };
        levels.into_iter().chain(sizes).map(figure).collect()
    }

    fn listed_items(&self, finding: &Finding) -> Vec<Item<'_>> {
        let (kb, ids) = (self.world.kb(), finding.items.iter().take(LISTED_ITEMS));
        ids.filter_map(|id| Some(kb.item(kb.item_by_id(id)?))).collect()
    }

    fn quotation(&self, text: &str) -> Option<String> {
        let start = &text[..text.floor_char_boundary(QUOTED_BYTES)];
        (self.options.with_text && !start.is_empty()).then(|| self.text(start))
    }
}
