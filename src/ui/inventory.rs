//! The Overview and People panes: what the open knowledge base holds.

use egui::{Label, Rect, RichText, ScrollArea, Sense, Ui, vec2};

use super::command::{Command, Viewpoint};
use super::context::Inspector;
use super::job::Asking;
use super::panes::{Pane, Screen};
use super::theme::{self, BODY, CONTROL, SMALL, TITLE, tokens};
use super::widgets::{self, Icon, caption, muted, paint_line};
use crate::model::{Name, User};
use crate::support::text::{count, some_of, thousands};
use crate::workspace::find::{FindPeople, TakeInventory};

const WIDEST: f32 = 960.0;
const MOST_BARS: usize = 12;
/// Each heading, and its share of the width.
const COLUMNS: [(&str, f32); 4] =
    [("Name", 0.22), ("Id or address", 0.26), ("Kind", 0.12), ("Groups", 0.4)];

#[derive(Default)]
pub struct Panes {
    inventory: Asking<TakeInventory>,
    text: String,
    people: Asking<FindPeople>,
}

impl Panes {
    pub fn overview(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let status = self.inventory.ask(ui.ctx(), TakeInventory(cx.snapshot.clone()));
        let (Some(inventory), kb) = (widgets::ready(ui, status), cx.snapshot.kb()) else { return };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let whole = ui.available_rect_before_wrap().shrink(16.0);
            let page = whole.shrink2(vec2((whole.width() - WIDEST).max(0.0) / 2.0, 0.0));
            ui.scope_builder(egui::UiBuilder::new().max_rect(page), |ui| {
                let name = widgets::strong(kb.name.as_deref().unwrap_or("Import"));
                ui.add(Label::new(name.font(theme::semibold(TITLE))).truncate());
                let place = match cx.location {
                    Some(location) if location.path().is_some() => {
                        format!("{location}, which reloads when you save it")
                    }
                    Some(_) => {
                        "A built-in demo. Every person and company in it is fictional.".into()
                    }
                    None => "Imported, and not saved yet".into(),
                };
                ui.add(Label::new(muted(place)).truncate());
                ui.add_space(12.0);
                let figures = [
                    ("People", kb.users.len()),
                    ("Groups", inventory.groups),
                    ("Items", kb.item_count()),
                    ("Folders", inventory.folders),
                ];
                ui.columns(figures.len(), |columns| {
                    for (ui, (label, number)) in columns.iter_mut().zip(figures) {
                        widgets::card(ui, |ui| {
                            ui.label(caption(label));
                            ui.label(RichText::new(thousands(number)).font(theme::semibold(TITLE)));
                        });
                    }
                });
                ui.add_space(12.0);
                ui.columns_const(|[left, right]| {
                    bars(left, "Items by source", &inventory.items_by_source);
                    bars(right, "People by kind", &inventory.people_by_kind);
                });
                ui.add_space(16.0);
                ui.horizontal(|ui| {
                    if widgets::button(ui, Icon::FolderOpen, "Open other data").clicked() {
                        cx.commands.push(Command::Do(super::action::Action::Open));
                    }
                    if widgets::button(ui, Icon::Import, "Import exports").clicked() {
                        cx.commands.push(Command::Show(Pane::Import));
                    }
                });
            });
        });
    }

    pub fn people(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let request = FindPeople { snapshot: cx.snapshot.clone(), text: self.text.clone() };
        self.people.ask(ui.ctx(), request);
        let last = self.people.last().filter(|(asked, _)| asked.snapshot == *cx.snapshot);
        let found = last.map_or(&[][..], |(_, found)| found);
        ui.horizontal(|ui| {
            if widgets::search_field(ui, &mut self.text, "Find by name, kind or group", 280.0)
                .changed()
            {
                ui.ctx().request_repaint();
            }
            ui.label(muted(format!(
                "{}. Click one to view as them.",
                count(found.len(), "person")
            )));
        });
        let (head, _) = ui.allocate_exact_size(vec2(ui.available_width(), 20.0), Sense::hover());
        for (cell, (title, _)) in cells(head.shrink2(vec2(8.0, 0.0))).zip(COLUMNS) {
            paint_line(ui.painter(), cell, title, theme::semibold(SMALL), tokens(ui).muted);
        }
        widgets::rows(ui, "people", CONTROL + 2.0, found.len(), |ui, at| {
            let kb = cx.snapshot.kb();
            let (user, groups) =
                (kb.user(found[at]), cx.snapshot.policy().direct_groups_of(found[at]));
            let groups: Vec<_> = groups.map(|id| kb.group_label(id)).collect();
            let (row, rect) =
                widgets::list_row(ui, CONTROL + 2.0, cx.viewer == Some(found[at]), user.label());
            let address = user.email.as_ref().unwrap_or(&user.id);
            let texts =
                [user.label(), address, &standing(user), &some_of(&groups, 6)].map(str::to_owned);
            for (column, (cell, text)) in cells(rect).zip(texts).enumerate() {
                let ink = if column == 0 { tokens(ui).text } else { tokens(ui).muted };
                paint_line(ui.painter(), cell, &text, theme::regular(BODY), ink);
            }
            if row.clicked() {
                cx.commands.extend([
                    Command::ViewAs(Viewpoint::User(user.id.clone())),
                    Command::Go(Screen::Explore),
                ]);
            }
        });
    }
}

fn standing(user: &User) -> String {
    format!("{}{}", user.kind.name(), if user.active { "" } else { ", inactive" })
}

fn cells(row: Rect) -> impl Iterator<Item = Rect> {
    COLUMNS.into_iter().scan(row.left(), move |left, (_, share)| {
        let start = std::mem::replace(left, *left + row.width() * share);
        Some(Rect::from_x_y_ranges(start..=*left - 12.0, row.y_range()))
    })
}

/// `parts` has the largest first.
fn bars(ui: &mut Ui, title: &str, parts: &[(Name, usize)]) {
    ui.label(caption(title));
    let (tokens, most) = (tokens(ui), parts.first().map_or(1, |part| part.1));
    for (name, number) in parts.iter().take(MOST_BARS) {
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), 20.0), Sense::hover());
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Label, true, format!("{name}: {number}"))
        });
        let (label, track) = rect.split_left_right_at_fraction(0.3);
        let length = ((track.width() - 84.0) * *number as f32 / most as f32).max(2.0);
        let bar = track.with_max_x(track.left() + length).shrink2(vec2(0.0, 5.0));
        paint_line(ui.painter(), label, name, theme::regular(BODY), tokens.text);
        ui.painter().rect_filled(bar, 2, tokens.outcome(crate::access::Outcome::Visible));
        paint_line(
            ui.painter(),
            track.with_min_x(bar.right() + 8.0),
            &thousands(*number),
            theme::regular(SMALL),
            tokens.muted,
        );
    }
    if parts.len() > MOST_BARS {
        ui.label(muted(format!("and {} more", thousands(parts.len() - MOST_BARS))));
    }
}
