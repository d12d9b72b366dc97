//! Vectors on disk, by model and content. Each is saved as it is made, so work that is stopped is
//! not lost, and several programs may share the file.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::{Connection, ErrorCode, OptionalExtension, params};

use super::error::EmbedError;

pub const FILE_NAME: &str = "sightline.vectors";
const FORMAT: u32 = 1;
/// A server's vectors vary a little from call to call. Past this, its model is another.
const DRIFT: f32 = 0.01;
/// Under this key a model has its vectors for the fixed sample texts.
const SAMPLE_KEY: &[u8] = b"sample";

pub struct VectorStore {
    path: PathBuf,
    model: String,
    connection: Mutex<Connection>,
}

impl VectorStore {
    /// Forgets what `model` stored if its vectors for the sample texts are no longer `sample`.
    pub fn open(folder: &Path, model: String, sample: &[f32]) -> Result<Self, EmbedError> {
        let path = folder.join(FILE_NAME);
        let failed = |why: String| EmbedError::Store { path: path.clone(), why };
        let create = || create(&path).map_err(|error| failed(error.kind().to_string()));
        create()?;
        let connected = match connect(&path) {
            Err(error) if is_damage(&error) => {
                std::fs::remove_file(&path).map_err(|error| failed(error.kind().to_string()))?;
                create()?;
                connect(&path)
            }
            connected => connected,
        };
        let (connection, found) = connected.map_err(|error| failed(error.to_string()))?;
        if found > FORMAT {
            return Err(EmbedError::NewerStore { path, found, known: FORMAT });
        }
        let store = Self { path, model, connection: connection.into() };
        let is_same = |then: Vec<f32>| {
            then.len() == sample.len()
                && then.iter().zip(sample).all(|(a, b)| (a - b).abs() < DRIFT)
        };
        if !store.get(SAMPLE_KEY).is_some_and(is_same) {
            let forget = "DELETE FROM vectors WHERE model = ?1";
            let forgotten = store.lock().execute(forget, [&store.model]);
            forgotten.map_err(|error| store.failure(&error))?;
            store.put(SAMPLE_KEY, sample)?;
        }
        Ok(store)
    }

    /// `None` too for what is damaged, which is then made again.
    pub fn get(&self, key: &[u8]) -> Option<Vec<f32>> {
        let connection = self.lock();
        let select = "SELECT numbers, checksum FROM vectors WHERE model = ?1 AND content = ?2";
        let mut select = connection.prepare_cached(select).ok()?;
        let row = select.query_row(params![self.model, key], |row| Ok((row.get(0)?, row.get(1)?)));
        let (bytes, stored): (Vec<u8>, u32) = row.optional().ok()??;
        (checksum(key, &bytes) == stored)
            .then(|| bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }

    pub fn put(&self, key: &[u8], numbers: &[f32]) -> Result<(), EmbedError> {
        let bytes: Vec<_> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        let insert = "INSERT OR REPLACE INTO vectors VALUES (?1, ?2, ?3, ?4)";
        let row = params![self.model, key, bytes, checksum(key, &bytes)];
        self.lock().execute(insert, row).map(drop).map_err(|error| self.failure(&error))
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn failure(&self, error: &rusqlite::Error) -> EmbedError {
        let advice = if is_damage(error) { " (delete the file)" } else { "" };
        EmbedError::Store { path: self.path.clone(), why: format!("{error}{advice}") }
    }
}

/// Private to the user, since a vector tells much of its text.
fn create(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path).map(drop)
}

/// With the format that the file has. A newer one is left as it is.
fn connect(path: &Path) -> rusqlite::Result<(Connection, u32)> {
    let connection = Connection::open(path)?;
    let format = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    // Whatever a power cut loses is made again.
    connection.pragma_update(None, "synchronous", "OFF")?;
    if format == 0 {
        connection.execute_batch(&format!(
            "CREATE TABLE IF NOT EXISTS vectors (model TEXT, content BLOB, numbers BLOB,
                checksum INTEGER, PRIMARY KEY (model, content));
             PRAGMA user_version = {FORMAT};"
        ))?;
    } else if format == FORMAT {
        // Damage past the first page shows only when the table is read.
        let first = "SELECT numbers FROM vectors ORDER BY model, content LIMIT 1";
        connection.query_row(first, [], |_| Ok(())).optional()?;
    }
    Ok((connection, format))
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

fn checksum(key: &[u8], bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(key);
    crc.update(bytes);
    crc.sum()
}
