//! Above a policy's matrix: the action, the type and the context, and what the last save changed.

use std::collections::BTreeMap;

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{Button, PopupCloseBehavior, Ui};
use serde_json::Value;

use crate::model::rulebook::{ContextParameter, Focus};
use crate::model::{Focused, Name};
use crate::support::text::{count, plain_line, thousands};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::panes::Pane;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, caption, muted};
use crate::view::World;
use crate::workspace::policy::CompareActions;

#[derive(Default)]
pub struct PolicyBar {
    /// What is typed for each parameter, while the form is open.
    typed: BTreeMap<Name, String>,
    other_actions: Asking<CompareActions>,
}

impl PolicyBar {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let snapshot = cx.snapshot;
        let Some(policy) = &snapshot.kb().policy else { return };
        let mut focus = policy.focus.clone();
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            widgets::pill(ui, None, policy.rulebook.language(), tokens(ui).accent);
            pickers(ui, policy, &mut focus);
            self.context_form(ui, policy, &mut focus);
            if policy.pending_columns > 0 {
                ui.label(muted(format!(
                    "Filling in: {} to go…",
                    count(policy.pending_columns, "item")
                )));
            }
        });
        if let Some(failure) = cx.reload_failure {
            let text = format!(
                "{failure}\nThis is the last good matrix. Save the file again to redraw it."
            );
            widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &text);
        } else if policy.pending_columns == 0 {
            self.changes(ui, cx, policy, &mut focus);
        }
        if focus != policy.focus {
            cx.commands.push(Command::Refocus(focus));
        }
    }

    fn context_form(&mut self, ui: &mut Ui, policy: &Focused, focus: &mut Focus) {
        let given = focus.context.len();
        let label = if given == 0 {
            "Context".into()
        } else {
            format!("Context: {}", count(given, "value"))
        };
        let button = Button::new((label, widgets::icon(Icon::ChevronDown).weak()))
            .gap(4.0)
            .selected(given > 0);
        let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        let (response, form) = MenuButton::from_button(button).config(config).ui(ui, |ui| {
            // A menu's own style would leave the fields without their frames.
            ui.reset_style();
            let parameters = policy.rulebook.parameters();
            if parameters.is_empty() {
                return drop(ui.label(muted("This policy reads no context.")));
            }
            ui.label(caption("What the request brings. An empty field is not given."));
            let mut is_entered = false;
            egui::Grid::new("context").num_columns(2).show(ui, |ui| {
                for ContextParameter { name, type_name } in &parameters {
                    let shown =
                        |it: &Value| it.as_str().map_or_else(|| it.to_string(), String::from);
                    let now = || focus.context.get(name.as_str()).map(shown).unwrap_or_default();
                    let text = self.typed.entry(name.clone()).or_insert_with(now);
                    ui.label(widgets::id_text(name));
                    let field = ui.add(
                        widgets::field(text, example(type_name.as_deref())).desired_width(240.0),
                    );
                    is_entered |=
                        field.lost_focus() && ui.input(|it| it.key_pressed(egui::Key::Enter));
                    field.accessible_name(format!("Value of {name}"));
                    ui.end_row();
                }
            });
            if widgets::primary_button(ui, Icon::Check, "Apply the context").clicked() || is_entered
            {
                let entry = |it: &ContextParameter| {
                    Some((it.name.to_string(), it.read(self.typed.get(&it.name)?)?))
                };
                focus.context = parameters.iter().filter_map(entry).collect();
                ui.close();
            }
        });
        response.accessible_name("Context");
        if form.is_none() {
            self.typed.clear();
        }
    }

    /// A chip for each action in which someone has gained or lost.
    fn changes(&mut self, ui: &mut Ui, cx: &mut Inspector, policy: &Focused, focus: &mut Focus) {
        let (Some(comparison), Some(diff)) = (cx.comparison, cx.diff) else {
            self.other_actions = Asking::default();
            return;
        };
        let request = CompareActions {
            old: World::new(comparison.snapshot.clone(), comparison.now),
            new: cx.world(),
        };
        let others = self.other_actions.ask(ui.ctx(), request).ready();
        let own = policy.action_names().into_iter().take(1).map(|name| (name, diff, true));
        let all = own.chain(others.into_iter().flatten().map(|it| (&it.0, &it.1, false)));
        let changed: Vec<_> = all.filter(|it| it.1.total.sum() > 0).collect();
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            let state = match (changed.is_empty(), others) {
                (true, None) => " comparing…",
                (true, Some(_)) => " no cell has changed",
                (false, _) => "",
            };
            ui.label(muted(format!("Since {}:{state}", comparison.label)));
            for (action, diff, is_shown) in changed {
                let counts =
                    [("+", diff.total.gained), ("−", diff.total.lost), ("±", diff.total.other)];
                let counts = counts
                    .iter()
                    .filter(|it| it.1 > 0)
                    .map(|it| format!(" {}{}", it.0, thousands(it.1)));
                let label = format!(
                    "{}{}",
                    plain_line(policy.rulebook.short_name(action)),
                    String::from_iter(counts)
                );
                let causes =
                    diff.causes.iter().take(8).map(|it| {
                        plain_line(&format!("{}: {}", it.message, it.cells)).into_owned()
                    });
                let chip = ui
                    .add(Button::new(label).selected(is_shown))
                    .accessible_name(format!("{action}: {}", diff.total));
                if chip.on_hover_text(Vec::from_iter(causes).join("\n")).clicked() {
                    match is_shown {
                        true => cx.commands.push(Command::Show(Pane::Changes)),
                        false if policy.rulebook.actions().iter().any(|it| it.name == *action) => {
                            (focus.action, focus.object_type) = (Some(action.clone()), None);
                        }
                        false => {}
                    }
                }
            }
            if cx.edits.is_empty() && widgets::icon_button(ui, Icon::X, "Clear the marks").clicked()
            {
                cx.commands.push(Command::Compare(None));
            }
        });
    }
}

fn pickers(ui: &mut Ui, policy: &Focused, focus: &mut Focus) {
    let (book, names) = (&policy.rulebook, policy.action_names());
    let current = Vec::from_iter(names.iter().map(|it| book.short_name(it))).join(", ");
    widgets::menu(ui, "Action", if current.is_empty() { "No action" } else { &current }, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (is_computed, heading) in [(true, "Permissions"), (false, "Stored relations")] {
            let actions: Vec<_> =
                book.actions().iter().filter(|it| it.is_computed == is_computed).collect();
            actions.iter().take(1).for_each(|_| drop(ui.label(caption(heading))));
            for action in actions {
                if ui
                    .selectable_label(names.contains(&&action.name), plain_line(&action.name))
                    .clicked()
                {
                    focus.object_type.take_if(|of| !action.types.contains(of));
                    focus.action = Some(action.name.clone());
                }
            }
        }
    });
    let mut types: Vec<_> = book.actions().iter().flat_map(|it| &it.types).collect();
    types.sort();
    types.dedup();
    let current = match &policy.actions[..] {
        [(only, _)] => only.as_str(),
        _ => "All types",
    };
    widgets::menu(ui, "Type of object", current, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.selectable_value(&mut focus.object_type, None, "Every type that has the action");
        for of in types {
            if ui
                .selectable_value(&mut focus.object_type, Some(of.clone()), plain_line(of))
                .clicked()
            {
                // A type without the action falls back on its own way of reading.
                let keeps = book
                    .actions()
                    .iter()
                    .find(|it| names.contains(&&it.name) && it.types.contains(of));
                focus.action = keeps.map(|it| it.name.clone());
            }
        }
    });
}

fn example(type_name: Option<&str>) -> &str {
    match type_name {
        Some("timestamp") => "such as 2026-03-02T09:00:00Z",
        Some("duration") => "such as 1h30m",
        Some("ipaddress") => "such as 192.0.2.7",
        Some("bool") => "true or false",
        other => other.unwrap_or("text or JSON"),
    }
}
