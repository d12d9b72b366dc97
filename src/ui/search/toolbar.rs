//! The row between the box and the results: the count, suggestions and facets.

use egui::{Align, Button, Layout, RichText, Ui, vec2};

use crate::model::Name;
use crate::support::text::{count, plain_line, thousands};
use crate::ui::theme::{self, SMALL, tokens};
use crate::ui::widgets::{self, Icon};
use crate::view::search::{Facet, FacetCount, Filter};
use crate::workspace::search::Found;

const HEIGHT: f32 = 22.0;

pub enum Pick {
    Suggestion(Name),
    Filters(Vec<Filter>),
    Reveal,
}

/// Whatever `found` has and `safe` lacks has leaked.
pub struct Summary<'a> {
    pub found: &'a Found,
    pub safe: &'a Found,
    /// Leaked suggestions and tags may be shown.
    pub shows_words: bool,
    pub is_browsing: bool,
}

impl Summary<'_> {
    pub fn show(&self, ui: &mut Ui, filters: &[Filter]) -> Option<Pick> {
        let mut pick = None;
        let size = vec2(ui.available_width(), HEIGHT);
        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().interact_size.y = HEIGHT;
            ui.spacing_mut().button_padding = vec2(8.0, 2.0);
            ui.spacing_mut().item_spacing.x = 4.0;
            let facets = &if self.shows_words { self.found } else { self.safe }.results.facets;
            for (facet, name, values) in
                [(Facet::Source, "Source", &facets.source), (Facet::Tag, "Tags", &facets.tags)]
            {
                pick =
                    facet_menu(ui, facet, name, values, filters).map(Pick::Filters).or(pick.take());
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                pick = self.chips(ui, filters).or(pick.take());
            });
        });
        pick
    }

    fn chips(&self, ui: &mut Ui, filters: &[Filter]) -> Option<Pick> {
        let (tokens, mut pick) = (tokens(ui), None);
        let (total, due) = (self.found.results.total, self.safe.results.total);
        let counted = count(total, if self.is_browsing { "item" } else { "result" });
        if total == due {
            ui.label(widgets::caption(counted));
        } else {
            ui.label(
                widgets::caption(format!("{counted}, should be {}", thousands(due)))
                    .color(tokens.danger),
            );
        }
        ui.add_space(4.0);
        for filter in filters {
            let text = format!("{}  ×", filter.value);
            if chip(ui, &text, &format!("Clear the filter {}", filter.value), tokens.accent) {
                pick = Some(Pick::Filters(toggled(filters, filter)));
            }
        }
        let (known, leaked): (Vec<_>, Vec<_>) =
            self.found.suggestions.iter().partition(|word| self.safe.suggestions.contains(word));
        let has_more = !leaked.is_empty() || self.found.results.facets != self.safe.results.facets;
        if has_more
            && !self.shows_words
            && chip(ui, "Reveal words", "Reveal leaked suggestions and tags", tokens.danger)
        {
            pick = Some(Pick::Reveal);
        }
        let leaked =
            leaked.into_iter().filter(|_| self.shows_words).map(|word| (word, tokens.danger));
        for (word, ink) in leaked.chain(known.into_iter().map(|word| (word, tokens.text))) {
            if chip(ui, word, &format!("Complete as {word}"), ink) {
                pick = Some(Pick::Suggestion(word.clone()));
            }
        }
        pick
    }
}

/// Gives the new filters, if a value was clicked.
fn facet_menu(
    ui: &mut Ui,
    facet: Facet,
    name: &str,
    values: &[FacetCount],
    filters: &[Filter],
) -> Option<Vec<Filter>> {
    let mut chosen = None;
    if values.is_empty() && filters.iter().all(|filter| filter.facet != facet) {
        return None;
    }
    widgets::menu(ui, name, name, |ui| {
        ui.set_width(200.0);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for FacetCount { value, count } in values {
                let filter = Filter { facet, value: value.clone() };
                let button =
                    Button::selectable(filters.contains(&filter), plain_line(value).into_owned());
                let button = button.right_text(widgets::muted(thousands(*count))).truncate();
                if ui
                    .add(button)
                    .accessible_name(format!("{} ({count})", plain_line(value)))
                    .clicked()
                {
                    chosen = Some(toggled(filters, &filter));
                }
            }
        });
        if filters.iter().any(|filter| filter.facet == facet)
            && widgets::button(ui, Icon::X, "Clear").clicked()
        {
            chosen = Some(filters.iter().filter(|filter| filter.facet != facet).cloned().collect());
        }
    });
    chosen
}

fn toggled(filters: &[Filter], filter: &Filter) -> Vec<Filter> {
    let others = filters.iter().filter(|other| *other != filter);
    others.chain((!filters.contains(filter)).then_some(filter)).cloned().collect()
}

/// Left out if it does not fit. Returns true if it was clicked.
fn chip(ui: &mut Ui, text: &str, name: &str, ink: egui::Color32) -> bool {
    let text = plain_line(text).into_owned();
    let font = theme::regular(SMALL);
    let width = ui.painter().layout_no_wrap(text.clone(), font.clone(), tokens(ui).text).size().x;
    if width + 2.0 * ui.spacing().button_padding.x + 2.0 > ui.available_width() {
        return false;
    }
    let button = Button::new(RichText::new(text).font(font).color(ink)).corner_radius(HEIGHT / 2.0);
    ui.add(button).accessible_name(plain_line(name)).on_hover_text(plain_line(name)).clicked()
}
