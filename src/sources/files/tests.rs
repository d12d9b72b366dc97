use std::io::{Cursor, Write};

use super::*;

/// A zip archive of `(name, content)` pairs.
pub fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn folder(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

fn names(files: &Files) -> Vec<&str> {
    files.all().iter().map(|file| &*file.name).collect()
}

fn refusal(path: &Path) -> String {
    Files::at(path).err().unwrap().message
}

/// Rewrites the size that an archive of one entry declares for it.
fn declaring(size: u32, mut archive: Vec<u8>) -> Vec<u8> {
    let directory = archive.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    for at in [22, directory + 24] {
        archive[at..at + 4].copy_from_slice(&size.to_le_bytes());
    }
    archive
}

#[test]
fn an_archive_reads_like_the_folder_that_it_wraps() {
    let content: [(&str, &[u8]); 5] = [
        ("kb/users.csv", b"id\nana\n"),
        ("kb/cafe\u{301} menu/a.md", b"a"),
        ("kb/.git/config", b""),
        ("kb/.DS_Store", b""),
        ("__MACOSX/kb/._users.csv", b""),
    ];
    let (plain, packed) = (folder(&content), folder(&[("kb.zip", &zipped(&content))]));
    for path in [plain.path().join("kb"), packed.path().join("kb.zip")] {
        let files = Files::at(&path).unwrap();
        assert_eq!(names(&files), ["café menu/a.md", "users.csv"]);
        assert_eq!(files.get("users.csv").unwrap().text().unwrap(), "id\nana\n");
    }
}

#[test]
fn a_damaged_archive_holds_up_only_itself() {
    let good = zipped(&[("a.json", b"[]")]);
    let folder = folder(&[("good.zip", &good), ("cut.zip", &good[..20])]);
    let files = Files::at(folder.path()).unwrap();
    assert_eq!(names(&files), ["cut.zip", "good.zip/a.json"]);
    assert!(files.all()[0].text().unwrap_err().message.contains("cut short"));
    assert!(refusal(&folder.path().join("cut.zip")).contains("cut short"));
}

#[test]
fn an_archive_may_not_expand_past_the_limit_or_its_own_word() {
    let archive = zipped(&[("a.txt", &[b'a'; 4096])]);
    let (huge, sly) = (declaring(3 << 30, archive.clone()), declaring(10, archive));
    let folder = folder(&[("huge.zip", &huge), ("sly.zip", &sly)]);
    assert!(refusal(&folder.path().join("huge.zip")).contains("unpacks to"));
    assert!(Files::at(&folder.path().join("sly.zip")).unwrap().all()[0].bytes().is_err());
    assert!(archive::checked(&sly).is_err());
}

#[test]
fn several_paths_keep_their_files_apart() {
    let folder = folder(&[("a/x/u.json", b""), ("b/x/u.json", b""), ("docs.csv", b"")]);
    let paths = ["a/x", "b/x", "docs.csv"].map(|name| folder.path().join(name));
    assert_eq!(names(&Files::at_all(&paths).unwrap()), ["2/x/u.json", "docs.csv", "x/u.json"]);
}

#[test]
fn a_missing_path_offers_its_neighbour() {
    let folder = folder(&[("exports/a", b"")]);
    let message = refusal(&folder.path().join("export"));
    assert_eq!(message, "no such file or folder; did you mean \"exports\"?");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = folder(&[]);
    let path = folder.path().join("docs.json");
    std::fs::File::create(&path).unwrap().set_len(limits::WHOLE_FILE.bytes + 1).unwrap();
    let message = Files::at(&path).unwrap().all()[0].text().unwrap_err().message;
    assert!(message.contains("2.00 GiB"), "{message}");
}
