//! Vectors on disk, by model and content. Each is saved as it is made, so work that is stopped is
//! not lost, and several programs may share the file.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::config::DbConfig;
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
    sample: Vec<f32>,
    connection: Mutex<Connection>,
}

impl VectorStore {
    /// Forgets what `model` stored if its vectors for the sample texts are no longer `sample`.
    pub fn open(folder: &Path, model: String, sample: &[f32]) -> Result<Self, EmbedError> {
        let path = folder.join(FILE_NAME);
        let failed = |why: String| EmbedError::Store { path: path.clone(), why };
        create(&path).map_err(|error| failed(error.kind().to_string()))?;
        let connected = match connect(&path) {
            Err(error) if is_damage(&error) => emptied(&path),
            connected => connected,
        };
        let (connection, found) = connected.map_err(|error| failed(error.to_string()))?;
        if found > FORMAT {
            return Err(EmbedError::NewerStore { path, found, known: FORMAT });
        }
        let store = Self { path, model, sample: sample.into(), connection: connection.into() };
        let is_same = |then: Vec<f32>| {
            then.len() == sample.len()
                && then.iter().zip(sample).all(|(a, b)| (a - b).abs() < DRIFT)
        };
        if !store.get(SAMPLE_KEY).is_some_and(is_same) {
            let forget = "DELETE FROM vectors WHERE model = ?1";
            store.write(|connection| connection.execute(forget, [&store.model]))?;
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
        self.write(|connection| self.insert(connection, key, numbers))
    }

    fn insert(&self, into: &Connection, key: &[u8], numbers: &[f32]) -> rusqlite::Result<usize> {
        let bytes: Vec<_> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        let insert = "INSERT OR REPLACE INTO vectors VALUES (?1, ?2, ?3, ?4)";
        into.execute(insert, params![self.model, key, bytes, checksum(key, &bytes)])
    }

    /// Starts afresh if the change meets damage.
    fn write(
        &self,
        change: impl Fn(&Connection) -> rusqlite::Result<usize>,
    ) -> Result<(), EmbedError> {
        let mut connection = self.lock();
        let changed = match change(&connection) {
            Err(error) if is_damage(&error) => emptied(&self.path).and_then(|(fresh, _)| {
                *connection = fresh;
                self.insert(&connection, SAMPLE_KEY, &self.sample)?;
                change(&connection)
            }),
            changed => changed,
        };
        let failed = |why: rusqlite::Error| EmbedError::Store {
            path: self.path.clone(),
            why: why.to_string(),
        };
        changed.map(drop).map_err(failed)
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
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
    }
    Ok((connection, format))
}

/// In place, since other programs may have the file open.
fn emptied(path: &Path) -> rusqlite::Result<(Connection, u32)> {
    let connection = Connection::open(path)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
    connection.execute_batch("VACUUM")?;
    connect(path)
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
