//! Pending.

use egui::Ui;

use super::context::{Inspector, Viewing};
use crate::model::{ItemIx, UserIx};

#[derive(Default)]
pub struct Panes {}

impl Panes {
    pub fn findings(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    pub fn changes(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    /// The foot of Why: edits that would flip this cell.
    pub fn what_if(&mut self, _ui: &mut Ui, _cx: &mut Inspector, _user: UserIx, _item: ItemIx) {}
}
