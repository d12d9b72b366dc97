//! SpiceDB's schema language.

use rustc_hash::FxHashMap;
use winnow::combinator::{alt, delimited, not, opt, preceded, repeat, separated, terminated};
use winnow::token::{take_till, take_until, take_while};
use winnow::{ModalResult, Parser};

use crate::model::{Name, Origin, Problem};
use crate::sources::policies::relations::{
    Assignable, CelCondition, Definition, ModelDraft, Rewrite, SetOperator,
};
use crate::sources::policies::syntax::{
    DEEPEST, Failure, TOO_DEEP, cel_block, expect, parse_all, refuse,
};
use crate::sources::policies::text::PolicyText;

/// The loosest first: `a + b & c` is `(a + b) & c`.
const OPERATORS: [(&str, SetOperator); 3] =
    [("-", SetOperator::Exclusion), ("&", SetOperator::Intersection), ("+", SetOperator::Union)];
const FLAGS: [&str; 5] = ["expiration", "typechecking", "self", "partial", "import"];
const RESERVED: [&str; 5] = ["definition", "caveat", "relation", "permission", "with"];

/// A schema that may lie in several files.
#[derive(Default)]
pub struct SchemaDraft {
    model: ModelDraft,
    bodies: Vec<(Name, Body)>,
    partials: FxHashMap<Name, Body>,
    /// The files that those read so far import, and where.
    pub imports: Vec<(String, Origin)>,
    has_self: bool,
}

#[derive(Default)]
struct Body {
    definitions: Vec<Definition>,
    partials: Vec<(Name, Origin)>,
}

impl SchemaDraft {
    pub fn parse(&mut self, source: &PolicyText) -> Result<(), Problem> {
        let mut caveats = Vec::new();
        parse_all(source, |input| {
            blank(input)?;
            while !input.is_empty() {
                let origin = source.at(input);
                let known = ["definition", "caveat", "use", "partial", "import"];
                let opening = path.verify(|it: &str| known.contains(&it));
                match expect("`definition` or `caveat`", opening).parse_next(input)? {
                    "use" => {
                        let flag = expect(
                            "a feature that SpiceDB has",
                            path.verify(|it: &str| FLAGS.contains(&it)),
                        );
                        self.has_self |= { flag }.parse_next(input)? == "self";
                    }
                    "import" => {
                        let quoted = |quote: char| {
                            delimited(quote, take_till(1.., [quote, '\n']), (quote, blank))
                        };
                        let file = expect("a path in quotes", alt((quoted('"'), quoted('\''))))
                            .parse_next(input)?;
                        self.imports.push((file.into(), origin));
                    }
                    "caveat" => caveats.push((caveat(input)?, origin)),
                    kind => {
                        let name = Name::from(expect("a name", path).parse_next(input)?);
                        let body = self.body(source, input)?;
                        if kind == "definition" {
                            self.model.types.push((name.clone(), origin));
                            self.bodies.push((name, body));
                        } else if self.partials.insert(name, body).is_some() {
                            return refuse("each partial to have a name of its own", input);
                        }
                    }
                }
                opt(sign(";")).parse_next(input)?;
            }
            Ok(())
        })?;
        for ((name, parameters, expression), origin) in caveats {
            self.model.conditions.push(CelCondition::new(name, parameters, expression, origin)?);
        }
        Ok(())
    }

    /// Writes each partial out where it is used.
    pub fn finish(mut self) -> Result<ModelDraft, Problem> {
        for (type_name, own) in &self.bodies {
            let (mut pending, mut used) = (vec![own], Vec::new());
            while let Some(body) = pending.pop() {
                let definitions = body.definitions.iter().cloned();
                self.model.definitions.extend(
                    definitions.map(|it| Definition { type_name: type_name.clone(), ..it }),
                );
                for (name, origin) in &body.partials {
                    if used.contains(&name) {
                        return Err(origin.error(format!(
                            "{type_name} takes in the partial {name} twice; remove one"
                        )));
                    }
                    used.push(name);
                    let missing =
                        || origin.error(format!("there is no partial `{name}`; define it"));
                    pending.push(self.partials.get(name).ok_or_else(missing)?);
                }
            }
        }
        Ok(self.model)
    }

    fn body(&self, source: &PolicyText, input: &mut &str) -> ModalResult<Body> {
        expect("`{`", sign("{")).parse_next(input)?;
        let mut body = Body::default();
        while opt(sign("}")).parse_next(input)?.is_none() {
            let origin = source.at(input);
            let opening = alt((keyword("relation"), keyword("permission"), sign("...")));
            let kind = expect("`relation`, `permission` or `}`", opening).parse_next(input)?;
            let name = expect("a name", name).parse_next(input)?;
            let (assignable, rewrite) = match kind {
                "relation" => {
                    let types = separated(1.., assignable, sign("|"));
                    (
                        preceded(expect("`:`", sign(":")), types).parse_next(input)?,
                        Some(Rewrite::Direct),
                    )
                }
                "permission" => {
                    let types =
                        separated::<_, _, (), _, _, _, _>(1.., expect("a type", path), sign("|"));
                    (opt((sign(":"), types)), expect("`=`", sign("="))).parse_next(input)?;
                    (Vec::new(), Some(self.expression(input, 0, 0)?))
                }
                _ => (Vec::new(), None),
            };
            match rewrite {
                Some(rewrite) => body.definitions.push(Definition {
                    type_name: Name::default(),
                    name,
                    assignable,
                    rewrite,
                    origin,
                }),
                None => body.partials.push((name, origin)),
            }
            opt(sign(";")).parse_next(input)?;
        }
        Ok(body)
    }

    fn expression(&self, input: &mut &str, level: usize, depth: usize) -> ModalResult<Rewrite> {
        let Some(&(symbol, operator)) = OPERATORS.get(level) else {
            return self.operand(input, depth);
        };
        let operand = |input: &mut &str| self.expression(input, level + 1, depth);
        let operands = separated(1.., operand, (not("->"), sign(symbol))).parse_next(input)?;
        Ok(Rewrite::joined(operator, operands))
    }

    fn operand(&self, input: &mut &str, depth: usize) -> ModalResult<Rewrite> {
        if depth > DEEPEST {
            return refuse(TOO_DEEP, input);
        }
        if opt(sign("(")).parse_next(input)?.is_some() {
            let inner = self.expression(input, 0, depth + 1)?;
            return expect("`)`", sign(")")).value(inner).parse_next(input);
        }
        let first = expect("a relation or a permission", name).parse_next(input)?;
        let target = || expect("a relation or a permission", name);
        let function = expect(
            "`any` or `all`",
            alt((keyword("any").value(false), keyword("all").value(true))),
        );
        let called = delimited(expect("`(`", sign("(")), target(), expect("`)`", sign(")")));
        let arrow = alt((
            preceded(sign("->"), target()).map(|target| (false, target)),
            preceded((not("..."), sign(".")), (function, called)),
        ));
        Ok(match opt(arrow).parse_next(input)? {
            Some(_) if input.starts_with("->") => {
                return refuse("one arrow at a time; add a permission for the next", input);
            }
            Some((needs_all, target)) => Rewrite::Arrow { through: first, target, needs_all },
            None if first == "nil" => Rewrite::Joined(SetOperator::Union, Vec::new()),
            None if first == "self" && self.has_self => Rewrite::Itself,
            None => Rewrite::Computed(first),
        })
    }
}

fn assignable(input: &mut &str) -> ModalResult<Assignable> {
    let mut it = Assignable {
        type_name: expect("a type", path).parse_next(input)?.into(),
        ..Assignable::default()
    };
    it.is_wildcard = opt((sign(":"), expect("`*`", sign("*")))).parse_next(input)?.is_some();
    if !it.is_wildcard {
        let relation = expect("a relation", alt((sign("...").value(None), name.map(Some))));
        it.relation = opt(preceded(sign("#"), relation)).parse_next(input)?.flatten();
    }
    match opt(preceded(keyword("with"), expect("a caveat", path))).parse_next(input)? {
        Some("expiration") => it.expires = true,
        Some(caveat) => {
            let more = (keyword("and"), expect("`expiration`", keyword("expiration")));
            (it.condition, it.expires) =
                (Some(caveat.into()), opt(more).parse_next(input)?.is_some());
        }
        None => {}
    }
    Ok(it)
}

type CaveatText = (Name, Vec<(Name, Name)>, String);

fn caveat(input: &mut &str) -> ModalResult<CaveatText> {
    let own = expect("the caveat's name", path).parse_next(input)?;
    let type_name = take_while(1..200, |it: char| it.is_ascii_alphabetic() || "<> ".contains(it));
    let type_name = terminated(type_name, blank).map(|it: &str| Name::from(it.replace(' ', "")));
    let each = separated(
        1..,
        (expect("a parameter's name", path).map(Name::from), expect("a type", type_name)),
        sign(","),
    );
    let parameters = delimited(expect("`(`", sign("(")), each, expect("`,` or `)`", sign(")")))
        .parse_next(input)?;
    let expression = cel_block(input, "//")?;
    blank(input)?;
    Ok((own.into(), parameters, expression))
}

/// A name with any prefixes, and the blank after it.
fn path<'a>(input: &mut &'a str) -> ModalResult<&'a str> {
    let segment = take_while(1.., |it: char| it.is_alphanumeric() || it == '_');
    terminated(separated::<_, _, (), _, _, _, _>(1.., segment, '/').take(), blank).parse_next(input)
}

fn name(input: &mut &str) -> ModalResult<Name> {
    path.verify(|it: &str| !RESERVED.contains(&it) && !it.contains('/'))
        .map(Name::from)
        .parse_next(input)
}

fn keyword<'a>(wanted: &'static str) -> impl Parser<&'a str, &'a str, Failure> {
    path.verify(move |it: &str| it == wanted)
}

fn sign<'a>(wanted: &'static str) -> impl Parser<&'a str, &'a str, Failure> {
    terminated(wanted, blank)
}

/// Space, line ends and comments.
fn blank(input: &mut &str) -> ModalResult<()> {
    let space = take_while(1.., char::is_whitespace).void();
    let remark = ("/*", expect("`*/` to end the comment", take_until(0.., "*/")), "*/").void();
    repeat(0.., alt((space, ("//", take_till(0.., '\n')).void(), remark))).parse_next(input)
}
