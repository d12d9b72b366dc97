//! The switch between words and meaning, the dialog that gets it a model, and the embedding that
//! goes on behind.

use std::path::PathBuf;

use egui::{Context, Id, Label, Modal, Ui};

use super::command::Command;
use super::job::{Asking, Status};
use super::theme::tokens;
use super::widgets::{self, Icon, PathField, Pick, caption, muted, strong};
use crate::embedding::{
    DEFAULT_MODEL, EMBED_KEY_VARIABLE, EmbedError, Encoder, EncoderChoice, HAS_RUNTIME,
};
use crate::support::text::plain_line;
use crate::view::search::{Retrieval, SearchError, SearchMode};
use crate::view::{Sight, Snapshot};
use crate::workspace::Error;
use crate::workspace::meaning::{DownloadModel, EmbedAll, OpenEncoder, OpenedEncoder};

const WIDTH: f32 = 520.0;
/// The room that [`switch`] takes.
pub const SWITCH_WIDTH: f32 = 232.0;

/// Search stays by words until a model is ready, and the dialog is in front until then.
#[derive(Default)]
pub struct ModeSwitch {
    pub is_dialog_open: bool,
    wanted: SearchMode,
    form: Form,
    encoder: Option<Encoder>,
    /// The form's model is to be opened on the next frame.
    is_due: bool,
    opening: Asking<OpenEncoder>,
    download: Asking<DownloadModel>,
    embedding: Asking<EmbedAll>,
}

#[derive(Default)]
struct Form {
    is_remote: bool,
    folder: PathField,
    address: String,
    model: String,
    dump: PathField,
}

/// Words, Meaning or Hybrid, and the way to the dialog.
pub fn switch(ui: &mut Ui, retrieval: &Retrieval, commands: &mut Vec<Command>) {
    let mut mode = retrieval.mode();
    let choices = [
        (SearchMode::Words, "Words"),
        (SearchMode::Meaning, "Meaning"),
        (SearchMode::Hybrid, "Hybrid"),
    ];
    if widgets::segmented(ui, &mut mode, &choices) {
        commands.push(Command::SetMode(mode));
    }
    if widgets::icon_button(ui, Icon::Cpu, "Choose the embedding model").clicked() {
        commands.push(Command::ChooseModel);
    }
}

impl ModeSwitch {
    pub fn new(mode: SearchMode, choice: &EncoderChoice) -> Self {
        let mut switch = Self { form: Form::of(choice), ..Self::default() };
        switch.set(mode);
        switch
    }

    /// For another knowledge base. Nothing of it goes to an endpoint until the user asks again.
    pub fn start_afresh(&mut self) {
        self.embedding = Asking::default();
        if self.encoder.as_ref().is_some_and(Encoder::is_remote) {
            (self.encoder, self.wanted) = (None, SearchMode::Words);
        }
    }

    pub fn set(&mut self, mode: SearchMode) {
        self.wanted = mode;
        if mode != SearchMode::Words && self.encoder.is_none() {
            (self.is_due, self.is_dialog_open) = (true, true);
        }
    }

    /// Call every frame. Gives the way of searching that is in effect.
    pub fn update(
        &mut self,
        ctx: &Context,
        snapshot: &Snapshot,
        view: Option<&Sight>,
        index_dir: Option<&PathBuf>,
        commands: &mut Vec<Command>,
    ) -> Retrieval {
        if self.download.status().ready().is_some() {
            (self.download, self.is_due) = (Asking::default(), true);
        }
        if std::mem::take(&mut self.is_due) {
            let (choice, index_dir) = (self.form.choice(), index_dir.cloned());
            let (snapshot, sight) = (snapshot.clone(), snapshot.unmasked().into());
            self.opening.submit(ctx, OpenEncoder { choice, snapshot, sight, index_dir });
        }
        if let Some(OpenedEncoder { encoder, note }) = self.opening.status().ready().cloned() {
            commands.extend(note.map(|note| Command::Notify(format!("Note: {note}."))));
            (self.encoder, self.opening) = (Some(encoder), Asking::default());
            self.is_dialog_open = false;
            if self.wanted == SearchMode::Words {
                self.wanted = SearchMode::Hybrid;
            }
        }
        let retrieval = self.encoder.clone().map_or(Retrieval::Words, |it| self.wanted.with(it));
        match retrieval.encoder().cloned().zip(view.cloned()) {
            Some((encoder, first)) => {
                self.embedding.ask(ctx, EmbedAll { snapshot: snapshot.clone(), first, encoder });
            }
            None => self.embedding = Asking::default(),
        }
        retrieval
    }

    /// For the top bar: it counts hidden items too, so it is not on the viewer's side.
    pub fn show_progress(&mut self, ui: &mut Ui) {
        let Status::Working(progress) = self.embedding.status() else { return };
        let Some(done) = progress.fraction() else { return };
        let label = format!("Embedding {:.0}%", done * 100.0);
        let button = widgets::button(ui, Icon::Cpu, &label);
        self.is_dialog_open |=
            button.on_hover_text(progress.stage() + &progress.time_left()).clicked();
        ui.ctx().request_repaint_after_secs(0.5);
    }

    pub fn show_dialog(&mut self, ctx: &Context) {
        if !self.is_dialog_open {
            return;
        }
        let modal = Modal::new(Id::unique("embedding model")).show(ctx, |ui| {
            ui.set_width(WIDTH);
            ui.label(strong("Search by meaning"));
            note(
                ui,
                "A model turns each passage into a vector. Everything else works without one.",
            );
            let places = [(false, "On this computer"), (true, "At an endpoint")];
            if widgets::segmented(ui, &mut self.form.is_remote, &places) {
                self.opening = Asking::default();
            }
            ui.add_space(4.0);
            if self.form.is_remote {
                self.form.endpoint(ui);
            } else {
                self.form.local(ui);
            }
            ui.add_space(4.0);
            self.status(ui);
            ui.horizontal(|ui| self.buttons(ui)).inner
        });
        if modal.inner || modal.should_close() {
            (self.opening, self.download) = Default::default();
            self.is_dialog_open = false;
            if self.encoder.is_none() {
                self.wanted = SearchMode::Words;
            }
        }
    }

    fn status(&mut self, ui: &mut Ui) {
        use super::job::Stopped::Failed;
        match self.opening.status() {
            Status::Stopped(Failed(Error::Search(SearchError::Embed(EmbedError::NoRuntime)))) => {}
            Status::Stopped(Failed(Error::Search(SearchError::Embed(EmbedError::NoModel)))) => {
                let advice = "There is no model here yet. Download it, or name a folder.";
                widgets::notice(ui, Icon::Info, tokens(ui).accent, advice);
            }
            status => drop(widgets::ready(ui, status)),
        }
        widgets::ready(ui, self.download.status());
        ui.horizontal_wrapped(|ui| {
            widgets::ready(ui, self.embedding.status());
            if self.embedding.pending().is_some()
                && widgets::button(ui, Icon::Square, "Stop embedding ahead").clicked()
            {
                self.embedding.cancel();
            }
        });
    }

    /// Returns true to close the dialog.
    fn buttons(&mut self, ui: &mut Ui) -> bool {
        let Form { is_remote, address, model, .. } = &self.form;
        let is_filled = !address.trim().is_empty() && !model.trim().is_empty();
        let is_idle = self.download.pending().is_none();
        let has_local = self.encoder.as_ref().is_some_and(|it| !it.is_remote());
        let may_download = !is_remote && (!has_local || self.opening.failure().is_some());
        ui.add_enabled_ui(is_idle && if *is_remote { is_filled } else { HAS_RUNTIME }, |ui| {
            self.is_due |= widgets::primary_button(ui, Icon::Check, "Use this model").clicked();
            let label = format!("Download it ({} MB)", DEFAULT_MODEL.megabytes());
            if may_download && widgets::button(ui, Icon::Download, &label).clicked() {
                self.opening = Asking::default();
                let request = DownloadModel { folder: self.form.folder.path(), hub: None };
                self.download.submit(ui.ctx(), request);
            }
        });
        if self.is_due {
            ui.ctx().request_repaint();
        }
        widgets::button(ui, Icon::X, if is_idle { "Close" } else { "Cancel" }).clicked()
    }
}

impl Form {
    fn of(choice: &EncoderChoice) -> Self {
        let text =
            |path: &Option<PathBuf>| path.iter().map(|it| it.display().to_string()).collect();
        let mut form = Self::default();
        match choice {
            EncoderChoice::Local(folder) => form.folder.text = text(folder),
            EncoderChoice::Endpoint { address, model, dump } => {
                (form.address, form.model) = (address.clone(), model.clone());
                (form.dump.text, form.is_remote) = (text(dump), true);
            }
        }
        form
    }

    fn choice(&self) -> EncoderChoice {
        if !self.is_remote {
            return EncoderChoice::Local(self.folder.path());
        }
        let (address, model) = (self.address.clone(), self.model.clone());
        EncoderChoice::Endpoint { address, model, dump: self.dump.path() }
    }

    fn local(&mut self, ui: &mut Ui) {
        if !HAS_RUNTIME {
            let advice = "This build cannot run a model itself. Build it with --features full, or name an endpoint.";
            return widgets::notice(ui, Icon::Info, tokens(ui).accent, advice);
        }
        let (name, licence) = (DEFAULT_MODEL.name, DEFAULT_MODEL.licence);
        note(
            ui,
            &format!(
                "The default is {name} ({licence}), from Hugging Face. It is for English. No text leaves this computer."
            ),
        );
        ui.label(caption("Or a model of your own"));
        ui.horizontal(|ui| self.folder.show(ui, "Model folder (optional)", WIDTH, &[Pick::Folder]));
    }

    fn endpoint(&mut self, ui: &mut Ui) {
        let fields = [
            (&mut self.address, "Embeddings address, such as http://127.0.0.1:11434/v1"),
            (&mut self.model, "Embedding model's name"),
        ];
        for (text, hint) in fields {
            ui.add(widgets::field(text, hint).desired_width(WIDTH)).accessible_name(hint);
        }
        let name = "Dump of your index, with its vectors (optional)";
        ui.horizontal(|ui| self.dump.show(ui, name, WIDTH, &[Pick::File, Pick::Folder]));
        note(
            ui,
            &format!(
                "Each query is sent there, and the text of items, hidden or not. A dump saves most of that, but Ask and reviews still send sentences. The key is read from {EMBED_KEY_VARIABLE}."
            ),
        );
    }
}

fn note(ui: &mut Ui, text: &str) {
    ui.add(Label::new(muted(plain_line(text))).wrap());
}
