//! The Matrix pane: items by people, painted directly and virtualised both ways.

mod arrangement;
mod cells;
mod describe;
mod grid;
mod headers;
mod legend;
mod navigator;
mod picture;
mod policy_bar;
#[cfg(test)]
mod tests;
mod toolbar;
mod viewport;

use egui::{Align, Layout, Ui, UiBuilder};

use super::command::Cells;
use super::context::Inspector;
use super::job::Asking;
use super::theme::tokens;
use super::widgets::{self, Icon, UserPicker};
use crate::matrix::{ColumnGrouping, RowGrouping};
use crate::matrix::{Extent, Shape};
use crate::model::UserIx;
use crate::view::Snapshot;
use crate::workspace::faulty::OpenCells;
use crate::workspace::matrix::{Arrange, FindSensitive, Outline, TakeCensus};
use crate::workspace::perspective::ChooseAction;
use grid::Grid;
use picture::Inks;

#[derive(Default)]
pub struct MatrixPane {
    /// `None` until the size of the knowledge base has suggested one.
    shape: Option<Shape>,
    text: String,
    /// Each drill-down or filter, with the shape to go back to.
    trail: Vec<Narrowing>,
    pub is_sensitive_only: bool,
    pub is_coloured_by_reason: bool,
    pub is_about_writing: bool,
    policy_bar: policy_bar::PolicyBar,
    writing: Asking<ChooseAction>,
    sensitive: Asking<FindSensitive>,
    opened: Asking<OpenCells>,
    census: Asking<TakeCensus>,
    arrangement: Asking<Arrange>,
    grid: Grid,
    other_user: UserPicker,
}

struct Narrowing {
    label: String,
    scope: Extent,
    /// The numbers in `scope` hold only while the same users and items do.
    numbered_as: Snapshot,
    outer_shape: Option<Shape>,
}

impl MatrixPane {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        self.policy_bar.show(ui, cx);
        let kb = cx.snapshot.kb();
        if kb.users.is_empty() || kb.item_count() == 0 {
            let hint = "A matrix needs at least one user and one item. The Data screen says if something could not be read.";
            return widgets::empty_state(ui, Icon::Grid3x3, "Nothing to show", hint);
        }
        self.trail.retain_mut(|narrowing| narrowing.renumber(cx.snapshot));
        let mut shape =
            *self.shape.get_or_insert_with(|| shape_for(&Extent::default(), cx.snapshot));
        self.toolbar(ui, cx);
        shape = self.shape.unwrap_or(shape);
        let mut world = cx.world();
        if self.is_about_writing {
            ui.label(widgets::caption(
                "Here Visible means can edit. Why and Readers explain reading.",
            ));
            let status = self.writing.ask(ui.ctx(), ChooseAction { world, action: "write".into() });
            let Some(writing) = widgets::ready(ui, status) else { return };
            world = writing.clone();
        }
        let is_about_reading = !self.is_about_writing;
        let mut among = None;
        if self.is_sensitive_only {
            let (snapshot, location) = (cx.snapshot.clone(), cx.location.cloned());
            let request =
                FindSensitive { snapshot, location, encoder: cx.retrieval.encoder().cloned() };
            let status = self.sensitive.ask(ui.ctx(), request);
            let Some(sensitive) = widgets::ready(ui, status) else { return };
            among = Some(sensitive.clone());
        }
        let inks = Inks { tokens: tokens(ui), by_reason: self.is_coloured_by_reason };
        let outline = cx.faults.first().filter(|_| is_about_reading).and_then(|&fault| {
            let cells = self.opened.ask(ui.ctx(), OpenCells(cx.world(), fault)).ready()?.clone();
            Some(Outline { fault, cells, viewer: cx.viewer })
        });
        let scope = Extent {
            among,
            text: self.text.clone(),
            ..self.trail.last().map(|last| last.scope.clone()).unwrap_or_default()
        };

        let counted = TakeCensus { world, scope };
        let census = self.census.ask(ui.ctx(), counted.clone()).ready().cloned();
        let arrange = Arrange { of: counted, shape, census };
        let mut rest = ui.available_rect_before_wrap();
        let foot =
            UiBuilder::new().id_salt("legend").max_rect(rest).layout(Layout::bottom_up(Align::Min));
        let (mut verdicts, mut by_reason) = (shape.verdicts, inks.by_reason);
        let picture =
            self.arrangement.last().and_then(|(_, arrangement)| self.grid.picture_of(arrangement));
        let changes = cx.diff.filter(|_| is_about_reading).map(|diff| diff.total);
        let estimate = self.census.partial().map(|(_, tally)| *tally);
        let legend = legend::Legend { inks, picture: picture.as_deref(), changes, estimate };
        rest.max.y -= legend.show(
            &mut ui.new_child(foot),
            self.census.status(),
            &mut verdicts,
            &mut by_reason,
        );
        self.is_coloured_by_reason = by_reason;
        self.shape = Some(Shape { verdicts, ..shape });

        let ui = &mut ui.new_child(UiBuilder::new().id_salt("grid").max_rect(rest));
        if arrange.census.is_some() || !shape.needs_census() {
            self.arrangement.ask(ui.ctx(), arrange.clone());
        }
        // The last arrangement stands in while a newer one is made, so that typing does not flicker.
        let arrangement = self
            .arrangement
            .last()
            .map(|(made_for, arrangement)| (arrangement.clone(), *made_for == arrange));
        match arrangement
            .filter(|(arrangement, _)| arrangement.world.snapshot.is_numbered_like(cx.snapshot))
        {
            Some((arrangement, _)) if arrangement.is_empty() => {
                widgets::empty_state(
                    ui,
                    Icon::SearchX,
                    "No cell matches",
                    "Clear the search, Sensitive only or the legend's filter.",
                );
            }
            Some((arrangement, is_current)) => {
                ui.multiply_opacity(if is_current { 1.0 } else { 0.55 });
                if let Some(cells) = self.grid.show(ui, cx, &arrangement, inks, outline.as_ref()) {
                    self.drill(cells, cx.snapshot, shape);
                }
            }
            None => drop(widgets::ready(ui, self.arrangement.status())),
        }
    }

    pub fn narrow(&mut self, cells: Cells, snapshot: &Snapshot) {
        let outer_shape = self.trail.first().map_or(self.shape, |first| first.outer_shape);
        let scope = Extent {
            users: cells.users.map(Into::into),
            items: cells.items.map(Into::into),
            ..Extent::default()
        };
        self.shape = Some(shape_for(&scope, snapshot));
        self.trail = vec![Narrowing {
            label: cells.label,
            scope,
            numbered_as: snapshot.clone(),
            outer_shape,
        }];
        self.text.clear();
        (self.is_sensitive_only, self.is_about_writing) = (false, false);
    }

    /// What a click does.
    pub fn hint(&self) -> &'static str {
        if self.shape.is_some_and(|shape| shape.is_rolled_up()) {
            "Click a cell or a heading to open it up"
        } else {
            "Click a cell to see why, or a name to view as them"
        }
    }

    pub fn focus(&mut self) {
        self.grid.focus();
    }

    /// The users from left to right, for the keys that step through them.
    pub fn user_order(&self, snapshot: &Snapshot) -> Option<&[UserIx]> {
        let (_, arrangement) = self.arrangement.last()?;
        let rows = &arrangement.rows;
        let is_usable = arrangement.world.snapshot.is_numbered_like(snapshot)
            && arrangement.shape.rows == RowGrouping::Each
            && rows.len() > 1;
        is_usable.then(|| rows.members_of(0..rows.len()))
    }

    /// Opens up a band, or the crossing of two.
    fn drill(&mut self, cells: Cells, snapshot: &Snapshot, outer: Shape) {
        let mut scope = self.trail.last().map(|last| last.scope.clone()).unwrap_or_default();
        let mut shape = outer;
        if let Some(users) = cells.users {
            (scope.users, scope.only_differences, shape.rows) =
                (Some(users.into()), false, RowGrouping::Each);
        }
        if let Some(items) = cells.items {
            let has_more_levels = outer.columns == ColumnGrouping::Folder
                && items.len() > FEW
                && scope.items.as_deref() != Some(&items);
            shape.columns =
                if has_more_levels { ColumnGrouping::Folder } else { ColumnGrouping::Each };
            scope.items = Some(items.into());
        }
        self.shape = Some(shape);
        self.trail.push(Narrowing {
            label: cells.label,
            scope,
            numbered_as: snapshot.clone(),
            outer_shape: Some(outer),
        });
    }
}

/// Up to this many rows or columns read well one by one.
const FEW: usize = 150;

fn shape_for(scope: &Extent, snapshot: &Snapshot) -> Shape {
    let (kb, mut shape) = (snapshot.kb(), Shape::suited_to(snapshot));
    if scope.users.as_ref().map_or(kb.users.len(), |users| users.len()) <= FEW {
        shape.rows = RowGrouping::Each;
    }
    if scope.items.as_ref().map_or(kb.item_count(), |items| items.len()) <= FEW {
        shape.columns = ColumnGrouping::Each;
    }
    shape
}

impl Narrowing {
    /// Follows the users and items by id across a reload. Returns false if none is left.
    fn renumber(&mut self, snapshot: &Snapshot) -> bool {
        if !self.numbered_as.is_numbered_like(snapshot) {
            let (old, new) = (self.numbered_as.kb(), snapshot.kb());
            let Extent { users, items, .. } = &mut self.scope;
            *users = users.as_ref().map(|users| {
                users.iter().filter_map(|&user| new.user_by_id(&old.user(user).id)).collect()
            });
            *items = items.as_ref().map(|items| {
                items.iter().filter_map(|&item| new.item_by_id(old.item(item).id())).collect()
            });
            self.numbered_as = snapshot.clone();
        }
        self.scope.users.as_ref().is_none_or(|users| !users.is_empty())
            && self.scope.items.as_ref().is_none_or(|items| !items.is_empty())
    }
}
