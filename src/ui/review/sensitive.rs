//! The second question: the sensitive items, what matched, and the reviewer's marks.

use egui::{Label, ScrollArea, Ui};

use super::desk::Desk;
use super::detail::look;
use super::findings::{ROW, row};
use super::parts::{answer, halves, headline, one_line};
use crate::model::Name;
use crate::review::Level;
use crate::review::sensitivity::SensitiveItem;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::widgets::{self, Icon, PathField, Pick, caption, id_text, muted, strong};
use crate::workspace::exposure::{ListSensitive, Marking, SetMark};

#[derive(Default)]
pub struct SensitiveList {
    selected: Option<Name>,
    /// The id of what is to be marked. Empty is the selected item.
    typed: String,
    file: PathField,
}

impl SensitiveList {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, desk: &mut Desk) {
        let request = ListSensitive { review: desk.request(cx), limit: usize::MAX };
        let Some(list) = answer(ui, &mut desk.answers.sensitive, request).cloned() else { return };
        let gaps = cx.snapshot.policy().gaps().iter().filter(|gap| gap.is_open()).count();
        headline(ui, &list.summary(), gaps, cx);
        let [mut left, mut right] = halves(ui, 0.55);
        let selected = self
            .selected
            .as_ref()
            .and_then(|id| list.items.iter().find(|it| it.id == *id))
            .or(list.items.first());
        if list.items.is_empty() {
            let hint =
                "Mark an item or a folder here, or write rules that fit your titles under Set up.";
            widgets::empty_state(&mut left, Icon::SearchX, "No rule matches", hint);
        }
        widgets::rows(&mut left, "sensitive", ROW, list.items.len(), |ui, at| {
            let item = &list.items[at];
            let is_selected = selected.is_some_and(|it| it.id == item.id);
            if row(
                ui,
                is_selected,
                look(ui, item.level),
                [&title(cx, item), item.level.name(), &item.reasons()],
            ) {
                (self.selected, self.typed) = (Some(item.id.clone()), String::new());
            }
        });
        ScrollArea::vertical().auto_shrink(false).show(&mut right, |ui| {
            if let Some(item) = selected {
                self.detail(ui, cx, item);
            }
            self.marks(ui, cx, desk, selected.map(|it| &it.id));
        });
    }

    fn detail(&mut self, ui: &mut Ui, cx: &mut Inspector, item: &SensitiveItem) {
        ui.add(Label::new(strong(title(cx, item))).wrap());
        one_line(ui, id_text(&item.id));
        ui.add(Label::new(muted(format!("Matched: {}", item.reasons()))).wrap());
        let kb = cx.snapshot.kb();
        let folder = kb.doc_of(item.item).and_then(|doc| kb.doc(doc).parent.as_ref());
        ui.horizontal_wrapped(|ui| {
            if widgets::button(ui, Icon::Users, "Who reads it").clicked() {
                cx.commands.push(Command::SelectItem(item.item));
            }
            if let Some(folder) = folder
                && widgets::button(ui, Icon::Folder, "Choose its folder").clicked()
            {
                self.typed = folder.to_string();
            }
        });
        ui.add_space(10.0);
    }

    fn marks(&mut self, ui: &mut Ui, cx: &Inspector, desk: &mut Desk, selected: Option<&Name>) {
        ui.label(caption("Mark an item or a folder, for this review and later ones"));
        let name = "Id of an item or a folder";
        let field = widgets::field(&mut self.typed, selected.map_or(name, |id| id));
        ui.add(field.id_salt(name).desired_width(f32::INFINITY)).accessible_name(name);
        if desk.setup.decisions.is_none() && cx.location.is_none_or(|it| it.path().is_none()) {
            ui.horizontal(|ui| {
                self.file.show(
                    ui,
                    "File to keep the marks in",
                    ui.available_width(),
                    &[Pick::NewFile],
                )
            });
        }
        let choices = [
            ("Mark high", Marking::Sensitive(Level::High)),
            ("Mark medium", Marking::Sensitive(Level::Medium)),
            ("Mark low", Marking::Sensitive(Level::Low)),
            ("Not sensitive", Marking::Ordinary),
            ("Clear the mark", Marking::Clear),
        ];
        let typed =
            Some(self.typed.trim()).filter(|it| !it.is_empty()).or(selected.map(Name::as_str));
        ui.horizontal_wrapped(|ui| {
            for (label, marking) in choices {
                if ui.add_enabled(typed.is_some(), egui::Button::new(label)).clicked() {
                    let (mut review, item) = (desk.request(cx), typed.unwrap_or_default().into());
                    review.setup.decisions = review.setup.decisions.or(self.file.path());
                    desk.marking.submit(ui.ctx(), SetMark { review, item, marking });
                }
            }
        });
    }
}

fn title(cx: &Inspector, item: &SensitiveItem) -> String {
    if cx.presenting { cx.title(item.item).into() } else { item.title.to_string() }
}
