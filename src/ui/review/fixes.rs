//! The fifth question: the few changes that remove most, each of which can be tried.

use egui::{Label, ScrollArea, Ui};

use super::desk::Desk;
use super::parts::{answer, headline, toolbar};
use crate::model::Edit;
use crate::review::fixes::{Fix, Fixes};
use crate::support::text::{plain_line, some_of};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::panes::Pane;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, SaveDialog, muted, strong};
use crate::workspace::exposure::{FindFixes, SavePatch};

#[derive(Default)]
pub struct FixList {
    saving: SaveDialog<SavePatch>,
}

impl FixList {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, desk: &mut Desk) {
        let review = desk.request(cx);
        let request = FindFixes { review: review.clone(), most: Fixes::USUAL };
        let Some(fixes) = answer(ui, &mut desk.answers.fixes, request).cloned() else { return };
        headline(ui, &fixes.summary(), fixes.unknowns.open_gaps().count(), cx);
        if fixes.fixes.is_empty() {
            return widgets::empty_state(
                ui,
                Icon::Wrench,
                "No fix to offer",
                "Findings lists whatever else is open.",
            );
        }
        ui.horizontal(|ui| {
            if widgets::primary_button(ui, Icon::Wrench, "Try them all").clicked() {
                try_edits(cx, &fixes.edits());
            }
            if widgets::button(ui, Icon::Save, "Save as patch").clicked() {
                self.saving.open("fixes.json");
            }
        });
        let edits = cx.edits;
        let save = |path| SavePatch { review, edits: [edits, &fixes.edits()].concat(), path };
        self.saving.show(ui, "Save the fixes as a patch", cx.commands, save);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for (number, fix) in (1..).zip(&fixes.fixes) {
                widgets::card(ui, |ui| card(ui, cx, number, fix));
            }
        });
    }
}

fn card(ui: &mut Ui, cx: &mut Inspector, number: usize, fix: &Fix) {
    ui.spacing_mut().item_spacing.y = 3.0;
    let end = |ui: &mut Ui, cx: &mut Inspector| {
        if widgets::button(ui, Icon::FlaskConical, &format!("Try fix {number}")).clicked() {
            try_edits(cx, &fix.edits);
        }
    };
    toolbar(ui, cx, end, |ui, _| {
        drop(ui.add(Label::new(strong(format!("{number}. {}", fix.title))).truncate()))
    });
    let kb = cx.snapshot.kb();
    let names =
        fix.users.iter().enumerate().map(|(at, id)| match kb.user_by_id(id).filter(|_| at < 3) {
            Some(user) => kb.user(user).label(),
            None => id,
        });
    let who = (fix.people > 0).then(|| format!(" Who: {}.", some_of(&Vec::from_iter(names), 3)));
    ui.add(Label::new(plain_line(&(fix.effect() + &who.unwrap_or_default()))).wrap());
    for warning in &fix.warnings {
        widgets::notice(ui, Icon::TriangleAlert, tokens(ui).warning, warning);
    }
    let how = fix.advice.iter().map(String::as_str).chain([fix.steps]);
    ui.add(Label::new(muted(Vec::from_iter(how).join(" "))).wrap());
}

fn try_edits(cx: &mut Inspector, edits: &[Edit]) {
    cx.commands.push(Command::SetEdits([cx.edits, edits].concat()));
    cx.commands.push(Command::Show(Pane::Changes));
}
