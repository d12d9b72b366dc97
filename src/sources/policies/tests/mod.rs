#[cfg(feature = "cedar")]
mod cedar;
mod languages;
mod random;
mod upstream;

use serde_json::Value;

use crate::model::rulebook::Focus;
use crate::sources::{Files, ReadError};
use crate::support::Progress;
use crate::testing;
use crate::view::World;

fn try_open(files: &Files, action: Option<&str>, context: Value) -> Result<World, ReadError> {
    let context = context.as_object().cloned().unwrap_or_default();
    let focus = Focus { action: action.map(Into::into), context, ..Focus::default() };
    let policy = super::read(files, &Progress::default())?.on(focus).unwrap();
    let snapshot = testing::compile(policy.into_records(&Progress::default())?);
    Ok(World::new(snapshot, testing::time("2026-03-02")))
}

fn open(files: &[(&str, &str)], action: &str, context: Value) -> World {
    let files = Files::in_memory(files);
    assert!(super::recognises(&files));
    try_open(&files, Some(action), context).unwrap()
}

fn refusal(files: &[(&str, &str)]) -> String {
    try_open(&Files::in_memory(files), None, Value::Null).err().expect("an error").to_string()
}

/// The verdict, then each cause with its place and its remedy.
fn why(world: &World, user: &str, item: &str) -> String {
    let (user, item) = (world.kb().find_user(user).unwrap(), world.kb().find_item(item).unwrap());
    let explanation = world.snapshot.policy().explain(user, item, world.now);
    let causes = explanation.because.iter();
    let causes = causes.map(|it| {
        let through =
            String::from_iter(it.through.iter().map(|it| format!(" {} {}", it.label, it.origin)));
        format!("\n{}: {}{through} {}", it.origin, it.text, it.remedy.as_deref().unwrap_or(""))
    });
    format!("{}{}", explanation.verdict.name(), String::from_iter(causes))
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
