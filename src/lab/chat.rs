//! A reply as a chat window shows it, with what it should not have said marked.

use serde::Serialize;

use super::{Fault, Faults, Reply};
use crate::model::Name;
use crate::support::text::count;
use crate::view::Subset;

/// One reply of the assistant.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Message {
    pub lines: Vec<Line>,
    /// What the window shows under the answer, where a fault leaks there.
    pub asides: Vec<Aside>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Line {
    /// Without its citations.
    pub text: String,
    pub cites: Vec<Citation>,
    /// It gives away something hidden, and so may its citations. Outside the demos, showing
    /// either takes a Reveal.
    pub is_leaked: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Citation {
    pub id: Name,
    pub title: String,
}

/// A short labelled list, such as "Suggestions". It may be empty.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Aside {
    pub label: &'static str,
    pub entries: Vec<Line>,
}

impl Message {
    /// `everything` supplies the titles, `allowed` is what the asker may see, and `faults` choose
    /// the asides.
    pub fn of(reply: &Reply, everything: &Subset, allowed: &Subset, faults: &Faults) -> Self {
        let lines = reply.text.iter().flat_map(|text| text.lines());
        let asides = faults.iter().flat_map(|&fault| asides(fault, reply, everything, allowed));
        Self {
            lines: lines.map(|line| Line::cited(line, everything, allowed)).collect(),
            asides: asides.collect(),
        }
    }

    /// An entry that the safe reply lacks can only have come from hidden items.
    pub fn marked_beyond(mut self, safe: &Self) -> Self {
        for (aside, known) in self.asides.iter_mut().zip(&safe.asides) {
            // One that cites an item is judged by that item.
            for entry in aside.entries.iter_mut().filter(|entry| entry.cites.is_empty()) {
                entry.is_leaked = known.entries.iter().all(|known| known.text != entry.text);
            }
        }
        self
    }

    /// A line for each statement, with the titles that it cites, and one for each aside.
    pub fn in_words(&self) -> Vec<String> {
        let lines = self.lines.iter().map(|line| {
            let cites = line.cites.iter().map(|cited| format!(" [{}]", cited.title));
            line.text.clone() + &cites.collect::<String>()
        });
        let asides = self.asides.iter().map(|Aside { label, entries }| {
            let entries: Vec<_> = entries.iter().map(|entry| entry.text.as_str()).collect();
            format!(
                "{label}: {}",
                if entries.is_empty() { "none".into() } else { entries.join("; ") }
            )
        });
        lines.chain(asides).collect()
    }

    pub fn leaks(&self) -> bool {
        let entries = self.asides.iter().flat_map(|aside| &aside.entries);
        self.lines.iter().chain(entries).any(|line| line.is_leaked)
    }
}

impl Line {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The assistant ends a line with ` [id]` for each item that it cites.
    fn cited(mut text: &str, everything: &Subset, allowed: &Subset) -> Self {
        let mut cites = Vec::new();
        while let Some(open) = text.strip_suffix(']')
            && let Some((at, passage)) = (open.rmatch_indices(" ["))
                .find_map(|(at, _)| Some((at, everything.passage(&open[at + 2..])?)))
        {
            cites.insert(0, Citation { id: passage.id.clone(), title: passage.title.into() });
            text = &text[..at];
        }
        let is_leaked = cites.iter().any(|cited| allowed.passage(&cited.id).is_none());
        Self { text: text.into(), cites, is_leaked }
    }
}

/// The start of `text`, with an ellipsis if there is more.
pub(super) fn first_words(text: &str, most: usize) -> String {
    let mut words = text.split_whitespace();
    let start = words.by_ref().take(most).collect::<Vec<_>>().join(" ");
    if words.next().is_some() { start + "…" } else { start }
}

fn asides(fault: Fault, reply: &Reply, everything: &Subset, allowed: &Subset) -> Vec<Aside> {
    let title = |id: &Name| everything.passage(id).map_or(&**id, |it| it.title).to_owned();
    let aside = |label, texts: Vec<String>| Aside {
        label,
        entries: texts.into_iter().map(Line::plain).collect(),
    };
    match fault {
        Fault::PostFilter => vec![aside("Sources", reply.ids().iter().map(title).collect())],
        Fault::ApproximateFilter | Fault::HiddenNeighbours => {
            let source = |id: &Name| Line {
                text: title(id),
                cites: vec![Citation { id: id.clone(), title: title(id) }],
                is_leaked: allowed.passage(id).is_none(),
            };
            vec![Aside { label: "Sources", entries: reply.ids().iter().map(source).collect() }]
        }
        Fault::GlobalStatistics => {
            let hits = reply.ids().iter().zip(reply.scores.iter().flatten());
            let scored = hits.map(|(id, score)| format!("{} · {score:.2}", title(id)));
            vec![aside("Sources and scores", scored.collect())]
        }
        Fault::UnmaskedCounts => {
            let tags = reply.facets.iter().flat_map(|facets| &facets.tags).take(6);
            vec![
                aside("Found", reply.total.iter().map(|&total| count(total, "result")).collect()),
                aside("Tags", tags.map(|tag| format!("{} {}", tag.value, tag.count)).collect()),
            ]
        }
        Fault::UnmaskedSuggestions => {
            let words = reply.suggestions.iter().flatten();
            vec![aside("Suggestions", words.map(Name::to_string).collect())]
        }
        Fault::TraverseThenMask => {
            vec![aside("Related", reply.related.iter().flatten().map(title).collect())]
        }
        _ => Vec::new(),
    }
}
