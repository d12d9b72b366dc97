use std::sync::{Arc, Mutex};

use proptest::prelude::*;

use super::download::{PublishedFile, PublishedModel};
use super::hashed::HashedWords;
use super::*;
use crate::support::{Progress, hash};
use crate::testing;

/// The stand-in, made as bad as a server can be: each vector depends on the rest of its batch.
/// It notes every text that it is given.
#[derive(Clone, Default)]
pub struct Jittery {
    pub seen: Arc<Mutex<Vec<String>>>,
    /// Turns the vectors, as another model behind the same name would.
    turn: usize,
}

impl Embedder for Jittery {
    fn identity(&self) -> String {
        "jittery".into()
    }

    fn embed(&self, texts: &[String], progress: &Progress) -> Result<Vec<Vec<f32>>, EmbedError> {
        self.seen.lock().unwrap().extend_from_slice(texts);
        if texts.iter().any(|text| text.contains("poison")) {
            return Err(EmbedError::Malformed);
        }
        let mut vectors = HashedWords.embed(texts, progress)?;
        for vector in &mut vectors {
            // Of a length that no lane divides.
            vector.truncate(67);
            vector[0] += texts.concat().len() as f32 * 1e-4;
            vector.rotate_left(self.turn);
        }
        Ok(vectors)
    }
}

impl Jittery {
    pub fn encoder(&self, folder: Option<&std::path::Path>) -> Result<Encoder, EmbedError> {
        let encoder = Encoder::new(Box::new(self.clone()), folder, &Progress::default());
        self.take();
        encoder
    }

    /// The texts since last time, sorted.
    pub fn take(&self) -> Vec<String> {
        let mut seen = std::mem::take(&mut *self.seen.lock().unwrap());
        seen.sort();
        seen
    }
}

fn embed(encoder: &Encoder, texts: &[&str]) -> Vec<Vectors> {
    let items = texts.iter().map(|text| Embeddable { id: "d", title: "d", text });
    encoder.items(&items.collect::<Vec<_>>(), &Progress::default()).unwrap()
}

#[test]
fn stored_vectors_are_found_by_content_and_model_and_no_question_is_stored() {
    let (folder, model) = (tempfile::tempdir().unwrap(), Jittery::default());
    let open = |model: &Jittery| model.encoder(Some(folder.path())).unwrap();
    let first = embed(&open(&model), &["red apples", "green pears", "red apples"]);
    assert_eq!(model.take(), ["green pears", "red apples"]);
    open(&model).question("blue plums", &Progress::default()).unwrap();
    let second = embed(&open(&model), &["green pears", "blue plums"]);
    assert_eq!((model.take(), &second[0]), (vec!["blue plums".into()], &first[1]));

    let replaced = Jittery { turn: 1, ..Jittery::default() };
    assert_ne!(embed(&open(&replaced), &["green pears"])[0], first[1]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let file = folder.path().join(store::FILE_NAME).metadata().unwrap();
        assert_eq!(file.permissions().mode() & 0o077, 0);
    }
}

#[test]
fn damaged_vectors_are_made_again_and_a_newer_file_is_left_alone() {
    let (folder, model) = (tempfile::tempdir().unwrap(), Jittery::default());
    let (path, open) =
        (folder.path().join(store::FILE_NAME), || model.encoder(Some(folder.path())));
    let sql = |text: &str| rusqlite::Connection::open(&path).unwrap().execute_batch(text).unwrap();
    let right = embed(&open().unwrap(), &["red apples"]);
    sql("UPDATE vectors SET numbers = zeroblob(268) WHERE length(content) = 32");
    assert_eq!(embed(&open().unwrap(), &["red apples"]), right);
    std::fs::write(&path, "not a database, though long enough to be taken for one").unwrap();
    assert_eq!(embed(&open().unwrap(), &["red apples"]), right);
    sql("PRAGMA user_version = 2");
    let before = std::fs::read(&path).unwrap();
    assert!(matches!(open(), Err(EmbedError::NewerStore { found: 2, .. })));
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[test]
fn any_page_of_the_file_may_be_lost() {
    let (folder, model) = (tempfile::tempdir().unwrap(), Jittery::default());
    let texts: Vec<_> = (0..60).map(|at| format!("text number{at}")).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let all = || embed(&model.encoder(Some(folder.path())).unwrap(), &texts);
    let (right, path) = (all(), folder.path().join(store::FILE_NAME));
    let whole = std::fs::read(&path).unwrap();
    for page in (0..whole.len()).step_by(4096) {
        let mut damaged = whole.clone();
        damaged[page..page + 4096].fill(0);
        std::fs::write(&path, damaged).unwrap();
        assert_eq!([all(), all()], [right.clone(), right.clone()], "{page}");
        model.take();
        all();
        assert_eq!(model.take().len(), 0, "{page}");
    }
}

#[test]
fn two_jobs_never_embed_the_same_text_twice() {
    let model = Jittery::default();
    let encoder = model.encoder(None).unwrap();
    let texts: Vec<_> = (0..200).map(|at| format!("text number{at}")).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let (a, b) = rayon::join(|| embed(&encoder, &texts), || embed(&encoder, &texts));
    assert_eq!((a, model.take().len()), (b, 200));
}

/// Serves `body` in ranges behind one redirect, until it is dropped.
fn hub(body: &'static str) -> (String, Arc<tiny_http::Server>) {
    let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
    let (address, serving) = (format!("http://{}", server.server_addr()), server.clone());
    std::thread::spawn(move || {
        for request in serving.incoming_requests() {
            let range = request.headers().iter().find(|it| it.field.equiv("range")).unwrap();
            let from = range.value.as_str()["bytes=".len()..].split('-').next().unwrap();
            let from: usize = from.parse().unwrap();
            let reply =
                |status: u16, text| tiny_http::Response::from_string(text).with_status_code(status);
            let moved = |to: &str| tiny_http::Header::from_bytes("Location", to).unwrap();
            let response = match request.url() {
                "/maker/model/resolve/abc/weights" => reply(302, "").with_header(moved("/store")),
                "/store" => reply(206, &body[from..body.len().min(from + 3)]),
                url if url.starts_with("/loop") => reply(302, "").with_header(moved("/loop")),
                _ => reply(404, ""),
            };
            request.respond(response).unwrap();
        }
    });
    (address, server)
}

#[test]
fn a_download_is_kept_only_if_it_is_whole_and_as_published() {
    let file = PublishedFile { name: "weights", bytes: 8, sha256: hash::of("12345678").leak() };
    let files = vec![file].leak();
    let model = PublishedModel { name: "maker/model", licence: "MIT", revision: "abc", files };
    let folder = tempfile::tempdir().unwrap();
    let download = |hub: &str| model.download(hub, folder.path(), &Progress::default());
    let hubs = ["12345678", "12345679", "1234"].map(hub);
    for (hub, complaint) in [
        (hubs[1].0.clone(), "did not arrive as published"),
        (hubs[2].0.clone(), "did not arrive as published"),
        (format!("{}/elsewhere", hubs[0].0), "HTTP 404"),
        (format!("{}/loop", hubs[0].0), "redirects"),
    ] {
        let error = download(&hub).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
    assert_eq!(download(&hubs[0].0).unwrap().downloaded_bytes, 8);
    assert_eq!(download(&hubs[1].0).unwrap().downloaded_bytes, 0);
    std::fs::write(folder.path().join("weights"), "the user's own").unwrap();
    assert!(matches!(download(&hubs[0].0), Err(EmbedError::OtherModel(_))));
    hubs.iter().for_each(|(_, server)| server.unblock());
}

proptest! {
    #![proptest_config(testing::seeded(40))]

    #[test]
    fn passages_hold_every_letter_once_and_none_is_long(text in "([a-z]{1,9} |[給é]{1,400}|\\. |\n){0,300}") {
        let passages = Embeddable { id: "d", title: "d", text: &text }.passages();
        let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).collect::<String>();
        let cut: String = passages.iter().map(|range| &text[range.clone()]).collect();
        prop_assert_eq!(letters(&cut), letters(&text));
        prop_assert!(passages.iter().all(|range| range.len() <= 1200));
    }

    #[test]
    fn a_dot_product_has_the_same_bits_in_any_company(numbers in prop::collection::vec(-1.0f32..1.0, 4..200)) {
        let rows: Vec<_> = numbers.chunks_exact(numbers.len() / 4).collect();
        let together = dots([rows[1], rows[2], rows[3]], rows[0]);
        for (row, cosine) in rows[1..].iter().zip(together) {
            prop_assert_eq!(dot(row, rows[0]).to_bits(), cosine.to_bits());
            let plain: f32 = row.iter().zip(rows[0]).map(|(a, b)| a * b).sum();
            prop_assert!((plain - cosine).abs() < 1e-4);
        }
    }
}
