//! The card of the selected node.

use egui::{Align, Grid, Label, Layout, RichText, ScrollArea, Ui};

use crate::model::Name;
use crate::model::mentions::spell_mentions;
use crate::support::text::{plain_line, plain_text, thousands};
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, id_text, muted, paint_line, strong};
use crate::view::facts::{Details, Scene};

const MOST_EDGES: usize = 60;
/// A longer value is prose, and gets the card's whole width.
const LONGEST_CELL: usize = 48;

pub enum Wish {
    Close,
    Read,
    Focus,
    Select(Name),
}

pub fn show(ui: &mut Ui, scene: &Scene, at: usize, details: &Details) -> Option<Wish> {
    let (mark, mut wish) = (&scene.marks[at], None);
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for (icon, label, asked) in [
                (Icon::X, "Close the card", Wish::Close),
                (Icon::Focus, "Focus on its neighbourhood", Wish::Focus),
                (Icon::BookOpen, "Read this node", Wish::Read),
            ] {
                if widgets::icon_button(ui, icon, label).clicked() {
                    wish = Some(asked);
                }
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(id_text(&mark.id)).truncate())
            });
        });
    });
    ScrollArea::vertical().id_salt(&mark.id).auto_shrink(false).show(ui, |ui| {
        ui.add(Label::new(strong(&mark.label)).wrap());
        fields(ui, details);
        wish = edges(ui, scene, at).map(Wish::Select).or(wish.take());
    });
    wish
}

fn fields(ui: &mut Ui, details: &Details) {
    let (prose, cells): (Vec<_>, Vec<_>) =
        details.iter().partition(|(_, value)| value.len() > LONGEST_CELL);
    for (_, text) in prose {
        ui.add(Label::new(plain_text(&spell_mentions(text))).wrap());
    }
    ui.spacing_mut().interact_size.y = 16.0;
    Grid::new("fields").num_columns(2).spacing([10.0, 2.0]).show(ui, |ui| {
        for (name, value) in cells {
            ui.label(muted(name).size(SMALL));
            ui.add(
                Label::new(RichText::new(plain_line(&spell_mentions(value))).size(SMALL)).wrap(),
            );
            ui.end_row();
        }
    });
}

/// Returns the neighbour that was clicked.
fn edges(ui: &mut Ui, scene: &Scene, at: usize) -> Option<Name> {
    let outgoing = scene
        .arrows
        .iter()
        .filter(|arrow| arrow.0 == at)
        .map(|(_, to, relation)| ("→", relation, *to));
    let incoming = scene
        .arrows
        .iter()
        .filter(|arrow| arrow.1 == at)
        .map(|(from, _, relation)| ("←", relation, *from));
    let mut clicked = None;
    ui.spacing_mut().item_spacing.y = 0.0;
    for (arrow, relation, other) in outgoing.chain(incoming).take(MOST_EDGES) {
        let (other, how) = (&scene.marks[other], format!("{arrow} {relation}"));
        let (row, rect) = widgets::list_row(ui, 34.0, false, &format!("{how} {}", other.label));
        let (upper, lower) = rect.expand2([6.0, -2.0].into()).split_top_bottom_at_fraction(0.46);
        paint_line(ui.painter(), upper, &how, theme::regular(SMALL), tokens(ui).muted);
        paint_line(ui.painter(), lower, &other.label, theme::regular(BODY), tokens(ui).text);
        clicked = clicked.or(row.clicked().then(|| other.id.clone()));
    }
    if scene.marks[at].degree > MOST_EDGES {
        ui.label(muted(format!("and {} more", thousands(scene.marks[at].degree - MOST_EDGES))));
    }
    clicked
}
