//! Pending.

use egui::Ui;

use super::context::{Inspector, Viewing};
use crate::model::{ItemIx, UserIx};

#[derive(Default)]
pub struct Panes {}

impl Panes {
    pub fn replay(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    pub fn lab(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    pub fn lessons(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    pub fn pin(&mut self, _cx: &mut Inspector, _user: UserIx, _item: ItemIx) {}
    /// For the banner; empty when the pipeline is safe.
    pub fn active_faults(&self) -> Vec<String> {
        Vec::new()
    }
    pub fn clear_faults(&mut self) {}
}
