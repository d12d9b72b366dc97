//! The first question: a table of sources and folders that opens down to the grant.

use egui::{Align2, Color32, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};
use rustc_hash::FxHashSet;

use super::desk::Desk;
use super::findings::{ROW as TWO_LINES, row};
use super::parts::{answer, cells, halves, headline, one_line, paint_bar};
use crate::model::Name;
use crate::review::exposure::{Column, Exposure, OpenTo, Opening, Place};
use crate::support::text::{count, plain_line, thousands};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, ByAddress, Job};
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, caption, muted, paint_line, strong};
use crate::workspace::exposure::{FindExposure, ListFolderReaders};

const ROW: f32 = 26.0;
const CELL: f32 = 66.0;
const LISTED_GRANTS: usize = 40;
const LISTED_READERS: usize = 12;

/// A place's source and id, which outlast an edit.
type PlaceKey = (Name, Name);

type PlaceAtDepth = (usize, usize);

#[derive(Default)]
pub struct Exposed {
    sort: Column,
    /// Sources start open and folders closed; these are the other way round.
    toggled: FxHashSet<PlaceKey>,
    selected: Option<PlaceKey>,
    /// The rows in sight, and what they were worked out for.
    rows: Option<(ByAddress<Exposure>, Vec<PlaceAtDepth>)>,
    chosen: Option<usize>,
    openings: Job<(ByAddress<Exposure>, Option<usize>), Vec<Opening>>,
    readers: Asking<ListFolderReaders>,
}

impl Exposed {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, desk: &mut Desk) {
        let request = FindExposure(desk.request(cx));
        let Some(exposure) = answer(ui, &mut desk.answers.exposure, request).cloned() else {
            return;
        };
        headline(ui, &exposure.summary(), exposure.unknowns.open_gaps().count(), cx);
        let exposure = ByAddress(exposure);
        let [mut left, mut right] = halves(ui, 0.68);
        self.header(&mut left);
        self.table(&mut left, &exposure);
        ScrollArea::vertical()
            .auto_shrink(false)
            .show(&mut right, |ui| self.detail(ui, cx, &exposure));
    }

    fn header(&mut self, ui: &mut Ui) {
        let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::hover());
        let cells = cells(row.shrink2(vec2(8.0, 0.0)), Column::ALL.len() - 1, CELL);
        for (column, cell) in Column::ALL.into_iter().zip(cells) {
            let (heading, tokens) = (column.words().1, tokens(ui));
            let response = ui.interact(cell, ui.make_persistent_id(heading), Sense::click());
            response.widget_info(|| {
                WidgetInfo::selected(
                    Role::Button,
                    true,
                    column == self.sort,
                    format!("Sort by {heading}"),
                )
            });
            let ink = if column == self.sort {
                tokens.accent
            } else if response.hovered() {
                tokens.text
            } else {
                tokens.muted
            };
            let (at, anchor) = match column {
                Column::Name => (cell.left_center(), Align2::LEFT_CENTER),
                _ => (cell.right_center() - vec2(7.0, 0.0), Align2::RIGHT_CENTER),
            };
            ui.painter().text(at, anchor, heading, theme::semibold(SMALL), ink);
            let hint = if column == Column::Risk {
                "Sensitive items that are open in any of these ways"
            } else {
                "Click to sort"
            };
            if response.on_hover_text(hint).clicked() {
                (self.sort, self.rows) = (column, None);
            }
        }
        ui.painter().hline(row.x_range(), row.bottom(), (1.0, tokens(ui).border));
    }

    fn table(&mut self, ui: &mut Ui, shared: &ByAddress<Exposure>) {
        let exposure = &*shared.0;
        let is_open = |at: usize, toggled: &FxHashSet<PlaceKey>| {
            exposure.places[at].doc.is_none() != toggled.contains(&key(exposure, at))
        };
        let rows = match self.rows.take() {
            Some((known, rows)) if known == *shared => rows,
            _ => {
                let rows = exposure.rows(&exposure.sources, self.sort, usize::MAX, |row| {
                    is_open(row.place, &self.toggled)
                });
                self.chosen = rows
                    .iter()
                    .map(|row| row.place)
                    .find(|&at| Some(key(exposure, at)) == self.selected);
                rows.into_iter().map(|row| (row.place, row.depth)).collect()
            }
        };
        let mut clicked = None;
        widgets::rows(ui, "places", ROW, rows.len(), |ui, at| {
            let (at, depth) = rows[at];
            let is_chosen = self.chosen == Some(at);
            if place_row(ui, &exposure.places[at], depth, [is_open(at, &self.toggled), is_chosen]) {
                clicked = Some((at, is_chosen || !is_open(at, &self.toggled)));
            }
        });
        // The first click chooses a place and opens it, and the next closes it.
        let Some((at, toggles)) = clicked else { return self.rows = Some((shared.clone(), rows)) };
        let key = key(exposure, at);
        if toggles && !self.toggled.remove(&key) {
            self.toggled.insert(key.clone());
        }
        self.selected = Some(key);
        ui.ctx().request_repaint();
    }

    fn detail(&mut self, ui: &mut Ui, cx: &mut Inspector, shared: &ByAddress<Exposure>) {
        let (exposure, chosen) = (shared.0.clone(), self.chosen);
        let place = chosen.map(|at| &shared.0.places[at]);
        ui.horizontal(|ui| {
            if place.is_some() && widgets::icon_button(ui, Icon::X, "Show all sources").clicked() {
                (self.selected, self.rows) = (None, None);
            }
            one_line(ui, strong(place.map_or("All sources", |it| &it.title)));
        });
        let status = self.openings.run(ui.ctx(), (shared.clone(), chosen), move |_| {
            Ok(exposure.openings(&chosen.map_or(exposure.sources.clone(), |at| vec![at])))
        });
        let Some(openings) = widgets::ready(ui, status) else { return };
        ui.label(caption(match openings.len() {
            0 => "No known grant opens anything here widely".into(),
            some => format!("Opened by {}", count(some, "grant")),
        }));
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for opening in openings.iter().take(LISTED_GRANTS) {
                let look = look(ui, opening.open_to);
                if row(
                    ui,
                    false,
                    look,
                    [opening.open_to.label(), &opening.size(), &opening.cause()],
                ) {
                    cx.commands.push(Command::SelectItem(opening.item));
                }
            }
        });
        if openings.len() > LISTED_GRANTS {
            ui.label(muted("Choose a folder to see the rest."));
        }
        let Some(folder) = place.and_then(|it| it.doc) else { return };
        ui.add_space(TWO_LINES / 4.0);
        let status = self
            .readers
            .ask(ui.ctx(), ListFolderReaders { world: cx.world(), folder, limit: LISTED_READERS });
        let Some(readers) = widgets::ready(ui, status) else { return };
        ui.label(caption(format!("{} of anything in the folder", count(readers.total, "reader"))));
        for ((user, &seen), way_in) in
            readers.users.iter().zip(&readers.items_seen).zip(&readers.ways_in)
        {
            let kb = cx.snapshot.kb();
            let name = kb.user_by_id(user).map_or(user.as_str(), |it| kb.user(it).label());
            one_line(ui, plain_line(&format!("{name}: {}, {way_in}", count(seen, "item"))));
        }
    }
}

fn key(exposure: &Exposure, at: usize) -> PlaceKey {
    let source =
        std::iter::successors(Some(at), |&at| exposure.places[at].parent).last().unwrap_or(at);
    (exposure.places[source].id.clone(), exposure.places[at].id.clone())
}

fn look(ui: &Ui, open_to: OpenTo) -> (Icon, Color32) {
    match open_to {
        OpenTo::Anyone => (Icon::Globe, tokens(ui).danger),
        OpenTo::Guests => (Icon::UserRound, tokens(ui).warning),
        OpenTo::ByLink => (Icon::Link, tokens(ui).warning),
        OpenTo::Company => (Icon::Users, tokens(ui).accent),
    }
}

/// Returns true if it was clicked.
fn place_row(ui: &mut Ui, place: &Place, depth: usize, [is_open, is_chosen]: [bool; 2]) -> bool {
    let numbers = Column::ALL[1..]
        .iter()
        .map(|it| format!("{} {}", it.words().1, thousands(it.of(&place.tally))));
    let name = format!("{}: {}", place.title, Vec::from_iter(numbers).join(", "));
    let (response, rect) = widgets::list_row(ui, ROW, is_chosen, &name);
    let (cells, tokens) = (cells(rect, Column::ALL.len() - 1, CELL), tokens(ui));
    let title = cells[0].with_min_x(cells[0].left() + 14.0 * depth.min(8) as f32);
    if !place.children.is_empty() {
        let chevron = if is_open { Icon::ChevronDown } else { Icon::ChevronRight };
        paint_line(
            ui.painter(),
            title,
            &chevron.unicode().to_string(),
            theme::icon_font(13.0),
            tokens.muted,
        );
    }
    let font = if place.doc.is_none() { theme::semibold(BODY) } else { theme::regular(BODY) };
    paint_line(
        ui.painter(),
        title.with_min_x(title.left() + 18.0),
        &place.title,
        font,
        tokens.text,
    );
    for (column, &cell) in Column::ALL.into_iter().zip(&cells).skip(1) {
        let colour = match column {
            Column::Items => Color32::TRANSPARENT,
            Column::Anyone | Column::Risk => tokens.danger,
            Column::Company => tokens.accent,
            _ => tokens.warning,
        };
        paint_bar(ui, cell, [column.of(&place.tally), place.tally.items], colour);
    }
    response.clicked()
}
