//! Why there are no vectors. No message repeats a server's words, which may hold a key or a text.

use std::path::PathBuf;
use std::sync::Arc;

use crate::model::{Name, Problem};
use crate::support::Cancelled;
use crate::support::net::NetError;

/// Apart from the chat model's key, so that neither goes to the other's server.
pub const EMBED_KEY_VARIABLE: &str = "SIGHTLINE_EMBED_KEY";

#[derive(Debug, Clone, thiserror::Error)]
pub enum EmbedError {
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(
        "this build cannot run a model itself; build it with `--features full`, or name an endpoint with --embed-endpoint and --embed-model"
    )]
    NoRuntime,
    #[error(
        "search by meaning needs a model; run `sightline model download`, or give --model-dir or --embed-endpoint"
    )]
    NoModel,
    #[error("there is no home folder to keep a model in; give --model-dir")]
    NoHome,
    #[cfg(feature = "local-model")]
    #[error("{}: {why}; the folder must hold a BERT sentence model as config.json, tokenizer.json and model.safetensors", path.display())]
    BadModel { path: PathBuf, why: String },
    #[error("cannot get vectors from the endpoint: {}{}", .0, remedy(.0))]
    Endpoint(Arc<NetError>),
    #[error(
        "the reply is not one embedding for each text; check that the address ends as in https://host/v1"
    )]
    Malformed,
    #[error(
        "the endpoint took short texts, but rejected a longer one (HTTP {0}); see its log, and let it take 1,400 bytes of text at once"
    )]
    RejectedText(u16),
    #[error(
        "the endpoint gave a vector of zeros, which is near to nothing; see its log, and try again"
    )]
    Zeros,
    #[error("the model gave a vector of {found} numbers, and earlier ones had {expected}")]
    Dimensions { found: usize, expected: usize },
    #[error("the model gave a vector that is empty or holds something other than finite numbers")]
    NotNumbers,
    #[error("{0}")]
    Dump(Arc<Problem>),
    #[error("no record in {} belongs to an item that is searched; check that it is a dump of Elasticsearch, OpenSearch, Azure AI Search, Qdrant, Chroma, LangChain or LlamaIndex, and that each record has its item's id, or the item's id or address in a field such as doc_id", .0.display())]
    ForeignDump(PathBuf),
    #[error("{} holds no vectors for the items that are searched; dump the index again, and ask for them", .0.display())]
    NoVectors(PathBuf),
    #[error("{}: the item {item} has a vector of {found} numbers, and the endpoint gives {expected}; name the model that made it", dump.display())]
    OtherLength { dump: PathBuf, item: Name, found: usize, expected: usize },
    #[error("the vectors in {} are unlike those that the endpoint gives for the same texts; name the model that made them", .0.display())]
    DumpOfAnotherModel(PathBuf),
    #[error("cannot keep vectors in {}: {why}; give --index-dir a folder that you can write to", path.display())]
    Store { path: PathBuf, why: String },
    #[error("{} has format {found}, and this Sightline reads format {known}; upgrade, or delete the file", path.display())]
    NewerStore { path: PathBuf, found: u32, known: u32 },
    #[error("cannot download {file}: {cause}; or copy the model to a folder and give --model-dir")]
    Download { file: &'static str, cause: Arc<NetError> },
    #[error("{0} did not arrive as published, so it was not kept; try again")]
    Checksum(&'static str),
    #[error("{} is not this model's, and is not written over; delete it, or choose another folder", .0.display())]
    OtherModel(PathBuf),
    #[error("{0}")]
    Unsaved(Arc<std::io::Error>),
}

impl EmbedError {
    /// Once the fixed sentences have gone through, the address and the model's name are right.
    pub(super) fn of_a_text(self) -> Self {
        match &self {
            Self::Endpoint(cause)
                if let NetError::Rejected(status @ (400 | 413 | 422)) = **cause =>
            {
                Self::RejectedText(status)
            }
            _ => self,
        }
    }
}

impl From<NetError> for EmbedError {
    fn from(error: NetError) -> Self {
        match error {
            NetError::Cancelled(cancelled) => cancelled.into(),
            error => Self::Endpoint(error.into()),
        }
    }
}

fn remedy(error: &NetError) -> String {
    match error {
        NetError::Unauthorised(_) => format!("; set {EMBED_KEY_VARIABLE}"),
        NetError::Unencrypted => format!(", or unset {EMBED_KEY_VARIABLE}"),
        NetError::Rejected(_) => "; check the address and the model's name".into(),
        _ => String::new(),
    }
}
