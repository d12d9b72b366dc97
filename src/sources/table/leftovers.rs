//! The fields of a record that no getter asked for. Each is understood, a slip, harmless or a gap.

use std::cell::Cell;
use std::sync::Arc;

use super::field::{Field, Value};
use super::record::{GivenField, Record};
use super::strange::{Subject, is_suspect};
use super::topic::{Topic, is_flag, is_unexplained};
use super::{field_name, json};
use crate::model::{Flaw, Gap, Name, Touches};
use crate::support::near_miss;

/// Other words for a field, too far from it to count as slips.
const OTHER_WORDS: [(&str, &str); 10] = [
    ("allow", "acl acls permissions readers allow_list allowlist allowed_users allowed_groups"),
    ("parent", "parent_id parentid"),
    ("document", "document_id documentid doc_id docid doc"),
    ("groups", "group_ids member_of memberof"),
    ("deny", "denied denies deny_list denylist deny_users deny_groups blocked exclude except"),
    ("expires", "expiration expires_at expires_on expiry_date expiration_date until valid_until"),
    ("effective", "effective_date effective_from valid_from"),
    ("confidential", "is_confidential confidentiality"),
    ("deleted", "is_deleted"),
    ("tenant", "tenant_id"),
];

/// Ordinary column names that happen to be one or two letters from an access field.
const INNOCENT_WORDS: [&str; 9] =
    ["role", "related", "reason", "religion", "action", "archive", "stage", "status", "patent"];

/// The most that a `Name` holds without allocating.
const SHORT_VALUE: usize = 23;

impl<'a> Record<'a> {
    /// Offers each field that nothing has read to `read`, which says whether it understood it.
    pub fn understand(&self, mut read: impl FnMut(Topic, &Field) -> bool) {
        for entry in self.entries.iter().filter(|entry| !entry.was_read.get()) {
            let topic = Topic::of(&entry.key);
            if !matches!(topic, Topic::Descriptive | Topic::Other)
                && entry.value != Value::Json("null")
            {
                entry.was_read.set(read(topic, &self.field_of(entry)));
            }
        }
    }

    /// Call this after the last getter. A field that nothing read is an error if it looks like a
    /// slip for one of `guarded`, and a gap in this record alone if its value may bear on access.
    pub fn finish(&self, guarded: &'static [&'static str]) -> Flaw {
        if let Some(why) = self.text("unresolved") {
            self.error(why);
        }
        if self.context.background.subject == Subject::Users {
            let is_strange =
                |it: &&GivenField| !it.was_read.get() || Topic::of(&it.key) == Topic::State;
            let strange = self.entries.iter().filter(is_strange);
            let fields = strange.map(|it| (&*it.key, it.value.written()));
            self.context.ledger.borrow_mut().user_columns.add_user(fields);
        }
        for entry in self.entries.iter().filter(|entry| !entry.was_read.replace(true)) {
            let (topic, is_unexplained) = (Topic::of(&entry.key), self.is_unexplained(entry));
            if !self.is_slip(entry, topic, guarded)
                && (is_unexplained || topic != Topic::Descriptive)
            {
                self.judge(entry, topic, is_unexplained);
            }
        }
        self.flaw()
    }

    fn is_slip(&self, entry: &GivenField, topic: Topic, guarded: &'static [&'static str]) -> bool {
        let is_nested = entry.value.written().starts_with('{');
        let judged = (Name::new(&entry.key), guarded.as_ptr());
        if !is_nested && self.context.no_slips.borrow().contains(&judged) {
            return false;
        }
        let field = self.field_of(entry);
        if let Some(misplaced) = misplaced(entry, guarded) {
            field.error(format!("holds {misplaced:?}, which belongs at the top level"));
        } else if guarded.contains(&&*entry.key) {
            field.error("has no effect here; move or remove it");
        } else if let Some(meant) = meant(&entry.key, topic, guarded) {
            field.error(format!("is not a field; did you mean {meant:?}?"));
        } else {
            let ignored = &mut self.context.ledger.borrow_mut().ignored;
            ignored
                .entry((self.context.file.clone(), judged.0.clone()))
                .or_insert_with(|| field.origin());
            self.context.no_slips.borrow_mut().insert(judged);
            return false;
        }
        true
    }

    fn judge(&self, entry: &GivenField, topic: Topic, is_unexplained: bool) {
        let (context, background) = (self.context, self.context.background);
        let written = entry.value.written();
        let seen =
            (written.len() <= SHORT_VALUE).then(|| (Name::new(&entry.key), Name::new(written)));
        if !is_unexplained
            && seen.as_ref().is_some_and(|seen| context.plain_values.borrow().contains(seen))
        {
            return;
        }
        let (id, rests_on_row) = (context.subject.borrow().clone(), Cell::new(false));
        let is_name = |name: &str| match background.subject {
            Subject::Rules => background.groups.contains(name) || background.people.contains(name),
            Subject::Items if topic == Topic::MaybeOff && background.people.contains(name) => true,
            _ if !background.groups.contains(name) => false,
            // Under a name such as "Locked for", even a group that is allowed says something.
            _ if topic == Topic::MaybeOff => true,
            // A group that the row is known to have says nothing new.
            Subject::Users => {
                id.clone().is_none_or(|id| !background.memberships.contains(&(id, name.into())))
            }
            _ => {
                let allow = self.entries.iter().filter(|it| it.key == "allow");
                let mut allowed =
                    allow.flat_map(|it| it.value.written().split([';', ',', '|', '"']));
                !allowed.any(|it| it.trim().eq_ignore_ascii_case(name))
            }
        };
        let is_noted = |name: &str| {
            rests_on_row.set(rests_on_row.get() || background.groups.contains(name));
            is_name(name)
        };
        if !is_unexplained
            && !is_suspect(background.subject, (&entry.key, topic), written, is_noted)
        {
            context.plain_values.borrow_mut().extend(seen.filter(|_| !rests_on_row.get()));
            return;
        }
        let (key, origin) = (&entry.key, self.field_of(entry).origin());
        let message = format!("{key:?} is not a field, and holds a value that may bear on access");
        let choice = format!("{}#{key}", context.file);
        let field = match background.subject {
            Subject::Users => "the field that it is, such as active or disabled,",
            _ => "the field that it is, such as deny,",
        };
        let remedy = background.choices.remedy(&choice, Some(field));
        let touches = match (background.subject, id) {
            (Subject::Users, Some(id)) => Touches::Users(vec![id]),
            (Subject::Items, Some(id)) => Touches::Items(vec![id]),
            (Subject::Settings, _) => Touches::Anything,
            _ => Touches::UnresolvedCells,
        };
        context.doubt.borrow_mut().get_or_insert_with(|| Arc::new(origin.error(&message)));
        let gap = Gap::new(&origin, &format!("column {key}"), message, remedy);
        context.ledger.borrow_mut().add_gap(gap.touching(touches));
    }

    /// Whether its column's name does not explain a value that may end a user's or a grant's access.
    /// A user's column is judged whole. A grant is judged alone, since other items may be hidden.
    fn is_unexplained(&self, entry: &GivenField) -> bool {
        let (key, value) = (&*entry.key, entry.value.written());
        match self.context.background.subject {
            Subject::Users => self.context.background.doubted.doubts(key, value),
            Subject::Other => false,
            _ => {
                self.entries.iter().any(|it| it.key == "who")
                    && is_flag(key, value.trim_matches('"').trim())
                    && is_unexplained(key)
            }
        }
    }

    fn field_of<'e>(&'e self, entry: &'e GivenField) -> Field<'e> {
        Field::new(self.context, &entry.key, entry.value, self.line)
    }
}

/// A guarded field kept under something like `meta`, where it would have no effect.
fn misplaced<'g>(entry: &GivenField, guarded: &[&'g str]) -> Option<&'g str> {
    let among = |key: &str| guarded.iter().copied().find(|&field| field == key);
    let (home, key) = entry.key.split_once('.').unwrap_or((&entry.key, ""));
    near_miss::closest(home, ["meta", "metadata", "access", "acl", "permissions"])?;
    let inner = json::entries(entry.value.written()).unwrap_or_default();
    among(key).or_else(|| inner.iter().find_map(|(key, _)| among(&field_name(key))))
}

/// The guarded field that `key` is a slip or another word for.
fn meant<'g>(key: &str, topic: Topic, guarded: &[&'g str]) -> Option<&'g str> {
    if INNOCENT_WORDS.contains(&key) {
        return None;
    }
    let is_word_for = |field: &&str| {
        let mut words = OTHER_WORDS.iter().filter(|(meant, _)| meant == field);
        words.any(|(_, words)| words.split(' ').any(|word| word == key))
    };
    let guarded = guarded.iter().copied();
    let slip = near_miss::closest(key, guarded.clone());
    let slip = slip.filter(|meant| topic != Topic::Descriptive || meant.starts_with("department"));
    guarded.clone().find(is_word_for).or(slip)
}
