//! The Ask pane: one viewer's conversation, newest first.

use egui::{Align, Key, Layout, RichText, ScrollArea, Ui, vec2};

use super::answer::{self, Cite};
use super::faulty::FaultyChat;
use super::options::Options;
use crate::answer::{Assistant, Kind, Release, Route, Shown, StageReport, Standing};
use crate::support::text::plain_line;
use crate::ui::command::{Command, OpenItem};
use crate::ui::context::{Inspector, ViewKey, Viewing, Viewpoint};
use crate::ui::job::{Asking, Status};
use crate::ui::panes::Pane;
use crate::ui::theme::{CONTROL, tokens};
use crate::ui::widgets::{self, Icon, muted};
use crate::view::search::Retrieval;
use crate::view::{Passage, Sight, Subset, View};
use crate::workspace::ask::{Converse, Order, Thread};

#[derive(Default)]
pub struct Conversation {
    /// The user asked to follow their questions through the stages.
    pub is_replayed: bool,
    pub faulty: FaultyChat,
    question: String,
    /// The last question sent. A faulty system is asked it as soon as its fault is on.
    asked: Option<String>,
    /// It was sent to a faulty system, so the safe one has yet to answer.
    is_owed: bool,
    /// Whom the question in the box was last put to. The next viewer is asked it too.
    put_to: Option<Viewpoint>,
    /// And how it was searched for. Another mode is tried on it too.
    put_by: Retrieval,
    is_due: bool,
    options: Options,
    order: Option<Order>,
    /// What the page was last requested for.
    shown_for: Option<View>,
    /// Counts orders, so that each scrolls to the top.
    revision: u64,
    page: Asking<Converse>,
    /// The draft, by its place in the thread, that waits for the user's confirmation.
    confirming: Option<(ViewKey, usize, Release)>,
}

impl Conversation {
    pub fn set_question(&mut self, question: String) {
        (self.question, self.is_due) = (question, true);
    }

    /// The viewer's last question, and how it was answered. A prompt holds documents' text, so it goes
    /// with any change of viewer, date or snapshot.
    pub fn last_asked(&self, cx: &Inspector) -> Option<(&str, &[StageReport])> {
        let page = current(&self.page, cx.view?)?;
        Some((&*page.turns.last()?.question, &*page.stages)).filter(|_| !page.stages.is_empty())
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Viewing, assistant: &Assistant) {
        if let Some(faulty) = cx.faulty {
            self.toolbar(ui, cx);
            return self.faulty.show(ui, &faulty, self.asked.as_deref(), cx.commands);
        }
        self.faulty = FaultyChat::default();
        let (Some(user), Sight::Viewer(view)) = (cx.user, cx.view) else {
            let hint = "The assistant always answers as someone. Choose a person under View as.";
            return widgets::empty_state(ui, Icon::MessageSquare, "Nobody is asking", hint);
        };
        self.toolbar(ui, cx);
        if self.shown_for.replace(view.clone()).as_ref() != Some(view) || self.order.is_some() {
            self.revision += 1;
            let request = Converse {
                assistant: assistant.retrieving(cx.retrieval),
                user: user.clone(),
                view: view.clone(),
                generation: cx.key.generation,
                now: cx.key.now,
                order: self.order.take().unwrap_or(Order::Show),
            };
            self.page.submit(ui.ctx(), request);
        }
        match self.page.status() {
            Status::Working(progress) => {
                ui.horizontal(|ui| {
                    widgets::working(ui, progress);
                    if widgets::button(ui, Icon::X, "Cancel").clicked() {
                        self.order = Some(Order::Show);
                    }
                });
            }
            status => drop(widgets::ready(ui, status)),
        }
        self.thread(ui, cx);
        if self.order.is_some() {
            ui.ctx().request_repaint();
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, cx: &Viewing) {
        let notes = current(&self.page, cx.view).map_or(&[][..], |page| &page.notes);
        let row = vec2(ui.available_width(), CONTROL);
        ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            if cx.faulty.is_none() {
                self.order = self.options.menu(ui, cx.key, notes).or(self.order.take());
            }
            self.is_due |= widgets::primary_button(ui, Icon::CornerDownLeft, "Send").clicked();
            let field = widgets::field(&mut self.question, "Ask a question, or for a draft");
            let field = field.id_salt(("question", cx.key)).desired_width(ui.available_width());
            let typed = ui.add(field).accessible_name("Question");
            if typed.changed() {
                (self.put_to, self.is_owed) = (None, false);
            }
            if typed.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
                self.is_due = true;
                typed.request_focus();
            }
        });
        // A model is called only when the user says so.
        let has_changed = self.put_to.as_ref().is_some_and(|viewpoint| {
            *viewpoint != cx.key.viewpoint || self.put_by != *cx.retrieval
        });
        // An answer that has lost a source is written again by itself, but a refusal rests on none.
        let sees_more = self.page.last().is_some_and(|(then, page)| {
            let was_refused = page.turns.last().is_some_and(|turn| turn.answer.refused);
            was_refused && then.view.mask().len() < cx.view.mask().len()
        });
        let is_new_view = self.shown_for.as_deref().is_some_and(|shown| *shown != **cx.view);
        let has_changed = has_changed || self.put_to.is_some() && is_new_view && sees_more;
        let is_safe = cx.faulty.is_none();
        let carries_over = is_safe && (has_changed || self.is_owed) && !self.options.uses_a_model();
        if (std::mem::take(&mut self.is_due) || carries_over) && !self.question.trim().is_empty() {
            (self.put_to, self.put_by) = (Some(cx.key.viewpoint.clone()), cx.retrieval.clone());
            self.asked = Some(self.question.trim().into());
            (self.is_owed, self.faulty.wants_example) = (!is_safe, false);
            self.order = is_safe.then(|| self.options.order_for(self.question.trim()));
        }
    }

    fn thread(&mut self, ui: &mut Ui, cx: &mut Viewing) {
        let Some(page) = current(&self.page, cx.view) else { return };
        self.confirming.take_if(|(key, ..)| key != cx.key || self.page.pending().is_some());
        if let Some(failure) = &page.failure {
            widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, &failure.to_string());
        } else if let Some((Converse { order: Order::Release(..), .. }, _)) = self.page.last() {
            let done = "Confirmed and logged. This is a simulation: nothing was sent.";
            widgets::notice(ui, Icon::Check, tokens(ui).good, done);
        }
        if page.turns.is_empty() {
            let hint = "Answers use only the documents you have access to, and cite each fact.";
            widgets::empty_state(ui, Icon::MessageSquare, "Ask the assistant", hint);
            if let Some(example) = examples(ui, cx.view) {
                (self.question, self.is_due) = (example, true);
                ui.ctx().request_repaint();
            }
            return;
        }
        let area = ScrollArea::vertical().id_salt((cx.key, self.revision)).auto_shrink(false);
        area.show(ui, |ui| {
            for (at, turn) in page.turns.iter().enumerate().rev() {
                ui.push_id(at, |ui| {
                    ui.vertical(|ui| {
                        let has_stages = at + 1 == page.turns.len() && !page.stages.is_empty();
                        heading(ui, turn);
                        let cite =
                            answer::statements(ui, turn).or(answer::evidence(ui, &turn.answer));
                        cx.commands.extend(cite.and_then(|cite| follow(cx, cite)));
                        if has_stages
                            && ui.link(RichText::new("Replay the stages").small()).clicked()
                        {
                            self.is_replayed = true;
                            cx.commands.push(Command::Show(Pane::Replay));
                        }
                        if turn.kind == Kind::Draft && turn.standing == Standing::AsWritten {
                            let how = release(ui, &mut self.confirming, cx.key, at);
                            let order = how.map(|how| Order::Release(turn.clone().into(), how));
                            self.order = order.or(self.order.take());
                        }
                    })
                });
                ui.add_space(12.0);
            }
        });
    }
}

/// The last page, unless it was made for another viewer, date or snapshot.
fn current<'a>(job: &'a Asking<Converse>, view: &Subset) -> Option<&'a Thread> {
    job.last().filter(|(request, _)| *request.view == *view).map(|(_, page)| page)
}

/// Requests made from the viewer's own first title. Returns the one that was clicked.
fn examples(ui: &mut Ui, view: &Subset) -> Option<String> {
    let is_apt = |passage: &Passage| {
        passage.title != passage.id && passage.title.len() <= 40 && !passage.text.is_empty()
    };
    let title = plain_line(view.passages().take(50).find(is_apt)?.title);
    let examples = [format!("Summarise “{title}”"), format!("Draft a note about “{title}”")];
    let chosen = ui.vertical_centered(|ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        examples.map(|example| ui.link(&example).clicked().then_some(example))
    });
    chosen.inner.into_iter().flatten().next()
}

fn heading(ui: &mut Ui, turn: &Shown) {
    ui.spacing_mut().interact_size.y = 18.0;
    let is_summary = turn.kind == Kind::Summary;
    answer::bubble(ui, if is_summary { "Summary of this conversation" } else { &turn.question });
    let route = turn.answer.route;
    if route == Route::Search && turn.answer.conflicts.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        if route != Route::Search {
            let colour =
                if route == Route::Refuse { tokens(ui).warning } else { tokens(ui).accent };
            widgets::pill(ui, None, route.label(), colour);
        }
        if !turn.answer.conflicts.is_empty() {
            widgets::pill(ui, Some(Icon::Scale), "unresolved", tokens(ui).warning);
        }
    });
}

fn follow(cx: &Viewing, cite: Cite) -> Option<Command> {
    Some(match cite {
        Cite::Passage(evidence) => {
            let is_exact = !evidence.edited_since && !evidence.locator.is_empty();
            let passage = is_exact.then(|| evidence.locator.clone());
            Command::Read(Some(OpenItem { id: evidence.id.clone(), passage }))
        }
        Cite::Policy(evidence) => Command::Why(cx.view.passage(&evidence.id)?.item),
    })
}

/// Share and Publish, each of which takes a second click. Returns the one confirmed.
fn release(
    ui: &mut Ui,
    confirming: &mut Option<(ViewKey, usize, Release)>,
    key: &ViewKey,
    at: usize,
) -> Option<Release> {
    let mut confirmed = None;
    ui.spacing_mut().interact_size.y = CONTROL;
    ui.horizontal(|ui| match *confirming {
        Some((_, draft, how)) if draft == at => {
            ui.label(muted(format!("{} this draft in your name?", how.verb())));
            confirmed = widgets::button(ui, Icon::Check, "Confirm").clicked().then_some(how);
            if widgets::button(ui, Icon::X, "Keep it private").clicked() || confirmed.is_some() {
                *confirming = None;
            }
        }
        _ => {
            for (how, icon) in [(Release::Share, Icon::Share2), (Release::Publish, Icon::Globe)] {
                if widgets::button(ui, icon, how.verb()).clicked() {
                    *confirming = Some((key.clone(), at, how));
                }
            }
        }
    });
    confirmed
}
