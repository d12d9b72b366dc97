//! The Graph pane: a toolbar, the canvas with a card beside it, and the context slider.

use std::sync::Arc;

use egui::{Align, Button, Frame, Label, Layout, Margin, Rect, Slider, Stroke, Ui, UiBuilder};
use rustc_hash::FxHashSet;

use super::canvas::{Canvas, Click, Emphasis};
use super::changes::Changes;
use super::console::Console;
use super::detail::{self, Wish};
use super::export::ExportGraph;
use super::labels::wrap;
use super::view_menu::{Chosen, ViewMenu};
use crate::model::Name;
use crate::model::facts::Lens;
use crate::ui::command::Command;
use crate::ui::context::Viewing;
use crate::ui::job::{Asking, ByAddress};
use crate::ui::theme::{CONTROL, RADIUS, tokens};
use crate::ui::widgets::{self, Icon, SaveDialog, muted};
use crate::view::Sight;
use crate::view::facts::{Framing, Scene};
use crate::workspace::Inputs;
use crate::workspace::graph::{DescribeNode, DrawGraph, Loaded};

/// Choices carry over from one viewer to the next by name. One that names nothing of the new
/// viewer's is ignored, so it can say nothing about the last.
#[derive(Default)]
pub struct GraphPane {
    lens: Option<Name>,
    /// In place of the lens's own. The inner `None` is "nothing".
    color_by: Option<Option<Name>>,
    group_by: Option<Option<Name>>,
    /// `None` is the latest.
    context: Option<Name>,
    scope: Framing,
    selected: Option<Name>,
    /// What the reader had open when it was last looked at.
    reading: Option<Name>,
    scene: Asking<DrawGraph>,
    details: Asking<DescribeNode>,
    canvas: Canvas,
    menu: ViewMenu,
    changes: Changes,
    export: SaveDialog<ExportGraph>,
}

/// What may light nodes up.
pub struct Lights<'a> {
    pub console: &'a mut Console,
    pub hits: Option<FxHashSet<Name>>,
}

/// The toolbar needs this much of a header.
const TOOLBAR_WIDTH: f32 = 300.0;

impl GraphPane {
    pub fn select(&mut self, id: Name) {
        self.selected = Some(id);
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Viewing,
        loaded: &Arc<Loaded>,
        header: Rect,
        lights: Lights,
    ) {
        let reading = cx.reading.map(|reading| reading.id.clone());
        if self.reading != reading {
            self.selected = reading.clone();
            self.reading = reading;
        }
        let lens = self.lens(loaded);
        let scene = self.scene(ui, cx, loaded, &lens);
        if header.width() >= TOOLBAR_WIDTH {
            let row = UiBuilder::new()
                .id_salt("toolbar")
                .max_rect(header.with_min_x(header.left() + 4.0));
            let ui = &mut ui.new_child(row.layout(Layout::left_to_right(Align::Center)));
            ui.set_clip_rect(header);
            self.toolbar(ui, cx, loaded, &lens, scene.as_ref());
        } else {
            ui.horizontal(|ui| self.toolbar(ui, cx, loaded, &lens, scene.as_ref()));
        }
        let mut body = ui.available_rect_before_wrap();
        // What changed would list the fields of leaked nodes.
        let is_veiled = cx.faulty.is_some_and(|faulty| faulty.revealed.is_some());
        self.changes.is_open &= !is_veiled;
        if loaded.timeline.len() > 1 && !is_veiled {
            let row = body.with_min_y(body.bottom() - CONTROL);
            body.max.y = row.top() - 4.0;
            let layout = Layout::right_to_left(Align::Center);
            self.slider(&mut ui.new_child(UiBuilder::new().max_rect(row).layout(layout)), loaded);
        }
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(body));
        match scene {
            None => drop(widgets::ready(ui, self.scene.status())),
            Some(_) if cx.view.mask().is_empty() => {
                widgets::empty_state(
                    ui,
                    Icon::Waypoints,
                    "Nothing to show",
                    "Choose another person under View as.",
                );
            }
            Some(scene) if scene.marks.is_empty() => {
                widgets::empty_state(
                    ui,
                    Icon::Waypoints,
                    "Nothing in this view",
                    "Choose another lens, or a later context.",
                );
            }
            Some(scene) => self.body(ui, cx, loaded, &scene, lights),
        }
    }

    fn lens(&self, loaded: &Loaded) -> Lens {
        let chosen = loaded.lenses.iter().rfind(|lens| Some(&lens.id) == self.lens.as_ref());
        let mut lens = chosen.unwrap_or(&loaded.lenses[0]).clone();
        if let Some(attribute) = &self.color_by {
            lens.color_by = attribute.clone();
        }
        if let Some(attribute) = &self.group_by {
            lens.group_by = attribute.iter().cloned().collect();
        }
        lens.color_by.take_if(|attribute| !loaded.attributes.contains(attribute));
        lens.group_by.retain(|attribute| loaded.attributes.contains(attribute));
        lens
    }

    /// While a new scene is drawn up the last one stays, but only if it is this viewer's.
    fn scene(
        &mut self,
        ui: &Ui,
        cx: &Viewing,
        loaded: &Arc<Loaded>,
        lens: &Lens,
    ) -> Option<Arc<Scene>> {
        let is_untouched = lens.id == loaded.lenses[0].id
            && self.color_by.is_none()
            && self.group_by.is_none()
            && self.scope == Framing::default();
        if let Some(overview) = loaded.overview.clone().filter(|_| is_untouched) {
            return Some(overview);
        }
        let blanking = cx.faulty.filter(|faulty| faulty.blanks_titles);
        let request = DrawGraph {
            facts: loaded.facts.clone(),
            lens: lens.clone(),
            context: self.context.clone(),
            scope: self.scope.clone(),
            audience: blanking.map(|faulty| Sight::Viewer(faulty.view.allowed.clone())),
        };
        self.scene.ask(ui.ctx(), request.clone());
        let (drawn, scene) = self.scene.last()?;
        (drawn.facts == request.facts && drawn.audience == request.audience).then(|| scene.clone())
    }

    fn toolbar(
        &mut self,
        ui: &mut Ui,
        cx: &mut Viewing,
        loaded: &Loaded,
        lens: &Lens,
        scene: Option<&Arc<Scene>>,
    ) {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.spacing_mut().button_padding.x = 7.0;
        let quiet = &mut ui.visuals_mut().widgets.inactive;
        (quiet.weak_bg_fill, quiet.bg_stroke.color) = Default::default();
        match self.menu.show(ui, lens, &loaded.lenses, cx.people) {
            Some(Chosen::Lens(lens)) => {
                (self.lens, self.color_by, self.group_by) = (Some(lens.id.clone()), None, None);
                self.context =
                    lens.context.clone().filter(|id| id != "active").or(self.context.take());
                self.scope = Framing::default();
            }
            Some(Chosen::Viewer(viewpoint)) => cx.commands.push(Command::ViewAs(viewpoint)),
            None => {}
        }
        let is_wide = ui.available_width() > 390.0;
        for (verb, current, choice) in [
            ("Colour", lens.color_by.as_ref(), &mut self.color_by),
            ("Group", lens.group_by.first(), &mut self.group_by),
        ] {
            let shown = match current.filter(|_| is_wide) {
                Some(attribute) => format!("{verb}: {}", wrap(attribute, 10, 1).concat()),
                None => verb.into(),
            };
            widgets::menu(ui, &format!("{verb} by"), &shown, |ui| {
                ui.scope(|ui| {
                    for attribute in [None].into_iter().chain(loaded.attributes.iter().map(Some)) {
                        let label =
                            muted(attribute.map_or("Nothing", Name::as_str)).color(tokens(ui).text);
                        if ui.selectable_label(attribute == current, label).clicked() {
                            *choice = Some(attribute.cloned());
                        }
                    }
                });
            });
        }
        let Some(scene) = scene else { return };
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            if widgets::icon_button(ui, Icon::Download, "Export the graph").clicked() {
                self.export.open("graph.svg");
            }
            let request = |path| ExportGraph {
                scene: ByAddress(scene.clone()),
                tokens: tokens(ui),
                path,
                inputs: Inputs::default().and(cx.view.read_from()),
            };
            self.export.show(ui, "Save the graph as .svg or .png", cx.commands, request);
            if widgets::icon_button(ui, Icon::Scan, "Fit the graph").clicked() {
                self.canvas.fit();
            }
        });
    }

    /// A position in the timeline, which is not empty.
    fn now(&self, loaded: &Loaded) -> usize {
        let chosen =
            loaded.timeline.iter().position(|moment| Some(&moment.id) == self.context.as_ref());
        chosen.unwrap_or(loaded.timeline.len() - 1)
    }

    fn slider(&mut self, ui: &mut Ui, loaded: &Loaded) {
        if ui.add(Button::new("What changed for me").selected(self.changes.is_open)).clicked() {
            self.changes.is_open ^= true;
            self.selected = None;
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            let (mut now, last) = (self.now(loaded), loaded.timeline.len() - 1);
            ui.spacing_mut().slider_width = (ui.available_width() * 0.45).min(420.0);
            ui.spacing_mut().interact_size.y = 16.0;
            let slider = ui
                .add(Slider::new(&mut now, 0..=last).show_value(false))
                .accessible_name("Context");
            let moment = &loaded.timeline[now];
            if slider.changed() {
                self.context = (now < last).then(|| moment.id.clone());
            }
            let label = muted(moment.label.as_ref().unwrap_or(&moment.id)).color(tokens(ui).text);
            ui.add(Label::new(label).truncate());
            if let Some(caption) = moment.caption.as_ref().filter(|_| ui.available_width() > 80.0) {
                ui.add(Label::new(muted(caption)).truncate());
            }
        });
    }

    fn body(
        &mut self,
        ui: &mut Ui,
        cx: &mut Viewing,
        loaded: &Arc<Loaded>,
        scene: &Arc<Scene>,
        Lights { console, hits }: Lights,
    ) {
        let whole = ui.max_rect();
        let now = (self.changes.is_open && loaded.timeline.len() > 1).then(|| self.now(loaded));
        let found = now.and_then(|now| self.changes.find(ui, cx.key, loaded, now));
        let selected =
            self.selected.as_ref().and_then(|id| scene.find(id)).filter(|_| !scene.is_bundled);
        // In its usual slot the pane is small, and the reader above it does the card's work.
        let is_roomy = whole.height() > 440.0;
        let carded = selected.filter(|_| is_roomy || self.reading != self.selected);
        let width =
            if carded.is_some() || now.is_some() { (whole.width() * 0.42).min(320.0) } else { 0.0 };
        let (rect, side) = whole.split_left_right_at_x(whole.right() - width);

        let lit = found.as_ref().map(|found| &found.ids).or(console.lit(cx.key));
        let is_lit_by_query = found.is_none() && lit.is_some();
        let (lit, faulty) = (lit.or(hits.as_ref()), cx.faulty.map(|faulty| faulty.view));
        let emphasis = Emphasis { background: tokens(ui).viewer_surface, selected, lit, faulty };
        match self.canvas.show(ui, rect, scene, &emphasis) {
            Some(Click::Mark(at)) if scene.is_bundled => open_bundle(&mut self.scope, scene, at),
            Some(Click::Mark(at)) => {
                self.selected = Some(scene.marks[at].id.clone());
                cx.commands.extend((!is_roomy).then(|| Command::read(&scene.marks[at].id)));
            }
            Some(Click::Background) => self.selected = None,
            None => {}
        }
        over(ui, rect, |ui| {
            trail(ui, scene, &mut self.scope);
            if let Some(at) = selected.filter(|_| carded.is_none() && scene.trail.is_empty())
                && widgets::button(ui, Icon::Focus, "Focus").clicked()
            {
                self.scope =
                    Framing { focus: Some((scene.marks[at].id.clone(), 1)), opened: Vec::new() };
            }
            if is_lit_by_query && widgets::button(ui, Icon::X, "Lit by the query").clicked() {
                console.dim();
            }
        });
        if let Some(at) = carded {
            self.card(&mut side_panel(ui, side), cx, loaded, scene, at);
        } else if let Some(now) = now
            && let Some(id) =
                self.changes.show(&mut side_panel(ui, side), loaded, now, found.as_deref())
        {
            self.selected = Some(id);
        }
    }

    fn card(
        &mut self,
        ui: &mut Ui,
        cx: &mut Viewing,
        loaded: &Arc<Loaded>,
        scene: &Scene,
        at: usize,
    ) {
        let id = &scene.marks[at].id;
        let item = cx.view.passage(id).map(|passage| passage.item);
        let is_veiled = cx.faulty.zip(item).is_some_and(|(faulty, item)| faulty.veils(item));
        let request = DescribeNode {
            facts: loaded.facts.clone(),
            id: id.clone(),
            context: self.context.clone(),
        };
        let details = self.details.ask(ui.ctx(), request).ready().filter(|_| !is_veiled);
        match detail::show(ui, scene, at, details.unwrap_or(&Vec::new())) {
            Some(Wish::Close) => self.selected = None,
            Some(Wish::Read) => cx.commands.push(Command::read(id)),
            Some(Wish::Focus) => {
                self.scope = Framing { focus: Some((id.clone(), 1)), opened: Vec::new() }
            }
            Some(Wish::Select(other)) => self.selected = Some(other),
            None => {}
        }
    }
}

pub fn open_bundle(scope: &mut Framing, scene: &Scene, at: usize) {
    scope.opened.retain(|name| scene.trail.contains(name));
    scope.opened.push(scene.marks[at].id.clone());
}

/// A row of controls over the top of the canvas.
pub fn over(ui: &mut Ui, canvas: Rect, controls: impl FnOnce(&mut Ui)) {
    let row = canvas.with_max_y(canvas.top() + CONTROL);
    controls(
        &mut ui
            .new_child(UiBuilder::new().max_rect(row).layout(Layout::left_to_right(Align::Center))),
    );
}

/// Says which part of the graph this is, and leads back out.
pub fn trail(ui: &mut Ui, scene: &Scene, scope: &mut Framing) {
    let Some(last) = scene.trail.last() else { return };
    let is_bundle = scope.opened.contains(last);
    if widgets::button(ui, Icon::ArrowLeft, &wrap(last, 20, 1).concat())
        .accessible_name("Back to the wider graph")
        .clicked()
    {
        scope.opened.retain(|name| name != last);
        scope.focus.take_if(|_| !is_bundle);
    }
    if let Some((_, hops)) = scope.focus.as_mut().filter(|_| !is_bundle) {
        widgets::segmented(ui, hops, &[(1, "1 hop"), (2, "2"), (3, "3")]);
    }
}

fn side_panel(ui: &mut Ui, side: Rect) -> Ui {
    let (rect, tokens) = (side.with_min_x(side.left() + 6.0), tokens(ui));
    let frame = Frame::new()
        .fill(tokens.surface)
        .stroke(Stroke::new(1.0, tokens.border))
        .corner_radius(RADIUS);
    ui.painter().add(frame.paint(rect.shrink(1.0)));
    let mut panel =
        ui.new_child(UiBuilder::new().id_salt("side").max_rect(rect - Margin::symmetric(10, 6)));
    panel.shrink_clip_rect(rect);
    panel
}
