//! The Ask pane: one viewer's conversation, newest first.

use egui::{Align, Key, Layout, RichText, ScrollArea, Ui, vec2};

use super::answer::{self, Cite};
use super::options::Options;
use crate::answer::gateway::Gateway;
use crate::answer::{
    Asker, Assistant, Kind, Release, Request, Route, Shown, StageReport, Standing,
};
use crate::support::Progress;
use crate::support::text::plain_line;
use crate::ui::command::{Command, Reading};
use crate::ui::context::{Inspector, ViewKey, Viewing, Viewpoint};
use crate::ui::job::{Job, Status};
use crate::ui::panes::Pane;
use crate::ui::theme::{CONTROL, tokens};
use crate::ui::widgets::{self, Icon, muted, strong};
use crate::view::{Passage, Subset};

#[derive(Default)]
pub struct Conversation {
    /// The user asked to follow their questions through the stages.
    pub is_replayed: bool,
    question: String,
    /// Whom the question in the box was last put to. The next viewer is asked it too.
    put_to: Option<Viewpoint>,
    is_due: bool,
    options: Options,
    order: Option<Order>,
    /// Counts orders, so that each starts new work.
    revision: u64,
    page: Job<(ViewKey, u64), Page>,
    /// The draft, by its place in the thread, that waits for the user's confirmation.
    confirming: Option<(ViewKey, usize, Release)>,
}

/// What the user asked for. It is carried out on a worker.
pub enum Order {
    Ask(Request, Option<Box<Gateway>>),
    Summarise,
    Clear,
    Remember(String),
    Forget(String),
    Release(Box<Shown>, Release),
    /// Only shows the thread, which stops whatever was under way.
    Refresh,
    Fail(String),
}

#[derive(Default)]
struct Page {
    turns: Vec<Shown>,
    notes: Vec<String>,
    /// Of the question just asked. It is for the inspector's side.
    stages: Vec<StageReport>,
    done: Option<&'static str>,
    failure: Option<String>,
}

impl Conversation {
    pub fn set_question(&mut self, question: String) {
        (self.question, self.is_due) = (question, true);
    }

    /// The viewer's last question, and how it was answered. A prompt holds documents' text, so it goes
    /// with any change of viewer, date or snapshot.
    pub fn last_asked(&self, cx: &Inspector) -> Option<(&str, &[StageReport])> {
        let viewpoint =
            cx.viewer.map(|user| Viewpoint::User(cx.snapshot.kb().user(user).id.clone()));
        let is_current = |key: &ViewKey| {
            (key.generation, key.now) == cx.key() && Some(&key.viewpoint) == viewpoint.as_ref()
        };
        let (_, page) = self.page.last().filter(|((key, _), _)| is_current(key))?;
        Some((&*page.turns.last()?.question, &*page.stages)).filter(|_| !page.stages.is_empty())
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Viewing, assistant: &Assistant) {
        let Some(user) = cx.user.cloned() else {
            let hint = "The assistant always answers as someone. Choose a person under View as.";
            return widgets::empty_state(ui, Icon::MessageSquare, "Nobody is asking", hint);
        };
        self.toolbar(ui, cx);
        let order = self.order.take().inspect(|_| self.revision += 1);
        let (view, key, assistant) = (cx.view.clone(), cx.key.clone(), assistant.clone());
        let status = self.page.run(ui.ctx(), (key.clone(), self.revision), move |progress| {
            let asker = Asker::new(&user, (*view).clone(), key.generation, key.now);
            Ok(Page::after(order, &assistant, &asker, progress))
        });
        match status {
            Status::Working(progress) => {
                ui.horizontal(|ui| {
                    widgets::working(ui, progress);
                    if widgets::button(ui, Icon::X, "Cancel").clicked() {
                        self.order = Some(Order::Refresh);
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
        let notes = current(&self.page, cx).map_or(&[][..], |page| &page.notes);
        let row = vec2(ui.available_width(), CONTROL);
        ui.allocate_ui_with_layout(row, Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            self.order = self.options.menu(ui, cx.key, notes).or(self.order.take());
            self.is_due |= widgets::primary_button(ui, Icon::CornerDownLeft, "Send").clicked();
            let field = widgets::field(&mut self.question, "Ask a question, or for a draft");
            let field = field.id_salt(("question", cx.key)).desired_width(ui.available_width());
            let typed = ui.add(field).accessible_name("Question");
            if typed.changed() {
                self.put_to = None;
            }
            if typed.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
                self.is_due = true;
                typed.request_focus();
            }
        });
        // A model is called only when the user says so.
        let has_new_viewer =
            self.put_to.as_ref().is_some_and(|viewpoint| *viewpoint != cx.key.viewpoint);
        let carries_over = has_new_viewer && !self.options.uses_a_model();
        if (std::mem::take(&mut self.is_due) || carries_over) && !self.question.trim().is_empty() {
            self.put_to = Some(cx.key.viewpoint.clone());
            self.order = Some(self.options.order_for(self.question.trim()));
        }
    }

    fn thread(&mut self, ui: &mut Ui, cx: &mut Viewing) {
        let Some(page) = current(&self.page, cx) else { return };
        self.confirming.take_if(|(key, ..)| key != cx.key || self.page.pending().is_some());
        if let Some(failure) = &page.failure {
            widgets::notice(ui, Icon::CircleAlert, tokens(ui).danger, failure);
        }
        if let Some(done) = page.done {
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
                    widgets::card(ui, |ui| {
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
            }
        });
    }
}

impl Page {
    fn after(
        order: Option<Order>,
        assistant: &Assistant,
        asker: &Asker,
        progress: &Progress,
    ) -> Self {
        let mut page = Self::default();
        let done = order.map_or(Ok(()), |order| page.carry_out(order, assistant, asker, progress));
        let shown = assistant.thread(asker, progress).map(|turns| page.turns = turns);
        let failure = done.and(shown.map_err(Into::into)).err().map(|error| error.to_string());
        Self { notes: assistant.notes(asker), failure, ..page }
    }

    fn carry_out(
        &mut self,
        order: Order,
        assistant: &Assistant,
        asker: &Asker,
        progress: &Progress,
    ) -> anyhow::Result<()> {
        match order {
            Order::Ask(request, gateway) => {
                self.stages =
                    assistant.ask(asker, &request, gateway.as_deref(), progress)?.stages();
            }
            Order::Summarise => drop(assistant.summarise(asker, progress)?),
            Order::Clear => assistant.clear_thread(asker),
            Order::Remember(note) => assistant.remember(asker, &note)?,
            Order::Forget(note) => assistant.forget(asker, &note),
            Order::Release(draft, how) => {
                assistant.release(asker, &draft, how)?;
                self.done = Some("Confirmed and logged. This is a simulation: nothing was sent.");
            }
            Order::Refresh => {}
            Order::Fail(why) => anyhow::bail!(why),
        }
        Ok(())
    }
}

/// The last page, unless it was made for another viewer, date or snapshot.
fn current<'a>(job: &'a Job<(ViewKey, u64), Page>, cx: &Viewing) -> Option<&'a Page> {
    job.last().filter(|((key, _), _)| key == cx.key).map(|(_, page)| page)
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
    ui.horizontal_wrapped(|ui| {
        ui.label(strong(if turn.kind == Kind::Summary {
            "Summary of this conversation"
        } else {
            &turn.question
        }));
        let route = turn.answer.route;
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
            Command::Read(Some(Reading { id: evidence.id.clone(), passage }))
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
