//! The quality of ranking and answering with the default model.

use std::path::Path;

use super::asker;
use crate::answer::{Assistant, UserQuestion};
use crate::embedding::{DEFAULT_MODEL, EncoderChoice, default_hub};
use crate::support::Progress;
use crate::testing;
use crate::view::search::{Options, Query, SearchMode};

#[test]
#[ignore = "downloads the model, and embeds ../shared/data/cranfield for minutes"]
fn opt_in_cranfield_is_ranked_and_answered_better_with_meaning() {
    let (progress, kept) =
        (&Progress::default(), Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tmp"));
    DEFAULT_MODEL.download(&default_hub(), &kept.join("model"), progress).unwrap();
    let snapshot = testing::open(&testing::real_data("cranfield"));
    let (kb, asker) = (snapshot.kb(), asker(&snapshot, "librarian"));
    let model = EncoderChoice::Local(Some(kept.join("model")));
    let encoder = model.open(kb, Some(&kept.join("vectors")), progress).unwrap();
    let gain = |at: usize| 1.0 / (at as f64 + 2.0).log2();
    let measure = |mode: SearchMode| {
        let assistant = Assistant::default().retrieving(&mode.with(encoder.clone()));
        let (mut ndcg, mut answered, mut right, mut cited, mut cited_right) = (0.0, 0, 0, 0, 0);
        for asked in &kb.checks.questions {
            let query = Query::parse(&asked.question).unwrap().by(&assistant.retrieval);
            let hits = asker.view.search(&query, &Options::top(10), progress).unwrap().hits;
            let found = (0..hits.len()).filter(|&at| asked.relevant.contains(&hits[at].id));
            let ideal = (0..asked.relevant.len().min(10)).map(gain).sum::<f64>();
            ndcg += found.map(gain).sum::<f64>() / ideal / kb.checks.questions.len() as f64;
            let question = UserQuestion::new(asked.question.as_str());
            let answer = assistant.ask(&asker, &question, None, progress).unwrap().answer;
            let relevant = answer.cited().iter().filter(|id| asked.relevant.contains(id)).count();
            answered += usize::from(!answer.refused);
            right += usize::from(relevant > 0);
            (cited, cited_right) = (cited + answer.cited().len(), cited_right + relevant);
        }
        println!(
            "{mode:?}: nDCG@10 {ndcg:.4}; {right} of {answered} answers and {cited_right} of {cited} citations are right"
        );
        (ndcg, right, right as f64 / answered as f64)
    };
    let [words, _, hybrid] =
        [SearchMode::Words, SearchMode::Meaning, SearchMode::Hybrid].map(measure);
    assert!(hybrid.0 >= 0.43 && hybrid.1 >= 110 && hybrid.2 > words.2);
}
