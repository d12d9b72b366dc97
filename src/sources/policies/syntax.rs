//! What the parsers of OpenFGA's and SpiceDB's languages share.

use winnow::combinator::{alt, cut_err, delimited, fail, preceded, repeat, terminated};
use winnow::error::{ContextError, ErrMode, StrContext};
use winnow::token::{any, none_of, take_till, take_until};
use winnow::{ModalResult, Parser};

use super::text::PolicyText;
use crate::model::Problem;

pub type Failure = ErrMode<ContextError>;

/// How deep brackets may lie in a definition or a condition.
pub const DEEPEST: usize = 24;
pub const TOO_DEEP: &str = "brackets at most 24 deep";

/// Runs `parser` on all of `source`.
pub fn parse_all<'a, T>(
    source: &'a PolicyText,
    parser: impl FnOnce(&mut &'a str) -> ModalResult<T>,
) -> Result<T, Problem> {
    let mut rest = source.text.as_str();
    parser(&mut rest).map_err(|failure| {
        let context = failure.into_inner().unwrap_or_default();
        let wanted = context.context().find_map(|it| match it {
            StrContext::Label(wanted) => Some(*wanted),
            _ => None,
        });
        let line = rest.lines().next().unwrap_or_default().trim();
        let found = match line.split_whitespace().next() {
            Some(word) => format!("`{}`", &word[..word.floor_char_boundary(40)]),
            None if rest.trim().is_empty() => "the end".into(),
            None => "the end of the line".into(),
        };
        let read = source.text[..source.text.len() - rest.len()].trim_end();
        let place = if line.is_empty() { &read[read.len()..] } else { rest };
        source.at(place).error(format!("expected {}, and found {found}", wanted.unwrap_or("more")))
    })
}

/// `parser` must match here. `wanted` says what, to someone whose text does not.
pub fn expect<'a, T>(
    wanted: &'static str,
    parser: impl Parser<&'a str, T, Failure>,
) -> impl Parser<&'a str, T, Failure> {
    cut_err(parser).context(StrContext::Label(wanted))
}

pub fn refuse<T>(wanted: &'static str, input: &mut &str) -> ModalResult<T> {
    expect(wanted, fail).parse_next(input)
}

/// A CEL expression in braces, without the comments that begin with `comment`.
pub fn cel_block(input: &mut &str, comment: &'static str) -> ModalResult<String> {
    expect("`{`", '{').parse_next(input)?;
    let (mut expression, mut depth) = (String::new(), 0_usize);
    loop {
        let opening = alt((comment, "//", "/*"));
        let remark = opening.flat_map(|opening| {
            move |input: &mut &str| match opening {
                "/*" => terminated(take_until(0.., "*/"), "*/").void().parse_next(input),
                _ => take_till(0.., '\n').void().parse_next(input),
            }
        });
        let piece = alt((remark.value(" "), cel_string.take(), any.take()));
        match expect("`}` to end the expression", piece).parse_next(input)? {
            "}" if depth == 0 => return Ok(expression.trim().into()),
            piece => {
                depth += usize::from(matches!(piece, "{" | "(" | "["));
                depth = depth.saturating_sub(usize::from(matches!(piece, "}" | ")" | "]")));
                if depth > DEEPEST {
                    return refuse(TOO_DEEP, input);
                }
                expression.push_str(piece);
            }
        }
    }
}

fn cel_string(input: &mut &str) -> ModalResult<()> {
    let long = |quotes| delimited(quotes, take_until(0.., quotes), quotes).void();
    let short = |quote: char| {
        let letter = alt((preceded('\\', any), none_of([quote, '\n'])));
        delimited(quote, repeat::<_, _, (), _, _>(0.., letter), quote)
    };
    alt((long("\"\"\""), long("'''"), short('"'), short('\''))).parse_next(input)
}
