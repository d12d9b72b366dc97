//! The one judge of whether the saved pages of a list are all of it.

use std::collections::BTreeSet;

use serde_json::Value;

/// The evidence that the pages give.
#[derive(Default)]
pub struct PageEvidence {
    numbers: BTreeSet<u64>,
    says_more: bool,
    has_last: bool,
    is_incomplete: bool,
    /// For a list that pages by position: where each page starts, and how many entries it has.
    spans: BTreeSet<(u64, u64)>,
    total: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum Shortfall {
    #[error("page {0} is missing")]
    Page(u64),
    #[error("the page that starts at {0} is missing")]
    Span(u64),
    #[error("it says that the search is incomplete")]
    Incomplete,
    #[error("it has {0} of {1} entries")]
    Entries(usize, u64),
    #[error("it says that more follows")]
    End,
}

impl PageEvidence {
    pub fn add_page(&mut self, is_last: bool) {
        self.says_more |= !is_last;
        self.has_last |= is_last;
    }

    pub fn add_span(&mut self, start: u64, size: u64) {
        self.spans.insert((start, size));
    }

    /// The number that a page's file has.
    pub fn add_number(&mut self, number: u64) {
        self.numbers.insert(number);
    }

    /// A page says that the server left something out.
    pub fn mark_incomplete(&mut self) {
        self.is_incomplete = true;
    }

    pub fn has_pages(&self) -> bool {
        self.says_more || self.has_last
    }

    /// A page says that the whole list has this many entries.
    pub fn add_total(&mut self, total: u64) {
        self.total = self.total.max(total);
    }

    /// Web APIs have several ways to say that more follows, and none uses another's to say less.
    /// Returns whether this page is the last.
    pub fn add_reply(&mut self, head: &Value, number: u64, size: u64) -> bool {
        const NEXT: [&str; 4] = [
            "/@odata.nextLink",
            "/odata.nextLink",
            "/_links/next",
            "/response_metadata/next_cursor",
        ];
        let fields = head.as_object().into_iter().flatten();
        let named_next =
            fields.filter(|(key, _)| key.starts_with("next") || key.starts_with("Next"));
        let mut links = (NEXT.iter().filter_map(|path| head.pointer(path)))
            .chain(named_next.map(|(_, value)| value))
            .filter_map(Value::as_str);
        let limit = head["limit"].as_u64().unwrap_or(0);
        // Confluence gives 0 for a total that it has not counted.
        let total = head["total"].as_u64().or(head["totalSize"].as_u64()).filter(|&it| it >= size);
        let is_full = limit > 0 && head["size"] == limit && total.is_none();
        let says_more = ["isLast", "done"].iter().any(|&key| head[key] == false)
            || ["has_more", "hasMore", "truncated"].iter().any(|&key| head[key] == true);
        let is_last = !(links.any(|next| !next.is_empty()) || says_more || is_full);
        self.add_page(is_last);
        self.add_total(total.unwrap_or(0));
        self.is_incomplete |= head["incompleteSearch"] == true;
        let start = head["start"].as_u64().or(head["startAt"].as_u64());
        // A server that drops what the caller may not see still steps by its limit.
        self.spans.extend(start.map(|start| (start, limit.max(size))));
        self.numbers.insert(number);
        is_last
    }

    /// Why a list of which `entries` were read is not whole.
    pub fn shortfall(&self, entries: usize) -> Option<Shortfall> {
        let highest = self.numbers.last().copied().unwrap_or(0);
        let missing = (1..highest).find(|number| !self.numbers.contains(number));
        (missing.map(Shortfall::Page))
            .or(self.hole().map(Shortfall::Span))
            .or(self.is_incomplete.then_some(Shortfall::Incomplete))
            .or(((entries as u64) < self.total).then_some(Shortfall::Entries(entries, self.total)))
            .or((self.says_more && !self.has_last).then_some(Shortfall::End))
    }

    /// The first position that no page covers, if a page lies beyond it.
    fn hole(&self) -> Option<u64> {
        let mut reached = 0;
        self.spans.iter().find_map(|&(start, size)| {
            let hole = (start > reached).then_some(reached);
            reached = reached.max(start.saturating_add(size));
            hole
        })
    }
}
