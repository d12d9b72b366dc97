//! The bar that always says what is open, whose eyes these are, and as of when.

use egui::{Align, Button, Key, Layout, Popup, PopupCloseBehavior, RichText, Ui, vec2};
use jiff::{SignedDuration, Timestamp};

use super::logo;
use crate::model::{User, UserKind, time};
use crate::sources::parse_time;
use crate::support::text::{count, plain_line};
use crate::ui::action::Action;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::context::Eyes;
use crate::ui::panes::Pane;
use crate::ui::session::Session;
use crate::ui::theme::{self, CONTROL, tokens};
use crate::ui::widgets::{self, Choice, Icon, muted};

#[derive(Default)]
pub struct TopBar {
    /// Set while the list of viewers is open.
    choice: Option<Choice>,
    matches: Option<((u64, String), Vec<Eyes>)>,
    wants_choice: bool,
    /// What is being typed as the date.
    date: Option<String>,
}

/// What tells one user from another at a glance.
pub fn describe_user(user: &User) -> String {
    let id = user.name.is_some().then_some(user.id.as_str());
    let standing = [
        (!user.active, "inactive"),
        (user.kind != UserKind::Staff, user.kind.name()),
        (user.clearance, "cleared"),
    ];
    let standing = standing.into_iter().filter_map(|(applies, word)| applies.then_some(word));
    let groups = user.groups.iter().take(3).chain(&user.region).map(|name| name.as_str());
    id.into_iter().chain(standing).chain(groups).collect::<Vec<_>>().join(" · ")
}

impl App {
    pub(super) fn top_bar(&mut self, ui: &mut Ui) {
        let is_wide = ui.available_width() > 1180.0;
        ui.horizontal(|ui| {
            logo::show(ui);
            if is_wide {
                ui.label(RichText::new("Sightline").font(theme::semibold(15.0)));
                ui.add_space(6.0);
            }
            let name =
                self.session.as_ref().and_then(|session| session.snapshot().kb().name.as_deref());
            let open = Button::new((
                widgets::icon(Icon::FolderOpen),
                plain_line(name.unwrap_or("Open")).into_owned(),
            ))
            .gap(6.0)
            .truncate();
            let open = ui
                .allocate_ui(vec2(if is_wide { 250.0 } else { 130.0 }, CONTROL), |ui| ui.add(open))
                .inner;
            if open
                .accessible_name(Action::Open.label())
                .on_hover_text(hint(ui, Action::Open))
                .clicked()
            {
                self.commands.push(Command::Do(Action::Open));
            }
            if let Some(session) = &self.session {
                ui.add_space(8.0);
                self.shell.top_bar.viewer(ui, session, &mut self.commands);
                ui.add_space(8.0);
                self.shell.top_bar.date(ui, session, &mut self.commands);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.tools(ui, is_wide));
        });
    }

    fn tools(&mut self, ui: &mut Ui, is_wide: bool) {
        let tokens = tokens(ui);
        ui.spacing_mut().item_spacing.x = 2.0;
        let theme_icon = if ui.visuals().dark_mode { Icon::Sun } else { Icon::Moon };
        for (icon, action) in [
            (Icon::CircleQuestionMark, Action::Help),
            (theme_icon, Action::ToggleTheme),
            (Icon::Presentation, Action::Present),
            (Icon::Command, Action::Palette),
        ] {
            action_button(ui, icon, action, true, &mut self.commands);
        }
        let Some(session) = &self.session else { return };
        ui.add_space(8.0);
        if is_wide && self.panes.lab.active_faults().is_empty() {
            widgets::pill(ui, Some(Icon::ShieldCheck), "Pipeline: safe", tokens.good)
                .on_hover_text("No fault is switched on in the leak lab.");
            ui.add_space(8.0);
        }
        if session.can_undo() || session.can_redo() {
            action_button(ui, Icon::Redo2, Action::Redo, session.can_redo(), &mut self.commands);
            action_button(ui, Icon::Undo2, Action::Undo, session.can_undo(), &mut self.commands);
        }
        if !session.edits().is_empty() {
            let label = if is_wide {
                format!("What-if: {}", count(session.edits().len(), "edit"))
            } else {
                session.edits().len().to_string()
            };
            if widgets::pill(ui, Some(Icon::GitCompare), &label, tokens.accent)
                .interact(egui::Sense::click())
                .clicked()
            {
                self.commands.push(Command::Show(Pane::Changes));
            }
        }
    }
}

impl TopBar {
    pub fn choose_viewer(&mut self) {
        self.wants_choice = true;
    }

    fn viewer(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        let kb = session.snapshot().kb();
        let describe = |eyes: &Eyes| match eyes {
            Eyes::User(id) => {
                let user = kb.user_by_id(id).map(|user| kb.user(user));
                (
                    user.map_or(id.as_str(), User::label).to_owned(),
                    user.map(describe_user).unwrap_or_default(),
                )
            }
            Eyes::Unmasked => ("Unmasked".into(), "every item, whatever its rules".into()),
        };
        ui.label(muted("View as"));
        let name = session.eyes.as_ref().map_or_else(|| "Nobody".into(), |eyes| describe(eyes).0);
        let button = Button::new(widgets::strong(name))
            .right_text(widgets::icon(Icon::ChevronDown))
            .min_size(vec2(170.0, CONTROL))
            .truncate();
        let response = ui.allocate_ui(vec2(170.0, CONTROL), |ui| ui.add(button)).inner;
        let response =
            response.accessible_name("View as").on_hover_text(hint(ui, Action::ChooseViewer));
        if response.clicked() || std::mem::take(&mut self.wants_choice) {
            let cursor = session.viewer().map_or(0, |user| user.index());
            self.choice = self.choice.is_none().then(|| Choice { filter: String::new(), cursor });
        }
        if let Some(choice) = &mut self.choice {
            let key = (session.snapshot().generation(), choice.filter.trim().to_lowercase());
            self.matches.take_if(|(known, _)| *known != key);
            let (_, matches) =
                self.matches.get_or_insert_with(|| (key.clone(), matching(&kb.users, &key.1)));
            let mut is_open = true;
            let popup = Popup::from_response(&response)
                .open_bool(&mut is_open)
                .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
            let chosen = popup.gap(4.0).show(|ui| {
                ui.set_width(380.0);
                widgets::chooser(ui, "Find a user", choice, matches, describe).cloned()
            });
            let chosen = chosen.and_then(|chosen| chosen.inner);
            if !is_open || chosen.is_some() {
                self.choice = None;
            }
            commands.extend(chosen.map(Command::ViewAs));
        }
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            action_button(ui, Icon::ArrowUp, Action::PreviousViewer, true, commands);
            action_button(ui, Icon::ArrowDown, Action::NextViewer, true, commands);
        });
    }

    fn date(&mut self, ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
        ui.label(muted("As of"));
        let now = session.now();
        let shown = session.as_of.map_or_else(|| time::date_of(now).to_string(), time::show);
        let mut text = self.date.take().unwrap_or_else(|| shown.clone());
        let colour = parse_time(&text).is_err().then(|| tokens(ui).danger);
        let width = if shown.len() > 10 { 170.0 } else { 98.0 };
        let field = widgets::field(&mut text, "2026-03-02")
            .id_salt("as of")
            .desired_width(width)
            .text_color_opt(colour);
        let response = ui
            .add(field)
            .accessible_name("As of")
            .on_hover_text("Type a date, or step by a day with the up and down keys.");
        let pressed =
            |key| i64::from(response.has_focus() && ui.input(|input| input.key_pressed(key)));
        let days = pressed(Key::ArrowUp) - pressed(Key::ArrowDown);
        match parse_time(&text) {
            Ok(_) if days != 0 => commands.push(Command::AsOf(step(now, days))),
            Ok(time) if response.changed() => commands.push(Command::AsOf(Some(time))),
            Err(cause) if response.lost_focus() && !text.trim().is_empty() => {
                commands.push(Command::Notify(cause))
            }
            Err(_) if response.lost_focus() => commands.push(Command::AsOf(None)),
            _ => {}
        }
        self.date = (response.has_focus() && days == 0).then_some(text);
        if session.as_of.is_some()
            && widgets::icon_button(ui, Icon::RotateCcw, "Back to today").clicked()
        {
            commands.push(Command::AsOf(None));
        }
    }
}

fn step(now: Timestamp, days: i64) -> Option<Timestamp> {
    now.checked_add(SignedDuration::from_hours(24 * days)).ok()
}

/// Users whose names, address or groups hold `filter`; an exact id first, and the unmasked view last.
fn matching(users: &[User], filter: &str) -> Vec<Eyes> {
    let fits = |user: &&User| {
        let mut names =
            std::iter::once(&user.id).chain(&user.name).chain(&user.email).chain(&user.groups);
        filter.is_empty() || names.any(|name| name.to_lowercase().contains(filter))
    };
    let mut found: Vec<_> = users.iter().filter(fits).collect();
    if !filter.is_empty() {
        found.sort_by_cached_key(|user| {
            (
                !user.id.eq_ignore_ascii_case(filter),
                !user.label().to_lowercase().starts_with(filter),
            )
        });
    }
    let unmasked = "unmasked".contains(filter).then_some(Eyes::Unmasked);
    found.into_iter().map(|user| Eyes::User(user.id.clone())).chain(unmasked).collect()
}

fn action_button(
    ui: &mut Ui,
    icon: Icon,
    action: Action,
    enabled: bool,
    commands: &mut Vec<Command>,
) {
    let tooltip = hint(ui, action);
    let response = ui.add_enabled_ui(enabled, |ui| widgets::icon_button(ui, icon, &tooltip)).inner;
    if response.accessible_name(action.label()).clicked() {
        commands.push(Command::Do(action));
    }
}

fn hint(ui: &Ui, action: Action) -> String {
    format!("{} ({})", action.label(), action.keys(ui.ctx()))
}
