//! A run of consecutive items as one Tantivy segment. Its documents count from the run's start, so
//! their order is id order.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tantivy::directory::RamDirectory;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::{Postings, TermInfo};
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer, TokenizerManager};
use tantivy::{
    Directory, DocId, DocSet, IndexSettings, InvertedIndexReader, SegmentReader, TantivyDocument,
    TantivyError,
};

use super::SearchError;
use super::analysis::{Words, is_stop_word, spell_into, words};
use crate::access::Mask;
use crate::model::ItemIx;
use crate::support::Cancelled;
use crate::view::corpus::Corpus;

const TEXT: Field = Field::from_field_id(0);
const TOKENIZER: &str = "spellings";

pub struct Segment {
    pub items: Range<u32>,
    /// Each document's words, stop words aside.
    pub lengths: Vec<u32>,
    /// The same on the one-byte scale that BM25 reads.
    pub norms: Vec<u8>,
    pub labels: Labels,
    pub directory: Box<dyn Directory>,
    /// What to save. One that was read from a store is not saved again, and lists none.
    pub files: Vec<PathBuf>,
    postings: Arc<InvertedIndexReader>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Posting {
    pub doc: DocId,
    pub count: u32,
}

/// A segment's documents in kinds that have the same tags and source, so that counting a hit is
/// one addition.
#[derive(Serialize, Deserialize)]
pub struct Labels {
    pub kind_of: Vec<u32>,
    pub examples: Vec<ItemIx>,
}

impl Labels {
    pub fn of(corpus: &Corpus, items: Range<u32>) -> Self {
        let mut kinds = FxHashMap::default();
        let mut examples = Vec::new();
        let kind_of = items.map(ItemIx).map(|item| {
            let passage = corpus.passage(item);
            *kinds.entry((passage.tags, passage.source)).or_insert_with(|| {
                examples.push(item);
                examples.len() as u32 - 1
            })
        });
        Self { kind_of: kind_of.collect(), examples }
    }
}

impl Segment {
    /// Indexes each item's title and text, and calls `indexed` after each.
    pub fn build(
        corpus: &Corpus,
        items: Range<u32>,
        indexed: impl Fn() -> Result<(), Cancelled>,
    ) -> Result<Self, SearchError> {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(TOKENIZER)
            .set_fieldnorms(false)
            .set_index_option(IndexRecordOption::WithFreqsAndPositions);
        let mut schema = Schema::builder();
        schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
        let spellings = Spellings::default();
        let length = spellings.length.clone();
        let tokenizers = TokenizerManager::new();
        tokenizers.register(TOKENIZER, spellings);
        // The budget only sizes the first hash table, which grows as needed.
        let budget = (1 << 20) + 100 * items.len();
        let directory = RamDirectory::create();
        let mut writer = tantivy::Index::builder()
            .schema(schema.build())
            .tokenizers(tokenizers)
            .settings(IndexSettings {
                docstore_compress_dedicated_thread: false,
                ..IndexSettings::default()
            })
            .single_segment_index_writer(directory.clone(), budget)?;
        let mut lengths = Vec::with_capacity(items.len());
        for item in items.clone() {
            let passage = corpus.passage(ItemIx(item));
            let mut document = TantivyDocument::default();
            document.add_text(TEXT, passage.title);
            document.add_text(TEXT, passage.text);
            writer.add_document(document)?;
            lengths.push(length.swap(0, Relaxed));
            indexed()?;
        }
        let files = writer.finalize()?.directory().list_managed_files().into_iter().collect();
        let labels = Labels::of(corpus, items.clone());
        Ok(Self { files, ..Self::open(directory, items, lengths, labels)? })
    }

    pub fn open(
        directory: impl Directory + Clone,
        items: Range<u32>,
        lengths: Vec<u32>,
        labels: Labels,
    ) -> tantivy::Result<Self> {
        let index = tantivy::Index::open(directory.clone())?;
        let [segment] = &index.searchable_segments()?[..] else {
            return Err(TantivyError::InternalError("expected one segment".into()));
        };
        Ok(Self {
            postings: SegmentReader::open(segment)?.inverted_index(TEXT)?,
            norms: lengths.iter().copied().map(FieldNormReader::fieldnorm_to_id).collect(),
            labels,
            lengths,
            items,
            directory: Box::new(directory),
            files: Vec::new(),
        })
    }

    #[inline]
    pub fn item(&self, doc: DocId) -> ItemIx {
        ItemIx(self.items.start + doc)
    }

    pub fn each_spelling(&self, mut visit: impl FnMut(&str)) -> tantivy::Result<()> {
        let mut stream = self.postings.terms().stream()?;
        while stream.advance() {
            visit(&String::from_utf8_lossy(stream.key()));
        }
        Ok(())
    }

    /// The cost of reading `spellings`. It counts hidden documents, so it may only order work.
    pub fn postings_count(&self, spellings: &[&str]) -> tantivy::Result<u64> {
        let count =
            |spelling: &&str| Ok(self.info(spelling)?.map_or(0, |info| u64::from(info.doc_freq)));
        spellings.iter().map(count).sum()
    }

    /// How many visible documents hold `spelling`.
    pub fn count(&self, spelling: &str, mask: &Mask) -> tantivy::Result<usize> {
        let mut count = 0;
        self.each_block(spelling, IndexRecordOption::Basic, |docs, _| {
            count += docs.iter().filter(|&&doc| mask.contains(self.item(doc))).count();
        })?;
        Ok(count)
    }

    /// The visible documents that hold any of `spellings`, in order.
    pub fn visible_postings(
        &self,
        spellings: &[&str],
        mask: &Mask,
    ) -> tantivy::Result<Vec<Posting>> {
        let mut visible = Vec::new();
        let mut block = [Posting::default(); 128];
        for spelling in spellings {
            self.each_block(spelling, IndexRecordOption::WithFreqs, |docs, counts| {
                // Whether the next one is visible cannot be predicted, so this does not branch on it.
                let mut kept = 0;
                for (&doc, &count) in docs.iter().zip(counts) {
                    block[kept % block.len()] = Posting { doc, count };
                    kept += usize::from(mask.contains(self.item(doc)));
                }
                visible.extend_from_slice(&block[..kept]);
            })?;
        }
        if spellings.len() > 1 {
            merge(&mut visible);
        }
        Ok(visible)
    }

    /// Every place in `docs`, which are in order, at which one of `spellings` stands.
    pub fn places(&self, spellings: &[&str], docs: &[DocId]) -> tantivy::Result<Vec<(DocId, u32)>> {
        let (mut places, mut positions) = (Vec::new(), Vec::new());
        for spelling in spellings {
            let Some(info) = self.info(spelling)? else { continue };
            let mut postings = self
                .postings
                .read_postings_from_terminfo(&info, IndexRecordOption::WithFreqsAndPositions)?;
            for &doc in docs {
                if postings.doc() <= doc && postings.seek(doc) == doc {
                    postings.positions(&mut positions);
                    places.extend(positions.iter().map(|&position| (doc, position)));
                }
            }
        }
        places.sort();
        Ok(places)
    }

    fn info(&self, spelling: &str) -> std::io::Result<Option<TermInfo>> {
        self.postings.terms().get(spelling)
    }

    fn each_block(
        &self,
        spelling: &str,
        record: IndexRecordOption,
        mut visit: impl FnMut(&[DocId], &[u32]),
    ) -> tantivy::Result<()> {
        let Some(info) = self.info(spelling)? else { return Ok(()) };
        let mut blocks = self.postings.read_block_postings_from_terminfo(&info, record)?;
        while !blocks.docs().is_empty() {
            visit(blocks.docs(), blocks.freqs());
            blocks.advance();
        }
        Ok(())
    }
}

/// Leaves one posting a document, in order. The stable sort merges runs that are already sorted.
pub fn merge(postings: &mut Vec<Posting>) {
    postings.sort_by_key(|posting| posting.doc);
    postings.dedup_by(|later, first| {
        let same = later.doc == first.doc;
        if same {
            first.count += later.count;
        }
        same
    });
}

/// Hands Tantivy the spellings of a text, and counts those that are not stop words.
#[derive(Clone, Default)]
struct Spellings {
    token: Token,
    length: Arc<AtomicU32>,
}

struct SpellingStream<'a> {
    text: &'a str,
    words: Words<'a>,
    length: u32,
    owner: &'a mut Spellings,
}

impl Tokenizer for Spellings {
    type TokenStream<'a> = SpellingStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> SpellingStream<'a> {
        self.token.reset();
        SpellingStream { text, words: words(text), length: 0, owner: self }
    }
}

impl TokenStream for SpellingStream<'_> {
    fn advance(&mut self) -> bool {
        let Some(word) = self.words.next() else {
            self.owner.length.fetch_add(std::mem::take(&mut self.length), Relaxed);
            return false;
        };
        let token = &mut self.owner.token;
        spell_into(&self.text[word], &mut token.text);
        token.position = token.position.wrapping_add(1);
        self.length += u32::from(!is_stop_word(&token.text));
        true
    }

    fn token(&self) -> &Token {
        &self.owner.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.owner.token
    }
}
