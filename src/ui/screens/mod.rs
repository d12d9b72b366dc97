//! The five screens. Each is a module with its own state, an `open` that brings one of its panes
//! into sight, and a `show` that fills the `Ui` it is given, on the bare backdrop.

mod data;
mod explore;
mod replay;
mod review;
mod test;

use egui::{Id, Modal, Role, Sense, Ui, UiBuilder, vec2};

pub use explore::Parts;
#[cfg(test)]
pub use explore::VIEWERS_SIDE;

use super::panes::{Pane, Screen};
use super::settings::Splits;
use super::teach;

/// Made anew for each knowledge base, and kept across its reloads.
#[derive(Default)]
pub struct Screens {
    current: Screen,
    pub fills_window: bool,
    /// Why or Readers lies over a screen that has no drawer for them.
    has_sheet: bool,
    pub explore: explore::Explore,
    review: review::Review,
    test: test::Test,
    teach: teach::Teach,
    data: data::Data,
}

impl Screens {
    pub fn current(&self) -> Screen {
        self.current
    }

    pub fn has_sheet(&self) -> bool {
        self.has_sheet
    }

    pub fn go(&mut self, screen: Screen) {
        self.fills_window &= screen == self.current;
        (self.current, self.has_sheet) = (screen, false);
    }

    pub fn open(&mut self, pane: Pane) {
        self.go(pane.screen());
        match pane.screen() {
            Screen::Explore => self.explore.open(pane),
            Screen::Review => self.review.open(pane),
            Screen::Test => self.test.open(pane),
            Screen::Teach => {}
            Screen::Data => self.data.open(pane),
        }
    }

    pub fn enlarge(&mut self, pane: Option<Pane>) {
        pane.into_iter().for_each(|pane| self.open(pane));
        self.explore.is_enlarged = pane.is_some_and(|pane| pane.screen() == Screen::Explore);
    }

    /// Opens Why or Readers without leaving the screen.
    pub fn open_detail(&mut self, pane: Pane) {
        self.explore.open_detail(pane);
        self.has_sheet = self.current != Screen::Explore || self.explore.hides_detail();
    }

    pub fn show(&mut self, ui: &mut Ui, parts: &mut Parts, splits: &mut Splits) {
        let builder = UiBuilder::new()
            .id_salt(self.current)
            .accessibility_role(Role::Region)
            .accessibility_label(format!("{} screen", self.current.title()));
        let ui = &mut ui.new_child(builder);
        match self.current {
            Screen::Explore => self.explore.show(ui, parts, splits),
            Screen::Review => parts.inspect(|cx, panes| self.review.show(ui, cx, panes)),
            Screen::Test => parts.inspect(|cx, panes| self.test.show(ui, cx, panes)),
            Screen::Teach => parts.inspect(|cx, _| self.teach.show(ui, cx)),
            Screen::Data => parts.inspect(|cx, panes| self.data.show(ui, cx, panes)),
        }
        if self.has_sheet {
            let size = vec2(820.0, 380.0).min(ui.ctx().content_rect().size() - vec2(48.0, 48.0));
            let sheet = Modal::new(Id::unique("detail")).frame(egui::Frame::NONE);
            let shown = sheet.show(ui.ctx(), |ui| {
                let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
                self.explore.detail(ui, rect, parts)
            });
            self.has_sheet = !shown.should_close() && shown.inner;
        }
    }
}
