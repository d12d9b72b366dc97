//! The Gaps pane: what was not read or is missing, and what was assumed.

use egui::{FontId, Label, Ui};

use super::action::Action;
use super::command::Command;
use super::context::Inspector;
use super::job::Asking;
use super::theme::{self, BODY, CONTROL, SMALL, tokens};
use super::widgets::{self, Icon, caption, muted, paint_line, strong};
use crate::model::{Gap, GapKind, Name};
use crate::review::findings::Setup;
use crate::support::text::{count, plain_line};
use crate::view::World;
use crate::workspace::review::{Accept, RunReview};

const WIDEST: f32 = 900.0;

#[derive(Default)]
pub struct GapsPane {
    list: List,
    was_shown: bool,
    /// The gap shown in full. The first, until one is clicked.
    opened: Option<Name>,
    is_accepting: bool,
    typed: [String; 3],
    recording: Asking<Accept>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum List {
    #[default]
    Gaps,
    Assumptions,
    Harmless,
}

impl GapsPane {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let (gaps, kb) = (cx.snapshot.policy().gaps(), cx.snapshot.kb());
        if gaps.is_empty()
            && !kb.assumptions.is_empty()
            && !std::mem::replace(&mut self.was_shown, true)
        {
            self.list = List::Assumptions;
        }
        let labels = [
            count(gaps.len(), "gap"),
            count(kb.assumptions.len(), "assumption"),
            format!("{} left unread", kb.harmless.len()),
        ];
        let [first, second, third] = labels.each_ref().map(String::as_str);
        let lists = [(List::Gaps, first), (List::Assumptions, second), (List::Harmless, third)];
        ui.horizontal(|ui| {
            widgets::segmented(ui, &mut self.list, &lists);
            let hint = match self.list {
                List::Gaps => "Nothing is called clear while an open gap could change it.",
                List::Assumptions => "Taken to be so, though the files do not say it.",
                List::Harmless => "These files and columns cannot bear on access.",
            };
            ui.add(Label::new(muted(hint)).truncate());
        });
        match self.list {
            List::Gaps if gaps.is_empty() => {
                let hint = "Every file, sheet and column was read, or is harmless.";
                widgets::empty_state(ui, Icon::CircleCheck, "No gaps", hint);
            }
            List::Gaps => self.gaps(ui, cx, gaps),
            List::Assumptions => {
                widgets::rows(ui, "assumptions", CONTROL, kb.assumptions.len(), |ui, at| {
                    let assumed = &kb.assumptions[at];
                    plain_row(ui, &assumed.message, &assumed.origin.to_string());
                })
            }
            List::Harmless => {
                widgets::rows(ui, "harmless", CONTROL, kb.harmless.len(), |ui, at| {
                    plain_row(ui, &kb.harmless[at].what, &kb.harmless[at].reason);
                })
            }
        }
    }

    fn gaps(&mut self, ui: &mut Ui, cx: &mut Inspector, gaps: &[Gap]) {
        let opened =
            gaps.iter().find(|gap| Some(&gap.id) == self.opened.as_ref()).unwrap_or(&gaps[0]);
        widgets::card(ui, |ui| {
            ui.set_max_width(ui.available_width().min(WIDEST));
            self.detail(ui, cx, opened);
        });
        widgets::rows(ui, "gaps", CONTROL, gaps.len(), |ui, at| {
            let gap = &gaps[at];
            let (state, icon, colour) = look(ui, gap);
            let (response, rect) =
                widgets::list_row(ui, CONTROL, gap.id == opened.id, &format!("{state}: {gap}"));
            let (place, message) =
                rect.with_min_x(rect.left() + 22.0).split_left_right_at_x(rect.left() + 240.0);
            let painter = ui.painter();
            paint_line(painter, rect, &icon.unicode().to_string(), theme::icon_font(14.0), colour);
            paint_line(
                painter,
                place,
                &gap.origin.to_string(),
                FontId::monospace(11.0),
                tokens(ui).muted,
            );
            paint_line(painter, message, &gap.message, theme::regular(BODY), tokens(ui).text);
            if response.clicked() {
                (self.opened, self.is_accepting) = (Some(gap.id.clone()), false);
            }
        });
    }

    fn detail(&mut self, ui: &mut Ui, cx: &mut Inspector, gap: &Gap) {
        let (state, icon, colour) = look(ui, gap);
        ui.horizontal(|ui| {
            widgets::pill(ui, Some(icon), state, colour);
            ui.label(widgets::id_text(&gap.id));
        });
        ui.add(Label::new(strong(gap.to_string())).wrap());
        let touches = format!("It touches {}.", gap.touches.describe());
        ui.add(Label::new(muted(touches)).wrap());
        ui.label(caption("To close it"));
        ui.add(Label::new(plain_line(&gap.remedy).into_owned()).wrap().selectable(true));
        if let Some(why) = &gap.accepted {
            ui.add(Label::new(muted(format!("Accepted: {why}"))).wrap());
        } else if self.is_accepting {
            self.accept_form(ui, cx, gap);
        } else if cx.location.is_some_and(|it| it.path().is_some())
            && widgets::button(ui, Icon::Check, "Accept")
                .on_hover_text("It changes no cell.")
                .clicked()
        {
            (self.is_accepting, self.recording) = (true, Asking::default());
            self.opened = Some(gap.id.clone());
            self.typed[1].clear();
        }
    }

    fn accept_form(&mut self, ui: &mut Ui, cx: &mut Inspector, gap: &Gap) {
        let names = ["Who accepts it", "Why it is acceptable", "Until (YYYY-MM-DD)"];
        for (text, name) in self.typed.iter_mut().zip(names) {
            ui.add(widgets::field(text, name).id_salt(name).desired_width(420.0))
                .accessible_name(name);
        }
        ui.horizontal(|ui| {
            if widgets::primary_button(ui, Icon::Check, "Record the decision").clicked() {
                let (world, location) =
                    (World::new(cx.original.clone(), cx.now), cx.location.cloned());
                let review = RunReview { world, location, setup: Setup::default() };
                let [by, why, until] = self.typed.clone();
                self.recording.submit(
                    ui.ctx(),
                    Accept { review, finding: gap.id.to_string(), by, why, until },
                );
            }
            self.is_accepting &= !ui.button("Cancel").clicked();
        });
        if let Some(accepted) = widgets::ready(ui, self.recording.status()) {
            cx.commands.push(Command::Notify(format!("Saved {}", accepted.path.display())));
            cx.commands.push(Command::Do(Action::Reload));
            self.is_accepting = false;
        }
    }
}

fn plain_row(ui: &mut Ui, text: &str, aside: &str) {
    let (response, rect) = widgets::list_row(ui, CONTROL, false, text);
    let width = paint_line(ui.painter(), rect, text, theme::regular(BODY), tokens(ui).text);
    let rest = rect.with_min_x(rect.left() + width + 12.0);
    paint_line(ui.painter(), rest, aside, theme::regular(SMALL), tokens(ui).muted);
    response.on_hover_text(plain_line(text));
}

fn look(ui: &Ui, gap: &Gap) -> (&'static str, Icon, egui::Color32) {
    match gap.kind {
        _ if !gap.is_open() => ("Accepted", Icon::Check, tokens(ui).muted),
        GapKind::Declared => ("Declared", Icon::Info, tokens(ui).muted),
        _ => ("Open", Icon::TriangleAlert, tokens(ui).warning),
    }
}

#[cfg(test)]
mod tests {
    use crate::ui::harness::{Drive, open};

    #[test]
    fn the_top_bar_lists_a_gap_and_it_can_be_accepted() {
        let folder = tempfile::tempdir().unwrap();
        let kb = folder.path().join("kb");
        std::fs::create_dir(&kb).unwrap();
        std::fs::write(kb.join("users.csv"), "id\nana\n").unwrap();
        std::fs::write(kb.join("docs.csv"), "id,allow,deny\nplan,*,temps\n").unwrap();
        let mut window = open(&kb);
        window.click("1 open gap");
        assert!(window.pane_text("Gaps").contains("Add \"temps\" to the groups table"));
        window.click("Accept");
        window.fill("Who accepts it", "Ana");
        window.fill("Why it is acceptable", "We have no temps");
        window.fill("Until (YYYY-MM-DD)", "2999-01-01");
        window.click("Record the decision");
        let text = window.pane_text("Gaps");
        assert!(text.contains("Accepted: We have no temps"), "{text}");
    }
}
