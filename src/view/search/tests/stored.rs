//! The index on disk is used when it is sound, and never otherwise.

use std::path::Path;

use super::super::layout::Layout;
use super::*;

const TEXTS: [&str; 3] = ["annual leave", "leave early", "salary bands"];

/// Opens `docs` anew, and gives what `leave` finds and whether the stored index was used.
fn reopen(folder: &Path, docs: &[&str]) -> Result<(Results, bool), SearchError> {
    let (snapshot, progress) = (texts(docs), Progress::default());
    snapshot.keep_index_in(folder);
    let view = snapshot.unmasked();
    view.corpus.index.build(&view.corpus, Layout { segment_items: 2, threads: 2 }, &progress)?;
    Ok((
        run(&view, &Query::parse("leave").unwrap()),
        progress.stage() == "Reading the stored index",
    ))
}

#[test]
fn it_is_reused_until_the_text_changes() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = &scratch.path().join("new");
    let (built, reused) = reopen(folder, &TEXTS).unwrap();
    assert!(!reused);
    assert_eq!(reopen(folder, &TEXTS).unwrap(), (built, true));
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(folder.join("sightline.index").metadata().unwrap().mode() & 0o077, 0);
    }
    for (docs, total) in
        [(&[TEXTS[0], TEXTS[1], "salary leave"][..], 3), (&TEXTS[..2], 2), (&TEXTS[..1], 1)]
    {
        let (results, reused) = reopen(folder, docs).unwrap();
        assert_eq!((results.total, reused), (total, false));
    }
}

#[test]
fn damage_anywhere_changes_no_result() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sightline.index");
    let expected = reopen(folder.path(), &TEXTS).unwrap().0;
    let sound = std::fs::read(&path).unwrap();
    for at in (0..sound.len()).step_by(sound.len() / 30) {
        let mut damaged = sound.clone();
        damaged[at] ^= 0x15;
        damaged.truncate(if at % 7 == 0 { at } else { sound.len() });
        std::fs::write(&path, damaged).unwrap();
        let (results, reused) = reopen(folder.path(), &TEXTS).unwrap();
        assert_eq!((&results, reused), (&expected, false), "byte {at}");
    }
}

#[test]
fn a_newer_format_and_a_bad_folder_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sightline.index");
    crate::support::packed::write(&path, 3, |_| Ok(())).unwrap();
    let refusal = |folder: &Path| reopen(folder, &TEXTS).unwrap_err().to_string();
    assert!(refusal(folder.path()).contains("sightline.index has format 3"));
    assert!(refusal(&path).contains("--index-dir"));
}
