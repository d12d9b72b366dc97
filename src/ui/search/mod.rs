//! Pending.

use egui::Ui;

use super::context::{Inspector, Viewing};
use crate::model::{ItemIx, UserIx};

#[derive(Default)]
pub struct Panes {}

impl Panes {
    /// The search box and results or, while cx.reading is set, the reader.
    pub fn show(&mut self, _ui: &mut Ui, _cx: &mut Viewing) {}
    pub fn set_query(&mut self, _query: String) {}
    /// What is typed in the box.
    pub fn query(&self) -> &str {
        ""
    }
    /// Puts the cursor in the box on the next frame.
    pub fn focus(&mut self) {}
}
