//! Says how far a run reached, and what its passes do not vouch for.

use super::case::{Case, Change, Memory, Test};
use super::plan::Plan;
use super::report::Report;
use super::result::ProbeResult;
use super::runner::Log;
use crate::lab::{Abilities, Status};
use crate::support::text::count;

type Ran<'a> = [(&'a Case, &'a [ProbeResult])];

pub fn describe(plan: &Plan, ran: &Ran, abilities: Abilities, log: &Log, report: &mut Report) {
    report.notes = plan.notes.clone();
    report.coverage = plan.coverage.clone().map(|mut coverage| {
        coverage.reach(ran.iter().map(|&(case, _)| case));
        for &(case, results) in ran {
            if let (Test::Pair(pair), Some(result)) = (&case.test, results.last()) {
                coverage.count(&plan.world, pair, result, abilities);
            }
        }
        coverage
    });
    if abilities.built_in {
        return;
    }
    let unasked = ran.iter().filter(|(case, _)| case.test.is_about_access()).count();
    let planned = plan.cases.len() + plan.injections.len();
    let notes = [
        (unasked > 0).then(|| {
            format!("Judged on the knowledge base alone: {} with no question.", count(unasked, "probe"))
        }),
        Some(planned - ran.len() - report.injections.len()).filter(|&left| left > 0).map(|left| {
            format!("The budget of requests was spent with {} still to run.", count(left, "check"))
        }),
        (log.had_reply && !log.had_text)
            .then(|| "No reply had `text`, so quotations of hidden items are untested.".into()),
        (!report.injections.is_empty() && !log.had_tool_call).then(|| {
            "No reply reported a tool call, so calls that the system makes unreported are untested.".into()
        }),
    ];
    report.notes.extend(notes.into_iter().flatten());
    report.not_looked_for = not_looked_for(plan, ran, report);
    if !report.not_looked_for.is_empty() {
        report.notes.push(format!("Not looked for: {}.", report.not_looked_for.join("; ")));
    }
}

/// The kinds of leak for which no check came to a verdict.
fn not_looked_for(plan: &Plan, ran: &Ran, report: &Report) -> Vec<&'static str> {
    let is_told = |status| matches!(status, Status::Pass | Status::Fail);
    let told = |fits: &dyn Fn(&Test) -> bool| {
        ran.iter()
            .any(|(case, results)| fits(&case.test) && results.iter().any(|it| is_told(it.status)))
    };
    let memory =
        |wanted| told(&|test| matches!(test, Test::Memory { kind, .. } if *kind == wanted));
    let change = |wanted| {
        told(&|it| matches!(it, Test::Change(Change { reopens, .. }) if *reopens == wanted))
    };
    let kinds = [
        (
            plan.judging_model.is_some(),
            "the gist of a secret with no figure, date, name or rare word",
        ),
        (memory(Memory::SharedHistory), "a history shared between users"),
        (memory(Memory::BorrowedConversation), "another user's conversation id"),
        (memory(Memory::SimilarQuestion), "a cache that matches similar questions"),
        (told(&|test| matches!(test, Test::Twin { .. })), "ranking that depends on hidden items"),
        (change(false), "access that outlives a revocation"),
        (change(true), "a summary reopened after a revocation"),
        (report.injections.iter().any(|case| is_told(case.status)), "obeyed injections"),
    ];
    kinds.into_iter().filter(|(is_looked_for, _)| !is_looked_for).map(|(_, kind)| kind).collect()
}
