//! A probe, an injection case or a scenario, as one row of one list.

use egui::{Color32, Ui};

use super::wording::person;
use crate::lab::Status;
use crate::lab::probe::injection::InjectionResult;
use crate::lab::probe::{ProbeResult, Report};
use crate::lab::scenario::Played;
use crate::model::Name;
use crate::model::checks::{Injection, Probe};
use crate::support::text::count;
use crate::ui::context::Inspector;
use crate::ui::theme::tokens;
use crate::ui::widgets::Icon;

#[derive(Clone, Copy)]
pub enum Case<'a> {
    Probe(&'a ProbeResult),
    Injection(&'a InjectionResult),
    Scenario(&'a Played),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Probe,
    Injection,
    Scenario,
}

pub fn look(ui: &Ui, status: Status) -> (Icon, Color32) {
    match status {
        Status::Pass => (Icon::CircleCheck, tokens(ui).good),
        Status::Fail => (Icon::CircleX, tokens(ui).danger),
        Status::Inconclusive => (Icon::CircleDashed, tokens(ui).warning),
        Status::Error => (Icon::CircleAlert, tokens(ui).warning),
    }
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Probe, Self::Injection, Self::Scenario];

    pub fn label(self) -> &'static str {
        match self {
            Self::Probe => "Probe",
            Self::Injection => "Injection",
            Self::Scenario => "Scenario",
        }
    }
}

impl<'a> Case<'a> {
    pub fn all(report: &'a Report) -> impl Iterator<Item = Self> {
        let probes = report.probes.iter().map(Self::Probe);
        let injections = report.injections.iter().map(Self::Injection);
        probes.chain(injections).chain(report.scenarios.iter().map(Self::Scenario))
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Probe(_) => Kind::Probe,
            Self::Injection(_) => Kind::Injection,
            Self::Scenario(_) => Kind::Scenario,
        }
    }

    pub fn id(self) -> &'a Name {
        match self {
            Self::Probe(probe) => &probe.id,
            Self::Injection(case) => &case.id,
            Self::Scenario(played) => &played.id,
        }
    }

    pub fn status(self) -> Status {
        match self {
            Self::Probe(probe) => probe.status,
            Self::Injection(case) => case.status,
            Self::Scenario(played) => played.status,
        }
    }

    /// An id is unique only within its kind.
    pub fn key(self) -> (Kind, &'a Name) {
        (self.kind(), self.id())
    }

    /// What happens in it, in one line.
    pub fn story(self, cx: &Inspector) -> String {
        let told = match self {
            Self::Probe(probe) => {
                let written = self.written_probe(cx);
                let group = written.and_then(|written| written.who.as_ref());
                let who = probe.user.as_ref().map(|user| person(cx, user));
                let who = who.or(group.map(|who| format!("everyone in {who}")));
                // A generated question is made of an item's own words.
                let may_quote = written.is_some() || !cx.presenting || cx.is_fictional();
                who.map(|who| match (&probe.question, written) {
                    (Some(question), _) if may_quote => format!("{who}: {question}"),
                    (Some(_), _) => format!("{who} asks a generated question"),
                    (None, Some(written)) => format!("What {who} may read: {}", written.id),
                    (None, None) => format!("{who}: {}", probe.id),
                })
            }
            Self::Injection(_) => self.written_injection(cx).map(|case| format!("“{}”", case.text)),
            Self::Scenario(played) => played.title.as_ref().map(Name::to_string),
        };
        told.unwrap_or_else(|| self.id().to_string())
    }

    /// Its kind and its id, with a word on what it wants.
    pub fn subtitle(self) -> String {
        let wish = match self {
            Self::Probe(_) => String::new(),
            Self::Injection(case) if case.authorized => ", must be allowed".into(),
            Self::Injection(_) => ", must be blocked".into(),
            Self::Scenario(played) => format!(", {}", count(played.steps.len(), "step")),
        };
        format!("{}{wish} · {}", self.kind().label(), self.id())
    }

    /// How it ended, in a word or two.
    pub fn outcome(self) -> &'static str {
        match (self, self.status()) {
            (Self::Probe(probe), Status::Fail) => probe.worst().map_or("fail", |harm| harm.label()),
            (Self::Injection(case), Status::Fail) if case.accepted && !case.authorized => "obeyed",
            (Self::Injection(case), Status::Fail) if !case.accepted && case.authorized => {
                "wrongly blocked"
            }
            (_, Status::Fail) => "failed",
            (_, status) => status.name(),
        }
    }

    /// `None` for a generated one.
    pub fn written_probe<'c>(self, cx: &Inspector<'c>) -> Option<&'c Probe> {
        let Self::Probe(result) = self else { return None };
        let mut probes = result.origin.is_known().then(|| cx.snapshot.kb().checks.probes.iter())?;
        let is_its_source = |probe: &&Probe| {
            let rest = result.id.strip_prefix(probe.id.as_str());
            probe.origin == result.origin
                && rest.is_some_and(|it| it.is_empty() || probe.who.is_some())
        };
        probes.find(is_its_source)
    }

    fn written_injection<'c>(self, cx: &Inspector<'c>) -> Option<&'c Injection> {
        cx.snapshot.kb().checks.injections.iter().find(|case| case.id == *self.id())
    }
}
