//! The query console: a pipeline with completion and history, and its rows.

use std::sync::Arc;

use egui::text::{CCursor, CCursorRange};
use egui::{
    Align, Button, EventFilter, Grid, Id, Key, Label, Layout, Modifiers, RichText, ScrollArea,
    Sense, TextEdit, TextStyle, Ui,
};
use egui_extras::{Column, TableBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::wrap;
use crate::model::Name;
use crate::support::Progress;
use crate::support::text::{count, plain_line, thousands};
use crate::ui::context::{ViewKey, Viewing, Viewpoint};
use crate::ui::job::{Asking, ByAddress};
use crate::ui::theme::{CONTROL, SMALL, tokens};
use crate::ui::widgets::{self, Icon, caption, id_text, muted};
use crate::view::facts::{Completions, QueryError, SUMMARY, Table};
use crate::workspace::graph::Loaded;
use crate::workspace::graph::{Queried, RunQuery};
use crate::workspace::{self, Request};

const MOST_ROWS: usize = 20_000;
const MOST_COLUMNS: usize = 40;
const MOST_REMEMBERED: usize = 30;

#[derive(Default)]
pub struct Console {
    pipeline: String,
    /// Each viewer's own, newest first: a pipeline may name what only they can see.
    history: FxHashMap<Viewpoint, Vec<String>>,
    /// The rows no longer light up the graph, until the pipeline changes.
    is_dimmed: bool,
    job: Asking<Consult>,
}

/// A query, with the help that the console shows around its rows.
#[derive(Clone, PartialEq)]
struct Consult {
    view: ViewKey,
    loaded: ByAddress<Loaded>,
    query: RunQuery,
}

struct Answer {
    rows: Result<Rows, QueryError>,
    completions: Completions,
    /// Only for an empty pipeline.
    examples: Vec<String>,
}

struct Rows {
    table: Table,
    /// Each with a width that suits its first cells.
    columns: Vec<(Name, f32)>,
    nodes: FxHashSet<Name>,
    /// Why there may be nothing to list.
    slip: Option<String>,
}

impl Console {
    pub fn set_pipeline(&mut self, pipeline: String) {
        (self.pipeline, self.is_dimmed) = (pipeline, false);
    }

    pub fn dim(&mut self) {
        self.is_dimmed = true;
    }

    /// The nodes that this viewer's rows are about, if there are any.
    pub fn lit(&self, key: &ViewKey) -> Option<&FxHashSet<Name>> {
        let (_, answer) = self.job.last().filter(|(own, _)| own.view == *key && !self.is_dimmed)?;
        Some(&answer.rows.as_ref().ok()?.nodes).filter(|nodes| !nodes.is_empty())
    }

    /// Returns the node of a row that was clicked.
    pub fn show(&mut self, ui: &mut Ui, cx: &Viewing, loaded: &Arc<Loaded>) -> Option<Name> {
        let (asked, id) = (self.pipeline.clone(), Id::unique(("pipeline", cx.key)));
        let (facts, pipeline) = (loaded.facts.clone(), asked.clone());
        let query = RunQuery { facts, pipeline, limit: MOST_ROWS };
        self.job.ask(
            ui.ctx(),
            Consult { view: cx.key.clone(), loaded: ByAddress(loaded.clone()), query },
        );
        let last = self.job.last().filter(|(own, _)| own.view == *cx.key);
        let last = last.map(|(own, answer)| (own.query.pipeline.clone(), answer.clone()));
        let offers = last.as_ref().filter(|(text, _)| *text == asked && !text.is_empty());
        let offers = offers.map(|(_, answer)| answer.completions.clone()).unwrap_or_default();

        let mut replacement =
            ui.horizontal(|ui| self.input(ui, id, &cx.key.viewpoint, &offers)).inner;
        let mut clicked = None;
        if last.is_none() {
            widgets::ready(ui, self.job.status());
        } else if self.pipeline.trim().is_empty() {
            let examples = last.as_ref().map_or(&[][..], |(_, answer)| &answer.examples);
            replacement = replacement.or(introduction(ui, examples));
        } else if let Some((text, answer)) = last.as_ref().filter(|it| !it.0.trim().is_empty()) {
            let table = answer.rows.as_ref().ok().map(|rows| &rows.table);
            replacement = replacement.or(offer(ui, &asked, &offers, table));
            match &answer.rows {
                Ok(rows) => clicked = ui.push_id((&cx.key, text), |ui| rows.show(ui)).inner,
                // A word that can still be finished is no mistake yet.
                Err(_)
                    if !answer.completions.options.is_empty()
                        && ui.memory(|memory| memory.has_focus(id)) =>
                {
                    reference(ui)
                }
                Err(error) => mistake(ui, text, error),
            }
        }
        if let Some(text) = replacement {
            self.pipeline = text;
            put_cursor_last(ui, id, &self.pipeline);
        }
        if self.pipeline != asked {
            self.is_dimmed = false;
            ui.ctx().request_repaint();
        }
        clicked
    }

    /// Returns text that should replace the pipeline.
    fn input(
        &mut self,
        ui: &mut Ui,
        id: Id,
        viewpoint: &Viewpoint,
        offers: &Completions,
    ) -> Option<String> {
        let history = self.history.entry(viewpoint.clone()).or_default();
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        let pressed =
            |key| has_focus && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let place = history.iter().position(|old| *old == self.pipeline);
        let mut replacement = None;
        if !offers.options.is_empty() && pressed(Key::Tab) {
            replacement = Some(completed(&self.pipeline, offers, 0));
        } else if pressed(Key::ArrowUp) {
            replacement = history.get(place.map_or(0, |at| at + 1)).cloned();
        } else if pressed(Key::ArrowDown) {
            replacement = place.and_then(|at| history.get(at.checked_sub(1)?)).cloned();
        } else if pressed(Key::Enter) && !self.pipeline.trim().is_empty() {
            history.retain(|old| *old != self.pipeline);
            history.insert(0, self.pipeline.clone());
            history.truncate(MOST_REMEMBERED);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            widgets::menu(ui, "Query history", "History", |ui| {
                if history.is_empty() {
                    ui.label(muted("Enter keeps a pipeline here."));
                }
                for old in history.iter() {
                    if ui.button(id_text(wrap(old, 70, 1).concat())).clicked() {
                        replacement = Some(old.clone());
                    }
                }
            });
            let keys = EventFilter {
                tab: !offers.options.is_empty(),
                horizontal_arrows: true,
                vertical_arrows: true,
                escape: false,
            };
            let field =
                widgets::field(&mut self.pipeline, "nodes | where kind=decision | select id label");
            ui.add(
                field
                    .id(id)
                    .font(TextStyle::Monospace)
                    .event_filter(keys)
                    .desired_width(ui.available_width()),
            )
            .accessible_name("Pipeline to run");
        });
        replacement
    }
}

impl Request for Consult {
    type Output = Arc<Answer>;

    fn run(&self, progress: &Progress) -> Result<Arc<Answer>, workspace::Error> {
        let (loaded, pipeline) = (&self.loaded.0, &self.query.pipeline);
        let rows = self.query.run(progress)?.map(|Queried { table, slip }| {
            let width = |name: &Name| {
                let cells = table.rows.iter().take(50).filter_map(|row| row.get(name));
                let letters = cells
                    .map(|cell| cell.to_string().chars().count())
                    .fold(name.len() + 2, usize::max);
                (letters as f32 * 7.0 + 8.0).clamp(44.0, 260.0)
            };
            Rows {
                columns: table
                    .columns()
                    .into_iter()
                    .take(MOST_COLUMNS)
                    .map(|name| (name.clone(), width(&name)))
                    .collect(),
                nodes: table.rows.iter().filter_map(|row| row.node.clone()).collect(),
                slip,
                table,
            }
        });
        let examples = if pipeline.trim().is_empty() { examples(loaded) } else { Vec::new() };
        Ok(Arc::new(Answer { rows, completions: loaded.facts.complete(pipeline), examples }))
    }
}

fn completed(pipeline: &str, offers: &Completions, choice: usize) -> String {
    format!("{}{}", &pipeline[..offers.start], offers.options[choice])
}

/// The number of rows, and the completions. Returns the pipeline with a clicked one in place.
fn offer(
    ui: &mut Ui,
    pipeline: &str,
    offers: &Completions,
    table: Option<&Table>,
) -> Option<String> {
    let mut chosen = None;
    let size = egui::vec2(ui.available_width(), CONTROL - 6.0);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().interact_size.y = size.y;
        ui.set_min_height(size.y);
        if let Some(table) = table {
            let first = if table.truncated {
                format!("first {} of ", thousands(table.rows.len()))
            } else {
                "".into()
            };
            ui.label(muted(format!("{first}{}", count(table.total, "row"))).size(SMALL));
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            ScrollArea::horizontal().id_salt("completions").show(ui, |ui| {
                for (at, option) in offers.options.iter().enumerate() {
                    let button =
                        ui.add(Button::new(id_text(option).color(tokens(ui).text)).small());
                    if button
                        .accessible_name(format!("Complete with {}", plain_line(option)))
                        .clicked()
                    {
                        chosen = Some(completed(pipeline, offers, at));
                    }
                }
            });
        });
    });
    chosen
}

fn mistake(ui: &mut Ui, pipeline: &str, error: &QueryError) {
    widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &error.to_string());
    ScrollArea::horizontal().id_salt("mistake").show(ui, |ui| {
        let pointed = format!("{}\n{}", plain_line(pipeline), error.pointer());
        ui.add(Label::new(RichText::new(pointed).monospace()).extend());
    });
}

/// Pipelines that give this viewer some rows.
fn examples(loaded: &Loaded) -> Vec<String> {
    let gives_rows =
        |pipeline: &String| loaded.facts.query_first(pipeline, 0).is_ok_and(|it| it.total > 0);
    let mut examples = vec!["nodes | select id label".to_owned()];
    let attribute = loaded.lenses[0].color_by.iter().find(|name| loaded.attributes.contains(name));
    examples
        .extend(attribute.map(|name| format!("nodes | group {name} | count | sort count desc")));
    let relations = loaded.facts.complete("nodes | follow ").options.into_iter();
    let mut walks = relations.map(|name| format!("nodes | follow {name} | paths | select id path"));
    examples.extend(walks.find(gives_rows));
    if let [.., earlier, later] = &loaded.timeline[..] {
        let status = loaded.facts.lifecycle();
        let timely = [
            format!("nodes | where {status}=open | select id label owner"),
            format!("diff {} {} | where a={status} | join label", earlier.id, later.id),
        ];
        examples.extend(timely.into_iter().filter(gives_rows));
    }
    examples
}

/// Returns the example that was clicked.
fn introduction(ui: &mut Ui, examples: &[String]) -> Option<String> {
    let mut chosen = None;
    ScrollArea::vertical().id_salt("examples").auto_shrink(false).show(ui, |ui| {
        ui.label(muted(
            "Rows appear as you type, and light up in the graph. Tab completes a word.",
        ));
        ui.label(caption("Try one"));
        for example in examples {
            if ui.add(Button::new(id_text(example).color(tokens(ui).text)).truncate()).clicked() {
                chosen = Some(example.clone());
            }
        }
        reference(ui);
    });
    chosen
}

fn reference(ui: &mut Ui) {
    ui.spacing_mut().interact_size.y = 16.0;
    Grid::new("reference").num_columns(2).spacing([10.0, 3.0]).show(ui, |ui| {
        for (purpose, forms) in SUMMARY {
            ui.label(caption(purpose));
            ui.add(Label::new(id_text(forms)).wrap());
            ui.end_row();
        }
    });
}

fn put_cursor_last(ui: &Ui, id: Id, text: &str) {
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(text.chars().count()))));
    state.store(ui.ctx(), id);
    ui.memory_mut(|memory| memory.request_focus(id));
}

impl Rows {
    fn show(&self, ui: &mut Ui) -> Option<Name> {
        if self.columns.is_empty() {
            let hint = match &self.slip {
                Some(slip) => &format!("In this view {slip}"),
                None => "No row is left at the end of this pipeline.",
            };
            widgets::empty_state(ui, Icon::SearchX, "Nothing to list", hint);
            return None;
        }
        let mut clicked = None;
        ScrollArea::horizontal().id_salt("rows").auto_shrink(false).show(ui, |ui| {
            let table = TableBuilder::new(ui)
                .striped(true)
                .resizable(true)
                .sense(Sense::click())
                .auto_shrink(false);
            let table =
                table.min_scrolled_height(0.0).cell_layout(Layout::left_to_right(Align::Center));
            let table = self
                .columns
                .iter()
                .fold(table, |table, (_, width)| table.column(Column::initial(*width).clip(true)));
            let table = table.header(20.0, |mut header| {
                for (name, _) in &self.columns {
                    header.col(|ui| {
                        drop(ui.add(Label::new(widgets::strong(name).size(SMALL)).truncate()))
                    });
                }
            });
            table.body(|body| {
                body.rows(22.0, self.table.rows.len(), |mut row| {
                    let record = &self.table.rows[row.index()];
                    for (name, _) in &self.columns {
                        let text = record.get(name).map(ToString::to_string).unwrap_or_default();
                        row.col(|ui| {
                            drop(ui.add(Label::new(wrap(&text, 400, 1).concat()).truncate()))
                        });
                    }
                    if row.response().clicked() {
                        clicked = record.node.clone();
                    }
                });
            });
        });
        clicked
    }
}
