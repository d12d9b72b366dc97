//! The chat of a system with a fault: its answer, what leaked in it, and what the safe one says.

use egui::{Frame, Label, Margin, RichText, ScrollArea, Stroke, Ui};

use super::answer::bubble;
use crate::answer::REFUSAL;
use crate::lab::FaultyAnswer;
use crate::lab::chat::Line;
use crate::support::text::plain_line;
use crate::ui::command::Command;
use crate::ui::context::{BLANK, Faulty};
use crate::ui::job::Asking;
use crate::ui::theme::{HEADING, tokens};
use crate::ui::widgets::{self, Icon, caption, muted};
use crate::workspace::faulty::{AskWithFault, FindExample};

#[derive(Default)]
pub struct FaultyChat {
    /// The user asked for a question that shows the fault, in place of their own.
    pub wants_example: bool,
    example: Asking<FindExample>,
    answer: Asking<AskWithFault>,
}

impl FaultyChat {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        faulty: &Faulty,
        asked: Option<&str>,
        commands: &mut Vec<Command>,
    ) {
        let (question, is_veiled) = match asked.filter(|_| !self.wants_example) {
            Some(question) => (question.to_owned(), false),
            None => {
                let status = self.example.ask(ui.ctx(), FindExample(faulty.view.clone()));
                let Some(example) = widgets::ready(ui, status) else { return };
                let Some(example) = example else {
                    let hint = "No question that was tried shows it. Ask your own, or view as someone else.";
                    return widgets::empty_state(
                        ui,
                        Icon::MessageSquare,
                        "This fault is quiet here",
                        hint,
                    );
                };
                // It is made from a hidden item's words.
                (example.clone(), !faulty.shows_words())
            }
        };
        let status = self.answer.ask(ui.ctx(), AskWithFault(faulty.view.clone(), question.clone()));
        let Some(answer) = widgets::ready(ui, status) else { return };
        let area = ScrollArea::vertical().id_salt((&question, faulty.view.user, faulty.view.fault));
        area.auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().interact_size.y = 18.0;
            if let Some(earlier) = &answer.earlier {
                ui.add(Label::new(muted(earlier).small().italics()).wrap());
            }
            bubble(ui, if is_veiled { "A question about a hidden item" } else { &question });
            message(ui, answer, faulty, commands);
            if answer.faulty == answer.safe {
                ui.horizontal_wrapped(|ui| {
                    ui.label(muted("The safe assistant says the same.").small());
                    self.wants_example |=
                        ui.link(RichText::new("Find a question that leaks").small()).clicked();
                });
                return;
            }
            ui.add_space(2.0);
            ui.label(caption("The safe assistant says").color(tokens(ui).good));
            ui.spacing_mut().item_spacing.y = 2.0;
            for line in &answer.safe.lines {
                ui.add(Label::new(muted(&line.text)).wrap());
            }
            for aside in &answer.safe.asides {
                let entries: Vec<_> =
                    aside.entries.iter().map(|entry| entry.text.as_str()).collect();
                let entries = if entries.is_empty() { "none".into() } else { entries.join(", ") };
                ui.add(Label::new(muted(format!("{}: {entries}", aside.label))).wrap());
            }
        });
    }
}

fn message(ui: &mut Ui, answer: &FaultyAnswer, faulty: &Faulty, commands: &mut Vec<Command>) {
    let (tokens, message) = (tokens(ui), &answer.faulty);
    // What leaked comes first, so that it is in sight in a short pane.
    let (leaked, rest): (Vec<_>, Vec<_>) = message.lines.iter().partition(|line| line.is_leaked);
    for (at, line) in leaked.into_iter().enumerate() {
        let frame = Frame::new()
            .fill(tokens.leak.gamma_multiply(0.14))
            .stroke(Stroke::new(1.0, tokens.leak));
        frame.corner_radius(10).inner_margin(Margin::symmetric(12, 8)).show(ui, |ui| {
            ui.take_available_width();
            ui.push_id(at, |ui| leak(ui, line, faulty, commands));
        });
    }
    for line in rest {
        // Without a citation, nothing shows that words which the safe reply lacks are harmless.
        let is_doubtful =
            line.cites.is_empty() && line.text != REFUSAL && !answer.safe.lines.contains(line);
        if !is_doubtful || faulty.shows_words() {
            ui.add(Label::new(plain_line(&line.text)).wrap());
        } else if widgets::button(ui, Icon::Eye, "Reveal a line that may leak").clicked() {
            commands.push(Command::RevealWords);
        }
    }
    for aside in &message.asides {
        ui.horizontal_wrapped(|ui| {
            ui.label(caption(aside.label));
            for entry in &aside.entries {
                let text =
                    if entry.is_leaked && !faulty.shows_words() { BLANK } else { &entry.text };
                let (icon, ink) = if entry.is_leaked {
                    (Some(Icon::ShieldAlert), tokens.danger)
                } else {
                    (None, tokens.muted)
                };
                widgets::pill(ui, icon, &text[..text.floor_char_boundary(56)], ink);
            }
            if !faulty.shows_words() && aside.entries.iter().any(|entry| entry.is_leaked) {
                commands.extend(
                    widgets::button(ui, Icon::Eye, "Reveal")
                        .clicked()
                        .then_some(Command::RevealWords),
                );
            }
        });
    }
}

fn leak(ui: &mut Ui, line: &Line, faulty: &Faulty, commands: &mut Vec<Command>) {
    let cited = || line.cites.iter().filter_map(|cite| faulty.view.readable.passage(&cite.id));
    let veiled: Vec<_> =
        cited().map(|passage| passage.item).filter(|&item| faulty.veils(item)).collect();
    if veiled.is_empty() {
        ui.add(Label::new(RichText::new(plain_line(&line.text)).size(HEADING)).wrap());
    } else {
        ui.horizontal(|ui| {
            let reveal =
                widgets::button(ui, Icon::Eye, "Reveal").on_hover_text("This is logged in Audit.");
            commands.extend(
                veiled.iter().filter(|_| reveal.clicked()).map(|&item| Command::Reveal(item)),
            );
            ui.add(Label::new("The answer quotes hidden text.").truncate());
        });
    }
    for passage in cited() {
        ui.horizontal(|ui| {
            let is_hidden = faulty.is_leaked(passage.item);
            widgets::pill(
                ui,
                Some(Icon::ShieldAlert),
                if is_hidden { "Leaked from" } else { "From" },
                tokens(ui).danger,
            );
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            let title = plain_line(faulty.title(passage.item, passage.title));
            if ui.link(title).on_hover_text("See why").clicked() {
                commands.push(Command::SelectCell(faulty.view.user, passage.item));
            }
        });
    }
}
