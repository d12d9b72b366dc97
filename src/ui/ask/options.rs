//! The Ask pane's menu: the thread, retrieval, memory and the model.

use std::time::Duration;

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::style::StyleModifier;
use egui::{Button, DragValue, Key, Label, PopupCloseBehavior, Ui};

use crate::answer::UserQuestion;
use crate::answer::gateway::{Endpoint, Gateway, KEY_VARIABLE};
use crate::support::text::plain_line;
use crate::ui::context::ViewKey;
use crate::ui::widgets::{self, Icon, caption, muted};
use crate::workspace::ask::Order;

const WIDTH: f32 = 320.0;

pub struct Options {
    k: usize,
    has_budget: bool,
    budget: u32,
    /// A note being typed, and whose it is.
    note: (Option<ViewKey>, String),
    endpoint: String,
    small: String,
    large: String,
}

impl Default for Options {
    fn default() -> Self {
        let [endpoint, small, large] = Default::default();
        let note = Default::default();
        Self {
            k: UserQuestion::DEFAULT_K,
            has_budget: false,
            budget: 300,
            note,
            endpoint,
            small,
            large,
        }
    }
}

impl Options {
    pub fn uses_a_model(&self) -> bool {
        !self.endpoint.trim().is_empty()
    }

    pub fn order_for(&self, question: &str) -> Order {
        let budget = self.has_budget.then_some(self.budget);
        let request = UserQuestion { k: self.k, budget, ..UserQuestion::new(question) };
        let model = self.uses_a_model().then(|| Endpoint {
            address: self.endpoint.clone(),
            small: self.small.trim().into(),
            large: Some(self.large.trim().to_owned()).filter(|name| !name.is_empty()),
            timeout: Duration::from_secs(Gateway::DEFAULT_TIMEOUT_SECONDS),
        });
        Order::Ask(request, model)
    }

    pub fn menu(&mut self, ui: &mut Ui, key: &ViewKey, notes: &[String]) -> Option<Order> {
        let config = MenuConfig::new()
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
            .style(StyleModifier::default());
        let button = MenuButton::from_button(Button::new(widgets::icon(Icon::SlidersHorizontal)));
        let (response, shown) = button.config(config).ui(ui, |ui| {
            ui.set_width(WIDTH);
            let order = thread(ui);
            ui.separator();
            self.retrieval(ui);
            ui.separator();
            let order = self.memory(ui, key, notes).or(order);
            ui.separator();
            self.model(ui);
            order
        });
        response.accessible_name("Assistant options").on_hover_text("Assistant options");
        shown?.inner
    }

    fn retrieval(&mut self, ui: &mut Ui) {
        ui.label(caption("Retrieval"));
        ui.horizontal(|ui| {
            ui.label("Top");
            ui.add(DragValue::new(&mut self.k).range(1..=50)).accessible_name("Items to retrieve");
            ui.add_space(12.0);
            widgets::checkbox(ui, &mut self.has_budget, "Budget");
            let budget = DragValue::new(&mut self.budget).suffix(" tokens");
            ui.add_enabled(self.has_budget, budget).accessible_name("Token budget");
        });
    }

    fn memory(&mut self, ui: &mut Ui, key: &ViewKey, notes: &[String]) -> Option<Order> {
        let mut order = None;
        ui.label(caption("Memory"));
        for note in notes {
            ui.horizontal(|ui| {
                if widgets::icon_button(ui, Icon::X, "Forget this").clicked() {
                    order = Some(Order::Forget(note.clone()));
                }
                ui.add(Label::new(plain_line(note)).truncate());
            });
        }
        if self.note.0.as_ref() != Some(key) {
            self.note = (Some(key.clone()), String::new());
        }
        let field = widgets::field(&mut self.note.1, "Add a note, such as: I prefer short answers")
            .id_salt(("note", key));
        let typed = ui.add(field.desired_width(WIDTH)).accessible_name("Something to remember");
        if typed.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            order = Some(Order::Remember(std::mem::take(&mut self.note.1)));
        }
        order
    }

    fn model(&mut self, ui: &mut Ui) {
        ui.label(caption("Model"));
        let fields = [
            (&mut self.endpoint, "Address, such as http://127.0.0.1:8123/v1"),
            (&mut self.small, "Model"),
            (&mut self.large, "Larger model for drafts (optional)"),
        ];
        for (text, hint) in fields {
            ui.add(widgets::field(text, hint).desired_width(WIDTH)).accessible_name(hint);
        }
        let hint = if self.endpoint.trim().is_empty() {
            "With no address, the built-in answerer quotes the documents and nothing leaves this computer.".into()
        } else {
            format!(
                "Each question and the documents retrieved for it are sent there. The key is read from {KEY_VARIABLE}."
            )
        };
        // A menu justifies its text.
        ui.vertical(|ui| ui.add(Label::new(muted(hint).small()).wrap()));
    }
}

fn thread(ui: &mut Ui) -> Option<Order> {
    let entries = [
        (Icon::ListCollapse, "Summarise the conversation", Order::Summarise),
        (Icon::Eraser, "Clear the conversation", Order::Clear),
    ];
    let mut chosen = None;
    for (icon, label, order) in entries {
        if widgets::button(ui, icon, label).clicked() {
            chosen = Some(order);
            ui.close();
        }
    }
    chosen
}
