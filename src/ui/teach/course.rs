//! The course in use: opened from a file, read again when that changes, checked and printed.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, Id, Modal, Ui};

use crate::lab::lesson::{Audience, Course};
use crate::ui::command::Command;
use crate::ui::context::Inspector;
use crate::ui::job::{Asking, Status};
use crate::ui::watch::Watch;
use crate::ui::widgets::{self, Icon, PathField, Pick, SaveDialog, muted, strong};
use crate::workspace::teach::{OpenCourse, Teach};

pub struct OpenedCourse {
    /// The last one that could be read.
    pub course: Arc<Course>,
    /// `None` while it is the built-in one.
    pub file: Option<PathBuf>,
    /// Why the file cannot be read as it is now.
    unreadable: Option<String>,
    watch: Option<Watch>,
    /// The dialog that asks for a file, while it is open.
    asking: Option<PathField>,
    opening: Asking<OpenCourse>,
    reloading: Asking<OpenCourse>,
    /// Runs every step, as `sightline lessons` does.
    checking: Asking<Teach>,
    audience: Audience,
    printing: SaveDialog<Teach>,
}

impl Default for OpenedCourse {
    fn default() -> Self {
        let (file, unreadable, watch, asking, opening, reloading, checking, audience, printing) =
            Default::default();
        let course = Arc::new(Course::built_in().clone());
        Self {
            course,
            file,
            unreadable,
            watch,
            asking,
            opening,
            reloading,
            checking,
            audience,
            printing,
        }
    }
}

impl OpenedCourse {
    /// A trainer's own course is always tried, so that its mistakes are named.
    pub fn fits(&self, cx: &Inspector) -> bool {
        self.file.is_some() || self.course.fits(cx.snapshot.kb())
    }

    pub fn mistake(&mut self) -> Option<String> {
        self.unreadable.clone().or(match self.checking.status() {
            Status::Stopped(cause) => Some(cause.to_string()),
            _ => None,
        })
    }

    pub fn ask_for_file(&mut self) {
        let mut field = PathField::default();
        field.wants_focus = true;
        (self.asking, self.opening) = (Some(field), Asking::default());
    }

    pub fn ask_where_to_print(&mut self, audience: Audience) {
        (self.audience, self.printing) = (audience, SaveDialog::default());
        self.printing.open(if audience == Audience::Room {
            "handout.html"
        } else {
            "trainer.html"
        });
    }

    /// A step was saved there. With no course to interrupt, that one is taken up.
    pub fn saved_to(&mut self, ctx: &Context, cx: &Inspector, file: PathBuf) {
        if !self.fits(cx) {
            self.opening.submit(ctx, OpenCourse(file));
        }
    }

    /// Call every frame. Returns true when another course has been opened.
    pub fn update(&mut self, ui: &Ui, cx: &mut Inspector) -> bool {
        let is_new = self.open(ui);
        self.reload(ui.ctx(), cx);
        let (course, course_file) = (self.course.clone(), self.file.clone());
        let teach =
            Teach { world: cx.world(), course, course_file, out: None, audience: Audience::Room };
        if self.file.is_some() {
            self.checking.ask(ui.ctx(), teach.clone());
        }
        let audience = self.audience;
        let title = match audience {
            Audience::Room => "Save the room's handout as HTML",
            Audience::Trainer => "Save the trainer's handout, with notes and answers, as HTML",
        };
        self.printing.show(ui, title, cx.commands, |out| Teach {
            out: Some(out),
            audience,
            ..teach
        });
        is_new
    }

    fn open(&mut self, ui: &Ui) -> bool {
        if let Some(field) = &mut self.asking {
            let modal = Modal::new(Id::unique("open a course")).show(ui.ctx(), |ui| {
                ui.set_width(520.0);
                ui.label(strong("Open a course"));
                ui.label(muted("It is read again whenever you save it."));
                let is_entered = ui
                    .horizontal(|ui| {
                        field.show(ui, "Course file, in YAML or JSON", 520.0, &[Pick::File])
                    })
                    .inner;
                let is_clicked = widgets::primary_button(ui, Icon::FolderOpen, "Load").clicked();
                if let Some(path) = field.path().filter(|_| is_entered || is_clicked) {
                    self.opening.submit(ui.ctx(), OpenCourse(path));
                }
                widgets::ready(ui, self.opening.status());
            });
            self.asking.take_if(|_| modal.should_close());
        }
        let opened = self.opening.status().ready().is_some().then(|| self.opening.take()).flatten();
        let Some((OpenCourse(file), Ok(course))) = opened else { return false };
        let watch = Watch::new(std::slice::from_ref(&file), ui.ctx()).ok();
        *self = Self { course: Arc::new(course), file: Some(file), watch, ..Self::default() };
        true
    }

    fn reload(&mut self, ctx: &Context, cx: &mut Inspector) {
        if let Some((watch, file)) = self.watch.as_ref().zip(self.file.as_ref())
            && watch.has_settled(ctx)
        {
            self.reloading.submit(ctx, OpenCourse(file.clone()));
        }
        match self.reloading.take() {
            Some((_, Ok(course))) => {
                (self.course, self.unreadable) = (Arc::new(course), None);
                cx.commands.push(Command::Notify("The course was read again".into()));
            }
            Some((_, Err(cause))) => self.unreadable = Some(cause.to_string()),
            None => {}
        }
    }
}
