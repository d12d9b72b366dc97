//! "What changed for me": two contexts compared after masking.

use std::sync::Arc;

use egui::Ui;
use rustc_hash::FxHashSet;

use crate::model::Name;
use crate::ui::context::ViewKey;
use crate::ui::job::Job;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, muted, paint_line};
use crate::view::facts::Change;
use crate::workspace::graph::Loaded;

#[derive(Default)]
pub struct Changes {
    pub is_open: bool,
    /// `None` is the context before the slider's.
    since: Option<Name>,
    /// `None` is stage and status.
    watched: Option<Vec<Name>>,
    job: Job<(ViewKey, Question), Arc<Found>>,
}

#[derive(Clone, PartialEq)]
pub struct Question {
    earlier: Option<Name>,
    later: Name,
    attributes: Vec<Name>,
}

pub struct Found {
    changes: Vec<Change>,
    pub ids: FxHashSet<Name>,
}

impl Changes {
    /// `now` is a position in the timeline.
    pub fn find(
        &mut self,
        ui: &Ui,
        key: &ViewKey,
        loaded: &Arc<Loaded>,
        now: usize,
    ) -> Option<Arc<Found>> {
        let (question, loaded) = (self.question(loaded, now), loaded.clone());
        let status = self.job.run(ui.ctx(), (key.clone(), question.clone()), move |_| {
            let changes = loaded.facts.changes(
                question.earlier.as_deref(),
                &question.later,
                &question.attributes,
            );
            Ok(Arc::new(Found {
                ids: changes.iter().map(|change| change.id.clone()).collect(),
                changes,
            }))
        });
        status.ready().cloned()
    }

    /// Returns the node that was clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        loaded: &Loaded,
        now: usize,
        found: Option<&Found>,
    ) -> Option<Name> {
        self.choices(ui, loaded, now);
        let changes = &found?.changes;
        if changes.is_empty() {
            ui.label(muted("Nothing changed."));
        }
        let mut clicked = None;
        widgets::rows(ui, "changes", 36.0, changes.len(), |ui, at| {
            let (change, tokens) = (&changes[at], tokens(ui));
            let what = describe(change);
            let (row, rect) =
                widgets::list_row(ui, 36.0, false, &format!("{}: {what}", change.label));
            let (upper, lower) =
                rect.expand2([6.0, -2.0].into()).split_top_bottom_at_fraction(0.54);
            paint_line(ui.painter(), upper, &change.label, theme::regular(BODY), tokens.text);
            let colour = if change.moves.is_empty() { tokens.good } else { tokens.muted };
            paint_line(ui.painter(), lower, &what, theme::regular(SMALL), colour);
            clicked = clicked.take().or(row.clicked().then(|| change.id.clone()));
        });
        clicked
    }

    fn choices(&mut self, ui: &mut Ui, loaded: &Loaded, now: usize) {
        let Question { earlier, attributes, .. } = self.question(loaded, now);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let since = format!(
                "Since {}",
                super::labels::wrap(earlier.as_deref().unwrap_or("the start"), 10, 1).concat()
            );
            widgets::menu(ui, "Changes since", &since, |ui| {
                egui::ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
                    ui.selectable_value(&mut self.since, None, "The context before");
                    for moment in loaded.timeline[..now].iter().rev() {
                        let label = muted(moment.label.as_ref().unwrap_or(&moment.id))
                            .color(tokens(ui).text);
                        ui.selectable_value(&mut self.since, Some(moment.id.clone()), label);
                    }
                });
            });
            widgets::menu(ui, "Attributes to watch", "Watch", |ui| {
                for attribute in &loaded.attributes {
                    let mut is_watched = attributes.contains(attribute);
                    if widgets::checkbox(
                        ui,
                        &mut is_watched,
                        muted(attribute).color(tokens(ui).text),
                    )
                    .changed()
                    {
                        let others = attributes.iter().filter(|&other| other != attribute);
                        self.watched =
                            Some(others.chain(is_watched.then_some(attribute)).cloned().collect());
                    }
                }
            });
        });
    }

    fn question(&self, loaded: &Loaded, now: usize) -> Question {
        let before = &loaded.timeline[..now];
        let chosen = before.iter().find(|moment| Some(&moment.id) == self.since.as_ref());
        Question {
            earlier: chosen.or(before.last()).map(|moment| moment.id.clone()),
            later: loaded.timeline[now].id.clone(),
            attributes: self.watched.clone().unwrap_or_else(|| {
                let mut usual = vec!["stage".into(), loaded.facts.lifecycle()];
                usual.dedup();
                usual
            }),
        }
    }
}

fn describe(change: &Change) -> String {
    let moves = change.moves.iter().map(|(attribute, old, new)| {
        let [old, new] = [old, new].map(|value| value.as_deref().unwrap_or("none"));
        format!("{attribute} {old} → {new}")
    });
    if change.moves.is_empty() { "new".into() } else { moves.collect::<Vec<_>>().join(", ") }
}
