//! Colours, type and spacing, named for their jobs.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use egui::epaint::text::VariationCoords;
use egui::{
    Color32, CornerRadius, FontData, FontFamily, FontId, FontTweak, Shadow, Stroke, TextStyle,
    Theme, Ui, vec2,
};
use lucide_icons::Icon;

use crate::access::{Outcome, Verdict};

// The type scale. Space goes in steps of four points.
pub const TINY: f32 = 10.5;
pub const SMALL: f32 = 11.5;
pub const BODY: f32 = 13.0;
pub const HEADING: f32 = 15.0;
pub const TITLE: f32 = 22.0;
pub const RADIUS: u8 = 6;
/// The height of a button, a field or a list row.
pub const CONTROL: f32 = 26.0;
/// The width of the rail of screens.
pub const RAIL: f32 = 64.0;
/// The space between a pane's edge and its content.
pub const PADDING: i8 = 10;

#[derive(PartialEq)]
pub struct Tokens {
    /// Behind and between the panes.
    pub backdrop: Color32,
    /// The cards that screens are made of.
    pub surface: Color32,
    /// The viewer's side.
    pub viewer_surface: Color32,
    /// Whatever says who the viewer is.
    pub viewer: Color32,
    pub on_viewer: Color32,
    /// Cards, buttons and hovered rows.
    pub raised: Color32,
    pub field: Color32,
    pub border: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    /// Behind a selected row.
    pub selected: Color32,
    /// Behind matched or cited words.
    pub highlight: Color32,
    /// A pass, a gain.
    pub good: Color32,
    pub warning: Color32,
    /// A failure, a leak, a loss.
    pub danger: Color32,
    /// The frame of a faulty system, and the cells that it opens. Nothing else is this red.
    pub leak: Color32,
    pub on_leak: Color32,
    /// Around access that stands out in a roll-up.
    pub unusual: Color32,
    /// For categories, such as graph nodes by attribute.
    pub series: [Color32; 8],
    /// In the order of [`Outcome`]. Visible is the loudest, and hidden the quietest.
    outcomes: [Color32; 5],
    /// In the order of [`Verdict::ALL`].
    cells: [Color32; Verdict::COUNT],
}

/// How a verdict is drawn, the same everywhere. Colour is never the only signal.
#[derive(Clone, Copy)]
pub struct VerdictStyle {
    pub fill: Color32,
    pub ink: Color32,
    pub glyph: Icon,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const fn palette<const N: usize>(hexes: [u32; N]) -> [Color32; N] {
    let mut colours = [Color32::BLACK; N];
    let mut at = 0;
    while at < N {
        colours[at] = rgb(hexes[at]);
        at += 1;
    }
    colours
}

pub static LIGHT: Tokens = Tokens {
    backdrop: rgb(0xeff1f5),
    surface: rgb(0xffffff),
    viewer_surface: rgb(0xffffff),
    viewer: rgb(0x1f5fc4),
    on_viewer: rgb(0xffffff),
    raised: rgb(0xf1f3f7),
    field: rgb(0xffffff),
    border: rgb(0xdcdfe6),
    text: rgb(0x1b2230),
    muted: rgb(0x586274),
    accent: rgb(0x1f5fc4),
    on_accent: rgb(0xffffff),
    selected: rgb(0xe1ecfd),
    highlight: rgb(0xffe69a),
    good: rgb(0x08714f),
    warning: rgb(0x875800),
    danger: rgb(0xb92b1c),
    unusual: rgb(0xe08a00),
    leak: rgb(0xd0281c),
    on_leak: rgb(0xffffff),
    outcomes: palette([0x2f72dd, 0xf1f3f7, 0xf7d94a, 0xa9cdf8, 0xf3ecdd]),
    series: palette([
        0x0072b2, 0xd98c00, 0x009e73, 0xc2619a, 0x3fa7dc, 0xd55e00, 0x6a58c2, 0x74808f,
    ]),
    cells: palette([
        0xd3d7de, 0xf7e34a, 0xaab3c5, 0x8a7568, 0xcdbfb2, 0xa8a075, 0x66728b, 0xc4420f, 0xbfa3ec,
        0xdadee6, 0xf1f3f7, 0xa5d8f3, 0xf0b350, 0xf8d9a4, 0xcf9a5c, 0x1c6dbd,
    ]),
};

pub static DARK: Tokens = Tokens {
    backdrop: rgb(0x0c0d11),
    surface: rgb(0x15171d),
    viewer_surface: rgb(0x15171d),
    viewer: rgb(0x2a68cf),
    on_viewer: rgb(0xffffff),
    raised: rgb(0x20232c),
    field: rgb(0x101217),
    border: rgb(0x2a2e39),
    text: rgb(0xe4e8f0),
    muted: rgb(0x9ba5b7),
    accent: rgb(0x74aefc),
    on_accent: rgb(0x0b1524),
    selected: rgb(0x1d3050),
    highlight: rgb(0x5c4a12),
    good: rgb(0x52d0a0),
    warning: rgb(0xeebb55),
    danger: rgb(0xff8f80),
    unusual: rgb(0xf0b03c),
    leak: rgb(0xd8362a),
    on_leak: rgb(0xffffff),
    outcomes: palette([0x3b82f0, 0x1d2028, 0xe8cf52, 0x24466f, 0x302c24]),
    series: palette([
        0x56a4e8, 0xe9a934, 0x36bf96, 0xdb8fbb, 0x8fd3f5, 0xf07f3c, 0xa294ee, 0x97a2b2,
    ]),
    cells: palette([
        0x3c424f, 0xf2e15a, 0x535d73, 0x7d695c, 0xb3a394, 0x8c855c, 0x8593b0, 0xd9531c, 0xc3aef5,
        0x333a48, 0x1e232d, 0xa9dcf5, 0xe0a23e, 0xe6cb9c, 0xa8783f, 0x2f7fd6,
    ]),
};

pub fn tokens(ui: &Ui) -> &'static Tokens {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn regular(size: f32) -> FontId {
    FontId::proportional(size)
}

pub fn semibold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("semibold".into()))
}

pub fn icon_font(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("icons".into()))
}

/// Black or white, whichever reads better on `fill`.
pub fn ink_on(fill: Color32) -> Color32 {
    let (dark, light) = (rgb(0x11151c), Color32::WHITE);
    if contrast(fill, dark) > contrast(fill, light) * 1.25 { dark } else { light }
}

/// The WCAG contrast ratio, from 1 to 21.
pub fn contrast(a: Color32, b: Color32) -> f32 {
    let luminance = |colour: Color32| {
        let linear = egui::Rgba::from(colour);
        0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
    };
    luminance(a).max(luminance(b)) / luminance(a).min(luminance(b))
}

impl Tokens {
    pub fn outcome(&self, outcome: Outcome) -> Color32 {
        self.outcomes[outcome as usize]
    }

    /// The colour of its outcome, with the glyph of its reason.
    pub fn mark(&self, verdict: Verdict) -> VerdictStyle {
        let fill = self.outcome(verdict.outcome());
        let ink = match verdict.outcome() {
            Outcome::Visible => Color32::WHITE,
            Outcome::Denied | Outcome::OutOfScope => self.muted,
            Outcome::Unknown | Outcome::LinkOnly => ink_on(fill),
        };
        VerdictStyle { fill, ink, ..self.reason_mark(verdict) }
    }

    /// A colour for each reason, for those who choose that.
    pub fn fill(&self, verdict: Verdict) -> Color32 {
        self.cells[verdict as usize]
    }

    pub fn reason_mark(&self, verdict: Verdict) -> VerdictStyle {
        let glyph = match verdict {
            Verdict::Visible => Icon::Check,
            Verdict::Inactive => Icon::UserX,
            Verdict::Unresolved => Icon::CircleQuestionMark,
            Verdict::Tenant => Icon::Building2,
            Verdict::Deleted => Icon::Trash2,
            Verdict::Unpublished => Icon::Pencil,
            Verdict::Revision => Icon::GitCommitHorizontal,
            Verdict::Department => Icon::Users,
            Verdict::Deny => Icon::Ban,
            Verdict::Confidential => Icon::Lock,
            Verdict::Unlabelled => Icon::CircleDashed,
            Verdict::NotGranted => Icon::Dot,
            Verdict::LinkOnly => Icon::Link,
            Verdict::Region => Icon::Globe,
            Verdict::NotInForce => Icon::Hourglass,
            Verdict::Expired => Icon::CalendarX,
        };
        let fill = self.fill(verdict);
        let is_quiet = matches!(verdict, Verdict::NotGranted | Verdict::Unlabelled);
        VerdictStyle { fill, ink: if is_quiet { self.muted } else { ink_on(fill) }, glyph }
    }
}

pub fn install(ctx: &egui::Context) {
    ctx.set_fonts(fonts());
    ctx.style_mut_of(Theme::Light, |style| apply(&LIGHT, style));
    ctx.style_mut_of(Theme::Dark, |style| apply(&DARK, style));
}

fn fonts() -> egui::FontDefinitions {
    let mut fonts = egui::FontDefinitions::default();
    let inter = |weight: f32| {
        let tweak =
            FontTweak { coords: VariationCoords::new([(b"wght", weight)]), ..FontTweak::default() };
        FontData::from_static(damascene_fonts_inter::INTER_VARIABLE).tweak(tweak)
    };
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (name, family, data) in [
        ("inter", FontFamily::Proportional, inter(420.0)),
        ("inter-semibold", semibold(BODY).family, inter(610.0)),
        ("lucide", icon_font(BODY).family, FontData::from_static(lucide_icons::LUCIDE_FONT_BYTES)),
    ] {
        fonts.font_data.insert(name.into(), Arc::new(data));
        fonts.families.insert(family, [vec![name.to_owned()], fallbacks.clone()].concat());
    }
    fonts.families.entry(FontFamily::Monospace).or_default().push("inter".into());
    fonts
}

fn apply(tokens: &Tokens, style: &mut egui::Style) {
    style.text_styles = [
        (TextStyle::Small, regular(SMALL)),
        (TextStyle::Body, regular(BODY)),
        (TextStyle::Button, regular(BODY)),
        (TextStyle::Heading, semibold(HEADING)),
        (TextStyle::Monospace, FontId::monospace(12.0)),
    ]
    .into();
    style.spacing.item_spacing = vec2(8.0, 6.0);
    style.spacing.button_padding = vec2(9.0, 4.0);
    style.spacing.interact_size = vec2(CONTROL, CONTROL);
    style.spacing.menu_margin = 6.into();
    style.spacing.window_margin = 16.into();
    style.spacing.extra_text_line_spacing = 1.0;
    style.spacing.combo_height = 360.0;
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.3;

    let (visuals, line) = (&mut style.visuals, Stroke::new(1.0, tokens.border));
    visuals.panel_fill = tokens.backdrop;
    visuals.window_fill = tokens.surface;
    visuals.window_stroke = line;
    visuals.window_corner_radius = CornerRadius::same(10);
    visuals.menu_corner_radius = CornerRadius::same(8);
    visuals.popup_shadow =
        Shadow { offset: [0, 6], blur: 20, spread: 0, color: Color32::from_black_alpha(50) };
    visuals.window_shadow = visuals.popup_shadow;
    visuals.faint_bg_color = tokens.raised.gamma_multiply(0.6);
    visuals.extreme_bg_color = tokens.field;
    visuals.weak_text_color = Some(tokens.muted);
    visuals.hyperlink_color = tokens.accent;
    visuals.warn_fg_color = tokens.warning;
    visuals.error_fg_color = tokens.danger;
    visuals.selection.bg_fill = tokens.selected;
    visuals.selection.stroke = Stroke::new(1.0, tokens.accent);
    visuals.slider_trailing_fill = true;
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    visuals.text_cursor.stroke.color = tokens.accent;
    let hovered = tokens.raised.lerp_to_gamma(tokens.border, 0.6);
    let widgets = &mut visuals.widgets;
    for (state, fill, stroke) in [
        (&mut widgets.noninteractive, tokens.surface, line),
        (&mut widgets.inactive, tokens.raised, line),
        (&mut widgets.hovered, hovered, line),
        (&mut widgets.open, hovered, line),
        (&mut widgets.active, tokens.selected, Stroke::new(1.0, tokens.accent)),
    ] {
        state.bg_fill = fill;
        state.weak_bg_fill = fill;
        state.bg_stroke = stroke;
        state.fg_stroke = Stroke::new(1.3, tokens.text);
        state.corner_radius = CornerRadius::same(RADIUS);
        state.expansion = 0.0;
    }
}
