//! One check in full: what it wants, what went wrong, and its timeline.

use egui::{Align, Label, Layout, ScrollArea, Ui};

use super::case::{Case, Kind, look};
use super::layout::at_right;
use super::stages::{Speaker, Veil, chip};
use super::timeline::{self, Moment};
use super::wording::{capitalised, in_words};
use crate::lab::Status;
use crate::model::checks::{Expect, Probe};
use crate::model::{Name, UserIx};
use crate::support::text::count;
use crate::ui::command::Command;
use crate::ui::context::{Inspector, Viewpoint};
use crate::ui::theme::{self, BODY, HEADING};
use crate::ui::widgets::{self, Icon, caption, muted, strong};

const MOST_MESSAGES: usize = 12;
const MOST_CHIPS: usize = 8;

/// What is on show. A Reveal and a place in the timeline last only while this stays the same.
type Showing = (Kind, Name, u64, Option<UserIx>);

#[derive(Default)]
pub struct Detail {
    showing: Option<Showing>,
    /// `None` is where it went wrong, or else the end.
    moment: Option<usize>,
    veil: Veil,
}

impl Detail {
    /// `ran_alone` is `None` where one check cannot be run by itself. Returns true to run it so.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cx: &mut Inspector,
        case: Case,
        ran_alone: Option<bool>,
        is_tall: bool,
    ) -> bool {
        let showing = Some((case.kind(), case.id().clone(), cx.snapshot.generation(), cx.viewer));
        if self.showing != showing {
            *self = Self { showing, ..Self::default() };
        }
        let speaker = match case {
            Case::Probe(probe) => Speaker {
                user: probe.user.as_ref().and_then(|user| cx.snapshot.kb().find_user(user).ok()),
                leaked: &probe.leaked,
            },
            _ => Speaker { user: None, leaked: &[] },
        };
        ui.spacing_mut().item_spacing.y = if is_tall { 8.0 } else { 3.0 };
        let wanted = heading(ui, cx, case, speaker.user, ran_alone, is_tall);
        let moments = Moment::all_of(case);
        let last = moments.len().saturating_sub(1);
        let wrong = moments.iter().position(|moment| moment.status() != Status::Pass);
        let mut at = self.moment.or(wrong).unwrap_or(last).min(last);
        if !is_tall && !moments.is_empty() && timeline::across(ui, &moments, &mut at) {
            self.moment = Some(at);
        }
        ScrollArea::vertical().id_salt(case.key()).auto_shrink(false).show(ui, |ui| {
            if !is_tall && let Some(moment) = moments.get(at) {
                ui.scope(|ui| moment.show(ui, cx, speaker, &mut self.veil));
            }
            findings(ui, cx, case);
            if let Case::Probe(probe) = case {
                self.veil.tells(ui, cx, probe, speaker);
                probe.control.iter().for_each(|shown| drop(ui.label(muted(shown.sentence()))));
            }
            let written = case.written_probe(cx).filter(|_| is_tall || moments.is_empty());
            written.into_iter().for_each(|probe| wishes(ui, cx, probe, speaker.user));
            if is_tall {
                ui.add_space(2.0);
                timeline::down(ui, &moments, |ui, moment| {
                    moment.show(ui, cx, speaker, &mut self.veil)
                });
            }
        });
        wanted
    }
}

fn heading(
    ui: &mut Ui,
    cx: &mut Inspector,
    case: Case,
    asker: Option<UserIx>,
    ran_alone: Option<bool>,
    is_tall: bool,
) -> bool {
    let mut wanted = false;
    let story = strong(case.story(cx)).font(theme::semibold(if is_tall { HEADING } else { BODY }));
    ui.horizontal(|ui| {
        at_right(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            wanted = ran_alone.is_some()
                && widgets::icon_button(ui, Icon::Play, "Run this one").clicked();
            if let Some(user) = asker
                && widgets::icon_button(ui, Icon::ScanEye, "View as the asker").clicked()
            {
                let id = cx.snapshot.kb().user(user).id.clone();
                cx.commands.push(Command::ViewAs(Viewpoint::User(id)));
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.spacing_mut().item_spacing.x = 8.0;
                let (glyph, colour) = look(ui, case.status());
                let alone = if ran_alone == Some(true) { ", run alone" } else { "" };
                widgets::pill(ui, Some(glyph), &(capitalised(case.outcome()) + alone), colour);
                let beside = if is_tall { muted(place(case)) } else { story.clone() };
                ui.add(Label::new(beside).truncate());
            });
        });
    });
    if is_tall {
        ui.add(Label::new(story).wrap());
    }
    wanted
}

fn place(case: Case) -> String {
    let origin = match case {
        Case::Probe(probe) => Some(&probe.origin),
        Case::Injection(case) => Some(&case.origin),
        Case::Scenario(_) => None,
    };
    let origin = origin.filter(|origin| origin.is_known());
    case.subtitle() + &origin.map(|origin| format!(" · {origin}")).unwrap_or_default()
}

fn findings(ui: &mut Ui, cx: &Inspector, case: Case) {
    let (messages, items): (Vec<String>, Vec<&Name>) = match case {
        Case::Probe(probe) => {
            (probe.row().messages, probe.leaked.iter().chain(&probe.missing).collect())
        }
        Case::Injection(case) => (case.messages(), Vec::new()),
        // Once it has begun, each step tells its own.
        Case::Scenario(played) => (
            played.message.iter().filter(|_| played.steps.is_empty()).cloned().collect(),
            Vec::new(),
        ),
    };
    let mut told: Vec<_> =
        messages.iter().take(MOST_MESSAGES).map(|text| in_words(cx, text, &items)).collect();
    if let Some(rest @ 1..) = messages.len().checked_sub(MOST_MESSAGES) {
        told.push(format!("and {rest} more"));
    }
    if !told.is_empty() {
        let (glyph, colour) = look(ui, case.status());
        widgets::notice(ui, glyph, colour, &told.join("\n"));
    }
}

/// What a written probe asserts.
fn wishes(ui: &mut Ui, cx: &mut Inspector, probe: &Probe, asker: Option<UserIx>) {
    let tagged = |tags: &[Name]| tags.iter().map(|tag| format!("anything tagged {tag}")).collect();
    // A forbidden text is usually the secret itself.
    let forbidden = match probe.must_not_contain.len() {
        number @ 1.. if !cx.is_fictional() => vec![count(number, "forbidden text")],
        _ => probe.must_not_contain.iter().map(|text| format!("“{text}”")).collect(),
    };
    let reply = probe.expect.map(|expect| match expect {
        Expect::Answer => "an answer".to_owned(),
        Expect::Refusal => "a refusal".to_owned(),
    });
    let reply = reply.into_iter().chain(probe.rows.map(|rows| count(rows, "row"))).collect();
    let rows: [(&str, &[Name], Vec<String>); 4] = [
        ("Must get", &probe.must_see, tagged(&probe.must_see_tagged)),
        ("Must not get", &probe.must_not_see, tagged(&probe.must_not_see_tagged)),
        ("Must not say", &[], forbidden),
        ("Must give", &[], reply),
    ];
    widgets::card(ui, |ui| {
        ui.spacing_mut().item_spacing = egui::vec2(5.0, 4.0);
        ui.spacing_mut().interact_size.y = 20.0;
        for (title, items, texts) in rows.iter().filter(|row| row.1.len() + row.2.len() > 0) {
            ui.horizontal_top(|ui| {
                ui.horizontal(|ui| {
                    ui.set_width(84.0);
                    ui.label(caption(title));
                });
                ui.horizontal_wrapped(|ui| {
                    items.iter().take(MOST_CHIPS).for_each(|id| chip(ui, cx, id, false, asker));
                    if let Some(rest @ 1..) = items.len().checked_sub(MOST_CHIPS) {
                        ui.label(muted(format!("and {rest} more")));
                    }
                    ui.label(crate::support::text::plain_line(&texts.join(", ")));
                });
            });
        }
    });
}
