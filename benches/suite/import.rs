//! A large Drive export, against the time that serde_json takes to parse it.

use std::path::Path;

use serde_json::{Value, json};

use super::{best_of, report};
use crate::sources::{self, Files};
use crate::support::Progress;

const FILES: usize = 200_000;
const PER_PAGE: usize = 1000;

pub fn run() {
    let [small, large] = [FILES / 10, FILES].map(|files| {
        let folder = tempfile::tempdir().expect("a scratch folder");
        write_export(folder.path(), files);
        folder
    });
    let open = |folder: &Path| Files::at(folder).expect("the export is there");
    let import = |folder: &Path| {
        sources::read(&open(folder), &Progress::default()).expect("the export is sound")
    };
    let records = import(large.path());
    assert_eq!(records.docs.len(), FILES);
    assert!(records.problems.is_empty());
    drop(records);

    let pages: Vec<_> =
        open(large.path()).all().iter().map(|file| file.text().expect("a page")).collect();
    let parsing = best_of(3, || {
        pages
            .iter()
            .map(|page| serde_json::from_str::<Value>(page).expect("JSON"))
            .filter(Value::is_object)
            .count()
    });
    let importing = best_of(3, || import(large.path()));
    report("200,000 Drive files: import / serde_json parse", importing, parsing, 5.0);
    report(
        "import of 200,000 files / of 20,000",
        importing,
        best_of(3, || import(small.path())),
        13.0,
    );
}

/// One user for every 40 files and one group for every 20 users; one file in 20 is a folder.
fn write_export(folder: &Path, files: usize) {
    let (users, mut random) = (files / 40, fastrand::Rng::with_seed(7));
    let (user, group) = (
        |at: usize| format!("user{at}@larkspur.test"),
        |at: usize| format!("group{at}@larkspur.test"),
    );
    let save = |name: String, reply: Value| {
        std::fs::write(folder.join(name), reply.to_string()).expect("room on the disk")
    };
    let accounts: Vec<_> =
        (0..users).map(|at| json!({"primaryEmail": user(at), "suspended": at % 50 == 0})).collect();
    save("users.json".into(), json!({"kind": "admin#directory#users", "users": accounts}));
    for at in 0..users / 20 {
        let members: Vec<_> = (0..30)
            .map(|_| json!({"type": "USER", "email": user(random.usize(..users))}))
            .collect();
        save(
            format!("{}.json", group(at)),
            json!({"kind": "admin#directory#members", "members": members}),
        );
    }
    let id = |at: usize| format!("1{at:032}");
    for page in 1..=files / PER_PAGE {
        let file = |at: usize| {
            let owner = user(random.usize(..users));
            let kind = if at.is_multiple_of(20) { "folder" } else { "document" };
            json!({
                "id": id(at), "name": format!("Quarterly notes {at}"), "mimeType": format!("application/vnd.google-apps.{kind}"),
                "parents": [if at < 20 { "0Aroot".into() } else { id(random.usize(..at / 20) * 20) }],
                "owners": [{"emailAddress": owner}], "modifiedTime": "2026-02-10T09:30:00.000Z",
                "webViewLink": format!("https://drive.example.com/d/{}", id(at)),
                "permissions": [
                    {"id": "1", "type": "user", "role": "owner", "emailAddress": owner},
                    {"id": "2", "type": "user", "role": "writer", "emailAddress": user(random.usize(..users))},
                    {"id": "3", "type": "group", "role": "reader", "emailAddress": group(random.usize(..users / 20)), "permissionDetails": [{"inherited": true}]},
                ],
            })
        };
        let listed: Vec<_> = ((page - 1) * PER_PAGE..page * PER_PAGE).map(file).collect();
        let next = (page < files / PER_PAGE).then_some("more");
        save(
            format!("files.{page}.json"),
            json!({"kind": "drive#fileList", "nextPageToken": next, "files": listed}),
        );
    }
}
