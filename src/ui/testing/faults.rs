//! The switches for the faults.

use egui::{Label, ScrollArea, Ui};

use crate::lab::{Fault, Faults};
use crate::support::text::count;
use crate::ui::widgets::{self, caption, muted, strong};

/// How many faults the first column of the menu holds.
const MASK_AND_CACHE: usize = 10;

#[derive(Default)]
pub struct Switches {
    pub on: Faults,
    /// An exercise is under way, so nothing may name what is on.
    pub secret: bool,
}

impl Switches {
    pub fn titles(&self) -> Vec<String> {
        if self.secret {
            return vec!["a hidden fault".into()];
        }
        self.on.iter().map(|fault| fault.account().title.into()).collect()
    }

    pub fn menu(&mut self, ui: &mut Ui) {
        let current = match (self.secret, self.on.len()) {
            (true, _) => "Hidden fault".into(),
            (_, 0) => "No fault".into(),
            (_, on) => count(on, "fault"),
        };
        widgets::menu(ui, "Faults", &current, |ui| {
            if self.secret {
                return self.list(ui);
            }
            ui.horizontal_top(|ui| {
                for half in Fault::ALL.chunks(MASK_AND_CACHE) {
                    ui.vertical(|ui| self.by_stage(ui, half));
                }
            });
        });
    }

    pub fn list(&mut self, ui: &mut Ui) {
        if self.secret {
            ui.add(Label::new(muted("Name the fault in Lessons, or switch it off.")).wrap());
            return;
        }
        ScrollArea::vertical().id_salt("faults").show(ui, |ui| self.by_stage(ui, &Fault::ALL));
    }

    fn by_stage(&mut self, ui: &mut Ui, faults: &[Fault]) {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.spacing_mut().interact_size.y = 20.0;
        for faults in faults.chunk_by(|a, b| a.account().stage == b.account().stage) {
            ui.label(caption(faults[0].account().stage.label()));
            faults.iter().for_each(|&fault| self.checkbox(ui, fault));
            ui.add_space(5.0);
        }
    }

    pub fn checkbox(&mut self, ui: &mut Ui, fault: Fault) {
        let (account, mut is_on) = (fault.account(), !self.secret && self.on.contains(&fault));
        let toggled =
            ui.checkbox(&mut is_on, account.title).on_hover_text(account.summary).changed();
        if toggled && std::mem::take(&mut self.secret) {
            self.on.clear();
        }
        if toggled && !self.on.remove(&fault) {
            self.on.insert(fault);
        }
    }

    /// The cause and the cure of each fault that is on.
    pub fn accounts(&self, ui: &mut Ui) {
        for account in self.on.iter().filter(|_| !self.secret).map(|fault| fault.account()) {
            widgets::card(ui, |ui| {
                ui.label(strong(account.title));
                ui.columns_const(|[cause, cure]| {
                    for (ui, title, text) in
                        [(cause, "Cause", account.cause), (cure, "Cure", account.cure)]
                    {
                        ui.vertical(|ui| {
                            ui.spacing_mut().item_spacing.y = 2.0;
                            ui.label(caption(title));
                            ui.label(text);
                        });
                    }
                });
            });
        }
    }
}
