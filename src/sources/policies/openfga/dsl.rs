//! OpenFGA's modelling language.

use winnow::ascii::{space0, space1};
use winnow::combinator::{alt, delimited, eof, opt, peek, preceded, repeat, separated, terminated};
use winnow::token::{one_of, take_till, take_while};
use winnow::{ModalResult, Parser};

use crate::model::{Name, Problem};
use crate::sources::policies::relations::{
    Assignable, CelCondition, Definition, ModelDraft, Rewrite, SetOperator,
};
use crate::sources::policies::syntax::{
    DEEPEST, Failure, TOO_DEEP, cel_block, expect, parse_all, refuse,
};
use crate::sources::policies::text::PolicyText;

const RESERVED: [&str; 7] = ["or", "and", "but", "from", "with", "define", "relations"];

/// Adds what `source` defines to `draft`. Says whether it is a module, and not a whole model.
pub fn parse(source: &PolicyText, draft: &mut ModelDraft) -> Result<bool, Problem> {
    let (mut conditions, first_extension) = (Vec::new(), draft.extended.len());
    let is_module = parse_all(source, |input| {
        let is_module = header(input)?;
        while !input.is_empty() {
            let origin = source.at(input);
            if opt(keyword("condition")).parse_next(input)?.is_some() {
                conditions.push((condition(input)?, origin));
                continue;
            }
            let extends =
                is_module && opt((keyword("extend"), space1)).parse_next(input)?.is_some();
            expect("`type` or `condition`", keyword("type")).parse_next(input)?;
            let type_name =
                Name::from(expect("the type's name", preceded(space1, word)).parse_next(input)?);
            if extends && draft.extended[first_extension..].iter().any(|it| it.0 == type_name) {
                return refuse("each type to be extended once in a file", input);
            }
            (if extends { &mut draft.extended } else { &mut draft.types })
                .push((type_name.clone(), origin));
            line_end(input)?;
            if opt(keyword("relations")).parse_next(input)?.is_some() {
                line_end(input)?;
                expect("`define`", peek(keyword("define"))).parse_next(input)?;
                while opt(keyword("define")).parse_next(input)?.is_some() {
                    let origin = source.at(input);
                    let (name, assignable, rewrite) = definition(input)?;
                    draft.definitions.push(Definition {
                        type_name: type_name.clone(),
                        name,
                        assignable,
                        rewrite,
                        origin,
                    });
                }
            }
        }
        Ok(is_module)
    })?;
    for ((name, parameters, expression), origin) in conditions {
        draft.conditions.push(CelCondition::new(name, parameters, expression, origin)?);
    }
    Ok(is_module)
}

fn header(input: &mut &str) -> ModalResult<bool> {
    blank(input)?;
    let is_module = opt(keyword("module")).parse_next(input)?.is_some();
    if is_module {
        expect("the module's name", preceded(space1, word)).parse_next(input)?;
    } else {
        expect("`model` or `module`", keyword("model")).parse_next(input)?;
        line_end(input)?;
        expect("`schema 1.1`", (keyword("schema"), space1)).parse_next(input)?;
        expect("the schema version 1.1 or 1.2", alt((keyword("1.1"), keyword("1.2"))))
            .parse_next(input)?;
    }
    line_end(input)?;
    Ok(is_module)
}

fn definition(input: &mut &str) -> ModalResult<(Name, Vec<Assignable>, Rewrite)> {
    let name = expect("the relation's name", preceded(space1, relation)).parse_next(input)?;
    expect("`:`", (space0, ':', space0)).parse_next(input)?;
    let mut assignable = Vec::new();
    let rewrite = rewrite(input, Some(&mut assignable), 0)?;
    line_end(input)?;
    Ok((name, assignable, rewrite))
}

/// Only the very first operand may list types, and it puts them in `assignable`.
fn rewrite(
    input: &mut &str,
    assignable: Option<&mut Vec<Assignable>>,
    depth: usize,
) -> ModalResult<Rewrite> {
    let mut operands = vec![operand(input, assignable, depth)?];
    let Some(first) = opt(peek(operator)).parse_next(input)? else { return Ok(operands.remove(0)) };
    while let Some(next) = opt(peek(operator)).parse_next(input)? {
        if next != first || (first == SetOperator::Exclusion && operands.len() == 2) {
            return refuse("brackets, to say which of the operators comes first", input);
        }
        operator(input)?;
        operands.push(operand(input, None, depth)?);
    }
    Ok(Rewrite::Joined(first, operands))
}

fn operator(input: &mut &str) -> ModalResult<SetOperator> {
    let words = alt((
        keyword("or").value(SetOperator::Union),
        keyword("and").value(SetOperator::Intersection),
        (keyword("but"), space1, keyword("not")).value(SetOperator::Exclusion),
    ));
    delimited(space1, words, space0).parse_next(input)
}

fn operand(
    input: &mut &str,
    assignable: Option<&mut Vec<Assignable>>,
    depth: usize,
) -> ModalResult<Rewrite> {
    if depth > DEEPEST {
        return refuse(TOO_DEEP, input);
    }
    if opt(('(', space0)).parse_next(input)?.is_some() {
        let inner = rewrite(input, assignable, depth + 1)?;
        return expect("`)`", (space0, ')')).value(inner).parse_next(input);
    }
    if input.starts_with('[') {
        let Some(all) = assignable else {
            return refuse("a relation, since a list of types comes first", input);
        };
        let each = separated(1.., delimited(blank, restriction, blank), ',');
        *all = delimited('[', each, expect("`,` or `]`", ']')).parse_next(input)?;
        return Ok(Rewrite::Direct);
    }
    let target = expect("a relation, or types in square brackets", relation).parse_next(input)?;
    let through =
        preceded((space1, keyword("from"), space0), expect("a relation after `from`", relation));
    Ok(match opt(through).parse_next(input)? {
        Some(through) => Rewrite::Arrow { through, target, needs_all: false },
        None => Rewrite::Computed(target),
    })
}

fn restriction(input: &mut &str) -> ModalResult<Assignable> {
    let type_name = expect("a type", word).parse_next(input)?.into();
    let is_wildcard = opt(":*").parse_next(input)?.is_some();
    let relation = match is_wildcard {
        true if input.starts_with('#') => return refuse("`,` or `]`", input),
        true => None,
        false => opt(preceded('#', expect("a relation", relation))).parse_next(input)?,
    };
    let condition = preceded((space1, keyword("with"), space0), expect("a condition", word));
    let condition = opt(condition).parse_next(input)?.map(Name::from);
    Ok(Assignable { type_name, relation, is_wildcard, condition, expires: false })
}

type ConditionText = (Name, Vec<(Name, Name)>, String);

fn condition(input: &mut &str) -> ModalResult<ConditionText> {
    let name = expect("the condition's name", delimited(space1, word, space0)).parse_next(input)?;
    let plain = || word.verify(|it: &str| !matches!(it, "list" | "map"));
    let container =
        (alt(("list", "map")), '<', expect("a type that is no list or map", plain()), '>');
    let parameter = (
        expect("a parameter's name", delimited(blank, word, space0)).map(Name::from),
        expect("`:` and a type", preceded((':', space0), alt((container.take(), plain()))))
            .map(Name::from),
    );
    let each = separated(1.., terminated(parameter, blank), ',');
    let parameters = delimited(expect("`(`", '('), each, (expect("`,` or `)`", ')'), blank))
        .parse_next(input)?;
    let expression = cel_block(input, "#")?;
    line_end(input)?;
    Ok((name.into(), parameters, expression))
}

fn word<'a>(input: &mut &'a str) -> ModalResult<&'a str> {
    take_while(1.., |it: char| it.is_ascii_alphanumeric() || "_-./".contains(it)).parse_next(input)
}

fn relation(input: &mut &str) -> ModalResult<Name> {
    word.verify(|it: &str| !RESERVED.contains(&it)).map(Name::from).parse_next(input)
}

fn keyword<'a>(wanted: &'static str) -> impl Parser<&'a str, (), Failure> {
    word.verify(move |it: &str| it == wanted).void()
}

/// Space, line ends and comments.
fn blank(input: &mut &str) -> ModalResult<()> {
    let space = take_while(1.., char::is_whitespace).void();
    repeat(0.., alt((space, ('#', take_till(0.., '\n')).void()))).parse_next(input)
}

fn line_end(input: &mut &str) -> ModalResult<()> {
    let end = peek(alt((one_of(['\n', '\r', '#']).void(), eof.void())));
    (space0, expect("the end of the line", end), blank).void().parse_next(input)
}
