//! The offer to keep a copy of a large knowledge base, so that it reopens at once.

use egui::Ui;

use super::Dialog;
use crate::ui::app::App;
use crate::ui::widgets::{self, Icon, muted};
use crate::workspace::kept::DeleteKept;

impl App {
    /// It is laid out from the right.
    pub(super) fn store_button(&mut self, ui: &mut Ui) {
        if let Some((DeleteKept(folder), Err(cause))) = self.shell.deleting.take() {
            let message = format!("Could not delete {}: {cause}", folder.display());
            self.shell.notify(ui.ctx(), message);
        }
        let Some(session) = self.session.as_ref().filter(|it| it.store_folder.is_some()) else {
            return;
        };
        let button = if session.is_stored() {
            widgets::icon_button(ui, Icon::HardDrive, "Stored copy")
        } else if ui.available_width() > 260.0 {
            widgets::button(ui, Icon::Zap, "Reopen faster")
        } else {
            widgets::icon_button(ui, Icon::Zap, "Reopen faster")
        };
        if button.clicked() {
            self.shell.dialog = Some(Dialog::Store);
        }
    }

    pub(super) fn store_dialog(&mut self, ui: &mut Ui) {
        let Some(session) = &mut self.session else { return ui.close() };
        let Some(folder) = session.store_folder.clone() else { return ui.close() };
        let is_stored = session.is_stored();
        ui.set_width(480.0);
        ui.heading(if is_stored {
            "A copy is kept on this computer"
        } else {
            "Keep a copy, to reopen at once?"
        });
        ui.label(
            "The copy holds the text and permissions of every item, and only you can read it. It is \
             checked against the files each time, and made again when they have changed.",
        );
        ui.label(muted(folder.display().to_string()));
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            if !is_stored && widgets::primary_button(ui, Icon::HardDrive, "Keep a copy").clicked() {
                session.store_in(ui.ctx(), Some(folder));
                ui.close();
            } else if is_stored && widgets::button(ui, Icon::Trash2, "Delete the copy").clicked() {
                session.store_in(ui.ctx(), None);
                self.shell.deleting.submit(ui.ctx(), DeleteKept(folder));
                ui.close();
            }
            if ui.button(if is_stored { "Close" } else { "Not now" }).clicked() {
                ui.close();
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use egui_kittest::kittest::Queryable;

    use crate::testing::fixture_path;
    use crate::ui::command::Command;
    use crate::ui::harness::{Drive, open};
    use crate::workspace::Location;
    use crate::workspace::kept::Stores;

    #[test]
    fn a_copy_is_kept_only_once_it_is_asked_for_and_until_it_is_deleted() {
        let (scratch, kb) = (tempfile::tempdir().unwrap(), fixture_path("marrowgate/kb"));
        let (mut window, stores) = (open(&kb), scratch.path().join("stores"));
        assert!(window.query_by_label("Reopen faster").is_none());
        let offered = Stores { folder: stores.clone(), fewest_items: 1 };
        window.state_mut().as_mut().unwrap().stores = Some(offered);
        window.command(Command::Open(Location::Path(kb.clone())));
        window.click("Reopen faster");
        assert!(!stores.exists());
        window.click("Keep a copy");
        let folder = stores.read_dir().unwrap().next().unwrap().unwrap().path();
        assert!(folder.join("sightline.snapshot").exists());
        window.command(Command::Open(Location::Path(kb)));
        window.click("Stored copy");
        window.click("Delete the copy");
        assert!(!folder.exists() && window.query_by_label("Reopen faster").is_some());
    }
}
