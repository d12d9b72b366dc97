//! Reviews of an administrator's downloads, one month after another.

use super::baseline::Because;
use super::{Criteria, Kind, Review, Setup, Status};
use crate::review::fixes::Fixes;
use crate::sources::Files;
use crate::sources::readers::test_helpers::fixture_with;
use crate::support::Progress;
use crate::testing::{compile, now};
use crate::view::World;

const FILES: &str = "google/files.csv";
const MEMBERS: (&str, &str) =
    ("google/members.csv", "group,type,role,email\npay@heron.test,USER,MEMBER,omar@heron.test\n");

fn world(files: &Files) -> World {
    let snapshot = compile(crate::sources::read(files, &Progress::default()).unwrap());
    World::new(snapshot.clone(), now(&snapshot))
}

fn review(more: &[(&str, &str)], before: Option<&Review>) -> Review {
    let saved = |it| crate::support::versioned::parse(&serde_json::to_string(it).unwrap()).unwrap();
    let mut criteria: Criteria = Setup::default().load().unwrap();
    criteria.baseline = before.map(saved);
    let world = world(&fixture_with("reports", more));
    Review::new(&criteria.survey(&world, &Progress::default()).unwrap(), &criteria).unwrap()
}

fn fixes(more: &[(&str, &str)]) -> Vec<String> {
    let (world, criteria) =
        (world(&fixture_with("reports", more)), Setup::default().load().unwrap());
    let fixes = Fixes::new(&criteria.survey(&world, &Progress::default()).unwrap(), &criteria, 5);
    fixes.unwrap().fixes.into_iter().map(|fix| fix.title).collect()
}

/// A sharing report in which these files are open to everyone.
fn site(paths: &[&str]) -> String {
    let rows = paths.iter().map(|path| format!("sites/{path},Read,Everyone,SecurityGroup\n"));
    format!("Resource Path,Permission,User Name,User or Group Type\n{}", String::from_iter(rows))
}

/// What became of the findings about wide reading. `None` is fixed.
fn fates(review: &Review) -> Vec<Option<Because>> {
    let fixed = review.fixed.iter().map(|it| (it.kind, None));
    let all = fixed.chain(review.unconfirmed.iter().map(|it| (it.was.kind, Some(it.because))));
    all.filter(|it| it.0 == Kind::CompanyWide).map(|it| it.1).collect()
}

#[test]
fn a_forgotten_download_is_no_fix_and_a_deleted_file_is() {
    let missing = [Some(Because::NotDownloaded)];
    // A site with one item, and a second report of a site that is still there.
    for paths in
        [&["ops/Docs/Bonuses.xlsx"][..], &["people/More/Bonuses.xlsx", "people/More/Map.pdf"]]
    {
        let report = site(paths);
        let january = review(&[("more-01.csv", &report)], None);
        let february = review(&[], Some(&january));
        assert_eq!(fates(&february), missing);
        let march = review(&[], Some(&february));
        assert_eq!(fates(&march), missing);
        let back = review(&[("more-04.csv", &report)], Some(&march));
        let finding = back.findings.iter().find(|it| it.kind == Kind::CompanyWide).unwrap();
        assert_eq!(finding.status, Status::Open);
    }
    let january = review(&[("ops-01.csv", &site(&["ops/A/Bonuses.xlsx", "ops/B/Map.pdf"]))], None);
    let deleted = site(&["ops/B/Map.pdf"]);
    for before in [&january, &review(&[], Some(&january))] {
        assert_eq!(fates(&review(&[("ops-02.csv", &deleted)], Some(before))), [None]);
    }
}

#[test]
fn a_gap_holds_up_only_the_fixes_that_it_could_undo() {
    let list = |rows: &str| {
        format!(
            "Owner,id,name,mimeType,permission.type,permission.role,permission.emailAddress,permission.domain,permission.allowFileDiscovery\nomar@heron.test,map,Map,text/plain,user,owner,omar@heron.test,,\n{rows}"
        )
    };
    let owner = "ines@heron.test,b,Bonuses,text/plain,user,owner,ines@heron.test,,\n";
    let open = list(&format!(
        "{owner}ines@heron.test,b,Bonuses,text/plain,domain,reader,,heron.test,True\n"
    ));
    // Uma owns no file, and icacls failed on the share.
    let users = (
        "google/users.csv",
        "primaryEmail,suspended\nines@heron.test,False\nomar@heron.test,False\numa@heron.test,False\n",
    );
    let share = (
        "windows/share.txt",
        "E:\\x HERON\\ines:(R)\n\nSuccessfully processed 1 files; Failed processing 2 files\n",
    );
    let before = review(&[users, MEMBERS, share, (FILES, &open)], None);
    let after =
        |files: &str| fates(&review(&[users, MEMBERS, share, (FILES, files)], Some(&before)));
    assert_eq!(after(&list(owner)), [None]);
    assert_eq!(after(&list("")), [Some(Because::Unknown)]);
}

#[test]
fn advice_is_what_the_source_can_do() {
    let files = "Owner,id,name,mimeType,permission.type,permission.role,permission.domain,permission.allowFileDiscovery\nines@heron.test,b,Bonuses,text/plain,domain,reader,heron.test,True\n";
    let users = "primaryEmail,suspended\nines@heron.test,False\nomar@heron.test,False\numa@heron.test,False\n";
    let hr = ("hr.csv", "Group,SamAccountName\nHR,ines\n");
    assert_eq!(
        fixes(&[(FILES, files), ("google/users.csv", users), MEMBERS, hr]),
        ["Revoke the grant to anyone at heron.test on “Bonuses”"]
    );

    let user = |n| {
        format!(
            r#"{{"id": "U{n}", "name": "u{n}", "team_id": "T1", "deleted": false, "profile": {{}}}}"#
        )
    };
    let users = format!("[{}]", Vec::from_iter((0..20).map(user)).join(","));
    let message = r#"[{"type": "message", "user": "U1", "ts": "1770199200.000100", "text": "DB_PASSWORD=heron42!"}]"#;
    for (is_general, advice, expected) in [
        (true, "post it in a private channel", &[][..]),
        (false, "make the channel private", &["Make “#ops” private"]),
    ] {
        let channels = format!(
            r#"[{{"id": "C1", "name": "ops", "is_general": {is_general}, "members": ["U1"]}}]"#
        );
        let slack = [
            ("slack/users.json", &*users),
            ("slack/channels.json", &channels),
            ("slack/ops/2026-02-04.json", message),
        ];
        let findings = review(&slack, None).findings;
        let about = |kind| {
            findings.iter().find(|it| it.kind == kind && it.message.contains("#ops")).unwrap()
        };
        assert!(about(Kind::CompanyWide).fix.contains(advice));
        assert!(about(Kind::OpenToEdit).message.contains("can add posts to"));
        assert_eq!(fixes(&slack), expected);
    }
}
