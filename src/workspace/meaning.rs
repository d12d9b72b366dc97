//! Requests that make search by meaning possible: a model, and the items' vectors.

use std::path::PathBuf;

use super::{Error, Request};
use crate::embedding::{self, DEFAULT_MODEL, Encoder, EncoderChoice, ModelFolder};
use crate::support::Progress;
use crate::support::text::{count, thousands};
use crate::view::{Sight, Snapshot};

/// The only request that fetches a model.
#[derive(Clone, Default, PartialEq)]
pub struct DownloadModel {
    /// `None` is where the model is looked for by default.
    pub folder: Option<PathBuf>,
    pub hub: Option<String>,
}

#[derive(Clone, PartialEq)]
pub struct OpenEncoder {
    pub choice: EncoderChoice,
    pub snapshot: Snapshot,
    /// What will be searched. A dump is judged by the records of these items alone.
    pub sight: Sight,
    /// Where to keep the vectors.
    pub index_dir: Option<PathBuf>,
}

#[derive(Clone)]
pub struct OpenedEncoder {
    pub encoder: Encoder,
    /// Says so if only some of the vectors are the dump's.
    pub note: Option<String>,
}

/// Embeds every item ahead of need, and first those that `first` sees.
#[derive(Clone, PartialEq)]
pub struct EmbedAll {
    pub snapshot: Snapshot,
    pub first: Sight,
    pub encoder: Encoder,
}

impl Request for DownloadModel {
    type Output = ModelFolder;

    fn run(&self, progress: &Progress) -> Result<ModelFolder, Error> {
        embedding::check_runtime()?;
        let folder = self.folder.clone().map_or_else(embedding::default_folder, Ok)?;
        let hub = self.hub.clone().unwrap_or_else(embedding::default_hub);
        Ok(DEFAULT_MODEL.download(&hub, &folder, progress)?)
    }
}

impl Request for OpenEncoder {
    type Output = OpenedEncoder;

    fn run(&self, progress: &Progress) -> Result<OpenedEncoder, Error> {
        let encoder = self.choice.open(self.snapshot.kb(), self.index_dir.as_deref(), progress)?;
        let lacking = self.sight.check_dump(&encoder, progress)?;
        let all = count(self.sight.mask().len(), "item");
        let notes = [
            (lacking.without_vectors, "no vector", "which the endpoint embeds"),
            (lacking.in_part, "a record with no vector", "so that part is not searched by meaning"),
        ];
        let notes = notes.iter().filter(|it| it.0 > 0).map(|(items, what, so)| {
            format!("the dump has {what} for {} of {all}, {so}", thousands(*items))
        });
        let note = notes.reduce(|first, second| format!("{first}; {second}"));
        Ok(OpenedEncoder { encoder, note })
    }
}

impl Request for EmbedAll {
    type Output = ();

    fn run(&self, progress: &Progress) -> Result<(), Error> {
        self.first.prepare_vectors(&self.encoder, progress)?;
        Ok(self.snapshot.unmasked().prepare_vectors(&self.encoder, progress)?)
    }
}
