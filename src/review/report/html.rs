//! One self-contained file that opens with a page to sign. It runs no script and loads nothing.

use std::fmt::Display;
use std::io;
use std::path::Path;

use askama::Template;

use super::Report;
use super::probe_run::ProbeRun;
use crate::matrix::Picture;
use crate::model::{Conclusion, Name};
use crate::review::exposure::{Column, OpenCounts, Opening};
use crate::review::findings::{Decision, Earlier, Finding, Kind, Status};
use crate::review::{Level, Refusal};
use crate::support::text::{count, plain_text, thousands};
use crate::support::{Progress, atomic};

const FORMAT: u32 = 2;
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MOST_ROWS: usize = 500;
/// Of each list on the first page, and of the short lists after it.
const TOP: usize = 5;
const SHORT_LIST: usize = 12;
const LISTED_ITEMS: usize = 5;
const QUOTED_BYTES: usize = 300;

#[derive(Clone, Copy)]
pub enum Form {
    Html,
    Png,
    Svg,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    svg: String,
    caption: &'a str,
    name: &'a str,
    /// The class and the words of the badge.
    badge: (&'static str, &'static str),
    decided: Vec<(&'a Finding, &'a Decision)>,
    runs: Vec<&'a ProbeRun>,
    /// Each with its depth.
    places: Vec<(usize, &'a Name, OpenCounts)>,
    openings: Vec<Opening>,
    /// Each date with its number of open findings, and the heights of its bars in per cent.
    trend: Vec<(&'a str, usize, [usize; 3])>,
}

/// A row of a report's table of items.
struct Listed<'a> {
    id: &'a Name,
    title: &'a str,
    quotation: Option<String>,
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

impl Report {
    pub fn save(&self, path: &Path, form: Form, progress: &Progress) -> io::Result<()> {
        let labelled = || Picture::labelled(&self.world, progress).map_err(io::Error::other);
        let content = match form {
            Form::Html => self.html(&labelled()?)?.into_bytes(),
            Form::Svg => self.svg(&labelled()?)?.into_bytes(),
            Form::Png => Picture::new(&self.world, progress).map_err(io::Error::other)?.png()?,
        };
        atomic::write_file(path, |out| out.write_all(&content))
    }

    pub(super) fn svg(&self, picture: &Picture) -> io::Result<String> {
        // A folded row is labelled `7 +12`, after its first user.
        let row = |label: &str| {
            let (user, others) = label.split_at(label.rfind(" +").unwrap_or(label.len()));
            self.aliases.of_user(user) + &self.aliases.apply(others)
        };
        picture.svg([&row, &|label| self.aliases.apply(label)])
    }

    pub(super) fn html(&self, picture: &Picture) -> io::Result<String> {
        let (review, exposure) = (&self.review, &self.exposure);
        let places =
            exposure.rows(&exposure.sources, Column::Risk, SHORT_LIST, |row| row.depth == 0);
        let places = places.into_iter().filter(|row| row.is_source || row.tally.exposed > 0);
        let mut openings = exposure.openings(&exposure.sources);
        openings.truncate(SHORT_LIST);
        let trend = &review.trend[review.trend.len().saturating_sub(6)..];
        let most = trend.iter().map(|it| it.open()).max().unwrap_or(0).max(1);
        let page = Page {
            report: self,
            svg: self.svg(picture)?,
            caption: &picture.caption,
            name: self.world.kb().name.as_deref().unwrap_or("Knowledge base"),
            badge: match review.conclusion() {
                Conclusion::Found if review.count(Level::High) > 0 => ("high", "Action needed"),
                _ if self.saved_runs.iter().any(ProbeRun::has_failed) => ("high", "Action needed"),
                Conclusion::Found => ("medium", "Findings open"),
                Conclusion::CouldNotTell(_) => ("medium", "Could not tell"),
                Conclusion::Clear(_) => ("clear", "Access is clear"),
            },
            decided: review
                .findings
                .iter()
                .filter_map(|it| Some((it, it.decision.as_ref()?)))
                .collect(),
            runs: self
                .saved_runs
                .iter()
                .chain([&self.own_run])
                .filter(|it| !it.is_empty())
                .collect(),
            places: places.map(|row| (row.depth, row.title, row.tally)).collect(),
            openings,
            trend: trend
                .iter()
                .map(|it| {
                    (
                        it.as_of.as_str(),
                        it.open(),
                        [it.low, it.medium, it.high].map(|n| 100 * n / most),
                    )
                })
                .collect(),
        };
        page.render().map_err(io::Error::other)
    }

    /// The one way in which anything from the input reaches the page, which then escapes it.
    fn text(&self, text: impl Display) -> String {
        plain_text(&self.aliases.apply(&text.to_string())).into_owned()
    }

    /// A message about the input may quote a cell that names someone whom no table lists.
    fn unquoted(&self, message: &str) -> String {
        let parts = message.split('"').enumerate();
        let is_hidden = |at: usize| self.options.anonymise && at % 2 == 1;
        self.text(
            Vec::from_iter(parts.map(|(at, part)| if is_hidden(at) { "…" } else { part }))
                .join("\""),
        )
    }

    /// Last time's words may name someone who has since left the files.
    fn earlier(&self, was: &Earlier) -> String {
        if self.options.anonymise {
            format!("{} ({})", was.kind.label(), was.id)
        } else {
            self.text(&was.message)
        }
    }

    fn assumptions(&self) -> Vec<String> {
        let sources = self.world.kb().import.iter().flat_map(|it| &it.sources);
        let of_sources =
            sources.flat_map(|source| source.assumptions.iter().map(|it| (&source.title, it)));
        let own = Vec::from_iter(
            self.review.assumptions.iter().map(|it| it.origin.warning(&it.message).to_string()),
        );
        let more = of_sources.filter(|(_, text)| !own.iter().any(|it| it.contains(*text)));
        let more = Vec::from_iter(more.map(|(title, text)| format!("{title}: {text}")));
        [own, more, self.review.notes.clone()].concat()
    }

    fn person(&self, id: &str, name: &str) -> String {
        if self.options.anonymise { self.aliases.of_user(id) } else { self.text(name) }
    }

    /// The outcome in a sentence.
    fn outcome(&self) -> String {
        let (review, gaps) = (&self.review, self.review.unknowns.open_gaps().count());
        let lead = match (review.conclusion(), self.fixes.exposed_items) {
            (Conclusion::Found, 0) => review.summary(),
            (Conclusion::Found, items) => {
                format!(
                    "{} can be opened by people who should not, and {} of {} {} high",
                    count(items, "sensitive item"),
                    thousands(review.count(Level::High)),
                    count(review.open().count(), "open finding"),
                    if review.count(Level::High) == 1 { "is" } else { "are" },
                ) + &match gaps {
                    0 => String::new(),
                    _ => format!("; {} could hide more", count(gaps, "open gap")),
                }
            }
            _ => review.summary(),
        };
        let has_failed = self.saved_runs.iter().any(ProbeRun::has_failed);
        format!("{lead}{}.", if has_failed { "; the assistant failed its test" } else { "" })
    }

    /// Each with its class and its label.
    fn figures(&self) -> Vec<(&str, String, &str)> {
        let (total, editable) =
            (self.exposure.total, self.review.open().filter(|it| it.kind == Kind::OpenToEdit));
        let editable = editable.map(|it| it.total_items as u64).sum();
        let figure = |(class, number, label)| {
            (if number > 0 { class } else { "" }, thousands(number), label)
        };
        let figures = [
            ("high", total.anyone, "open to anyone"),
            ("", total.by_link, "open by link"),
            ("", total.guests, "open to guests"),
            ("", total.company, "open to the company"),
            ("", total.sensitive, "sensitive"),
        ];
        let mut figures = Vec::from(figures.map(figure));
        figures.push(match self.review.writing.known_items {
            0 => ("", "?".into(), "open to editing"),
            _ => figure(("medium", editable, "open to editing")),
        });
        figures
    }

    /// What has changed since the baseline.
    fn change(&self) -> String {
        let review = &self.review;
        let [.., last, _] = &review.trend[..] else {
            return "This is the first review: there is no baseline to compare with.".into();
        };
        let [new, reopened] =
            [Status::New, Status::Reopened].map(|it| thousands(review.count_with(it)));
        format!(
            "Open findings went from {} on {} to {}: {new} new, {reopened} reopened, {} fixed, {} not known to be fixed.",
            thousands(last.open()),
            last.as_of,
            thousands(review.open().count()),
            thousands(review.fixed.len()),
            thousands(review.unconfirmed.len()),
        )
    }

    fn listed_items<'a>(&'a self, finding: &'a Finding) -> Vec<Listed<'a>> {
        let kb = self.world.kb();
        let listed = |id: &'a Name| {
            let item = kb.item_by_id(id)?;
            let text = kb.item(item).text();
            let start = &text[..text.floor_char_boundary(QUOTED_BYTES)];
            // A name that is cut in two would not be recognised.
            let start = if start.len() < text.len() {
                start.trim_end_matches(|c: char| c.is_ascii_graphic())
            } else {
                start
            };
            let quotation = (self.options.with_text && !start.is_empty()).then(|| self.text(start));
            Some(Listed { id, title: self.classes.title(kb, item), quotation })
        };
        finding.items.iter().take(LISTED_ITEMS).filter_map(listed).collect()
    }
}

/// The width of a bar, in per cent.
fn share(part: &u64, whole: &u64) -> u64 {
    (100 * part).div_ceil(*whole.max(&1))
}

/// `thousands` for the template, which lends its numbers.
fn number(number: impl Display) -> String {
    number.to_string().parse::<u64>().map(thousands).unwrap_or_default()
}
