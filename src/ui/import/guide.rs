//! Beside the import: the user's systems, what to download or connect to, and what is still missing.

use std::collections::BTreeMap;

use egui::{Label, ScrollArea, Ui};

use crate::model::Gap;
use crate::model::import::ImportReport;
use crate::sources::fetch::Service;
use crate::sources::readers::downloads::{Download, SYSTEMS, System};
use crate::support::text::{count, plain_line};
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, caption, id_text, muted, strong};

pub const TITLE: &str = "Your systems";
const SHOWN_GAPS: usize = 6;

/// The systems that can be connected to. The last two have nothing to download.
const CONNECTIONS: [(&str, &[Service]); 6] = [
    ("Microsoft 365", &[Service::Microsoft365]),
    ("Google Drive", &[Service::Drive]),
    ("Windows shares", &[Service::Ldap]),
    ("Atlassian", &[Service::Confluence, Service::Jira]),
    (DIRECTORY.name, &[Service::Ldap, Service::Scim]),
    (INDEX.name, &[Service::OpenSearch, Service::Qdrant, Service::Chroma]),
];
const DIRECTORY: System = System { name: "A directory", downloads: &[] };
const INDEX: System = System { name: "A search index", downloads: &[] };

#[derive(Default)]
pub struct Guide {
    /// A system that the user has not clicked is picked if its first download is there.
    clicked: BTreeMap<&'static str, bool>,
}

impl Guide {
    /// `read` is the import so far, with its gaps. Gives the service that the user would connect to.
    pub fn show(&mut self, ui: &mut Ui, read: Option<(&ImportReport, &[Gap])>) -> Option<Service> {
        let (report, mut chosen) = (read.map(|(report, _)| report), None);
        ScrollArea::vertical().id_salt(TITLE).auto_shrink(false).show(ui, |ui| {
            ui.label(caption("1  Pick your systems"));
            let mut picked = Vec::new();
            ui.horizontal_wrapped(|ui| {
                for system in SYSTEMS.iter().chain([&DIRECTORY, &INDEX]) {
                    let is_there = report.is_some_and(|report| {
                        system.is_in(report) || services(system).iter().any(|it| has_items(*it, report))
                    });
                    let mut is_picked = *self.clicked.get(system.name).unwrap_or(&is_there);
                    if ui.add(egui::Button::new(system.name).selected(is_picked)).clicked() {
                        is_picked = !is_picked;
                        self.clicked.insert(system.name, is_picked);
                    }
                    picked.extend(is_picked.then_some(system));
                }
            });
            ui.add_space(8.0);
            ui.label(caption("2  Drop the downloads on this window, or connect"));
            if picked.is_empty() {
                wrapped(ui, "Each system has one report to start with, or one sign-in to make. Reports open as they are saved, and never leave this computer.");
            }
            for system in picked {
                widgets::card(ui, |ui| {
                    downloads(ui, system, report);
 chosen = connections(ui, system, report).or(chosen);
                });
            }
            if let Some((_, gaps)) = read.filter(|(report, gaps)| report.items + gaps.len() > 0) {
                ui.add_space(8.0);
                ui.label(caption("3  Still missing"));
                missing(ui, gaps);
            }
        });
        chosen
    }
}

fn services(system: &System) -> &'static [Service] {
    CONNECTIONS.iter().find(|(name, _)| *name == system.name).map_or(&[], |(_, services)| services)
}

/// Whether the import has items that no report gives, and that so came from this service's API.
fn has_items(service: Service, report: &ImportReport) -> bool {
    let id = match service {
        Service::Microsoft365 => "m365",
        Service::OpenSearch => "elastic",
        Service::Drive => return false,
        service => service.name(),
    };
    report.sources.iter().any(|source| source.id == id && source.items > 0)
}

fn connections(ui: &mut Ui, system: &System, report: Option<&ImportReport>) -> Option<Service> {
    let is_there = |service: Service| report.is_some_and(|report| has_items(service, report));
    let (services, mut chosen) = (services(system), None);
    if !system.downloads.is_empty() && !services.iter().all(|it| is_there(*it)) {
        ui.add_space(4.0);
        wrapped(ui, "One sign-in gets more than reports show.");
    }
    for &service in services {
        let (icon, label) = match is_there(service) {
            true => (Icon::CircleCheck, format!("Fetch {} again", service.title())),
            false => (Icon::Plug, format!("Connect to {}", service.title())),
        };
        chosen = widgets::button(ui, icon, &label).clicked().then_some(service).or(chosen);
    }
    chosen
}

/// The next download is spelt out, and any other on a click.
fn downloads(ui: &mut Ui, system: &System, report: Option<&ImportReport>) {
    ui.spacing_mut().item_spacing.y = 3.0;
    ui.spacing_mut().interact_size.y = 18.0;
    ui.label(strong(system.name));
    // These replies hold all that its reports would.
    let microsoft = Service::Microsoft365;
    if services(system) == [microsoft] && report.is_some_and(|it| has_items(microsoft, it)) {
        return;
    }
    let is_there = |download: &Download| report.is_some_and(|report| download.is_in(report));
    let next = system.downloads.iter().position(|download| !is_there(download));
    for (at, download) in system.downloads.iter().enumerate() {
        let (icon, colour, verb) = match (is_there(download), next == Some(at)) {
            (true, _) => (Icon::CircleCheck, tokens(ui).good, "Added"),
            (_, true) => (Icon::CircleArrowDown, tokens(ui).accent, "Add"),
            _ => (Icon::Circle, tokens(ui).muted, "Then"),
        };
        ui.horizontal_top(|ui| {
            ui.label(widgets::icon(icon).color(colour));
            ui.vertical(|ui| {
                let title = Label::new(format!("{verb} {}", download.what)).wrap();
                let title = ui.add(title.sense(egui::Sense::click()));
                let is_opened = ui.data_mut(|data| {
                    let is_opened = data.get_temp_mut_or_default::<bool>(title.id);
                    *is_opened ^= title.clicked();
                    *is_opened
                });
                if next == Some(at) || is_opened {
                    steps(ui, download);
                } else {
                    title.on_hover_text("Click for the steps");
                }
            });
        });
    }
}

fn steps(ui: &mut Ui, download: &Download) {
    wrapped(ui, download.how);
    if let Some(command) = download.command {
        ui.add(Label::new(id_text(command).color(tokens(ui).text)).wrap());
        let copy = widgets::button(ui, Icon::Copy, "Copy the command");
        if copy.accessible_name(format!("Copy the command for {}", download.what)).clicked() {
            ui.ctx().copy_text(command.into());
        }
    }
}

fn missing(ui: &mut Ui, gaps: &[Gap]) {
    let open: Vec<_> = gaps.iter().filter(|gap| gap.is_open()).collect();
    if open.is_empty() {
        return widgets::notice(
            ui,
            Icon::CircleCheck,
            tokens(ui).good,
            "What was read has no open gap.",
        );
    }
    // One download often closes several gaps.
    for same in open[..open.len().min(SHOWN_GAPS)].chunk_by(|a, b| a.remedy == b.remedy) {
        widgets::card(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            for gap in same {
                ui.add(Label::new(widgets::origin_text(&gap.origin)).truncate());
                ui.add(Label::new(plain_line(&gap.message)).wrap());
            }
            wrapped(ui, &same[0].remedy);
        });
    }
    if open.len() > SHOWN_GAPS {
        let more = count(open.len() - SHOWN_GAPS, "more gap");
        wrapped(ui, &format!("And {more}. Gaps lists them all, once you show the matrix."));
    }
}

fn wrapped(ui: &mut Ui, text: &str) {
    ui.add(Label::new(muted(text)).wrap());
}
