//! What PostgreSQL's catalog says about relations and roles.
//!
//! The server quotes every identifier, so no name from the user or the database is run as SQL.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexSet;
use jiff::Timestamp;
use postgres::{Error, Transaction};
use regex::Regex;

pub struct Relation {
    pub oid: u32,
    /// Quoted, with its schema.
    pub name: String,
    pub has_row_security: bool,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub quoted: String,
    /// It is part of the primary key.
    pub is_key: bool,
}

pub struct Role {
    pub name: String,
    pub quoted: String,
    pub can_log_in: bool,
    /// When its password ends.
    pub valid_until: Option<Timestamp>,
    /// What a login as it loads in this database, by lowercase name.
    pub settings: BTreeMap<String, String>,
    /// Why it reads the rows that it reads.
    pub basis: String,
}

/// The SQL that decides which rows return, in lowercase: the relation's policies for reading or its
/// definition, and those of every relation and function that these name.
pub struct Conditions(String);

/// Another way to the same rows, without the reader's own policies.
pub struct WayRound {
    pub description: String,
    /// Whether a role that the policies bind may use it.
    pub is_usable: bool,
}

pub fn relations(session: &mut Transaction) -> Result<Vec<Relation>, Error> {
    let query = "SELECT c.oid, format('%I.%I', n.nspname, c.relname), c.relrowsecurity
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
          AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
        ORDER BY 3 DESC, 2";
    let relation = |row: postgres::Row| Relation {
        oid: row.get(0),
        name: row.get(1),
        has_row_security: row.get(2),
    };
    Ok(session.query(query, &[])?.into_iter().map(relation).collect())
}

pub fn columns(session: &mut Transaction, relation: &Relation) -> Result<Vec<Column>, Error> {
    let query = "SELECT attname::text, quote_ident(attname), EXISTS (SELECT FROM pg_constraint
            WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY(conkey))
        FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
    let column =
        |row: postgres::Row| Column { name: row.get(0), quoted: row.get(1), is_key: row.get(2) };
    Ok(session.query(query, &[&relation.oid])?.into_iter().map(column).collect())
}

pub fn roles(session: &mut Transaction, relation: &Relation) -> Result<Vec<Role>, Error> {
    let query = "SELECT r.rolname::text, quote_ident(r.rolname), r.rolcanlogin AND has_database_privilege(r.oid, current_database(), 'CONNECT'),
            ARRAY(SELECT setting FROM pg_db_role_setting s, unnest(s.setconfig) setting
                WHERE s.setrole IN (0, r.oid)
                  AND s.setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
                  AND (setting !~* '^role=' OR EXISTS (SELECT FROM pg_roles t
                      WHERE t.rolname = substr(setting, 6) AND pg_has_role(r.oid, t.oid, 'MEMBER')))
                ORDER BY s.setrole <> 0, s.setdatabase <> 0),
            CASE WHEN r.rolsuper THEN 'a superuser bypasses row-level security'
                WHEN c.relkind = 'v' THEN 'the view returns it'
                WHEN NOT c.relrowsecurity THEN 'row-level security is off'
                WHEN r.rolbypassrls THEN 'BYPASSRLS bypasses row-level security'
                WHEN NOT c.relforcerowsecurity AND pg_has_role(r.oid, c.relowner, 'USAGE')
                    THEN 'the table''s owner bypasses row-level security'
                ELSE 'passes the policies that apply: ' || array_to_string(ARRAY(
                    SELECT polname FROM pg_policy WHERE polrelid = c.oid AND polcmd IN ('r', '*')
                    AND EXISTS (SELECT FROM unnest(polroles) g
                        WHERE CASE WHEN g = 0 THEN true ELSE pg_has_role(r.oid, g, 'USAGE') END)
                    ORDER BY 1), ', ')
            END,
            CASE WHEN r.rolvaliduntil < '9999-01-01' THEN extract(epoch FROM greatest(r.rolvaliduntil, 'epoch'))::int8 END
        FROM pg_roles r, pg_class c WHERE c.oid = $1 AND r.rolname !~ '^pg_' ORDER BY 1";
    let role = |row: postgres::Row| Role {
        name: row.get(0),
        quoted: row.get(1),
        can_log_in: row.get(2),
        settings: (row.get::<_, Vec<&str>>(3).into_iter())
            .filter_map(|setting| setting.split_once('='))
            .map(|(name, value)| (name.to_lowercase(), value.into()))
            .collect(),
        valid_until: row.get::<_, Option<i64>>(5).and_then(|it| Timestamp::from_second(it).ok()),
        basis: row.get(4),
    };
    Ok(session.query(query, &[&relation.oid])?.into_iter().map(role).collect())
}

/// The catalog does not record what a function's body calls, so names are followed instead.
pub fn conditions(session: &mut Transaction, relation: &Relation) -> Result<Conditions, Error> {
    let query = "SELECT c.oid = $1, lower(c.relname), lower(pg_get_expr(polqual, polrelid))
            FROM pg_policy JOIN pg_class c ON c.oid = polrelid
            WHERE polcmd IN ('r', '*') AND c.relrowsecurity AND polqual IS NOT NULL
        UNION ALL SELECT c.oid = $1, lower(c.relname), lower(pg_get_viewdef(c.oid))
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relkind = 'v' AND n.nspname NOT IN ('pg_catalog', 'information_schema')
        UNION ALL SELECT false, lower(p.proname), lower(pg_get_functiondef(p.oid))
            FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
            WHERE p.prokind = 'f' AND n.nspname NOT IN ('pg_catalog', 'information_schema')";
    let rows = session.query(query, &[&relation.oid])?;
    let (mut by_name, mut parts) = (BTreeMap::<&str, Vec<&str>>::new(), Vec::<&str>::new());
    for row in &rows {
        if row.get(0) { &mut parts } else { by_name.entry(row.get(1)).or_default() }
            .push(row.get(2));
    }
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""([^"\n]+)"|\w[\w$]*"#).expect("a valid pattern"));
    let mut next = 0;
    while let Some(&sql) = parts.get(next) {
        let names = NAME.find_iter(sql).map(|name| name.as_str().trim_matches('"'));
        parts.extend(names.filter_map(|name| by_name.remove(name)).flatten());
        next += 1;
    }
    Ok(Conditions(parts.join("\n")))
}

pub fn ways_round(
    session: &mut Transaction,
    relation: &Relation,
    conditions: &Conditions,
) -> Result<Vec<WayRound>, Error> {
    let query = r"WITH bound AS (
            SELECT r.oid FROM pg_roles r, pg_class c WHERE c.oid = $1 AND r.rolname !~ '^pg_'
              AND NOT r.rolsuper AND NOT r.rolbypassrls AND NOT pg_has_role(r.oid, c.relowner, 'USAGE')
        ), others(id, description) AS (
            SELECT v.oid, CASE v.relkind WHEN 'm' THEN 'the materialized view %s is an unfiltered copy'
                    ELSE 'the view %s runs with its owner''s rights' END
                FROM pg_depend d JOIN pg_rewrite w ON w.oid = d.objid JOIN pg_class v ON v.oid = w.ev_class
                WHERE d.classid = 'pg_rewrite'::regclass AND d.refobjid = $1 AND v.oid <> $1
                  AND coalesce(array_to_string(v.reloptions, ','), '') !~* 'security_invoker=(t|on|1|y)'
            UNION SELECT inhrelid, 'the partition %s can be queried directly'
                FROM pg_inherits WHERE inhparent = $1
            UNION SELECT inhparent, 'the parent table %s returns these rows under its own policies'
                FROM pg_inherits WHERE inhrelid = $1
        )
        SELECT format(description, id::regclass), NULL,
            EXISTS (SELECT FROM bound WHERE has_any_column_privilege(bound.oid, id, 'SELECT')) FROM others
        UNION SELECT format('the function %s runs with its owner''s rights', p.oid::regprocedure),
            CASE WHEN NOT p.proretset THEN lower(p.proname) END,
            EXISTS (SELECT FROM bound WHERE has_function_privilege(bound.oid, p.oid, 'EXECUTE'))
            FROM pg_proc p, pg_class c WHERE c.oid = $1 AND p.prosecdef AND p.prokind = 'f'
              AND p.prorettype NOT IN ('bool'::regtype, 'trigger'::regtype, 'void'::regtype)
              AND CASE WHEN p.prokind = 'f' THEN pg_get_functiondef(p.oid) END
                  ~* ('\m' || regexp_replace(c.relname, '\W', '\\\&', 'g') || '\M')
        ORDER BY 1";
    let rows = session.query(query, &[&relation.oid])?;
    // A policy's own helper gives one value, and no rows.
    let is_helper = |row: &&postgres::Row| {
        row.get::<_, Option<&str>>(1).is_some_and(|name| conditions.mentions(&format!("{name}(")))
    };
    let way = |row: &postgres::Row| WayRound { description: row.get(0), is_usable: row.get(2) };
    Ok(rows.iter().filter(|row| !is_helper(row)).map(way).collect())
}

impl Conditions {
    pub fn mentions(&self, words: &str) -> bool {
        self.0.contains(words)
    }

    /// The application's own settings that it reads. Their names have a dot.
    pub fn settings(&self) -> IndexSet<&str> {
        static CALL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"current_setting\s*\(\s*'+(\w+\.[\w.]*\w)'").expect("a valid pattern")
        });
        CALL.captures_iter(&self.0).filter_map(|call| Some(call.get(1)?.as_str())).collect()
    }

    /// Whether it works out the name of a setting as it runs.
    pub fn reads_unnamed_setting(&self) -> bool {
        static CALL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"current_setting\s*\(\s*(?:[^'\s]|'[^']*'(?:::text)?\s*\|\|)")
                .expect("a valid pattern")
        });
        CALL.is_match(&self.0)
    }

    /// Whether a setting that is absent may act otherwise than one that equals nothing.
    pub fn may_tell_absent_from_unequal(&self) -> bool {
        static TEST: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\b(?:null|coalesce|nullif|not|case|distinct|concat|if|false|like|ilike)\b|[<>~]|!=").expect("a valid pattern")
        });
        TEST.is_match(&self.0)
    }
}
