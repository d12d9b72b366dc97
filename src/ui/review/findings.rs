//! The Review pane: findings on the left, and on the right the chosen one or a form.

use egui::{Color32, ScrollArea, Ui};

use super::detail::{Detail, look, message};
use super::forms::{ExportForm, SetupForm};
use super::parts::{halves, one_line, toolbar};
use crate::review::findings::{Finding, Level, Review, Status};
use crate::support::text::{count, thousands};
use crate::ui::context::Inspector;
use crate::ui::job::{self, Asking};
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, muted, paint_line};
use crate::workspace::review::RunReview;

const ROW: f32 = 44.0;

#[derive(Default)]
pub struct FindingsPane {
    review: Asking<RunReview>,
    filter: Filter,
    selected: Option<String>,
    side: Side,
    detail: Detail,
    setup: SetupForm,
    export: ExportForm,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Filter {
    #[default]
    Open,
    Severity(Level),
    New,
    Accepted,
    Fixed,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Side {
    #[default]
    Finding,
    Setup,
    Export,
}

impl FindingsPane {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector) {
        let (location, setup) = (cx.location.cloned(), self.setup.chosen.clone());
        let request = RunReview { world: cx.world(), location, setup };
        let review = self.review.ask(ui.ctx(), request.clone()).ready().cloned();
        toolbar(
            ui,
            self,
            |ui, pane| pane.buttons(ui),
            |ui, pane| pane.filters(ui, review.as_deref(), cx.edits.len()),
        );

        let [mut left, mut right] = halves(ui, 0.45);
        let shown = review.iter().flat_map(|review| &review.findings);
        let shown: Vec<_> = shown.filter(|finding| self.filter.admits(finding)).collect();
        let selected =
            shown.iter().find(|it| Some(&it.id) == self.selected.as_ref()).or(shown.first());
        match &review {
            None => self.waiting(&mut left),
            Some(review) if self.filter == Filter::Fixed => fixed(&mut left, cx, review),
            Some(review) if shown.is_empty() => nothing_here(&mut left, review),
            Some(_) => self.list(&mut left, cx, &shown, selected.copied()),
        }
        let scroll = ScrollArea::vertical().id_salt(selected.map(|it| &it.id)).auto_shrink(false);
        let has_written = scroll.show(&mut right, |ui| match (self.side, selected) {
            (Side::Setup, _) => self.setup.show(ui, cx, &request),
            (Side::Export, _) => {
                self.export.show(ui, cx, &request);
                false
            }
            (Side::Finding, Some(finding)) => {
                self.detail.show(ui, cx, finding, &request, &mut self.setup.chosen)
            }
            (Side::Finding, None) => false,
        });
        if has_written.inner {
            self.review = Asking::default();
            ui.ctx().request_repaint();
        }
    }

    fn buttons(&mut self, ui: &mut Ui) {
        let forms =
            [(Side::Export, Icon::Download, "Report"), (Side::Setup, Icon::Settings2, "Set up")];
        for (side, icon, label) in forms {
            if widgets::button(ui, icon, label).clicked() {
                self.side = if self.side == side { Side::Finding } else { side };
            }
        }
    }

    fn filters(&mut self, ui: &mut Ui, review: Option<&Review>, edits: usize) {
        let Some(review) = review else { return };
        let size = |filter: Filter| match filter {
            Filter::Fixed => review.fixed.len(),
            _ => review.findings.iter().filter(|finding| filter.admits(finding)).count(),
        };
        let filters = Filter::ALL.map(|(filter, name)| (filter, size(filter), name));
        let filters: Vec<_> = (filters.into_iter())
            .filter(|&(filter, size, _)| {
                size > 0 || filter == Filter::Open || filter == self.filter
            })
            .map(|(filter, size, name)| (filter, format!("{} {name}", thousands(size))))
            .collect();
        let choices: Vec<_> =
            filters.iter().map(|(filter, label)| (*filter, label.as_str())).collect();
        widgets::segmented(ui, &mut self.filter, &choices);
        if edits > 0 {
            widgets::pill(ui, None, &format!("after {}", count(edits, "edit")), tokens(ui).accent)
                .on_hover_text("These findings follow the what-if edits, not the files.");
        }
        let (sensitive, items) = (thousands(review.sensitive_items), count(review.items, "item"));
        one_line(ui, muted(format!("Sensitive: {sensitive} of {items}")));
    }

    fn waiting(&mut self, ui: &mut Ui) {
        let status = self.review.status();
        let is_working = matches!(status, job::Status::Working(_));
        widgets::ready(ui, status);
        if is_working && widgets::button(ui, Icon::X, "Cancel the review").clicked() {
            self.review.cancel();
        } else if !is_working && widgets::button(ui, Icon::RefreshCw, "Review again").clicked() {
            self.review = Asking::default();
        }
    }

    fn list(
        &mut self,
        ui: &mut Ui,
        cx: &Inspector,
        shown: &[&Finding],
        selected: Option<&Finding>,
    ) {
        widgets::rows(ui, "findings", ROW, shown.len(), |ui, at| {
            let (finding, message) = (shown[at], message(cx, shown[at]));
            let is_selected =
                self.side == Side::Finding && selected.is_some_and(|it| it.id == finding.id);
            let note = match finding.status {
                Status::Open => finding.severity.name().into(),
                status => format!("{} · {}", finding.severity.name(), status.name()),
            };
            let lines = [finding.kind.label(), &note, &message];
            if row(ui, is_selected, look(ui, finding.severity), lines) {
                (self.selected, self.side) = (Some(finding.id.clone()), Side::Finding);
            }
        });
    }
}

impl Filter {
    const ALL: [(Self, &str); 7] = [
        (Self::Open, "open"),
        (Self::Severity(Level::High), "high"),
        (Self::Severity(Level::Medium), "medium"),
        (Self::Severity(Level::Low), "low"),
        (Self::New, "new"),
        (Self::Accepted, "accepted"),
        (Self::Fixed, "fixed"),
    ];

    fn admits(self, finding: &Finding) -> bool {
        let is_open = finding.status != Status::Accepted;
        match self {
            Self::Open => is_open,
            Self::Severity(level) => is_open && finding.severity == level,
            Self::New => matches!(finding.status, Status::New | Status::Reopened),
            Self::Accepted => !is_open,
            Self::Fixed => false,
        }
    }
}

fn fixed(ui: &mut Ui, cx: &Inspector, review: &Review) {
    widgets::rows(ui, "fixed", ROW, review.fixed.len(), |ui, at| {
        let was = &review.fixed[at];
        let message = if cx.presenting { was.kind.meaning() } else { &was.message };
        row(ui, false, (Icon::CircleCheck, tokens(ui).good), [was.kind.label(), "fixed", message]);
    });
}

fn nothing_here(ui: &mut Ui, review: &Review) {
    let hint = if review.sensitive_items == 0 {
        "No item matches a sensitivity rule. Set up lets you write rules that fit your titles and folders."
    } else {
        "Report writes the evidence for an auditor."
    };
    widgets::empty_state(ui, Icon::ShieldCheck, "No findings here", hint);
}

/// Returns true if it was clicked.
fn row(
    ui: &mut Ui,
    selected: bool,
    (icon, colour): (Icon, Color32),
    [title, note, message]: [&str; 3],
) -> bool {
    let (response, rect) = widgets::list_row(ui, ROW, selected, &format!("{title}: {message}"));
    let (painter, tokens) = (ui.painter(), tokens(ui));
    let (top, bottom) = rect.shrink2([0.0, 4.0].into()).split_top_bottom_at_fraction(0.5);
    let [heading, body] = [top, bottom].map(|line| line.with_min_x(rect.left() + 24.0));
    paint_line(painter, top, &icon.unicode().to_string(), theme::icon_font(15.0), colour);
    let width = paint_line(painter, heading, title, theme::semibold(BODY), tokens.text);
    paint_line(
        painter,
        heading.with_min_x(heading.left() + width + 8.0),
        note,
        theme::regular(SMALL),
        colour,
    );
    paint_line(painter, body, message, theme::regular(SMALL), tokens.muted);
    response.clicked()
}
