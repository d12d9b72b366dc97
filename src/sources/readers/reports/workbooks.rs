//! A workbook that has different reports on its tabs is read as a folder of them.

use super::forms::Form;
use super::google;
use crate::sources::table::{is_apart, tab_names};
use crate::sources::{File, Files};

/// Each tab is looked at by itself, which opens the workbook again.
const MOST_TABS: usize = 32;

/// `None` if no workbook has two kinds of report.
pub fn split(files: &Files) -> Option<Files> {
    let parts: Vec<_> = files.all().iter().map(parts_of).collect();
    parts.iter().any(Option::is_some).then(|| {
        let each = parts.into_iter().zip(files.all());
        let all = each.flat_map(|(parts, file)| parts.unwrap_or_else(|| vec![file.clone()]));
        Files::new(files.name(), all.collect())
    })
}

/// The first report keeps the workbook's name, and the tabs that are not understood.
fn parts_of(file: &File) -> Option<Vec<File>> {
    let tabs = (file.extension() == "xlsx").then(|| tab_names(file))?;
    if !(2..=MOST_TABS).contains(&tabs.len()) {
        return None;
    }
    let form = |file: &File| {
        Some((google::form_of(file), Form::of_file(file))).filter(|it| *it != (None, None))
    };
    let first = form(file)?;
    let (mut parts, mut rest) = (Vec::new(), Vec::new());
    for (tab, is_hidden) in tabs {
        let part = file.with_tabs(&format!("{}/{tab}.xlsx", file.name), vec![tab.clone()]);
        match form(&part) {
            Some(other) if other != first && !is_hidden && !is_apart(&tab) => parts.push(part),
            _ => rest.push(tab),
        }
    }
    (!parts.is_empty()).then(|| [parts, vec![file.with_tabs(&file.name, rest)]].concat())
}
