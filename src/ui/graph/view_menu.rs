//! The one flat list that holds the lenses and everyone to view as.

use egui::{Button, Popup, PopupCloseBehavior, Ui};

use crate::model::User;
use crate::model::facts::Lens;
use crate::ui::context::Viewpoint;
use crate::ui::widgets::{self, ChooserState, Icon};

#[derive(Default)]
pub struct ViewMenu {
    /// `Some` while it is open.
    choice: Option<ChooserState>,
    /// A filter, and the entries that fit it.
    found: Option<(String, Vec<MenuLine>)>,
}

/// A position among the lenses or among the people.
#[derive(Clone, Copy)]
enum MenuLine {
    Lens(usize),
    Viewer(usize),
}

pub enum Chosen<'a> {
    Lens(&'a Lens),
    Viewer(Viewpoint),
}

impl ViewMenu {
    pub fn show<'a>(
        &mut self,
        ui: &mut Ui,
        current: &Lens,
        lenses: &'a [Lens],
        people: &[User],
    ) -> Option<Chosen<'a>> {
        // The rest of the toolbar needs its room too.
        let name = if ui.available_width() > 345.0 {
            format!("View: {}", title(current))
        } else {
            "View".into()
        };
        let shown = (name, widgets::icon(Icon::ChevronDown).weak());
        let mut button = ui.add(Button::new(shown).gap(4.0)).accessible_name("View");
        if let Some(caption) = &current.caption {
            button = button.on_hover_text(widgets::muted(caption));
        }
        if button.clicked() {
            let cursor = lenses.iter().position(|lens| lens.id == current.id).unwrap_or(0);
            self.choice =
                self.choice.is_none().then(|| ChooserState { filter: String::new(), cursor });
            self.found = None;
        }
        let (choice, found) = (self.choice.as_mut()?, &mut self.found);
        // A reload may have shortened either list since the entries were found.
        let describe = |line: &MenuLine| {
            match *line {
                MenuLine::Lens(at) => lenses
                    .get(at)
                    .map(|lens| (title(lens), lens.caption.as_deref().unwrap_or_default().into())),
                MenuLine::Viewer(at) => {
                    people.get(at).map(|user| (format!("View as {}", user.label()), String::new()))
                }
            }
            .unwrap_or_default()
        };
        let filter = choice.filter.trim().to_lowercase();
        found.take_if(|(known, _)| *known != filter);
        let (_, entries) = found.get_or_insert_with(|| {
            let all = (0..lenses.len())
                .map(MenuLine::Lens)
                .chain((0..people.len()).map(MenuLine::Viewer));
            let fits = |line: &MenuLine| {
                filter.is_empty() || describe(line).0.to_lowercase().contains(&filter)
            };
            (filter.clone(), all.filter(fits).collect())
        });
        let mut is_open = true;
        let popup = Popup::from_response(&button).open_bool(&mut is_open);
        let shown =
            popup.close_behavior(PopupCloseBehavior::CloseOnClickOutside).gap(4.0).show(|ui| {
                ui.set_width(380.0);
                widgets::chooser(ui, "Find a lens or a viewer", choice, entries, describe).copied()
            });
        let chosen = shown.and_then(|shown| shown.inner);
        if !is_open || chosen.is_some() {
            self.choice = None;
        }
        match chosen? {
            MenuLine::Lens(at) => lenses.get(at).map(Chosen::Lens),
            MenuLine::Viewer(at) => {
                people.get(at).map(|user| Chosen::Viewer(Viewpoint::User(user.id.clone())))
            }
        }
    }
}

/// `chapter-1-intro` reads as "Chapter 1 intro".
fn title(lens: &Lens) -> String {
    let words = super::labels::wrap(&lens.id.replace(['-', '_'], " "), 26, 1).concat();
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
