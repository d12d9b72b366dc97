//! The ways in: a typed or browsed path, a recent one, or a demo.

use egui::Ui;

use crate::demo::DEMOS;
use crate::ui::app::App;
use crate::ui::command::Command;
use crate::ui::theme::{self, BODY, CONTROL, SMALL, tokens};
use crate::ui::widgets::{self, Icon, Pick, caption, list_row, muted, paint_line};
use crate::workspace::Location;

impl App {
    pub(super) fn open_dialog(&mut self, ui: &mut Ui) {
        ui.set_width(600.0);
        ui.heading("Open a knowledge base");
        ui.label(muted("A native folder, a pair file, a graph pack, a policy or a vendor's export. You can also drop it on the window."));
        if let Some(failure) = &self.failure {
            widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, failure);
        }
        ui.add_space(2.0);
        ui.horizontal(|ui| {
            let entered =
                self.shell.path.show(ui, "Path to open", 410.0, &[Pick::Folder, Pick::File]);
            let path = self.shell.path.path();
            let open = ui
                .add_enabled_ui(path.is_some(), |ui| {
                    widgets::primary_button(ui, Icon::ArrowRight, "Open")
                })
                .inner;
            if entered || open.clicked() {
                self.commands.extend(path.clone().map(|path| Command::Open(Location::Path(path))));
            }
            if widgets::button(ui, Icon::Import, "Import")
                .on_hover_text("Join several exports, or choose fields and columns.")
                .clicked()
            {
                self.commands.push(Command::Import(path.into_iter().collect()));
            }
        });
        if !self.settings.recent.is_empty() {
            let recent = self.settings.recent.iter().map(|path| {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                (name, path.display().to_string(), Location::Path(path.clone()))
            });
            self.commands.extend(section(ui, "Recent", recent));
        }
        let demos = DEMOS
            .iter()
            .map(|demo| (demo.title.to_owned(), demo.summary.to_owned(), Location::Demo(demo)));
        self.commands.extend(section(ui, "Demos (fictional)", demos));
    }

    pub(super) fn opening_dialog(&mut self, ui: &mut Ui) {
        ui.set_width(380.0);
        let location =
            self.opening.pending().map(|it| it.open.location.to_string()).unwrap_or_default();
        ui.add(egui::Label::new(widgets::strong(format!("Opening {location}"))).truncate());
        widgets::ready(ui, self.opening.status());
        if ui.button("Cancel").clicked() {
            self.opening.cancel();
        }
    }
}

fn section(
    ui: &mut Ui,
    title: &str,
    entries: impl Iterator<Item = (String, String, Location)>,
) -> Option<Command> {
    ui.add_space(8.0);
    ui.label(caption(title));
    let mut chosen = None;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (name, detail, location) in entries {
            let (response, rect) = list_row(ui, CONTROL, false, &name);
            let (left, right) = rect.split_left_right_at_x(rect.left() + 160.0);
            paint_line(ui.painter(), left, &name, theme::regular(BODY), tokens(ui).text);
            paint_line(ui.painter(), right, &detail, theme::regular(SMALL), tokens(ui).muted);
            if response.clicked() {
                chosen = Some(Command::Open(location));
            }
        }
    });
    chosen
}
