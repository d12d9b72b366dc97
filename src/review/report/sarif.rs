//! Findings as SARIF 2.1.0, which code hosts show on the line that causes each.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use crate::review::Level;
use crate::review::findings::{Finding, Kind, Review, Status};
use crate::support::text::plain_line;

/// `kb` is the path that was opened, to which the places of findings are relative.
pub fn sarif(review: &Review, kb: &Path) -> impl Serialize + use<> {
    let rules = Kind::all().map(|kind| {
        json!({
            "id": kind.name(),
            "name": kind.label().split(' ').map(|word| word[..1].to_uppercase() + &word[1..]).collect::<String>(),
            "help": {"text": format!("{} Each result says how to fix it. To keep it as it is, run `sightline accept` with the id in the result.", kind.meaning())},
            "shortDescription": {"text": kind.label()},
            "fullDescription": {"text": kind.meaning()},
        })
    });
    // Code hosts ignore suppressions, so an accepted finding would stay open there.
    let results: Vec<_> = review.open().map(|it| result(it, review, kb)).collect();
    let driver = json!({"name": "Sightline", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let gaps = review.unknowns.open_gaps().map(|gap| {
        let text = literal(&format!("{}: {}: {}. {}", gap.id, gap.origin, gap.message, gap.remedy));
        json!({"level": "warning", "message": {"text": text}})
    });
    let invocation =
        json!({"executionSuccessful": true, "toolExecutionNotifications": Vec::from_iter(gaps)});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "invocations": [invocation], "results": results}],
    })
}

fn result(finding: &Finding, review: &Review, kb: &Path) -> serde_json::Value {
    let file = finding.origin.file.as_deref().filter(|_| !kb.is_file());
    let path = file.map_or_else(|| kb.to_owned(), |file| kb.join(file));
    let location = json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(&path)},
        "region": {"startLine": finding.origin.line.unwrap_or(1)},
    }});
    let text = literal(&format!("{} {} ({})", finding.message, finding.fix, finding.id));
    let mut result = json!({
        "ruleId": finding.kind.name(),
        "level": match finding.severity {
            Level::High => "error",
            Level::Medium => "warning",
            Level::Low => "note",
        },
        "message": {"text": text},
        "locations": [location],
        "partialFingerprints": {"sightline/v1": finding.id},
    });
    if review.has_baseline {
        result["baselineState"] = match finding.status {
            Status::New => "new",
            Status::Reopened => "updated",
            Status::Open | Status::Accepted => "unchanged",
        }
        .into();
    }
    result
}

/// In a SARIF message, square brackets make a link and braces a placeholder.
fn literal(text: &str) -> String {
    let escapes = [("\\", r"\\"), ("[", r"\["), ("]", r"\]"), ("{", "{{"), ("}", "}}")];
    escapes.into_iter().fold(plain_line(text).into(), |text, (from, to)| text.replace(from, to))
}

fn uri(path: &Path) -> String {
    url::Url::from_file_path(path).map(String::from).unwrap_or_else(|()| {
        let parts = path.iter().filter(|part| *part != ".").map(|part| {
            url::form_urlencoded::byte_serialize(part.as_encoded_bytes()).collect::<String>()
        });
        parts.collect::<Vec<_>>().join("/").replace('+', "%20")
    })
}
