//! The matrix's controls: search, grouping, order, comparing two users and zoom.

use egui::{Align, Button, Layout, Ui};

use super::{MatrixPane, Narrowing};
use crate::matrix::{ColumnGrouping, RowGrouping};
use crate::matrix::{Extent, Order, Shape};
use crate::model::UserIx;
use crate::support::text::plain_line;
use crate::ui::context::Inspector;
use crate::ui::widgets::{self, Icon, caption};

const ROW_ORDERS: [(Order, &str); 4] = [
    (Order::Id, "Id"),
    (Order::Name, "Name"),
    (Order::MostVisible, "Sees most"),
    (Order::LeastVisible, "Sees least"),
];
const COLUMN_ORDERS: [(Order, &str); 4] = [
    (Order::Id, "Id"),
    (Order::Name, "Title"),
    (Order::MostVisible, "Most readers"),
    (Order::LeastVisible, "Fewest readers"),
];

impl MatrixPane {
    pub(super) fn toolbar(&mut self, ui: &mut Ui, cx: &Inspector) {
        let is_wide = ui.available_width() > 640.0;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            let width = (ui.available_width() - 520.0).clamp(110.0, 260.0);
            widgets::search_field(ui, &mut self.text, "Find people or items", width);
            if let Some(shape) = &mut self.shape {
                let people = RowGrouping::ALL.map(|rows| (rows, rows.label()));
                let items = ColumnGrouping::ALL.map(|columns| (columns, columns.label()));
                let order = (&mut shape.column_order, &COLUMN_ORDERS[..]);
                axis_menu(ui, "Items", is_wide, (&mut shape.columns, &items), order);
                let order = (&mut shape.row_order, &ROW_ORDERS[..]);
                axis_menu(ui, "People", is_wide, (&mut shape.rows, &people), order);
            }
            let label = if is_wide { "Sensitive only" } else { "Sensitive" };
            let switch = ui.add(Button::new(label).selected(self.is_sensitive_only));
            self.is_sensitive_only ^= switch
                .accessible_name("Sensitive only")
                .on_hover_text("Only the items that Review counts as sensitive")
                .clicked();
            let switch = Button::new(widgets::icon(Icon::Pencil)).selected(self.is_about_writing);
            self.is_about_writing ^= cx.snapshot.kb().policy.is_none()
                && ui
                    .add(switch)
                    .accessible_name("Who can edit")
                    .on_hover_text("Show who can edit each item, in place of who can read it")
                    .clicked();
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                self.zoom_buttons(ui, is_wide);
                self.compare_button(ui, cx);
            });
        });
        self.way_back(ui);
    }

    fn zoom_buttons(&mut self, ui: &mut Ui, is_wide: bool) {
        let is_fitted = self.grid.viewport.shows_everything();
        let fit = |ui: &mut Ui| widgets::icon_button(ui, Icon::Scan, "Fit the whole matrix");
        if ui.add_enabled_ui(!is_fitted, fit).inner.clicked() {
            self.grid.viewport.reset(0.0);
        }
        for (icon, label, steps) in
            [(Icon::ZoomIn, "Zoom the matrix in", 1), (Icon::ZoomOut, "Zoom the matrix out", -1)]
        {
            if is_wide && widgets::icon_button(ui, icon, label).clicked() {
                self.grid.zoom(steps);
            }
        }
    }

    fn compare_button(&mut self, ui: &mut Ui, cx: &Inspector) {
        let Some(viewer) = cx.viewer else { return };
        let button =
            widgets::icon_button(ui, Icon::ArrowLeftRight, "Compare the viewer with another user");
        if button.clicked() {
            self.other_user.toggle(None);
        }
        if let Some(other) = self.other_user.user(&button, &cx.snapshot.kb().users) {
            self.compare(viewer, other, cx);
        }
    }

    fn compare(&mut self, viewer: UserIx, other: UserIx, cx: &Inspector) {
        let kb = cx.snapshot.kb();
        self.trail.push(Narrowing {
            label: format!(
                "Only one of {} and {}",
                kb.user(viewer).label(),
                kb.user(other).label()
            ),
            scope: Extent {
                users: Some([viewer, other].into()),
                only_differences: true,
                ..Extent::default()
            },
            numbered_as: cx.snapshot.clone(),
            outer_shape: self.shape.replace(Shape::default()),
        });
    }

    fn way_back(&mut self, ui: &mut Ui) {
        let Some(last) = self.trail.last() else { return };
        let chip =
            Button::new((widgets::icon(Icon::ArrowLeft), plain_line(&last.label).into_owned()))
                .gap(4.0)
                .selected(true)
                .truncate();
        if ui
            .add(chip)
            .accessible_name(format!("Leave {}", last.label))
            .on_hover_text("Go back to the wider matrix")
            .clicked()
        {
            self.shape = self.trail.pop().and_then(|left| left.outer_shape);
        }
    }
}

/// An order applies to single users or items, so choosing one also chooses those.
fn axis_menu<G: Copy + PartialEq + Default>(
    ui: &mut Ui,
    name: &str,
    is_wide: bool,
    (grouping, groupings): (&mut G, &[(G, &str)]),
    (order, orders): (&mut Order, &[(Order, &str)]),
) {
    let current =
        groupings.iter().find(|(each, _)| each == grouping).map_or("", |(_, label)| label);
    widgets::menu(ui, name, if is_wide { current } else { name }, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.label(caption(format!("{name} by")));
        for &(each, label) in groupings {
            if ui.selectable_value(grouping, each, label).clicked() {
                *order = Order::Id;
            }
        }
        ui.add_space(8.0);
        ui.label(caption("Sort by"));
        for &(each, label) in orders {
            if ui.selectable_label(*order == each && *grouping == G::default(), label).clicked() {
                (*order, *grouping) = (each, G::default());
            }
        }
    });
}
