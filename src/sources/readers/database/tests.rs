use crate::sources::import::Options;
use crate::sources::readers::test_helpers::{assert_reports, fixture, import, options, readers};
use crate::sources::{Files, ReadError};
use crate::support::Progress;
use crate::testing::compile;
use crate::view::Snapshot;

fn script(name: &str) -> String {
    fixture("databases").get(name).unwrap().text().unwrap()
}

fn sqlite(journal_mode: &str) -> (tempfile::TempDir, rusqlite::Connection) {
    let folder = tempfile::Builder::new().prefix("app data é?").tempdir().unwrap();
    let connection = rusqlite::Connection::open(folder.path().join("app.db")).unwrap();
    connection.pragma_update(None, "journal_mode", journal_mode).unwrap();
    connection.execute_batch(&script("sqlite.sql")).unwrap();
    (folder, connection)
}

#[test]
fn sqlite_lists_are_found_wherever_they_are_kept() {
    // The writer stays open, so every commit is still in the write-ahead log.
    let (folder, _writer) = sqlite("wal");
    let files = Files::at(&folder.path().join("app.db")).unwrap();
    assert_eq!(
        readers(&import(&files, &[("sqlite.missing", "everyone")])),
        [
            "7: bo",
            "broken: ana? bo?",
            "delimited: ana bo",
            "empty: ana? bo?",
            "json: ana",
            "null: ana bo"
        ]
    );
}

#[test]
fn a_sqlite_query_can_only_read() {
    let (folder, writer) = sqlite("wal");
    drop(writer);
    let files = Files::at(folder.path()).unwrap();
    let copy = format!("VACUUM INTO '{}'", folder.path().join("copy.db").display());
    for query in ["DELETE FROM acl RETURNING 1, 2", &copy, "SELECT 1, 2; DROP TABLE acl", "SELEC"] {
        let snapshot = import(&files, &[("sqlite.acl", query)]);
        assert_reports(&snapshot, "sqlite.acl failed");
        assert_eq!(snapshot.kb().import.as_ref().unwrap().open_questions().count(), 1);
    }
    assert_eq!(readers(&import(&files, &[]))[0], "7: bo");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn an_endless_sqlite_query_stops_when_cancelled() {
    let (folder, _writer) = sqlite("delete");
    let endless =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i), 2 FROM n";
    let (files, progress) = (Files::at(folder.path()).unwrap(), Progress::default());
    std::thread::scope(|scope| {
        let work = scope.spawn(|| {
            crate::sources::readers::import(&files, &options(&[("sqlite.acl", endless)]), &progress)
        });
        std::thread::sleep(std::time::Duration::from_millis(300));
        progress.cancel();
        assert!(matches!(work.join().unwrap(), Err(ReadError::Cancelled(_))));
    });
}

/// A database and roles of its own on the test server, removed when dropped.
struct Server {
    admin: postgres::Client,
    address: url::Url,
    prefix: String,
}

impl Server {
    fn start() -> Self {
        Self::with(&script("postgres.sql"))
    }

    /// `@` at the start of a quoted name stands for this test's prefix.
    fn with(script: &str) -> Self {
        let address = std::env::var("SIGHTLINE_TEST_POSTGRES").expect("the test server's address");
        let prefix = format!("sightline{}_", fastrand::u32(..));
        let mut admin = super::connection::connect(&address).unwrap();
        admin.batch_execute(&format!("CREATE DATABASE {prefix}")).unwrap();
        let mut server = Self { admin, address: address.parse().unwrap(), prefix };
        server.address.set_path(&server.prefix);
        let script = script.replace("\"@", &format!("\"{}", server.prefix));
        let script = script.replace("'@", &format!("'{}", server.prefix));
        super::connection::connect(server.address.as_str())
            .unwrap()
            .batch_execute(&script)
            .unwrap();
        server
    }

    fn import(&self, choices: &[(&str, &str)]) -> Result<Snapshot, ReadError> {
        let options = Options { server: Some(self.address.to_string()), ..options(choices) };
        let records = crate::sources::readers::import(
            &Files::embedded("server", []),
            &options,
            &Progress::default(),
        );
        records.map(compile)
    }

    /// Among this test's own roles.
    fn readers(&self, snapshot: &Snapshot) -> Vec<String> {
        let own = |row: String| {
            let mut words = row.split(' ');
            let item = words.next().unwrap();
            let roles: Vec<_> = words.filter_map(|word| word.strip_prefix(&self.prefix)).collect();
            format!("{item} {}", roles.join(" "))
        };
        readers(snapshot).into_iter().map(|row| own(row.replace(" \"b\"", ""))).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.admin.batch_execute(&format!("DROP DATABASE {} WITH (FORCE)", self.prefix));
        let roles = "SELECT quote_ident(rolname) FROM pg_roles WHERE starts_with(rolname, $1)";
        for role in self.admin.query(roles, &[&self.prefix]).unwrap_or_default() {
            let _ = self.admin.batch_execute(&format!("DROP ROLE {}", role.get::<_, &str>(0)));
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_is_asked_as_each_role() {
    let mut server = Server::start();
    let snapshot = server.import(&[("postgres.table", "public.docs")]).unwrap();
    assert_eq!(
        server.readers(&snapshot),
        ["bands: ana bypass importer owner", "note: bo bypass owner", "sealed: bypass owner"]
    );
    assert_reports(&snapshot, "the view all_docs runs with its owner's rights");

    let database = &server.prefix;
    let only_ana = format!(
        "REVOKE CONNECT ON DATABASE {database} FROM PUBLIC; GRANT CONNECT ON DATABASE {database} TO {database}ana"
    );
    server.admin.batch_execute(&only_ana).unwrap();
    let snapshot = server.import(&[("postgres.table", "public.docs")]).unwrap();
    assert_eq!(server.readers(&snapshot)[0], "bands: ana importer");
    server.admin.batch_execute(&format!("GRANT CONNECT ON DATABASE {database} TO PUBLIC")).unwrap();

    // A login that cannot become a role learns nothing about it, which is not "no rows".
    server.address.set_username(&format!("{}importer", server.prefix)).unwrap();
    server.address.set_password(Some("fictional")).unwrap();
    let snapshot = server.import(&[("postgres.table", "public.team_docs")]).unwrap();
    assert_eq!(
        server.readers(&snapshot),
        ["bands: ana bo? bypass? ids_only? importer noinherit? owner?"]
    );
    assert_reports(&snapshot, "rows that nobody reads are not here");
    assert_reports(&server.import(&[("postgres.table", "public.docs")]).unwrap(), "session_user");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_is_asked_with_each_persons_setting_over_tls() {
    let mut server = Server::start();
    let role = format!("{}app", server.prefix);
    let choices = |users| {
        [
            ("postgres.table", "public.\"Chunks\""),
            ("postgres.role", &*role),
            ("postgres.users", users),
        ]
    };
    let people = choices("SELECT * FROM people;");
    server.address.set_query(Some("sslmode=require"));
    let refusal = server.import(&people).err().unwrap().to_string();
    assert!(refusal.contains("certificate") && !refusal.contains('@'), "{refusal}");
    let root = std::env::var("SIGHTLINE_TEST_POSTGRES_CA").unwrap();
    server.address.query_pairs_mut().append_pair("sslrootcert", &root);
    assert_eq!(readers(&server.import(&people).unwrap()), ["10: ana", "11:"]);
    // The setting is found behind a view and a function too.
    let mut hidden = people;
    hidden[0].1 = "public.my_notes";
    assert_eq!(readers(&server.import(&hidden).unwrap()), ["20: bo"]);
    let writing = choices("SELECT id FROM people FOR UPDATE");
    assert_reports(&server.import(&writing).unwrap(), "read-only transaction");
}

/// Three notes, and three logins with the same password.
const NOTES: &str = r#"
    CREATE ROLE "@crew";
    CREATE ROLE "@ida" LOGIN PASSWORD 'fictional';
    CREATE ROLE "@rob" LOGIN PASSWORD 'fictional';
    CREATE ROLE "@app" LOGIN PASSWORD 'fictional';
    CREATE TABLE notes (id text PRIMARY KEY, body text, author text, desk text);
    INSERT INTO notes VALUES ('i', 'I', '@ida', 'north'), ('r', 'R', '@rob', 'south'), ('c', 'C', '@crew', 'south');
    ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
    GRANT SELECT ON notes TO PUBLIC;"#;

impl Server {
    fn address_of(&self, role: &str) -> url::Url {
        let mut address = self.address.clone();
        address.set_username(&format!("{}{role}", self.prefix)).unwrap();
        address.set_password(Some("fictional")).unwrap();
        address
    }

    /// What a real login gets after running `first`: nothing, if it is refused.
    fn really_read(&self, role: &str, first: &str, key: &str) -> Vec<String> {
        let Ok(mut client) = super::connection::connect(self.address_of(role).as_str()) else {
            return Vec::new();
        };
        client.batch_execute(first).unwrap();
        let rows = client.query(&format!("SELECT {key} FROM notes ORDER BY 1"), &[]).unwrap();
        rows.iter().map(|row| row.get(0)).collect()
    }

    /// What an import says that they read, with `?` after what is unresolved.
    fn said_to_read(&self, snapshot: &Snapshot, name: &str) -> Vec<String> {
        let own = |row: String| {
            let (item, readers) = row.split_once(':')?;
            let mark = readers
                .split(' ')
                .find_map(|it| it.strip_prefix(&self.prefix)?.strip_prefix(name))?;
            Some(format!("{item}{mark}"))
        };
        readers(snapshot).into_iter().filter_map(own).collect()
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_role_is_said_to_read_what_its_real_login_reads() {
    let own = "CREATE POLICY own ON notes USING (author = current_user);";
    let by_desk = r#"
        CREATE FUNCTION desk_of_mine() RETURNS text LANGUAGE sql AS $$ SELECT CURRENT_SETTING('app.desk', true) $$;
        CREATE FUNCTION at_mine(d text) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN RETURN d = desk_of_mine(); END $$;
        ALTER ROLE "@ida" SET app.desk = 'south';"#;
    for (rules, key) in [
        (format!(r#"{own} GRANT "@crew" TO "@rob"; ALTER ROLE "@rob" SET role = "@crew";"#), "id"),
        (
            format!(
                r#"{own} ALTER ROLE "@rob" VALID UNTIL '2020-01-01'; ALTER ROLE "@ida" VALID UNTIL 'infinity';"#
            ),
            "id",
        ),
        (format!("{by_desk} CREATE POLICY desk ON notes USING (at_mine(desk));"), "id"),
        (format!("{by_desk} CREATE POLICY unset ON notes USING (desk_of_mine() IS NULL);"), "id"),
        (
            format!(
                "{own} ALTER TABLE notes DROP CONSTRAINT notes_pkey; UPDATE notes SET id = 'x' WHERE id <> 'c'; ALTER TABLE notes ADD PRIMARY KEY (id, desk);"
            ),
            "id || '/' || desk",
        ),
    ] {
        let server = Server::with(&format!("{NOTES}{rules}"));
        let snapshot = server.import(&[]).unwrap();
        let real = ["ida", "rob"].map(|role| server.really_read(role, "", key));
        assert_ne!(real[0], real[1], "{rules}");
        assert_eq!(
            ["ida", "rob"].map(|role| server.said_to_read(&snapshot, role)),
            real,
            "{rules}"
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_importing_logins_own_settings_and_name_apply_to_nobody_else() {
    let importer = r#"ALTER ROLE "@app" BYPASSRLS NOINHERIT; GRANT "@ida" TO "@app"; ALTER ROLE "@app" SET app.desk = 'south';"#;
    let as_importer = |rules: &str| {
        let mut server = Server::with(&format!("{NOTES}{importer}{rules}"));
        server.address = server.address_of("app");
        (
            server.said_to_read(&server.import(&[]).unwrap(), "ida"),
            server.really_read("ida", "", "id"),
        )
    };
    let (said, real) = as_importer(
        "CREATE POLICY p ON notes USING (author = current_user OR desk = current_setting('app.desk', true));",
    );
    assert_eq!((real.len(), said), (1, real));
    let (said, _) = as_importer(
        "CREATE FUNCTION login() RETURNS text LANGUAGE sql AS $$ SELECT SESSION_USER::text $$;
        CREATE FUNCTION wrote(a text) RETURNS bool LANGUAGE sql AS $$ SELECT a = login() $$;
        CREATE POLICY p ON notes USING (wrote(author));",
    );
    assert_eq!(said, ["c?", "i?", "r?"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_application_brings_its_own_settings_and_every_other_must_be_given() {
    let rules = r#"ALTER ROLE "@app" SET app.open_note = 'c';
        CREATE POLICY p ON notes USING (id = current_setting('app.open_note', true)
            OR author = current_setting('app.user', true) OR desk = current_setting('app.place', true));"#;
    let server = Server::with(&format!("{NOTES}{rules}"));
    let (role, rob) = (format!("{}app", server.prefix), format!("{}rob", server.prefix));
    let said = |columns: &str| {
        let people = format!("SELECT '{rob}' AS id{columns}");
        server.said_to_read(
            &server.import(&[("postgres.role", &role), ("postgres.users", &people)]).unwrap(),
            "rob",
        )
    };
    let as_rob = format!("SELECT set_config('app.user', '{rob}', false);");
    assert_eq!(said(", NULL AS \"app.place\""), server.really_read("app", &as_rob, "id"));
    assert_eq!(
        said(", 'north' AS place"),
        server.really_read("app", &format!("{as_rob} SET app.place = 'north'"), "id")
    );
    assert_eq!(said(""), ["c?", "i?", "r?"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_definers_function_and_a_parent_table_are_gaps() {
    let server = Server::with(&format!(
        "{NOTES} CREATE FUNCTION nearest() RETURNS SETOF text LANGUAGE sql SECURITY DEFINER AS $$ SELECT body FROM notes $$;
        CREATE TABLE texts (body text); ALTER TABLE notes INHERIT texts; GRANT SELECT ON texts TO PUBLIC;"
    ));
    let gaps = format!("{:?}", server.import(&[]).unwrap().policy().gaps());
    assert!(
        gaps.contains("the function nearest()") && gaps.contains("the parent table texts"),
        "{gaps}"
    );
}
