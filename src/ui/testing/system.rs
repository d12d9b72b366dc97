//! Points the probes at a user's own system. Nothing is sent until they click Run.

use egui::{ScrollArea, Ui};

use super::form::{Form, FormError};
use super::layout::{OpenRow, column};
use super::results::Results;
use crate::lab::generate::Options;
use crate::lab::outside::accounts::Accounts;
use crate::lab::outside::{Journal, Settings};
use crate::lab::probe::Trace;
use crate::support::text::{count, thousands};
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Status};
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, SaveDialog, muted, strong};
use crate::workspace::Inputs;
use crate::workspace::lab::{OpenTarget, SaveTarget, SuggestAccounts};
use crate::workspace::probe::{Checks, DryRun, Probe, Resume, TargetChoice};

const ACCOUNTS: usize = 5;

#[derive(Default)]
pub struct System {
    form: Form,
    mistake: Option<FormError>,
    run: Asking<Probe>,
    dry_run: Asking<DryRun>,
    /// The replies so far, and the settings that they were got with.
    journal: Option<(Settings, Journal)>,
    accounts: Asking<SuggestAccounts>,
    results: Results,
    open: OpenRow<OpenTarget>,
    save: SaveDialog<SaveTarget>,
}

impl System {
    pub fn controls(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if self.run.pending().is_some() {
            if widgets::button(ui, Icon::Square, "Cancel").clicked() {
                self.run.cancel();
            }
            return;
        }
        if widgets::button(ui, Icon::ListTree, "Dry run").clicked()
            && let Some((checks, settings)) = self.prepare(cx)
        {
            self.dry_run.submit(ui.ctx(), DryRun(checks, settings));
        }
        let afresh = widgets::primary_button(ui, Icon::Play, "Run").clicked();
        let resumes =
            self.can_resume() && widgets::button(ui, Icon::StepForward, "Resume").clicked();
        if (afresh || resumes)
            && let Some((checks, settings)) = self.prepare(cx)
        {
            self.journal.take_if(|_| afresh);
            let (_, journal) = self.journal.get_or_insert((settings.clone(), Journal::default()));
            let (target, resume) =
                (TargetChoice::Outside(settings), Resume::Memory(journal.clone()));
            self.run.submit(ui.ctx(), Probe { checks, target, trace: Trace::On, resume });
        }
        if widgets::icon_button(ui, Icon::FolderOpen, "Open a target file").clicked() {
            self.open.is_shown ^= true;
        }
        if widgets::icon_button(ui, Icon::Save, "Save as a target file").clicked() {
            self.mistake = self.form.spec().map(|_| self.save.open("target.json")).err();
        }
        if let Status::Ready(report) = self.run.status() {
            self.results.totals(ui, report);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if let Some(spec) = self.open.show(ui, "Target file, in YAML or JSON", OpenTarget) {
            self.form = Form::of(spec);
        }
        let save =
            |path| SaveTarget(self.form.spec().unwrap_or_default(), path, Inputs::of(cx.snapshot));
        self.save.show(ui, "Save the target as JSON", cx.commands, save);
        ui.horizontal_top(|ui| {
            column(ui, (ui.available_width() * 0.45).min(400.0), |ui| {
                ScrollArea::vertical().id_salt("form").show(ui, |ui| self.form.show(ui));
            });
            ui.separator();
            column(ui, ui.available_width(), |ui| self.output(ui, cx));
        });
    }

    fn can_resume(&mut self) -> bool {
        let is_unfinished = match self.run.status() {
            Status::Ready(report) => report.totals.errors > 0,
            status => matches!(status, Status::Stopped(_)),
        };
        let is_current =
            |(then, _): &(Settings, _)| self.form.settings().is_ok_and(|now| now == *then);
        is_unfinished && self.journal.as_ref().is_some_and(is_current)
    }

    /// Clears the last output and reads the form.
    fn prepare(&mut self, cx: &Inspector) -> Option<(Checks, Settings)> {
        (self.run, self.dry_run, self.mistake) = Default::default();
        let read = self.form.settings().and_then(|settings| Ok((settings, self.form.limit()?)));
        let (settings, limit) = read.map_err(|mistake| self.mistake = Some(mistake)).ok()?;
        let generate = Some(Options { limit, ..Options::default() });
        Some((Checks { generate, ..Checks::of(cx.world(), true) }, settings))
    }

    fn output(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if let Some(mistake) = &self.mistake {
            widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &mistake.to_string());
        } else if let (Status::Idle, Status::Idle) = (self.run.status(), self.dry_run.status()) {
            self.advice(ui, cx);
        }
        if let Some(report) = self.results.when_ready(ui, cx, self.run.status()) {
            ui.label(muted(report.summary().join(" ")));
            self.results.show(ui, cx, report, None);
        }
        if let Some(requests) = widgets::ready(ui, self.dry_run.status()) {
            let sent = count(requests.len(), "request");
            ui.label(strong(format!("A run would send {sent}. None was sent.")));
            widgets::rows(ui, "requests", 18.0, requests.len(), |ui, at| {
                let (response, rect) = widgets::list_row(ui, 18.0, false, &requests[at]);
                let font = egui::FontId::monospace(11.0);
                widgets::paint_line(ui.painter(), rect, &requests[at], font, tokens(ui).text);
                response.on_hover_text(widgets::id_text(&requests[at]));
            });
        }
    }

    fn advice(&mut self, ui: &mut Ui, cx: &Inspector) {
        let hint = "This knowledge base is the ground truth for what it may return. Only the address that you give is contacted, and only when you click Run.";
        widgets::empty_state(ui, Icon::Radar, "Test your own assistant", hint);
        let status =
            self.accounts.ask(ui.ctx(), SuggestAccounts { world: cx.world(), most: ACCOUNTS });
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
