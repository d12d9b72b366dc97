//! A BERT sentence model, run in this process by candle.

mod bert;
mod elementwise;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use serde_json::Value;
use tokenizers::Tokenizer;

use super::embedder::Embedder;
use super::error::EmbedError;
use crate::support::Progress;
use crate::support::hash::{self, Hasher};
use bert::{Bert, BertSizes};

/// The one kind of model that [`Bert`] runs.
const KIND: [(&str, &str); 3] =
    [("model_type", "bert"), ("hidden_act", "gelu"), ("position_embedding_type", "absolute")];
const FEWEST_TOKENS: usize = 16;

struct LocalModel {
    folder: PathBuf,
    identity: String,
    tokenizer: Tokenizer,
    model: Bert,
    most_tokens: usize,
    /// The first token stands for the text, and not the mean of them all.
    pools_first: bool,
}

pub fn load(folder: &Path) -> Result<Box<dyn Embedder>, EmbedError> {
    let bad = |name: &str, why: &dyn Display| EmbedError::BadModel {
        path: folder.join(name),
        why: why.to_string().lines().next().unwrap_or_default().into(),
    };
    let mut hasher = Hasher::default();
    let mut read = |name: &str| {
        let bytes = std::fs::read(folder.join(name)).map_err(|error| bad(name, &error))?;
        hasher.add(&bytes);
        Ok::<_, EmbedError>(bytes)
    };
    let config: Value =
        serde_json::from_slice(&read("config.json")?).map_err(|why| bad("config.json", &why))?;
    for (key, known) in KIND {
        if let Some(other) = config.get(key).filter(|&value| value != known) {
            return Err(bad(
                "config.json",
                &format_args!("its {key} is {other}, and not {known:?}"),
            ));
        }
    }
    let config: BertSizes =
        serde_json::from_value(config).map_err(|why| bad("config.json", &why))?;
    if config.max_position_embeddings < FEWEST_TOKENS {
        return Err(bad("config.json", &"it reads too few tokens for a passage"));
    }
    let mut tokenizer = Tokenizer::from_bytes(read("tokenizer.json")?)
        .map_err(|why| bad("tokenizer.json", &why))?;
    let whole = tokenizer.with_padding(None).with_truncation(None);
    whole.map_err(|why| bad("tokenizer.json", &why))?;
    let weights = read("model.safetensors")?;
    let model = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)
        .and_then(|weights| Bert::load(weights, &config))
        .map_err(|why| bad("model.safetensors", &why))?;
    let pooling = read("1_Pooling/config.json").ok();
    let pooling = pooling.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    let pools_first = pooling.is_some_and(|it| it["pooling_mode_cls_token"] == true);
    hasher.add([u8::from(elementwise::ARE_OWN)]);
    let identity = hash::of(hasher.finish());
    let (folder, most_tokens) = (folder.into(), config.max_position_embeddings);
    Ok(Box::new(LocalModel { folder, identity, tokenizer, model, most_tokens, pools_first }))
}

impl LocalModel {
    /// A text goes through alone and unpadded, so no other can change a bit of its vector.
    fn vector(&self, text: &str) -> tokenizers::Result<Vec<f32>> {
        let tokens = self.tokenizer.encode_fast(text, true)?;
        // A passage of figures can have more tokens than the model reads at once.
        let states = tokens.get_ids().chunks(self.most_tokens).map(|run| self.model.states(run));
        let states = Tensor::cat(&states.collect::<Result<Vec<_>, _>>()?, 0)?;
        let pooled = if self.pools_first { states.get(0)? } else { states.mean(0)? };
        Ok(pooled.to_vec1()?)
    }
}

impl Embedder for LocalModel {
    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn embed(&self, texts: &[String], progress: &Progress) -> Result<Vec<Vec<f32>>, EmbedError> {
        let failed = |why: &dyn Display| EmbedError::BadModel {
            path: self.folder.clone(),
            why: why.to_string(),
        };
        let one = |text: &String| {
            progress.check()?;
            self.vector(text).map_err(|why| failed(&why))
        };
        // Each core has an item of its own, which is faster than sharing every matrix product.
        let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        alone.map_err(|why| failed(&why))?.install(|| texts.iter().map(one).collect())
    }
}
