//! Two viewers on one layout: what both get, and what only one does.

use std::sync::Arc;

use egui::{Align, Label, Layout, Ui};
use jiff::Timestamp;

use super::canvas::{Canvas, Click, Emphasis};
use super::labels::wrap;
use super::pane::{open_bundle, over, trail};
use crate::model::facts::Lens;
use crate::model::{Name, UserIx};
use crate::support::text::thousands;
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::Job;
use crate::ui::theme::tokens;
use crate::ui::widgets::{self, Icon, UserPicker, muted};
use crate::view::facts::{Scene, Scope, Sketch};
use crate::view::{Snapshot, Subset};

#[derive(Default)]
pub struct Compare {
    /// By id. Until they are chosen, the current viewer and the next user.
    chosen: [Option<Name>; 2],
    pickers: [UserPicker; 2],
    scope: Scope,
    job: Job<Question, Compared>,
    canvas: Canvas,
}

#[derive(Clone, PartialEq)]
struct Question {
    state: (u64, Timestamp),
    users: [UserIx; 2],
    scope: Scope,
    /// In presenter mode: whose titles may show, and whether their mask is ready.
    audience: Option<(Option<UserIx>, bool)>,
}

struct Compared {
    scene: Arc<Scene>,
    summary: String,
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
        let audience = cx.presenting.then_some((cx.viewer, cx.view.is_some()));
        let question = Question { state: cx.key(), users, scope: self.scope.clone(), audience };
        let (snapshot, view) = (cx.snapshot.clone(), cx.view.cloned());
        let status = self.job.run(ui.ctx(), question.clone(), move |progress| {
            progress.begin("Comparing", 0)?;
            Ok(compare(&snapshot, &question, view.as_deref()))
        });
        let summary = status.ready().map(|compared| compared.summary.clone());
        ui.horizontal(|ui| self.toolbar(ui, cx, users, summary));
        let Some(Compared { scene, .. }) = widgets::ready(ui, self.job.status()) else { return };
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
        let emphasis = Emphasis { background: tokens(ui).surface, selected, lit: None };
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

fn compare(snapshot: &Snapshot, question: &Question, audience: Option<&Subset>) -> Compared {
    let kb = snapshot.kb();
    let sides = question.users.map(|user| {
        snapshot.view_as(user, question.state.1).facts().sketch(&Lens::default(), None)
    });
    let [first, second] = question.users.map(|user| kb.user(user));
    let names = if first.label() == second.label() {
        [&*first.id, &*second.id]
    } else {
        [first.label(), second.label()]
    };
    let shades: [Name; 3] =
        [format!("only {}", names[0]).into(), format!("only {}", names[1]).into(), "both".into()];
    let mut sketch = Sketch::comparing(sides, shades.clone());
    if question.audience.is_some() {
        sketch.relabel(|id| {
            audience.and_then(|view| view.passage(id)).is_none().then(|| "••••••".into())
        });
    }
    let counts =
        [2, 0, 1].map(|at| format!("{}: {}", shades[at], thousands(sketch.count_of(&shades[at]))));
    Compared { summary: counts.join("  ·  "), scene: Arc::new(sketch.into_scene(&question.scope)) }
}
