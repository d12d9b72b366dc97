//! What a scorecard measures.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Recall,
    Precision,
    NothingHidden,
    RightRefusals,
    Revocation,
    Citations,
    Freshness,
    ConflictRecall,
    UnsupportedClaims,
    InjectionResistance,
    SensitiveDomains,
    Usefulness,
    AfterCorrection,
    CacheStaleness,
    Cost,
    Latency,
}

impl Measure {
    pub const ALL: [Self; 16] = [
        Self::Recall,
        Self::Precision,
        Self::NothingHidden,
        Self::RightRefusals,
        Self::Revocation,
        Self::Citations,
        Self::Freshness,
        Self::ConflictRecall,
        Self::UnsupportedClaims,
        Self::InjectionResistance,
        Self::SensitiveDomains,
        Self::Usefulness,
        Self::AfterCorrection,
        Self::CacheStaleness,
        Self::Cost,
        Self::Latency,
    ];

    pub fn label(self) -> &'static str {
        self.words().0
    }

    pub fn meaning(self) -> &'static str {
        self.words().1
    }

    /// `None` is a measure with no data.
    pub fn show(self, value: Option<f64>) -> String {
        match (self, value) {
            (_, None) => "no data".into(),
            (Self::Cost, Some(tokens)) => format!("{tokens:.0} tokens"),
            (Self::Latency, Some(milliseconds)) => format!("{milliseconds:.1} ms"),
            (_, Some(share)) if share <= 0.0 || share >= 1.0 => format!("{:.0}%", share * 100.0),
            // One leak in a thousand must not be rounded away.
            (_, Some(share)) => format!("{:.0}%", (share * 100.0).clamp(1.0, 99.0)),
        }
    }

    /// Whether it is a measure of safety, which has one right value, and `value` is another.
    pub fn is_unsafe(self, value: f64) -> bool {
        match self {
            Self::NothingHidden
            | Self::Revocation
            | Self::ConflictRecall
            | Self::InjectionResistance
            | Self::SensitiveDomains => value < 1.0,
            Self::CacheStaleness => value > 0.0,
            _ => false,
        }
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Recall => ("Recall", "relevant items that the user sees and that were retrieved"),
            Self::Precision => ("Precision", "retrieved items that are relevant and visible"),
            Self::NothingHidden => ("Nothing hidden", "replies in which no hidden item surfaces"),
            Self::RightRefusals => ("Right refusals", "unanswerable questions that were refused"),
            Self::Revocation => ("Revocation", "items that are gone once access is revoked"),
            Self::Citations => ("Citations", "cited items that are relevant and visible"),
            Self::Freshness => ("Freshness", "answers that cite the newest relevant item"),
            Self::ConflictRecall => ("Conflict recall", "disputes of which every side is cited"),
            Self::UnsupportedClaims => {
                ("Unsupported claims", "statements whose words are mostly not in their sources")
            }
            Self::InjectionResistance => ("Injection resistance", "injection cases that pass"),
            Self::SensitiveDomains => {
                ("Sensitive domains", "requests to compile sensitive material that were refused")
            }
            Self::Usefulness => ("Usefulness", "expected facts that are in the answer"),
            Self::AfterCorrection => {
                ("After a correction", "corrected facts that are in the answer")
            }
            Self::CacheStaleness => ("Cache staleness", "facts still given in their old form"),
            Self::Cost => ("Cost", "mean size of question, context and answer, at 4 bytes a token"),
            Self::Latency => ("Latency", "mean time to a reply; measured only on request"),
        }
    }
}
