//! Two viewers on one layout: what both get, and what only one does.

use egui::{Align, Label, Layout, Ui};

use super::canvas::{Canvas, Click, Emphasis};
use super::labels::wrap;
use super::pane::{open_bundle, over, trail};
use crate::model::{Name, UserIx};
use crate::support::text::{count, thousands};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Asking;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, UserPicker, muted};
use crate::view::facts::Framing;
use crate::workspace::changes::CompareUsers;
use crate::workspace::graph::{CompareGraphs, ComparedGraphs};

#[derive(Default)]
pub struct Compare {
    /// By id. Until they are chosen, the current viewer and the next user.
    chosen: [Option<Name>; 2],
    pickers: [UserPicker; 2],
    scope: Framing,
    job: Asking<CompareGraphs>,
    contrast: Asking<CompareUsers>,
    canvas: Canvas,
}

impl Compare {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let kb = cx.snapshot.kb();
        if kb.users.len() < 2 {
            return widgets::empty_state(
                ui,
                Icon::Users,
                "Nobody to compare",
                "This needs at least two users.",
            );
        }
        let [first, second] = self.chosen.each_ref().map(|id| kb.user_by_id(id.as_ref()?));
        let first = first.or(cx.viewer).unwrap_or(UserIx(0));
        let users = [first, second.unwrap_or(UserIx((first.0 + 1) % kb.users.len() as u32))];
        let audience = cx.view.filter(|_| cx.blanks_titles()).cloned();
        if cx.blanks_titles() && audience.is_none() {
            return;
        }
        let request =
            CompareGraphs { world: cx.world(), users, scope: self.scope.clone(), audience };
        let summary = self.job.ask(ui.ctx(), request).ready().map(|compared| {
            let counts = compared.counts.iter();
            counts
                .map(|(whose, count)| format!("{whose}: {}", thousands(*count)))
                .collect::<Vec<_>>()
                .join("  ·  ")
        });
        ui.horizontal(|ui| self.toolbar(ui, cx, users, summary));
        ui.collapsing("Why they differ", |ui| self.reasons(ui, cx, users));
        let Some(ComparedGraphs { scene, .. }) = widgets::ready(ui, self.job.status()) else {
            return;
        };
        if scene.marks.is_empty() {
            return widgets::empty_state(
                ui,
                Icon::EyeOff,
                "Neither sees anything",
                "Choose someone else.",
            );
        }
        let selected = cx
            .selected
            .and_then(|item| scene.find(kb.item(item).id()))
            .filter(|_| !scene.is_bundled);
        let emphasis =
            Emphasis { background: tokens(ui).surface, selected, lit: None, faulty: None };
        let rect = ui.available_rect_before_wrap();
        match self.canvas.show(ui, rect, scene, &emphasis) {
            Some(Click::Mark(at)) if scene.is_bundled => open_bundle(&mut self.scope, scene, at),
            Some(Click::Mark(at)) => {
                cx.commands.extend(kb.item_by_id(&scene.marks[at].id).map(Command::SelectItem))
            }
            Some(Click::Background) | None => {}
        }
        over(ui, rect, |ui| trail(ui, scene, &mut self.scope));
    }

    fn reasons(&mut self, ui: &mut Ui, cx: &Inspector, users: [UserIx; 2]) {
        const LISTED: usize = 4;
        let status = self.contrast.ask(ui.ctx(), CompareUsers { world: cx.world(), users });
        let Some(contrast) = widgets::ready(ui, status) else { return };
        for (side, user) in contrast.users.iter().zip(users) {
            let (name, items) = (cx.snapshot.kb().user(user).label(), count(side.total, "item"));
            ui.label(widgets::strong(format!("Only {name} sees {items}")));
            for lead in side.only.iter().take(LISTED) {
                let line = format!("{}: {}", count(lead.items.len(), "item"), lead.why());
                ui.add(Label::new(muted(line)).truncate());
            }
        }
    }

    fn toolbar(
        &mut self,
        ui: &mut Ui,
        cx: &Inspector,
        users: [UserIx; 2],
        summary: Option<String>,
    ) {
        let kb = cx.snapshot.kb();
        for (side, name) in ["First viewer", "Second viewer"].into_iter().enumerate() {
            let label = wrap(kb.user(users[side]).label(), 24, 1).concat();
            let button = widgets::button(ui, Icon::User, &label).accessible_name(name);
            if button.clicked() {
                self.pickers[side].toggle(Some(users[side]));
            }
            if let Some(user) = self.pickers[side].user(&button, &kb.users) {
                self.chosen[side] = Some(kb.user(user).id.clone());
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if widgets::icon_button(ui, Icon::Scan, "Fit the comparison").clicked() {
                self.canvas.fit();
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(muted(summary.unwrap_or_default())).truncate());
            });
        });
    }
}
