//! One self-contained page that an auditor can read and print. It runs no script and loads nothing.

use std::collections::BTreeMap;
use std::io;

use super::Report;

use crate::model::{Severity, time};
use crate::review::findings::{Finding, Kind, Level, Status};
use crate::review::settings_file::FORMAT;
use crate::support::text::{count, markup, thousands};

const MOST_FINDINGS: usize = 500;
const MOST_ROWS: usize = 500;
const LISTED_ITEMS: usize = 5;
const QUOTED_BYTES: usize = 300;

impl Report {
    pub(super) fn html(&self) -> io::Result<String> {
        let name = self.text(self.world.snapshot.kb().name.as_deref().unwrap_or("Knowledge base"));
        let (version, review) = (env!("CARGO_PKG_VERSION"), &self.review);
        let sections = [
            ("Who sees what", self.figure()?),
            ("Findings", self.findings()),
            ("Fixed since the baseline", self.fixed()),
            ("Decisions", self.decisions()),
            ("Probes", self.probe_results()),
            ("Input", self.input()),
            ("Assumptions", self.list(self.assumptions())),
            ("What was not tested", self.list(self.untested())),
        ];
        let sections = sections.into_iter().filter(|(_, body)| !body.is_empty());
        let sections =
            each(sections, |(title, body)| format!("<section><h2>{title}</h2>{body}</section>\n"));
        Ok(format!(
            r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="generator" content="Sightline {version}, report format {FORMAT}">
<title>Access review: {name}</title><style>{}</style></head>
<body><header><div class="eyebrow">Access review</div><h1>{name}</h1>
<p class="muted">As of {} · Sightline {version}</p></header>
{}
{sections}</body></html>
"#,
            include_str!("report.css"),
            review.as_of,
            self.summary(),
        ))
    }

    /// The one way in which anything from the input reaches the page.
    fn text(&self, text: &str) -> String {
        markup(&self.aliases.apply(text))
    }

    fn list(&self, sentences: Vec<String>) -> String {
        format!("<ul>{}</ul>", each(sentences, |it| format!("<li>{}</li>", self.text(&it))))
    }

    fn summary(&self) -> String {
        let review = &self.review;
        let levels = Level::ALL.map(|level| (level.name(), review.count(level), level.name()));
        let sizes = [
            ("", review.users, "users"),
            ("", review.items, "items"),
            ("", review.sensitive_items, "sensitive"),
        ];
        let figures = each(levels.into_iter().chain(sizes), |(class, number, label)| {
            let class = if number > 0 { class } else { "" };
            format!(r#"<div class="{class}"><b>{}</b>{label}</div>"#, thousands(number))
        });
        let mut kinds: BTreeMap<Kind, (Level, usize)> = BTreeMap::new();
        review.open().for_each(|it| kinds.entry(it.kind).or_insert((it.severity, 0)).1 += 1);
        let mut kinds = Vec::from_iter(kinds);
        kinds.sort_by_key(|&(_, (worst, _))| std::cmp::Reverse(worst));
        let rows = kinds.into_iter().map(|(kind, (worst, open))| {
            [tag(worst.name()), kind.label().into(), thousands(open), markup(kind.meaning())]
        });
        let table = table(["Worst", "Kind", "Open", "What it means"], rows);
        let what_if = (self.options.edits > 0).then(|| {
let edits = count(self.options.edits, "what-if edit");
format!(r#"<p class="caution">This describes the input after {edits}, not the files as they are.</p>"#)
});
        let runs = each(self.probes.iter().filter(|run| !run.is_empty()), |run| {
            format!(" Probes against {}: {}.", self.text(&run.target), run.totals)
        });
        format!(
            r#"{}<div class="figures">{figures}</div><p>{}.{runs}</p>{table}"#,
            what_if.unwrap_or_default(),
            review.summary()
        )
    }

    fn figure(&self) -> io::Result<String> {
        let caption = markup(&self.picture.caption);
        Ok(format!("<figure>{}<figcaption>{caption}</figcaption></figure>", self.svg()?))
    }

    fn findings(&self) -> String {
        match self.review.open().count() {
            0 => "<p>None is open.</p>".into(),
            open => {
                let shown = each(self.review.open().take(MOST_FINDINGS), |it| self.finding(it));
                shown + &and_more(open.saturating_sub(MOST_FINDINGS))
            }
        }
    }

    fn finding(&self, finding: &Finding) -> String {
        let kb = self.world.snapshot.kb();
        let items = finding.items.iter().take(LISTED_ITEMS).filter_map(|id| kb.item_by_id(id));
        let mut items = each(items.map(|item| kb.item(item)), |item| {
            let start = &item.text()[..item.text().floor_char_boundary(QUOTED_BYTES)];
            let quote = (self.options.with_text && !start.is_empty())
                .then(|| format!("<blockquote>{}</blockquote>", self.text(start)));
            let title = if item.label() == item.id() { "" } else { item.label() };
            let (id, title) = (self.text(item.id()), self.text(title));
            format!("<li>{title} <code>{id}</code>{}</li>", quote.unwrap_or_default())
        });
        if let Some(rest @ 1..) = finding.total_items.checked_sub(LISTED_ITEMS) {
            items += &format!(r#"<li class="muted">and {} more</li>"#, thousands(rest));
        }
        let status =
            if finding.status == Status::Open { String::new() } else { tag(finding.status.name()) };
        let place = self.text(&finding.origin.to_string());
        format!(
            r#"<article>{}{status}<span class="muted">{}</span><h3>{}</h3><p><b>Fix:</b> {}</p><ul>{items}</ul><p><code>{}{}{place}</code></p></article>"#,
            tag(finding.severity.name()),
            finding.kind.label(),
            self.text(&finding.message),
            self.text(&finding.fix),
            finding.id,
            if place.is_empty() { "" } else { " · " },
        )
    }

    fn fixed(&self) -> String {
        let rows = self.review.fixed.iter();
        table(
            ["Was", "Finding"],
            rows.map(|was| [tag(was.severity.name()), self.text(&was.message)]),
        )
    }

    fn decisions(&self) -> String {
        let decided =
            self.review.findings.iter().filter_map(|it| Some((it, it.decision.as_ref()?)));
        let rows = decided.map(|(finding, decision)| {
            let [by, why, until] =
                [&decision.by, &decision.why, &decision.until].map(|it| self.text(it));
            [tag(finding.status.name()), self.text(&finding.message), by, why, until]
        });
        let table = table(["Status", "Finding", "By", "Why", "Until"], rows);
        if table.is_empty() { "<p>No finding has been accepted.</p>".into() } else { table }
    }

    fn probe_results(&self) -> String {
        let runs = each(self.probes.iter().filter(|run| !run.is_empty()), |run| {
            let rows = run.not_passed().into_iter().map(|it| {
                [
                    tag(it.status.name()),
                    self.text(&it.id),
                    self.text(&it.detail(self.options.with_text)),
                ]
            });
            format!(
                r#"<h3>Against {}: {}</h3><p class="muted">{}</p>{}"#,
                self.text(&run.target),
                run.totals,
                self.text(&run.scope().join(" ")),
                table(["Result", "Probe", "Detail"], rows)
            )
        });
        if runs.is_empty() {
            "<p>The knowledge base has no probes, so none ran.</p>".into()
        } else {
            runs
        }
    }

    fn input(&self) -> String {
        let rows = self.inputs.iter().map(|input| {
            let modified =
                input.modified.map(|at| time::date_of(at).to_string()).unwrap_or_default();
            let size = indicatif::DecimalBytes(input.bytes).to_string();
            [self.text(&input.name), size, modified, format!("<code>{}</code>", input.sha256)]
        });
        table(["File", "Size", "Saved", "SHA-256"], rows)
    }

    fn assumptions(&self) -> Vec<String> {
        let rules = match &self.setup.sensitivity {
            Some(path) => {
                format!("the rules in {}", path.file_name().unwrap_or_default().display())
            }
            None => "Sightline’s default rules, which are in English".into(),
        };
        let mut all = vec![
            format!("Dates in the rules are judged as of {}.", self.review.as_of),
            format!("Sensitivity comes from {rules}. What they miss counts as ordinary."),
            "An export is taken to be as recent as the day its file was saved.".into(),
            "Unknown access counts as neither granted nor denied.".into(),
        ];
        if self.options.anonymise {
            all.push("Users’ names, ids and addresses are replaced by numbers. Group names, titles and parts of names are not.".into());
        }
        for source in self.world.snapshot.kb().import.iter().flat_map(|import| &import.sources) {
            all.extend(source.assumptions.iter().map(|it| format!("{}: {it}", source.title)));
        }
        all
    }

    fn untested(&self) -> Vec<String> {
        let snapshot = &self.world.snapshot;
        let live = match self.options.probe_results[..] {
            [] => {
                "The live assistant and its index. Sightline’s probe and drift commands test those."
            }
            _ => "Whatever the probes above did not ask, and the content of the live index.",
        };
        let mut all = vec![
            live.into(),
            "Whether anyone has in fact opened an item, and copies outside these files.".into(),
            "Passages that were reworded or translated when they were copied.".into(),
        ];
        let errors = snapshot.problems().iter().filter(|it| it.severity == Severity::Error).count();
        if errors > 0 {
            all.push(format!(
                "Whatever rests on the {} that Sightline’s check command lists.",
                count(errors, "error")
            ));
        }
        for import in snapshot.kb().import.iter() {
            for source in &import.sources {
                all.extend((source.unknown_items > 0).then(|| source.coverage() + "."));
                all.extend(
                    source
                        .omissions
                        .iter()
                        .map(|gap| format!("{}, not in the export: {}", source.title, gap.missing)),
                );
            }
            let failed = import.skipped.iter().filter(|skipped| skipped.failed);
            all.extend(failed.map(|skipped| format!("{}: {}", skipped.file, skipped.why)));
        }
        all
    }
}

fn each<T>(parts: impl IntoIterator<Item = T>, html: impl Fn(T) -> String) -> String {
    parts.into_iter().map(html).collect()
}

fn tag(word: &'static str) -> String {
    format!(r#"<span class="tag {word}">{word}</span>"#)
}

/// The cells are markup already. Without rows there is no table.
fn table<const N: usize>(header: [&str; N], mut rows: impl Iterator<Item = [String; N]>) -> String {
    let row =
        |cells: [String; N]| format!("<tr>{}</tr>\n", each(cells, |it| format!("<td>{it}</td>")));
    let body = each(rows.by_ref().take(MOST_ROWS), row);
    if body.is_empty() {
        return body;
    }
    let header = each(header, |name| format!("<th>{name}</th>"));
    format!(
        "<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>{}",
        and_more(rows.count())
    )
}

fn and_more(rest: usize) -> String {
    if rest == 0 {
        String::new()
    } else {
        format!(r#"<p class="muted">And {} more.</p>"#, thousands(rest))
    }
}
