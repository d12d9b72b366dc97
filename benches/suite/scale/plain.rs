//! What the figures stand beside: serde_json and Tantivy, used in the ordinary way.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use tantivy::collector::{FilterCollector, TopDocs};
use tantivy::indexer::NoMergePolicy;
use tantivy::query::{Query, QueryParser};
use tantivy::schema::{FAST, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{
    Language, LowerCaser, SimpleTokenizer, Stemmer, StopWordFilter, TextAnalyzer,
};
use tantivy::{Index, Searcher, doc};

use crate::access::Mask;
use crate::model::ItemIx;
use crate::view::Subset;

pub struct PlainIndex {
    searcher: Searcher,
    parser: QueryParser,
}

impl PlainIndex {
    /// In memory, on every core, with positions, stemming and stop words.
    pub fn of(view: &Subset) -> Self {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("english")
            .set_index_option(IndexRecordOption::WithFreqsAndPositions);
        let mut schema = Schema::builder();
        let text =
            schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
        let item = schema.add_u64_field("item", FAST);
        let index = Index::create_in_ram(schema.build());
        let english = TextAnalyzer::builder(SimpleTokenizer::default())
            .filter(LowerCaser)
            .filter(StopWordFilter::new(Language::English).unwrap())
            .filter(Stemmer::default());
        index.tokenizers().register("english", english.build());
        let threads = rayon::current_num_threads().min(8);
        let mut writer = index.writer_with_num_threads(threads, threads * 200_000_000).unwrap();
        writer.set_merge_policy(Box::new(NoMergePolicy));
        for passage in view.passages() {
            let number = u64::from(passage.item.0);
            writer
                .add_document(doc!(text => passage.title, text => passage.text, item => number))
                .unwrap();
        }
        writer.commit().unwrap();
        Self {
            searcher: index.reader().unwrap().searcher(),
            parser: QueryParser::for_index(&index, vec![text]),
        }
    }

    pub fn parse(&self, text: &str) -> Box<dyn Query> {
        self.parser.parse_query(text).unwrap()
    }

    pub fn top_ten(&self, query: &dyn Query) -> usize {
        self.searcher.search(query, &TopDocs::with_limit(10).order_by_score()).unwrap().len()
    }

    pub fn top_ten_within(&self, query: &dyn Query, mask: &Mask) -> usize {
        let mask = mask.clone();
        let visible = move |item: u64| mask.contains(ItemIx(item as u32));
        let collector =
            FilterCollector::new("item".into(), visible, TopDocs::with_limit(10).order_by_score());
        self.searcher.search(query, &collector).unwrap().len()
    }
}

/// Parses every line of every table into a `Value`, and drops it.
pub fn parse_lines(folder: &Path) {
    for path in
        files(folder).filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
    {
        for line in BufReader::new(File::open(path).unwrap()).lines() {
            std::hint::black_box(
                serde_json::from_str::<serde_json::Value>(&line.unwrap()).unwrap(),
            );
        }
    }
}

pub fn size_of_files(folder: &Path) -> u64 {
    files(folder).map(|path| path.metadata().unwrap().len()).sum()
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path())
}
