//! Findings on the left, and the chosen one on the right.

use egui::{Color32, ScrollArea, Ui};

use super::desk::Desk;
use super::detail::{Detail, look, message};
use super::parts::{answer, halves, headline, one_line};
use crate::model::Conclusion;
use crate::review::Level;
use crate::review::findings::{Finding, Kind, Review, Status};
use crate::support::text::{count, thousands};
use crate::ui::context::Inspector;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, muted, paint_line};

pub const ROW: f32 = 44.0;

#[derive(Default)]
pub struct FindingsPane {
    filter: Filter,
    selected: Option<String>,
    detail: Detail,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Filter {
    #[default]
    Open,
    Severity(Level),
    New,
    Accepted,
    Fixed,
    Unconfirmed,
}

impl FindingsPane {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, desk: &mut Desk) {
        let request = desk.request(cx);
        let Some(review) = answer(ui, &mut desk.answers.review, request).cloned() else { return };
        headline(ui, &format!("{}.", review.summary()), review.unknowns.open_gaps().count(), cx);
        review.notes.iter().for_each(|note| one_line(ui, muted(note)));
        if let [_, .., _] = review.trend[..] {
            let trend = review.trend.iter().map(|it| format!("{} on {}", it.open(), it.as_of));
            one_line(ui, muted(format!("Open findings: {}", Vec::from_iter(trend).join(", "))));
        }
        ui.horizontal(|ui| self.filters(ui, &review));
        let shown: Vec<_> = review.findings.iter().filter(|it| self.filter.admits(it)).collect();
        match self.filter {
            Filter::Fixed => fixed(ui, cx, &review),
            Filter::Unconfirmed => unconfirmed(ui, cx, &review),
            _ if shown.is_empty() => nothing_here(ui, &review),
            _ => self.browse(ui, cx, desk, &shown),
        }
    }

    /// Only the findings about who can write.
    pub fn show_writers(&mut self, ui: &mut Ui, cx: &mut Inspector, desk: &mut Desk) {
        let request = desk.request(cx);
        let Some(review) = answer(ui, &mut desk.answers.review, request).cloned() else { return };
        headline(ui, &review.writing.sentence(), review.unknowns.open_gaps().count(), cx);
        let shown: Vec<_> =
            review.findings.iter().filter(|it| it.kind == Kind::OpenToEdit).collect();
        if review.writing.known_items == 0 {
            let hint = "Add a writers column to the docs table, or open an export that lists editors, such as Google Drive’s.";
            widgets::empty_state(ui, Icon::CircleQuestionMark, "Nobody can tell", hint);
        } else if shown.is_empty() {
            let hint = "Where writers are known, no crowd or outsider can edit what privileged people’s assistants read.";
            widgets::empty_state(ui, Icon::PenOff, "No findings here", hint);
        } else {
            self.browse(ui, cx, desk, &shown);
        }
    }

    fn browse(&mut self, ui: &mut Ui, cx: &mut Inspector, desk: &mut Desk, shown: &[&Finding]) {
        let [mut left, mut right] = halves(ui, 0.48);
        let selected =
            *shown.iter().find(|it| Some(&it.id) == self.selected.as_ref()).unwrap_or(&shown[0]);
        self.list(&mut left, cx, shown, selected);
        let scroll = ScrollArea::vertical().id_salt(&selected.id).auto_shrink(false);
        scroll.show(&mut right, |ui| self.detail.show(ui, cx, selected, desk));
    }

    fn filters(&mut self, ui: &mut Ui, review: &Review) {
        let size = |filter: Filter| match filter {
            Filter::Fixed => review.fixed.len(),
            Filter::Unconfirmed => review.unconfirmed.len(),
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
        let (sensitive, items) = (thousands(review.sensitive_items), count(review.items, "item"));
        one_line(ui, muted(format!("Sensitive: {sensitive} of {items}")));
    }

    fn list(&mut self, ui: &mut Ui, cx: &Inspector, shown: &[&Finding], selected: &Finding) {
        widgets::rows(ui, "findings", ROW, shown.len(), |ui, at| {
            let (finding, message) = (shown[at], message(cx, shown[at]));
            let is_selected = selected.id == finding.id;
            let note = match finding.status {
                Status::Open => finding.severity.name().into(),
                status => format!("{} · {}", finding.severity.name(), status.name()),
            };
            let lines = [finding.kind.label(), &note, &message];
            if row(ui, is_selected, look(ui, finding.severity), lines) {
                self.selected = Some(finding.id.clone());
            }
        });
    }
}

impl Filter {
    const ALL: [(Self, &str); 8] = [
        (Self::Open, "open"),
        (Self::Severity(Level::High), "high"),
        (Self::Severity(Level::Medium), "medium"),
        (Self::Severity(Level::Low), "low"),
        (Self::New, "new"),
        (Self::Accepted, "accepted"),
        (Self::Fixed, "fixed"),
        (Self::Unconfirmed, "not known to be fixed"),
    ];

    fn admits(self, finding: &Finding) -> bool {
        let is_open = finding.status != Status::Accepted;
        match self {
            Self::Open => is_open,
            Self::Severity(level) => is_open && finding.severity == level,
            Self::New => matches!(finding.status, Status::New | Status::Reopened),
            Self::Accepted => !is_open,
            Self::Fixed | Self::Unconfirmed => false,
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

fn unconfirmed(ui: &mut Ui, cx: &Inspector, review: &Review) {
    widgets::rows(ui, "unconfirmed", ROW, review.unconfirmed.len(), |ui, at| {
        let (was, because) = (&review.unconfirmed[at].was, review.unconfirmed[at].because);
        let message = if cx.presenting { was.kind.meaning() } else { &was.message };
        let look = (Icon::CircleQuestionMark, tokens(ui).warning);
        row(ui, false, look, [was.kind.label(), because.sentence(), message]);
    });
}

fn nothing_here(ui: &mut Ui, review: &Review) {
    if let Conclusion::CouldNotTell(doubt) = review.conclusion() {
        let hint = format!("Nothing was found, but {doubt}.");
        return widgets::empty_state(ui, Icon::ShieldQuestionMark, "Could not tell", &hint);
    }
    let hint = if review.sensitive_items == 0 {
        "No item matches a sensitivity rule. Set up lets you write rules that fit your titles and folders."
    } else {
        "Report writes the evidence for an auditor."
    };
    widgets::empty_state(ui, Icon::ShieldCheck, "No findings here", hint);
}

/// Returns true if it was clicked.
pub fn row(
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
