//! What the other columns of a table of grants say about a row: its effect, status and dates.

use jiff::Timestamp;

use crate::model::{Gap, Origin, Touches, caseless};
use crate::sources::table::{
    Choices, Row, Sheet, Tone, Topic, boolean, field_name, is_flag, is_unexplained,
    looks_like_a_date,
};
use crate::sources::{parse_expiry, parse_time};

const READS: &str = "x,✓,✔,✅,☑,√,visible,r,rw,read,reader,read only,read-only,read/write,view,viewer,\
    can view,comment,commenter,edit,editor,can edit,write,writer,contribute,modify,owner,admin,full,\
    full control,allow,allowed,lesen,schreiben,lecture,écriture,lectura,lettura,leitura,lezen";
const UNSETTLED: &str = "pending,requested,invited,remove";
const NOTHING: &str = ",-,–,—,✗,✘,❌,☐,n/a,na,none,kein zugriff,keine,aucun,ninguno,geen";

/// Under these, a yes or a no says whether the row grants.
const SWITCHES: &str = "access,accès,acces,zugriff,acceso,accesso,acesso,toegang,can_view,can_read,\
    can_access,can_see,canview,canread,view,read,visible";
/// Under these, a date is the last or the first day.
const LAST_DAYS: &str = "to,till,through,thru,bis,au,hasta,tot,al,até";
const FIRST_DAYS: &str = "from,von,ab,du,desde,van,dal";
/// Such a column may record that a review took the grant away.
const RULINGS: [&str; 4] = ["decision", "outcome", "result", "recommendation"];

/// What a kind of access, or a mark in a grid, gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Reads,
    Nothing,
    Denies,
    /// Only the user can tell.
    Other,
}

/// The columns besides who, what and the kind of access.
pub struct Columns<'a> {
    sheet: &'a Sheet,
    /// Each by its place. Those that only describe are left out.
    topics: Vec<(usize, Topic)>,
    /// Those whose names do not say what a yes or a no means, each with its key.
    unexplained: Vec<(usize, String)>,
    has_level: bool,
    date: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Terms<'a> {
    pub is_ended: bool,
    pub denies: bool,
    /// When the row was written, if it says.
    pub dated: Option<Timestamp>,
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Lists of others who are denied the item, each with its column.
    pub denied: Vec<(&'a str, &'a str)>,
    /// A column whose value is not understood.
    pub doubt: Option<&'a str>,
    /// That value may be a deny, which would beat other rows too.
    pub may_deny: bool,
}

impl Level {
    /// `word` is in lowercase.
    pub fn of(word: &str) -> Self {
        match (is_among(word, READS), is_among(word, NOTHING)) {
            (true, _) => Self::Reads,
            (_, true) => Self::Nothing,
            _ => match (boolean(word), Tone::of(word)) {
                (Some(true), _) => Self::Reads,
                (Some(false), _) | (_, Some(Tone::Ended)) => Self::Nothing,
                (_, Some(Tone::Denies)) => Self::Denies,
                _ => Self::Other,
            },
        }
    }
}

impl<'a> Columns<'a> {
    pub fn new(sheet: &'a Sheet, others: &[usize], has_level: bool, choices: &Choices) -> Self {
        let topic = |&at: &usize| {
            let title = &sheet.header[at];
            let topic = match choices.of_part(&sheet.file, title) {
                Some(Choices::HARMLESS) => Topic::Descriptive,
                Some(answer) => Topic::of(answer),
                None => topic_of(&field_name(title)),
            };
            (topic != Topic::Descriptive).then_some((at, topic))
        };
        let topics: Vec<_> = others.iter().filter_map(topic).collect();
        let unknown = topics.iter().filter(|(_, topic)| *topic == Topic::Other);
        let keys = unknown.map(|&(at, _)| (at, field_name(&sheet.header[at]).into_owned()));
        let unexplained = keys.filter(|(_, key)| is_unexplained(key)).collect();
        let is_date = |&at: &usize| {
            is_among(&field_name(&sheet.header[at]), "date,time,timestamp,when,datum,fecha")
        };
        Self { sheet, topics, unexplained, has_level, date: others.iter().copied().find(is_date) }
    }

    /// Whether a row means something else without its cell in this column.
    pub fn matters(&self, at: usize) -> bool {
        self.topics.iter().any(|&(own, topic)| own == at && topic.bears_on_access())
    }

    pub fn terms(&self, row: &'a Row) -> Terms<'a> {
        let dated = self.date.and_then(|at| parse_time(row.cells.get(at)?).ok());
        let mut terms = Terms { dated, ..Terms::default() };
        for &(at, topic) in &self.topics {
            let (title, cell) =
                (&*self.sheet.header[at], row.cells.get(at).unwrap_or_default().trim());
            let topic = self.topic_of_cell(topic, title, cell);
            let is_open_flag = topic == Topic::Other
                && self.unexplained.iter().any(|(own, key)| *own == at && is_flag(key, cell));
            if is_open_flag || self.take(topic, title, cell, &mut terms).is_none() {
                terms.doubt = Some(title);
                terms.may_deny |=
                    topic == Topic::Effect || Tone::against(cell) == Some(Tone::Denies);
            }
        }
        terms
    }

    /// A short name such as "To" means something only beside the right kind of value.
    fn topic_of_cell(&self, topic: Topic, title: &str, cell: &str) -> Topic {
        let is_titled = |names| topic == Topic::Other && is_among(&field_name(title), names);
        let is_date = || cell.starts_with(|c: char| c.is_ascii_digit()) && looks_like_a_date(cell);
        match topic {
            _ if !self.has_level && boolean(cell).is_some() && is_titled(SWITCHES) => Topic::On,
            _ if is_date() && is_titled(LAST_DAYS) => Topic::Until,
            _ if is_date() && is_titled(FIRST_DAYS) => Topic::From,
            topic => topic,
        }
    }

    /// `None` if `cell` may bear on access and is not understood.
    fn take(
        &self,
        topic: Topic,
        title: &'a str,
        cell: &'a str,
        terms: &mut Terms<'a>,
    ) -> Option<()> {
        let (tone, flag) = (Tone::of(cell), boolean(cell));
        match (topic, tone, flag) {
            (Topic::Effect, Some(Tone::Blank), _) => return None,
            (Topic::On, Some(Tone::Blank), _) if !self.has_level => return None,
            (_, Some(Tone::Blank), _) if self.has_level || !cell.eq_ignore_ascii_case("none") => {}
            (Topic::Denied | Topic::Off | Topic::Until, _, Some(false)) => {}
            (Topic::Denied, _, Some(true)) => terms.denies = true,
            (Topic::Denied | Topic::Effect | Topic::Status | Topic::On, Some(Tone::Denies), _) => {
                terms.denies = true
            }
            (Topic::Denied, ..) => terms.denied.push((cell, title)),
            (Topic::Off, _, Some(true)) | (Topic::On, _, Some(false)) => terms.is_ended = true,
            (Topic::On, _, Some(true)) => {}
            (
                Topic::Effect | Topic::Status | Topic::State | Topic::On | Topic::Off,
                Some(Tone::Ended),
                _,
            ) => {
                terms.is_ended = true;
            }
            (Topic::Effect | Topic::Status | Topic::On, Some(Tone::Live), _) => {}
            (Topic::Effect | Topic::Status | Topic::On, ..) => return None,
            (Topic::Until | Topic::Off, ..) => {
                let end = if topic == Topic::Until { parse_expiry(cell) } else { parse_time(cell) };
                terms.until = terms.until.into_iter().chain([end.ok()?]).min();
            }
            (Topic::From, ..) => terms.from = terms.from.max(Some(parse_time(cell).ok()?)),
            _ if topic.may_end_access(cell) || is_among(&caseless(cell), UNSETTLED) => return None,
            (_, Some(Tone::Denies), _) if title.to_lowercase().contains("type") => {
                terms.denies = true
            }
            _ if matches!(Tone::against(cell), Some(Tone::Denies | Tone::Ended)) => return None,
            // With no column for the kind of access, any "no" may be it.
            _ if !self.has_level && cell.contains(char::is_alphabetic) => {
                return (Level::of(&caseless(cell)) != Level::Nothing).then_some(());
            }
            _ => {}
        }
        Some(())
    }
}

/// The gap for the rows whose value in `column` is not understood.
pub fn gap(column: &str, origin: &Origin, choices: &Choices) -> Gap {
    let key = format!("{}#{column}", origin.file.as_deref().unwrap_or_default());
    let message = format!(
        "the column {column:?} holds a value that may bear on access and is not understood"
    );
    let remedy = choices.remedy(&key, Some("effect, status, active, expires or deny"));
    let remedy =
        format!("Write a plain word or date there, such as deny, revoked or 2026-03-02. {remedy}");
    Gap::new(origin, &format!("column {column}"), message, remedy)
        .touching(Touches::UnresolvedCells)
}

fn topic_of(key: &str) -> Topic {
    let says = |words: &[&str]| words.iter().any(|word| key.contains(word));
    match Topic::of(key) {
        // "Document status" is draft or final, and "Access type" is often direct or inherited.
        Topic::Status if says(&["doc", "item", "file", "page", "resource"]) => Topic::Other,
        Topic::Effect if says(&["access"]) && !says(&["control"]) => Topic::Other,
        Topic::Descriptive if says(&RULINGS) => Topic::Other,
        Topic::Access if key.starts_with("allow") => Topic::On,
        Topic::Other if key == "approved" => Topic::On,
        Topic::Access | Topic::Secrecy => Topic::Other,
        // "Granted on" and "Granted through" say how it came about.
        Topic::On if key.starts_with("granted") && key.contains('_') => Topic::Other,
        Topic::On if says(&["date", "time"]) || key.ends_with("_on") || key.ends_with("_at") => {
            Topic::Other
        }
        topic => topic,
    }
}

pub fn is_among(word: &str, words: &str) -> bool {
    words.split(',').any(|it| it.trim() == word)
}
