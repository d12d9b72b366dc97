//! The viewer's search: a box, suggestions, facets, results, and the reader that they open.

mod marked;
mod reader;
mod results;
mod toolbar;

#[cfg(test)]
mod tests;

use egui::text::{CCursor, CCursorRange};
use egui::{Key, Modifiers, TextEdit, Ui};

use super::command::{Command, OpenItem};
use super::context::{Viewing, Viewpoint};
use super::job::{Asking, Job, Status};
use super::theme::tokens;
use super::widgets::{self, Icon};
use crate::lab::Fault;
use crate::view::search::{Filter, Options, Query};
use crate::workspace::faulty::SearchWithFault;
use crate::workspace::search::{BuildIndex, Found, Search};
use reader::Reader;

const HINT: &str = "Search words or \"a phrase\"";
/// How many hits are fetched at first; asking for more doubles it.
const PAGE: usize = 50;

#[derive(Default)]
pub struct Panes {
    typed: String,
    wants_focus: bool,
    choices: Choices,
    /// Apart from `search`, so that typing does not cancel the indexing.
    index: Asking<BuildIndex>,
    search: Asking<Search>,
    with_fault: Asking<SearchWithFault>,
    reader: Reader,
}

/// What one viewer picked. A filter names one of their tags, so the next viewer starts afresh.
#[derive(Default)]
struct Choices {
    whose: Option<(Viewpoint, Option<Fault>)>,
    filters: Vec<Filter>,
    list: results::List,
}

/// The last results, from the safe system or the faulty one.
struct Answered<'a> {
    text: &'a str,
    found: &'a Found,
    /// What the safe system gives, which with no fault is `found` itself.
    safe: &'a Found,
    earlier: Option<&'a str>,
    is_current: bool,
}

impl Panes {
    /// The search box and results or, while `cx.reading` is set, the reader.
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Viewing) {
        let whose = Some((cx.key.viewpoint.clone(), cx.key.fault));
        if self.choices.whose != whose {
            self.choices = Choices { whose, ..Choices::default() };
        }
        // The id holds the viewer, or undo would bring back what the last one typed.
        ui.push_id(cx.key.viewpoint.clone(), |ui| match cx.reading {
            Some(reading) => self.reader.show(ui, cx, reading, &self.typed),
            None => {
                self.reader.close();
                self.search_box(ui);
                if self.index_is_ready(ui, cx) {
                    self.found(ui, cx);
                }
            }
        });
    }

    pub fn set_query(&mut self, query: String) {
        self.typed = query;
        self.choices = Choices::default();
    }

    /// What is typed in the box.
    pub fn query(&self) -> &str {
        &self.typed
    }

    /// Puts the cursor in the box on the next frame.
    pub fn focus(&mut self) {
        self.wants_focus = true;
    }

    fn search_box(&mut self, ui: &mut Ui) {
        let field = widgets::search_field(ui, &mut self.typed, HINT, f32::INFINITY);
        if field.changed() {
            self.choices.list = results::List::default();
        }
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
            let mut state = TextEdit::load_state(ui.ctx(), field.id).unwrap_or_default();
            let end = CCursor::new(self.typed.chars().count());
            state.cursor.set_char_range(Some(CCursorRange::one(end)));
            state.store(ui.ctx(), field.id);
        }
        let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        if field.has_focus() {
            self.choices
                .list
                .step(isize::from(pressed(Key::ArrowDown)) - isize::from(pressed(Key::ArrowUp)));
        }
        self.choices.list.wants_open |= field.lost_focus() && pressed(Key::Enter);
    }

    fn index_is_ready(&mut self, ui: &mut Ui, cx: &Viewing) -> bool {
        let (sight, retrieval) = (cx.view.clone(), cx.retrieval.clone());
        let request = BuildIndex { sight, generation: cx.key.generation, retrieval };
        match self.index.ask(ui.ctx(), request) {
            Status::Ready(()) => return true,
            Status::Working(progress) => {
                let stop = ui.horizontal(|ui| {
                    widgets::working(ui, progress);
                    widgets::icon_button(ui, Icon::X, "Stop indexing").clicked()
                });
                if stop.inner {
                    self.index.cancel();
                }
                return false;
            }
            Status::Stopped(stopped) => show_error(ui, stopped),
            Status::Idle => {}
        }
        if widgets::button(ui, Icon::RefreshCw, "Index the text").clicked() {
            self.index = Job::default();
        }
        false
    }

    fn found(&mut self, ui: &mut Ui, cx: &mut Viewing) {
        let Choices { filters, list, .. } = &mut self.choices;
        let options = Options { filters: filters.clone(), ..Options::full(PAGE << list.doublings) };
        let (text, is_being_typed) = (self.typed.clone(), true);
        // While typing, the last results stay, but only if they are this view's.
        let (last, failure) = if let Some(faulty) = cx.faulty {
            let view = faulty.view.clone();
            self.with_fault.ask(ui.ctx(), SearchWithFault { view, text, options, is_being_typed });
            let last = self.with_fault.last().filter(|(last, _)| last.view == *faulty.view);
            let last = last.map(|(request, it)| Answered {
                text: &request.text,
                found: &it.found,
                safe: &it.safe,
                earlier: it.earlier.as_deref(),
                is_current: self.with_fault.pending().is_none(),
            });
            (last, self.with_fault.failure())
        } else {
            let (sight, retrieval) = (cx.view.clone(), cx.retrieval.clone());
            self.search.ask(ui.ctx(), Search { sight, text, options, retrieval, is_being_typed });
            let last = self.search.last();
            let last = last.filter(|(it, _)| it.sight == *cx.view && it.retrieval == *cx.retrieval);
            let last = last.map(|(request, found)| Answered {
                text: &request.text,
                found,
                safe: found,
                earlier: None,
                is_current: self.search.pending().is_none(),
            });
            (last, self.search.failure())
        };
        if let Some(failure) = failure {
            return show_error(ui, failure);
        }
        let Some(Answered { text, found, safe, earlier, is_current }) = last else {
            ui.label(widgets::muted("Searching…"));
            return;
        };
        let shows_words = cx.faulty.is_none_or(|faulty| faulty.shows_words());
        let summary =
            toolbar::Summary { found, safe, shows_words, is_browsing: text.trim().is_empty() };
        let pick = summary.show(ui, filters);
        if let Some(earlier) = earlier {
            ui.label(widgets::muted(earlier).small().italics());
        }
        match pick {
            Some(toolbar::Pick::Reveal) => cx.commands.push(Command::RevealWords),
            Some(toolbar::Pick::Suggestion(word)) => {
                let start =
                    Query::unfinished_word(&self.typed).map_or(self.typed.len(), |last| last.start);
                self.typed.replace_range(start.., &format!("{word} "));
                self.wants_focus = true;
                *list = results::List::default();
            }
            Some(toolbar::Pick::Filters(chosen)) => {
                (*filters, *list) = (chosen, results::List::default())
            }
            None => {}
        }
        if found.results.hits.is_empty() {
            list.wants_open &= !is_current;
            return nothing_found(ui, cx.view.mask().is_empty(), filters);
        }
        if let Some(hit) = list.show(ui, (found, safe), cx.faulty, is_current) {
            let passage = hit.passage.map(|[start, end]| start..end).filter(|it| !it.is_empty());
            cx.commands.push(Command::Read(Some(OpenItem { id: hit.id.clone(), passage })));
        }
    }
}

fn nothing_found(ui: &mut Ui, has_no_items: bool, filters: &[Filter]) {
    let (title, hint) = if !filters.is_empty() {
        ("No results", "Try other words, or clear the filters.")
    } else if has_no_items {
        ("Nothing to search", "There are no items here. Try another viewer or another date.")
    } else {
        ("No results", "Try other words. A phrase in quotes must appear exactly.")
    };
    widgets::empty_state(ui, Icon::SearchX, title, hint);
}

fn show_error(ui: &mut Ui, error: &impl std::fmt::Display) {
    widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &format!("Cannot search: {error}."));
}
