//! Why as a picture: a lane for each cause, from the person through their groups to the rule, and
//! on through the folders to the item.

use egui::{
    Align, Color32, Label, Layout, Pos2, Rect, Role, Sense, Shape, Stroke, StrokeKind, Ui,
    UiBuilder, WidgetInfo, pos2, vec2,
};

use crate::access::{Cause, Effect, Verdict};
use crate::model::{ItemIx, UserIx};
use crate::support::text::{count, plain_line};
use crate::ui::context::{BLANK, Inspector};
use crate::ui::theme::{self, SMALL, tokens};
use crate::ui::widgets::{self, Icon, muted, paint_line};

const NODE: f32 = 24.0;
/// The length of a line between two nodes, at the least.
const LINK: f32 = 12.0;
/// A node is not squeezed below this width: the middle of a longer chain is left out.
const NARROWEST: f32 = 74.0;
/// How far up a chain of folders the rule's holder is looked for.
const DEEPEST: usize = 10_000;

struct Node {
    icon: Icon,
    label: String,
    /// Its tooltip.
    note: String,
    /// `None` for a step on the way.
    colour: Option<Color32>,
}

pub fn show(
    ui: &mut Ui,
    cx: &Inspector,
    (user, item): (UserIx, ItemIx),
    verdict: Verdict,
    causes: &[Cause],
) {
    let (kb, tokens, whole) = (cx.snapshot.kb(), tokens(ui), ui.available_rect_before_wrap());
    let person = Node::step(
        Icon::User,
        kb.user(user).label(),
        widgets::describe_user(kb.user(user), Some(kb)),
    );
    let person = Node { colour: Some(tokens.accent), ..person };
    let document = Node::step(Icon::FileText, &cx.title(item), kb.item(item).id().to_string());
    let whole = whole.with_max_x(whole.right().min(whole.left() + 1_000.0));
    let [first, last] = [&person, &document].map(|node| node.width(ui).min(whole.width() * 0.2));
    let middle = whole
        .with_min_x(whole.left() + first + 2.0 * LINK)
        .with_max_x(whole.right() - last - 2.0 * LINK);
    let level = whole.top() + NODE / 2.0;
    let ends = [pos2(whole.left() + first, level), pos2(whole.right() - last, level)];
    let builder = UiBuilder::new().max_rect(middle).layout(Layout::top_down(Align::Min));
    let lanes = ui.scope_builder(builder, |ui| {
        ui.spacing_mut().item_spacing = vec2(6.0, 2.0);
        ui.spacing_mut().interact_size.y = 16.0;
        for (at, cause) in causes.iter().enumerate() {
            let is_overruled = cause.effect == Effect::Allows && verdict != Verdict::Visible;
            ui.push_id(at, |ui| {
                let (rect, _) = ui.allocate_exact_size(vec2(middle.width(), NODE), Sense::hover());
                lane(ui, rect, ends, cause, is_overruled, folders(cx, item, cause));
                ui.add_space(2.0);
                // With one lane, no line runs down the sides.
                let span = if causes.len() == 1 { whole } else { middle }.x_range();
                let below = Rect::from_x_y_ranges(span, ui.available_rect_before_wrap().y_range());
                ui.scope_builder(UiBuilder::new().max_rect(below), |ui| {
                    account(ui, cause, kb.item(item).id(), is_overruled);
                });
            });
            ui.add_space(8.0);
        }
        if causes.is_empty() {
            ui.add_space(NODE);
        }
    });
    let row = lanes.response.rect.with_max_y(whole.top() + NODE);
    person.paint(ui, Rect::from_x_y_ranges(whole.left()..=ends[0].x, row.y_range()), "person");
    document.paint(ui, Rect::from_x_y_ranges(ends[1].x..=whole.right(), row.y_range()), "item");
}

/// From the folder that holds the rule down to the item's own.
fn folders(cx: &Inspector, item: ItemIx, cause: &Cause) -> Vec<Node> {
    let (kb, policy) = (cx.snapshot.kb(), cx.snapshot.policy());
    let lineage = kb.doc_of(item).into_iter().flat_map(|doc| policy.lineage(doc)).take(DEEPEST);
    let above: Vec<_> =
        lineage.map(|doc| kb.doc(doc)).filter(|doc| doc.id != *kb.item(item).id()).collect();
    let depth =
        above.iter().position(|doc| Some(&doc.id) == cause.on.as_ref()).map_or(0, |at| at + 1);
    let nodes = above[..depth].iter().rev().map(|doc| {
        let icon = if doc.container { Icon::Folder } else { Icon::FileText };
        Node::step(
            icon,
            if cx.blanks_titles() { BLANK } else { doc.label() },
            doc.origin.to_string(),
        )
    });
    nodes.collect()
}

fn lane(
    ui: &Ui,
    rect: Rect,
    ends: [Pos2; 2],
    cause: &Cause,
    is_overruled: bool,
    folders: Vec<Node>,
) {
    let tokens = tokens(ui);
    let (colour, label) = match cause.effect {
        Effect::Blocks => (tokens.danger, cause.row.label()),
        Effect::Unknown => (tokens.warning, cause.row.label()),
        Effect::Allows if is_overruled => (tokens.muted, "Would allow"),
        Effect::Allows => (tokens.accent, "Allowed"),
    };
    let icon =
        if cause.row == Verdict::NotGranted { Icon::X } else { tokens.mark(cause.row).glyph };
    let rule = Node { colour: Some(colour), ..Node::step(icon, label, cause.origin.to_string()) };
    let steps = cause.path.iter().skip(1);
    let groups: Vec<_> =
        steps.map(|step| Node::step(Icon::Users, &step.label, step.origin.to_string())).collect();

    // A long name that is cut to a few letters says less than a count does.
    let natural = groups.iter().chain(&folders).map(|node| node.width(ui)).sum::<f32>();
    let narrowest = (0.7 * natural / (groups.len() + folders.len()).max(1) as f32).max(NARROWEST);
    let room = (((rect.width() - rule.width(ui)) / (narrowest + LINK)) as usize).max(2);
    let for_folders = folders.len().min((room / 2).max(room.saturating_sub(groups.len())));
    let groups = shortened(
        groups,
        room - for_folders,
        if cause.through.is_empty() { "group" } else { "step" },
    );
    let folders = shortened(folders, for_folders, "folder");
    let steps = (groups.len() + folders.len()) as f32;
    let widest = (rect.width() - rule.width(ui)) / steps.max(1.0) - LINK;
    let width = |node: &Node| node.width(ui).min(widest);
    let span = |nodes: &[Node]| nodes.iter().map(|node| width(node) + LINK).sum::<f32>();
    // Rules line up in the middle, unless the steps on one side need more than half.
    let start = (rect.center().x - rule.width(ui) / 2.0)
        .min(rect.right() - span(&folders) - rule.width(ui))
        .max(rect.left() + span(&groups));
    let gate = Rect::from_x_y_ranges(start..=start + rule.width(ui), rect.y_range());

    let route = |end: Pos2, bend: f32, to: Pos2| vec![end, pos2(bend, end.y), pos2(bend, to.y), to];
    let faint = Stroke::new(1.5, tokens.border.lerp_to_gamma(tokens.muted, 0.4));
    let is_open = cause.effect == Effect::Allows && !is_overruled;
    let line = if is_open { Stroke::new(1.5, tokens.accent) } else { faint };
    ui.painter().add(Shape::line(route(ends[0], ends[0].x + LINK, gate.left_center()), line));
    let onward = route(ends[1], ends[1].x - LINK, gate.right_center());
    if is_open {
        ui.painter().add(Shape::line(onward, line));
    } else {
        ui.painter().extend(Shape::dashed_line(&onward, faint, 3.0, 3.0));
    }
    rule.paint(ui, gate, "rule");
    for (side, nodes, from, to) in [
        (0, &groups, rect.left(), gate.left()),
        (1, &folders, gate.right() + LINK, rect.right() + LINK),
    ] {
        let spare = (to - from - span(nodes)) / (nodes.len() + 1) as f32;
        let mut left = from + spare;
        for (at, node) in nodes.iter().enumerate() {
            node.paint(
                ui,
                Rect::from_x_y_ranges(left..=left + width(node), rect.y_range()),
                (side, at),
            );
            left += width(node) + LINK + spare;
        }
    }
}

/// At most `most` nodes, one of which stands for the middle.
fn shortened(mut nodes: Vec<Node>, most: usize, noun: &str) -> Vec<Node> {
    const MOST_NAMED: usize = 20;
    if nodes.len() > most && most > 0 {
        let middle = (most - 1) / 2..nodes.len() - most / 2;
        let names: Vec<_> = nodes[middle.clone()].iter().map(|node| node.label.as_str()).collect();
        let note = crate::support::text::some_of(&names, MOST_NAMED);
        let stand_in = Node::step(Icon::Ellipsis, &count(middle.len(), noun), note);
        nodes.splice(middle, [stand_in]);
    }
    nodes
}

/// The cause in words, with its place in the files and its fix.
fn account(ui: &mut Ui, cause: &Cause, id: &str, is_overruled: bool) {
    ui.horizontal_wrapped(|ui| {
        let about_it = cause
            .text
            .strip_prefix(id)
            .filter(|rest| rest.starts_with(' ') && cause.on.as_deref() == Some(id));
        let text = about_it.map_or_else(|| cause.text.clone(), |rest| format!("This item{rest}"));
        let text = plain_line(&text);
        if is_overruled {
            ui.label(muted(&text).size(SMALL + 0.5));
        } else {
            ui.label(egui::RichText::new(text).size(SMALL + 0.5));
        }
        ui.label(widgets::origin_text(&cause.origin));
    });
    for step in cause.through.iter().filter(|_| !is_overruled) {
        ui.horizontal_wrapped(|ui| {
            ui.label(widgets::icon(Icon::CornerDownRight).size(SMALL).weak());
            ui.label(egui::RichText::new(plain_line(&step.label)).monospace().size(SMALL - 0.5));
            ui.label(widgets::origin_text(&step.origin));
        });
    }
    if let Some(remedy) = &cause.remedy {
        ui.horizontal_top(|ui| {
            let good = tokens(ui).good;
            ui.label(widgets::icon(Icon::Wrench).size(SMALL + 1.0).color(good));
            ui.add(Label::new(muted(remedy).size(SMALL + 0.5).color(good)).wrap());
        });
    }
}

impl Node {
    fn step(icon: Icon, label: &str, note: String) -> Self {
        Self {
            icon,
            label: plain_line(&label[..label.floor_char_boundary(200)]).into(),
            note,
            colour: None,
        }
    }

    fn width(&self, ui: &Ui) -> f32 {
        let text = ui.painter().layout_no_wrap(
            self.label.clone(),
            theme::semibold(SMALL),
            Color32::PLACEHOLDER,
        );
        text.size().x + 36.0
    }

    fn paint(&self, ui: &Ui, rect: Rect, id: impl egui::AsIdSalt) {
        let (tokens, painter) = (tokens(ui), ui.painter());
        let (fill, edge, ink) = match self.colour {
            Some(colour) => (tokens.surface.lerp_to_gamma(colour, 0.12), colour, colour),
            None => (tokens.raised, tokens.border, tokens.text),
        };
        painter.rect(rect, theme::RADIUS, fill, Stroke::new(1.0, edge), StrokeKind::Inside);
        let (inside, glyph) = (rect.shrink2(vec2(7.0, 0.0)), self.icon.unicode().to_string());
        paint_line(
            painter,
            inside,
            &glyph,
            theme::icon_font(13.0),
            self.colour.unwrap_or(tokens.muted),
        );
        paint_line(
            painter,
            inside.with_min_x(inside.left() + 19.0),
            &self.label,
            theme::semibold(SMALL),
            ink,
        );
        let response = ui.interact(rect, ui.make_persistent_id(id), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &self.label));
        response.on_hover_text(format!("{}\n{}", self.label, plain_line(&self.note)));
    }
}
