//! What holds for every record of an object: who may read it at all, who sees all, its defaults.

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::groups::{Groups, Set, group_lacks, lacking};
use super::rows::Row;
use super::tables::{ASSIGNMENTS, ENTITIES, Export, OBJECT_PERMISSIONS, ORGANIZATION, SETS, USERS};
use crate::model::{Grant, Mention, Origin, Principal, Rule};
use crate::sources::import::{Batch, allow, grant, perhaps, unknown_writers};
use crate::sources::parse_time;

pub struct Object {
    /// The Read permission on the object, unless it is assumed.
    pub may_read: Option<Rule>,
    pub view_all: Rule,
    /// The users for whom the organisation-wide default is open.
    pub by_default: Rule,
    /// The users for whom the parent record decides.
    pub follow_parent: Vec<Rule>,
    /// Whether Salesforce keeps share rows for it.
    pub has_shares: bool,
    pub editing: Editing,
}

pub struct Editing {
    /// The Edit permission on the object, unless it is assumed.
    pub may_edit: Option<Rule>,
    pub modify_all: Rule,
    pub by_default: Rule,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sharing {
    Closed,
    Open,
    ByParent,
    Unknown,
}

pub struct Objects<'a> {
    export: &'a Export,
    sets: FxHashMap<&'a str, &'a Row>,
    /// By permission set or profile.
    holders: FxHashMap<&'a str, Vec<Holder>>,
}

struct Holder {
    member: Mention,
    until: Option<Timestamp>,
}

impl<'a> Objects<'a> {
    pub fn new(export: &'a Export) -> Self {
        let mut holders = FxHashMap::<_, Vec<_>>::default();
        for (kind, user, held) in
            [(ASSIGNMENTS, "assigneeid", "permissionsetid"), (USERS, "id", "profileid")]
        {
            for (row, (user, held)) in
                export.rows(kind).filter_map(|row| Some((row, row.key(user).zip(row.key(held))?)))
            {
                let is_assignment = kind == ASSIGNMENTS;
                if is_assignment
                    && (row.flag("isactive") == Some(false) || row.flag("isrevoked") == Some(true))
                {
                    continue;
                }
                let until = row.text("expirationdate").filter(|_| is_assignment);
                holders.entry(held).or_default().push(Holder {
                    member: Mention {
                        who: Principal::User(user.into()),
                        origin: row.origin.clone(),
                    },
                    until: until.and_then(|time| parse_time(time).ok()),
                });
            }
        }
        Self {
            export,
            sets: export.rows(SETS).filter_map(|row| Some((row.key("id")?, row))).collect(),
            holders,
        }
    }

    pub fn object(&self, name: &str, groups: &mut Groups<'a>, batch: &mut Batch) -> Object {
        let (may_read, view_all) = self.permissions(name, batch);
        let (mut by_default, mut edit_by_default) = (Vec::new(), Vec::new());
        let (mut follow_parent, mut has_shares) = (Vec::new(), false);
        let has_portal =
            batch.accounts.values().any(|account| account.kind == crate::model::UserKind::External);
        for (users, column) in
            [(Set::Internal, "internalsharingmodel"), (Set::Portal, "externalsharingmodel")]
        {
            if users == Set::Portal && !has_portal {
                continue;
            }
            let (model, origin) = self.default_of(name, column).unwrap_or_default();
            let users = allow(
                groups.principal(users),
                format_smolstr!("organisation-wide default {model}").trim(),
                &origin,
            );
            let sharing = match Sharing::of(model) {
                // Whoever reads an activity's records reads it, even when the default is private.
                Sharing::Closed if is_activity(name) => Sharing::ByParent,
                sharing => sharing,
            };
            has_shares |=
                !is_activity(name) && matches!(sharing, Sharing::Closed | Sharing::Unknown);
            match sharing {
                Sharing::Closed => {}
                Sharing::Open => edit_by_default.extend((model != "Read").then(|| users.clone())),
                Sharing::ByParent | Sharing::Unknown => edit_by_default.push(unknown_writers()),
            }
            match sharing {
                Sharing::Closed => {}
                Sharing::Open => by_default.push(users),
                Sharing::ByParent => follow_parent.push(users),
                Sharing::Unknown => {
                    by_default.push(Rule::All(vec![users, lacking(ENTITIES, batch)]))
                }
            }
        }
        if name.ends_with("__c") {
            batch.assume(
                "Custom objects grant access using hierarchies, and have no restriction rules.",
            );
        }
        let editing = batch
            .about_writing(|batch| self.editing(name, may_read.as_ref(), edit_by_default, batch));
        let mut share = |what: &str, rule| {
            batch.share(format_smolstr!("{name}/{what}"), rule, &Origin::default())
        };
        Object {
            may_read: may_read.map(|rule| share("read", rule)),
            view_all: share("all", Rule::Any(view_all)),
            by_default: share("default", Rule::Any(by_default)),
            follow_parent,
            has_shares,
            editing,
        }
    }

    fn editing(
        &self,
        object: &str,
        may_read: Option<&Rule>,
        by_default: Vec<Rule>,
        batch: &mut Batch,
    ) -> Editing {
        let is_about =
            |row: &&Row| row.text("sobjecttype").is_some_and(|it| it.eq_ignore_ascii_case(object));
        let rows: Vec<_> = self.export.rows(OBJECT_PERMISSIONS).filter(is_about).collect();
        let mut holding = |rows: &[&Row], set: &str, flag: &str, note: &str| -> Vec<_> {
            let rows = rows.iter().filter(|row| row.flag(flag) == Some(true));
            rows.filter_map(|row| Some(self.held(row.key(set)?, note, &row.origin, batch)))
                .collect()
        };
        let admins = holding(
            &Vec::from_iter(self.export.rows(SETS)),
            "id",
            "permissionsmodifyalldata",
            "Modify All Data",
        );
        let modify_all = [
            admins.clone(),
            holding(&rows, "parentid", "permissionsmodifyallrecords", "Modify All"),
        ]
        .concat();
        let mut may_edit = Some(Rule::Any(
            [admins, holding(&rows, "parentid", "permissionsedit", "Edit")].concat(),
        ));
        if rows.first().is_none_or(|row| row.get("permissionsedit").is_none()) {
            batch.assume("PermissionsEdit was not exported, so whoever has Read on an object is taken to have Edit.");
            may_edit = may_read.cloned();
        }
        let mut share = |what: &str, rule| {
            batch.share(format_smolstr!("{object}/{what}"), rule, &Origin::default())
        };
        Editing {
            may_edit: may_edit.map(|rule| share("edit", rule)),
            modify_all: share("modify all", Rule::Any(modify_all)),
            by_default: share("edit by default", Rule::Any(by_default)),
        }
    }

    fn default_of(&self, object: &str, column: &str) -> Option<(&'a str, Origin)> {
        let is_about = |row: &&Row| {
            row.text("qualifiedapiname").is_some_and(|name| {
                name.eq_ignore_ascii_case(object) || (is_activity(object) && name == "Activity")
            })
        };
        let defined = self
            .export
            .rows(ENTITIES)
            .find(is_about)
            .and_then(|row| Some((row.text(column)?, row.origin.clone())));
        defined.or_else(|| {
            let row =
                self.export.rows(ORGANIZATION).next().filter(|_| column.starts_with("internal"))?;
            Some((
                row.text(&format!("default{}access", object.to_lowercase()))?,
                row.origin.clone(),
            ))
        })
    }

    /// Who has Read on the object, and who has View All.
    fn permissions(&self, object: &str, batch: &mut Batch) -> (Option<Rule>, Vec<Rule>) {
        let has = |row: &Row, flag| row.flag(flag) == Some(true);
        let admins = self.export.rows(SETS).filter(|set| {
            has(set, "permissionsviewalldata") || has(set, "permissionsmodifyalldata")
        });
        let mut sees_all: Vec<_> = admins
            .filter_map(|set| Some(self.held(set.key("id")?, "View All Data", &set.origin, batch)))
            .collect();
        let mut may_read = sees_all.clone();
        if self.export.tables(OBJECT_PERMISSIONS).is_empty() {
            batch.missing(
                "object permissions were not exported, so someone who reads may lack Read",
                "the ObjectPermissions table",
            );
            batch.assume("Object permissions were not exported, so every user is taken to have Read, and admins with View All may be missing.");
            return (None, sees_all);
        }
        let is_about = |row: &&Row| {
            row.text("sobjecttype").is_some_and(|name| name.eq_ignore_ascii_case(object))
        };
        let rows: Vec<_> = self.export.rows(OBJECT_PERMISSIONS).filter(is_about).collect();
        if rows.is_empty() && is_activity(object) {
            // Activities have no object permissions.
            sees_all.extend((!self.export.is_whole(SETS)).then(|| lacking(SETS, batch)));
            return (None, sees_all);
        }
        for (row, set) in rows.iter().filter_map(|row| Some((row, row.key("parentid")?))) {
            if has(row, "permissionsread") {
                may_read.push(self.held(set, &format!("Read on {object}"), &row.origin, batch));
            }
            if has(row, "permissionsviewallrecords") {
                sees_all.push(self.held(set, &format!("View All on {object}"), &row.origin, batch));
            }
        }
        let lacks =
            [OBJECT_PERMISSIONS, SETS].into_iter().find(|&kind| !self.export.is_whole(kind));
        let lacks_column = |kind, column| self.export.lacks_column(kind, column).then_some(kind);
        let lacks = lacks
            .or(rows.is_empty().then_some(OBJECT_PERMISSIONS))
            .or(lacks_column(SETS, "permissionsviewalldata"));
        may_read.extend(lacks.map(|table| lacking(table, batch)));
        let lacks = lacks.or(lacks_column(OBJECT_PERMISSIONS, "permissionsviewallrecords"));
        sees_all.extend(lacks.map(|table| lacking(table, batch)));
        (Some(Rule::Any(may_read)), sees_all)
    }

    /// The users who have a permission set, or the profile that owns it.
    fn held(&self, set: &str, note: &str, origin: &Origin, batch: &mut Batch) -> Rule {
        let (id, row) = (format_smolstr!("(permission set {set})"), self.sets.get(set));
        let keys = std::iter::once(set).chain(row.and_then(|row| row.key("profileid")));
        let holders: Vec<_> = keys.filter_map(|key| self.holders.get(key)).flatten().collect();
        if !batch.groups.contains_key(&id) {
            let complete = self.export.is_whole(ASSIGNMENTS);
            if !complete {
                group_lacks(&id, ASSIGNMENTS, batch);
            } else if ["isactive", "expirationdate"]
                .iter()
                .any(|it| self.export.lacks_column(ASSIGNMENTS, it))
            {
                batch.assume(
                    "An assignment whose IsActive or ExpirationDate was not exported is in force.",
                );
            }
            let group = batch.group(&id, origin);
            let lasting = holders.iter().filter(|holder| holder.until.is_none());
            group.members = lasting.map(|holder| holder.member.clone()).collect();
            group.name = Some(format_smolstr!(
                "permission set {}",
                row.and_then(|row| row.text("label").or(row.text("name"))).unwrap_or(set)
            ));
            group.complete = complete;
        }
        let mut rule = allow(Principal::Group(id), note, origin);
        let passing = holders.iter().filter(|holder| holder.until.is_some()).map(|holder| {
            let Mention { who, origin } = &holder.member;
            Rule::Grant(Grant { expires: holder.until, ..grant(who.clone(), note, origin) })
        });
        let passing: Vec<_> = passing.collect();
        if !passing.is_empty() {
            rule = Rule::Any([vec![rule], passing].concat());
        }
        if !holders.is_empty()
            && row.is_some_and(|row| row.flag("hasactivationrequired") == Some(true))
        {
            rule = perhaps(rule, "a permission set holds only in a session that activates it");
        }
        rule
    }
}

pub fn is_activity(object: &str) -> bool {
    matches!(object, "Task" | "Event")
}

impl Sharing {
    fn of(model: &str) -> Self {
        match model {
            "Private" | "None" => Self::Closed,
            "Read" | "ReadWrite" | "Edit" | "ReadEditTransfer" | "ReadWriteTransfer" | "All"
            | "FullAccess" => Self::Open,
            "ControlledByParent" => Self::ByParent,
            _ => Self::Unknown,
        }
    }
}
