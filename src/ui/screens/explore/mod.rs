//! Explore: the matrix and its drawer, the viewer's side, and Replay folded to a line.

mod viewer;

use egui::{Align, Align2, Layout, Rect, Stroke, Ui};

#[cfg(test)]
pub use viewer::VIEWERS_SIDE;

use super::replay;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::meaning;
use crate::ui::pane_states::Panes;
use crate::ui::panes::Pane;
use crate::ui::session::{Display, Session};
use crate::ui::settings::Splits;
use crate::ui::theme::{self, SMALL, tokens};
use crate::ui::widgets::{self, Cut, HEADER, Icon, split};

const GAP: f32 = 8.0;
/// The least and the greatest height of Why, until its divider is dragged.
const DRAWER: (f32, f32) = (150.0, 320.0);
/// Below this height, the viewer's side has room for only one of its two halves.
const ROOM_FOR_TWO: f32 = 440.0;

/// What the screens draw from.
pub struct Parts<'a> {
    pub session: &'a Session,
    pub display: Display,
    pub panes: &'a mut Panes,
    pub commands: &'a mut Vec<Command>,
}

pub struct Explore {
    /// Matrix or Compare.
    overview: Pane,
    /// Why or Readers.
    detail: Pane,
    /// Search, Ask or Query.
    results: Pane,
    is_detail_open: bool,
    is_replay_open: bool,
    /// The window is too short for both drawers at once.
    is_short: bool,
    last_used: Pane,
    /// The pane last used has the whole screen.
    pub is_enlarged: bool,
    /// The pane that the reader covers.
    covered: Option<Pane>,
}

impl Parts<'_> {
    pub fn inspect<R>(&mut self, draw: impl FnOnce(&mut Inspector, &mut Panes) -> R) -> R {
        let query = self.panes.search.query().to_owned();
        draw(&mut self.session.inspector(&query, self.display, self.commands), self.panes)
    }
}

impl Default for Explore {
    fn default() -> Self {
        Self {
            overview: Pane::Matrix,
            detail: Pane::Why,
            results: Pane::Search,
            is_detail_open: false,
            is_replay_open: false,
            is_short: false,
            last_used: Pane::Matrix,
            is_enlarged: false,
            covered: None,
        }
    }
}

impl Explore {
    /// Puts `pane` in sight, in place of the enlarged one if there is one.
    pub fn open(&mut self, pane: Pane) {
        self.last_used = pane;
        match pane {
            Pane::Matrix | Pane::Compare => self.overview = pane,
            Pane::Why | Pane::Readers => self.open_detail(pane),
            Pane::Search | Pane::Ask | Pane::Query => self.results = pane,
            Pane::Replay => self.is_replay_open = true,
            _ => {}
        }
    }

    pub fn open_detail(&mut self, pane: Pane) {
        (self.detail, self.is_detail_open) = (pane, true);
        self.is_replay_open &= !self.is_short;
    }

    /// Whether an enlarged pane leaves no place for Why and Readers.
    pub fn hides_detail(&self) -> bool {
        self.is_enlarged && (self.last_used.is_viewers() || self.last_used == Pane::Replay)
    }

    /// Shows Search, which holds the reader, until [`Self::leave_reader`].
    pub fn visit_reader(&mut self) {
        let covered = if self.is_enlarged { self.last_used } else { self.results };
        if covered != Pane::Search {
            self.covered = Some(covered);
        }
        self.open(Pane::Search);
    }

    pub fn leave_reader(&mut self) {
        if let Some(pane) = self.covered.take() {
            self.open(pane);
        }
    }

    pub fn toggle_enlarged(&mut self) {
        self.is_enlarged ^= true;
    }

    pub fn show(&mut self, ui: &mut Ui, parts: &mut Parts, splits: &mut Splits) {
        let whole = ui.available_rect_before_wrap();
        self.is_short = whole.height() * splits.above_replay < ROOM_FOR_TWO;
        match self.last_used {
            _ if !self.is_enlarged => {}
            Pane::Replay => return self.replay(ui, whole, parts),
            Pane::Why | Pane::Readers => {
                self.is_enlarged = self.detail(ui, whole, parts);
                return;
            }
            pane if pane.is_viewers() => return self.viewers_side(ui, whole, parts, splits),
            _ => return self.inspectors_side(ui, whole, parts, splits),
        }
        let (sides, replay) = if self.is_replay_open {
            split(ui, "Divider above Replay", whole, Cut::TopBottom, &mut splits.above_replay)
        } else {
            let top = whole.bottom() - HEADER;
            (whole.with_max_y(top - GAP), whole.with_min_y(top))
        };
        let (left, right) =
            split(ui, "Divider between the sides", sides, Cut::LeftRight, &mut splits.sides);
        self.inspectors_side(ui, left, parts, splits);
        self.viewers_side(ui, right, parts, splits);
        self.replay(ui, replay, parts);
    }

    /// Why and Readers. Returns false when they are closed.
    pub fn detail(&mut self, ui: &mut Ui, rect: Rect, parts: &mut Parts) -> bool {
        widgets::surface(ui, rect);
        let (mut stays, mut spare) = (true, Rect::ZERO);
        let body = widgets::header(ui, rect, "detail", |ui| {
            for pane in [Pane::Why, Pane::Readers] {
                if widgets::tab(ui, pane.title(), pane == self.detail).clicked() {
                    self.detail = pane;
                }
            }
            at_right(ui, |ui| {
                stays = !widgets::icon_button(ui, Icon::X, "Close Why").clicked();
                spare = ui.available_rect_before_wrap();
            });
        });
        widgets::region(ui, body, self.detail.title(), |ui| {
            parts.inspect(|cx, Panes { why, readers, review, .. }| match self.detail {
                Pane::Why => {
                    why.show(ui, cx, spare, |ui, cx, user, item| review.what_if(ui, cx, user, item))
                }
                _ => readers.show(ui, cx),
            });
        });
        self.is_detail_open &= stays;
        stays
    }

    fn inspectors_side(&mut self, ui: &mut Ui, side: Rect, parts: &mut Parts, splits: &mut Splits) {
        // An open Replay takes the drawer's room.
        let has_drawer =
            self.is_detail_open && (self.is_enlarged || !self.is_replay_open || !self.is_short);
        let usual = 1.0 - (side.height() * 0.43).clamp(DRAWER.0, DRAWER.1) / side.height();
        let (mut rect, mut drawer, mut share) = (side, None, splits.matrix.unwrap_or(usual));
        if has_drawer {
            let (upper, lower) = split(ui, "Divider above Why", side, Cut::TopBottom, &mut share);
            (rect, drawer) = (upper, Some(lower));
            splits.matrix = splits.matrix.map(|_| share).or((share != usual).then_some(share));
        }
        widgets::surface(ui, rect);
        let (body, spare) =
            self.tabs(ui, rect, &[Pane::Matrix, Pane::Compare], self.overview, parts);
        if self.overview == Pane::Matrix && drawer.is_none() && spare.width() > 380.0 {
            let (hint, font) = (parts.panes.matrix.hint(), theme::regular(SMALL));
            ui.painter().text(
                spare.right_center(),
                Align2::RIGHT_CENTER,
                hint,
                font,
                tokens(ui).muted,
            );
        }
        widgets::region(ui, body, self.overview.title(), |ui| {
            parts.inspect(|cx, panes| match self.overview {
                Pane::Compare => panes.graph.compare(ui, cx),
                _ => panes.matrix.show(ui, cx),
            });
        });
        if let Some(drawer) = drawer {
            self.detail(ui, drawer, parts);
        }
    }

    fn viewers_side(&mut self, ui: &mut Ui, side: Rect, parts: &mut Parts, splits: &mut Splits) {
        let Some(mut ui) = viewer::frame(ui, side, parts.session, parts.commands) else { return };
        let (rect, ui) = (ui.max_rect(), &mut ui);
        let all = [Pane::Search, Pane::Ask, Pane::Query, Pane::Graph];
        if self.is_enlarged || side.height() < ROOM_FOR_TWO {
            let front = if self.last_used == Pane::Graph { Pane::Graph } else { self.results };
            return self.viewers_pane(ui, rect, &all, front, parts);
        }
        let (results, picture) =
            split(ui, "Divider above the graph", rect, Cut::TopBottom, &mut splits.results);
        ui.painter().hline(rect.x_range(), picture.top(), Stroke::new(1.0, tokens(ui).border));
        self.viewers_pane(ui, results, &all[..3], self.results, parts);
        self.viewers_pane(ui, picture, &all[3..], Pane::Graph, parts);
    }

    fn viewers_pane(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        tabs: &[Pane],
        front: Pane,
        parts: &mut Parts,
    ) {
        let (body, spare) = self.tabs(ui, rect, tabs, front, parts);
        let (panes, session) = (&mut *parts.panes, parts.session);
        let mut body = body;
        if matches!(front, Pane::Search | Pane::Ask) {
            // Where the header has no room for the switch, it gets a row of its own.
            let mut place = spare;
            if spare.width() < meaning::SWITCH_WIDTH {
                (place, body) = body.split_top_bottom_at_y(body.top() + widgets::HEADER - 6.0);
                place = place.shrink2(egui::vec2(12.0, 0.0)).with_min_y(place.top() + 6.0);
            }
            let builder = egui::UiBuilder::new().id_salt("mode").max_rect(place);
            let ui = &mut ui.new_child(builder.layout(Layout::right_to_left(Align::Center)));
            meaning::switch(ui, &session.retrieval, parts.commands);
        }
        let viewing = session.viewing(parts.display.presenting, parts.commands);
        widgets::region(ui, body, front.title(), |ui| {
            let Some(mut viewing) = viewing else {
                if let Some(failure) = session.fault_failure() {
                    widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &failure.to_string());
                } else if session.shown_fault().is_some() {
                    ui.label(widgets::muted("Switching the fault on…"));
                }
                return;
            };
            match front {
                Pane::Ask => panes.ask.ask(ui, &mut viewing),
                Pane::Query => panes.graph.query(ui, &mut viewing),
                Pane::Graph => {
                    let query =
                        if self.results == Pane::Search { panes.search.query() } else { "" };
                    panes.graph.graph(ui, &mut viewing, spare, query);
                }
                _ => panes.search.show(ui, &mut viewing),
            }
        });
    }

    fn replay(&mut self, ui: &mut Ui, rect: Rect, parts: &mut Parts) {
        widgets::surface(ui, rect);
        let is_open = self.is_replay_open;
        let body = widgets::header(ui, rect, "replay", |ui| {
            let mut toggled = widgets::tab(ui, Pane::Replay.title(), is_open).clicked();
            at_right(ui, |ui| {
                let (icon, label) = if is_open {
                    (Icon::ChevronDown, "Fold Replay")
                } else {
                    (Icon::ChevronUp, "Open Replay")
                };
                toggled |= widgets::icon_button(ui, icon, label).clicked();
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.spacing_mut().item_spacing.x = 8.0;
                    parts.inspect(|cx, panes| replay::line(ui, cx, panes));
                });
            });
            if toggled {
                (self.is_replay_open, self.is_enlarged) = (!is_open, false);
                ui.ctx().request_repaint();
            }
        });
        if is_open {
            widgets::region(ui, body, Pane::Replay.title(), |ui| {
                parts.inspect(|cx, panes| replay::show(ui, cx, panes));
            });
        }
    }

    /// The header of a pane that can be enlarged. Returns the room below it, and the room left in it.
    fn tabs(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        tabs: &[Pane],
        front: Pane,
        parts: &mut Parts,
    ) -> (Rect, Rect) {
        if ui.rect_contains_pointer(rect) && ui.input(|input| input.pointer.any_pressed()) {
            self.last_used = front;
        }
        let mut spare = Rect::ZERO;
        let body = widgets::header(ui, rect, tabs[0].title(), |ui| {
            for &pane in tabs {
                if widgets::tab(ui, pane.title(), pane == front).clicked() {
                    parts.commands.push(Command::Show(pane));
                }
            }
            let (icon, label, wanted) = if self.is_enlarged {
                (Icon::Minimize2, "Restore the other panes".into(), None)
            } else {
                (Icon::Maximize2, format!("Enlarge {}", front.title()), Some(front))
            };
            at_right(ui, |ui| {
                if widgets::icon_button(ui, icon, &label).clicked() {
                    parts.commands.push(Command::Enlarge(wanted));
                }
                spare = ui.available_rect_before_wrap();
            });
        });
        (body, spare)
    }
}

fn at_right(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.with_layout(Layout::right_to_left(Align::Center), contents);
}
