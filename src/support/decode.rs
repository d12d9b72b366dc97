//! From bytes to text.

use std::borrow::Cow;

use encoding_rs::{Encoding, WINDOWS_1252};

pub const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, thiserror::Error)]
#[error("the text is damaged or in an unknown encoding; save it as UTF-8")]
pub struct Garbled;

/// UTF-8, UTF-16 with a byte-order mark, or Windows-1252.
///
/// Damaged UTF-8 is refused: read as Windows-1252, its names would silently stop matching.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Garbled> {
    if let Some((encoding, mark)) = Encoding::for_bom(bytes) {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
        return text.ok_or(Garbled);
    }
    match str::from_utf8(bytes) {
        _ if bytes.iter().take(4).any(|&byte| byte == 0) => Err(Garbled),
        Ok(text) => Ok(text.into()),
        Err(_) if bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) => {
            Ok(WINDOWS_1252.decode_without_bom_handling(bytes).0)
        }
        Err(_) => Err(Garbled),
    }
}
