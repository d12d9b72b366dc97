//! One visible item: its text, with the query or a cited passage marked, and its visible links.

use std::ops::Range;

use egui::text::CCursor;
use egui::{Align, FontId, Label, Layout, ScrollArea, Ui};

use super::marked;
use crate::model::{Name, time};
use crate::support::text::{plain_text, thousands};
use crate::ui::command::{Command, OpenItem};
use crate::ui::context::{ViewKey, Viewing};
use crate::ui::job::Job;
use crate::ui::theme::{self, BODY, CONTROL, HEADING, SMALL, tokens};
use crate::ui::widgets::{self, Icon};
use crate::view::facts::Link;
use crate::view::search::Query;
use crate::view::{Passage, Subset};

/// A long text is laid out about this many bytes at a time.
const PAGE: usize = 20_000;
/// Longer lines are hard to read.
const WIDEST: f32 = 720.0;
const MOST_LINKS: usize = 200;

#[derive(Default)]
pub struct Reader {
    marks: Job<(ViewKey, OpenItem, String), Vec<Range<usize>>>,
    links: Job<(ViewKey, Name, bool), Vec<Link>>,
    /// What is open, and on which page.
    place: Option<(OpenItem, usize)>,
}

impl Reader {
    pub fn close(&mut self) {
        self.place = None;
    }

    pub fn show(&mut self, ui: &mut Ui, cx: &mut Viewing, reading: &OpenItem, typed: &str) {
        let sight = cx.faulty.map_or(cx.view, |faulty| &faulty.view.readable);
        let Some(passage) = sight.passage(&reading.id) else { return };
        heading(ui, cx, &passage);
        if cx.faulty.is_some_and(|faulty| faulty.veils(passage.item)) {
            ui.label("The faulty system shows this item's text, which the viewer may not read.");
            if widgets::button(ui, Icon::Eye, "Reveal")
                .on_hover_text("This is logged in Audit.")
                .clicked()
            {
                cx.commands.push(Command::Reveal(passage.item));
            }
            return;
        }
        let (view, wanted, query) = (sight.clone(), reading.clone(), typed.to_owned());
        let key = (cx.key.clone(), reading.clone(), typed.to_owned());
        let status = self.marks.run(ui.ctx(), key, move |_| {
            Ok(marks(
                view.passage(&wanted.id).map_or("", |passage| passage.text),
                wanted.passage,
                &query,
            ))
        });
        let Some(marks) = widgets::ready(ui, status) else { return };

        let pages = pages(passage.text);
        let is_new = self.place.as_ref().is_none_or(|(open, _)| open != reading);
        let focus = marks.first().map(|mark| mark.start).filter(|_| is_new);
        let mut page = match &self.place {
            Some((_, page)) if !is_new => (*page).min(pages.len() - 1),
            _ => pages.partition_point(|page| page.start <= focus.unwrap_or(0)) - 1,
        };
        turn_pages(ui, &mut page, pages.len());
        self.place = Some((reading.clone(), page));

        // A link has a title, which may be blanked.
        let blanked = cx.faulty.filter(|it| it.blanks_titles).map(|it| it.view.allowed.subset());
        let key = (cx.key.clone(), reading.id.clone(), blanked.is_some());
        let (view, item) = (blanked.unwrap_or_else(|| Subset::clone(cx.view)), passage.item);
        let links = self.links.run(ui.ctx(), key, move |_| Ok(view.links(item)));
        ScrollArea::vertical().id_salt((&reading.id, page)).auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width().min(WIDEST));
            details(ui, &passage);
            body(ui, passage.text, pages[page].clone(), marks, focus);
            if let Some(id) = widgets::ready(ui, links).and_then(|links| link_list(ui, links)) {
                cx.commands.push(Command::read(id));
            }
        });
    }
}

/// The cited passage if there is one, or else whatever matches the query.
fn marks(text: &str, cited: Option<Range<usize>>, typed: &str) -> Vec<Range<usize>> {
    match cited {
        // The text may have been edited since it was cited.
        Some(range) => text.get(range.clone()).map(|_| range).into_iter().collect(),
        None => Query::as_you_type(typed).map(|query| query.highlights(text)).unwrap_or_default(),
    }
}

/// At least one. Each ends after a space or a line break, if there is one near.
fn pages(text: &str) -> Vec<Range<usize>> {
    let (mut pages, mut start) = (Vec::new(), 0);
    while text.len() - start > PAGE {
        let latest = text.floor_char_boundary(start + PAGE);
        let near = text.floor_char_boundary(latest - 200);
        let end = text[near..latest].rfind([' ', '\n']).map_or(latest, |at| near + at + 1);
        pages.push(start..end);
        start = end;
    }
    pages.push(start..text.len());
    pages
}

fn heading(ui: &mut Ui, cx: &mut Viewing, passage: &Passage) {
    ui.horizontal(|ui| {
        if widgets::icon_button(ui, Icon::ArrowLeft, "Back to the results").clicked() {
            cx.commands.push(Command::Read(None));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if widgets::icon_button(ui, Icon::Users, "List its readers in the inspector").clicked()
            {
                cx.commands.push(Command::SelectItem(passage.item));
            }
            if cx.user.is_some() && widgets::icon_button(ui, Icon::Route, "Show why").clicked() {
                cx.commands.push(Command::Why(passage.item));
            }
            if cx.faulty.is_some_and(|faulty| faulty.is_leaked(passage.item)) {
                widgets::pill(ui, Some(Icon::ShieldAlert), "Leaked", tokens(ui).danger);
            }
            let title = cx.faulty.map_or(passage.title, |it| it.title(passage.item, passage.title));
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(
                    Label::new(widgets::strong(title).font(theme::semibold(HEADING))).truncate(),
                );
            });
        });
    });
}

fn turn_pages(ui: &mut Ui, page: &mut usize, pages: usize) {
    if pages > 1 {
        ui.horizontal(|ui| {
            let back = widgets::icon_button(ui, Icon::ChevronLeft, "Previous page").clicked();
            ui.label(widgets::muted(format!(
                "Page {} of {}",
                thousands(*page + 1),
                thousands(pages)
            )));
            let on = widgets::icon_button(ui, Icon::ChevronRight, "Next page").clicked();
            *page = (*page + usize::from(on)).saturating_sub(back.into()).min(pages - 1);
        });
    }
}

fn details(ui: &mut Ui, passage: &Passage) {
    let facts = [
        passage.source.map(ToString::to_string),
        passage.owner.map(|owner| format!("owner {owner}")),
        passage.version.map(|version| format!("version {version}")),
        passage.updated.map(|updated| format!("updated {}", time::date_of(updated))),
    ];
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 20.0;
        ui.horizontal_wrapped(|ui| {
            ui.label(widgets::id_text(passage.id));
            let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
            // In a row that wraps, an empty label would move the next widget back to the start.
            if !facts.is_empty() {
                ui.label(widgets::muted(facts).font(theme::regular(SMALL)));
            }
            for tag in passage.tags {
                widgets::pill(ui, None, tag, tokens(ui).muted);
            }
            if let Some(url) = passage.url {
                widgets::external_link(ui, "Open the original", url);
            }
        });
    });
}

/// Scrolls to the byte at `focus`, if it is given.
fn body(ui: &mut Ui, text: &str, page: Range<usize>, marks: &[Range<usize>], focus: Option<usize>) {
    if text.trim().is_empty() {
        ui.label(widgets::muted("This item has no text."));
        return;
    }
    let mut job =
        marked::layout(ui, text, page.clone(), marks, theme::regular(BODY), tokens(ui).text);
    job.wrap.max_width = ui.available_width();
    job.sections.iter_mut().for_each(|section| section.format.line_height = Some(BODY * 1.5));
    let galley = ui.painter().layout_job(job);
    let corner = ui.add(Label::new(galley.clone()).selectable(true)).rect.min;
    if let Some(before) = focus.and_then(|focus| text.get(page.start..focus)) {
        let place = galley.pos_from_cursor(CCursor::new(plain_text(before).chars().count()));
        let place = place.translate(corner.to_vec2());
        if !ui.clip_rect().contains_rect(place.with_max_y(place.max.y + 2.0 * CONTROL)) {
            ui.scroll_to_rect(place, Some(Align::Center));
        }
    }
}

/// Returns the id of the link that was clicked.
fn link_list<'a>(ui: &mut Ui, links: &'a [Link]) -> Option<&'a Name> {
    let mut clicked = None;
    ui.spacing_mut().item_spacing.y = 0.0;
    for links in links.chunk_by(|a, b| a.incoming == b.incoming) {
        let caption = if links[0].incoming { "Linked from" } else { "Links to" };
        ui.add_space(10.0);
        ui.label(widgets::caption(caption));
        for link in links.iter().take(MOST_LINKS) {
            let (row, mut rect) =
                widgets::list_row(ui, CONTROL, false, &format!("{caption} {}", link.title));
            let (painter, tokens) = (ui.painter(), tokens(ui));
            rect.min.x += 8.0
                + widgets::paint_line(
                    painter,
                    rect,
                    &link.title,
                    theme::regular(BODY),
                    tokens.accent,
                );
            let detail = match link.relation.as_str() {
                "links" => link.id.to_string(),
                relation => format!("{} · {relation}", link.id),
            };
            widgets::paint_line(painter, rect, &detail, FontId::monospace(11.0), tokens.muted);
            if row.clicked() {
                clicked = Some(&link.id);
            }
        }
        if links.len() > MOST_LINKS {
            ui.label(widgets::muted(format!("and {} more", thousands(links.len() - MOST_LINKS))));
        }
    }
    clicked
}
