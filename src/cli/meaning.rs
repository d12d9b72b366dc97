//! `model`, and the arguments that choose search by meaning.

use std::path::PathBuf;

use super::Exit;
use super::input::KbArgs;
use super::output::{self, note};
use crate::embedding::{Encoder, EncoderChoice};
use crate::view::search::{Retrieval, SearchMode};
use crate::view::{Sight, World};
use crate::workspace::meaning::{DownloadModel, OpenEncoder};

const HEADING: &str = "Search by meaning";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Get the model for search by meaning
    #[command(subcommand)]
    Model(ModelCommand),
}

#[derive(clap::Subcommand)]
pub enum ModelCommand {
    /// Download sentence-transformers/all-MiniLM-L6-v2 (92 MB). Nothing else fetches a model
    Download {
        /// Where to put it [default: SIGHTLINE_MODEL_DIR, else among your application data]
        #[arg(long, value_name = "DIR")]
        model_dir: Option<PathBuf>,
        /// A mirror to fetch it from [default: HF_ENDPOINT, else https://huggingface.co]
        #[arg(long, value_name = "URL")]
        hub: Option<String>,
        #[command(flatten)]
        common: super::setup::Common,
    },
}

#[derive(clap::Args)]
pub struct MeaningArgs {
    /// How to rank. All but words need a model: see `sightline model download`
    #[arg(long, value_enum, default_value_t, help_heading = HEADING)]
    pub mode: SearchMode,
    /// A folder that holds a BERT sentence model [default: the downloaded one]
    #[arg(long, value_name = "DIR", conflicts_with = "embed_endpoint", help_heading = HEADING)]
    model_dir: Option<PathBuf>,
    /// Get vectors from this OpenAI-compatible address, which is sent the items' text. The key, if
    /// it needs one, is read from SIGHTLINE_EMBED_KEY
    #[arg(long, value_name = "URL", requires = "embed_model", help_heading = HEADING)]
    embed_endpoint: Option<String>,
    /// The model to ask that endpoint for
    #[arg(long, value_name = "NAME", requires = "embed_endpoint", help_heading = HEADING)]
    embed_model: Option<String>,
    /// Take the items' vectors from this dump of your index, which that endpoint made
    #[arg(long, value_name = "DUMP", requires = "embed_endpoint", help_heading = HEADING)]
    vectors: Option<PathBuf>,
}

pub fn run(Command::Model(command): Command) -> anyhow::Result<Exit> {
    let ModelCommand::Download { model_dir, hub, common } = command;
    let flag = model_dir.as_ref().map_or("", |_| " and this --model-dir");
    common.output.show(&output::run(&DownloadModel { folder: model_dir, hub })?, |it, out| {
        let state = if it.downloaded_bytes == 0 { "is already in" } else { "is now in" };
        out.line(format_args!("{} ({}) {state} {}", it.model, it.licence, it.folder))?;
        out.line(format_args!("Use it with --mode hybrid{flag} on search, ask, probe and eval."))
    })?;
    Ok(Exit::Clean)
}

impl MeaningArgs {
    pub fn choice(&self) -> EncoderChoice {
        match self.embed_endpoint.clone().zip(self.embed_model.clone()) {
            Some((address, model)) => {
                EncoderChoice::Endpoint { address, model, dump: self.vectors.clone() }
            }
            None => EncoderChoice::Local(self.model_dir.clone()),
        }
    }

    /// For searching `sight`, or else everything. It loads no model for a search by words.
    pub fn retrieval(
        &self,
        source: &KbArgs,
        world: &World,
        sight: Option<Sight>,
    ) -> anyhow::Result<Retrieval> {
        if self.mode != SearchMode::Words {
            return Ok(self.mode.with(self.encoder(source, world, sight)?));
        }
        if self.choice() != EncoderChoice::default() {
            note("note: the embedding model is not used without --mode meaning or --mode hybrid");
        }
        Ok(Retrieval::Words)
    }

    pub fn encoder(
        &self,
        source: &KbArgs,
        world: &World,
        sight: Option<Sight>,
    ) -> anyhow::Result<Encoder> {
        let (snapshot, index_dir) = (world.snapshot.clone(), source.index.index_dir.clone());
        let sight = sight.unwrap_or_else(|| world.sight(None));
        let opened =
            output::run(&OpenEncoder { choice: self.choice(), snapshot, sight, index_dir })?;
        opened.note.iter().for_each(|said| note(format_args!("note: {said}")));
        Ok(opened.encoder)
    }
}
