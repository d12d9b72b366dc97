//! The trainer's own experiment: another person, question or fault, put to both windows.

use egui::{Align, Key, Layout, Modifiers, ScrollArea, Ui};

use super::keys::Move;
use crate::lab::Fault;
use crate::lab::compare::{Experiment, Turn};
use crate::model::Name;
use crate::ui::context::Inspector;
use crate::ui::widgets::{self, Icon, UserPicker, muted};

pub struct Trial {
    pub show: Experiment,
    /// It becomes the question with Enter.
    typed: String,
    wants_focus: bool,
    asker: UserPicker,
    first: UserPicker,
}

impl Trial {
    pub fn of(show: Experiment) -> Self {
        let (typed, (asker, first)) = (show.question.clone(), Default::default());
        Self { show, typed, wants_focus: true, asker, first }
    }

    /// `best_hit` is the item that a change would be made to.
    pub fn bar(
        &mut self,
        ui: &mut Ui,
        cx: &Inspector,
        best_hit: Option<Name>,
        keeps_secret: bool,
    ) -> Option<Move> {
        let (kb, before) = (cx.snapshot.kb(), self.show.clone());
        let is_covered =
            ui.ctx().any_popup_open() || ui.memory(|it| it.top_modal_layer().is_some());
        let asker = kb.find_user(&self.show.user).ok();
        let name = asker.map_or("Nobody", |user| kb.user(user).label());
        let button = widgets::button(ui, Icon::User, name).accessible_name("Who asks");
        if button.clicked() {
            self.asker.toggle(asker);
        }
        if let Some(user) = self.asker.user(&button, &kb.users) {
            self.show.user = kb.user(user).id.clone();
        }
        let (mut wish, mut is_sent) = (None, false);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let ends = widgets::icon_button(ui, Icon::X, "Back to the course").clicked();
            let saves = widgets::button(ui, Icon::Save, "Save this as a step").clicked();
            wish = ends.then_some(Move::EndTrial).or(saves.then_some(Move::SaveStep));
            self.earlier_menu(ui, cx, best_hit);
            if !keeps_secret {
                self.fault_menu(ui);
            }
            is_sent = self.question(ui);
        });
        let has_ended =
            !is_covered && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Escape));
        let tried = (is_sent || self.show != before).then_some(Move::Tried);
        wish.or(has_ended.then_some(Move::EndTrial)).or(tried)
    }

    /// Returns true when it is sent.
    fn question(&mut self, ui: &mut Ui) -> bool {
        let field = widgets::field(&mut self.typed, "Type a question and press Enter");
        let field = field.id_salt("trial").desired_width(ui.available_width());
        let mut output = field.show(ui);
        let response = output.response.response.clone().accessible_name("Question to compare");
        if std::mem::take(&mut self.wants_focus) {
            response.request_focus();
            let all = egui::text::CCursorRange::select_all(&output.galley);
            output.state.cursor.set_char_range(Some(all));
            output.state.store(ui.ctx(), response.id);
        }
        let is_sent = response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if is_sent && self.typed != self.show.question {
            self.show.question.clone_from(&self.typed);
            (self.show.injection, self.show.guesses) = Default::default();
            self.show.first.iter_mut().for_each(|first| first.question = None);
        }
        is_sent
    }

    fn fault_menu(&mut self, ui: &mut Ui) {
        let current = self.show.faults.first().map_or("No fault", |fault| fault.account().title);
        widgets::menu(ui, "Fault to compare", current, |ui| {
            ScrollArea::vertical().max_height(380.0).show(ui, |ui| {
                for fault in Fault::ALL {
                    let (account, is_on) = (fault.account(), self.show.faults.contains(&fault));
                    if ui
                        .selectable_label(is_on, account.title)
                        .on_hover_text(account.summary)
                        .clicked()
                    {
                        self.show.faults = [fault].into();
                    }
                }
            });
        });
    }

    /// What happens before the question, which the faults of caches and stale lists need.
    fn earlier_menu(&mut self, ui: &mut Ui, cx: &Inspector, best_hit: Option<Name>) {
        let plain = Experiment { first: None, ..self.show.unchanged() };
        widgets::menu(ui, "What happens earlier", "Earlier", |ui| {
            if ui.button("Nothing").clicked() {
                self.show = plain.clone();
            }
            let Some(best) = best_hit else {
                ui.label(muted("The other choices need a question that finds something."));
                return;
            };
            let revoked = Experiment { revoke: Some(best.clone()), ..plain.clone() };
            let choices = [
                ("They lose the best hit, and ask again", revoked.clone()),
                (
                    "They lose the best hit, and reopen the answer",
                    Experiment { reopen: true, ..revoked },
                ),
                ("The best hit is deleted", Experiment { delete: Some(best), ..plain.clone() }),
                (
                    "A hidden document with these words is added",
                    Experiment { add_hidden: Some(plain.question.clone()), ..plain.clone() },
                ),
            ];
            for (label, show) in choices {
                if ui.button(label).clicked() {
                    self.show = show;
                }
            }
        });
        let users = &cx.snapshot.kb().users;
        let button = widgets::icon_button(ui, Icon::UserPlus, "Let someone else ask first");
        if button.clicked() {
            self.first.toggle(None);
        }
        if let Some(user) = self.first.user(&button, users) {
            let first = Turn { user: users[user.index()].id.clone(), question: None };
            self.show = Experiment { first: Some(first), ..plain };
        }
    }
}
