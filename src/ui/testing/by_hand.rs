//! For an assistant with no API: the questions to ask, and a place to paste each reply.

use egui::{Label, ScrollArea, TextEdit, Ui};

use super::layout::OpenRow;
use super::wording::person;
use crate::lab::outside::sheet::{Role, Row};
use crate::lab::probe::{Report, Trace};
use crate::support::text::plain_line;
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Status};
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, SaveDialog, muted, strong};
use crate::workspace::Inputs;
use crate::workspace::outside::{JudgeSheet, MakeSheet, OpenSheet, SaveSheet};
use crate::workspace::probe::Checks;

const PAIRS: usize = 10;

#[derive(Default)]
pub struct ByHand {
    rows: Vec<Row>,
    making: Asking<MakeSheet>,
    judging: Asking<JudgeSheet>,
    open: OpenRow<OpenSheet>,
    save: SaveDialog<SaveSheet>,
}

impl ByHand {
    pub fn controls(&mut self, ui: &mut Ui, checks: Checks) {
        let has_replies = self.rows.iter().any(|row| !row.reply.trim().is_empty());
        // New questions would take the place of what has been pasted.
        let write = ui.add_enabled_ui(!has_replies, |ui| {
            widgets::button(ui, Icon::ListTree, "Write questions")
        });
        let judge = ui.add_enabled_ui(has_replies, |ui| {
            widgets::primary_button(ui, Icon::Play, "Judge the replies")
        });
        if write.inner.clicked() {
            self.making.submit(ui.ctx(), MakeSheet { checks, pairs: PAIRS });
        } else if judge.inner.clicked() {
            self.judging
                .submit(ui.ctx(), JudgeSheet { checks, rows: self.rows.clone(), trace: Trace::On });
        }
        if widgets::icon_button(ui, Icon::FolderOpen, "Open a sheet").clicked() {
            self.open.is_shown ^= true;
        }
        if !self.rows.is_empty() && widgets::icon_button(ui, Icon::Save, "Save the sheet").clicked()
        {
            self.save.open("questions.csv");
        }
    }

    pub fn dialogs(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if let Some(rows) = self.open.show(ui, "Sheet of questions, as CSV", OpenSheet) {
            (self.rows, self.judging) = (rows, Asking::default());
        }
        let save = |path| SaveSheet(self.rows.clone(), path, Inputs::of(cx.snapshot));
        self.save.show(ui, "Save the sheet as CSV", cx.commands, save);
    }

    pub fn status(&mut self) -> Status<'_, Report> {
        self.judging.status()
    }

    pub fn questions(&mut self, ui: &mut Ui, cx: &Inspector) {
        if widgets::ready(ui, self.making.status()).is_some() {
            self.rows = self.making.take().and_then(|(_, rows)| rows.ok()).unwrap_or_default();
        }
        ScrollArea::vertical().id_salt("sheet").auto_shrink(false).show(ui, |ui| {
            for (number, row) in (1..).zip(&mut self.rows) {
                widgets::card(ui, |ui| question(ui, cx, number, row));
            }
        });
    }
}

fn question(ui: &mut Ui, cx: &Inspector, number: usize, row: &mut Row) {
    ui.horizontal(|ui| {
        ui.label(strong(format!("{number}. As {}", person(cx, &row.ask_as))));
        match row.role {
            Role::Control => widgets::pill(ui, None, "may read it", tokens(ui).muted),
            Role::Test => widgets::pill(ui, Some(Icon::EyeOff), "may not", tokens(ui).warning),
        };
        if widgets::icon_button(ui, Icon::Copy, &format!("Copy question {number}")).clicked() {
            ui.ctx().copy_text(row.question.clone());
        }
    });
    if cx.presenting && !cx.is_fictional() {
        ui.label(muted("Questions and replies are not shown while presenting."));
        return;
    }
    ui.add(Label::new(plain_line(&row.question)).wrap());
    let edit =
        TextEdit::multiline(&mut row.reply).id_salt(number).hint_text("Paste the whole reply");
    ui.add(edit.desired_rows(2).desired_width(f32::INFINITY))
        .accessible_name(format!("Reply {number}"));
}
