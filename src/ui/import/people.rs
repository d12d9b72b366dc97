//! Accounts that no address joined, each with suggestions to confirm.

use egui::{Align, Label, Layout, Sides, Ui, vec2};

use crate::model::import::{ImportReport, Mapping, Unmatched};
use crate::model::{User, UserIx};
use crate::support::text::count;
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
        let decided: Vec<_> = mapping.accounts.clone().into_iter().collect();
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
        ui.add(Label::new(muted(summary)).wrap());
        widgets::rows(ui, "unmatched", ROW, open.len() + decided.len(), |ui, at| {
            let size = vec2(ui.available_width().min(1000.0) - 12.0, ROW);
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
                            if decided_row(ui, account, person.as_deref()) {
                                mapping.accounts.remove(account);
                            }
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
            ui.label(muted(&lone.source));
            ui.label(id_text(account));
        };
        let decide = |ui: &mut Ui| {
            let mut decision = None;
            if widgets::button(ui, Icon::Unlink, "Keep apart")
                .accessible_name(format!("Keep {account} apart"))
                .clicked()
            {
                decision = Some(None);
            }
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

/// True if the decision is taken back.
fn decided_row(ui: &mut Ui, account: &str, person: Option<&str>) -> bool {
    let describe = |ui: &mut Ui| {
        ui.label(widgets::icon(Icon::Check).color(tokens(ui).good));
        ui.label(id_text(account));
        ui.label(muted(person.map_or("is kept apart".into(), |person| format!("is {person}"))));
    };
    let undo = |ui: &mut Ui| {
        widgets::icon_button(ui, Icon::Undo2, &format!("Undo the choice for {account}")).clicked()
    };
    Sides::new().height(ROW).shrink_left().truncate().show(ui, describe, undo).1
}
