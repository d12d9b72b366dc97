//! The grid as one widget: it lays out the headers and cells, and answers the mouse and the keys.

use std::sync::Arc;

use egui::{
    EventFilter, Key, Modifiers, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, UiBuilder,
    WidgetInfo, vec2,
};

use super::arrangement::{ITEMS, PEOPLE, turned};
use super::cells::{self, LEGIBLE, SMALLEST_MARK};
use super::describe::{Detail, describe, members_of};
use super::headers::{self, Marked};
use super::navigator::{self, BAR};
use super::picture::Inks;
use super::viewport::{COMFORTABLE, READABLE, Viewport};
use crate::matrix::Arrangement;
use crate::matrix::{ColumnGrouping, RowGrouping};
use crate::model::{ItemIx, UserIx};
use crate::ui::command::{Cells, Command};
use crate::ui::context::{Inspector, Viewpoint};
use crate::ui::job::{Asking, ByAddress};
use crate::ui::theme::tokens;
use crate::ui::widgets;
use crate::workspace::matrix::{Outline, Rasterise, Tiles};

const ZOOM_STEP: f32 = 1.6;

#[derive(Default)]
pub struct Grid {
    pub viewport: Viewport,
    whole: Asking<Rasterise>,
    /// The part in sight, when the whole is too coarse for the zoom or not yet drawn.
    part: Asking<Rasterise>,
    /// The chosen band of people, and of items.
    cursor: [Option<usize>; 2],
    /// What the cursor was last put on.
    followed: Option<(ByAddress<Arrangement>, Option<UserIx>, Option<ItemIx>)>,
    wants_focus: bool,
}

impl Grid {
    pub fn focus(&mut self) {
        self.wants_focus = true;
    }

    pub fn zoom(&mut self, steps: i32) {
        let chosen = self.cursor[0]
            .zip(self.cursor[1])
            .map(|cell| self.viewport.cell_rect(cell.into()).center());
        let anchor = chosen
            .filter(|&chosen| self.viewport.area.contains(chosen))
            .unwrap_or(self.viewport.area.min);
        self.viewport.zoom_by(ZOOM_STEP.powi(steps), anchor);
    }

    /// The picture of the whole of `arrangement`, once it is drawn or estimated.
    pub fn picture_of(&self, arrangement: &Arc<Arrangement>) -> Option<Arc<Tiles>> {
        best_picture(&self.whole, arrangement)
    }

    /// Returns the cells to open up, if the user asked for that.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        arrangement: &Arc<Arrangement>,
        inks: Inks,
        outline: Option<&Outline>,
    ) -> Option<Cells> {
        let rect = ui.max_rect();
        let header = headers::Header::suited_to(ui, rect, arrangement, cx);
        let corner = Rect::from_min_size(rect.min, vec2(header.titles_width, header.height));
        let area = Rect::from_min_max(corner.max, rect.max - vec2(BAR.max(header.overhang()), BAR));
        if !area.is_positive() {
            return None;
        }
        // A drawer must not cover the cell that it is about.
        let has_shrunk = area.height() < self.viewport.area.height() - COMFORTABLE * 2.0;
        self.viewport.place(area, turned(arrangement.size()));
        if let Some(band) = self.cursor[ITEMS].filter(|_| has_shrunk) {
            self.viewport.reveal(ITEMS, band);
        }
        self.follow(cx, arrangement);

        let response = ui.interact(rect, ui.make_persistent_id("cells"), Sense::click_and_drag());
        self.move_by_pointer(ui, &response);
        let hovered = response
            .hover_pos()
            .filter(|_| !response.dragged())
            .map_or([None; 2], |pointer| self.bands_at(pointer, &header));
        let clicked = response
            .interact_pointer_pos()
            .filter(|_| response.clicked_by(egui::PointerButton::Primary))
            .map(|pointer| self.bands_at(pointer, &header));
        let drill = match clicked {
            Some(bands) => self.click(&response, bands, cx, arrangement),
            None => self.move_by_keys(ui, &response, cx, arrangement),
        };

        let (whole, part) = self.pictures(ui, cx, arrangement, outline);
        let is_enough = part.as_ref().is_some_and(|part| part.covers(&self.viewport.in_sight()));
        let pictures: Vec<_> =
            whole.clone().filter(|_| !is_enough).into_iter().chain(part).collect();
        pictures.iter().for_each(|picture| cells::paint(ui, &self.viewport, picture, inks));
        let marked = Marked { chosen: self.cursor, hovered };
        headers::paint_corner(ui, corner, arrangement);
        let titles = Rect::from_x_y_ranges(corner.x_range(), area.y_range());
        header.paint_items(ui, titles, &self.viewport, arrangement, cx, marked);
        let names = Rect::from_x_y_ranges(area.left()..=rect.right(), corner.y_range());
        header.paint(ui, names, &self.viewport, arrangement, cx, marked);
        self.paint_cursor(ui, response.has_focus());
        self.name_cells(ui, response, hovered, |bands, detail| {
            describe(bands, detail, cx, arrangement, &pictures)
        });
        navigator::scroll_bars(ui, &mut self.viewport);
        if let Some(whole) = whole {
            navigator::minimap(ui, &mut self.viewport, &whole, inks);
        } else if pictures.is_empty() {
            // Filled, because the cursor's lines may run behind it.
            let ui = &mut ui.new_child(UiBuilder::new().max_rect(area.shrink(12.0)));
            let frame = egui::Frame::new().fill(ui.visuals().panel_fill);
            frame.show(ui, |ui| widgets::ready(ui, self.whole.status()));
        }
        drill
    }

    /// Keeps the cursor on the viewer and the selected item, wherever they were chosen.
    fn follow(&mut self, cx: &Inspector, arrangement: &Arc<Arrangement>) {
        let current = (ByAddress(arrangement.clone()), cx.viewer, cx.selected);
        let before = self.followed.replace(current.clone());
        let arranged = |arrangement: &Arrangement| (arrangement.scope.clone(), arrangement.shape);
        if before.as_ref().is_none_or(|(before, ..)| arranged(&before.0) != arranged(arrangement)) {
            self.start_over(arrangement);
        }
        let is_new = before.as_ref().is_none_or(|(before, ..)| *before != current.0);
        let (viewer, selected) =
            before.map_or((None, None), |(_, viewer, selected)| (viewer, selected));
        let (rows, columns) = (&arrangement.rows, &arrangement.columns);
        // Bands may overlap, so the cursor stays if it is already on one that fits.
        if is_new || selected != cx.selected {
            let kept = self.cursor[ITEMS].filter(|&at| {
                !is_new && cx.selected.is_some_and(|item| columns.members(at).contains(&item))
            });
            self.cursor[ITEMS] = kept.or_else(|| arrangement.column_of(cx.selected?));
        }
        if is_new || viewer != cx.viewer {
            let kept = self.cursor[PEOPLE].filter(|&at| {
                !is_new && cx.viewer.is_some_and(|user| rows.members(at).contains(&user))
            });
            self.cursor[PEOPLE] = kept.or_else(|| arrangement.row_of(cx.viewer?));
        }
        for (axis, has_moved) in
            [viewer != cx.viewer, selected != cx.selected].into_iter().enumerate()
        {
            if let Some(band) = self.cursor[axis].filter(|_| has_moved) {
                self.viewport.reveal(axis, band);
            }
        }
    }

    /// Folded bands are for seeing the whole; anything else is for reading cells.
    fn start_over(&mut self, arrangement: &Arrangement) {
        self.viewport.reset(0.0);
        let is_folded = arrangement.shape.rows == RowGrouping::Similar
            || arrangement.shape.columns == ColumnGrouping::Similar;
        let cell = self.viewport.cell();
        if !is_folded && (cell.x < LEGIBLE || cell.y < READABLE) {
            self.viewport.reset(COMFORTABLE);
        }
    }

    /// The pictures of the whole and of the part in sight, as far as they are needed and ready.
    fn pictures(
        &mut self,
        ui: &Ui,
        cx: &Inspector,
        arrangement: &Arc<Arrangement>,
        outline: Option<&Outline>,
    ) -> (Option<Arc<Tiles>>, Option<Arc<Tiles>>) {
        let diff = cx.diff.filter(|_| arrangement.world == cx.world());
        let request = |job: &mut Asking<Rasterise>, bands| {
            let (diff, outline) =
                (diff.cloned(), outline.filter(|_| arrangement.world == cx.world()).cloned());
            job.ask(ui.ctx(), Rasterise { arrangement: arrangement.clone(), bands, diff, outline });
            best_picture(job, arrangement)
        };
        let (whole, cell) = (request(&mut self.whole, arrangement.whole()), self.viewport.cell());
        let is_fine = |picture: &Arc<Tiles>| {
            (0..2).all(|axis| {
                picture.grain()[axis] == 1
                    || picture.grain()[axis] as f32 * cell[axis] < SMALLEST_MARK * 2.0
            })
        };
        // Snapped outwards, so that scrolling a little asks for nothing new.
        let around = [0, 1].map(|axis| {
            let in_sight = self.viewport.in_sight()[axis].clone();
            let step = in_sight.len().next_power_of_two().div_ceil(2);
            (in_sight.start / step).saturating_sub(1) * step
                ..self.viewport.bands[axis].min((in_sight.end.div_ceil(step) + 1) * step)
        });
        let around = turned(around);
        let needs_part = !whole.as_ref().is_some_and(is_fine) && around != arrangement.whole();
        let part = needs_part.then(|| request(&mut self.part, around)).flatten();
        (whole, part)
    }

    fn bands_at(&self, pointer: egui::Pos2, header: &headers::Header) -> [Option<usize>; 2] {
        let area = self.viewport.area;
        if pointer.y < area.top() {
            [header.band_at(&self.viewport, pointer), None]
        } else if pointer.x < area.left() {
            [None, self.viewport.band_at(1, pointer.y)]
        } else {
            self.viewport
                .cell_at(pointer)
                .filter(|_| area.contains(pointer))
                .map_or([None; 2], |cell| cell.map(Some))
        }
    }

    fn move_by_pointer(&mut self, ui: &Ui, response: &Response) {
        self.viewport.pan(response.drag_delta());
        let Some(pointer) = response.hover_pos() else { return };
        let (mut scroll, zoom) =
            ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
        if self.viewport.share().height() >= 1.0 {
            scroll = vec2(scroll.x + scroll.y, 0.0);
        }
        self.viewport.pan(scroll);
        if zoom != 1.0 {
            self.viewport.zoom_by(zoom, self.viewport.area.clamp(pointer));
        }
    }

    fn click(
        &mut self,
        response: &Response,
        bands: [Option<usize>; 2],
        cx: &mut Inspector,
        arrangement: &Arrangement,
    ) -> Option<Cells> {
        response.request_focus();
        if response.double_clicked() {
            let side = self.viewport.cell().min_elem();
            if let ([Some(column), Some(row)], true) = (bands, side < LEGIBLE) {
                self.viewport
                    .zoom_by(COMFORTABLE / side, self.viewport.cell_rect([column, row]).center());
                self.choose(bands, cx, arrangement);
                return None;
            }
            return members_of(bands, cx, arrangement);
        }
        if self.choose(bands, cx, arrangement) { None } else { members_of(bands, cx, arrangement) }
    }

    /// Moves the cursor there. Returns false for a rolled-up band, for which nobody can stand.
    fn choose(
        &mut self,
        [people, items]: [Option<usize>; 2],
        cx: &mut Inspector,
        arrangement: &Arrangement,
    ) -> bool {
        self.viewport.hold_height();
        self.cursor = [people.or(self.cursor[PEOPLE]), items.or(self.cursor[ITEMS])];
        let user = people.map(|band| arrangement.user_for(band, cx.viewer));
        let item = items.map(|band| arrangement.item_for(band, cx.selected));
        cx.commands.push(match (user, item) {
            (Some(Some(user)), Some(Some(item))) => Command::SelectCell(user, item),
            (Some(Some(user)), None) => {
                Command::ViewAs(Viewpoint::User(cx.snapshot.kb().user(user).id.clone()))
            }
            (None, Some(Some(item))) => Command::SelectItem(item),
            _ => return false,
        });
        true
    }

    fn move_by_keys(
        &mut self,
        ui: &Ui,
        response: &Response,
        cx: &mut Inspector,
        arrangement: &Arrangement,
    ) -> Option<Cells> {
        if std::mem::take(&mut self.wants_focus) {
            response.request_focus();
        }
        if !response.has_focus() {
            return None;
        }
        let arrows = EventFilter {
            horizontal_arrows: true,
            vertical_arrows: true,
            ..EventFilter::default()
        };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
        let presses =
            |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
        match presses(Key::Plus) + presses(Key::Equals) - presses(Key::Minus) {
            0 if presses(Key::Num0) > 0 => self.viewport.reset(0.0),
            0 => {}
            steps => self.zoom(steps as i32),
        }
        let (width, page) = (self.viewport.bands[PEOPLE] as isize, self.viewport.room(1) as isize);
        let steps = [
            presses(Key::ArrowRight) - presses(Key::ArrowLeft)
                + (presses(Key::End) - presses(Key::Home)) * width,
            presses(Key::ArrowDown) - presses(Key::ArrowUp)
                + (presses(Key::PageDown) - presses(Key::PageUp)) * page,
        ];
        if steps != [0, 0] {
            // An arrow pressed just after the grid took the focus must not hand it on.
            ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
            let cell = [0, 1].map(|axis| {
                self.cursor[axis].map_or(0, |band| {
                    band.saturating_add_signed(steps[axis]).min(self.viewport.bands[axis] - 1)
                })
            });
            (0..2).for_each(|axis| self.viewport.reveal(axis, cell[axis]));
            self.choose(cell.map(Some), cx, arrangement);
        } else if presses(Key::Enter) > 0
            && !self.choose([None, self.cursor[ITEMS]], cx, arrangement)
        {
            return members_of(self.cursor, cx, arrangement);
        }
        None
    }

    fn paint_cursor(&self, ui: &Ui, has_focus: bool) {
        let (painter, tokens, covered) =
            (ui.painter_at(self.viewport.area.expand(2.0)), tokens(ui), self.viewport.covered());
        if let Some(band) = self.cursor[PEOPLE] {
            let span = self.viewport.band_span(PEOPLE, band);
            // The outline of a thin band goes around it, or it would cover the viewer's own cells.
            let room = if span.span() < LEGIBLE { 2.0 } else { 0.0 };
            let line = Rect::from_x_y_ranges(span.expand(room), covered.y_range());
            let edge = Stroke::new(if room > 0.0 { 1.0 } else { 1.5 }, tokens.accent);
            painter.rect_stroke(line.translate(vec2(1.0, 1.0)), 4, edge, StrokeKind::Middle);
        }
        if let [Some(column), Some(row)] = self.cursor {
            let cell = self.viewport.cell_rect([column, row]).translate(vec2(1.0, 1.0));
            let cell = Rect::from_center_size(cell.center(), cell.size().max(vec2(7.0, 7.0)));
            let edge = Stroke::new(if has_focus { 2.0 } else { 1.5 }, tokens.text);
            painter.rect_stroke(cell, 4, edge, StrokeKind::Outside);
        }
    }

    fn name_cells(
        &self,
        ui: &Ui,
        response: Response,
        hovered: [Option<usize>; 2],
        describe: impl Fn([Option<usize>; 2], Detail) -> String,
    ) {
        response.widget_info(|| {
            WidgetInfo::labeled(
                Role::Grid,
                true,
                format!("Access matrix. {}", describe(self.cursor, Detail::Brief)),
            )
        });
        if self.viewport.cell().min_elem() >= LEGIBLE && headers::is_announcing(ui) {
            for cell in cells::each_cell(self.viewport.in_sight()) {
                let rect = self.viewport.cell_rect(cell).intersect(self.viewport.area);
                headers::announce(ui, rect, cell, Role::GridCell, || {
                    describe(cell.map(Some), Detail::Brief)
                });
            }
        }
        if hovered != [None; 2] {
            response.on_hover_text_at_pointer(describe(hovered, Detail::Full));
        }
    }
}

/// The exact picture of `arrangement`, or until that is drawn an estimate.
fn best_picture(job: &Asking<Rasterise>, arrangement: &Arc<Arrangement>) -> Option<Arc<Tiles>> {
    let mut pictures =
        job.last().map(|(key, tiles)| (key, tiles.clone())).into_iter().chain(job.partial());
    pictures.find(|(key, _)| Arc::ptr_eq(&key.arrangement, arrangement)).map(|it| it.1)
}
