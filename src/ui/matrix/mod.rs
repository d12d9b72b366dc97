//! Pending.

use egui::Ui;

use super::command::Cells;
use super::context::Inspector;
use crate::model::{KnowledgeBase, UserIx};

#[derive(Default)]
pub struct MatrixPane {}

impl MatrixPane {
    pub fn show(&mut self, _ui: &mut Ui, _cx: &mut Inspector) {}
    pub fn narrow(&mut self, _cells: Cells, _kb: &KnowledgeBase) {}
    pub fn focus(&mut self) {}
    pub fn user_order(&self) -> Option<&[UserIx]> {
        None
    }
}
