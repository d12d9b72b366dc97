//! Saves the graph as it is framed, whole and with room for its labels, as SVG or PNG.

use std::io;
use std::path::PathBuf;

use egui::{Color32, Pos2, Rect, Vec2, vec2};
use resvg::{tiny_skia, usvg};

use super::picture::{Figure, LEGEND_HEIGHT, Picture};
use crate::support::text::markup;
use crate::support::{Progress, atomic};
use crate::ui::job::ByAddress;
use crate::ui::theme::{RADIUS, Tokens};
use crate::view::facts::{CELL, Scene};
use crate::workspace::{self, Inputs, Request};

/// The longest side of a PNG, in pixels.
const LONGEST_SIDE: f32 = 6_000.0;

#[derive(Clone, PartialEq)]
pub struct ExportGraph {
    pub scene: ByAddress<Scene>,
    pub tokens: &'static Tokens,
    pub path: PathBuf,
    pub inputs: Inputs,
}

impl Request for ExportGraph {
    type Output = ();

    fn run(&self, _: &Progress) -> Result<(), workspace::Error> {
        self.inputs.guard(&self.path)?;
        let svg = svg(&self.scene.0, self.tokens);
        let ending = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        let bytes = match ending.to_str() {
            Some("svg") => svg.into_bytes(),
            Some("png") => png(&svg)?,
            _ => return Err(io::Error::other("end the file's name with .svg or .png").into()),
        };
        Ok(atomic::write_file(&self.path, |out| out.write_all(&bytes))?)
    }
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
        leaks: Default::default(),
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
        Figure::ListedText { start, text, size, colour } => format!(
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

fn png(svg: &str) -> io::Result<Vec<u8>> {
    let fonts = usvg::FontdbResolver::new(|| {
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_font_data(damascene_fonts_inter::INTER_VARIABLE.to_vec());
        fonts.load_system_fonts();
        fonts
    });
    let resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    let tree =
        usvg::Tree::from_str(svg, &Default::default(), &resolvers).map_err(io::Error::other)?;
    let (width, height) = (tree.size().width(), tree.size().height());
    let scale = (LONGEST_SIDE / width.max(height)).min(2.0);
    let pixels = tiny_skia::Pixmap::new((width * scale) as u32, (height * scale) as u32);
    let mut pixels = pixels.ok_or_else(|| io::Error::other("the graph has no size"))?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
    pixels.encode_png().map_err(io::Error::other)
}
