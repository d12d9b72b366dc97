//! One real reply from a user's system, and what Sightline makes of it.

use egui::{Label, ScrollArea, Ui};

use super::wording::person;
use crate::lab::outside::{Connection, Pointers};
use crate::support::text::{count, plain_line, plain_text};
use crate::ui::context::Inspector;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, caption, id_text, muted, strong};

const SHOWN_BYTES: usize = 20_000;

/// Returns the suggested pointers when the user takes them.
pub fn show<'a>(ui: &mut Ui, cx: &Inspector, connection: &'a Connection) -> Option<&'a Pointers> {
    let Connection { user, question, reply, suggested, text, items, problem } = connection;
    if cx.presenting && !cx.is_fictional() {
        ui.label(muted("The reply is not shown while presenting."));
        return None;
    }
    ui.add(Label::new(strong(format!("Asked as {}: {question}", person(cx, user)))).wrap());
    match problem {
        Some(problem) => {
            let message = format!("It replied, but {problem}.");
            widgets::notice(ui, Icon::CircleAlert, tokens(ui).warning, &message);
        }
        None => {
            let words = count(text.iter().flat_map(|text| text.split_whitespace()).count(), "word");
            let message =
                format!("Connected. Read {words} of answer and {}.", count(items.len(), "source"));
            widgets::notice(ui, Icon::CircleCheck, tokens(ui).good, &message);
        }
    }
    let suggested = suggested.as_ref().filter(|it| it.ids.is_some() || it.text.is_some());
    let taken = suggested.filter(|pointers| {
        let card = widgets::card(ui, |ui| {
            ui.label(caption("Suggested pointers"));
            for (name, pointer) in
                [("ids", &pointers.ids), ("text", &pointers.text), ("scores", &pointers.scores)]
            {
                pointer.iter().for_each(|it| drop(ui.label(id_text(format!("{name}: {it}")))));
            }
            widgets::button(ui, Icon::Check, "Use these").clicked()
        });
        card.inner
    });
    ScrollArea::vertical().id_salt("reply").auto_shrink(false).show(ui, |ui| {
        if let Some(text) = text {
            ui.label(caption("Its answer"));
            ui.add(Label::new(plain_line(&text[..text.floor_char_boundary(SHOWN_BYTES)])).wrap());
        }
        ui.label(caption("The reply as it came"));
        let start = plain_text(&reply[..reply.floor_char_boundary(SHOWN_BYTES)]);
        ui.add(Label::new(egui::RichText::new(start).monospace().size(11.5)).wrap());
    });
    taken
}
