//! The Changes pane: what-if edits, a comparison with another state, or an index's drift.

use egui::Ui;

use super::drift::DriftView;
use super::edits::Editor;
use super::{outcome, readable, show_failure, toolbar};
use crate::model::time;
use crate::sources::parse_time;
use crate::ui::command::Command;
use crate::ui::context::{Comparison, Inspector};
use crate::ui::job::Job;
use crate::ui::widgets::{self, Icon, PathField, Pick};
use crate::workspace::Location;

#[derive(Default)]
pub struct ChangesPane {
    mode: Mode,
    /// How many edits there were, so that a new one comes to the front.
    edits_seen: usize,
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
    opening: Job<(), Result<Comparison, String>>,
}

impl ChangesPane {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if std::mem::replace(&mut self.edits_seen, cx.edits.len()) < cx.edits.len() {
            self.mode = Mode::WhatIf;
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
        let is_entered = is_entered || super::is_entered(&date);
        if !(widgets::button(ui, Icon::GitCompare, "Show changes").clicked() || is_entered) {
            return;
        }
        let (location, date) = (self.path.path().map(Location::from), self.date.trim().to_owned());
        let (own, now) = (cx.original.clone(), cx.now);
        self.opening.start(ui.ctx(), (), move |progress| {
            let opened = location.as_ref().map(|location| location.open(progress)).transpose();
            Ok(readable(opened)?.and_then(|opened| {
                let then = (!date.is_empty())
                    .then(|| parse_time(&date))
                    .transpose()
                    .map_err(|error| error.to_string())?;
                let names =
                    location.map(|it| it.to_string()).into_iter().chain(then.map(time::show));
                let label = names.collect::<Vec<_>>().join(" on ");
                if label.is_empty() {
                    return Err("Give another knowledge base, a date, or both.".into());
                }
                let now = then.or(opened.as_ref().and_then(|it| it.kb().today)).unwrap_or(now);
                Ok(Comparison { label, snapshot: opened.unwrap_or(own), now })
            }))
        });
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        match widgets::ready(ui, self.opening.status()) {
            Some(Ok(comparison)) => {
                cx.commands.push(Command::Compare(Some(comparison.clone())));
                self.opening = Job::default();
                ui.ctx().request_repaint();
            }
            Some(Err(failure)) => show_failure(ui, failure),
            None if cx.comparison.is_some() => outcome::show(ui, cx),
            None => {
                let hint = "Give last month’s export or an earlier date, to see who has gained and lost since.";
                widgets::empty_state(ui, Icon::GitCompare, "Nothing to compare with yet", hint);
            }
        }
    }
}
