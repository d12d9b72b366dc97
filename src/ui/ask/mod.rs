//! Pending.

use egui::Ui;

use super::context::{Inspector, Viewing};
use crate::model::{ItemIx, UserIx};

#[derive(Default)]
pub struct Panes {}

impl Panes {
    pub fn ask(&mut self, _ui: &mut Ui, _cx: &mut Viewing) {}
    pub fn scenarios(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    pub fn audit(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    /// Puts the question in the box and asks it.
    pub fn set_question(&mut self, _question: String) {}
    /// The inspector showed the text of an item that the viewer cannot see.
    pub fn log_reveal(&mut self, _cx: &Inspector, _item: ItemIx) {}
}
