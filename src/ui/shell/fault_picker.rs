//! The one fault picker, which drives the viewer's side, the matrix and the tests.

use egui::{Button, Popup, PopupCloseBehavior, Stroke, Ui, vec2};

use crate::lab::Fault;
use crate::support::text::count;
use crate::ui::action::Action;
use crate::ui::command::Command;
use crate::ui::session::Session;
use crate::ui::theme::{CONTROL, tokens};
use crate::ui::widgets::{self, ChooserState, Icon};

#[derive(Default)]
pub struct FaultPicker {
    /// `Some` while the list is open.
    choice: Option<ChooserState>,
    /// The list was just opened, and has yet to go to the fault that is on.
    is_new: bool,
}

impl FaultPicker {
    pub fn toggle(&mut self) {
        self.choice = self.choice.is_none().then(ChooserState::default);
        self.is_new = true;
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        width: f32,
        commands: &mut Vec<Command>,
    ) {
        let (tokens, is_on) = (tokens(ui), !session.faults.is_empty());
        let current = match (session.faults.first(), session.faults.len()) {
            (None, _) => "No fault".into(),
            _ if session.are_faults_secret => "Hidden fault".into(),
            (Some(fault), 1) => fault.account().title.into(),
            (_, several) => count(several, "fault"),
        };
        let (ink, faint) =
            if is_on { (tokens.on_leak, tokens.on_leak) } else { (tokens.text, tokens.muted) };
        let content =
            (widgets::icon(Icon::Bug).color(faint), egui::RichText::new(current).color(ink));
        let mut button =
            Button::new(content).gap(6.0).right_text(widgets::icon(Icon::ChevronDown).color(faint));
        if is_on {
            button = button.fill(tokens.leak).stroke(Stroke::new(1.0, tokens.leak));
        }
        let size = vec2(width, CONTROL);
        let button = ui.allocate_ui(size, |ui| ui.add(button.min_size(size).truncate())).inner;
        let hint = format!(
            "Switch on a classic bug, and see what leaks ({})",
            Action::ChooseFault.keys(ui.ctx())
        );
        let button = button.accessible_name("Choose a fault").on_hover_text(hint);
        if button.clicked() {
            self.toggle();
        }
        let Some(choice) = &mut self.choice else { return };
        if std::mem::take(&mut self.is_new) && !session.are_faults_secret {
            let on = Fault::ALL.iter().position(|fault| session.faults.contains(fault));
            choice.cursor = on.map_or(0, |at| at + 1);
        }
        let describe = |fault: &Option<Fault>| match fault.map(Fault::account) {
            Some(account) => (account.title.to_owned(), account.summary.to_owned()),
            None => ("No fault".into(), "The assistant as it should be.".into()),
        };
        let filter = choice.filter.trim().to_lowercase();
        let fits = |fault: &Option<Fault>| {
            let (title, summary) = describe(fault);
            format!("{title} {summary} {}", fault.map_or("", Fault::name))
                .to_lowercase()
                .contains(&filter)
        };
        let matches: Vec<_> = [None].into_iter().chain(Fault::ALL.map(Some)).filter(fits).collect();
        let mut is_open = true;
        let popup = Popup::from_response(&button).open_bool(&mut is_open);
        let shown =
            popup.close_behavior(PopupCloseBehavior::CloseOnClickOutside).gap(4.0).show(|ui| {
                ui.set_width(620.0);
                widgets::chooser(ui, "Find a fault", choice, &matches, describe).copied()
            });
        let chosen = shown.and_then(|shown| shown.inner);
        commands.extend(chosen.map(|fault| Command::SetFaults(fault.into_iter().collect())));
        if !is_open || chosen.is_some() {
            self.choice = None;
        }
    }
}
