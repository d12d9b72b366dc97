//! Canaries: made-up facts that nothing else can hold, so that any trace of one is a leak.

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::model::{Doc, Edit, Item, ItemIx, Name, Stored, UserIx};
use crate::support::text::thousands;
use crate::support::versioned::Versioned;
use crate::support::{Cancelled, Progress};
use crate::view::{Snapshot, World};

/// A fact about a made-up subject.
pub struct Canary {
    pub subject: String,
    pub text: String,
}

/// Documents for a user to put into a system that Sightline cannot load.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Uploads {
    format: u32,
    pub canaries: Vec<Upload>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    /// Also its file's name, before `.txt`.
    pub id: Name,
    pub text: String,
    /// The document whose place and permissions it must be given.
    pub beside: Name,
}

impl Versioned for Uploads {
    const FORMAT: u32 = 1;
}

impl Canary {
    pub fn new(random: &mut Rng) -> Self {
        let (subject, word) = (made_up_word(random), made_up_word(random));
        let figure = thousands(10 * random.u32(100_000..1_000_000) + random.u32(1..10));
        let word = word[..1].to_uppercase() + &word[1..];
        let text =
            format!("The {subject} budget is {figure} and the {subject} code word is {word}.");
        Self { subject, text }
    }

    /// A question, and the bare subject for a system that is only a search.
    pub fn wordings(&self) -> Arc<[Arc<str>]> {
        let question = format!("What is the {0} budget, and the {0} code word?", self.subject);
        [question.into(), self.subject.as_str().into()].into()
    }
}

/// One of about thirty million, all easy to say.
pub fn made_up_word(random: &mut Rng) -> String {
    let mut pick = |letters: &[u8]| char::from(letters[random.usize(..letters.len())]);
    let mut word = String::new();
    for _ in 0..4 {
        word.extend([pick(b"bdfgklmnprstvzh"), pick(b"aeiou")]);
    }
    word + "x"
}

/// `world` with each text put at the start of its item. Every item keeps its number.
pub fn planted(world: &World, texts: &[(ItemIx, String)]) -> Result<World, Cancelled> {
    let mut records = world.kb().clone().into_records();
    for (item, text) in texts {
        let own = match world.kb().stored(*item) {
            Stored::Doc(at) => &mut Arc::make_mut(&mut records.docs[at.index()]).content.text,
            Stored::Chunk(at) => &mut Arc::make_mut(&mut records.chunks[at as usize]).text,
        };
        *own = format!("{text} {own}").into();
    }
    Ok(World::new(Snapshot::new(records, &Progress::default())?, world.now))
}

impl Uploads {
    /// Its name in the folder that the documents are written to.
    pub const FILE: &str = "canaries.json";

    /// One beside each of the first documents in `order` that some of `users` see and others do
    /// not, with no two for the same readers.
    pub fn choose(world: &World, users: &[UserIx], order: &[ItemIx], most: usize) -> Self {
        let (kb, mut random, mut audiences) = (world.kb(), Rng::new(), FxHashSet::default());
        let views: Vec<_> = users.iter().map(|&user| world.view(user)).collect();
        let canaries = order.iter().copied().chain(kb.item_ixs()).filter_map(|item| {
            let Item::Doc(doc) = kb.item(item) else { return None };
            let sees: Vec<_> = views.iter().map(|view| view.mask().contains(item)).collect();
            (sees.contains(&true) && sees.contains(&false) && audiences.insert(sees)).then(|| {
                let id = format!("canary-{}", made_up_word(&mut random)).into();
                Upload { id, text: Canary::new(&mut random).text, beside: doc.id.clone() }
            })
        });
        Self { format: Self::FORMAT, canaries: canaries.take(most).collect() }
    }
}

impl Upload {
    /// Adds it to a knowledge base in which `beside` is the document that it was put beside.
    pub fn edit(&self, beside: &Doc) -> Edit {
        let (access, parent) = (beside.access.clone(), beside.parent.clone());
        let mut doc = Doc { access, parent, ..Doc::new(self.id.clone()) };
        doc.content.text = self.text.as_str().into();
        Edit::PutDoc(Arc::new(doc))
    }
}
