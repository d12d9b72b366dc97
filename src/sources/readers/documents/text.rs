//! The words in a document. They are for search, and decide nothing about access.

use std::io::{BufReader, Read};
use std::sync::LazyLock;

use quick_xml::events::Event;
use regex::Regex;

use super::pdf;
use crate::model::Problem;
use crate::sources::files::archive;
use crate::sources::table::workbook;
use crate::sources::{File, limits};

pub const EXTENSIONS: [&str; 8] = ["md", "markdown", "txt", "html", "htm", "docx", "pptx", "pdf"];

const NEED_NO_END: &str =
    "br hr img input link meta area col source wbr p li dt dd tr td th option a";

#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error(transparent)]
    Limit(#[from] limits::Exceeded),
    #[error(transparent)]
    Archive(#[from] archive::ArchiveError),
    #[error(transparent)]
    Html(#[from] html2text::Error),
    #[error(transparent)]
    Xml(#[from] quick_xml::Error),
    #[error(transparent)]
    Pdf(#[from] pdf::PdfError),
    #[error("it holds no Word document or slides")]
    NotOffice,
}

pub fn of(file: &File) -> Result<String, Problem> {
    limits::DOCUMENT.check(file.size(), &file.origin())?;
    let text = match &*file.extension() {
        "html" | "htm" => html_text(&file.text()?),
        "docx" => office_text(&file.bytes()?, &["word/document."]),
        "pptx" => office_text(&file.bytes()?, &["ppt/slides/slide", "ppt/notesSlides/notesSlide"]),
        "xlsx" => return workbook_text(file),
        "pdf" => pdf::text(&file.bytes()?).map_err(Into::into),
        _ => Ok(file.text()?),
    };
    text.map_err(|why| file.origin().error(format!("its text cannot be read: {why}")))
}

pub fn html_text(html: &str) -> Result<String, TextError> {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<(/?)([A-Za-z][^\s<>/]*)[^<>]*>").expect("a valid pattern"));
    let tags = TAG.captures_iter(html).filter(|tag| {
        !tag[0].ends_with("/>")
            && !NEED_NO_END.split(' ').any(|it| it.eq_ignore_ascii_case(&tag[2]))
    });
    limits::check_depth(tags.map(|tag| tag[1].is_empty()))?;
    let plain = html2text::config::with_decorator(html2text::render::TrivialDecorator::new());
    Ok(plain.raw_mode(true).allow_width_overflow().string_from_read(html.as_bytes(), 10_000)?)
}

/// The YAML between two `---` lines at the top, and what follows. An unclosed block is an error.
pub fn front_matter(text: &str) -> Option<Result<(&str, &str), &'static str>> {
    let text = text.trim_start();
    if let Some((toml, _)) = text.strip_prefix("+++").and_then(|rest| rest.split_once("+++"))
        && ["allow", "deny", "confidential"].iter().any(|field| toml.contains(field))
    {
        return Some(Err("it is TOML; write it as YAML, between lines of ---"));
    }
    let mut lines = text.split_inclusive('\n');
    let start = lines.next().filter(|line| line.trim_end() == "---")?.len();
    let mut end = start;
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return Some(Ok((&text[start..end], &text[end + line.len()..])));
        }
        end += line.len();
    }
    Some(Err("it is never closed; end it with a line of ---"))
}

/// Every sheet, hidden ones too: a row to a line.
fn workbook_text(file: &File) -> Result<String, Problem> {
    let mut text = String::new();
    for row in workbook::tabs(file)?.iter().flat_map(|tab| &tab.rows) {
        text += &Vec::from_iter(row.cells.iter().filter(|cell| !cell.is_empty())).join("\t");
        text.push('\n');
    }
    Ok(text)
}

/// The text of the parts whose names start with one of `starts`, in the order of their numbers.
fn office_text(bytes: &[u8], starts: &[&str]) -> Result<String, TextError> {
    let mut archive = archive::checked(bytes)?;
    let mut parts = Vec::new();
    for at in 0..archive.len() {
        let part = archive.by_index(at).map_err(|_| TextError::NotOffice)?;
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        if let Some(kind) = starts.iter().position(|start| name.starts_with(start)) {
            parts.push((kind, name.len(), name, paragraphs(part)?));
        }
    }
    parts.sort();
    if parts.is_empty() {
        Err(TextError::NotOffice)
    } else {
        Ok(parts.into_iter().map(|it| it.3).collect())
    }
}

fn paragraphs(part: impl Read) -> Result<String, TextError> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
    let (mut text, mut buffer, mut in_run) = (String::new(), Vec::new(), false);
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => in_run = matches!(tag.name().0, "w:t" | "a:t"),
            Event::End(tag) => {
                in_run = false;
                text.extend(matches!(tag.name().0, "w:p" | "a:p").then_some('\n'));
            }
            Event::Empty(tag) if matches!(tag.name().0, "w:tab" | "w:br" | "a:br") => {
                text.push(' ')
            }
            Event::Text(run) if in_run => text.push_str(&run),
            Event::GeneralRef(entity) if in_run => {
                text.push_str(
                    &quick_xml::escape::unescape(&format!("&{};", &*entity)).unwrap_or_default(),
                );
            }
            Event::Eof => return Ok(text),
            _ => {}
        }
        buffer.clear();
    }
}
