//! OpenFGA's conditions and SpiceDB's caveats, which are both CEL.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, LazyLock};

use cel::extractors::This;
use cel::objects::Opaque;
use cel::{Context, Env, ExecutionError, Program, RuntimeOptions, Value};
use serde_json::Value as Json;

use crate::model::rulebook::RequestContext;
use crate::model::{Name, Origin, Problem};

const SIMPLE_TYPES: [&str; 10] = [
    "int",
    "uint",
    "double",
    "bool",
    "string",
    "bytes",
    "duration",
    "timestamp",
    "ipaddress",
    "any",
];
/// An expression is walked by recursion, as deep as its longest chain of operators.
const MOST_OPERATORS: usize = 400;

static CEL: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    env.set_options(RuntimeOptions::default().with_max_iterations(1_000_000));
    Arc::new(env)
});

pub struct CelCondition {
    pub name: Name,
    /// Each with its type: `int`, `list<string>`.
    pub parameters: Vec<(Name, Name)>,
    pub expression: String,
    pub origin: Origin,
    program: Program,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Decided {
    Is(bool),
    /// The context lacks these parameters.
    Missing(Vec<Name>),
    Failed(String),
}

#[derive(Debug, PartialEq, Eq)]
struct Address(IpAddr);

impl Opaque for Address {
    fn runtime_type_name(&self) -> &str {
        "ipaddress"
    }
}

impl CelCondition {
    pub fn new(
        name: Name,
        parameters: Vec<(Name, Name)>,
        expression: String,
        origin: Origin,
    ) -> Result<Self, Problem> {
        let refusal = |what: String| origin.error(format!("in {name}, {what}"));
        for (at, (parameter, type_name)) in parameters.iter().enumerate() {
            if !is_type(type_name) {
                let known = SIMPLE_TYPES.join(", ");
                return Err(refusal(format!(
                    "`{type_name}` is no type; use {known}, list<T> or map<T>"
                )));
            }
            if parameters[..at].iter().any(|earlier| earlier.0 == *parameter) {
                return Err(refusal(format!("`{parameter}` is a parameter twice; remove one")));
            }
        }
        let unquoted = expression.split(['"', '\'']).step_by(2).flat_map(str::bytes);
        if unquoted.filter(|byte| b"+-*/%.[(<>=!?".contains(byte)).count() > MOST_OPERATORS {
            return Err(refusal(format!("there are over {MOST_OPERATORS} operators; split it")));
        }
        let program = CEL.compile(&expression).map_err(|errors| {
            let first = errors.errors.first().map_or("", |error| &error.msg);
            refusal(format!("the expression is not valid CEL: {first}"))
        })?;
        Ok(Self { name, parameters, expression, origin, program })
    }

    /// What a tuple stores wins over what the request brings. SpiceDB decides without a parameter
    /// where the rest is enough, and OpenFGA `needs_all`.
    pub fn decide(
        &self,
        stored: &RequestContext,
        asked: &RequestContext,
        needs_all: bool,
    ) -> Decided {
        let (mut scope, mut missing) = (scope(), Vec::new());
        for (name, type_name) in &self.parameters {
            let Some(json) = stored.get(name.as_str()).or_else(|| asked.get(name.as_str())) else {
                missing.push(name.clone());
                continue;
            };
            match typed(json, type_name) {
                Some(value) => scope.add_variable_from_value(name.as_str(), value),
                None => {
                    return Decided::Failed(format!("{name} is {json}, which is no {type_name}"));
                }
            }
        }
        // Without a value, such a name would be read as the type of that name.
        let is_a_type = |name: &Name| is_type(name) || ["type", "list", "map"].contains(&&**name);
        if !missing.is_empty() && (needs_all || missing.iter().any(is_a_type)) {
            return Decided::Missing(missing);
        }
        match self.program.execute(&scope) {
            Ok(Value::Bool(holds)) => Decided::Is(holds),
            Ok(_) => Decided::Failed("it is neither true nor false".into()),
            Err(_) if !missing.is_empty() => Decided::Missing(missing),
            Err(error) => Decided::Failed(error.to_string()),
        }
    }
}

fn is_type(mut name: &str) -> bool {
    while let Some(inner) = element_type(name, "list<").or_else(|| element_type(name, "map<")) {
        name = inner;
    }
    SIMPLE_TYPES.contains(&name)
}

fn element_type<'a>(name: &'a str, container: &str) -> Option<&'a str> {
    name.strip_prefix(container)?.strip_suffix('>')
}

fn scope() -> Context<'static, 'static> {
    let mut scope = Context::with_env(CEL.clone());
    let added = [
        scope.add_function("ipaddress", |text: Arc<String>| {
            address(&text).ok_or_else(|| ExecutionError::function_error("ipaddress", "no address"))
        }),
        scope.add_function("in_cidr", |This(this): This<Arc<dyn Opaque>>, range: Arc<String>| {
            let holds = this.downcast_ref::<Address>().and_then(|it| in_range(it.0, &range));
            let refusal = || format!("{range:?} is not a range such as 10.0.0.0/8");
            holds
                .map(Value::Bool)
                .ok_or_else(|| ExecutionError::function_error("in_cidr", refusal()))
        }),
        scope.add_function("isSubtreeOf", |This(this): This<Value>, whole: Value| {
            Value::Bool(is_subtree(&this, &whole))
        }),
    ];
    debug_assert!(added.iter().all(Result::is_ok));
    scope
}

fn typed(json: &Json, type_name: &str) -> Option<Value> {
    let digits = || json.as_str().map_or_else(|| json.to_string(), String::from);
    let whole = || digits().trim_end_matches(".0").to_owned();
    Some(match (type_name, json) {
        ("int", _) => Value::Int(whole().parse().ok()?),
        ("uint", _) => Value::UInt(whole().parse().ok()?),
        ("double", _) | ("any", Json::Number(_)) => Value::Float(digits().parse().ok()?),
        ("bool" | "any", Json::Bool(flag)) => Value::Bool(*flag),
        ("string" | "any", Json::String(text)) => text.as_str().into(),
        ("any", Json::Null) => Value::Null,
        ("bytes", Json::String(text)) => {
            base64::Engine::decode(&base64::engine::general_purpose::STANDARD, text).ok()?.into()
        }
        ("ipaddress", Json::String(text)) => address(text)?,
        ("duration" | "timestamp", Json::String(text)) => {
            static CASTS: LazyLock<[Option<Program>; 2]> =
                LazyLock::new(|| ["duration(it)", "timestamp(it)"].map(|it| CEL.compile(it).ok()));
            let mut scope = Context::with_env(CEL.clone());
            scope.add_variable_from_value("it", text.as_str());
            match CASTS[usize::from(type_name == "timestamp")].as_ref()?.execute(&scope).ok()? {
                // `getHours()` and the like are in UTC, whatever offset the value was written with.
                Value::Timestamp(time) => Value::Timestamp(time.to_utc().fixed_offset()),
                duration => duration,
            }
        }
        (_, Json::Array(list)) => {
            let inner =
                element_type(type_name, "list<").or((type_name == "any").then_some("any"))?;
            list.iter().map(|it| typed(it, inner)).collect::<Option<Vec<_>>>()?.into()
        }
        (_, Json::Object(map)) => {
            let inner = element_type(type_name, "map<").or((type_name == "any").then_some("any"))?;
            let entries = map.iter().map(|(key, it)| Some((key.clone(), typed(it, inner)?)));
            entries.collect::<Option<HashMap<_, _>>>()?.into()
        }
        _ => return None,
    })
}

fn address(text: &str) -> Option<Value> {
    Some(Value::Opaque(Arc::new(Address(text.parse().ok()?))))
}

fn in_range(address: IpAddr, range: &str) -> Option<bool> {
    let bits = |address: IpAddr| match address {
        IpAddr::V4(address) => (u128::from(address.to_bits()), 32_u32),
        IpAddr::V6(address) => (address.to_bits(), 128),
    };
    let (network, prefix) = range.split_once('/')?;
    let ((own, own_width), (network, width)) = (bits(address), bits(network.parse().ok()?));
    let free = width.checked_sub(prefix.parse().ok()?)?;
    Some(own_width == width && (own ^ network).checked_shr(free).unwrap_or(0) == 0)
}

fn is_subtree(part: &Value, whole: &Value) -> bool {
    let (Value::Map(part), Value::Map(whole)) = (part, whole) else { return part == whole };
    part.map.iter().all(|(key, it)| whole.map.get(key).is_some_and(|whole| is_subtree(it, whole)))
}
