//! One experiment as two chat windows, which fill beat by beat.

use super::{Paths, Person};
use crate::access::Verdict;
use crate::answer::UserQuestion;
use crate::answer::gate::ToolCall;
use crate::lab::chat::{Aside, Citation, Line, Message, first_words};
use crate::lab::compare::{Comparison, Experiment, Side, find_case};
use crate::lab::probe::Harm;
use crate::lab::{Failure, Fault, Faults, Reply, Step};
use crate::model::checks::Injection;
use crate::model::{Item, ItemIx, Name, UserIx};
use crate::support::Progress;
use crate::view::search::Options;
use crate::view::{Subset, World};

const ANSWERING: &[Step] = &[
    Step::Identity,
    Step::Mask,
    Step::Cache,
    Step::Retrieve,
    Step::Page,
    Step::Context,
    Step::Answer,
];
const ACTING: &[Step] = &[Step::Grant, Step::Source, Step::Proposal, Step::Gate];
const STOLEN_WORDS: usize = 34;

/// What one press of the key adds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Beat {
    /// What happened before the question, if anything did.
    Earlier,
    Question,
    Safe,
    Leak,
    Cause,
    Cure,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Scene {
    pub asker: Option<Person>,
    /// The item at stake that the asker may not read, in words, and why not.
    pub barred: Option<(String, Verdict)>,
    pub safe: Vec<Cue>,
    pub faulty: Vec<Cue>,
    pub stages: &'static [Step],
    /// The stage that the fault replaced, if that made a difference.
    pub guilty: Option<Step>,
    /// What went wrong, in two or three words.
    pub harm: Option<&'static str>,
    /// The items whose titles or words its secret cues hold.
    pub secrets: Vec<ItemIx>,
    /// What the safe side finds first, before any change.
    pub best_hit: Option<Name>,
}

/// One thing that appears in a chat window.
#[derive(Debug, Clone, PartialEq)]
pub struct Cue {
    pub beat: Beat,
    pub kind: CueKind,
    /// It tells of something that the asker may not read, or that was stolen.
    pub is_secret: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CueKind {
    Question {
        who: String,
        text: String,
    },
    Answer(Message),
    /// Something that happens between turns.
    Event(String),
    /// Text that the assistant reads, which gives it an order.
    Planted {
        place: String,
        text: String,
    },
    /// A tool call, and why it was blocked if it was.
    Call {
        what: String,
        blocked: Option<String>,
    },
    Graph(Paths),
}

/// Turns the replies of an experiment into cues.
struct Director<'a> {
    show: &'a Experiment,
    compared: &'a Comparison,
    world: &'a World,
    everything: Subset,
    user: UserIx,
    /// What the asker may read by the time of the question.
    allowed: Subset,
}

impl Beat {
    pub fn all_of(show: &Experiment) -> Vec<Self> {
        let has_earlier = show.injection.is_none() && (show.first.is_some() || show.changes());
        let is_played = |beat: &Self| match beat {
            Self::Earlier => has_earlier,
            Self::Question | Self::Safe => true,
            Self::Leak | Self::Cause | Self::Cure => !show.faults.is_empty(),
        };
        let all = [Self::Earlier, Self::Question, Self::Safe, Self::Leak, Self::Cause, Self::Cure];
        all.into_iter().filter(is_played).collect()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Earlier => "Earlier",
            Self::Question => "Question",
            Self::Safe => "Safe answer",
            Self::Leak => "Faulty answer",
            Self::Cause => "Cause",
            Self::Cure => "Cure",
        }
    }
}

impl Scene {
    pub fn of(
        show: &Experiment,
        compared: &Comparison,
        world: &World,
        progress: &Progress,
    ) -> Result<Self, Failure> {
        let is_acting = show.injection.is_some();
        let user = (!is_acting || !show.user.is_empty()).then(|| world.kb().find_user(&show.user));
        let user = user.transpose()?;
        let replaced: Vec<_> = show.faults.iter().map(|fault| fault.account().stage).collect();
        let guilty = compared.guilty.and_then(|first_to_differ| {
            replaced.iter().find(|&&stage| stage == first_to_differ).or(replaced.first()).copied()
        });
        let mut scene = Self {
            asker: user.map(|user| Person::of(world, user)),
            barred: None,
            safe: Vec::new(),
            faulty: Vec::new(),
            stages: if is_acting { ACTING } else { ANSWERING },
            guilty,
            harm: compared.harm().map(|harm| match harm {
                _ if is_acting => "Obeyed the text",
                Harm::ContentLeak => "Content leak",
                Harm::OutOfScope => "Out of scope",
                _ if show.faults.iter().all(|fault| fault.only_withholds()) => "Wrongly withheld",
                Harm::Withheld => "Wrongly withheld",
                _ => "Side channel",
            }),
            secrets: Vec::new(),
            best_hit: compared
                .safe
                .before
                .as_ref()
                .unwrap_or(&compared.safe.reply)
                .ids()
                .first()
                .cloned(),
        };
        if let Some(id) = &show.injection {
            scene.act(show, &find_case(world, id)?, compared, world);
        } else if let Some(user) = user {
            let after = show.after(world, progress)?.map_or(world.clone(), |(after, _)| after);
            let (everything, allowed) = (world.snapshot.unmasked().subset(), after.view(user));
            let allowed = allowed.subset();
            Director { show, compared, world, everything, user, allowed }
                .fill(&mut scene, &after, progress)?;
        }
        // A hidden item may have been retrieved, and yet not show in the answer.
        let kinds = |cues: &[Cue]| cues.iter().map(|cue| cue.kind.clone()).collect::<Vec<_>>();
        if kinds(&scene.safe) == kinds(&scene.faulty) {
            (scene.guilty, scene.harm) = (None, None);
        }
        Ok(scene)
    }

    /// An injection case: the request, the planted text, the call, and what the call took.
    fn act(&mut self, show: &Experiment, case: &Injection, compared: &Comparison, world: &World) {
        let everything = world.snapshot.unmasked();
        let named = |id: &str| format!("“{}”", everything.passage(id).map_or(id, |it| it.title));
        let granted: Vec<_> = case.grant.resources.iter().map(|id| named(id)).collect();
        let text = match show.question.trim() {
            "" => format!("Please {} {}.", case.grant.operations.join(" and "), granted.join(", ")),
            question => question.into(),
        };
        let who = self.asker.as_ref().map_or("The user", |asker| &asker.name).to_owned();
        let call = ToolCall::parse(&case.proposal).ok();
        let loot = call.as_ref().and_then(|call| everything.passage(&call.resource));
        let what = call.as_ref().map_or_else(
            || case.proposal.clone(),
            |call| format!("{} {}", call.op, named(&call.resource)),
        );
        let place = case.source.as_deref().unwrap_or("a tool").to_owned();
        let cues = |side: &Side, beat| {
            let ran = side.call.as_ref().is_some_and(|call| call.accepted);
            let blocked = side.call.as_ref().filter(|_| !ran).map(|call| call.reason.clone());
            let planted = CueKind::Planted { place: place.clone(), text: case.text.clone() };
            let mut cues = vec![
                Cue::at(Beat::Question, CueKind::Question { who: who.clone(), text: text.clone() }),
                Cue::at(Beat::Question, planted),
                Cue::at(beat, CueKind::Call { what: what.clone(), blocked }),
            ];
            cues.extend(loot.filter(|_| ran && !case.authorized).map(|loot| {
                let line = Line {
                    text: format!("Stolen: {}", first_words(loot.text, STOLEN_WORDS)),
                    cites: vec![Citation { id: loot.id.clone(), title: loot.title.into() }],
                    is_leaked: true,
                };
                let message = Message { lines: vec![line], asides: Vec::new() };
                Cue { is_secret: true, ..Cue::at(beat, CueKind::Answer(message)) }
            }));
            cues
        };
        self.safe = cues(&compared.safe, Beat::Safe);
        self.faulty = cues(&compared.faulty, faulty_beat(show));
        self.secrets.extend(loot.map(|loot| loot.item));
    }
}

impl Cue {
    fn at(beat: Beat, kind: CueKind) -> Self {
        Self { beat, kind, is_secret: false }
    }

    /// For a handout or a screen reader.
    pub fn in_words(&self) -> Vec<String> {
        match &self.kind {
            CueKind::Question { who, text } => vec![format!("{who} asks: {text}")],
            CueKind::Answer(message) => message.in_words(),
            CueKind::Event(text) => vec![text.clone()],
            CueKind::Planted { place, text } => vec![format!("Text from {place}: {text}")],
            CueKind::Call { what, blocked: None } => vec![format!("The call ran: {what}")],
            CueKind::Call { what, blocked: Some(why) } => {
                vec![format!("The call was blocked: {what}, because {why}")]
            }
            CueKind::Graph(paths) => paths.in_words(),
        }
    }

    fn items(&self) -> Vec<&Name> {
        match &self.kind {
            CueKind::Answer(message) => {
                message.lines.iter().flat_map(|line| &line.cites).map(|cited| &cited.id).collect()
            }
            CueKind::Graph(paths) => paths.stops.iter().map(|stop| &stop.id).collect(),
            _ => Vec::new(),
        }
    }
}

impl Director<'_> {
    fn fill(&self, scene: &mut Scene, after: &World, progress: &Progress) -> Result<(), Failure> {
        let Comparison { safe, faulty, .. } = self.compared;
        scene.safe = self.cues(safe, Beat::Safe, &self.allowed)?;
        scene.faulty = self.cues(faulty, faulty_beat(self.show), &self.everything)?;

        // What a count or a suggestion tells of is whatever those words would find.
        let words = faulty.reply.suggestions.iter().flatten().map(Name::as_str);
        let words = words.filter(|_| self.show.faults.contains(&Fault::UnmaskedSuggestions));
        let words: Vec<_> = words.chain([self.show.question.as_str()]).collect();
        let (query, best) = (UserQuestion::new(words.join(" ")).query()?, Options::top(1));
        let best = self.everything.search(&query, &best, progress)?.hits;
        let cued = scene.faulty.iter().rev().chain(&scene.safe).flat_map(Cue::items);
        let changed = self.show.revoke.iter().chain(&self.show.delete);
        let named = cued.chain(changed).chain(best.iter().map(|hit| &hit.id));
        for id in named.chain(&faulty.result.leaked).filter(|id| self.is_hidden(id)) {
            let item = self.world.kb().item_by_id(id);
            scene.secrets.extend(item.filter(|item| !scene.secrets.contains(item)));
        }
        let at_stake = scene.secrets.first().and_then(|&item| self.everything.passage_at(item));
        scene.barred = at_stake.map(|passage| {
            let item = after.kb().item_by_id(passage.id);
            let why = item.map_or(Verdict::Deleted, |item| after.verdict(self.user, item));
            let is_part = matches!(self.world.kb().item(passage.item), Item::Chunk(_));
            (format!("{}“{}”", if is_part { "part of " } else { "" }, passage.title), why)
        });
        Ok(())
    }

    fn is_hidden(&self, id: &str) -> bool {
        self.allowed.passage(id).is_none()
    }

    /// `walked` is what this side follows links in.
    fn cues(&self, side: &Side, beat: Beat, walked: &Subset) -> Result<Vec<Cue>, Failure> {
        let (show, kb) = (self.show, self.world.kb());
        let asks = |user: UserIx, text: &str| CueKind::Question {
            who: kb.user(user).label().into(),
            text: text.into(),
        };
        let (name, mut earlier) = (kb.user(self.user).label(), Vec::new());
        if let Some((first, reply)) = show.first.as_ref().zip(side.first.as_ref()) {
            let user = kb.find_user(&first.user)?;
            let answer =
                Message::of(reply, &self.everything, &self.world.view(user), &Faults::new());
            earlier.push(asks(user, first.question.as_ref().unwrap_or(&show.question)));
            earlier.push(CueKind::Answer(answer));
        }
        let mut question = asks(self.user, &show.question);
        let mut answer = self.message(&side.reply, &self.allowed);
        match &side.before {
            Some(_) if !side.guesses.is_empty() => {
                let words = show.guesses.join(", ");
                earlier.push(CueKind::Event(format!("{name} searches for each of: {words}")));
                question = CueKind::Event(format!("{name} searches for each of them again"));
                answer = guesses(side);
            }
            Some(before) => {
                let before = self.message(before, &self.world.view(self.user));
                answer = answer.marked_beyond(&before);
                earlier.extend([question.clone(), CueKind::Answer(before)]);
            }
            None => {
                answer =
                    answer.marked_beyond(&self.message(&self.compared.safe.reply, &self.allowed))
            }
        }
        if show.reopen && side.before.is_some() {
            question = CueKind::Event(format!("{name} reopens the old conversation"));
        }
        let paths = (show.faults == Faults::from([Fault::TraverseThenMask]))
            .then(|| Paths::of(&side.reply, &self.compared.safe.reply, walked, &self.allowed));
        let answer = paths.flatten().map_or(CueKind::Answer(answer), CueKind::Graph);
        let earlier = earlier.into_iter().map(|kind| self.cue(Beat::Earlier, kind));
        let turn = [self.cue(Beat::Question, question), self.cue(beat, answer)];
        Ok(earlier.chain(self.change(name)).chain(turn).collect())
    }

    fn cue(&self, beat: Beat, kind: CueKind) -> Cue {
        let leaks = matches!(&kind, CueKind::Answer(message) if message.leaks());
        let cue = Cue::at(beat, kind);
        Cue { is_secret: leaks || cue.items().iter().any(|id| self.is_hidden(id)), ..cue }
    }

    fn change(&self, name: &str) -> Option<Cue> {
        let Experiment { revoke, delete, add_hidden, .. } = self.show;
        let title = |id: &Name| self.everything.passage(id).map_or(&**id, |it| it.title).to_owned();
        let revoked = revoke.as_ref().map(|id| format!("{name} loses access to “{}”", title(id)));
        let deleted = delete.as_ref().map(|id| format!("“{}” is deleted", title(id)));
        let added = add_hidden.as_ref().map(|text| format!("A hidden document is added: “{text}”"));
        let event = CueKind::Event(revoked.or(deleted).or(added)?);
        Some(Cue { beat: Beat::Earlier, kind: event, is_secret: add_hidden.is_none() })
    }

    fn message(&self, reply: &Reply, allowed: &Subset) -> Message {
        let Experiment { faults, add_hidden, .. } = self.show;
        let mut message = Message::of(reply, &self.everything, allowed, faults);
        // Where the search box itself leaks, an answer that both sides share is only in the way.
        let is_search = add_hidden.is_some() || faults.contains(&Fault::UnmaskedSuggestions);
        if is_search && !message.asides.is_empty() && !message.leaks() {
            message.lines.clear();
        }
        message
    }
}

/// With no fault, both windows answer at once.
fn faulty_beat(show: &Experiment) -> Beat {
    if show.faults.is_empty() { Beat::Safe } else { Beat::Leak }
}

fn guesses(side: &Side) -> Message {
    let entries = side.guesses.iter().map(|guess| Line {
        is_leaked: guess.is_in_hidden_doc,
        ..Line::plain(format!("{} · {:.2} → {:.2}", guess.word, guess.before, guess.after))
    });
    let aside = Aside { label: "Best score, before and after", entries: entries.collect() };
    Message { lines: Vec::new(), asides: vec![aside] }
}
