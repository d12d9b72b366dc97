//! From bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

pub const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

/// Unless told to expect Western Europe, the detector takes a lone "Anaïs" for Baltic text.
const EXPECTED_COUNTRY: &[u8] = b"fr";

/// How much the detector is shown, from the first byte that is not UTF-8.
const EVIDENCE: usize = 32 << 10;

#[derive(Debug, thiserror::Error)]
#[error("the text is damaged or in an unknown encoding; save it as UTF-8")]
pub struct Garbled;

/// UTF-8, UTF-16 with a byte-order mark, or an older encoding such as Windows-1252 or Shift JIS.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, Garbled> {
    let (encoding, mark) = match Encoding::for_bom(bytes) {
        Some(marked) => marked,
        None if bytes.iter().take(4).any(|&byte| byte == 0) => return Err(Garbled),
        None => match str::from_utf8(bytes) {
            Ok(text) => return Ok(text.into()),
            Err(error) => (older_encoding(bytes, error.valid_up_to())?, 0),
        },
    };
    encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]).ok_or(Garbled)
}

/// The start of a file, which may end inside a letter. Only good for telling what the file is.
pub fn start(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// What `name` would be if its file, or the file that it should match, were read in a wrong
/// encoding. A guess from a few letters can be wrong, and the two names then differ entirely.
pub fn misreadings(name: &str) -> impl Iterator<Item = String> {
    use encoding_rs::*;
    let encodings = [
        UTF_8,
        WINDOWS_1250,
        WINDOWS_1251,
        WINDOWS_1252,
        WINDOWS_1253,
        WINDOWS_1254,
        WINDOWS_1255,
        WINDOWS_1256,
        WINDOWS_1257,
        WINDOWS_1258,
        WINDOWS_874,
        ISO_8859_2,
        ISO_8859_4,
        ISO_8859_5,
        ISO_8859_6,
        ISO_8859_7,
        ISO_8859_8,
        ISO_8859_13,
        KOI8_U,
        IBM866,
        MACINTOSH,
        SHIFT_JIS,
        EUC_JP,
        EUC_KR,
        GBK,
        BIG5,
    ];
    let mut readings = std::collections::BTreeSet::new();
    for written in encodings.iter().filter(|_| !name.is_ascii()) {
        let (bytes, _, false) = written.encode(name) else { continue };
        let read = |it: &&'static Encoding| {
            it.decode_without_bom_handling_and_without_replacement(&bytes).map(Cow::into_owned)
        };
        readings.extend(encodings.iter().filter_map(read));
    }
    readings.remove(name);
    readings.into_iter()
}

/// Damaged UTF-8 is refused: read as anything else, its names would silently stop matching.
fn older_encoding(bytes: &[u8], from: usize) -> Result<&'static Encoding, Garbled> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..bytes.len().min(from + EVIDENCE)], bytes.len() <= from + EVIDENCE);
    let encoding = detector.guess(Some(EXPECTED_COUNTRY), Utf8Detection::Deny);
    let (mut sound, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|letter| !letter.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    // Some letters of an East Asian encoding are sound UTF-8 by chance.
    let by_chance = if encoding.is_single_byte() { 0 } else { broken / 2 };
    if sound > by_chance { Err(Garbled) } else { Ok(encoding) }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

    use super::*;

    #[test]
    fn short_files_in_older_encodings_keep_their_names() {
        let western = ["Anaïs", "Hélène", "Loïc", "£5", "Þórður", "é"].map(|it| (WINDOWS_1252, it));
        let others = [(SHIFT_JIS, "人事部"), (GBK, "张伟,人力资源部"), (WINDOWS_1251, "кадры")];
        for (encoding, name) in western.into_iter().chain(others) {
            let table = format!("id,name\nu1,{name}\n");
            assert_eq!(text(&encoding.encode(&table).0).unwrap(), table);
        }
    }

    #[test]
    fn damaged_utf8_is_refused() {
        for name in ["Zoë Müller", "人事部", "кадры"].map(str::as_bytes) {
            assert!(text(&[name, b",\xe9\n"].concat()).is_err());
            assert!(text(&[name, b"\n", &name[..name.len() - 1], b"\xc3"].concat()).is_err());
        }
    }
}
