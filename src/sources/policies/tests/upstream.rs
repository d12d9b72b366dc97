//! The engines' own examples and tests.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::super::parsers;
use super::try_open;
use crate::model::rulebook::AssertionResult;
use crate::sources::Files;
use crate::testing::real_data;

fn files_in(folder: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(real_data("policies").join(folder))
        .into_iter()
        .map(|it| it.unwrap().into_path());
    all.filter(|path| is_wanted(path.to_str().unwrap())).collect()
}

fn stores() -> Vec<PathBuf> {
    let mut all = files_in("openfga", |path| path.ends_with(".fga.yaml"));
    all.extend(files_in("spicedb", |path| path.ends_with(".yaml")));
    let cedar =
        files_in("cedar", |path| cfg!(feature = "cedar") && path.ends_with("entities.json"));
    all.extend(cedar.iter().map(|path| path.parent().unwrap().into()));
    all
}

fn results(files: &Files) -> Vec<AssertionResult> {
    let world = try_open(files, None, Value::Null)
        .unwrap_or_else(|error| panic!("{}: {error}", files.name()));
    let rulebook = &world.kb().policy.as_ref().unwrap().rulebook;
    (0..rulebook.assertions().count()).map(|at| rulebook.judge(at, world.now)).collect()
}

fn fails(result: &AssertionResult) -> bool {
    result.excess.len() + result.lacking.len() > 0
}

fn yaml(path: &Path) -> Value {
    serde_norway::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_upstream_assertion_holds() {
    let (mut count, mut wrong) = (0, Vec::new());
    for path in stores() {
        let results = results(&Files::at(&path).unwrap());
        count += results.len();
        let failed = results.into_iter().filter(|it| fails(it) || it.doubt.is_some());
        wrong.extend(failed.map(|it| format!("{}: {it:?}", path.display())));
    }
    assert!(wrong.is_empty() && count > 900, "of {count}:\n{}", wrong.join("\n"));
}

/// A list loses its first entry or, with none, gains `extra`.
fn turn_list(list: &mut Value, extra: &str) {
    *list = match list.as_array().map(Vec::as_slice) {
        Some([_, rest @ ..]) => json!(rest),
        _ => json!([extra]),
    };
}

fn turn_round(store: &mut Value) {
    let each = |value: &mut Value, turn: &mut dyn FnMut(&mut Value)| match value {
        Value::Array(list) => list.iter_mut().for_each(turn),
        Value::Object(map) => map.values_mut().for_each(turn),
        _ => {}
    };
    if let Some(lists) = store.get_mut("assertions") {
        let list = |name: &str| lists[name].as_array().cloned().unwrap_or_default();
        *lists = json!({"assertFalse": list("assertTrue"), "assertTrue": ([list("assertFalse"), list("assertCaveated")].concat())});
    }
    store
        .get_mut("validation")
        .into_iter()
        .for_each(|it| each(it, &mut |it| turn_list(it, "[user:x] is <a:b#c>")));
    for test in store.get_mut("tests").and_then(Value::as_array_mut).into_iter().flatten() {
        for kind in ["check", "list_objects", "list_users"] {
            each(&mut test[kind], &mut |entry| {
                each(&mut entry["assertions"], &mut |expected| match kind {
                    "check" => *expected = json!(*expected != true),
                    "list_objects" => turn_list(expected, "doc:x"),
                    _ => turn_list(&mut expected["users"], "user:x"),
                });
            });
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_upstream_assertion_fails_once_it_is_turned_round() {
    let scratch = tempfile::tempdir().unwrap();
    for path in stores() {
        let files = Files::at(&path).unwrap();
        let turned = if path.is_dir() {
            let swap = |name: &str| {
                if name.starts_with("ALLOW/") {
                    name.replace("ALLOW/", "DENY/")
                } else {
                    name.replace("DENY/", "ALLOW/")
                }
            };
            Files::of_bytes(
                "turned",
                files
                    .all()
                    .iter()
                    .map(|it| (swap(&it.name), it.bytes().unwrap().into_owned().into())),
            )
        } else {
            let (mut store, copy) = (yaml(&path), scratch.path().join(path.file_name().unwrap()));
            turn_round(&mut store);
            for key in ["model_file", "tuple_file", "schemaFile"] {
                store
                    .get_mut(key)
                    .into_iter()
                    .for_each(|it| *it = json!(path.with_file_name(it.as_str().unwrap())));
            }
            std::fs::write(&copy, serde_norway::to_string(&store).unwrap()).unwrap();
            Files::at(&copy).unwrap()
        };
        let turned = results(&turned);
        assert_eq!(turned.len(), results(&files).len(), "{}", path.display());
        assert!(
            turned.iter().all(fails),
            "{}: {:?}",
            path.display(),
            turned.iter().find(|it| !fails(it))
        );
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn what_open_fga_refuses_is_reported_and_its_two_forms_agree() {
    let (data, mut wrong) = (real_data("policies/openfga/language/tests/data"), Vec::new());
    for case in ["syntax", "semantic"]
        .map(|it| yaml(&data.join(format!("dsl-{it}-validation-cases.yaml"))))
        .iter()
        .flat_map(|it| it.as_array().unwrap())
    {
        let result = parsers::openfga_model(case["dsl"].as_str().unwrap());
        let is_reported = !matches!(&result, Ok(problems) if problems.is_empty());
        // A case that is sound as syntax need not make sense.
        let is_syntax_error =
            matches!(&result, Err(problem) if problem.message.starts_with("expected"));
        let is_invalid = case["expected_errors"].as_array().is_some_and(|it| !it.is_empty());
        if case["skip"] != true && (if is_invalid { !is_reported } else { is_syntax_error }) {
            wrong.push(format!("{}: {result:?}", case["name"]));
        }
    }
    for path in files_in("openfga/language", |path| path.ends_with(".fga")) {
        let clauses = |path: &Path| {
            let files = Files::in_memory(&[(
                path.file_name().unwrap().to_str().unwrap(),
                std::fs::read(path).unwrap(),
            )]);
            let world = try_open(&files, None, Value::Null)
                .map_err(|error| error.to_string().split_once(' ').unwrap().1.to_owned())?;
            let book = &world.kb().policy.as_ref().unwrap().rulebook;
            let keys = book
                .actions()
                .iter()
                .flat_map(|it| it.types.iter().map(|of| format!("{of}#{}", it.name)));
            Ok::<_, String>(std::collections::BTreeMap::from_iter(
                keys.map(|key| (key.clone(), book.clause(&key))),
            ))
        };
        let [dsl, json] = [clauses(&path), clauses(&path.with_extension("json"))];
        wrong.extend((dsl != json).then(|| format!("{}: {dsl:?} and {json:?}", path.display())));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
