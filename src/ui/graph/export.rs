//! Saves the graph as it is framed, whole and with room for its labels, as SVG or PNG.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail};
use egui::{Color32, Popup, PopupCloseBehavior, Pos2, Rect, Ui, Vec2, vec2};
use resvg::{tiny_skia, usvg};

use super::picture::{Figure, LEGEND_HEIGHT, Picture};
use crate::support::atomic;
use crate::support::text::markup;
use crate::ui::command::Command;
use crate::ui::job::Job;
use crate::ui::theme::{RADIUS, Tokens, tokens};
use crate::ui::widgets::{self, Icon, PathField, Pick, muted};
use crate::view::facts::{CELL, Scene};

/// The longest side of a PNG, in pixels.
const LONGEST_SIDE: f32 = 6_000.0;

#[derive(Default)]
pub struct Export {
    is_open: bool,
    path: PathField,
    saving: Job<(), String>,
}

impl Export {
    pub fn button(&mut self, ui: &mut Ui, scene: &Arc<Scene>, commands: &mut Vec<Command>) {
        let button = widgets::icon_button(ui, Icon::Download, "Export the graph");
        self.is_open ^= button.clicked();
        if button.clicked() && self.path.text.is_empty() {
            self.path.text = "graph.svg".into();
        }
        let popup = Popup::from_response(&button).open_bool(&mut self.is_open);
        let asked = popup.close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
            ui.label(muted("A name that ends in .svg or .png"));
            let row = ui.horizontal(|ui| {
                let entered = self.path.show(ui, "Picture file", 260.0, &[Pick::NewFile]);
                let verb = if self.path.path().is_some_and(|path| path.exists()) {
                    "Replace"
                } else {
                    "Save"
                };
                widgets::primary_button(ui, Icon::Download, verb).clicked() || entered
            });
            row.inner
        });
        if let Some(path) = asked.filter(|asked| asked.inner).and_then(|_| self.path.path()) {
            let (scene, tokens) = (scene.clone(), tokens(ui));
            self.is_open = false;
            self.saving.start(ui.ctx(), (), move |_| {
                Ok(match save(&scene, tokens, &path) {
                    Ok(()) => format!("Saved {}", path.display()),
                    Err(error) => format!("Not saved: {error:#}"),
                })
            });
        }
        if let Some((_, outcome)) = self.saving.take() {
            commands.push(Command::Notify(outcome.unwrap_or_else(|stopped| stopped.to_string())));
        }
    }
}

fn save(scene: &Scene, tokens: &Tokens, path: &Path) -> anyhow::Result<()> {
    let bytes =
        match path.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
            Some("svg") => svg(scene, tokens).into_bytes(),
            Some("png") => png(&svg(scene, tokens))?,
            _ => bail!("end the file's name with .svg or .png"),
        };
    Ok(atomic::write_file(path, |out| out.write_all(&bytes))?)
}

fn svg(scene: &Scene, tokens: &Tokens) -> String {
    let origin = if scene.is_board { Vec2::splat(24.0) } else { Vec2::from(CELL) }.to_pos2();
    let size = (Vec2::from(scene.size) + 2.0 * origin.to_vec2()).max(vec2(640.0, 0.0));
    let picture = Picture {
        scene,
        tokens,
        background: tokens.surface,
        area: Rect::from_min_size(Pos2::ZERO, size),
        scale: Vec2::splat(1.0),
        origin,
        centres: scene.marks.iter().map(|mark| origin + Vec2::from(mark.at)).collect(),
        subject: None,
        lit: vec![false; scene.marks.len()],
    };
    let elements: Vec<String> = picture.figures().iter().map(element).collect();
    let (width, height) = (size.x, size.y + LEGEND_HEIGHT + 8.0);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         font-family=\"'Inter Variable', Inter, sans-serif\" text-anchor=\"middle\">\n\
         <rect width=\"100%\" height=\"100%\" {}/>\n{}\n</svg>\n",
        paint("fill", tokens.surface),
        elements.join("\n")
    )
}

fn element(figure: &Figure) -> String {
    let circle = |centre: &Pos2, radius: &f32| {
        format!(r#"circle cx="{:.1}" cy="{:.1}" r="{radius:.1}""#, centre.x, centre.y)
    };
    let points = |points: &[Pos2]| {
        points.iter().map(|at| format!("{:.1},{:.1}", at.x, at.y)).collect::<Vec<_>>().join(" ")
    };
    match figure {
        Figure::Line { ends, width, colour } => {
            format!(
                r#"<polyline points="{}" stroke-width="{width}" {}/>"#,
                points(ends),
                paint("stroke", *colour)
            )
        }
        Figure::Polygon { corners, fill } => {
            format!(r#"<polygon points="{}" {}/>"#, points(corners), paint("fill", *fill))
        }
        Figure::Disc { centre, radius, fill } => {
            format!("<{} {}/>", circle(centre, radius), paint("fill", *fill))
        }
        Figure::Ring { centre, radius, colour } => {
            format!(r#"<{} fill="none" {}/>"#, circle(centre, radius), paint("stroke", *colour))
        }
        Figure::Panel { rect, fill, outline } => format!(
            r#"<rect x="{:.1}" y="{:.1}" width="{:.1}" height="{:.1}" rx="{RADIUS}" {} {}/>"#,
            rect.left(),
            rect.top(),
            rect.width(),
            rect.height(),
            paint("fill", *fill),
            paint("stroke", *outline)
        ),
        Figure::Entry { start, text, size, colour } => format!(
            r#"<text x="{:.1}" y="{:.1}" font-size="{size}" text-anchor="start" {}>{}</text>"#,
            start.x,
            start.y + size * 0.36,
            paint("fill", *colour),
            markup(text)
        ),
        Figure::Text { centre, text, size, colour, is_strong } => format!(
            r#"<text x="{:.1}" y="{:.1}" font-size="{size}" font-weight="{}" {}>{}</text>"#,
            centre.x,
            centre.y + size * 0.36,
            if *is_strong { 600 } else { 400 },
            paint("fill", *colour),
            markup(text)
        ),
    }
}

fn paint(part: &str, colour: Color32) -> String {
    let [red, green, blue, alpha] = colour.to_srgba_unmultiplied();
    format!(
        r##"{part}="#{red:02x}{green:02x}{blue:02x}" {part}-opacity="{:.2}""##,
        f32::from(alpha) / 255.0
    )
}

fn png(svg: &str) -> anyhow::Result<Vec<u8>> {
    let fonts = usvg::FontdbResolver::new(|| {
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_font_data(damascene_fonts_inter::INTER_VARIABLE.to_vec());
        fonts.load_system_fonts();
        fonts
    });
    let resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    let tree = usvg::Tree::from_str(svg, &Default::default(), &resolvers)?;
    let (width, height) = (tree.size().width(), tree.size().height());
    let scale = (LONGEST_SIDE / width.max(height)).min(2.0);
    let pixels = tiny_skia::Pixmap::new((width * scale) as u32, (height * scale) as u32);
    let mut pixels = pixels.context("the graph has no size")?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    Ok(pixels.encode_png()?)
}
