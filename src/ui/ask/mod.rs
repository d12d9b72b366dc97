//! The assistant's panes: Ask on the viewer's side, and the Replay of an answer on the inspector's.

mod answer;
mod conversation;
mod faulty;
mod options;

#[cfg(test)]
mod tests;

use egui::Ui;

use super::context::{Inspector, Viewing};
use crate::answer::Assistant;

#[derive(Default)]
pub struct Panes {
    pub assistant: Assistant,
    conversation: conversation::Conversation,
}

impl Panes {
    pub fn ask(&mut self, ui: &mut Ui, cx: &mut Viewing) {
        self.conversation.show(ui, cx, &self.assistant);
    }

    /// Whether Replay should show the viewer's last answer, in place of the probes.
    pub fn is_replaying(&self, cx: &Inspector) -> bool {
        self.conversation.is_replayed && self.conversation.last_asked(cx).is_some()
    }

    pub fn replay(&mut self, ui: &mut Ui, cx: &Inspector) {
        let Some((question, stages)) = self.conversation.last_asked(cx) else { return };
        self.conversation.is_replayed = answer::replay(ui, question, stages);
    }

    /// With a fault on, asks something that shows it.
    pub fn find_a_leak(&mut self) {
        self.conversation.faulty.wants_example = true;
    }

    /// Puts the question in the box and asks it.
    pub fn set_question(&mut self, question: String) {
        self.conversation.set_question(question);
    }
}
