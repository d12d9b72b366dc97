//! Everything that has a key or a palette entry, in one place so that they cannot drift apart.

use egui::{Key, KeyboardShortcut, Modifiers};

use super::panes::{Pane, Screen};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    WatchLeak,
    ChooseFault,
    NoFault,
    Import,
    Today,
    SensitiveOnly,
    ColourByReason,
    Open,
    Reload,
    ChooseViewer,
    NextViewer,
    PreviousViewer,
    FocusSearch,
    FocusMatrix,
    Undo,
    Redo,
    Present,
    ToggleTheme,
    Enlarge,
    ResetLayout,
    Palette,
    Help,
    Quit,
    Go(Screen),
    Show(Pane),
}

impl Action {
    /// Where two shortcuts differ only by Shift, the one with Shift comes first.
    pub fn all() -> impl Iterator<Item = Self> {
        [
            Self::WatchLeak,
            Self::ChooseFault,
            Self::NoFault,
            Self::Open,
            Self::Import,
            Self::Reload,
            Self::ChooseViewer,
            Self::NextViewer,
            Self::PreviousViewer,
            Self::FocusSearch,
            Self::FocusMatrix,
            Self::SensitiveOnly,
            Self::ColourByReason,
            Self::Today,
            Self::Redo,
            Self::Undo,
            Self::Present,
            Self::ToggleTheme,
            Self::Enlarge,
            Self::ResetLayout,
            Self::Palette,
            Self::Help,
            Self::Quit,
        ]
        .into_iter()
        .chain(Screen::ALL.map(Self::Go))
        .chain(Pane::ALL.map(Self::Show))
    }

    pub fn label(self) -> String {
        match self {
            Self::WatchLeak => "Watch a leak",
            Self::ChooseFault => "Choose the fault",
            Self::NoFault => "Switch every fault off",
            Self::Import => "Import exports from other systems",
            Self::Today => "Back to today",
            Self::SensitiveOnly => "Matrix: sensitive items only, or all",
            Self::ColourByReason => "Matrix: colour by reason, or by outcome",
            Self::Open => "Open a knowledge base",
            Self::Reload => "Reload from disk",
            Self::ChooseViewer => "Choose the viewer",
            Self::NextViewer => "Next person",
            Self::PreviousViewer => "Previous person",
            Self::FocusSearch => "Search as the viewer",
            Self::FocusMatrix => "Move in the matrix",
            Self::Undo => "Undo the last what-if edit",
            Self::Redo => "Redo the what-if edit",
            Self::Present => "Presenter mode",
            Self::ToggleTheme => "Switch between light and dark",
            Self::Enlarge => "Enlarge or restore the last pane used",
            Self::ResetLayout => "Reset the layout",
            Self::Palette => "Command palette",
            Self::Help => "Help and shortcuts",
            Self::Quit => "Quit",
            Self::Go(screen) => return format!("Go to {}", screen.title()),
            Self::Show(pane) => return format!("Show {}", pane.title()),
        }
        .into()
    }

    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        let (modifiers, key) = match self {
            Self::WatchLeak => (Modifiers::COMMAND, Key::L),
            Self::ChooseFault => (Modifiers::COMMAND, Key::B),
            Self::Open => (Modifiers::COMMAND, Key::O),
            Self::Reload => (Modifiers::COMMAND, Key::R),
            Self::ChooseViewer => (Modifiers::COMMAND, Key::U),
            Self::NextViewer => (Modifiers::ALT, Key::ArrowDown),
            Self::PreviousViewer => (Modifiers::ALT, Key::ArrowUp),
            Self::FocusSearch => (Modifiers::COMMAND, Key::F),
            Self::FocusMatrix => (Modifiers::COMMAND, Key::G),
            Self::Undo => (Modifiers::COMMAND, Key::Z),
            Self::Redo => (Modifiers::COMMAND | Modifiers::SHIFT, Key::Z),
            Self::Present => (Modifiers::NONE, Key::F5),
            Self::ToggleTheme => (Modifiers::COMMAND, Key::D),
            Self::Enlarge => (Modifiers::COMMAND, Key::E),
            Self::Palette => (Modifiers::COMMAND, Key::K),
            Self::Help => (Modifiers::NONE, Key::F1),
            Self::Quit => (Modifiers::COMMAND, Key::Q),
            Self::Go(screen) => {
                let keys = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5];
                (Modifiers::COMMAND, keys[screen as usize])
            }
            Self::NoFault
            | Self::Import
            | Self::Today
            | Self::SensitiveOnly
            | Self::ColourByReason
            | Self::ResetLayout
            | Self::Show(_) => return None,
        };
        Some(KeyboardShortcut::new(modifiers, key))
    }

    pub fn keys(self, ctx: &egui::Context) -> String {
        self.shortcut().map(|shortcut| ctx.format_shortcut(&shortcut)).unwrap_or_default()
    }

    /// The actions whose keys were pressed this frame. A text field keeps its own undo.
    pub fn pressed(ctx: &egui::Context) -> Vec<Self> {
        let is_typing = ctx.text_edit_focused();
        let wanted =
            Self::all().filter(|action| !(is_typing && matches!(action, Self::Undo | Self::Redo)));
        let presses = |action: Self| {
            let count = |keys: KeyboardShortcut| {
                ctx.input_mut(|input| input.count_and_consume_key(keys.modifiers, keys.logical_key))
            };
            std::iter::repeat_n(action, action.shortcut().map_or(0, count))
        };
        wanted.flat_map(presses).collect()
    }
}
