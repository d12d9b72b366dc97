//! Says in GAM's commands what the Drive reader asks for in requests.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::super::downloads::{
    DRIVE_FILES, Download, GOOGLE_MEMBERS, GOOGLE_USERS, SHARED_DRIVE_FILE_LIST,
    SHARED_DRIVE_FILES, SHARED_DRIVES,
};
use crate::model::{Assumption, GapKind, Origin, Records};
use crate::support::text::some_of;

/// What the reports show of shared drives, which have commands of their own.
#[derive(Default)]
pub struct SharedDrives {
    drives: FxHashSet<String>,
    files: FxHashSet<String>,
    lists: usize,
    has_files: bool,
}

impl SharedDrives {
    pub fn add_drives<'a>(&mut self, ids: impl Iterator<Item = &'a str>) {
        self.drives.extend(ids.map(String::from));
    }

    /// The files of one list, each as its own id and that of its drive.
    pub fn add_files<'a>(&mut self, ids: impl Iterator<Item = [&'a str; 2]>) {
        let mut is_shared = false;
        for [file, drive] in ids.filter(|[_, drive]| !drive.is_empty()) {
            self.files.insert(file.into());
            self.drives.insert(drive.into());
            is_shared = true;
        }
        (self.lists, self.has_files) = (self.lists + usize::from(is_shared), true);
    }

    pub fn name_downloads(&self, records: &mut Records) {
        let label = |id: &str| records.docs.iter().find(|it| it.id == id).map(|it| it.label());
        for gap in &mut records.gaps {
            let requests: Vec<_> = gap.remedy.split("GET ").collect();
            let downloads = requests.iter().filter_map(|it| self.download(it));
            let downloads: IndexMap<_, _> = downloads.map(|it| (it.what, it.remedy())).collect();
            if downloads.is_empty() {
                continue;
            }
            let mut remedy = Vec::from_iter(downloads.into_values()).join(" ");
            if gap.kind == GapKind::UnlistedItems {
                let saved =
                    requests.iter().filter_map(|it| between(it, "saved as files/", ".json"));
                let names: Vec<_> = saved.map(|id| label(id).unwrap_or(id)).collect();
                remedy = format!(
                    "There is no file of {}{}. If GAM listed them without an error, they have none, so accept this gap. If not: {remedy}",
                    some_of(&names, 3),
                    if gap.remedy.contains("lists all") { ", nor of some others" } else { "" },
                );
            }
            gap.remedy = remedy;
        }
        if self.has_files && self.drives.is_empty() {
            let message =
                "Google Drive: No report names a shared drive, so there are taken to be none.";
            records.assumptions.push(Assumption::new(&Origin::default(), message));
        }
        for source in records.import.iter_mut().flat_map(|it| &mut Arc::make_mut(it).sources) {
            if source.id == "drive" && self.lists > 0 {
                source.recognised.insert(SHARED_DRIVE_FILE_LIST, self.lists);
            }
            for omission in &mut source.omissions {
                for request in &mut omission.fetch {
                    let command = self.download(request).and_then(|it| it.command);
                    *request = command.unwrap_or(request).to_owned();
                }
                omission.fetch.dedup();
            }
        }
    }

    fn download(&self, request: &str) -> Option<Download> {
        let all = [
            ("/v1/users", GOOGLE_USERS),
            ("/v1/groups", GOOGLE_MEMBERS),
            ("/v3/drives", SHARED_DRIVES),
            ("corpora=drive&", SHARED_DRIVE_FILES),
            ("/v3/files", DRIVE_FILES),
        ];
        match between(request, "/v3/files/", "/permissions") {
            Some(id) if self.drives.contains(id) => Some(SHARED_DRIVES),
            Some(id) if self.files.contains(id) => Some(SHARED_DRIVE_FILES),
            _ => all.into_iter().find(|(path, _)| request.contains(path)).map(|(_, it)| it),
        }
    }
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
