//! Pending.

use egui::Ui;

use super::context::{Inspector, Viewing};
use crate::model::{ItemIx, UserIx};

#[derive(Default)]
pub struct Panes {}

impl Panes {
    pub fn graph(&mut self, _ui: &mut Ui, _cx: &mut Viewing) {}
    pub fn query(&mut self, _ui: &mut Ui, _cx: &mut Viewing) {}
    /// Two viewers on one layout.
    pub fn compare(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    pub fn set_pipeline(&mut self, _pipeline: String) {}
}
