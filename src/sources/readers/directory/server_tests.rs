//! Exports from a real OpenLDAP, which `.ci/slapd` starts. The server says who can sign in.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use crate::sources::Files;
use crate::sources::readers::test_helpers::{assert_reports, import, readers};
use crate::view::Snapshot;

const SUFFIX: &str = "dc=fen,dc=test";
const PASSWORD: &str = "fictional";

/// A subtree of its own on the test server.
struct Directory {
    base: String,
}

impl Directory {
    fn with(entries: impl Fn(&str) -> String) -> Self {
        let name = format!("test{}", fastrand::u32(..));
        let directory = Self { base: format!("ou={name},{SUFFIX}") };
        let base = &directory.base;
        let top = format!("dn: {base}\nobjectClass: organizationalUnit\n\n");
        let ldif = top + &person("reader", base, "") + &entries(base);
        let added = run("ldapadd", &format!("cn=admin,{SUFFIX}"), &["-e", "relax"], &ldif);
        assert!(added.status.success(), "{}", String::from_utf8_lossy(&added.stderr));
        directory
    }

    fn can_sign_in(&self, name: &str) -> bool {
        run("ldapwhoami", &format!("uid={name},{}", self.base), &[], "").status.success()
    }

    /// The export, beside a table that gives `map` to the group `crew` and `pay` to `board`.
    fn export(&self, options: &str) -> Snapshot {
        let options: Vec<_> = ["-b", &self.base].into_iter().chain(options.split(' ')).collect();
        let ldif = run("ldapsearch", &format!("uid=reader,{}", self.base), &options, "").stdout;
        let table = b"group,item\ncrew,map\nboard,pay\n".to_vec();
        import(&Files::in_memory(&[("all.ldif", ldif), ("access.csv", table)]), &[])
    }
}

fn run(tool: &str, account: &str, options: &[&str], input: &str) -> Output {
    let address = std::env::var("SIGHTLINE_TEST_LDAP").expect("the test server's address");
    let mut command = Command::new(tool);
    command.args(["-x", "-H", &address, "-D", account, "-w", PASSWORD]).args(options);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap()
    })
}

fn person(name: &str, base: &str, more: &str) -> String {
    format!(
        "dn: uid={name},{base}\nobjectClass: inetOrgPerson\ncn: {name}\nsn: {name}\nuserPassword: {PASSWORD}\n{more}\n"
    )
}

fn group(name: &str, base: &str, members: &[&str]) -> String {
    let members: String = members.iter().map(|it| format!("member: uid={it},{base}\n")).collect();
    format!("dn: cn={name},{base}\nobjectClass: groupOfNames\n{members}\n")
}

#[test]
#[ignore = "needs OpenLDAP"]
fn whoever_can_sign_in_to_a_real_directory_reads() {
    let just_now = jiff::Timestamp::now().strftime("%Y%m%d%H%M%SZ");
    let people = [
        ("early", "pwdStartTime: 29000101000000Z".to_owned()),
        ("ended", "pwdEndTime: 20200101000000Z".into()),
        ("ending", "pwdEndTime: 29000101000000Z".into()),
        ("lapsed", "pwdAccountLockedTime: 20200101000000Z".into()),
        ("locked", "pwdAccountLockedTime: 000001010000Z".into()),
        ("plain", "description: nothing special".into()),
        ("waiting", format!("pwdAccountLockedTime: {just_now}")),
    ];
    let names = people.each_ref().map(|(name, _)| *name);
    let directory = Directory::with(|base| {
        let policy = format!(
            "dn: cn=rules,{base}\nobjectClass: device\nobjectClass: pwdPolicy\npwdAttribute: userPassword\npwdLockout: TRUE\npwdLockoutDuration: 3600\n\n"
        );
        let entry = |(name, more): &(&str, String)| {
            person(name, base, &format!("pwdPolicySubentry: cn=rules,{base}\n{more}\n"))
        };
        policy
            + &people.iter().map(entry).collect::<String>()
            + &group("crew", base, &names)
            + &group("board", base, &["plain"])
    });
    let snapshot = directory.export("-E pr=3/noprompt * +");
    let without_operational = directory.export("-LLL *");
    let signing_in: Vec<_> = names.into_iter().filter(|name| directory.can_sign_in(name)).collect();
    assert_eq!(signing_in, ["ending", "lapsed", "plain"]);
    // The server hides the members of any group called board.
    assert_eq!(
        readers(&snapshot),
        [format!("map: {}", signing_in.join(" ")), "pay: ending? lapsed? plain? reader?".into()]
    );
    assert!(snapshot.problems().is_empty(), "{:?}", snapshot.problems());
    assert!(without_operational.policy().gaps().iter().any(|gap| gap.remedy.contains("'*' '+'")));
}

#[test]
#[ignore = "needs OpenLDAP"]
fn an_export_that_the_size_limit_has_cut_is_never_whole() {
    let directory =
        Directory::with(|base| (0..520).map(|at| person(&format!("p{at}"), base, "")).collect());
    assert_reports(&directory.export("-LLL -E pr=1000/noprompt"), "exactly 500 entries");
    for options in ["-LLL -E pr=200/noprompt", "-E pr=200/noprompt", "*"] {
        assert_reports(&directory.export(options), "size limit");
    }
}
