//! The two chat windows. They share one size of type: the largest at which both will fit.

use egui::{Align2, Color32, CornerRadius, Rect, Role, ScrollArea, Sense, UiBuilder, vec2};

use super::bubbles::{Bubble, Setting};
use super::slate::Slate;
use crate::lab::lesson::{Beat, Cue};
use crate::ui::widgets::Icon;

/// Few, because each size has its own glyphs to draw.
const SIZES: [f32; 12] = [56.0, 46.0, 38.0, 33.0, 28.0, 24.0, 21.0, 18.0, 16.0, 14.0, 13.0, 12.0];
const LARGEST: f32 = 26.0;
const TITLE_BAR: f32 = 38.0;

pub struct Window<'a> {
    pub title: String,
    pub cues: &'a [Cue],
    pub is_faulty: bool,
    /// Once the faulty answer is out: what harm it did, if any.
    pub harm: Option<Option<&'static str>>,
}

/// Returns true if a veiled bubble was clicked.
pub fn show(
    slate: &mut Slate,
    rect: Rect,
    windows: &[Window; 2],
    beat: Beat,
    is_veiled: bool,
) -> bool {
    let scale = slate.scale;
    let body = |frame: Rect| frame.with_min_y(frame.top() + TITLE_BAR * scale).shrink(12.0 * scale);
    let room = body(slate.column(rect, 0, 2)).size();
    let lay_out = |size: f32| {
        windows.each_ref().map(|window| {
            let is_wrong = window.harm.flatten().is_some();
            Setting { tokens: slate.tokens, size, room, is_veiled, is_wrong }
                .stack(slate.ui, window.cues)
        })
    };
    let height = |bubbles: &Vec<Bubble>| bubbles.last().map_or(0.0, |last| last.rect.bottom());
    let mut sizes = SIZES.into_iter().filter(|&size| size <= LARGEST * scale).map(lay_out);
    let fitting = sizes.find(|both| both.iter().all(|bubbles| height(bubbles) <= room.y));
    let both = fitting.unwrap_or_else(|| lay_out(SIZES[SIZES.len() - 1]));
    let mut is_clicked = false;
    for (at, (window, mut bubbles)) in windows.iter().zip(both).enumerate() {
        let frame = slate.column(rect, at, 2);
        window.frame(slate, frame);
        bubbles.retain(|bubble| bubble.cue.beat <= beat);
        let builder = UiBuilder::new()
            .id_salt(at)
            .max_rect(body(frame))
            .accessibility_role(Role::TabPanel)
            .accessibility_label(["Safe chat pane", "Faulty chat pane"][at]);
        let area = ScrollArea::vertical().auto_shrink(false).stick_to_bottom(true);
        area.show(&mut slate.ui.new_child(builder), |ui| {
            let (whole, _) = ui.allocate_exact_size(vec2(room.x, height(&bubbles)), Sense::hover());
            bubbles.iter().for_each(|bubble| is_clicked |= bubble.show(ui, whole.min.to_vec2()));
        });
    }
    is_clicked
}

impl Window<'_> {
    fn frame(&self, slate: &mut Slate, mut frame: Rect) {
        let (tokens, scale) = (slate.tokens, slate.scale);
        let (glyph, colour) = if self.is_faulty {
            (Icon::Bug, tokens.danger)
        } else {
            (Icon::ShieldCheck, tokens.good)
        };
        slate.card(frame, tokens.field, Color32::TRANSPARENT);
        let (whole, bar) = (frame, slate.take_top(&mut frame, TITLE_BAR));
        let top = CornerRadius { sw: 0, se: 0, ..CornerRadius::from(10.0 * scale) };
        slate.ui.painter().rect_filled(bar, top, colour.gamma_multiply(0.13));
        let is_alarmed = self.harm.flatten().is_some();
        slate.card(whole, Color32::TRANSPARENT, if is_alarmed { colour } else { tokens.border });
        slate.icon(bar.left_center() + vec2(22.0 * scale, 0.0), glyph, 18.0, colour);
        let mut title =
            bar.shrink2(vec2(12.0 * scale, 6.0 * scale)).with_min_x(bar.left() + 40.0 * scale);
        if let Some(harm) = self.harm {
            let (text, font) = (harm.unwrap_or("Same answer"), slate.semibold(13.0));
            let width =
                slate.ui.painter().layout_no_wrap(text.into(), font.clone(), colour).size().x;
            let badge = title.with_min_x(title.right() - width - 22.0 * scale);
            let fill = if is_alarmed { colour } else { tokens.muted };
            slate.ui.painter().rect_filled(badge, badge.height() / 2.0, fill);
            slate.write(badge, Align2::CENTER_CENTER, text, font, tokens.surface);
            title.max.x = badge.left() - 6.0;
        }
        slate.write(title, Align2::LEFT_CENTER, &self.title, slate.semibold(17.0), colour);
    }
}
