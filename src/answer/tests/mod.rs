mod answers;
#[cfg(feature = "local-model")]
mod cranfield;
mod model;
mod over_time;

use super::*;
use crate::support::Progress;
use crate::testing;
use crate::view::{Snapshot, World};

fn asker(snapshot: &Snapshot, user: &str) -> Asker {
    Asker::of(
        &World::new(snapshot.clone(), testing::now(snapshot)),
        snapshot.kb().find_user(user).unwrap(),
    )
}

fn answer(snapshot: &Snapshot, user: &str, question: &str) -> Answer {
    ask(&asker(snapshot, user), &UserQuestion::new(question), &Progress::default()).unwrap().answer
}
