//! The text of a PDF. The library sets no limit of its own, so the work is measured beforehand.

use std::io::Read;
use std::sync::LazyLock;

use flate2::read::DeflateDecoder;
use pdf_extract::content::Content;
use pdf_extract::{Dictionary, Document, Object, OutputError, PlainTextOutput, Stream};
use regex::bytes::Regex;

use crate::sources::limits;

#[derive(Debug, thiserror::Error)]
pub enum PdfError {
    #[error(
        "it unpacks to far more than a PDF of its size should; print it to a new PDF, or save it as text"
    )]
    TooLarge,
    #[error("it uses a part of PDF that is not supported")]
    Unsupported,
    #[error(transparent)]
    Unreadable(#[from] pdf_extract::Error),
    #[error(transparent)]
    Text(#[from] OutputError),
}

/// Pages in trees, and forms in forms.
const DEEPEST: usize = 32;
/// Each saved graphics state takes hundreds of bytes.
const MOST_SAVED_STATES: usize = 100_000;
/// LZW has no decoder here that can be stopped, and unpacks up to some thousand times.
const LARGEST_LZW: usize = 64 << 10;
/// What it costs to draw even an empty form.
const LEAST_COST: usize = 256;

/// The streams that the library unpacks while it loads, with their dictionaries.
static INDEX_STREAM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s-u)/(?:XRef|ObjStm)\b.*?stream(?:\r\n|\n|\r)?").expect("a valid pattern")
});

/// Bytes that may still be unpacked or drawn.
struct Budget(usize);

pub fn text(bytes: &[u8]) -> Result<String, PdfError> {
    // The library panics on fonts and streams that it does not know.
    std::panic::catch_unwind(|| read(bytes)).unwrap_or(Err(PdfError::Unsupported))
}

fn read(bytes: &[u8]) -> Result<String, PdfError> {
    let most = limits::pdf_bytes(bytes.len());
    let mut unpacking = Budget(most);
    for found in INDEX_STREAM.find_iter(bytes) {
        unpacking.nested_flate(&bytes[found.end()..])?;
    }
    let mut document = Document::load_mem(bytes)?;
    if document.is_encrypted() {
        document.decrypt("")?;
    }
    for object in document.objects.values_mut() {
        if let Object::Stream(stream) = object {
            unpacking.unpack(stream)?;
        }
    }
    let mut drawing = Budget(most);
    for page in document.get_pages().into_values() {
        let contents = document.get_page_contents(page).into_iter();
        let streams =
            contents.filter_map(|id| document.get_object(id).and_then(Object::as_stream).ok());
        if streams.map(|stream| stream.content.len()).sum::<usize>() > limits::PDF_PAGE_BYTES {
            return Err(PdfError::TooLarge);
        }
        let resources = resources_of(&document, document.get_dictionary(page)?)?;
        drawing.draw(&document, &document.get_page_content(page)?, resources, 0)?;
    }
    let mut text = String::new();
    pdf_extract::output_doc(&document, &mut PlainTextOutput::new(&mut text))?;
    Ok(text)
}

impl Budget {
    fn spend(&mut self, bytes: usize) -> Result<(), PdfError> {
        self.0 = self.0.checked_sub(bytes).ok_or(PdfError::TooLarge)?;
        Ok(())
    }

    /// A damaged stream gives what comes before the damage, as it does in the library.
    fn inflate(&mut self, zlib: &[u8]) -> Result<Vec<u8>, PdfError> {
        let mut plain = Vec::new();
        let decoder = DeflateDecoder::new(zlib.get(2..).unwrap_or_default());
        let _ = decoder.take(self.0 as u64 + 1).read_to_end(&mut plain);
        self.spend(plain.len()).map(|()| plain)
    }

    /// Measures a stream whose dictionary has not been parsed, by unpacking it while that works.
    fn nested_flate(&mut self, packed: &[u8]) -> Result<(), PdfError> {
        let mut plain = self.inflate(packed)?;
        while !plain.is_empty() {
            self.spend(LEAST_COST)?;
            plain = self.inflate(&plain)?;
        }
        Ok(())
    }

    /// Pictures and attachments hold no text, so they are emptied.
    fn unpack(&mut self, stream: &mut Stream) -> Result<(), PdfError> {
        let is = |key: &[u8], name: &[u8]| {
            stream.dict.get(key).and_then(Object::as_name).is_ok_and(|it| it == name)
        };
        if is(b"Subtype", b"Image")
            || is(b"Type", b"EmbeddedFile")
            || is(b"Type", b"XRef")
            || is(b"Type", b"ObjStm")
        {
            stream.set_plain_content(Vec::new());
            return Ok(());
        }
        let mut content = stream.content.clone();
        for filter in stream.filters().unwrap_or_default() {
            content = match filter {
                b"FlateDecode" => self.inflate(&content)?,
                b"LZWDecode" if content.len() > LARGEST_LZW => return Err(PdfError::TooLarge),
                _ => {
                    let mut step = Dictionary::new();
                    step.set("Filter", Object::Name(filter.into()));
                    let plain =
                        Stream::new(step, content).decompressed_content().unwrap_or_default();
                    self.spend(plain.len()).map(|()| plain)?
                }
            };
        }
        if stream.dict.has(b"DecodeParms") {
            content = stream.decompressed_content().unwrap_or_default();
        }
        stream.set_plain_content(content);
        Ok(())
    }

    /// A form may draw other forms, many times over, or itself.
    fn draw(
        &mut self,
        document: &Document,
        content: &[u8],
        resources: Option<&Dictionary>,
        depth: usize,
    ) -> Result<(), PdfError> {
        self.spend(content.len().max(LEAST_COST))?;
        let times = |letter: u8| content.iter().filter(|&&byte| byte == letter).count();
        if depth > DEEPEST
            || content.len() > limits::PDF_PAGE_BYTES
            || times(b'q') > MOST_SAVED_STATES
        {
            return Err(PdfError::TooLarge);
        }
        let Some(forms) = resources.and_then(|it| dictionary(document, it, b"XObject")) else {
            return Ok(());
        };
        if !content.windows(2).any(|pair| pair == b"Do") {
            return Ok(());
        }
        let calls =
            Content::decode(content)?.operations.into_iter().filter(|it| it.operator == "Do");
        for call in calls.collect::<Vec<_>>() {
            let name = call.operands.first().ok_or(PdfError::Unsupported)?.as_name()?;
            let form = forms.get_deref(name, document)?.as_stream()?;
            let own = dictionary(document, &form.dict, b"Resources");
            self.draw(document, &form.content, own.or(resources), depth + 1)?;
        }
        Ok(())
    }
}

/// The page's own, or the nearest ancestor's. The library would follow a circle of parents for ever.
fn resources_of<'a>(
    document: &'a Document,
    page: &'a Dictionary,
) -> Result<Option<&'a Dictionary>, PdfError> {
    let mut lineage = std::iter::successors(Some(page), |it| dictionary(document, it, b"Parent"));
    if lineage.clone().nth(DEEPEST).is_some() {
        return Err(PdfError::Unsupported);
    }
    Ok(lineage.find_map(|it| dictionary(document, it, b"Resources")))
}

fn dictionary<'a>(
    document: &'a Document,
    within: &'a Dictionary,
    key: &[u8],
) -> Option<&'a Dictionary> {
    within.get_deref(key, document).and_then(Object::as_dict).ok()
}
