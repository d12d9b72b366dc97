//! What a system may call an item: its id, its address, its title or its file's name.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::tells::canonical;
use crate::model::{Item, ItemIx, KnowledgeBase, Name, caseless, name};

/// For one knowledge base. The tables are made when an id first fails to fit.
#[derive(Default)]
pub struct Names(OnceLock<Tables>);

#[derive(Default)]
struct Tables {
    by_address: FxHashMap<String, Vec<ItemIx>>,
    by_title: FxHashMap<Name, Vec<ItemIx>>,
}

impl Names {
    /// Several, if they share a title or an address.
    pub fn items(&self, kb: &KnowledgeBase, said: &str) -> Vec<ItemIx> {
        let by_id = |id: &str| kb.item_by_id(&name(id)).map(|item| vec![item]);
        let tables = || self.0.get_or_init(|| Tables::of(kb));
        let by_title = |title: &str| tables().by_title.get(&caseless(title.trim())).cloned();
        let by_address = || {
            let address = canonical(said);
            let mut forms = [&*address, address.split('?').next()?].into_iter();
            forms.find_map(|form| tables().by_address.get(form).cloned())
        };
        let by_file = || {
            let (stem, ending) = said.rsplit(['/', '\\']).next()?.rsplit_once('.')?;
            let is_file = ending.len() <= 4 && ending.starts_with(char::is_alphabetic);
            by_id(stem).or_else(|| by_title(stem)).filter(|_| is_file)
        };
        let found = by_id(said).or_else(by_address).or_else(|| by_title(said)).or_else(by_file);
        found.unwrap_or_default()
    }
}

impl Tables {
    fn of(kb: &KnowledgeBase) -> Self {
        let mut tables = Self::default();
        for item in kb.item_ixs() {
            let Item::Doc(doc) = kb.item(item) else { continue };
            if let Some(url) = &doc.content.url {
                tables.by_address.entry(canonical(url)).or_default().push(item);
            }
            if let Some(title) = &doc.content.title {
                tables.by_title.entry(caseless(title.trim())).or_default().push(item);
            }
        }
        tables
    }
}
