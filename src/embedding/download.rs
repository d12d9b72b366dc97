//! Fetches the default model, at one fixed revision and checked byte for byte.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::error::EmbedError;
use crate::support::net::{self, Call, Client, NetError, Response};
use crate::support::{Progress, atomic, hash};

/// A file comes in parts, so that progress shows and a slow line meets no timeout.
const PART: usize = 4 << 20;
const TIMEOUT: Duration = Duration::from_secs(300);
const MOST_REDIRECTS: usize = 5;

pub struct PublishedModel {
    /// As a hub names it.
    pub name: &'static str,
    pub licence: &'static str,
    pub(super) revision: &'static str,
    pub(super) files: &'static [PublishedFile],
}

pub(super) struct PublishedFile {
    pub name: &'static str,
    pub bytes: usize,
    pub sha256: &'static str,
}

pub const DEFAULT_MODEL: PublishedModel = PublishedModel {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    licence: "Apache-2.0",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    files: &[
        PublishedFile {
            name: "config.json",
            bytes: 612,
            sha256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        },
        PublishedFile {
            name: "tokenizer.json",
            bytes: 466_247,
            sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        },
        PublishedFile {
            name: "model.safetensors",
            bytes: 90_868_376,
            sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        },
    ],
};

/// Where a model is, after a download.
#[derive(Debug, Serialize)]
pub struct ModelFolder {
    pub model: &'static str,
    pub licence: &'static str,
    pub folder: String,
    /// None, if it was all there already.
    pub downloaded_bytes: usize,
}

/// `SIGHTLINE_MODEL_DIR`, or a folder among the user's application data.
pub fn default_folder() -> Result<PathBuf, EmbedError> {
    let set = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let in_home = |path| Some(std::env::home_dir()?.join(path));
    let data = match std::env::consts::OS {
        "windows" => set("LOCALAPPDATA"),
        "macos" => in_home("Library/Application Support"),
        _ => set("XDG_DATA_HOME").or_else(|| in_home(".local/share")),
    };
    let usual = data.map(|data| data.join("sightline").join("models").join("all-MiniLM-L6-v2"));
    set("SIGHTLINE_MODEL_DIR").or(usual).ok_or(EmbedError::NoHome)
}

/// `HF_ENDPOINT` names a mirror, as it does for Hugging Face's own tools.
pub fn default_hub() -> String {
    let mirror = std::env::var("HF_ENDPOINT").ok().filter(|it| !it.is_empty());
    mirror.unwrap_or_else(|| "https://huggingface.co".into())
}

impl PublishedModel {
    pub fn megabytes(&self) -> usize {
        self.files.iter().map(|file| file.bytes).sum::<usize>().div_ceil(1_000_000)
    }

    pub(super) fn is_in(&self, folder: &Path) -> bool {
        self.files.iter().all(|file| folder.join(file.name).exists())
    }

    /// Fetches the files that `folder` lacks. A file is there whole, or not at all.
    pub fn download(
        &self,
        hub: &str,
        folder: &Path,
        progress: &Progress,
    ) -> Result<ModelFolder, EmbedError> {
        let unsaved = |error: io::Error| {
            let message = format!("cannot write in {}: {}", folder.display(), error.kind());
            EmbedError::Unsaved(io::Error::other(message).into())
        };
        let mut wanted = Vec::new();
        for file in self.files {
            let path = folder.join(file.name);
            match File::open(&path).and_then(hash::of_stream) {
                Ok(found) if found == file.sha256 => {}
                Ok(_) => return Err(EmbedError::OtherModel(path)),
                Err(error) if error.kind() == ErrorKind::NotFound => wanted.push(file),
                Err(error) => return Err(unsaved(error)),
            }
        }
        std::fs::create_dir_all(folder).map_err(unsaved)?;
        let downloaded_bytes = wanted.iter().map(|file| file.bytes).sum();
        progress.begin("Downloading the model", downloaded_bytes)?;
        for file in wanted {
            let hub = hub.trim().trim_end_matches('/');
            let url = format!("{hub}/{}/resolve/{}/{}", self.name, self.revision, file.name);
            let bytes = fetch(url, file.bytes, progress).map_err(|error| match error {
                NetError::Cancelled(cancelled) => cancelled.into(),
                cause => EmbedError::Download { file: file.name, cause: cause.into() },
            })?;
            if hash::of(&bytes) != file.sha256 {
                return Err(EmbedError::Checksum(file.name));
            }
            atomic::write_file(&folder.join(file.name), |out| out.write_all(&bytes))
                .map_err(unsaved)?;
        }
        let (model, licence, folder) = (self.name, self.licence, folder.display().to_string());
        Ok(ModelFolder { model, licence, folder, downloaded_bytes })
    }
}

fn fetch(mut url: String, size: usize, progress: &Progress) -> Result<Vec<u8>, NetError> {
    let (client, mut bytes) = (Client::new(TIMEOUT, (size + PART) as u64), Vec::new());
    while bytes.len() < size {
        let range = format!("bytes={}-{}", bytes.len(), size.min(bytes.len() + PART) - 1);
        let response = follow(&client, &mut url, range, progress)?;
        progress.advance(response.body.len())?;
        if response.status != 206 || response.body.is_empty() {
            return Ok(response.body);
        }
        bytes.extend(response.body);
    }
    Ok(bytes)
}

/// A hub hands large files over to another host. No key is sent, and the checksum vouches for
/// what comes, so this is the one place where a redirect is followed.
fn follow(
    client: &Client,
    url: &mut String,
    range: String,
    progress: &Progress,
) -> Result<Response, NetError> {
    let mut redirects = 0;
    loop {
        let headers = [("Range".into(), range.clone())].into();
        let response =
            client.respond(&Call { url: url.clone(), headers, ..Call::default() }, progress)?;
        let (from, place) = (net::address(url)?, response.headers("location").next());
        let next = place.and_then(|place| from.join(place).ok());
        let next = next.filter(|next| next.scheme() == "https" || from.scheme() == "http");
        match (response.check(), next) {
            (Err(NetError::Redirect(_)), Some(next)) if redirects < MOST_REDIRECTS => {
                (*url, redirects) = (next.into(), redirects + 1);
            }
            (checked, _) => return checked.map(|()| response),
        }
    }
}
