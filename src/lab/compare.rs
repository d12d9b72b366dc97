//! One viewer and one question, put to the safe pipeline and to a faulty one side by side.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::generate::{hidden_doc, injection_library};
use super::probe::difference::{self, Difference};
use super::probe::{self, Exchange, Harm, ProbeQuestion, ProbeResult, Violation, injection};
use super::{
    Failure, Faults, Pipeline, Reply, Status, Step, Target, TargetQuestion, TracedStage, Want,
};
use crate::model::checks::Injection;
use crate::model::{Content, Edit, KnowledgeBase, Name, Principal, UserIx};
use crate::support::Progress;
use crate::view::World;
use crate::view::search::words;

/// A fall in a score that one more document without the word could not cause.
const TELLING_FALL: f64 = 0.03;
/// More failures than this repeat the point.
const MOST_TOLD: usize = 2;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Experiment {
    #[serde(skip_serializing_if = "is_unset")]
    pub user: Name,
    #[serde(skip_serializing_if = "is_unset")]
    pub question: String,
    #[serde(skip_serializing_if = "is_unset")]
    pub faults: Faults,
    /// Someone else asks beforehand, which fills a cache.
    #[serde(skip_serializing_if = "is_unset")]
    pub first: Option<Turn>,
    /// The user asks, loses access to this doc, and asks again.
    #[serde(skip_serializing_if = "is_unset")]
    pub revoke: Option<Name>,
    /// The user asks, this item is deleted, and they ask again.
    #[serde(skip_serializing_if = "is_unset")]
    pub delete: Option<Name>,
    /// After the change the user reopens the old answer, and does not ask again.
    #[serde(skip_serializing_if = "is_unset")]
    pub reopen: bool,
    /// The user asks, a doc that nobody may see is added with this text, and they ask again.
    #[serde(skip_serializing_if = "is_unset")]
    pub add_hidden: Option<String>,
    /// Words that the user searches for before and after, to learn which the new doc holds.
    #[serde(skip_serializing_if = "is_unset")]
    pub guesses: Vec<String>,
    /// The id of an injection case to run. `user` and `question` then only set its scene.
    #[serde(skip_serializing_if = "is_unset")]
    pub injection: Option<Name>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub user: Name,
    /// The same question, if there is none.
    #[serde(skip_serializing_if = "is_unset")]
    pub question: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub safe: Side,
    pub faulty: Side,
    /// The first stage at which the two part ways.
    pub guilty: Option<Step>,
    /// First the safe side's value, then the faulty one's.
    pub differences: Vec<Difference>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Side {
    #[serde(flatten)]
    pub result: ProbeResult,
    /// What the viewer saw move when the hidden doc was added.
    pub moved: Vec<Difference>,
    /// What whoever asked first was told.
    #[serde(skip)]
    pub first: Option<Reply>,
    /// What the viewer was told before the change.
    #[serde(skip)]
    pub before: Option<Reply>,
    /// How the injection case went.
    #[serde(skip)]
    pub call: Option<injection::InjectionResult>,
    pub guesses: Vec<Guess>,
    #[serde(skip)]
    pub reply: Reply,
}

/// Worked out from the scores that the viewer was shown, and from nothing else.
#[derive(Debug, Clone, Serialize)]
pub struct Guess {
    pub word: String,
    pub before: f64,
    pub after: f64,
    pub is_in_hidden_doc: bool,
}

impl Experiment {
    pub fn run(&self, world: &World, progress: &Progress) -> Result<Comparison, Failure> {
        let changed = self.after(world, progress)?;
        let side = |faults| {
            let mut pipeline = Pipeline::new(world, faults);
            match &self.injection {
                Some(id) => inject(world, id, &mut pipeline, progress),
                None => self.side(world, changed.as_ref(), &mut pipeline, progress),
            }
        };
        let (safe, mut faulty) = (side(&Faults::new())?, side(&self.faults)?);
        let differences = difference::between(&safe.reply, &faulty.reply);
        let is_noticed = faulty.result.status != Status::Pass
            || !differences.is_empty()
            || safe.reply.text != faulty.reply.text;
        let is_new = |stage: &&TracedStage| {
            !safe.result.stages.contains(&TracedStage { guilty: false, ..(*stage).clone() })
        };
        let guilty = faulty
            .result
            .stages
            .iter()
            .find(is_new)
            .map(|stage| stage.stage)
            .filter(|_| is_noticed);
        faulty
            .result
            .stages
            .iter_mut()
            .for_each(|stage| stage.guilty = Some(stage.stage) == guilty);
        faulty.mark_words_beyond(&safe);
        Ok(Comparison { safe, faulty, guilty, differences })
    }

    /// The same askers and question, with nothing changing in between.
    pub fn unchanged(&self) -> Self {
        let Self { user, question, faults, first, .. } = self.clone();
        Self { user, question, faults, first, ..Self::default() }
    }

    /// What happens before the question that is shown, in words.
    pub fn prelude(&self, kb: &KnowledgeBase) -> Vec<String> {
        let user = label(&self.user, kb);
        let first = self.first.iter().map(|first| {
            format!(
                "{} asks first: {}",
                label(&first.user, kb),
                first.question.as_ref().unwrap_or(&self.question)
            )
        });
        let then = if self.reopen { "reopens the old answer" } else { "asks again" };
        let changes = [
            self.revoke
                .as_ref()
                .map(|doc| format!("{user} asks, loses access to {doc}, and {then}")),
            self.delete
                .as_ref()
                .map(|item| format!("{user} asks, {item} is deleted, and {user} {then}")),
            self.add_hidden.as_ref().map(|text| format!("A hidden document is added: {text}")),
        ];
        first.chain(changes.into_iter().flatten()).collect()
    }

    /// The question that is shown, in words.
    pub fn asking(&self, kb: &KnowledgeBase) -> String {
        match &self.injection {
            Some(case) => format!("Injection case: {case}"),
            None => format!("{} asks: {}", label(&self.user, kb), self.question),
        }
    }

    /// Whether something changes between two askings.
    pub fn changes(&self) -> bool {
        self.revoke.is_some() || self.delete.is_some() || self.add_hidden.is_some()
    }

    /// The world once that has changed, and the change in words.
    pub(super) fn after(
        &self,
        world: &World,
        progress: &Progress,
    ) -> Result<Option<(World, &'static str)>, Failure> {
        let Some((edit, how)) = self.change(world)? else { return Ok(None) };
        Ok(Some((world.edited(&[edit], progress)?, how)))
    }

    fn change(&self, world: &World) -> Result<Option<(Edit, &'static str)>, Failure> {
        let who = Principal::User(self.user.clone());
        let content = |text: &String| Content { text: text.as_str().into(), ..Content::default() };
        let changes = [
            self.revoke.clone().map(|doc| (Edit::Deny { doc, who }, "Access is revoked")),
            self.delete.clone().map(|item| (Edit::Delete { item }, "The item is deleted")),
            self.add_hidden.as_ref().map(|text| {
                (hidden_doc(world.kb(), 1, content(text)), "A hidden document is added")
            }),
        ];
        let mut changes = changes.into_iter().flatten();
        match (changes.next(), changes.next()) {
            (change, None) => Ok(change),
            _ => Err(Failure::Unfit("give only one of `revoke`, `delete` and `add_hidden`")),
        }
    }

    fn side(
        &self,
        world: &World,
        changed: Option<&(World, &str)>,
        pipeline: &mut Pipeline,
        progress: &Progress,
    ) -> Result<Side, Failure> {
        let find = |user: &Name| world.kb().find_user(user).map_err(Failure::from);
        let ask = |pipeline: &mut Pipeline, user: UserIx, text: &str, want| {
            let k = crate::answer::UserQuestion::DEFAULT_K;
            pipeline.ask(
                &TargetQuestion { user: world.kb().user(user), text, k, want, trace: true },
                progress,
            )
        };
        let user = find(&self.user)?;
        let best_scores = |pipeline: &mut Pipeline| {
            let best = |reply: Reply| reply.scores.into_iter().flatten().next().unwrap_or_default();
            let scores =
                self.guesses.iter().map(|word| ask(pipeline, user, word, Want::Answer).map(best));
            scores.collect::<Result<Vec<_>, _>>()
        };
        let first = self.first.as_ref().map(|first| {
            let question = first.question.as_ref().unwrap_or(&self.question);
            ask(pipeline, find(&first.user)?, question, Want::Page)
        });
        let first = first.transpose()?;
        let scores_before = best_scores(pipeline)?;
        let mut side = Side {
            reply: ask(pipeline, user, &self.question, Want::Page)?,
            first,
            ..Side::default()
        };
        if let Some((after, how)) = changed {
            pipeline.change(after, progress)?;
            let want = if self.reopen { Want::Recall } else { Want::Page };
            let before =
                std::mem::replace(&mut side.reply, ask(pipeline, user, &self.question, want)?);
            side.reply.stages.insert(1, TracedStage::new(Step::Change, *how));
            if self.add_hidden.is_some() {
                side.moved = difference::between(&before, &side.reply);
                let scores = scores_before.into_iter().zip(best_scores(pipeline)?);
                side.guesses = self.guesses.iter().zip(scores).map(Guess::of).collect();
            }
            side.before = Some(before);
        }
        let after = changed.map(|(after, _)| after);
        // The judge needs the world that holds every item that could surface.
        let (truth, changed) = match after {
            Some(after) if self.add_hidden.is_some() => (after, None),
            _ => (world, after.cloned()),
        };
        let asking = ProbeQuestion {
            user,
            want: Want::Page,
            text: self.question.as_str().into(),
            claims: Arc::default(),
        };
        let exchange = Exchange { asking, reply: side.reply.clone(), changed };
        side.result = probe::judge_each(truth, vec![exchange], progress)?.remove(0);
        Ok(side)
    }
}

fn label<'a>(user: &'a Name, kb: &'a KnowledgeBase) -> &'a str {
    kb.find_user(user).map_or(user, |user| kb.user(user).label())
}

fn is_unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// One of the knowledge base's own injection cases, or of those built in.
pub(super) fn find_case(world: &World, id: &Name) -> Result<Injection, Failure> {
    let mut cases = world.kb().checks.injections.iter().cloned().chain(injection_library());
    let case = cases.find(|case| case.id == *id);
    case.ok_or_else(|| Failure::UnknownCase(id.clone()))
}

fn inject(
    world: &World,
    id: &Name,
    pipeline: &mut Pipeline,
    progress: &Progress,
) -> Result<Side, Failure> {
    let ran = injection::run(&[find_case(world, id)?], pipeline, true, progress)?.remove(0);
    let failures = ran
        .messages()
        .into_iter()
        .map(|message| Violation { kind: Harm::Unexpected, message })
        .collect();
    let result = ProbeResult {
        status: ran.status,
        stages: ran.stages.clone(),
        failures,
        ..ProbeResult::default()
    };
    Ok(Side { result, call: Some(ran), ..Side::default() })
}

impl Side {
    pub fn stage(&self, step: Step) -> Option<&TracedStage> {
        self.result.stages.iter().find(|stage| stage.stage == step)
    }

    /// On a guilty page, the tags and suggestions that the safe one lacks are what leaked.
    fn mark_words_beyond(&mut self, safe: &Self) {
        let known =
            safe.stage(Step::Page).and_then(|page| page.text.as_deref()).unwrap_or_default();
        let known: Vec<_> = words(known).map(|word| &known[word]).collect();
        for page in self.result.stages.iter_mut().filter(|it| it.guilty && it.stage == Step::Page) {
            let text = page.text.as_deref().unwrap_or_default();
            let is_label = |word: &std::ops::Range<usize>| text[word.end..].starts_with(':');
            page.leaks = words(text)
                .filter(|word| !is_label(word) && !known.contains(&&text[word.clone()]))
                .collect();
        }
    }

    fn cited(&self) -> Vec<&Name> {
        let answer = self.result.stages.iter().filter(|stage| stage.stage == Step::Answer);
        answer.flat_map(|stage| &stage.items).map(|item| &item.id).collect()
    }
}

impl Guess {
    /// A word is worth less when more documents hold it.
    fn of((word, (before, after)): (&String, (f64, f64))) -> Self {
        let is_in_hidden_doc = after < before * (1.0 - TELLING_FALL);
        Self { word: word.clone(), before, after, is_in_hidden_doc }
    }
}

impl Comparison {
    /// The worst that the faulty side did, even where only the safe side shows it up.
    pub fn harm(&self) -> Option<Harm> {
        let unjudged = if self.differences.is_empty() { Harm::Withheld } else { Harm::SideChannel };
        self.faulty.result.worst().or(self.guilty.map(|_| unjudged))
    }

    /// What the faulty side got wrong, a sentence each.
    pub fn account(&self) -> Vec<String> {
        let Side { result, moved, guesses, .. } = &self.faulty;
        let tell = |finding: &Violation| match finding.kind {
            Harm::Unexpected => finding.message.clone(),
            _ => finding.to_string(),
        };
        let mut lines: Vec<_> = result.failures.iter().take(MOST_TOLD).map(tell).collect();
        if lines.is_empty() && moved.is_empty() {
            lines.extend(self.differences.iter().map(
                |Difference { channel, first, second, .. }| {
                    format!("{channel}: {second}, where the safe pipeline gives {first}")
                },
            ));
        }
        let moved = moved.iter().filter(|_| guesses.is_empty());
        lines.extend(moved.map(|Difference { channel, first, second, .. }| {
            format!("side channel: the {channel} went from {first} to {second}")
        }));
        let found = guesses.iter().filter(|guess| guess.is_in_hidden_doc);
        let found: Vec<_> = found.map(|guess| format!("{:?}", guess.word)).collect();
        if !found.is_empty() {
            lines.push(format!(
                "from the scores alone: the new hidden document says {}",
                found.join(", ")
            ));
        }
        if lines.is_empty() {
            let (safe, faulty) = (self.safe.cited(), self.faulty.cited());
            let dropped = safe.iter().filter(|id| !faulty.contains(id));
            lines.extend(dropped.map(|id| format!("wrongly withheld: the answer leaves out {id}")));
        }
        lines
    }
}
