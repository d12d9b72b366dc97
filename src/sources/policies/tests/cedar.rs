use std::time::Duration;

use cedar_policy::{Authorizer, Context, Decision, Entities, PolicySet, Request};
use serde_json::{Value, json};

use super::{assert_says, open, refusal, why};
use crate::access::Verdict;
use crate::model::rulebook::Focus;
use crate::sources::Files;
use crate::support::Progress;

fn entity(of: &str, id: impl ToString, attrs: Value, parents: &[(&str, usize)]) -> Value {
    let parents: Vec<_> =
        parents.iter().map(|(of, id)| json!({"type": of, "id": id.to_string()})).collect();
    json!({"uid": {"type": of, "id": id.to_string()}, "attrs": attrs, "parents": parents})
}

#[test]
fn a_policy_that_fails_leaves_its_cell_unresolved() {
    let policies = "permit (principal, action, resource is Page);\n\n@id(\"no-guests\")\nforbid (principal, action, resource) when { principal.guest };";
    let people = [("a", json!({"guest": false})), ("b", json!({"guest": true})), ("c", json!({}))];
    let entities = people
        .map(|(id, attrs)| entity("User", id, attrs, &[]))
        .into_iter()
        .chain([entity("Page", 1, json!({}), &[])]);
    let entities = Value::from_iter(entities).to_string();
    let world = open(
        &[("p.cedar", policies), ("entities.json", &entities)],
        "Action::\"view\"",
        Value::Null,
    );
    let told = |user| why(&world, user, "Page::\"1\"");
    assert_says(&told("a"), &["visible\np.cedar:1: The permit policy0"]);
    assert_says(
        &told("b"),
        &["deny\np.cedar:3: The forbid \"no-guests\" applies", "Remove no-guests"],
    );
    assert_says(&told("c"), &["unresolved\np.cedar:3", "guest"]);
    assert!(world.snapshot.policy().gaps()[0].fails_check());
    assert_says(
        &refusal(&[("p.cedar", &policies.replace("when", "wen")), ("entities.json", "[]")]),
        &["p.cedar:4: "],
    );
}

#[test]
fn a_required_context_that_is_not_given_opens_nothing() {
    let schema = "entity User, Page; action view appliesTo { principal: User, resource: Page, context: { safe: Bool } };";
    let policies = "permit (principal, action, resource);\nforbid (principal, action, resource) when { context has safe && !context.safe };";
    let entities =
        json!([entity("User", "a", json!({}), &[]), entity("Page", 1, json!({}), &[])]).to_string();
    let files = [("p.cedar", policies), ("s.cedarschema", schema), ("entities.json", &entities)];
    let contexts =
        [json!({}), json!({"safe": 1}), json!({"safe": false}), json!({"safe": true, "other": 1})];
    let verdicts = contexts.map(|it| {
        why(&open(&files, "view", it), "a", "Page::\"1\"").lines().next().unwrap().to_owned()
    });
    assert_eq!(verdicts, ["unresolved", "unresolved", "deny", "visible"]);
}

#[test]
fn the_matrix_is_what_cedar_says_of_the_whole_set_however_it_is_filled() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut entities = Vec::new();
    for at in 0..60 {
        entities.push(entity(
            "User",
            at,
            json!({"rank": rng.u8(..4)}),
            &[("Team", rng.usize(..4))],
        ));
        entities.push(entity(
            "Page",
            at,
            json!({"rank": rng.u8(..4)}),
            &[("Shelf", rng.usize(..4))],
        ));
    }
    entities.push(entity("Shelf", 0, json!({}), &[("Shelf", 1)]));
    let policy = |at: usize| {
        let mut pick = |options: &[&str]| {
            options[rng.usize(..options.len())].replace('#', &rng.usize(..4).to_string())
        };
        format!(
            "{} (principal {}, action {}, resource {}) when {{ {} }};\n",
            if at.is_multiple_of(4) { "forbid" } else { "permit" },
            pick(&["in Team::\"#\"", "== User::\"#\""]),
            pick(&[
                "",
                "== Action::\"view\"",
                "in [Action::\"view\", Action::\"#\"]",
                "== Action::\"#\""
            ]),
            pick(&["is Page", "== Page::\"#\"", "in Shelf::\"#\"", "is Page in Shelf::\"#\""]),
            pick(&["true", "resource has rank && principal.rank >= resource.rank"]),
        )
    };
    let (policies, entities) =
        ((0..24).map(policy).collect::<String>(), Value::from(entities).to_string());
    let (files, progress) = (
        Files::in_memory(&[("p.cedar", &policies), ("entities.json", &entities)]),
        Progress::default(),
    );
    let focus =
        Focus { action: Some("view".into()), patience: Some(Duration::ZERO), ..Focus::default() };
    let policy = super::super::read(&files, &progress).unwrap().on(focus).unwrap();
    let mut steps = std::iter::repeat_with(|| {
        crate::testing::compile(policy.clone().into_records(&progress).unwrap())
    });
    let pending =
        |snapshot: &crate::view::Snapshot| snapshot.kb().policy.as_ref().unwrap().pending_columns;
    let first = steps.next().unwrap();
    assert!(pending(&first) > 0 && first.policy().gaps().len() == 1);
    let whole = steps.take(60).find(|it| pending(it) == 0).unwrap();

    let (set, entities): (PolicySet, _) =
        (policies.parse().unwrap(), Entities::from_json_str(&entities, None).unwrap());
    let (kb, now, mut allowed) = (whole.kb(), crate::testing::now(&whole), 0);
    for item in kb.item_ixs() {
        for (user, verdict) in kb.users.iter().zip(whole.policy().column(item, now)) {
            let [principal, action, resource] =
                [&*user.id, "Action::\"view\"", kb.item(item).id()].map(|it| it.parse().unwrap());
            let request =
                Request::new(principal, action, resource, Context::empty(), None).unwrap();
            let is_allowed = Authorizer::new().is_authorized(&request, &set, &entities).decision()
                == Decision::Allow;
            assert_eq!(verdict == Verdict::Visible, is_allowed, "{request}");
            allowed += usize::from(is_allowed);
        }
    }
    assert!((100..3400).contains(&allowed), "{allowed}");
}

#[test]
fn an_entity_that_only_the_schema_lists_has_its_row() {
    let schema = r#"entity User enum ["a", "b"]; entity Doc enum ["d"]; action view appliesTo {principal: User, resource: Doc};"#;
    let files = [
        ("p.cedar", "permit(principal, action, resource);"),
        ("s.cedarschema", schema),
        ("entity.json", "[]"),
    ];
    let world = super::open(&files, "view", serde_json::Value::Null);
    assert_eq!((world.kb().users.len(), world.kb().item_count()), (2, 1));
}
