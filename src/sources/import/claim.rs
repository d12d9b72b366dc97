//! What a reader is shown of a file, and what it may say that the file is.

use super::Outline;
use crate::sources::{File, Files};

/// What a file is, in the report's words: "permission list".
pub type FileKind = &'static str;

/// A document's text, saved as `text/<id>.txt` beside a source's replies.
pub const BODY: FileKind = "document text";

/// What somebody uploaded to a source. Whatever it looks like, it says nothing about access.
pub const ATTACHMENT: FileKind = "attachment";

/// How much of a file a reader is shown.
pub const START_BYTES: u64 = 1 << 18;

/// The start of a file.
pub struct FileStart<'a> {
    pub file: &'a File,
    /// Everything that was opened.
    pub files: &'a Files,
    pub bytes: &'a [u8],
    pub text: &'a str,
    /// Empty unless the text starts as JSON.
    pub json: Outline,
}

#[derive(Clone, Copy)]
pub struct ClaimedFile<'a> {
    pub file: &'a File,
    pub kind: FileKind,
}
