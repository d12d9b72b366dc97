//! The third question: the accounts that reach most, and what one of them reaches.

use egui::{Align2, Label, ScrollArea, Sense, Ui, vec2};

use super::desk::Desk;
use super::parts::{answer, cells, halves, headline, is_entered, paint_bar};
use crate::review::exposure::{Account, Reached};
use crate::support::text::plain_line;
use crate::ui::command::Command;
use crate::ui::context::{Inspector, Viewpoint};
use crate::ui::panes::Screen;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, Icon, caption, paint_line};
use crate::workspace::exposure::{FindExposure, FindReach};

const ROW: f32 = 26.0;
const CELL: f32 = 68.0;
const LISTED: usize = 8;

#[derive(Default)]
pub struct Phished {
    typed: String,
    /// A user or a made-up person. `None` is the account that reaches most.
    chosen: Option<String>,
}

impl Phished {
    pub fn show(&mut self, ui: &mut Ui, cx: &mut Inspector, desk: &mut Desk) {
        let review = desk.request(cx);
        let Some(exposure) =
            answer(ui, &mut desk.answers.exposure, FindExposure(review.clone())).cloned()
        else {
            return;
        };
        let lead = "Whoever takes over an account can ask its assistant for all that it sees. These reach the most.";
        headline(ui, lead, exposure.unknowns.open_gaps().count(), cx);
        self.form(ui);
        let [mut left, mut right] = halves(ui, 0.46);
        let chosen =
            self.chosen.clone().or_else(|| Some(exposure.accounts.first()?.user.to_string()));
        let whole = Reached {
            items: exposure.total.items,
            ..exposure.accounts.first().map(|it| it.reached).unwrap_or_default()
        };
        header(&mut left, "Account");
        widgets::rows(&mut left, "accounts", ROW, exposure.accounts.len(), |ui, at| {
            let account = &exposure.accounts[at];
            let kind = if account.kind == "staff" {
                String::new()
            } else {
                format!(" ({})", account.kind)
            };
            let is_chosen = chosen.as_deref() == Some(&account.user);
            if row(ui, &format!("{}{kind}", account.name), [account.reached, whole], is_chosen) {
                self.chosen = Some(account.user.to_string());
            }
        });
        let Some(typed) = chosen else { return };
        let status = desk.answers.reach.ask(right.ctx(), FindReach { review, typed });
        if let Some(account) = widgets::ready(&mut right, status) {
            ScrollArea::vertical()
                .auto_shrink(false)
                .show(&mut right, |ui| detail(ui, cx, account));
        }
    }

    fn form(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let field =
                widgets::field(&mut self.typed, "A user, or new:hr,sales").desired_width(220.0);
            if is_entered(&ui.add(field).accessible_name("Account to look at")) {
                self.chosen = Some(self.typed.trim().to_owned()).filter(|it| !it.is_empty());
            }
            for (label, typed) in [
                ("A new hire", "new:"),
                ("A new guest", "guest:"),
                ("Anyone with a link", "anyone:"),
            ] {
                let hint = "A made-up person. Type their groups after the colon, and press Enter.";
                if widgets::button(ui, Icon::UserPlus, label).on_hover_text(hint).clicked() {
                    (self.typed, self.chosen) = (typed.into(), Some(typed.into()));
                }
            }
        });
    }
}

fn detail(ui: &mut Ui, cx: &mut Inspector, account: &Account) {
    for (at, sentence) in account.sentences().iter().enumerate() {
        let text = if at == 0 {
            widgets::strong(sentence)
        } else {
            plain_line(sentence).into_owned().into()
        };
        ui.add(Label::new(text).wrap());
    }
    let kb = cx.snapshot.kb();
    if widgets::button(ui, Icon::Eye, "View as this person").clicked() {
        cx.commands.push(Command::ViewAs(Viewpoint::User(account.user.clone())));
        cx.commands.push(Command::Go(Screen::Explore));
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    for (title, parts) in [("Let in by", &account.by_group), ("Source", &account.by_source)] {
        if !parts.is_empty() {
            ui.add_space(8.0);
            header(ui, title);
        }
        for part in parts.iter().take(LISTED) {
            row(ui, &part.name, [part.reached, account.reached], false);
        }
    }
    if !account.sensitive_items.is_empty() {
        ui.add_space(12.0);
        ui.label(caption("The most sensitive"));
    }
    for item in account.sensitive_items.iter().take(LISTED).filter_map(|id| kb.item_by_id(id)) {
        let (response, rect) = widgets::list_row(ui, ROW, false, &cx.title(item));
        paint_line(ui.painter(), rect, &cx.title(item), theme::regular(BODY), tokens(ui).text);
        if response.clicked() {
            cx.commands.push(Command::SelectItem(item));
        }
    }
}

fn header(ui: &mut Ui, title: &str) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::hover());
    let (cells, tokens) = (cells(rect.shrink2(vec2(8.0, 0.0)), 3, CELL), tokens(ui));
    paint_line(ui.painter(), cells[0], title, theme::semibold(SMALL), tokens.muted);
    for (cell, heading) in cells[1..].iter().zip(["Items", "Sensitive", "Highly"]) {
        ui.painter().text(
            cell.right_center() - vec2(7.0, 0.0),
            Align2::RIGHT_CENTER,
            heading,
            theme::semibold(SMALL),
            tokens.muted,
        );
    }
    ui.painter().hline(rect.x_range(), rect.bottom(), (1.0, tokens.border));
}

/// The bars are shares of `whole`. Returns true if it was clicked.
fn row(ui: &mut Ui, name: &str, [own, whole]: [Reached; 2], is_chosen: bool) -> bool {
    let (response, rect) = widgets::list_row(ui, ROW, is_chosen, &format!("{name}: {own}"));
    let (cells, tokens) = (cells(rect, 3, CELL), tokens(ui));
    paint_line(ui.painter(), cells[0], name, theme::regular(BODY), tokens.text);
    paint_bar(ui, cells[1], [own.items, whole.items], tokens.accent);
    paint_bar(
        ui,
        cells[2],
        [own.sensitive(), whole.sensitive().max(own.sensitive())],
        tokens.warning,
    );
    paint_bar(ui, cells[3], [own.high, whole.high.max(own.high)], tokens.danger);
    response.clicked()
}
