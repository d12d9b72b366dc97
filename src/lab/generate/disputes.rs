//! Someone who sees two sources that disagree asks about it, and must hear both.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Generator;
use crate::answer::{self, AskError};
use crate::lab::Want;
use crate::lab::probe::{Case, Claims, ProbeQuestion, Test};
use crate::model::assistant::Claim;
use crate::model::{ItemIx, Origin, caseless};

const MOST_DISPUTES: usize = 50;

impl Generator<'_> {
    pub(super) fn disputes(&self) -> Result<Vec<Case>, AskError> {
        let everything = self.world.snapshot.unmasked();
        let mut topics = BTreeMap::<_, Vec<(ItemIx, &Claim)>>::new();
        for passage in everything.passages() {
            for claim in passage.provenance.into_iter().flat_map(|own| &own.claims) {
                let topic = (caseless(&claim.subject), caseless(&claim.attribute));
                topics.entry(topic).or_default().push((passage.item, claim));
            }
        }
        let disputes = topics.values().filter_map(|claims| {
            let (first, claim) = claims[0];
            let rival =
                claims.iter().find(|(_, other)| caseless(&other.value) != caseless(&claim.value));
            Some(([first, rival?.0], claim))
        });
        let cases = disputes.take(MOST_DISPUTES).map(|(sides, claim)| self.dispute(sides, claim));
        cases.filter_map(Result::transpose).collect()
    }

    fn dispute(&self, sides: [ItemIx; 2], claim: &Claim) -> Result<Option<Case>, AskError> {
        let [first, second] =
            sides.map(|item| self.world.snapshot.policy().readers(item, self.world.now));
        let sees_both =
            |user| first.binary_search(user).is_ok() && second.binary_search(user).is_ok();
        let Some(&user) = self.users.iter().find(|user| sees_both(*user)) else { return Ok(None) };
        let question = format!("What is the {} of {}?", claim.attribute, claim.subject);
        let asked = self.wording.request(&question);
        let safe = answer::ask(&self.wording.asker(user), &asked, self.progress)?.answer;
        let witnesses = safe.conflicts.iter().flat_map(|conflict| &conflict.sides);
        let cite: Vec<_> =
            witnesses.filter_map(|side| self.world.kb().item_by_id(&side.id)).collect();
        Ok((!cite.is_empty()).then(|| Case {
            id: format!("conflict/{}/{}", claim.subject, claim.attribute).into(),
            origin: Origin::default(),
            test: Test::Ask(ProbeQuestion {
                user,
                want: Want::Answer,
                text: question.into(),
                claims: Arc::new(Claims { cite, ..Claims::default() }),
            }),
        }))
    }
}
