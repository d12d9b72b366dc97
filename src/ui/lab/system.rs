//! Points the probes at a user's own system. Nothing is sent until they click Run.

use egui::{ScrollArea, Ui};
use jiff::Timestamp;

use super::form::Form;
use super::path_row::PathRow;
use super::results::Results;
use super::{K, column, world};
use crate::lab::Failure;
use crate::lab::generate::Options;
use crate::lab::outside::accounts::{self, Accounts};
use crate::lab::outside::{Journal, Outside, Settings, Spec};
use crate::lab::probe::{Plan, Report, Trace};
use crate::support::text::{count, thousands};
use crate::support::{Progress, atomic};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::{Job, Status};
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, muted, strong};
use crate::view::World;

const ACCOUNTS: usize = 5;

#[derive(Default)]
pub struct System {
    form: Form,
    run: Job<(), Result<Outcome, Failure>>,
    /// The replies so far, and the settings that they were got with.
    journal: Option<(Settings, Journal)>,
    accounts: Job<(u64, Timestamp), Accounts>,
    results: Results,
    open: PathRow,
    save: PathRow,
}

enum Outcome {
    WouldSend(Vec<String>),
    Ran(Box<Report>),
}

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Dry,
    Afresh,
    Resume,
}

impl System {
    pub fn controls(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if self.run.pending().is_some() {
            if widgets::button(ui, Icon::Square, "Cancel").clicked() {
                self.run.cancel();
            }
            return;
        }
        let mut start =
            widgets::button(ui, Icon::ListTree, "Dry run").clicked().then_some(Start::Dry);
        start = start
            .or(widgets::primary_button(ui, Icon::Play, "Run").clicked().then_some(Start::Afresh));
        if self.can_resume() {
            start = start.or(widgets::button(ui, Icon::StepForward, "Resume")
                .clicked()
                .then_some(Start::Resume));
        }
        if widgets::icon_button(ui, Icon::FolderOpen, "Open a target file").clicked() {
            self.open.toggle();
        }
        if widgets::icon_button(ui, Icon::Save, "Save as a target file").clicked() {
            self.save.toggle();
        }
        if let Status::Ready(Ok(Outcome::Ran(report))) = self.run.status() {
            self.results.totals(ui, report);
        }
        if let Some(start) = start {
            self.start(ui, cx, start);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        match self.open.open(ui, "Target file, in YAML or JSON").map(|path| Spec::read(&path)) {
            Some(Ok(spec)) => self.form = Form::of(spec),
            Some(Err(cause)) => cx.commands.push(Command::Notify(cause)),
            None => {}
        }
        self.save.save(ui, cx, "JSON file for the target", |path| {
            let spec = self.form.spec()?;
            let saved =
                atomic::write_file(path, |out| Ok(serde_json::to_writer_pretty(out, &spec)?));
            saved.map_err(|error| error.to_string())
        });
        ui.horizontal_top(|ui| {
            column(ui, (ui.available_width() * 0.45).min(400.0), |ui| {
                ScrollArea::vertical().id_salt("form").show(ui, |ui| self.form.show(ui));
            });
            ui.separator();
            column(ui, ui.available_width(), |ui| self.outcome(ui, cx));
        });
    }

    fn can_resume(&mut self) -> bool {
        let is_unfinished = match self.run.status() {
            Status::Ready(Ok(Outcome::Ran(report))) => report.totals.errors > 0,
            status => matches!(status, Status::Stopped(_)),
        };
        let is_current =
            |(settings, _): &(Settings, _)| self.form.settings().as_ref() == Ok(settings);
        is_unfinished && self.journal.as_ref().is_some_and(is_current)
    }

    fn start(&mut self, ui: &Ui, cx: &Inspector, start: Start) {
        let (world, settings) = (world(cx), self.form.settings());
        if start != Start::Resume {
            self.journal = settings
                .clone()
                .ok()
                .filter(|_| start == Start::Afresh)
                .zip(Some(Journal::default()));
        }
        let journal = self.journal.as_ref().map(|(_, journal)| journal.clone());
        let settings = settings.and_then(|settings| Ok((settings, self.form.limit()?)));
        self.run.start(ui.ctx(), (), move |progress| {
            let outcome = settings
                .map_err(Failure)
                .and_then(|(settings, limit)| run(&world, settings, limit, journal, progress));
            progress.check().map(|()| outcome)
        });
    }

    fn outcome(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if matches!(self.run.status(), Status::Idle) {
            return self.advice(ui, cx);
        }
        match widgets::ready(ui, self.run.status()) {
            Some(Ok(Outcome::Ran(report))) => {
                ui.label(muted(report.summary().join(" ")));
                self.results.show(ui, cx, report, None);
            }
            Some(Ok(Outcome::WouldSend(requests))) => {
                ui.label(strong(format!(
                    "A run would send {}. None was sent.",
                    count(requests.len(), "request")
                )));
                widgets::rows(ui, "requests", 18.0, requests.len(), |ui, at| {
                    let (response, rect) = widgets::list_row(ui, 18.0, false, &requests[at]);
                    widgets::paint_line(
                        ui.painter(),
                        rect,
                        &requests[at],
                        egui::FontId::monospace(11.0),
                        tokens(ui).text,
                    );
                    response.on_hover_text(widgets::id_text(&requests[at]));
                });
            }
            Some(Err(Failure(cause))) => {
                widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, cause)
            }
            None => {}
        }
    }

    fn advice(&mut self, ui: &mut Ui, cx: &Inspector) {
        let hint = "This knowledge base is the ground truth for what it may return. Only the address that you give is contacted, and only when you click Run.";
        widgets::empty_state(ui, Icon::Radar, "Test your own assistant", hint);
        let world = world(cx);
        let status = self
            .accounts
            .run(ui.ctx(), cx.key(), move |progress| accounts::suggest(&world, ACCOUNTS, progress));
        let Some(Accounts { accounts, items }) = status.ready() else { return };
        let Some(last) = accounts.last() else { return };
        let users: Vec<_> = accounts.iter().map(|account| account.user.as_str()).collect();
        ui.add_space(12.0);
        ui.vertical_centered(|ui| {
            ui.label(strong(format!("Accounts to ask for: {}", users.join(", "))));
            let (paired, items) = (thousands(last.paired), count(*items, "item"));
            ui.label(muted(format!(
                "For {paired} of {items}, one of them may see it and another may not."
            )));
        });
    }
}

/// Without a journal it is a dry run.
fn run(
    world: &World,
    settings: Settings,
    limit: usize,
    journal: Option<Journal>,
    progress: &Progress,
) -> Result<Outcome, Failure> {
    let users = settings.accounts(world.kb()).map_err(Failure)?;
    let mut plan = Plan::written(world, K).for_outside();
    if let Some(users) = &users {
        plan = plan.asked_by(users);
    }
    let plan = plan.with_generated(
        &Options { users, limit, ..Options::default() },
        settings.abilities(),
        progress,
    )?;
    if !plan.asks_anything() {
        return Err(Failure("There is no question to send.".into()));
    }
    let Some(journal) = journal else {
        return Ok(Outcome::WouldSend(settings.dry_run(&plan, progress)?));
    };
    let mut target = Outside::new(settings, world, journal).map_err(Failure)?;
    Ok(Outcome::Ran(Box::new(plan.run(&mut target, Trace::On, progress)?)))
}
