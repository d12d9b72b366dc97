//! The form that describes a user's own system.

use std::collections::BTreeMap;
use std::time::Duration;

use egui::{TextEdit, Ui};

use crate::lab::generate::Options;
use crate::lab::outside::{Address, Pointers, Settings, Spec, WhoAmI};
use crate::support::versioned::Versioned;
use crate::ui::widgets::{self, caption, muted};
use FormError::Field;

#[derive(Default)]
pub struct Form {
    uses_command: bool,
    command: String,
    url: String,
    headers: String,
    body: String,
    tokens: String,
    ids: String,
    text: String,
    scores: String,
    refused: String,
    whoami_url: String,
    whoami_pointer: String,
    id_pattern: String,
    per_second: String,
    load: String,
    loads: bool,
    allow_http: bool,
    pairs: String,
    /// Holds what a file said and the form has no field for.
    read: Spec,
}

/// A field that cannot be read, and what to do about it.
#[derive(Debug, thiserror::Error)]
pub enum FormError {
    #[error("{0}")]
    Field(&'static str),
    #[error("The body is not JSON: {0}.")]
    Body(#[from] serde_json::Error),
}

impl Form {
    pub fn of(spec: Spec) -> Self {
        let lines = |lines: Vec<String>| lines.join("\n");
        let own = spec.tokens.iter().map(|(user, variable)| format!("{user} = {variable}"));
        let WhoAmI { url: whoami_url, pointer: whoami_pointer } =
            spec.whoami.clone().unwrap_or_default();
        let text = |field: &Option<String>| field.clone().unwrap_or_default();
        Self {
            url: spec.url.clone(),
            headers: lines(
                spec.headers.iter().map(|(name, value)| format!("{name}: {value}")).collect(),
            ),
            body: spec.body.as_ref().map(ToString::to_string).unwrap_or_default(),
            tokens: lines(spec.token.iter().cloned().chain(own).collect()),
            ids: text(&spec.reply.ids),
            text: text(&spec.reply.text),
            scores: text(&spec.reply.scores),
            refused: text(&spec.reply.refused),
            id_pattern: text(&spec.id_pattern),
            per_second: spec.per_second.map(|rate| rate.to_string()).unwrap_or_default(),
            load: text(&spec.load),
            allow_http: spec.allow_http,
            whoami_url,
            whoami_pointer,
            read: spec,
            ..Self::default()
        }
    }

    pub fn settings(&self) -> Result<Settings, FormError> {
        let address = match self.uses_command {
            true => Address::Command(given(&self.command).ok_or(Field("Give the command."))?),
            false => Address::Http(Box::new(self.spec()?)),
        };
        Ok(Settings { address, timeout: Duration::from_secs(30), loads: self.loads })
    }

    /// The most pairs of probes to generate.
    pub fn limit(&self) -> Result<usize, FormError> {
        let limit = given(&self.pairs).map_or(Some(Options::default().limit), |it| it.parse().ok());
        limit
            .filter(|&limit| limit > 0)
            .ok_or(Field("The most pairs must be a number, at least 1."))
    }

    pub fn spec(&self) -> Result<Spec, FormError> {
        let is_one_token = !self.tokens.contains('=');
        let body = given(&self.body).map(|body| serde_json::from_str(&body)).transpose();
        let rate = given(&self.per_second).map(|rate| rate.parse()).transpose();
        let pointer = self.whoami_pointer.trim().to_owned();
        Ok(Spec {
            format: Spec::FORMAT,
            url: given(&self.url).ok_or(Field("Give the address."))?,
            headers: pairs(&self.headers, ':').ok_or(Field("Write each header as Name: value."))?,
            body: body?,
            token: given(&self.tokens).filter(|_| is_one_token),
            tokens: pairs(if is_one_token { "" } else { &self.tokens }, '=')
                .ok_or(Field("Write each token as user = VARIABLE."))?,
            reply: Pointers {
                ids: given(&self.ids),
                text: given(&self.text),
                scores: given(&self.scores),
                refused: given(&self.refused),
                ..self.read.reply.clone()
            },
            whoami: given(&self.whoami_url).map(|url| WhoAmI { url, pointer }),
            id_pattern: given(&self.id_pattern),
            id_map: self.read.id_map.clone(),
            per_second: rate.map_err(|_| Field("Requests a second must be a number."))?,
            load: given(&self.load),
            allow_http: self.allow_http,
        })
    }

    pub fn show(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 3.0;
        widgets::segmented(ui, &mut self.uses_command, &[(false, "HTTP"), (true, "Command")]);
        if self.uses_command {
            line(ui, "Adapter command", &mut self.command, "python3 adapter.py");
            ui.label(muted(
                "It is run through the shell, and answers each JSON line with a JSON line.",
            ));
        } else {
            self.http(ui);
        }
        line(
            ui,
            "Most pairs of probes to generate",
            &mut self.pairs,
            &Options::default().limit.to_string(),
        );
        ui.add_space(4.0);
        ui.checkbox(&mut self.loads, "A test instance: its content may be replaced").on_hover_text(
            "Allows the twin and revocation checks, which load other content into it.",
        );
    }

    fn http(&mut self, ui: &mut Ui) {
        line(ui, "Address", &mut self.url, "https://assistant.example/api/ask");
        lines(ui, "Headers", &mut self.headers, "Authorization: Bearer {{token}}");
        lines(ui, "Body", &mut self.body, r#"{"question": "{{query}}", "limit": "{{k}}"}"#);
        lines(
            ui,
            "Variables that hold tokens",
            &mut self.tokens,
            "dev = DEV_TOKEN, one a line; or one variable for all",
        );
        ui.columns_const(|[left, right]| {
            line(left, "Pointer to ids", &mut self.ids, "/hits/*/id");
            line(right, "Pointer to text", &mut self.text, "/answer");
            line(left, "Pointer to scores", &mut self.scores, "/hits/*/score");
            line(right, "Pointer to a refusal flag", &mut self.refused, "optional");
            line(left, "Who-am-I address", &mut self.whoami_url, "optional");
            line(right, "Pointer to the user", &mut self.whoami_pointer, "/email");
            line(left, "Pattern for ids", &mut self.id_pattern, "^(.+)#");
            line(right, "Requests a second", &mut self.per_second, "5");
        });
        if self.url.trim().starts_with("http:") {
            ui.checkbox(&mut self.allow_http, "Let tokens cross the network unencrypted");
        }
        if self.loads {
            line(ui, "Load address", &mut self.load, "https://assistant.example/test/load");
        }
    }
}

fn line(ui: &mut Ui, name: &str, text: &mut String, hint: &str) {
    ui.add_space(3.0);
    ui.label(caption(name));
    ui.add(
        widgets::field(text, "")
            .hint_text(example(hint))
            .id_salt(name)
            .desired_width(f32::INFINITY),
    )
    .accessible_name(name);
}

fn lines(ui: &mut Ui, name: &str, text: &mut String, hint: &str) {
    ui.add_space(3.0);
    ui.label(caption(name));
    let edit = TextEdit::multiline(text)
        .id_salt(name)
        .hint_text(example(hint))
        .desired_rows(2)
        .margin(egui::Margin::symmetric(8, 4));
    ui.add(edit.desired_width(f32::INFINITY)).accessible_name(name);
}

/// These hints are plausible values, so they must not look typed.
fn example(hint: &str) -> egui::RichText {
    egui::RichText::new(hint).italics()
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn pairs<K: Ord + for<'a> From<&'a str>>(
    text: &str,
    separator: char,
) -> Option<BTreeMap<K, String>> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|line| {
            line.split_once(separator).map(|(key, value)| (key.trim().into(), value.trim().into()))
        })
        .collect()
}
