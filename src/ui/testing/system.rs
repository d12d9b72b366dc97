//! Points the probes at a user's own system. Nothing is sent until they ask for it.

use std::path::PathBuf;

use egui::{CollapsingHeader, Label, ScrollArea, Ui};

use super::by_hand::ByHand;
use super::connection;
use super::form::{Form, FormError, Way};
use super::layout::{OpenRow, column};
use super::results::Results;
use crate::lab::canary::Uploads;
use crate::lab::outside::accounts::Accounts;
use crate::lab::outside::{Journal, Settings};
use crate::lab::probe::{Report, Trace};
use crate::model::Conclusion;
use crate::support::text::{count, thousands};
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Status};
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, SaveDialog, muted, strong};
use crate::workspace::Inputs;
use crate::workspace::lab::{OpenTarget, SaveTarget, SuggestAccounts};
use crate::workspace::outside::{TestConnection, WriteCanaries};
use crate::workspace::probe::{Checks, DryRun, Resume, RunProbes, TargetChoice};

const ACCOUNTS: usize = 5;
const CANARIES: usize = 3;

#[derive(Default)]
pub struct System {
    form: Form,
    mistake: Option<FormError>,
    run: Asking<RunProbes>,
    dry_run: Asking<DryRun>,
    /// The same, worked out unasked for the form as it stands.
    forecast: Asking<DryRun>,
    connection: Asking<TestConnection>,
    by_hand: ByHand,
    canaries: SaveDialog<WriteCanaries>,
    /// Where they are being written, and then what to do with them.
    canary_folder: PathBuf,
    uploads: Option<Uploads>,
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
        if self.form.way == Way::ByHand {
            self.by_hand.controls(
                ui,
                self.checks(cx).unwrap_or_else(|_| Checks::of(cx.world_of_files(), false)),
            );
        } else {
            self.sending_controls(ui, cx);
        }
        let write = widgets::button(ui, Icon::Bird, "Write canaries");
        if write.on_hover_text("Documents of made-up secrets, for you to upload").clicked() {
            self.canaries.open("canaries");
        }
        let status =
            if self.form.way == Way::ByHand { self.by_hand.status() } else { self.run.status() };
        if let Status::Ready(report) = status {
            self.results.totals(ui, report);
        }
    }

    fn sending_controls(&mut self, ui: &mut Ui, cx: &Inspector) {
        if widgets::button(ui, Icon::Plug, "Test connection").clicked()
            && let Some((checks, settings)) = self.prepare(cx)
        {
            self.connection.submit(ui.ctx(), TestConnection(checks, settings));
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
            self.run.submit(ui.ctx(), RunProbes { checks, target, trace: Trace::On, resume });
        }
        if widgets::icon_button(ui, Icon::FolderOpen, "Open a target file").clicked() {
            self.open.is_shown ^= true;
        }
        if widgets::icon_button(ui, Icon::Save, "Save as a target file").clicked() {
            self.mistake = self.form.spec().map(|_| self.save.open("target.json")).err();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if let Some(spec) = self.open.show(ui, "Target file, in YAML or JSON", OpenTarget) {
            self.form = Form::of(spec);
        }
        let save =
            |path| SaveTarget(self.form.spec().unwrap_or_default(), path, Inputs::of(cx.snapshot));
        self.save.show(ui, "Save the target as JSON", cx.commands, save);
        self.by_hand.dialogs(ui, cx);
        self.write_canaries(ui, cx);
        let is_by_hand = self.form.way == Way::ByHand;
        ui.horizontal_top(|ui| {
            column(ui, (ui.available_width() * 0.45).min(400.0), |ui| {
                if is_by_hand {
                    ui.scope(|ui| self.form.show(ui));
                    self.by_hand.questions(ui, cx);
                } else {
                    ScrollArea::vertical().id_salt("form").show(ui, |ui| self.form.show(ui));
                }
            });
            ui.separator();
            column(ui, ui.available_width(), |ui| self.output(ui, cx));
        });
    }

    fn write_canaries(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let checks = self.checks(cx).unwrap_or_else(|_| Checks::of(cx.world_of_files(), false));
        let write = |folder: PathBuf| {
            self.canary_folder.clone_from(&folder);
            WriteCanaries { checks, most: CANARIES, folder }
        };
        let title = "Name a new folder for the canaries";
        if let Some(uploads) = self.canaries.show(ui, title, cx.commands, write) {
            self.form.canaries = self.canary_folder.display().to_string();
            self.uploads = Some(uploads);
        }
    }

    fn checks(&self, cx: &Inspector) -> Result<Checks, FormError> {
        let folder = cx.location.and_then(|location| location.path()).map(Into::into);
        self.form.checks(Checks { folder, ..Checks::of(cx.world_of_files(), true) })
    }

    fn read_form(&self, cx: &Inspector) -> Result<(Checks, Settings), FormError> {
        Ok((self.checks(cx)?, self.form.settings()?))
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
        (self.run, self.dry_run, self.connection, self.mistake, self.uploads) = Default::default();
        self.read_form(cx).map_err(|mistake| self.mistake = Some(mistake)).ok()
    }

    fn output(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        if let Some(uploads) = &self.uploads {
            let folder = self.canary_folder.join("upload");
            let mut lines = vec![format!(
                "Upload each file in {}, and wait until it is indexed.",
                folder.display()
            )];
            lines.extend(uploads.canaries.iter().map(|it| {
                format!("{}.txt goes beside {}, with the same permissions.", it.id, it.beside)
            }));
            widgets::notice(ui, Icon::Bird, tokens(ui).accent, &lines.join("\n"));
        }
        if self.form.way == Way::ByHand {
            if let Status::Idle = self.by_hand.status() {
                let hint = "For Copilot, Gemini or Glean. Ask each question in a new chat, signed in as the person named, and paste the reply.";
                self.advice(ui, cx, hint);
            }
            return report(ui, cx, &mut self.results, self.by_hand.status());
        }
        if let Some(mistake) = &self.mistake {
            widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &mistake.to_string());
        }
        if let (Status::Idle, Status::Idle) = (self.run.status(), self.dry_run.status()) {
            self.forecast(ui, cx);
            if let Status::Idle = self.connection.status() {
                let hint = "This knowledge base, without any what-if edits, is the ground truth for what it may return. Only the address that you give is contacted, and only when you click Test connection or Run.";
                self.advice(ui, cx, hint);
            }
        }
        let connection = widgets::ready(ui, self.connection.status());
        if let Some(pointers) = connection.and_then(|it| connection::show(ui, cx, it)) {
            self.form.take_pointers(pointers);
        }
        report(ui, cx, &mut self.results, self.run.status());
        if let Some(forecast) = widgets::ready(ui, self.dry_run.status()) {
            let requests = &forecast.requests;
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

    /// What Run would send. It is worked out again once the user stops typing.
    fn forecast(&mut self, ui: &mut Ui, cx: &Inspector) {
        let Ok((checks, settings)) = self.read_form(cx) else { return };
        let is_typing = ui.ctx().text_edit_focused();
        let forecast = match is_typing {
            true => None,
            false => self.forecast.ask(ui.ctx(), DryRun(checks, settings)).ready(),
        };
        if let Some(forecast) = forecast {
            let colour =
                if forecast.injections > 0 { tokens(ui).warning } else { tokens(ui).accent };
            widgets::notice(ui, Icon::Send, colour, &forecast.sentences().join(" "));
        }
    }

    fn advice(&mut self, ui: &mut Ui, cx: &Inspector, hint: &str) {
        widgets::empty_state(ui, Icon::Radar, "Test your own assistant", hint);
        let status = self
            .accounts
            .ask(ui.ctx(), SuggestAccounts { world: cx.world_of_files(), most: ACCOUNTS });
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

fn report(ui: &mut Ui, cx: &mut Inspector, results: &mut Results, status: Status<Report>) {
    let Some(report) = results.when_ready(ui, cx, status) else { return };
    let mut lines = report.summary();
    let (totals, doubts) = (lines.pop().unwrap_or_default(), report.conclusion());
    ui.add(Label::new(strong(totals)).wrap());
    if !lines.is_empty() {
        let details = CollapsingHeader::new("What was tested, and what was not");
        details.default_open(matches!(doubts, Conclusion::CouldNotTell(_))).show(ui, |ui| {
            ui.add(Label::new(muted(lines.join(" ").replace('`', "")).small()).wrap());
        });
    }
    results.show(ui, cx, report, None);
}
