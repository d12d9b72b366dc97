//! The known answers for the real data sets.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{Folder, json, real_data, run};

#[test]
#[ignore = "needs ../shared/data"]
fn the_matrices_have_their_known_sizes() {
    for (name, users, items, pairs) in [
        ("cranfield", 3478, 1400, 105_487),
        ("kubernetes", 1276, 78, 595),
        ("hp/hc.txt", 46, 46, 1486),
        ("hp/apj.txt", 2044, 1164, 6841),
        ("hp/fire1.txt", 365, 709, 31_951),
        ("hp/americas_large.txt", 3485, 10_127, 185_294),
    ] {
        let expected = json!({"users": users, "items": items, "visible_pairs": pairs});
        assert_eq!(json(&["matrix", &real_data(name), "--summary"]), expected, "{name}");
    }
    assert_eq!(json(&["visible", &real_data("cranfield"), "--as", "u91"])["total"], 310);
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_pair_files_have_their_known_distinct_rows() {
    for (name, distinct) in [("hc", 18), ("apj", 564), ("fire1", 90), ("americas_large", 432)] {
        let pairs =
            run(&["matrix", &real_data(&format!("hp/{name}.txt")), "--format", "pairs"]).stdout;
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        for (user, item) in pairs.lines().map(|line| line.split_once('\t').unwrap()) {
            rows.entry(user).or_default().push(item);
        }
        assert_eq!(rows.into_values().collect::<BTreeSet<_>>().len(), distinct, "{name}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn mistakes_that_real_products_made_are_not_made() {
    let cases = std::fs::read_to_string(real_data("cases.jsonl")).unwrap();
    assert_eq!(cases.lines().count(), 12);
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let kb = Folder::with_tables(&case["kb"]);
        for check in case["checks"].as_array().unwrap() {
            let mut args: Vec<_> =
                check["run"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap()).collect();
            args.insert(1, kb.path());
            let mut result = json(&args);
            let printed = (result.to_string() + &run(&args).stdout).to_lowercase();
            for word in check["never"].as_array().into_iter().flatten() {
                assert!(!printed.contains(word.as_str().unwrap()), "{}: {printed}", case["name"]);
            }
            if let Some(hits) = result["hits"].as_array() {
                result["hits"] = hits.iter().map(|hit| hit["id"].clone()).collect();
            }
            for (field, expected) in check["gives"].as_object().into_iter().flatten() {
                assert_eq!(&result[field], expected, "{}", case["name"]);
            }
        }
    }
}
