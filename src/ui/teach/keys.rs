//! What a trainer can do, and the keys for it.

use egui::{Context, Event, Key, Modifiers, Popup};

use super::place::Page;
use crate::lab::Fault;
use crate::lab::lesson::Beat;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Move {
    /// One beat on.
    Next,
    Back,
    NextPage,
    PreviousPage,
    Restart,
    Page(Page),
    Beat(Beat),
    Fill,
    List,
    Notes,
    OpenCourse,
    /// Change who asks what, and the fault.
    Try,
    /// The trainer has changed one of those.
    Tried,
    EndTrial,
    SaveStep,
    Reveal,
    Guess(Fault),
    Explore,
}

/// For the title page and the notes.
pub const LEGEND: [(&str, &str); 6] = [
    ("Space", "next"),
    ("Left", "back"),
    ("L", "list of steps"),
    ("N", "notes"),
    ("E", "try a question"),
    ("Esc", "leave"),
];

/// The moves of this frame, in order. A dialog or a menu keeps every key, and a focused widget
/// keeps all but the page keys, which are what a clicker sends.
pub fn pressed(ctx: &Context) -> Vec<Move> {
    if Popup::is_any_open(ctx) || ctx.memory(|memory| memory.top_modal_layer().is_some()) {
        return Vec::new();
    }
    let (is_free, mut moves) = (ctx.memory(|memory| memory.focused().is_none()), Vec::new());
    ctx.input_mut(|input| {
        input.events.retain(|event| match event {
            Event::Key { key, pressed: true, modifiers, .. }
                if is_free || matches!(key, Key::PageDown | Key::PageUp) =>
            {
                let wish = meaning(*key, *modifiers);
                moves.extend(wish);
                wish.is_none()
            }
            // Or the letter that opens a field would be typed into it.
            Event::Text(_) => !is_free,
            _ => true,
        });
    });
    moves
}

fn meaning(key: Key, modifiers: Modifiers) -> Option<Move> {
    if modifiers.command || modifiers.ctrl || modifiers.alt {
        return None;
    }
    Some(match key {
        Key::ArrowRight | Key::ArrowDown if modifiers.shift => Move::NextPage,
        Key::ArrowLeft | Key::ArrowUp if modifiers.shift => Move::PreviousPage,
        Key::Space | Key::PageDown | Key::ArrowRight | Key::ArrowDown => Move::Next,
        Key::PageUp | Key::ArrowLeft | Key::ArrowUp | Key::Backspace => Move::Back,
        Key::Home => Move::Restart,
        Key::F => Move::Fill,
        Key::L => Move::List,
        Key::N => Move::Notes,
        Key::O => Move::OpenCourse,
        Key::E => Move::Try,
        Key::S => Move::SaveStep,
        Key::R => Move::Reveal,
        _ => return None,
    })
}
