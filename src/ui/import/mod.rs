//! Pending.

use egui::Ui;

use super::context::{Inspector, Viewing};
use crate::model::{ItemIx, UserIx};

#[derive(Default)]
pub struct Panes {}

impl Panes {
    pub fn show(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    /// Starts the guided flow on these exports.
    pub fn begin(&mut self, _paths: Vec<std::path::PathBuf>) {}
}
