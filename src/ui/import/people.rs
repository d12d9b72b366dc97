//! Accounts that no address joined, each with suggestions to confirm.

use egui::{Align, Label, Layout, Sides, Ui, vec2};
use rustc_hash::FxHashMap;

use super::choices::WIDEST;
use crate::model::import::{ImportReport, Mapping, Unmatched};
use crate::model::{User, UserIx};
use crate::support::text::{count, thousands};
use crate::ui::theme::{CONTROL, tokens};
use crate::ui::widgets::{self, Icon, UserPicker, id_text, muted, strong};

const ROW: f32 = CONTROL + 8.0;

#[derive(Default)]
pub struct People {
    picker: UserPicker,
    /// The account for which the picker is open.
    picking_for: String,
}

impl People {
    /// `mapping` holds the choices made in this pane, which stay listed so that they can be undone.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        report: &ImportReport,
        users: &[User],
        mapping: &mut Mapping,
    ) {
        let open: Vec<_> = report
            .unmatched
            .iter()
            .filter(|lone| !mapping.accounts.contains_key(&lone.account))
            .collect();
        let mut decided = report.mapping.accounts.clone();
        decided.extend(mapping.accounts.clone());
        let decided: Vec<_> = decided.into_iter().collect();
        if open.is_empty() && decided.is_empty() {
            let hint = format!(
                "{}, joined by e-mail address and alias. No account is waiting for a decision.",
                count(report.people, "person")
            );
            return widgets::empty_state(ui, Icon::UserCheck, "One row a person", &hint);
        }
        let summary = match open.len() {
            0 => {
                "Every account is decided. Save the choices to use them on the next export.".into()
            }
            lone => format!(
                "{} could not be joined by address. A name alone never joins, so each keeps its own row until you decide.",
                count(lone, "account")
            ),
        };
        ui.set_max_width(ui.available_width().min(WIDEST));
        ui.add(Label::new(muted(summary)).wrap());
        let plain = plain_matches(&open);
        let join_all = format!("Join all {} that have a single suggestion", thousands(plain.len()));
        if plain.len() > 1 && widgets::button(ui, Icon::Link, &join_all).clicked() {
            mapping.accounts.extend(
                plain.into_iter().map(|(account, person)| (account.into(), Some(person.into()))),
            );
        }
        widgets::rows(ui, "unmatched", ROW, open.len() + decided.len(), |ui, at| {
            let size = vec2(ui.available_width() - 12.0, ROW);
            let row =
                ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                    match open.get(at) {
                        Some(lone) => {
                            if let Some(person) =
                                ui.push_id(&lone.account, |ui| self.open_row(ui, lone, users)).inner
                            {
                                mapping.accounts.insert(lone.account.clone(), person);
                            }
                        }
                        None => {
                            let (account, person) = &decided[at - open.len()];
                            decided_row(ui, account, person.as_deref(), mapping);
                        }
                    }
                });
            let rect = row.response.rect;
            ui.painter().hline(rect.x_range(), rect.top(), (1.0, tokens(ui).border));
        });
    }

    /// The decision, if one was made: a person, or `None` to keep the account apart.
    fn open_row(
        &mut self,
        ui: &mut Ui,
        lone: &Unmatched,
        users: &[User],
    ) -> Option<Option<String>> {
        let account = &lone.account;
        let describe = |ui: &mut Ui| {
            ui.label(strong(lone.name.as_deref().unwrap_or("No name")));
            ui.label(id_text(account)).on_hover_text(muted(&lone.source));
            if let Some(offer) = lone.suggestions.first() {
                ui.label(muted(format!("may be {}", offer.note)));
            }
        };
        let decide = |ui: &mut Ui| {
            let mut decision = keep_apart(ui, account).then_some(None);
            let other =
                widgets::icon_button(ui, Icon::UserSearch, &format!("Find the owner of {account}"));
            if other.clicked() {
                self.picking_for.clone_from(account);
                self.picker.toggle(None);
            }
            let picked =
                (self.picking_for == *account).then(|| self.picker.user(&other, users)).flatten();
            decision = picked
                .map(|user: UserIx| Some(Mapping::name_for(&users[user.index()])))
                .or(decision);
            for offer in lone.suggestions.iter().take(2).rev() {
                let button = widgets::button(ui, Icon::Link, &format!("Is {}", offer.value))
                    .accessible_name(format!("Join {account} to {}", offer.value));
                if button.on_hover_text(muted(&offer.note)).clicked() {
                    decision = Some(Some(offer.value.clone()));
                }
            }
            decision
        };
        Sides::new().height(ROW).shrink_left().truncate().show(ui, describe, decide).1
    }
}

/// Each account with its only suggestion, unless another account of its source has that one too.
fn plain_matches<'a>(open: &[&'a Unmatched]) -> Vec<(&'a str, &'a str)> {
    let mut rivals = FxHashMap::<_, usize>::default();
    for lone in open {
        lone.suggestions
            .iter()
            .for_each(|offer| *rivals.entry((&lone.source, &offer.value)).or_default() += 1);
    }
    let plain = |lone: &&'a Unmatched| match &lone.suggestions[..] {
        [only] if rivals[&(&lone.source, &only.value)] == 1 => Some((&*lone.account, &*only.value)),
        _ => None,
    };
    open.iter().filter_map(plain).collect()
}

/// A decision that is not in `mapping` comes from a mapping file, and can only be overridden.
fn decided_row(ui: &mut Ui, account: &str, person: Option<&str>, mapping: &mut Mapping) {
    let is_saved = !mapping.accounts.contains_key(account);
    let describe = |ui: &mut Ui| {
        ui.label(widgets::icon(Icon::Check).color(tokens(ui).good));
        ui.label(id_text(account));
        ui.label(muted(person.map_or("is kept apart".into(), |person| format!("is {person}"))));
        if is_saved {
            widgets::pill(ui, None, "From the mapping file", tokens(ui).muted);
        }
    };
    let undo = |ui: &mut Ui| {
        if !is_saved {
            if widgets::icon_button(ui, Icon::Undo2, &format!("Undo the choice for {account}"))
                .clicked()
            {
                mapping.accounts.remove(account);
            }
        } else if person.is_some() && keep_apart(ui, account) {
            mapping.accounts.insert(account.into(), None);
        }
    };
    Sides::new().height(ROW).shrink_left().truncate().show(ui, describe, undo);
}

fn keep_apart(ui: &mut Ui, account: &str) -> bool {
    let button = widgets::button(ui, Icon::Unlink, "Keep apart");
    button.accessible_name(format!("Keep {account} apart")).clicked()
}
