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

/// The Command Prompt writes no Unicode, and does not say which code page it used.
pub fn is_from_console(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err()
        && encoding_rs::Encoding::for_bom(bytes).is_none()
        && as_saved(bytes).is_none()
}
