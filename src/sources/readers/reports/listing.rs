//! Tells the output of `icacls`, which has no header, from other text.

use std::sync::LazyLock;

use regex::Regex;

use crate::sources::File;
use crate::support::decode;

static RIGHTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\S:\([A-Z,]+\)").expect("a valid pattern"));
/// A line of SDDL.
pub static DESCRIPTOR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^D:[A-Z_]*(\([AD];|$)").expect("a valid pattern"));

pub fn is_icacls(file: &File, start: &[u8]) -> bool {
    if !matches!(&*file.extension(), "txt" | "log" | "acl" | "acls" | "out" | "csv" | "") {
        return false;
    }
    let text = as_saved(start).unwrap_or_else(|| decode::start(start).into());
    let top: Vec<_> = text.lines().filter(|it| !it.trim().is_empty()).take(40).collect();
    let entries = top.iter().filter(|it| RIGHTS.is_match(it) || DESCRIPTOR.is_match(it)).count();
    let has_summary = top.last().is_some_and(|it| it.contains(" files; Failed processing "));
    (entries > 0 && 3 * entries >= top.len()) || has_summary
}

/// `/save` writes UTF-16 with no byte-order mark.
pub fn as_saved(bytes: &[u8]) -> Option<String> {
    let is_bare = matches!(bytes, [first, 0, ..] if *first != 0);
    is_bare.then(|| encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into())
}

/// The Command Prompt writes Western European text in code page 850, which no detector knows.
/// Its letters stand inside Latin words, and have the codes that Windows-1252 keeps for signs.
pub fn as_console(bytes: &[u8]) -> Option<String> {
    const UPPER_HALF: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐└┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u{ad}±‗¾¶§÷¸°¨·¹³²■\u{a0}";
    if str::from_utf8(bytes).is_ok() || encoding_rs::Encoding::for_bom(bytes).is_some() {
        return None;
    }
    let is_latin =
        |at: usize| bytes.get(at..at + 2).is_some_and(|it| it.iter().all(u8::is_ascii_alphabetic));
    let high: Vec<_> = (0..bytes.len()).filter(|&at| !bytes[at].is_ascii()).collect();
    let letters = high.iter().filter(|&&at| matches!(bytes[at], 0x80..=0xa5 | 0xe1));
    // An apostrophe or a dash of Windows-1252 stands inside words too.
    let in_words = letters.clone().filter(|&&at| {
        !matches!(bytes[at], 0x92 | 0x96 | 0xe1)
            && (is_latin(at + 1) || is_latin(at.saturating_sub(2)))
    });
    if 2 * letters.count() < high.len() || 4 * in_words.count() < high.len() {
        // Some runs of Cyrillic in code page 866 are UTF-8 by chance, and so look like damage.
        let is_cyrillic = high.iter().all(|&at| matches!(bytes[at], 0x80..=0xaf | 0xe0..=0xf1));
        return (is_cyrillic && decode::text(bytes).is_err())
            .then(|| encoding_rs::IBM866.decode_without_bom_handling(bytes).0.into());
    }
    let upper: Vec<_> = UPPER_HALF.chars().collect();
    let letter =
        |&byte: &u8| byte.checked_sub(0x80).map_or(byte.into(), |at| upper[usize::from(at)]);
    Some(bytes.iter().map(letter).collect())
}
