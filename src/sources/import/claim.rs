//! What a reader is shown of a file, and what it may say that the file is.

use super::Outline;
use crate::model::Name;
use crate::sources::{File, Files};

/// What a file is and, for a saved reply, how its records are found.
#[derive(Clone, Copy)]
pub struct FileKind {
    /// In the report's words: "permission list".
    pub name: &'static str,
    /// The key of the list in a reply. A reply may also be the bare list.
    pub list: &'static str,
    /// The key that identifies a record, so that one in error can still be named.
    pub id: &'static str,
    /// Whether a reply may be one record by itself.
    pub alone: bool,
    /// What the list is about, if the reply says so itself; else its file name does.
    pub subject: fn(&serde_json::Value) -> Option<Name>,
    /// The names of such a file or its folder. They place a reply whose content says nothing.
    pub saved_as: &'static [&'static str],
    pub bearing: Bearing,
}

/// What a kind of file has to do with access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bearing {
    /// It may say who the people are, or who reads what.
    Access,
    /// It holds a long list of settings, most of which restrict something other than reading.
    Settings,
    /// It holds only what readers get, so its fields may be called anything.
    Content,
    /// It is not read, for this reason, and changes no cell.
    Harmless(&'static str),
}

/// A document's text, saved as `text/<id>.txt` beside a source's replies.
pub const BODY: FileKind =
    FileKind::reply("document text", "", &["text"]).bearing(Bearing::Content);

/// What somebody uploaded to a source. Whatever it looks like, it says nothing about access.
pub const ATTACHMENT: FileKind = FileKind::reply("attachment", "", &["__uploads", "attachments"])
    .bearing(Bearing::Harmless("it is an attachment, and only the messages are read"));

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

impl FileKind {
    pub const fn new(name: &'static str) -> Self {
        Self::reply(name, "", &[])
    }

    pub const fn reply(name: &'static str, list: &'static str, saved_as: &'static [&str]) -> Self {
        Self {
            name,
            list,
            id: "id",
            alone: false,
            subject: |_| None,
            saved_as,
            bearing: Bearing::Access,
        }
    }

    pub const fn by(self, id: &'static str) -> Self {
        Self { id, ..self }
    }

    pub const fn bearing(self, bearing: Bearing) -> Self {
        Self { bearing, ..self }
    }

    pub const fn or_alone(self) -> Self {
        Self { alone: true, ..self }
    }

    pub const fn about(self, subject: fn(&serde_json::Value) -> Option<Name>) -> Self {
        Self { subject, ..self }
    }
}

impl PartialEq for FileKind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
