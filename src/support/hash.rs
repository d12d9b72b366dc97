//! The one hash, SHA-256. Ids that users have saved rest on it.

use std::io::{self, Read};

use sha2::{Digest, Sha256};

pub type Fingerprint = [u8; 32];

/// Hashes a sequence of parts. Each carries its length, so no two sequences run together.
#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
    }

    pub fn finish(self) -> Fingerprint {
        self.0.finalize().into()
    }
}

/// Of a sequence of parts.
pub fn of_all(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Fingerprint {
    let mut hasher = Hasher::default();
    parts.into_iter().for_each(|part| hasher.add(part));
    hasher.finish()
}

pub fn of(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// The first `digits` of [`of`], for an id that people type.
pub fn short(bytes: impl AsRef<[u8]>, digits: usize) -> String {
    of(bytes)[..digits].to_owned()
}

pub fn of_stream(mut reader: impl Read) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match reader.read(&mut buffer)? {
            0 => return Ok(hex(&hasher.finalize())),
            read => hasher.update(&buffer[..read]),
        }
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
