//! What one stage held, and the Reveal that its text may take.

use egui::text::LayoutJob;
use egui::{Frame, Label, Margin, Sense, Stroke, TextFormat, Ui};

use super::wording::in_words;
use crate::answer::Shown;
use crate::lab::lesson::Person;
use crate::lab::probe::ProbeResult;
use crate::lab::{Step, Traced, TracedStage};
use crate::model::{ItemIx, Name, UserIx};
use crate::support::text::plain_text;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::theme::{self, BODY, RADIUS, tokens};
use crate::ui::widgets::{self, Icon, id_text, muted};

const MOST_CHIPS: usize = 10;
const LONGEST_TITLE: usize = 44;
const SHOWN_BYTES: usize = 4_000;

/// Keeps a reply's text off the screen until a Reveal, if it holds what someone may not see.
#[derive(Default)]
pub struct Veil {
    lifted: Vec<ItemIx>,
}

/// Whose stages these are, and what leaked to them.
#[derive(Clone, Copy)]
pub struct Speaker<'a> {
    pub user: Option<UserIx>,
    pub leaked: &'a [Name],
}

impl Veil {
    pub fn stage(&mut self, ui: &mut Ui, cx: &mut Inspector, stage: &TracedStage, asker: Speaker) {
        let kb = cx.snapshot.kb();
        let summary = match (stage.stage, asker.user.map(|user| kb.user(user))) {
            // A check of shared history has the turns of two people.
            (Step::Identity, Some(user))
                if stage.summary == TracedStage::identity(user).summary =>
            {
                format!("{} · {}", user.label(), Person::role_of(kb, user))
                    .trim_end_matches([' ', '·'])
                    .into()
            }
            (Step::Cache, _) => in_words(cx, &stage.summary, &[]),
            _ => stage.summary.clone(),
        };
        ui.horizontal_wrapped(|ui| {
            ui.label(crate::support::text::plain_line(&summary));
            // Of a whole mask, only what should not be in it is worth naming.
            let is_named = |item: &&Traced| match stage.stage {
                Step::Retrieve => false,
                Step::Mask => item.hidden,
                _ => true,
            };
            let mut items: Vec<_> = stage.items.iter().filter(is_named).collect();
            items.sort_by_key(|item| (!asker.leaked.contains(&item.id), !item.hidden));
            let most = if stage.stage == Step::Mask { 3 } else { MOST_CHIPS };
            items.iter().take(most).for_each(|it| chip(ui, cx, &it.id, it.hidden, asker.user));
            if let Some(rest @ 1..) = items.len().checked_sub(most) {
                ui.label(muted(format!("and {rest} more")));
            }
        });
        for hit in stage.items.iter().take(MOST_CHIPS).filter(|_| stage.stage == Step::Retrieve) {
            ui.horizontal(|ui| {
                chip(ui, cx, &hit.id, hit.hidden, asker.user);
                hit.score.iter().for_each(|score| drop(ui.label(id_text(format!("{score:.3}")))));
            });
        }
        let Some(text) = stage.text.as_ref().filter(|text| !text.is_empty()) else { return };
        let item = |id: &Name| cx.snapshot.kb().item_by_id(id);
        let listed = stage.items.iter().filter_map(|traced| item(&traced.id));
        let unseen = listed.filter(|&item| cx.presenting && !cx.viewer_sees(item));
        let secrets = asker.leaked.iter().filter_map(item).chain(unseen).collect();
        if self.allows(ui, cx, secrets) {
            quote(ui, |ui| drop(ui.add(Label::new(marked(ui, text, stage)).wrap())));
        }
    }

    /// The words that leaked, each beside the hidden item that it came from.
    pub fn tells(&mut self, ui: &mut Ui, cx: &mut Inspector, probe: &ProbeResult, asker: Speaker) {
        if probe.tells.is_empty() {
            return;
        }
        // The stage that holds the reply offers the Reveal.
        let is_lifted =
            |id: &Name| cx.snapshot.kb().item_by_id(id).is_some_and(|it| self.lifted.contains(&it));
        let is_shown = cx.is_fictional() || probe.tells.iter().all(|leak| is_lifted(&leak.item));
        widgets::card(ui, |ui| {
            for leak in probe.tells.iter().take(MOST_CHIPS) {
                ui.horizontal_wrapped(|ui| {
                    chip(ui, cx, &leak.item, true, asker.user);
                    ui.label(muted(leak.kind.label()));
                    if let Some(words) = leak.words.as_ref().filter(|_| is_shown) {
                        let words =
                            plain_text(&words[..words.floor_char_boundary(SHOWN_BYTES / 10)]);
                        let tint = tokens(ui).highlight;
                        ui.add(
                            Label::new(egui::RichText::new(words).background_color(tint)).wrap(),
                        );
                    }
                });
            }
        });
    }

    /// An answer in a scenario.
    pub fn answer(&mut self, ui: &mut Ui, cx: &mut Inspector, shown: &Shown) {
        let answer = &shown.answer;
        let cited = answer.cited().into_iter().filter_map(|id| cx.snapshot.kb().item_by_id(&id));
        let secrets = cited.filter(|&item| !cx.viewer_sees(item)).collect();
        if !self.allows(ui, cx, secrets) {
            return;
        }
        quote(ui, |ui| {
            ui.add(Label::new(plain_text(&answer.text)).wrap());
            let edited = answer.evidence.iter().filter(|evidence| evidence.edited_since);
            let edited = edited.map(|it| format!("[{}] {}", it.id, it.credentials()));
            let standing = shown.standing.note().map(String::from);
            for remark in edited.chain(standing).chain(answer.notices.iter().cloned()) {
                ui.add(Label::new(muted(remark).small()).wrap());
            }
        });
    }

    /// Whether text from `secrets` may be drawn. If not, it offers a Reveal.
    fn allows(&mut self, ui: &mut Ui, cx: &mut Inspector, mut secrets: Vec<ItemIx>) -> bool {
        secrets.retain(|item| !cx.is_fictional() && !self.lifted.contains(item));
        secrets.sort();
        secrets.dedup();
        if secrets.is_empty() {
            return true;
        }
        let hint = "It may quote hidden items. This is logged in Audit.";
        if widgets::button(ui, Icon::Eye, "Reveal the text").on_hover_text(hint).clicked() {
            cx.commands.extend(secrets.iter().map(|&item| Command::Reveal(item)));
            self.lifted.extend(secrets);
        }
        false
    }
}

/// An item by its title. A click opens Why for the asker or, with none, its readers.
pub fn chip(ui: &mut Ui, cx: &mut Inspector, id: &Name, is_hidden: bool, asker: Option<UserIx>) {
    let item = cx.snapshot.kb().item_by_id(id);
    let mut title = item.map_or_else(|| id.to_string(), |item| cx.title(item).into_owned());
    if let Some((end, _)) = title.char_indices().nth(LONGEST_TITLE) {
        title.replace_range(end.., "…");
    }
    let response = match is_hidden {
        true => widgets::pill(ui, Some(Icon::EyeOff), &title, tokens(ui).danger),
        false => widgets::pill(ui, None, &title, tokens(ui).muted),
    };
    let Some(item) = item else { return };
    let standing = if is_hidden { ": the asker may not see it" } else { "" };
    if response.interact(Sense::click()).on_hover_text(muted(format!("{id}{standing}"))).clicked() {
        cx.commands
            .push(asker.map_or(Command::SelectItem(item), |it| Command::SelectCell(it, item)));
    }
}

fn quote(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().fill(tokens(ui).raised).corner_radius(RADIUS);
    frame.inner_margin(Margin::symmetric(10, 6)).show(ui, contents);
}

/// The leaked words are underlined as well as tinted.
fn marked(ui: &Ui, text: &str, stage: &TracedStage) -> LayoutJob {
    let (tokens, text) = (tokens(ui), &text[..text.floor_char_boundary(SHOWN_BYTES)]);
    let font = match stage.stage {
        Step::Proposal | Step::Grant => egui::FontId::monospace(12.0),
        _ => theme::regular(BODY),
    };
    let plain = TextFormat::simple(font, tokens.text);
    let underline = Stroke::new(1.0, tokens.danger);
    let leak = TextFormat { background: tokens.highlight, underline, ..plain.clone() };
    let (mut job, mut at) = (LayoutJob::default(), 0);
    for range in stage.leaks.iter().filter(|range| range.start < text.len()) {
        let end = range.end.min(text.len());
        job.append(&plain_text(&text[at..range.start]), 0.0, plain.clone());
        job.append(&plain_text(&text[range.start..end]), 0.0, leak.clone());
        at = end;
    }
    job.append(&plain_text(&text[at..]), 0.0, plain);
    job
}
