//! Judges a column of users by all that it holds, so that its name may be in any language.
//! Users are never hidden from anyone, so one row may tell how another is read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::boolean;
use super::tone::Tone;
use super::topic::{Topic, is_unexplained, is_unexplained_date};
use crate::model::{Name, caseless};

/// A column with one of these in some row is a status, whatever the other rows say.
const ACTIVE: [&str; 14] = [
    "active",
    "enabled",
    "aktiv",
    "actif",
    "activo",
    "activa",
    "attivo",
    "ativo",
    "actief",
    "aktywny",
    "aktivní",
    "aktiivinen",
    "aktif",
    "активен",
];

/// What the columns that are no field of ours held, on a first reading.
#[derive(Clone, Default)]
pub struct UserColumns {
    users: usize,
    contents: FxHashMap<Name, Contents>,
}

#[derive(Clone, Copy, Default)]
struct Contents {
    /// A word such as `yes` or `false`, which is nothing else. `N` and `0` may be.
    flag_word: bool,
    /// Something that is neither yes nor no.
    other: bool,
    active: bool,
    dates: usize,
}

/// The columns in which some values may end an account.
#[derive(Clone, Default)]
pub struct DoubtedColumns {
    flags: FxHashSet<Name>,
    statuses: FxHashSet<Name>,
    /// A date that most people lack may be the day on which they left.
    dates: FxHashSet<Name>,
}

impl UserColumns {
    pub fn add_user<'a>(&mut self, fields: impl Iterator<Item = (&'a str, &'a str)>) {
        self.users += 1;
        for (key, value) in fields.map(|(key, value)| (key, bare(value))) {
            let is_flag = boolean(value).is_some();
            let contents = Contents {
                flag_word: is_flag && value.chars().filter(|c| c.is_alphabetic()).count() > 2,
                other: !is_flag && Tone::of(value) != Some(Tone::Blank),
                active: value.len() < 20 && ACTIVE.contains(&&*caseless(value)),
                dates: is_date(value).into(),
            };
            self.add(key.into(), contents);
        }
    }

    pub fn absorb(&mut self, later: Self) {
        self.users += later.users;
        later.contents.into_iter().for_each(|(key, contents)| self.add(key, contents));
    }

    pub fn doubted(&self) -> DoubtedColumns {
        let those = |fits: &dyn Fn(&str, &Contents) -> bool| {
            self.contents.iter().filter(|(key, it)| fits(key, it)).map(|it| it.0.clone()).collect()
        };
        DoubtedColumns {
            flags: those(&|key, it| (it.flag_word || !it.other) && is_unexplained(key)),
            statuses: those(&|key, it| {
                it.active && matches!(Topic::of(key), Topic::Other | Topic::State)
            }),
            dates: those(&|key, it| {
                (1..=self.users / 2).contains(&it.dates) && is_unexplained_date(key)
            }),
        }
    }

    fn add(&mut self, key: Name, more: Contents) {
        let contents = self.contents.entry(key).or_default();
        contents.flag_word |= more.flag_word;
        contents.other |= more.other;
        contents.active |= more.active;
        contents.dates += more.dates;
    }
}

impl DoubtedColumns {
    pub fn has_dates(&self) -> bool {
        !self.dates.is_empty()
    }

    pub fn doubts(&self, key: &str, value: &str) -> bool {
        let value = bare(value);
        self.flags.contains(key) && boolean(value).is_some()
            || self.dates.contains(key) && is_date(value)
            || self.statuses.contains(key)
                && !ACTIVE.contains(&&*caseless(value))
                && !matches!(Tone::of(value), Some(Tone::Live | Tone::Blank))
    }
}

fn bare(written: &str) -> &str {
    written.trim_matches('"').trim()
}

/// Three numbers in any order, of which one is a year.
fn is_date(value: &str) -> bool {
    let day = value.split([' ', 'T']).next().unwrap_or_default();
    let parts = || day.split(['-', '/', '.']);
    let is_year = |part: &str| part.parse().is_ok_and(|year: u32| (1970..2100).contains(&year));
    (8..=10).contains(&day.len())
        && parts().count() == 3
        && parts().all(|part| part.parse::<u32>().is_ok())
        && parts().any(is_year)
}
