//! The knowledge bases that are built into the program.

use include_dir::{Dir, DirEntry, include_dir};

use crate::lab::Fault;
use crate::sources::Files;

/// A fictional knowledge base that is built into the program.
#[derive(Debug, PartialEq, Eq)]
pub struct Demo {
    /// Opened as `demo:NAME`.
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    /// The user and the item that the window starts on.
    pub first_look: Option<(&'static str, &'static str)>,
    /// A fault, and a question with which it leaks that item to that user.
    pub first_leak: Option<(Fault, &'static str)>,
    folder: &'static str,
}

pub static DEMOS: [Demo; 6] = [
    Demo {
        name: "kestrel",
        title: "Kestrel Software",
        summary: "Nine people and their documents, with probes and lessons",
        first_look: Some(("dev", "d07")),
        first_leak: Some((Fault::AllowBeatsDeny, "What is the break-glass vault named?")),
        folder: "kestrel",
    },
    Demo {
        name: "chunks",
        title: "Chunk checks",
        summary: "Tenants, revisions and departments in a chunk index",
        first_look: Some(("sam", "C4")),
        first_leak: None,
        folder: "chunks",
    },
    Demo {
        name: "project",
        title: "Project graph",
        summary: "A log of facts, with access rules as facts",
        first_look: Some(("Greta Lindqvist", "c_price")),
        first_leak: None,
        folder: "project.kg",
    },
    Demo {
        name: "enterprise",
        title: "Enterprise assistant",
        summary: "Conflicts, revocation and other scenarios",
        first_look: Some(("omar", "northwind-contract")),
        first_leak: None,
        folder: "enterprise",
    },
    Demo {
        name: "exports",
        title: "Company exports",
        summary: "Drive, Slack, Confluence and more, joined into one matrix",
        first_look: Some(("ana@larkspur.test", "104")),
        first_leak: None,
        folder: "exports",
    },
    Demo {
        name: "policy",
        title: "Tidewater policy",
        summary: "An OpenFGA store beside its documents, with a bug to find",
        first_look: Some(("user:noor", "doc:incident-report")),
        first_leak: None,
        folder: "policy",
    },
];

static FIXTURES: Dir = include_dir!("$CARGO_MANIFEST_DIR/fixtures");

impl Demo {
    pub fn files(&self) -> Files {
        embedded(self.folder)
    }

    /// Probes that are kept beside it, because vendors' exports have no place for them.
    pub fn checks(&self) -> Option<Files> {
        (self.folder == "exports").then(|| embedded("exports-checks"))
    }
}

fn embedded(folder: &'static str) -> Files {
    let mut files = Vec::new();
    let mut pending: Vec<_> = FIXTURES.get_entry(folder).into_iter().collect();
    while let Some(entry) = pending.pop() {
        pending.extend(entry.children());
        if let (DirEntry::File(file), Ok(name)) = (entry, entry.path().strip_prefix(folder)) {
            files.push((name.to_string_lossy().replace('\\', "/"), file.contents()));
        }
    }
    Files::embedded(folder, files)
}
