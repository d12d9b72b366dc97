//! The shape of a JSON file, which is enough to tell whose it is.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::model::Name;
use crate::sources::table::json;

const DEEPEST: usize = 6;
const ENTRIES_PER_LIST: usize = 4;
const MOST_PATHS: usize = 2000;
const LONGEST_TEXT: usize = 300;

/// The paths near the start of the first JSON value: `hits.hits[]._id`, or `[].ts` in a bare list.
/// A file that breaks off keeps the paths before the break, so it still finds its reader.
#[derive(Default)]
pub struct Outline {
    /// With the first text found at each.
    paths: FxHashMap<Name, Name>,
}

struct Walk<'a> {
    outline: &'a mut Outline,
    path: &'a mut String,
    depth: usize,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let mut walk = |text: &str| {
            let walk = Walk { outline: &mut outline, path: &mut String::new(), depth: 0 };
            walk.deserialize(&mut serde_json::Deserializer::from_str(text))
        };
        let is_json = text.trim_start().starts_with(['{', '[', '/']);
        if is_json && walk(text).is_err_and(|error| error.is_syntax()) {
            // Whoever reads the file reports what is wrong with it.
            let _ = walk(&json::strict(text));
        }
        outline
    }

    pub fn has(&self, path: &str) -> bool {
        self.paths.contains_key(path)
    }

    /// Whether the object at `path` has any of `keys`. `path` is empty or ends with a dot.
    pub fn has_any(&self, path: &str, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.has(&format!("{path}{key}")))
    }

    /// The start of the first text at `path`; empty if there is none.
    pub fn text(&self, path: &str) -> &str {
        self.paths.get(path).map_or("", Name::as_str)
    }

    /// The paths below `path`, without it.
    pub fn keys<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a str> {
        self.paths.keys().filter_map(move |known| known.strip_prefix(path))
    }

    pub(super) fn has_entries(&self) -> bool {
        self.paths.keys().any(|path| path.ends_with("[]"))
    }
}

impl Walk<'_> {
    fn below<T>(&mut self, step: [&str; 2], visit: impl FnOnce(Walk) -> T) -> T {
        let length = self.path.len();
        self.path.extend(step);
        let result = visit(Walk { outline: self.outline, path: self.path, depth: self.depth + 1 });
        self.path.truncate(length);
        result
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        if self.outline.paths.len() >= MOST_PATHS {
            return Err(D::Error::custom("seen enough"));
        }
        self.outline.paths.entry(self.path.as_str().into()).or_default();
        if self.depth == DEEPEST {
            return input.deserialize_ignored_any(IgnoredAny).map(drop);
        }
        input.deserialize_any(self)
    }
}

macro_rules! ignore {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    ignore!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_unit());

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if let Some(first) =
            self.outline.paths.get_mut(self.path.as_str()).filter(|first| first.is_empty())
        {
            *first = text[..text.floor_char_boundary(LONGEST_TEXT)].into();
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        for _ in 0..ENTRIES_PER_LIST {
            if self.below(["[]", ""], |walk| list.next_element_seed(walk))?.is_none() {
                return Ok(());
            }
        }
        IgnoredAny.visit_seq(list).map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<(), A::Error> {
        let dot = if self.path.is_empty() { "" } else { "." };
        while let Some(key) = object.next_key::<Name>()? {
            self.below([dot, &key], |walk| object.next_value_seed(walk))?;
        }
        Ok(())
    }
}
