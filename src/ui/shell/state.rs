//! What the shell keeps from frame to frame.

use egui::{Align2, Area, Frame, Id, Margin, Order, RichText, vec2};

use super::fault_picker::FaultPicker;
use super::palette::Palette;
use crate::support::text::plain_line;
use crate::ui::job::Asking;
use crate::ui::theme::tokens;
use crate::ui::widgets::{PathField, UserPicker};
use crate::view::Snapshot;
use crate::workspace::Location;
use crate::workspace::kept::DeleteKept;

pub enum Dialog {
    Open,
    Welcome,
    Palette(Box<Palette>),
    Help,
    Store,
    Unsaved(Leaving),
}

/// What would lose the what-if edits.
pub enum Leaving {
    Quit,
    Open(Location),
    Adopt(Snapshot),
}

#[derive(Default)]
pub struct TopBar {
    pub(super) viewers: UserPicker,
    pub faults: FaultPicker,
    pub(super) wants_choice: bool,
    /// What is being typed as the date.
    pub(super) date: Option<String>,
}

#[derive(Default)]
pub struct Shell {
    pub top_bar: TopBar,
    pub dialog: Option<Dialog>,
    pub presenting: bool,
    pub(super) path: PathField,
    pub(super) deleting: Asking<DeleteKept>,
    /// A message, and when it goes.
    toast: Option<(String, f64)>,
}

impl Shell {
    pub fn ask_for_a_path(&mut self) {
        self.path.text.clear();
        (self.dialog, self.path.wants_focus) = (Some(Dialog::Open), true);
    }

    pub fn notify(&mut self, ctx: &egui::Context, message: String) {
        let reading_time = 2.5 + message.len() as f64 / 18.0;
        self.toast = Some((message, ctx.time() + reading_time));
    }

    /// For news that may be the result of what was just told, as a reload is of a pin.
    pub fn notify_too(&mut self, ctx: &egui::Context, news: String) {
        let told = self.toast.take().map(|(told, _)| told).filter(|told| !told.contains(&news));
        self.notify(ctx, told.into_iter().chain([news]).collect::<Vec<_>>().join("\n"));
    }

    pub(super) fn show_toast(&mut self, ctx: &egui::Context) {
        self.toast.take_if(|(_, until)| *until <= ctx.time());
        let Some((message, until)) = &self.toast else { return };
        ctx.request_repaint_after_secs((until - ctx.time()) as f32);
        let area = Area::new(Id::unique("toast")).order(Order::Tooltip).interactable(false);
        area.anchor(Align2::CENTER_BOTTOM, vec2(0.0, -24.0)).show(ctx, |ui| {
            let tokens = tokens(ui);
            Frame::new()
                .fill(tokens.text)
                .corner_radius(8)
                .inner_margin(Margin::symmetric(14, 9))
                .show(ui, |ui| {
                    ui.set_max_width(640.0);
                    ui.label(RichText::new(plain_line(message)).color(tokens.surface));
                });
        });
    }
}
