//! The Why pane: what decides the selected cell.

mod picture;

use egui::{Align, Label, Layout, Rect, ScrollArea, Ui, UiBuilder};

use super::command::Command;
use super::context::Inspector;
use super::job::Asking;
use super::theme::tokens;
use super::widgets::{self, Icon, muted};
use crate::access::{Outcome, Verdict};
use crate::model::{Item, ItemIx, UserIx};
use crate::support::text::{count, plain_text};
use crate::workspace::access::Explain;

const MOST_CAUSES: usize = 30;
const REVEALED_BYTES: usize = 20_000;

#[derive(Default)]
pub struct WhyPane {
    explanation: Asking<Explain>,
    revealed: Option<Revealed>,
}

/// A Reveal lasts for one cell of one snapshot, and ends when a presentation starts.
#[derive(Clone, Copy, PartialEq)]
struct Revealed {
    generation: u64,
    viewer: Option<UserIx>,
    item: ItemIx,
    presenting: bool,
}

impl Revealed {
    fn of(cx: &Inspector, item: ItemIx) -> Self {
        Self {
            generation: cx.snapshot.generation(),
            viewer: cx.viewer,
            item,
            presenting: cx.presenting,
        }
    }
}

impl WhyPane {
    pub fn reveal(&mut self, cx: &Inspector, item: ItemIx) {
        self.revealed = Some(Revealed::of(cx, item));
    }

    /// The verdict and its buttons go in `header`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        header: Rect,
        what_if: impl FnOnce(&mut Ui, &mut Inspector, UserIx, ItemIx),
    ) {
        self.revealed
            .take_if(|revealed| Some(*revealed) != cx.selected.map(|item| Revealed::of(cx, item)));
        let (Some(user), Some(item)) = (cx.viewer, cx.selected) else {
            let hint = "Click a cell of the matrix to see the path from the person to the rule, and every blocker.";
            return widgets::empty_state(ui, Icon::MousePointerClick, "No cell is selected", hint);
        };
        let status = self.explanation.ask(ui.ctx(), Explain { world: cx.world(), user, item });
        let Some(explanation) = widgets::ready(ui, status) else { return };
        let row =
            UiBuilder::new().id_salt("heading").max_rect(header.shrink2(egui::vec2(4.0, 0.0)));
        let mut row = ui.new_child(row.layout(Layout::right_to_left(Align::Center)));
        row.set_clip_rect(header);
        heading(&mut row, cx, user, item, explanation.verdict);
        ScrollArea::vertical().id_salt((user, item)).auto_shrink(false).show(ui, |ui| {
            if self.revealed.is_some() {
                let text = cx.snapshot.kb().item(item).text();
                let text = if text.is_empty() {
                    "This item has no text."
                } else {
                    &text[..text.floor_char_boundary(REVEALED_BYTES)]
                };
                widgets::notice(ui, Icon::Eye, tokens(ui).warning, &plain_text(text));
            }
            let causes = &explanation.because[..explanation.because.len().min(MOST_CAUSES)];
            picture::show(ui, cx, (user, item), explanation.verdict, causes);
            if let Some(rest @ 1..) = explanation.because.len().checked_sub(MOST_CAUSES) {
                ui.label(muted(format!(
                    "`sightline explain` lists {}.",
                    count(rest, "more cause")
                )));
            }
            what_if(ui, cx, user, item);
        });
    }
}

fn heading(ui: &mut Ui, cx: &mut Inspector, user: UserIx, at: ItemIx, verdict: Verdict) {
    let (kb, title) = (cx.snapshot.kb(), cx.title(at));
    let item = kb.item(at);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        if widgets::icon_button(ui, Icon::Pin, "Pin this cell as a probe").clicked() {
            cx.commands.push(Command::Pin(user, at));
        }
        if verdict == Verdict::Visible {
            if widgets::button(ui, Icon::BookOpen, "Read").clicked() {
                cx.commands.push(Command::read(item.id()));
            }
        } else if widgets::button(ui, Icon::Eye, "Reveal")
            .on_hover_text("Show the hidden text here. This is logged in Audit.")
            .clicked()
        {
            cx.commands.push(Command::Reveal(at));
        }
        if let Item::Doc(doc) = item
            && let Some(url) = doc.content.url.as_ref().filter(|_| !cx.presenting)
        {
            ui.add_space(4.0);
            widgets::link_icon(ui, "Open the original", url);
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            if ui.available_width() > 620.0 {
                widgets::verdict_pill(ui, verdict);
            }
            ui.add_space(4.0);
            let verb = match verdict.outcome() {
                Outcome::Visible => "sees",
                Outcome::Unknown => "may or may not see",
                Outcome::LinkOnly => "needs a link to see",
                Outcome::Denied | Outcome::OutOfScope => "cannot see",
            };
            let cell = kb.policy.as_ref().and_then(|it| it.cell("", item.id(), cx.now));
            let verb = cell.map_or(verb.into(), |cell| match verdict.outcome() {
                Outcome::Visible => format!("has {} on", cell.action),
                Outcome::Unknown => format!("may or may not have {} on", cell.action),
                _ => format!("lacks {} on", cell.action),
            });
            let sentence =
                muted(format!("{} {verb} {title}", kb.user(user).label())).color(tokens(ui).text);
            if ui.add(Label::new(sentence).truncate().sense(egui::Sense::click())).clicked() {
                cx.commands.push(Command::SelectItem(at));
            }
        });
    });
}
