//! The Audit pane: questions, denied proposals and Reveals, kept traces, and how the cache fares.

use egui::{Align, Color32, Label, Layout, Ui, vec2};
use jiff::Timestamp;

use super::wording::person;
use crate::answer::audit::{Event, KeptTrace, LoggedEvent, TRACE_DAYS};
use crate::answer::{Assistant, CacheUse};
use crate::model::{ItemIx, Name};
use crate::support::text::{plain_line, some_of};
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Status};
use crate::ui::theme::{self, BODY, CONTROL, SMALL, tokens};
use crate::ui::widgets::{self, Icon, PathField, Pick, muted, paint_line};
use crate::workspace::Inputs;
use crate::workspace::ask::{AuditTo, Log};

#[derive(Default)]
pub struct AuditPane {
    tab: Tab,
    file: PathField,
    exporting: Asking<AuditTo>,
    logging: Asking<Log>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Log,
    Traces,
}

struct Row {
    at: Timestamp,
    user: String,
    kind: &'static str,
    colour: Color32,
    detail: String,
}

impl AuditPane {
    pub fn log_reveal(
        &mut self,
        ctx: &egui::Context,
        cx: &Inspector,
        item: ItemIx,
        assistant: &Assistant,
    ) {
        let kb = cx.snapshot.kb();
        let viewer = cx.viewer.map(|user| kb.user(user));
        let entry = LoggedEvent {
            at: cx.now,
            user: viewer.map(|user| user.id.clone()).unwrap_or_default(),
            tenant: viewer.and_then(|user| user.tenant.clone()),
            event: Event::Reveal { item: kb.item(item).id().clone() },
        };
        self.logging.submit(ctx, Log(assistant.clone(), entry));
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, assistant: &Assistant) {
        self.toolbar(ui, cx, assistant);
        if widgets::ready(ui, self.exporting.status()).is_some()
            && let Some((AuditTo(_, path, _), _)) = self.exporting.last()
        {
            ui.label(muted(format!("Logging to {}", path.display())));
        }
        if let failed @ Status::Stopped(_) = self.logging.status() {
            widgets::ready(ui, failed);
        }
        let tenant = cx.viewer.and_then(|user| cx.snapshot.kb().user(user).tenant.as_ref());
        let rows: Vec<_> = match self.tab {
            Tab::Log => assistant
                .audit()
                .into_iter()
                .rev()
                .map(|entry| Row::of_entry(ui, cx, entry))
                .collect(),
            Tab::Traces => assistant
                .traces(tenant, cx.now)
                .into_iter()
                .rev()
                .map(|trace| Row::of_trace(ui, cx, trace))
                .collect(),
        };
        if !rows.is_empty() {
            widgets::rows(ui, "audit", CONTROL, rows.len(), |ui, at| rows[at].show(ui));
        } else if self.tab == Tab::Log {
            let hint = "Questions, denied tool proposals and Reveals appear here. They stay in memory unless you name a file.";
            widgets::empty_state(ui, Icon::ScrollText, "Nothing is logged yet", hint);
        } else {
            let hint = format!(
                "Each answer leaves a trace without its words, kept for {TRACE_DAYS} days or while under legal hold."
            );
            widgets::empty_state(ui, Icon::ScrollText, "No traces in this viewer's tenant", &hint);
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, cx: &Inspector, assistant: &Assistant) {
        let row = vec2(ui.available_width(), CONTROL);
        ui.allocate_ui_with_layout(row, Layout::left_to_right(Align::Center), |ui| {
            widgets::segmented(ui, &mut self.tab, &[(Tab::Log, "Log"), (Tab::Traces, "Traces")]);
            if self.file.show(ui, "Also write the log to a file", 230.0, &[Pick::NewFile])
                && let Some(path) = self.file.path()
            {
                self.exporting
                    .submit(ui.ctx(), AuditTo(assistant.clone(), path, Inputs::of(cx.snapshot)));
            }
            let stats = assistant.stats();
            let cache = format!(
                "Cache: {:.0}% hits, {:.0}% stale, {} invalidated",
                stats.hit_rate() * 100.0,
                stats.stale_rate() * 100.0,
                stats.invalidated,
            );
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.add(Label::new(muted(cache)).truncate())
            });
        });
    }
}

impl Row {
    fn of_entry(ui: &Ui, cx: &Inspector, LoggedEvent { at, user, event, .. }: LoggedEvent) -> Self {
        let tokens = tokens(ui);
        let (kind, colour, detail) = match event {
            Event::Question { question } => ("Question", tokens.muted, question),
            Event::Denied { proposal, reason } => {
                ("Denied", tokens.danger, format!("{reason}: {proposal}"))
            }
            Event::Reveal { item } => {
                ("Reveal", tokens.warning, format!("The inspector read {}", titles(cx, &[item])))
            }
            Event::Released { how, sources } => {
                (how.verb(), tokens.accent, format!("A draft from {}", titles(cx, &sources)))
            }
        };
        Self { at, user: person(cx, &user), kind, colour, detail }
    }

    fn of_trace(ui: &Ui, cx: &Inspector, trace: KeptTrace) -> Self {
        let (kind, colour) = if trace.held {
            ("Legal hold", tokens(ui).warning)
        } else {
            ("Redacted", tokens(ui).muted)
        };
        let sources =
            if trace.sources.is_empty() { "nothing".into() } else { titles(cx, &trace.sources) };
        let cached = if trace.cache == CacheUse::Hit { ", from the cache" } else { "" };
        let detail = format!("{}, given {sources}{cached}", trace.route.label());
        Self { at: trace.at, user: person(cx, &trace.user), kind, colour, detail }
    }

    fn show(&self, ui: &mut Ui) {
        let name = format!("{}, {}: {}", self.kind, self.user, self.detail);
        let (response, rect) = widgets::list_row(ui, CONTROL, false, &name);
        let time = self.at.strftime("%Y-%m-%d %H:%M").to_string();
        let cells = [
            (time.as_str(), 116.0, theme::regular(SMALL), tokens(ui).muted),
            (self.kind, 80.0, theme::semibold(SMALL), self.colour),
            (self.user.as_str(), 150.0, theme::regular(BODY), tokens(ui).text),
            (self.detail.as_str(), rect.width(), theme::regular(BODY), tokens(ui).text),
        ];
        let mut left = rect.left();
        for (text, width, font, colour) in cells {
            let cell = rect.with_min_x(left).with_max_x(rect.right().min(left + width - 8.0));
            paint_line(ui.painter(), cell, text, font, colour);
            left += width;
        }
        response.on_hover_text(plain_line(&self.detail));
    }
}

/// A log is evidence, so each title keeps its id beside it.
fn titles(cx: &Inspector, ids: &[Name]) -> String {
    let titled = ids.iter().map(|id| match cx.snapshot.kb().item_by_id(id) {
        Some(item) if cx.title(item) != id.as_str() => format!("{id} “{}”", cx.title(item)),
        _ => id.to_string(),
    });
    some_of(&titled.collect::<Vec<_>>(), 3)
}
