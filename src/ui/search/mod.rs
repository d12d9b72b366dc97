//! The viewer's search: a box, suggestions, facets, results, and the reader that they open.

mod marked;
mod reader;
mod results;
mod toolbar;

#[cfg(test)]
mod tests;

use egui::text::{CCursor, CCursorRange};
use egui::{Key, Modifiers, TextEdit, Ui};

use super::command::Command;
use super::context::{Viewing, Viewpoint};
use super::job::{Asking, Job, Status};
use super::theme::tokens;
use super::widgets::{self, Icon};
use crate::view::search::{Filter, Options, Query, SearchError};
use crate::workspace::search::Search;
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
    index: Job<u64, Result<(), SearchError>>,
    search: Asking<Search>,
    reader: Reader,
}

/// What one viewer picked. A filter names one of their tags, so the next viewer starts afresh.
#[derive(Default)]
struct Choices {
    viewpoint: Option<Viewpoint>,
    filters: Vec<Filter>,
    list: results::List,
}

impl Panes {
    /// The search box and results or, while `cx.reading` is set, the reader.
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Viewing) {
        if self.choices.viewpoint.as_ref() != Some(&cx.key.viewpoint) {
            self.choices =
                Choices { viewpoint: Some(cx.key.viewpoint.clone()), ..Choices::default() };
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
        let view = cx.view.clone();
        match self
            .index
            .run(ui.ctx(), cx.key.generation, move |progress| Ok(view.prepare_search(progress)))
        {
            Status::Ready(Ok(())) => return true,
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
            Status::Ready(Err(error)) => show_error(ui, error),
            status => {
                widgets::ready(ui, status);
            }
        }
        if widgets::button(ui, Icon::RefreshCw, "Index the text").clicked() {
            self.index = Job::default();
        }
        false
    }

    fn found(&mut self, ui: &mut Ui, cx: &mut Viewing) {
        let Choices { filters, list, .. } = &mut self.choices;
        let options = Options { filters: filters.clone(), ..Options::full(PAGE << list.doublings) };
        let (sight, text) = (cx.view.clone(), self.typed.clone());
        let request = Search { sight, text, options, is_being_typed: true };
        if let Status::Stopped(stopped) = self.search.ask(ui.ctx(), request.clone()) {
            return show_error(ui, stopped);
        }
        // While typing, the last results stay, but only if they are this view's.
        let last = self.search.last().filter(|(last, _)| last.sight == request.sight);
        let Some((answered, found)) = last else {
            widgets::ready(ui, self.search.status());
            return;
        };
        let is_current = *answered == request;
        match toolbar::show(ui, found, filters, answered.text.trim().is_empty()) {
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
            return nothing_found(ui, answered);
        }
        if let Some(id) = list.show(ui, found, is_current) {
            cx.commands.push(Command::read(id));
        }
    }
}

fn nothing_found(ui: &mut Ui, request: &Search) {
    let (title, hint) = if !request.options.filters.is_empty() {
        ("No results", "Try other words, or clear the filters.")
    } else if request.text.trim().is_empty() {
        ("Nothing to search", "There are no items here. Try another viewer or another date.")
    } else {
        ("No results", "Try other words. A phrase in quotes must appear exactly.")
    };
    widgets::empty_state(ui, Icon::SearchX, title, hint);
}

fn show_error(ui: &mut Ui, error: &impl std::fmt::Display) {
    widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &format!("Cannot search: {error}."));
}
