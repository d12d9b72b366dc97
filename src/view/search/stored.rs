//! The index on disk, for those who ask for it: one archive, used only if every byte checks out
//! and it was made from the very text that is open.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use tantivy::Directory;
use tantivy::directory::RamDirectory;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::SearchError;
use super::layout::Layout;
use super::segment::Segment;
use crate::model::ItemIx;
use crate::support::hash::Hasher;
use crate::support::{Progress, atomic};
use crate::view::corpus::Corpus;

const FILE_NAME: &str = "sightline.index";
/// Raise it when the archive changes, or the way in which text becomes words.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    segment_items: usize,
    /// Tantivy's files, by segment.
    files: Vec<Vec<PathBuf>>,
}

/// `None` if there is no index in `folder`, or it is stale or damaged.
pub fn load(
    folder: &Path,
    corpus: &Corpus,
    threads: usize,
    progress: &Progress,
) -> Result<Option<Vec<Segment>>, SearchError> {
    let path = folder.join(FILE_NAME);
    let Ok(mut archive) = open(&path) else { return Ok(None) };
    match entry(&mut archive, "format").ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
        Some(FORMAT) => {}
        Some(format) if format > FORMAT => {
            return Err(SearchError::Stored(format!(
                "{} has format {format}, and this Sightline reads format {FORMAT}; upgrade, or delete the file",
                path.display()
            )));
        }
        _ => return Ok(None),
    }
    let manifest = entry(&mut archive, "manifest").ok();
    let manifest = manifest.and_then(|bytes| serde_json::from_slice::<Manifest>(&bytes).ok());
    let Some(manifest) = manifest.filter(|manifest| manifest.segment_items > 0) else {
        return Ok(None);
    };
    let item_count = corpus.kb.item_count();
    if item_count.div_ceil(manifest.segment_items) != manifest.files.len() {
        return Ok(None);
    }
    progress.begin("Reading the stored index", item_count)?;
    let layout = Layout { segment_items: manifest.segment_items, threads };
    let segments = layout.each_run(item_count, |items| {
        let number = items.start as usize / layout.segment_items;
        let segment = read_segment(&path, number, &manifest.files[number], corpus, items)?;
        progress.advance(segment.items.len()).map_err(io::Error::other)?;
        io::Result::Ok(segment)
    });
    progress.check()?;
    Ok(segments.ok())
}

pub fn save(
    folder: &Path,
    corpus: &Corpus,
    layout: Layout,
    segments: &[Segment],
) -> Result<(), SearchError> {
    let write = |out: &mut dyn Write| {
        let mut archive = ZipWriter::new_stream(out);
        let mut add = |name: &str, bytes: &[u8]| {
            let options =
                SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
            archive.start_file(name, options.large_file(true))?;
            archive.write_all(bytes)
        };
        let files = segments.iter().map(|segment| segment.files.clone()).collect();
        add("format", FORMAT.to_string().as_bytes())?;
        add(
            "manifest",
            &serde_json::to_vec(&Manifest { segment_items: layout.segment_items, files })?,
        )?;
        for (number, segment) in segments.iter().enumerate() {
            let lengths: Vec<_> =
                segment.lengths.iter().flat_map(|length| length.to_le_bytes()).collect();
            add(&format!("{number}/lengths"), &lengths)?;
            add(&format!("{number}/fingerprint"), &fingerprint(corpus, segment.items.clone()))?;
            for file in &segment.files {
                let bytes = segment.directory.atomic_read(file).map_err(io::Error::other)?;
                add(&format!("{number}/{}", file.display()), &bytes)?;
            }
        }
        archive.finish().map(drop).map_err(io::Error::from)
    };
    std::fs::create_dir_all(folder)
        .map_err(|error| {
            io::Error::other(format!("cannot create {}: {}", folder.display(), error.kind()))
        })
        .and_then(|()| atomic::write_file(&folder.join(FILE_NAME), write))
        .map_err(|error| {
            SearchError::Stored(format!("{error}; give --index-dir a folder that you can write to"))
        })
}

fn read_segment(
    path: &Path,
    number: usize,
    files: &[PathBuf],
    corpus: &Corpus,
    items: Range<u32>,
) -> io::Result<Segment> {
    let mut archive = open(path)?;
    let mut read = |name: &str| entry(&mut archive, &format!("{number}/{name}"));
    let lengths: Vec<_> =
        read("lengths")?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    if lengths.len() != items.len() || read("fingerprint")? != fingerprint(corpus, items.clone()) {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let directory = RamDirectory::create();
    for file in files {
        directory.atomic_write(file, &read(&file.to_string_lossy())?)?;
    }
    Segment::open(directory, files.to_vec(), corpus, items, lengths).map_err(io::Error::other)
}

fn open(path: &Path) -> io::Result<ZipArchive<File>> {
    Ok(ZipArchive::new(File::open(path)?)?)
}

/// Reading to the end checks the entry's CRC.
fn entry(archive: &mut ZipArchive<File>, name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    archive.by_name(name)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Of everything that a segment is made from. Rules are not, so a change of access keeps the index.
fn fingerprint(corpus: &Corpus, items: Range<u32>) -> Vec<u8> {
    let mut hasher = Hasher::default();
    hasher.add(env!("CARGO_PKG_VERSION"));
    for passage in items.map(|item| corpus.passage(ItemIx(item))) {
        hasher.add(passage.title);
        hasher.add(passage.text);
    }
    hasher.finish().to_vec()
}
