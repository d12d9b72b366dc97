//! The conditions of `where`.

use std::cmp::Ordering;

use super::scan::Scanner;
use super::table::number;
use super::{QueryError, Value};
use crate::model::facts::split_list;
use crate::model::{Name, name};

pub struct Condition {
    pub field: Name,
    test: Test,
}

enum Test {
    Is(Vec<Name>),
    IsNot(Vec<Name>),
    /// Lowercase.
    Contains(String),
    Compares(f64, fn(Ordering) -> bool),
}

/// Longest first, so that `<=` is not read as `<`.
const OPERATORS: [&str; 7] = ["!=", "<=", ">=", "=", "~", "<", ">"];
const ABSENT: &str = "_none";

impl Condition {
    pub fn parse(scanner: &mut Scanner) -> Result<Self, QueryError> {
        let start = *scanner;
        let Some((field, operator)) = field_and_operator(scanner) else {
            return Err(start.error(
                "expected a condition such as status=open; the operators are = != ~ < <= > >=",
            ));
        };
        let at_value = *scanner;
        let value = match scanner.quoted()? {
            Some(text) => text,
            None => unquoted_value(scanner, start, operator)?.into(),
        };
        let compares =
            |holds| match number(&value) {
                Some(bound) => Ok(Test::Compares(bound, holds)),
                None => Err(at_value
                    .error(format!("{operator} compares numbers, and {value:?} is not one"))),
            };
        // The whole value counts too, or no text with a comma in it could be found.
        let choices = || split_list(&value).chain([name(&value)]).collect();
        let test = match operator {
            "=" => Test::Is(choices()),
            "!=" => Test::IsNot(choices()),
            "~" => Test::Contains(value.to_lowercase()),
            "<" => compares(Ordering::is_lt)?,
            "<=" => compares(Ordering::is_le)?,
            ">" => compares(Ordering::is_gt)?,
            _ => compares(Ordering::is_ge)?,
        };
        Ok(Self { field: name(field), test })
    }

    /// What `=` or `!=` compares with: each part between commas, and last the whole.
    pub fn choices(&self) -> &[Name] {
        match &self.test {
            Test::Is(choices) | Test::IsNot(choices) => choices,
            Test::Contains(_) | Test::Compares(..) => &[],
        }
    }

    /// A list meets a condition if any of its members does.
    pub fn holds(&self, value: &Value) -> bool {
        let members = value.members();
        let is_one_of = |choices: &[Name]| match value {
            Value::Missing => choices.iter().any(|choice| choice == ABSENT),
            Value::Number(own) => choices.iter().any(|choice| number(choice) == Some(*own)),
            Value::Flag(_) => choices.iter().any(|choice| choice.eq_ignore_ascii_case(&members[0])),
            _ => members.iter().any(|member| choices.contains(&name(member))),
        };
        match &self.test {
            Test::Is(choices) => is_one_of(choices),
            Test::IsNot(choices) => !is_one_of(choices),
            Test::Contains(part) => members.iter().any(|text| text.to_lowercase().contains(part)),
            Test::Compares(bound, holds) => (members.iter()).any(|member| {
                number(member).and_then(|own| own.partial_cmp(bound)).is_some_and(holds)
            }),
        }
    }
}

fn field_and_operator<'a>(scanner: &mut Scanner<'a>) -> Option<(&'a str, &'static str)> {
    let field = scanner.take_while(|c| c.is_alphanumeric() || "_-.".contains(c));
    let operator = OPERATORS.into_iter().find(|operator| scanner.eat(operator))?;
    (!field.is_empty()).then_some((field, operator))
}

fn starts_a_condition(mut scanner: Scanner) -> bool {
    field_and_operator(&mut scanner).is_some()
}

/// Every word up to the next condition, so that `owner=Ada Quill status=open` needs no quotes.
fn unquoted_value<'a>(
    scanner: &mut Scanner<'a>,
    condition: Scanner,
    operator: &str,
) -> Result<&'a str, QueryError> {
    let start = scanner.at();
    let after_a_space = condition.rest()[..start - condition.at()].ends_with(char::is_whitespace);
    if scanner.at_end_of_stage() || (after_a_space && starts_a_condition(*scanner)) {
        return Err(
            scanner.error(format!("expected a value after {operator}; {ABSENT} means absent"))
        );
    }
    if scanner.rest().starts_with(['=', '<', '>', '~']) {
        return Err(scanner.error("unknown operator; the operators are = != ~ < <= > >="));
    }
    scanner.bare_word();
    while !scanner.at_end_of_stage() && !starts_a_condition(*scanner) {
        let before = *scanner;
        let word = scanner.bare_word();
        if starts_a_condition(*scanner) && word.eq_ignore_ascii_case("and") {
            return Ok(before.since(start));
        }
        if starts_a_condition(*scanner) && word.eq_ignore_ascii_case("or") {
            return Err(before.error("every condition must hold; for either value write field=a,b"));
        }
    }
    Ok(scanner.since(start))
}
