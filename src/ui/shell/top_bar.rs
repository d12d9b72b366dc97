//! The bar that always says what is open, who the viewer is, as of when, and with which fault.

use egui::{Align, Button, Key, Layout, Ui, vec2};
use jiff::{SignedDuration, Timestamp};

use super::state::TopBar;
use super::{gaps, logo};
use crate::model::time;
use crate::sources::parse_time;
use crate::support::text::{count, plain_line};
use crate::ui::action::Action;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::panes::{Pane, Screen};
use crate::ui::session::Session;
use crate::ui::theme::{CONTROL, RAIL, tokens};
use crate::ui::widgets::{self, Icon, muted};

impl App {
    pub(super) fn top_bar(&mut self, ui: &mut Ui) {
        let is_wide = ui.available_width() > 1200.0;
        ui.horizontal(|ui| {
            ui.add_space((RAIL - 20.0) / 2.0);
            logo::show(ui);
            ui.add_space((RAIL - 20.0) / 2.0 - ui.spacing().item_spacing.x);
            let name =
                self.session.as_ref().and_then(|session| session.snapshot().kb().name.as_deref());
            let open = Button::new((
                widgets::icon(Icon::FolderOpen),
                plain_line(name.unwrap_or("Open")).into_owned(),
            ))
            .gap(6.0)
            .frame_when_inactive(false)
            .truncate();
            let open = ui
                .allocate_ui(vec2(if is_wide { 220.0 } else { 110.0 }, CONTROL), |ui| ui.add(open))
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
                let (bar, commands) = (&mut self.shell.top_bar, &mut self.commands);
                ui.spacing_mut().item_spacing.x = 6.0;
                bar.viewer(ui, session, is_wide, commands);
                ui.add_space(8.0);
                bar.date(ui, session, commands);
                ui.add_space(8.0);
                bar.faults.show(ui, session, if is_wide { 200.0 } else { 120.0 }, commands);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.tools(ui, is_wide));
        });
    }

    fn tools(&mut self, ui: &mut Ui, is_wide: bool) {
        let tokens = tokens(ui);
        ui.spacing_mut().item_spacing.x = 4.0;
        self.store_button(ui);
        let Some(session) = &self.session else { return };
        gaps::show(ui, session, &mut self.commands);
        if let Some(cause) = &session.reload_failure {
            let text = format!("Reload failed, so this is the last good snapshot. {cause}");
            let label = egui::RichText::new("Reload failed").color(tokens.danger);
            let button =
                ui.add(Button::new((widgets::icon(Icon::RefreshCw).color(tokens.danger), label)));
            if button
                .accessible_name(&text)
                .on_hover_text(format!("{text}\nClick to try again."))
                .clicked()
            {
                self.commands.push(Command::Do(Action::Reload));
            }
        }
        if ui.available_width() > 200.0 && (session.can_undo() || session.can_redo()) {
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
        if ui.available_width() > 140.0 {
            self.meaning.show_progress(ui);
        }
        if self.screens.current() == Screen::Explore && ui.available_width() > 124.0 {
            let button = widgets::button(ui, Icon::Play, "Watch a leak");
            if button.on_hover_text(hint(ui, Action::WatchLeak)).clicked() {
                self.commands.push(Command::Do(Action::WatchLeak));
            }
        }
    }
}

impl TopBar {
    pub fn choose_viewer(&mut self) {
        self.wants_choice = true;
    }

    fn viewer(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        is_wide: bool,
        commands: &mut Vec<Command>,
    ) {
        let kb = session.snapshot().kb();
        ui.label(muted("View as"));
        let name = session.viewpoint.as_ref().map_or_else(
            || "Nobody".into(),
            |viewpoint| widgets::describe_viewpoint(&kb.users, viewpoint).0,
        );
        let width = if is_wide { 160.0 } else { 130.0 };
        let button = Button::new(widgets::strong(name))
            .right_text(widgets::icon(Icon::ChevronDown))
            .min_size(vec2(width, CONTROL))
            .truncate();
        let response = ui.allocate_ui(vec2(width, CONTROL), |ui| ui.add(button)).inner;
        let response =
            response.accessible_name("View as").on_hover_text(hint(ui, Action::ChooseViewer));
        if response.clicked() || std::mem::take(&mut self.wants_choice) {
            self.viewers.toggle(session.viewer());
        }
        commands
            .extend(self.viewers.any_viewpoint(&response, session.snapshot()).map(Command::ViewAs));
        if !is_wide {
            return;
        }
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            action_button(ui, Icon::ChevronLeft, Action::PreviousViewer, true, commands);
            action_button(ui, Icon::ChevronRight, Action::NextViewer, true, commands);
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
                commands.push(Command::Notify(cause.to_string()))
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

pub(super) fn action_button(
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

pub(super) fn hint(ui: &Ui, action: Action) -> String {
    format!("{} ({})", action.label(), action.keys(ui.ctx()))
}
