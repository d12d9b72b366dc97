//! The list of steps: beside the page, or over it as a list to jump by.

use egui::{Align, Align2, Id, Label, Layout, Modal, Rect, ScrollArea, Ui};

use super::course::OpenedCourse;
use super::keys::Move;
use super::place::Page;
use crate::lab::lesson::{Audience, Course};
use crate::ui::context::Inspector;
use crate::ui::theme::{self, BODY, SMALL, tokens};
use crate::ui::widgets::{self, ChooserState, Icon, caption, strong};

const ROW: f32 = 24.0;

#[derive(Default)]
pub struct Outline {
    /// The page that the list was last scrolled to.
    in_sight: Option<Page>,
    jump: Option<ChooserState>,
}

impl Outline {
    pub fn panel(
        &mut self,
        ui: &mut Ui,
        cx: &Inspector,
        rect: Rect,
        opened: &mut OpenedCourse,
        current: Page,
    ) -> Option<Move> {
        widgets::surface(ui, rect);
        let mut wish = None;
        let body = widgets::header(ui, rect, "course", |ui| {
            ui.add_space(6.0);
            ui.label(strong("Course"));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let opens = widgets::icon_button(ui, Icon::FolderOpen, "Open a course").clicked();
                wish = opens.then_some(Move::OpenCourse);
                ui.add_enabled_ui(opened.fits(cx), |ui| {
                    widgets::menu(ui, "Handouts", "Handouts", |ui| {
                        for (label, audience) in [
                            ("For the room…", Audience::Room),
                            ("For the trainer…", Audience::Trainer),
                        ] {
                            if ui.button(label).clicked() {
                                opened.ask_where_to_print(audience);
                            }
                        }
                    });
                });
            });
        });
        widgets::region(ui, body, "Course", |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let area = ScrollArea::vertical().id_salt("outline").auto_shrink(false);
            area.show(ui, |ui| self.list(ui, &opened.course, current)).inner.or(wish)
        })
    }

    fn list(&mut self, ui: &mut Ui, course: &Course, current: Page) -> Option<Move> {
        let (mut wish, mut last_lesson) = (None, None);
        for page in Page::all(course) {
            let lesson = page.slide(course).map(|(lesson, _)| lesson);
            if std::mem::replace(&mut last_lesson, lesson) != lesson {
                ui.add_space(9.0);
                if let Some(lesson) = lesson.map(|at| &course.lessons[at]) {
                    let heading = caption(format!("{} · {} min", lesson.title, lesson.minutes));
                    ui.add(Label::new(heading).wrap());
                    ui.add_space(3.0);
                }
            }
            let title = page.title(course);
            let ink = tokens(ui).text;
            let text = crate::support::text::plain_line(title).into_owned();
            let text =
                ui.painter().layout(text, theme::regular(BODY), ink, ui.available_width() - 38.0);
            let height = ROW.max(text.size().y + 7.0);
            let (response, rect) = widgets::list_row(ui, height, page == current, title);
            if let Page::Step(at) = page {
                let (corner, font) =
                    (rect.left_top() + egui::vec2(14.0, ROW / 2.0), theme::regular(SMALL));
                ui.painter().text(corner, Align2::RIGHT_CENTER, at + 1, font, tokens(ui).muted);
            }
            ui.painter().galley(
                rect.left_center() + egui::vec2(22.0, -text.size().y / 2.0),
                text,
                ink,
            );
            if page == current && self.in_sight.replace(page) != Some(page) {
                response.scroll_to_me(None);
            }
            wish = wish.or(response.clicked().then_some(Move::Page(page)));
        }
        wish
    }

    pub fn open_jump_list(&mut self, current: Page, course: &Course) {
        let cursor = Page::all(course).iter().position(|&page| page == current).unwrap_or(0);
        self.jump = Some(ChooserState { filter: String::new(), cursor });
    }

    pub fn jump_list(&mut self, ui: &Ui, course: &Course) -> Option<Move> {
        let choice = self.jump.as_mut()?;
        let describe = |page: &Page| match (page, page.slide(course)) {
            (Page::Step(at), Some((lesson, slide))) => {
                (format!("{}. {}", at + 1, slide.title), course.lessons[lesson].title.clone())
            }
            _ => (page.title(course).to_owned(), String::new()),
        };
        let (wanted, mut pages) = (choice.filter.trim().to_lowercase(), Page::all(course));
        pages.retain(|page| {
            let (title, lesson) = describe(page);
            format!("{title} {lesson}").to_lowercase().contains(&wanted)
        });
        let modal = Modal::new(Id::unique("jump")).show(ui.ctx(), |ui| {
            ui.set_width(520.0);
            widgets::chooser(ui, "Jump to a step, by number or words", choice, &pages, describe)
                .copied()
        });
        if modal.should_close() || modal.inner.is_some() {
            self.jump = None;
        }
        modal.inner.map(Move::Page)
    }
}
