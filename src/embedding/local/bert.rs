//! BERT's encoder for one unpadded text, on one thread.
//!
//! candle's own spends most of its time outside the matrix products, and takes twice as long.

use candle_core::{Result, Tensor};
use candle_nn::{VarBuilder, ops};
use serde::Deserialize;

use super::elementwise::{add, gelu, softmax};

#[derive(Deserialize)]
pub struct BertSizes {
    vocab_size: usize,
    type_vocab_size: usize,
    pub max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
}

pub struct Bert {
    words: Tensor,
    /// With the vector of the first token type added.
    positions: Tensor,
    norm: Norm,
    layers: Vec<Layer>,
    heads: usize,
}

struct Layer {
    /// Already scaled for the softmax.
    query: Dense,
    /// Its bias would add the same to every score, which the softmax undoes.
    key: Tensor,
    /// Its bias is part of the next one.
    value: Tensor,
    attended: Dense,
    attended_norm: Norm,
    wide: Dense,
    narrow: Dense,
    norm: Norm,
}

/// Its weights have a row for each input, which is the order that multiplies fastest.
struct Dense(Tensor, Tensor);

struct Norm(Tensor, Tensor, f32);

impl Bert {
    pub fn load(file: VarBuilder, sizes: &BertSizes) -> Result<Self> {
        let (width, heads) = (sizes.hidden_size, sizes.num_attention_heads);
        if width.checked_rem(heads) != Some(0) || width == 0 {
            candle_core::bail!("{heads} heads do not divide a width of {width}");
        }
        let has_prefix = file.contains_tensor("bert.embeddings.word_embeddings.weight");
        let file = if has_prefix { file.pp("bert") } else { file };
        let table = |name, rows| file.get((rows, width), &format!("embeddings.{name}.weight"));
        let norm = |file: VarBuilder| -> Result<Norm> {
            let file = file.pp("LayerNorm");
            Ok(Norm(file.get(width, "weight")?, file.get(width, "bias")?, sizes.layer_norm_eps))
        };
        let layer = |number| {
            let file = file.pp(format!("encoder.layer.{number}"));
            let dense = |name, from: usize, to: usize| -> Result<Dense> {
                let weights = file.pp(name).get((to, from), "weight")?;
                Ok(Dense(weights.t()?.contiguous()?, file.pp(name).get(to, "bias")?))
            };
            let Dense(weights, bias) = dense("attention.self.query", width, width)?;
            let scale = ((width / heads) as f64).sqrt();
            let Dense(value, value_bias) = dense("attention.self.value", width, width)?;
            let Dense(attended, attended_bias) = dense("attention.output.dense", width, width)?;
            let carried = value_bias.unsqueeze(0)?.matmul(&attended)?.squeeze(0)?;
            Ok(Layer {
                query: Dense((weights / scale)?, (bias / scale)?),
                key: dense("attention.self.key", width, width)?.0,
                value,
                attended: Dense(attended, (attended_bias + carried)?),
                attended_norm: norm(file.pp("attention.output"))?,
                wide: dense("intermediate.dense", width, sizes.intermediate_size)?,
                narrow: dense("output.dense", sizes.intermediate_size, width)?,
                norm: norm(file.pp("output"))?,
            })
        };
        let first_type = table("token_type_embeddings", sizes.type_vocab_size)?.get(0)?;
        let positions = table("position_embeddings", sizes.max_position_embeddings)?;
        Ok(Self {
            words: table("word_embeddings", sizes.vocab_size)?,
            positions: positions.broadcast_add(&first_type)?,
            norm: norm(file.pp("embeddings"))?,
            layers: (0..sizes.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            heads,
        })
    }

    /// A row for each token.
    pub fn states(&self, tokens: &[u32]) -> Result<Tensor> {
        let words = self.words.index_select(&Tensor::new(tokens, self.words.device())?, 0)?;
        let first = self.norm.of_sum(words, &self.positions.narrow(0, 0, tokens.len())?)?;
        self.layers.iter().try_fold(first, |states, layer| layer.after(&states, self.heads))
    }
}

impl Layer {
    fn after(&self, states: &Tensor, heads: usize) -> Result<Tensor> {
        let size = states.dim(1)? / heads;
        let by_head = |all: Tensor| all.reshape(((), heads, size))?.transpose(0, 1);
        let query = by_head(self.query.of(states)?)?;
        let (key, value) =
            (by_head(states.matmul(&self.key)?)?, by_head(states.matmul(&self.value)?)?);
        let mixed = softmax(query.matmul(&key.t()?)?)?.matmul(&value)?;
        let mixed = mixed.transpose(0, 1)?.flatten_from(1)?;
        let states = self.attended_norm.of_sum(self.attended.of(&mixed)?, states)?;
        self.norm.of_sum(self.narrow.of(&gelu(self.wide.of(&states)?)?)?, &states)
    }
}

impl Dense {
    fn of(&self, input: &Tensor) -> Result<Tensor> {
        add(input.matmul(&self.0)?, &self.1)
    }
}

impl Norm {
    fn of_sum(&self, rows: Tensor, other: &Tensor) -> Result<Tensor> {
        ops::layer_norm(&add(rows, other)?, &self.0, &self.1, self.2)
    }
}
