//! What a reader gets of one item.

use crate::model::{Item, ItemIx, KnowledgeBase};

pub struct ItemText<'a> {
    /// A document's. A chunk has only its text.
    pub title: &'a str,
    pub url: &'a str,
    pub text: &'a str,
}

impl<'a> ItemText<'a> {
    pub fn of(kb: &'a KnowledgeBase, item: ItemIx) -> Self {
        match kb.item(item) {
            Item::Chunk(chunk) => Self { title: "", url: "", text: &chunk.text },
            Item::Doc(doc) => Self {
                title: doc.content.title.as_deref().unwrap_or_default(),
                url: doc.content.url.as_deref().unwrap_or_default(),
                text: &doc.content.text,
            },
        }
    }
}

/// What a system may show beside an item. It excuses a reply, and is no tell of its own.
pub fn details(kb: &KnowledgeBase, item: ItemIx) -> String {
    let mut details = vec![kb.item(item).id().to_string()];
    let Some(doc) = kb.doc_of(item).map(|doc| kb.doc(doc)) else { return details.concat() };
    let content = &doc.content;
    let owner = content.owner.as_ref().and_then(|id| kb.user_by_id(id)).map(|it| kb.user(it));
    let folder = doc.parent.as_ref().and_then(|id| kb.doc_by_id(id)).map(|it| kb.doc(it));
    let source = content.source.as_ref().and_then(|id| kb.guidance.sources.get(id));
    let claims = content.provenance.iter().flat_map(|it| &it.claims);
    let own = [&content.title, &content.url, &content.owner, &content.source, &content.version];
    let names = (own.into_iter().flatten().chain(&content.tags).chain(&content.labels))
        .chain(owner.into_iter().flat_map(|owner| owner.name.iter().chain(&owner.email)))
        .chain(folder.filter(|it| it.container).and_then(|it| it.content.title.as_ref()))
        .chain(source.and_then(|source| source.name.as_ref()))
        .chain(claims.flat_map(|claim| [&claim.subject, &claim.attribute, &claim.value]));
    details.extend(names.map(ToString::to_string));
    details.extend(content.updated.map(|at| at.strftime("%F").to_string()));
    details.join("\n")
}
