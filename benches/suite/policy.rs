//! A store of a million tuples beside the same company in the native format, and the cost of Cedar.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::{best_of, report, timed};
use crate::support::Progress;
use crate::view::Snapshot;
use crate::workspace::Location;

const MODEL: &str = "model
  schema 1.1
type user
type team
  relations
    define member: [user, team#member]
type folder
  relations
    define parent: [folder]
    define viewer: [user, team#member] or viewer from parent
type doc
  relations
    define parent: [folder]
    define owner: [user]
    define viewer: [user, team#member]
    define blocked: [user]
    define can_view: (viewer or owner or viewer from parent) but not blocked
";

/// Divides every size, for a quick run.
const SCALE: &str = "SIGHTLINE_BENCH_DIVIDE";

pub fn run() {
    let divisor = std::env::var(SCALE).ok().and_then(|it| it.parse().ok()).unwrap_or(1);
    let [store, native] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let tuples = company(400_000 / divisor, native.path());
    println!("  {} tuples", tuples.len());
    std::fs::write(store.path().join("model.fga"), MODEL).unwrap();

    let as_json = |[user, relation, object]: &[String; 3]| {
        json!({"user": user, "relation": relation, "object": object}).to_string()
    };
    let path = store.path().join("tuples.json");
    std::fs::write(&path, format!("[{}]", Vec::from_iter(tuples.iter().map(as_json)).join(",\n")))
        .unwrap();
    let parse = || serde_json::from_str::<Value>(&std::fs::read_to_string(&path).unwrap()).unwrap();
    let parsed = timed(parse).0.min(timed(parse).0);
    let first = timed(|| open(store.path())).0;
    let (opened, policy) = timed(|| open(store.path()));
    report("opening tuples in JSON / serde_json", first.min(opened), parsed, 3.0);

    let native = open(native.path());
    let row = |snapshot: &Snapshot, user: &str| {
        let (user, now) = (snapshot.kb().find_user(user).unwrap(), snapshot.now(None));
        (best_of(10, || snapshot.policy().mask(user, now)), snapshot.policy().mask(user, now).len())
    };
    let (own, beside) = (row(&policy, "user:u7"), row(&native, "u7"));
    assert_eq!(own.1, beside.1);
    report("one user's row / the same company's native mask", own.0, beside.0, 3.0);
    drop((policy, native));

    std::fs::remove_file(&path).unwrap();
    let as_yaml = |[user, relation, object]: &[String; 3]| {
        format!("- user: {user}\n  relation: {relation}\n  object: {object}\n")
    };
    let path = store.path().join("tuples.yaml");
    std::fs::write(&path, tuples.iter().map(as_yaml).collect::<String>()).unwrap();
    let parse = || {
        serde_norway::from_str::<serde_norway::Value>(&std::fs::read_to_string(&path).unwrap())
            .unwrap()
    };
    let parsed = timed(parse).0;
    report("opening tuples in YAML / serde_norway", timed(|| open(store.path())).0, parsed, 3.0);

    if cfg!(feature = "cedar") {
        cedar(1000 / divisor);
    }
}

fn open(folder: &Path) -> Snapshot {
    Location::Path(folder.into()).open(&Progress::default()).unwrap()
}

/// Gives its tuples, and writes the same rules into `folder` in the native format.
fn company(docs: usize, folder: &Path) -> Vec<[String; 3]> {
    let (users, teams, folders) = (docs / 20, docs / 200, docs / 20);
    let (mut rng, mut tuples) = (fastrand::Rng::with_seed(7), Vec::new());
    let mut add = |user: String, relation: &str, object: &str| {
        tuples.push([user, relation.into(), object.into()])
    };
    let (mut people, mut items) = (String::new(), String::new());
    for user in 0..users {
        let own = [(); 4].map(|()| format!("t{}", rng.usize(..teams)));
        own.iter().for_each(|team| add(format!("user:u{user}"), "member", &format!("team:{team}")));
        writeln!(people, "{}", json!({"id": format!("u{user}"), "groups": own})).unwrap();
    }
    for at in 0..folders {
        let (id, team) = (format!("folder:{at}"), format!("t{}", rng.usize(..teams)));
        let parent = (at >= 50).then(|| format!("folder:{}", rng.usize(..at / 4)));
        add(format!("team:{team}#member"), "viewer", &id);
        parent.iter().for_each(|parent| add(parent.clone(), "parent", &id));
        writeln!(
            items,
            "{}",
            json!({"id": id, "container": true, "parent": parent, "allow": [team]})
        )
        .unwrap();
    }
    for at in 0..docs {
        let (id, parent) = (format!("doc:{at}"), format!("folder:{}", rng.usize(..folders)));
        let [owner, viewer, blocked] = [(); 3].map(|()| format!("user:u{}", rng.usize(..users)));
        let (viewer, blocked) =
            ((at % 6 == 0).then_some(viewer), (at % 30 == 0).then_some(blocked));
        add(parent.clone(), "parent", &id);
        add(owner.clone(), "owner", &id);
        viewer.iter().for_each(|user| add(user.clone(), "viewer", &id));
        blocked.iter().for_each(|user| add(user.clone(), "blocked", &id));
        let (allow, deny) =
            (Vec::from_iter([owner].into_iter().chain(viewer)), Vec::from_iter(blocked));
        writeln!(items, "{}", json!({"id": id, "parent": parent, "allow": allow, "deny": deny}))
            .unwrap();
    }
    std::fs::write(folder.join("users.jsonl"), people).unwrap();
    std::fs::write(folder.join("docs.jsonl"), items).unwrap();
    tuples
}

/// 200 people, `docs` documents, and five policies that bear on each cell.
fn cedar(docs: usize) {
    const USERS: usize = 200;
    let uid = |of: &str, id: usize| json!({"type": of, "id": id.to_string()});
    let user = |at| json!({"uid": uid("User", at), "attrs": {"rank": at % 5, "guest": at % 9 == 0}, "parents": [uid("Team", at % 20)]});
    let doc = |at| {
        let (owner, team) = (
            json!({"__entity": uid("User", at % USERS)}),
            json!({"__entity": uid("Team", at % 20)}),
        );
        json!({"uid": uid("Doc", at), "attrs": {"owner": owner, "team": team, "rank": at % 7}, "parents": []})
    };
    let policies = [
        ("permit", "resource.owner == principal"),
        ("permit", "principal in resource.team"),
        ("permit", "resource.rank == 0"),
        ("forbid", "principal.guest && resource.rank > 0"),
        ("forbid", "principal.rank + 3 < resource.rank"),
    ];
    let policy = |(effect, test)| {
        format!(
            "{effect} (principal is User, action == Action::\"view\", resource is Doc) when {{ {test} }};\n"
        )
    };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("policies.cedar"), policies.map(policy).concat()).unwrap();
    let entities = Value::from_iter((0..USERS).map(user).chain((0..docs).map(doc)));
    std::fs::write(folder.path().join("entities.json"), entities.to_string()).unwrap();
    let (whole, snapshot) = timed(|| open(folder.path()));
    assert_eq!((snapshot.kb().users.len(), snapshot.kb().item_count()), (USERS, docs));
    let cell = whole / (USERS * docs) as u32;
    let in_a_second = Duration::from_secs(1).div_duration_f64(cell);
    println!(
        "  Cedar: {} cells in {whole:.2?}, {cell:.2?} a cell, {in_a_second:.0} cells a second",
        USERS * docs
    );
}
