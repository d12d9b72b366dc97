//! Connect: the one sign-in to make for a system, and the fetch that follows.

use std::collections::BTreeMap;
use std::path::PathBuf;

use egui::{Grid, Label, ScrollArea, Ui};

use super::choices::WIDEST;
use crate::sources::fetch::{FetchSettings, Fetched, SECRET_VARIABLE, Service, ServiceDetail};
use crate::support::text::{count, plain_line};
use crate::ui::job::{Asking, Job, Status};
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, PathField, Pick, caption, id_text, muted, strong};
use crate::workspace::fetch::Fetch;

const FIELD: f32 = 380.0;
const FOLDER: &str = "Save in folder";
const SHOWN_GAPS: usize = 4;

#[derive(Default)]
pub struct Connect {
    pub is_open: bool,
    service: Service,
    forms: BTreeMap<Service, ConnectForm>,
    fetch: Asking<Fetch>,
}

#[derive(Default)]
struct ConnectForm {
    typed: BTreeMap<ServiceDetail, String>,
    secret_file: PathField,
    folder: PathField,
    text: bool,
    admin_key: bool,
    afresh: bool,
}

impl Connect {
    /// A fetch that is under way stays in sight.
    pub fn open(&mut self, service: Service) {
        self.is_open = true;
        if self.fetch.pending().is_none() && service != self.service {
            (self.service, self.fetch) = (service, Job::default());
        }
    }

    /// Gives the fetched folder when the user adds it to the import.
    pub fn show(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let is_working = matches!(self.fetch.status(), Status::Working(_));
        ui.horizontal(|ui| {
            if widgets::button(ui, Icon::ArrowLeft, "Back to the import").clicked() {
                self.is_open = false;
            }
            ui.label(strong("Connect to"));
            ui.add_enabled_ui(!is_working, |ui| {
                widgets::menu(ui, "System", self.service.title(), |ui| {
                    for service in Service::ALL {
                        if ui.selectable_label(service == self.service, service.title()).clicked() {
                            self.open(service);
                        }
                    }
                });
            });
        });
        let service = self.service;
        let form = self.forms.entry(service).or_insert_with(|| ConnectForm::new(service));
        let mut fetched = None;
        ScrollArea::vertical().id_salt("connect").auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width().min(WIDEST));
            ui.label(caption("1  Make the sign-in, once"));
            widgets::card(ui, |ui| steps(ui, service));
            ui.label(caption("2  Say where it is"));
            ui.add_enabled_ui(!is_working, |ui| widgets::card(ui, |ui| form.show(ui, service)));
            ui.label(caption("3  Fetch. It only reads"));
            ui.horizontal(|ui| buttons(ui, form, service, &mut self.fetch));
            fetched = widgets::ready(ui, self.fetch.status()).and_then(|it| result(ui, it));
        });
        if fetched.is_some() {
            (self.is_open, self.fetch) = (false, Job::default());
        }
        fetched
    }
}

fn steps(ui: &mut Ui, service: Service) {
    ui.spacing_mut().item_spacing.y = 4.0;
    for (number, (step, to_copy)) in (1..).zip(service.steps()) {
        ui.add(Label::new(*step).wrap());
        let Some(text) = to_copy else { continue };
        ui.horizontal_top(|ui| {
            if widgets::icon_button(ui, Icon::Copy, &format!("Copy the text of step {number}"))
                .clicked()
            {
                ui.ctx().copy_text((*text).into());
            }
            ui.add(Label::new(id_text(text).color(tokens(ui).text)).wrap());
        });
    }
}

fn buttons(ui: &mut Ui, form: &ConnectForm, service: Service, fetch: &mut Asking<Fetch>) {
    if fetch.pending().is_some() {
        if widgets::button(ui, Icon::X, "Stop").clicked() {
            fetch.cancel();
        }
        ui.label(muted("Fetching again goes on from where it stopped."));
        return;
    }
    let (settings, folder) = (form.settings(service), form.folder.path());
    let is_filled = |detail| detail == ServiceDetail::Secret || form.value(detail).is_some();
    let lacking = service.prompts().iter().find(|it| it.needed.is_some() && !is_filled(it.detail));
    ui.add_enabled_ui(lacking.is_none(), |ui| {
        let start = |ui: &mut Ui| widgets::primary_button(ui, Icon::CloudDownload, "Fetch");
        if ui.add_enabled_ui(folder.is_some(), start).inner.clicked() {
            fetch.submit(ui.ctx(), Fetch { settings: settings.clone(), folder: folder.clone() });
        }
        if widgets::button(ui, Icon::Plug, "Check the sign-in").clicked() {
            fetch.submit(ui.ctx(), Fetch { settings, folder: None });
        }
    });
    if let Some(label) = lacking.map(|it| it.label).or(folder.is_none().then_some(FOLDER)) {
        ui.label(muted(format!("Fill in “{label}” first.")));
    }
}

fn result(ui: &mut Ui, fetched: &Fetched) -> Option<PathBuf> {
    let Some(folder) = &fetched.folder else {
        widgets::notice(ui, Icon::CircleCheck, tokens(ui).good, "The sign-in works.");
        return None;
    };
    match fetched.gaps.len() {
        0 => widgets::notice(ui, Icon::CircleCheck, tokens(ui).good, &fetched.summary()),
        gaps => {
            let summary = format!("{} It has {}.", fetched.summary(), count(gaps, "gap"));
            widgets::notice(ui, Icon::TriangleAlert, tokens(ui).warning, &summary);
        }
    }
    let is_added = widgets::primary_button(ui, Icon::Plus, "Add to the import").clicked();
    for gap in fetched.gaps.iter().take(SHOWN_GAPS) {
        let text = format!("Not fetched: {}: {}. {}", gap.what, gap.why, gap.remedy);
        ui.add(Label::new(muted(plain_line(&text))).wrap());
    }
    is_added.then(|| folder.clone())
}

impl ConnectForm {
    fn new(service: Service) -> Self {
        let mut form = Self::default();
        form.folder.text = format!("~/sightline-exports/{}", service.name());
        form
    }

    fn show(&mut self, ui: &mut Ui, service: Service) {
        Grid::new(service.name()).num_columns(2).min_col_width(140.0).show(ui, |ui| {
            for prompt in service.prompts() {
                match prompt.needed {
                    Some(_) => ui.label(prompt.label),
                    None => ui.label(muted(prompt.label)),
                };
                if prompt.detail == ServiceDetail::Secret {
                    ui.horizontal(|ui| {
                        self.secret_file.show(ui, prompt.label, FIELD, &[Pick::File])
                    });
                } else {
                    let field = widgets::field(
                        self.typed.entry(prompt.detail).or_default(),
                        prompt.example,
                    );
                    ui.add(field.desired_width(FIELD)).accessible_name(prompt.label);
                }
                ui.end_row();
            }
            ui.label(FOLDER);
            ui.horizontal(|ui| self.folder.show(ui, FOLDER, FIELD, &[Pick::Folder]));
            ui.end_row();
        });
        ui.horizontal_wrapped(|ui| {
            if service.has_text() {
                widgets::checkbox(ui, &mut self.text, "Take the text too");
            }
            if service == Service::Confluence {
                widgets::checkbox(ui, &mut self.admin_key, "Use the admin key").on_hover_text(
                    "It shows restricted pages. It needs a Premium or Enterprise plan, and Confluence logs its use.",
                );
            }
            widgets::checkbox(ui, &mut self.afresh, "Start afresh")
                .on_hover_text("Use nothing of an earlier fetch.");
        });
        let note = format!(
            "With no file, the secret is taken from the variable {SECRET_VARIABLE}. It is never saved."
        );
        ui.add(Label::new(muted(note)).wrap());
    }

    fn value(&self, detail: ServiceDetail) -> Option<String> {
        self.typed.get(&detail).map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
    }

    fn settings(&self, service: Service) -> FetchSettings {
        let only = self.value(ServiceDetail::Only).unwrap_or_default();
        FetchSettings {
            service,
            url: self.value(ServiceDetail::Url),
            sign_in_url: self.value(ServiceDetail::SignInUrl),
            tenant: self.value(ServiceDetail::Tenant),
            user: self.value(ServiceDetail::User),
            secret_file: self.secret_file.path(),
            base: self.value(ServiceDetail::Base),
            only: only
                .split(',')
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .map(Into::into)
                .collect(),
            text: self.text,
            admin_key: self.admin_key,
            afresh: self.afresh,
        }
    }
}
