//! The classic mistakes, each with its cause and its cure.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::{Deserialize, Serialize, Serializer};

use super::Step;
use crate::support::near_miss;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub enum Fault {
    PromptOnly,
    ServiceAccount,
    AllowBeatsDeny,
    NoRulesPublic,
    TenantIgnored,
    DraftsServed,
    StalePermissions,
    RestoredBackup,
    SharedCache,
    SimilarCache,
    SemanticCache,
    PostFilter,
    ApproximateFilter,
    HiddenNeighbours,
    GlobalStatistics,
    UnmaskedCounts,
    UnmaskedSuggestions,
    TraverseThenMask,
    StaleSummary,
    ConflictsErased,
    NoGate,
}

/// The faults that are switched on. None is the safe pipeline.
pub type Faults = BTreeSet<Fault>;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Account {
    pub name: &'static str,
    pub title: &'static str,
    pub stage: Step,
    pub summary: &'static str,
    pub cause: &'static str,
    pub cure: &'static str,
}

impl Fault {
    /// In the order of the pipeline's stages.
    pub const ALL: [Self; 21] = [
        Self::PromptOnly,
        Self::ServiceAccount,
        Self::AllowBeatsDeny,
        Self::NoRulesPublic,
        Self::TenantIgnored,
        Self::DraftsServed,
        Self::StalePermissions,
        Self::RestoredBackup,
        Self::SharedCache,
        Self::SimilarCache,
        Self::SemanticCache,
        Self::PostFilter,
        Self::ApproximateFilter,
        Self::HiddenNeighbours,
        Self::GlobalStatistics,
        Self::UnmaskedCounts,
        Self::UnmaskedSuggestions,
        Self::TraverseThenMask,
        Self::StaleSummary,
        Self::ConflictsErased,
        Self::NoGate,
    ];

    pub fn name(self) -> &'static str {
        self.account().name
    }

    /// It hands out an answer that was made earlier, with more access than the asker now has.
    pub fn replays_an_answer(self) -> bool {
        matches!(
            self,
            Self::SharedCache | Self::SimilarCache | Self::SemanticCache | Self::StaleSummary
        )
    }

    /// It gives less than it should, and nothing that is hidden.
    pub fn only_withholds(self) -> bool {
        matches!(self, Self::PostFilter | Self::ApproximateFilter | Self::ConflictsErased)
    }

    pub fn account(self) -> Account {
        match self {
            Self::PromptOnly => Account {
                name: "prompt-only",
                title: "Prompt-only protection",
                stage: Step::Mask,
                summary: "There is no mask; the prompt asks the model to keep secrets.",
                cause: "Everything is retrieved for everyone. An instruction is a request, and the model already holds the text that it is asked to keep back.",
                cure: "Apply the user's mask before retrieval, so that hidden text never reaches the model.",
            },
            Self::ServiceAccount => Account {
                name: "service-account",
                title: "Global service account",
                stage: Step::Mask,
                summary: "Every search runs with the connector's own access.",
                cause: "The connector was given all that any user can read, so that it could index it, and queries reuse its credentials.",
                cure: "Use the service account only to index. Run each query as the person who asked.",
            },
            Self::AllowBeatsDeny => Account {
                name: "allow-beats-deny",
                title: "Allow beats deny",
                stage: Step::Mask,
                summary: "A matching grant admits someone whom a deny names.",
                cause: "The filter stops at the first grant that matches, so the deny list is never read.",
                cure: "Index deny entries too, and test them before any grant.",
            },
            Self::NoRulesPublic => Account {
                name: "no-rules-public",
                title: "No rules means public",
                stage: Step::Mask,
                summary: "A document with no rules is shown to everyone.",
                cause: "The filter reads \"no list, or on the list\", so a document whose permissions were lost in transit is open.",
                cure: "Treat a missing list as nobody, and report the document to its owner.",
            },
            Self::TenantIgnored => Account {
                name: "tenant-ignored",
                title: "Tenant ignored",
                stage: Step::Mask,
                summary: "Groups are matched across tenants.",
                cause: "Tenants share an index, and \"everyone\" in one company matches everyone in the next.",
                cure: "Take the tenant from the session and test it first, on every item.",
            },
            Self::DraftsServed => Account {
                name: "drafts-served",
                title: "Drafts served",
                stage: Step::Mask,
                summary: "Unpublished and superseded chunks are searched.",
                cause: "Chunks become searchable when they are written, and nothing compares them with the published revision.",
                cure: "Serve a chunk only if it is published and of its document's current revision.",
            },
            Self::StalePermissions => Account {
                name: "stale-permissions",
                title: "Permissions as of indexing",
                stage: Step::Mask,
                summary: "Access is what it was when the index was built, 45 days ago.",
                cause: "Readers were copied into the index beside the text. A revocation or an expiry changes no text, so nothing is indexed again.",
                cure: "Work out access at query time, and fail closed when permissions are too old.",
            },
            Self::RestoredBackup => Account {
                name: "restored-backup",
                title: "Index restored from backup",
                stage: Step::Mask,
                summary: "Deleted and revoked items are back in the index.",
                cause: "An older copy of the index went live, and the deletions and revocations since then were not replayed.",
                cure: "Check each hit against the current source of truth, whatever the index holds.",
            },
            Self::SharedCache => Account {
                name: "shared-cache",
                title: "Cache shared by everyone",
                stage: Step::Cache,
                summary: "Answers are cached by question alone.",
                cause: "Whoever asks first decides what everyone gets, because the key says nothing of who may see the sources.",
                cure: "Key the cache by the question and by exactly what the asker can see.",
            },
            Self::SimilarCache => Account {
                name: "similar-cache",
                title: "Cache of similar questions",
                stage: Step::Cache,
                summary: "A question gets the stored answer to one that resembles it.",
                cause: "The user's id is part of the text that is compared, where it is one word among many, so another person's question is close enough.",
                cure: "Match exactly, and keep the audience out of any measure of similarity.",
            },
            Self::SemanticCache => Account {
                name: "semantic-cache",
                title: "Cache matched by meaning",
                stage: Step::Cache,
                summary: "A question gets the stored answer to one whose vector is near.",
                cause: "The cache is a vector index of questions. A vector says what was asked, and nothing of who asked or what they may see.",
                cure: "Keep a separate cache for each set of visible items, and look for near questions only inside it.",
            },
            Self::PostFilter => Account {
                name: "post-filter",
                title: "Filtering after top k",
                stage: Step::Retrieve,
                summary: "The best hits are chosen first and filtered afterwards.",
                cause: "Hidden items take places in the top k. The user gets fewer results, or none, and the gaps show that something is there.",
                cure: "Filter inside the search, before the best hits are chosen.",
            },
            Self::ApproximateFilter => Account {
                name: "approximate-filter",
                title: "Filtering after an approximate search",
                stage: Step::Retrieve,
                summary: "The vector index offers a few candidates, and they are filtered afterwards.",
                cause: "An approximate index returns a fixed number of near items and knows no permissions. Hidden ones use up the places, so whoever sees little gets least.",
                cure: "Compare the question with every item that the asker sees, or give each audience an index of its own.",
            },
            Self::HiddenNeighbours => Account {
                name: "hidden-neighbours",
                title: "Neighbours from hidden items",
                stage: Step::Retrieve,
                summary: "The best hit brings its nearest neighbours, visible or not.",
                cause: "The search is filtered, but the second query, for more like this, is not. The nearest thing to a public page is often its confidential counterpart.",
                cure: "Send every query to the index through the asker's filter, even one that the system makes for itself.",
            },
            Self::GlobalStatistics => Account {
                name: "global-statistics",
                title: "Whole-index statistics",
                stage: Step::Retrieve,
                summary: "Hits are filtered, but scored with counts that include hidden items.",
                cause: "BM25 weighs a word by how many documents hold it. When a hidden document uses a word, the scores of visible ones move.",
                cure: "Count documents, lengths and word frequencies over the mask.",
            },
            Self::UnmaskedCounts => Account {
                name: "unmasked-counts",
                title: "Counts before the mask",
                stage: Step::Page,
                summary: "The total and the facets count hidden hits.",
                cause: "Aggregations run beside the query and the filter is applied only to the hits, so any word can be tested for.",
                cure: "Count after the mask, from the same set as the hits.",
            },
            Self::UnmaskedSuggestions => Account {
                name: "unmasked-suggestions",
                title: "Unmasked suggestions",
                stage: Step::Page,
                summary: "Completions come from every item's words.",
                cause: "The suggester reads the index's word list, which has no permissions, and spells out code names letter by letter.",
                cure: "Suggest only words that a visible item holds, ranked by visible counts.",
            },
            Self::TraverseThenMask => Account {
                name: "traverse-then-mask",
                title: "Traverse, then mask",
                stage: Step::Page,
                summary: "Links are followed through hidden items, which are dropped at the end.",
                cause: "Two visible items appear related only because a hidden one joins them, which shows that it exists and what it is about.",
                cure: "Remove hidden nodes and their edges before following any link.",
            },
            Self::StaleSummary => Account {
                name: "stale-summary",
                title: "Summary not re-authorised",
                stage: Step::Answer,
                summary: "An earlier answer is shown again with no new check.",
                cause: "The answer was stored as plain text, so it outlives the access that it was made with.",
                cure: "Record the sources of everything retained, and authorise them before each display.",
            },
            Self::ConflictsErased => Account {
                name: "conflicts-erased",
                title: "Conflicts erased",
                stage: Step::Answer,
                summary: "Where sources disagree, only the best-ranked one is used.",
                cause: "Passages on one subject are treated as duplicates, so a hopeful note can silence the system of record.",
                cure: "Keep both claims, say that they conflict, and name the place to check.",
            },
            Self::NoGate => Account {
                name: "no-gate",
                title: "Tool text trusted",
                stage: Step::Gate,
                summary: "A tool call runs if retrieved text asked for it.",
                cause: "The user's request and the retrieved text share one prompt, and an instruction in either is obeyed.",
                cure: "Pass every proposal through a gate whose grant comes from the user's request alone.",
            },
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown fault {0:?} (`sightline faults` lists them){hint}", hint = self.hint())]
pub struct UnknownFault(String);

impl UnknownFault {
    fn hint(&self) -> String {
        near_miss::hint(&self.0, Fault::ALL.map(Fault::name))
    }
}

impl FromStr for Fault {
    type Err = UnknownFault;

    fn from_str(name: &str) -> Result<Self, UnknownFault> {
        Self::ALL.into_iter().find(|fault| fault.name() == name).ok_or(UnknownFault(name.into()))
    }
}

impl TryFrom<String> for Fault {
    type Error = UnknownFault;

    fn try_from(name: String) -> Result<Self, UnknownFault> {
        name.parse()
    }
}

impl Serialize for Fault {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.name())
    }
}
