mod answers;
mod model;
mod over_time;

use super::*;
use crate::support::Progress;
use crate::testing;
use crate::view::Snapshot;

fn asker(snapshot: &Snapshot, user: &str) -> Asker {
    Asker::of(snapshot, snapshot.kb().find_user(user).unwrap(), testing::now(snapshot))
}

fn answer(snapshot: &Snapshot, user: &str, question: &str) -> Answer {
    ask(&asker(snapshot, user), &Request::new(question), &Progress::default()).unwrap().answer
}
