//! Text and marks. Everything here makes users' text plain before it is drawn.

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Color32, FontId, Painter, Rect, Response, RichText, Role, Sense, Ui, WidgetInfo, pos2,
    vec2,
};
use lucide_icons::Icon;

use crate::access::{Outcome, Verdict};
use crate::model::Origin;
use crate::support::text::plain_line;
use crate::ui::theme::{self, BODY, SMALL, VerdictStyle, tokens};

pub fn icon(icon: Icon) -> RichText {
    RichText::new(icon.unicode()).font(theme::icon_font(14.0))
}

pub fn strong(text: impl AsRef<str>) -> RichText {
    RichText::new(plain_line(text.as_ref())).font(theme::semibold(BODY))
}

pub fn muted(text: impl AsRef<str>) -> RichText {
    RichText::new(plain_line(text.as_ref())).weak()
}

/// The small heading of a section.
pub fn caption(text: impl AsRef<str>) -> RichText {
    muted(text).font(theme::semibold(SMALL))
}

pub fn id_text(id: impl AsRef<str>) -> RichText {
    muted(id).monospace()
}

pub fn origin_text(origin: &Origin) -> RichText {
    muted(origin.to_string()).font(FontId::monospace(11.0))
}

/// A short status, tinted with a text colour such as `tokens.good`.
pub fn pill(ui: &mut Ui, icon: Option<Icon>, text: &str, colour: Color32) -> Response {
    paint_pill(ui, icon, text, colour.gamma_multiply(0.13), colour)
}

pub fn verdict_pill(ui: &mut Ui, verdict: Verdict) -> Response {
    let mark = tokens(ui).mark(verdict);
    let fill = if verdict.outcome() == Outcome::Denied { tokens(ui).border } else { mark.fill };
    paint_pill(ui, Some(mark.glyph), verdict.label(), fill, theme::ink_on(fill))
        .on_hover_text(verdict.meaning())
}

/// Only http and https open, and only on a click; anything else is shown as text.
pub fn external_link(ui: &mut Ui, label: &str, address: &str) -> Response {
    match url::Url::parse(address) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            ui.hyperlink_to(plain_line(label), &url).on_hover_text(url.as_str())
        }
        _ => ui.label(muted(address)),
    }
}

/// An icon that opens `address`, or nothing if that is not http or https.
pub fn link_icon(ui: &mut Ui, label: &str, address: &str) {
    if let Some(url) =
        url::Url::parse(address).ok().filter(|it| matches!(it.scheme(), "http" | "https"))
    {
        let link = ui.hyperlink_to(icon(Icon::ExternalLink), &url).accessible_name(label);
        link.on_hover_text(format!("{label}: {url}"));
    }
}

/// A verdict's colour and glyph, filling `rect`.
pub fn paint_mark(painter: &Painter, rect: Rect, mark: VerdictStyle) {
    painter.rect_filled(rect, 3, mark.fill);
    let font = theme::icon_font((rect.height().min(rect.width()) * 0.66).round());
    painter.text(rect.center(), Align2::CENTER_CENTER, mark.glyph.unicode(), font, mark.ink);
}

/// One line from the left of `rect`, cut to fit with an ellipsis. Returns the width that it took.
pub fn paint_line(painter: &Painter, rect: Rect, text: &str, font: FontId, colour: Color32) -> f32 {
    /// More than fits on any screen.
    const LONGEST: usize = 400;
    if rect.width() < font.size {
        return 0.0;
    }
    let text = plain_line(&text[..text.floor_char_boundary(LONGEST)]).into_owned();
    let mut job = LayoutJob::simple_singleline(text, font, colour);
    job.wrap = TextWrapping::truncate_at_width(rect.width());
    let line = painter.layout_job(job);
    let size = line.size();
    painter.galley(pos2(rect.left(), rect.center().y - size.y / 2.0), line, colour);
    size.x
}

fn paint_pill(
    ui: &mut Ui,
    icon: Option<Icon>,
    text: &str,
    fill: Color32,
    ink: Color32,
) -> Response {
    let text = plain_line(text);
    let label = ui.painter().layout_no_wrap(text.to_string(), theme::semibold(SMALL), ink);
    let indent = if icon.is_some() { 23.0 } else { 8.0 };
    let (rect, response) =
        ui.allocate_exact_size(vec2(indent + label.size().x + 8.0, 20.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &text));
    ui.painter().rect_filled(rect, 10, fill);
    if let Some(icon) = icon {
        ui.painter().text(
            rect.left_center() + vec2(13.0, 0.0),
            Align2::CENTER_CENTER,
            icon.unicode(),
            theme::icon_font(12.0),
            ink,
        );
    }
    ui.painter().galley(rect.left_center() + vec2(indent, -label.size().y / 2.0), label, ink);
    response
}
