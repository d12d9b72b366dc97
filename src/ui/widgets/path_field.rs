//! A path that can be typed or browsed for. Without a desktop portal the system dialog silently
//! gives nothing, so typing is always offered.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Key, Ui};
use lucide_icons::Icon;

use super::controls::{field, icon_button};
use crate::ui::job::Job;
use crate::ui::theme::CONTROL;

#[derive(Default)]
pub struct PathField {
    pub text: String,
    pub wants_focus: bool,
    dialog: Job<(), Browsed>,
    has_no_dialog: bool,
}

enum Browsed {
    Path(PathBuf),
    Cancelled,
    NoDialog,
}

/// Nobody cancels a dialog this quickly, so none was shown.
const QUICKEST_CANCEL: Duration = Duration::from_millis(700);
const NO_DIALOG: &str = "No file dialog opened: this desktop has no file portal. Type the path, or drop it on the window.";

/// What a browse button asks the system for.
#[derive(Clone, Copy)]
pub enum Pick {
    Folder,
    File,
    NewFile,
}

impl PathField {
    /// The field, named `name`, and a browse button for each of `picks`, `width` wide in all.
    /// Returns true when Enter was pressed or the dialog gave a path.
    pub fn show(&mut self, ui: &mut Ui, name: &str, width: f32, picks: &[Pick]) -> bool {
        let buttons = picks.len() as f32 * (CONTROL + ui.spacing().item_spacing.x);
        let typed = ui
            .add(field(&mut self.text, name).id_salt(name).desired_width(width - buttons))
            .accessible_name(name);
        if !ui.is_sizing_pass() && std::mem::take(&mut self.wants_focus) {
            typed.request_focus();
        }
        let entered = typed.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        for &pick in picks {
            let (icon, label) = match pick {
                Pick::Folder => (Icon::FolderOpen, "Browse for a folder"),
                Pick::File => (Icon::FileSearch, "Browse for a file"),
                Pick::NewFile => (Icon::FolderOpen, "Browse for where to save"),
            };
            if icon_button(ui, icon, label).clicked() {
                self.browse(ui.ctx(), pick);
            }
        }
        match self.dialog.take() {
            Some((_, Ok(Browsed::Path(path)))) => {
                self.text = path.display().to_string();
                return true;
            }
            Some((_, Ok(Browsed::NoDialog))) => {
                (self.has_no_dialog, self.wants_focus) = (true, true)
            }
            _ => self.has_no_dialog &= !typed.changed() && (typed.has_focus() || self.wants_focus),
        }
        if self.has_no_dialog {
            typed.show_tooltip_text(NO_DIALOG);
        }
        entered && self.path().is_some()
    }

    /// What is typed, without the quotes that a file manager copies, and with `~` expanded.
    pub fn path(&self) -> Option<PathBuf> {
        let text = self.text.trim().trim_matches(['"', '\'']);
        let in_home =
            text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let from_url =
            || url::Url::parse(text).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok();
        in_home.or_else(from_url).or_else(|| (!text.is_empty()).then(|| text.into()))
    }

    fn browse(&mut self, ctx: &egui::Context, pick: Pick) {
        let name =
            self.path().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        self.dialog.start(ctx, (), move |_| {
            let (dialog, opened) = (rfd::AsyncFileDialog::new(), Instant::now());
            let picked = match pick {
                Pick::Folder => pollster::block_on(dialog.pick_folder()),
                Pick::File => pollster::block_on(dialog.pick_file()),
                Pick::NewFile => {
                    pollster::block_on(dialog.set_file_name(name.unwrap_or_default()).save_file())
                }
            };
            Ok(match picked {
                Some(file) => Browsed::Path(file.path().to_owned()),
                None if opened.elapsed() < QUICKEST_CANCEL => Browsed::NoDialog,
                None => Browsed::Cancelled,
            })
        });
    }
}
