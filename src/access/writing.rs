//! Who may change an item, put as a question about reading so that the one engine answers it.

use std::sync::Arc;

use super::Policy;
use crate::model::{Access, Content, Doc, Inherit, Origin, Records, Rule};

const UNSTATED: &str = "the source does not say who writes";

impl Policy {
    /// The same records without their text, and with each doc's `writers` in place of its grants.
    pub fn records_for_writing(&self) -> Records {
        let kb = &self.kb;
        // By doc: whether it inherits writers, and whether it has any in effect.
        let stated = self.fold_down(|doc, above: Option<&[bool; 2]>| {
            let access = &kb.doc(doc).access;
            let inherits = access.inherit != Inherit::Replace && above.is_some_and(|it| it[1]);
            [inherits, inherits || access.writers.is_some()]
        });
        let for_writing = |(doc, [inherits, is_stated]): (&Arc<Doc>, [bool; 2])| {
            let Content { title, owner, source, .. } = &doc.content;
            let (title, owner, source) = (title.clone(), owner.clone(), source.clone());
            let is_unknown = !is_stated && !doc.container;
            let access = Access {
                allow: doc.access.writers.clone(),
                writers: None,
                rule: is_unknown.then(|| Rule::Unknown(UNSTATED.into()).into()),
                inherit: match doc.access.inherit {
                    Inherit::Restrict if !inherits => Inherit::Add,
                    inherit => inherit,
                },
                ..doc.access.clone()
            };
            Arc::new(Doc {
                id: doc.id.clone(),
                content: Content { title, owner, source, ..Content::default() },
                access,
                parent: doc.parent.clone(),
                container: doc.container,
                origin: doc.origin.clone(),
                flaw: doc.flaw.clone(),
            })
        };
        let mut records = Records::clone(kb);
        records.docs = kb.docs.iter().zip(stated).map(for_writing).collect();
        records.rules.clear();
        if records.no_docs_table {
            let flaw = Arc::new(Origin::default().error(UNSTATED));
            records.chunks.iter_mut().for_each(|it| Arc::make_mut(it).flaw = Some(flaw.clone()));
        }
        records
    }
}
