//! The order in which a reviewer is led through a review.

use egui::{Align2, Ui, vec2};

use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, caption, paint_line};

pub const WIDTH: f32 = 188.0;
const QUESTIONS: usize = 5;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Step {
    #[default]
    Exposed,
    Sensitive,
    Phished,
    Writers,
    Fixes,
    Findings,
    Prying,
    Changes,
    Report,
    Setup,
}

/// In the order above, each with its label and its question.
const STEPS: [(Step, &str, &str); 10] = [
    (Step::Exposed, "Exposure", "What is exposed?"),
    (Step::Sensitive, "Sensitive data", "Where is the sensitive data?"),
    (Step::Phished, "Accounts", "What if this account is phished?"),
    (Step::Writers, "Writers", "Who can write to what the assistant reads?"),
    (Step::Fixes, "Five fixes", "Which five fixes remove the most?"),
    (Step::Findings, "Findings", "What is left to fix or accept?"),
    (Step::Prying, "Prying", "What could they find?"),
    (Step::Changes, "Changes", "Who would gain or lose, and who has?"),
    (Step::Report, "Report", "Take the evidence away"),
    (Step::Setup, "Set up", "Files that steer the review"),
];

impl Step {
    pub fn label(self) -> &'static str {
        STEPS[self as usize].1
    }

    pub fn question(self) -> &'static str {
        STEPS[self as usize].2
    }

    /// The findings are what `--pane review` shows.
    pub fn pane_title(self) -> &'static str {
        if self == Self::Findings { "Review" } else { self.label() }
    }

    pub fn next(self) -> Option<Self> {
        STEPS.get(self as usize + 1).map(|it| it.0).filter(|&next| next != Self::Setup)
    }

    fn icon(self) -> Option<Icon> {
        match self {
            Self::Findings => Some(Icon::ListChecks),
            Self::Prying => Some(Icon::ScanSearch),
            Self::Changes => Some(Icon::GitCompare),
            Self::Report => Some(Icon::FileText),
            Self::Setup => Some(Icon::Settings2),
            _ => None,
        }
    }
}

pub fn list(ui: &mut Ui, chosen: &mut Step) {
    ui.spacing_mut().item_spacing.y = 2.0;
    for (at, (step, label, question)) in STEPS.into_iter().enumerate() {
        if at == 0 || at == QUESTIONS {
            ui.add_space(if at == 0 { 4.0 } else { 14.0 });
            ui.label(caption(if at == 0 { "Five questions" } else { "Then" }));
            ui.add_space(4.0);
        }
        let (response, rect) = widgets::list_row(ui, 32.0, step == *chosen, label);
        let (painter, tokens, centre) =
            (ui.painter(), tokens(ui), rect.left_center() + vec2(10.0, 0.0));
        let ink = if step == *chosen { tokens.accent } else { tokens.muted };
        match step.icon() {
            Some(icon) => painter.text(
                centre,
                Align2::CENTER_CENTER,
                icon.unicode(),
                theme::icon_font(15.0),
                ink,
            ),
            None => {
                painter.circle_stroke(centre, 9.0, (1.2, ink));
                painter.text(centre, Align2::CENTER_CENTER, at + 1, theme::semibold(SMALL), ink)
            }
        };
        paint_line(
            painter,
            rect.with_min_x(rect.left() + 28.0),
            label,
            theme::regular(BODY),
            tokens.text,
        );
        if response.on_hover_text(question).clicked() {
            *chosen = step;
        }
    }
}
