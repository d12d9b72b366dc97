//! The words of a document, saved as `text/<id>.txt`. They decide nothing about access.

use super::error::FetchError;
use super::fetcher::Fetcher;
use super::paging::{HIDDEN, file_name};
use crate::sources::{Files, readers};
use crate::support::hash;

/// In bytes. Larger documents are not downloaded.
pub const LARGEST_DOCUMENT: u64 = 20 << 20;

const FORMS: [&str; 10] =
    ["txt", "md", "markdown", "csv", "html", "htm", "docx", "pptx", "xlsx", "pdf"];

/// The extension of a file whose words can be read.
pub fn form_of(name: &str) -> Option<&'static str> {
    let (_, extension) = name.rsplit_once('.')?;
    FORMS.into_iter().find(|form| form.eq_ignore_ascii_case(extension))
}

/// Calls `download` unless the last export has the text of this `revision`.
pub fn save(
    fetcher: &Fetcher,
    id: &str,
    revision: &str,
    form: &str,
    download: impl FnOnce() -> Result<Vec<u8>, FetchError>,
) -> Result<(), FetchError> {
    let staging = fetcher.staging;
    let kept = format!("{HIDDEN}/text/{}", hash::short(format!("{id} {revision}"), 32));
    if !staging.has(&kept) && (revision.is_empty() || !staging.carry(&kept)?) {
        let bytes = match download() {
            Ok(bytes) => bytes,
            Err(error) => return fetcher.survive(Err(error)).map(|_| fetcher.miss_text()),
        };
        fetcher.note_success();
        let document = [(format!("document.{form}"), bytes.into())];
        let Ok(text) = readers::document_text(&Files::of_bytes(id, document.into_iter()).all()[0])
        else {
            fetcher.miss_text();
            return Ok(());
        };
        staging.write(&kept, text.as_bytes())?;
    }
    Ok(staging.link(&staging.path(&kept), &format!("text/{}.txt", file_name(id)))?)
}
