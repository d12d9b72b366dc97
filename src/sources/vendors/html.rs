//! The text of a page.

/// Empty if the markup is beyond reading: a body never decides access.
pub fn to_text(html: &str) -> String {
    let plain = html2text::config::with_decorator(html2text::render::TrivialDecorator::new());
    plain
        .raw_mode(true)
        .allow_width_overflow()
        .string_from_read(html.as_bytes(), 10_000)
        .unwrap_or_default()
}
