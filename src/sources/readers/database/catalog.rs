//! What PostgreSQL's catalog says about relations and roles.
//!
//! The server quotes every identifier, so no name from the user or the database is run as SQL.

use postgres::{Error, Transaction};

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
    /// It alone is the primary key.
    pub is_key: bool,
}

pub struct Role {
    pub name: String,
    pub quoted: String,
    pub can_log_in: bool,
    /// It has settings of its own, which only a real login loads.
    pub has_settings: bool,
    /// Why it reads the rows that it reads.
    pub basis: String,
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
            WHERE conrelid = attrelid AND contype = 'p' AND conkey = ARRAY[attnum])
        FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
    let column =
        |row: postgres::Row| Column { name: row.get(0), quoted: row.get(1), is_key: row.get(2) };
    Ok(session.query(query, &[&relation.oid])?.into_iter().map(column).collect())
}

pub fn roles(session: &mut Transaction, relation: &Relation) -> Result<Vec<Role>, Error> {
    let query = "SELECT r.rolname::text, quote_ident(r.rolname), r.rolcanlogin AND has_database_privilege(r.oid, current_database(), 'CONNECT'),
            EXISTS (SELECT FROM pg_db_role_setting s, unnest(s.setconfig) setting
                WHERE s.setrole = r.oid AND split_part(setting, '=', 1) LIKE '%.%'),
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
            END
        FROM pg_roles r, pg_class c WHERE c.oid = $1 AND r.rolname !~ '^pg_' ORDER BY 1";
    let role = |row: postgres::Row| Role {
        name: row.get(0),
        quoted: row.get(1),
        can_log_in: row.get(2),
        has_settings: row.get(3),
        basis: row.get(4),
    };
    Ok(session.query(query, &[&relation.oid])?.into_iter().map(role).collect())
}

/// The SQL that decides which rows return: the relation's policies for reading or its definition,
/// and those of every relation and function that these are known to use.
pub fn conditions(session: &mut Transaction, relation: &Relation) -> Result<String, Error> {
    let query = "WITH RECURSIVE parts(class, id, owner, sql) AS (
            SELECT tableoid, oid, polrelid, pg_get_expr(polqual, polrelid) FROM pg_policy
                WHERE polcmd IN ('r', '*')
            UNION ALL SELECT w.tableoid, w.oid, w.ev_class, pg_get_viewdef(w.ev_class)
                FROM pg_rewrite w JOIN pg_class c ON c.oid = w.ev_class WHERE c.relkind = 'v'
            UNION ALL SELECT p.tableoid, p.oid, p.oid, pg_get_functiondef(p.oid)
                FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
                WHERE p.prokind = 'f' AND n.nspname NOT IN ('pg_catalog', 'information_schema')
        ), used(id) AS (
            SELECT $1::oid
            UNION SELECT d.refobjid FROM used JOIN parts ON parts.owner = used.id
                JOIN pg_depend d ON d.classid = parts.class AND d.objid = parts.id
        )
        SELECT coalesce(string_agg(sql, ' ' ORDER BY owner <> $1, parts.id), '')
        FROM parts JOIN used ON used.id = parts.owner";
    Ok(session.query_one(query, &[&relation.oid])?.get(0))
}

/// Relations that give the same rows without the reader's own policies, each described.
pub fn ways_round(session: &mut Transaction, relation: &Relation) -> Result<Vec<String>, Error> {
    let query = "SELECT DISTINCT format(CASE v.relkind
                WHEN 'm' THEN 'the materialized view %s is an unfiltered copy'
                ELSE 'the view %s runs with its owner''s rights' END, v.oid::regclass)
            FROM pg_depend d JOIN pg_rewrite w ON w.oid = d.objid JOIN pg_class v ON v.oid = w.ev_class
            WHERE d.classid = 'pg_rewrite'::regclass AND d.refobjid = $1 AND v.oid <> $1
              AND coalesce(array_to_string(v.reloptions, ','), '') !~* 'security_invoker=(t|on|1|y)'
        UNION SELECT format('the partition %s can be queried directly', inhrelid::regclass)
            FROM pg_inherits WHERE inhparent = $1
        ORDER BY 1";
    Ok(session.query(query, &[&relation.oid])?.iter().map(|row| row.get(0)).collect())
}
