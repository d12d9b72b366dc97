//! Adds an entry to a list in someone's YAML file, and leaves their comments and layout alone.

use std::io;
use std::path::Path;

use serde_norway::Value;

use crate::model::{Origin, Problem};
use crate::support::atomic;

/// `entry` is the lines of a list item, without the dash. `keys` lead to the list.
pub fn append(path: Option<&Path>, keys: &[&str], entry: &str) -> Result<(), Problem> {
    let write = || {
        let path = path.ok_or(io::Error::other("the policy has no file of assertions on disk"))?;
        let path = path.canonicalize()?;
        let _lock = atomic::lock_folder_of(&path)?;
        let (old, permissions) = (std::fs::read_to_string(&path)?, path.metadata()?.permissions());
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let (mark, old) = old.split_at(if old.starts_with('\u{feff}') { 3 } else { 0 });
        let new = with_entry(old, keys, entry)
            .ok_or(io::Error::other("its layout leaves no sure place for the assertion"))?;
        atomic::write_file(&path, |out| write!(out, "{mark}{new}"))?;
        std::fs::set_permissions(&path, permissions)
    };
    write().map_err(|cause: io::Error| {
        let origin = path.map(|it| Origin::whole(it.display().to_string())).unwrap_or_default();
        let entry = serde_norway::from_str::<serde_json::Value>(entry).unwrap_or_default();
        origin.error(format!("{cause}; add this under `{}` by hand: {entry}", keys.join(".")))
    })
}

/// `None` unless the result says exactly what the old text said, and the entry.
fn with_entry(old: &str, keys: &[&str], entry: &str) -> Option<String> {
    let mut expected: Value = serde_norway::from_str(old).ok()?;
    let list = keys.iter().try_fold(&mut expected, |value, key| {
        (value.is_null() || value.is_mapping()).then(|| &mut value[*key])
    })?;
    if list.is_null() {
        *list = Value::Sequence(Vec::new());
    }
    list.as_sequence_mut()?.push(serde_norway::from_str(entry).ok()?);
    let is_right =
        |new: &String| serde_norway::from_str::<Value>(new).is_ok_and(|it| it == expected);
    let as_json = || serde_json::from_str::<serde_json::Value>(old).ok();
    let as_json = || as_json().and_then(|_| serde_json::to_string_pretty(&expected).ok());
    inserted(old, keys, entry).filter(is_right).or_else(as_json)
}

fn inserted(old: &str, keys: &[&str], entry: &str) -> Option<String> {
    let mut lines: Vec<String> = old.lines().map(String::from).collect();
    let indent_of = |line: &str| line.len() - line.trim_start().len();
    let has_content = |line: &str| !line.trim().is_empty() && !line.trim().starts_with('#');
    let (mut block, mut indent) = (0..lines.len(), 0);
    for key in keys {
        let heading = format!("{}{key}:", " ".repeat(indent));
        let at = block.clone().find(|&at| lines[at].starts_with(&heading)).unwrap_or_else(|| {
            lines.insert(block.end, heading.clone());
            block.end
        });
        let value = lines[at][heading.len()..].split(" #").next()?.trim().to_owned();
        if matches!(&*value, "[]" | "{}" | "null" | "~") {
            lines[at] = format!("{heading}{}", lines[at][heading.len()..].replacen(&value, "", 1));
            lines[at] = lines[at].trim_end().into();
        } else if value.starts_with('[') && !entry.contains('\n') {
            let end = lines[at].rfind(']')?;
            lines[at].insert_str(end, &format!(", {entry}"));
            return Some(joined(old, &lines));
        }
        let is_inside = |line: &str| {
            let is_item = indent_of(line) == indent && line.trim_start().starts_with("- ");
            !has_content(line) || indent_of(line) > indent || is_item
        };
        let inside = (at + 1..lines.len()).take_while(|&at| is_inside(&lines[at]));
        let inside: Vec<_> = inside.filter(|&at| has_content(&lines[at])).collect();
        indent = inside.first().map_or(indent + 2, |&at| indent_of(&lines[at]));
        block = at + 1..inside.last().unwrap_or(&at) + 1;
    }
    let dashes = std::iter::once("- ").chain(std::iter::repeat("  "));
    let entry = entry.lines().zip(dashes).map(|(line, dash)| format!("{:indent$}{dash}{line}", ""));
    lines.splice(block.end..block.end, entry);
    Some(joined(old, &lines))
}

fn joined(old: &str, lines: &[String]) -> String {
    let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
    lines.join(ending) + ending
}

#[cfg(test)]
mod tests {
    use super::with_entry;

    #[test]
    fn an_entry_joins_its_list_in_any_layout() {
        for (old, new) in [
            ("x: 1", "x: 1\na:\n  b:\n    - e\n"),
            ("a:\r\n  b: [] # none\r\nx: 1", "a:\r\n  b:  # none\r\n    - e\r\nx: 1\r\n"),
            ("a:\n b:\n - d\n\n # next\n c: 1", "a:\n b:\n - d\n - e\n\n # next\n c: 1\n"),
            ("a:\n  c: 1\nx: 1", "a:\n  c: 1\n  b:\n    - e\nx: 1\n"),
            ("a:\n  b: [d]", "a:\n  b: [d, e]\n"),
        ] {
            assert_eq!(with_entry(old, &["a", "b"], "e").as_deref(), Some(new));
        }
        assert_eq!(with_entry("a: {b: [d]}", &["a", "b"], "e"), None);
    }
}
