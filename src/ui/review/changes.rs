//! The Changes pane: what-if edits, a comparison with another state, or an index's drift.

use egui::Ui;

use super::drift::DriftView;
use super::edits::Editor;
use super::outcome;
use super::parts::{self, finished, show_failure, toolbar};
use crate::model::time;
use crate::sources::parse_time;
use crate::ui::command::Command;
use crate::ui::context::{Comparison, Inspector};
use crate::ui::job::Asking;
use crate::ui::widgets::{self, Icon, PathField, Pick};
use crate::view::World;
use crate::workspace::changes::OpenEarlier;

#[derive(Default)]
pub struct ChangesPane {
    mode: Mode,
    /// How many edits there were, so that a new one comes to the front.
    edits_seen: usize,
    /// The same for a comparison, such as the one that saving a policy starts.
    was_comparing: bool,
    editor: Editor,
    other: OtherState,
    drift: DriftView,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    WhatIf,
    Diff,
    Drift,
}

/// Another knowledge base, another date, or both.
#[derive(Default)]
struct OtherState {
    path: PathField,
    date: String,
    failure: Option<String>,
    opening: Asking<OpenEarlier>,
}

impl ChangesPane {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if std::mem::replace(&mut self.edits_seen, cx.edits.len()) < cx.edits.len() {
            self.mode = Mode::WhatIf;
        }
        let was_comparing = std::mem::replace(&mut self.was_comparing, cx.comparison.is_some());
        if cx.comparison.is_some() && !was_comparing && cx.edits.is_empty() {
            self.mode = Mode::Diff;
        }
        let end = |ui: &mut Ui, (pane, cx): &mut (&mut Self, &mut Inspector)| {
            if pane.mode == Mode::WhatIf {
                pane.editor.buttons(ui, cx);
            }
        };
        toolbar(ui, &mut (&mut *self, &mut *cx), end, |ui, (pane, cx)| {
            let modes = [(Mode::WhatIf, "What-if"), (Mode::Diff, "Diff"), (Mode::Drift, "Drift")];
            widgets::segmented(ui, &mut pane.mode, &modes);
            match pane.mode {
                Mode::WhatIf => pane.editor.form(ui, cx),
                Mode::Diff => pane.other.form(ui, cx),
                Mode::Drift => pane.drift.form(ui),
            }
        });
        match self.mode {
            Mode::WhatIf => self.editor.show(ui, cx),
            Mode::Diff => self.other.show(ui, cx),
            Mode::Drift => self.drift.show(ui, cx),
        }
    }
}

impl OtherState {
    fn form(&mut self, ui: &mut Ui, cx: &Inspector) {
        let width = (ui.available_width() - 262.0).max(120.0);
        let is_entered = self.path.show(ui, "An earlier knowledge base", width, &[Pick::Folder]);
        let name = "An earlier date";
        let date =
            ui.add(widgets::field(&mut self.date, name).desired_width(112.0)).accessible_name(name);
        let is_entered = is_entered || parts::is_entered(&date);
        if !(widgets::button(ui, Icon::GitCompare, "Show changes").clicked() || is_entered) {
            return;
        }
        let (kb, date) = (self.path.path(), self.date.trim());
        let present = World::new(cx.original.clone(), cx.now);
        self.failure = None;
        match (!date.is_empty()).then(|| parse_time(date)).transpose() {
            Ok(None) if kb.is_none() => {
                self.failure = Some("Give another knowledge base, a date, or both.".into())
            }
            Ok(since) => self.opening.submit(ui.ctx(), OpenEarlier { present, kb, since }),
            Err(error) => self.failure = Some(error.to_string()),
        }
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if let Some(failure) = &self.failure {
            show_failure(ui, failure);
        } else if let Some((asked, World { snapshot, now, .. })) = finished(ui, &mut self.opening) {
            let names = asked.kb.iter().map(|kb| kb.display().to_string());
            let label = Vec::from_iter(names.chain(asked.since.map(time::show))).join(" on ");
            cx.commands.push(Command::Compare(Some(Comparison { label, snapshot, now })));
        } else if cx.comparison.is_some() {
            outcome::show(ui, cx);
        } else {
            let hint = "Give last month’s export or an earlier date, to see who has gained and lost since.";
            widgets::empty_state(ui, Icon::GitCompare, "Nothing to compare with yet", hint);
        }
    }
}
