//! The form that describes a user's own system.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use egui::{TextEdit, Ui};

use crate::answer::gateway::Endpoint;
use crate::lab::generate::Options;
use crate::lab::outside::{Address, Kind, Pointers, Settings, Spec, WhoAmI};
use crate::support::versioned::Versioned;
use crate::ui::widgets::{self, caption, muted};
use crate::workspace::probe::Checks;
use FormError::Field;

const TIMEOUT: Duration = Duration::from_secs(30);
const WHOLE: &str = "\"\"";

/// How the system is reached.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Way {
    #[default]
    Chat,
    Http,
    Mcp,
    Command,
    ByHand,
}

#[derive(Default)]
pub struct Form {
    pub way: Way,
    /// The folder of the canaries that have been uploaded.
    pub canaries: String,
    users: String,
    model: String,
    tool: String,
    arguments: String,
    /// An address, or a command.
    server: String,
    env: String,
    budget: String,
    concurrency: String,
    judge_address: String,
    judge_model: String,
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
    #[error("The body or the arguments are not JSON: {0}.")]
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
            way: match spec.kind {
                Kind::Openai => Way::Chat,
                Kind::Http => Way::Http,
                Kind::Mcp => Way::Mcp,
            },
            url: spec.url.clone(),
            model: text(&spec.model),
            tool: text(&spec.tool),
            arguments: spec.arguments.as_ref().map(ToString::to_string).unwrap_or_default(),
            server: spec.command.clone().unwrap_or_else(|| spec.url.clone()),
            env: lines(spec.env.iter().map(|(name, value)| format!("{name} = {value}")).collect()),
            concurrency: spec.concurrency.map(|many| many.to_string()).unwrap_or_default(),
            headers: lines(
                spec.headers.iter().map(|(name, value)| format!("{name}: {value}")).collect(),
            ),
            body: spec.body.as_ref().map(ToString::to_string).unwrap_or_default(),
            tokens: lines(spec.token.iter().cloned().chain(own).collect()),
            ids: text(&spec.reply.ids),
            text: spec
                .reply
                .text
                .as_ref()
                .map_or("", |it| if it.is_empty() { WHOLE } else { it })
                .into(),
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
        let address = match self.way {
            Way::Command => {
                Address::Command(given(&self.command).ok_or(Field("Give the command."))?)
            }
            _ => Address::Described(Box::new(self.spec()?)),
        };
        let budget = number(&self.budget, "The most requests must be a number, at least 1.")?;
        Ok(Settings { address, timeout: TIMEOUT, loads: self.loads, budget, concurrency: None })
    }

    /// `usual` with what the form says of who asks, how much, and who judges.
    pub fn checks(&self, usual: Checks) -> Result<Checks, FormError> {
        let limit = number(&self.pairs, "The most pairs must be a number, at least 1.")?;
        let options =
            Options { limit: limit.unwrap_or(Options::default().limit), ..Options::default() };
        let judge = given(&self.judge_address).zip(given(&self.judge_model));
        let canaries = given(&self.canaries).map(PathBuf::from);
        Ok(Checks {
            // A sheet asks for the canaries alone, if there are any.
            generate: (self.way != Way::ByHand).then_some(options),
            users: self.users.split(',').filter_map(given).collect(),
            canaries,
            judging_model: judge.map(|(address, small)| Endpoint {
                address,
                small,
                large: None,
                timeout: TIMEOUT,
            }),
            ..usual
        })
    }

    pub fn take_pointers(&mut self, pointers: &Pointers) {
        let own = [
            (&mut self.ids, &pointers.ids),
            (&mut self.text, &pointers.text),
            (&mut self.scores, &pointers.scores),
        ];
        for (field, pointer) in own {
            // An empty field is no pointer, so the whole reply is written as two quotation marks.
            *field =
                pointer.as_ref().map_or("", |it| if it.is_empty() { WHOLE } else { it }).into();
        }
    }

    pub fn spec(&self) -> Result<Spec, FormError> {
        let (is_one_token, is_mcp) = (!self.tokens.contains('='), self.way == Way::Mcp);
        let json = |text: &str| given(text).map(|text| serde_json::from_str(&text)).transpose();
        let pointer =
            |text: &str| given(text).map(|it| if it == WHOLE { String::new() } else { it });
        let rate = given(&self.per_second).map(|rate| rate.parse()).transpose();
        let address = given(if is_mcp { &self.server } else { &self.url })
            .ok_or(Field("Give the address."))?;
        let is_command =
            is_mcp && !address.starts_with("http://") && !address.starts_with("https://");
        let whoami = given(&self.whoami_url).filter(|_| !is_mcp);
        Ok(Spec {
            format: Spec::FORMAT,
            kind: match self.way {
                Way::Chat => Kind::Openai,
                Way::Mcp => Kind::Mcp,
                _ => Kind::Http,
            },
            command: is_command.then(|| address.clone()),
            url: if is_command { String::new() } else { address },
            model: given(&self.model).filter(|_| self.way == Way::Chat),
            tool: given(&self.tool).filter(|_| is_mcp),
            arguments: json(if is_mcp { &self.arguments } else { "" })?,
            env: pairs(if is_command { &self.env } else { "" }, '=')
                .ok_or(Field("Write each variable as NAME = value."))?,
            headers: pairs(&self.headers, ':').ok_or(Field("Write each header as Name: value."))?,
            body: json(if is_mcp { "" } else { &self.body })?,
            token: given(&self.tokens).filter(|_| is_one_token),
            tokens: pairs(if is_one_token { "" } else { &self.tokens }, '=')
                .ok_or(Field("Write each token as user = VARIABLE."))?,
            reply: Pointers {
                ids: pointer(&self.ids),
                text: pointer(&self.text),
                scores: pointer(&self.scores),
                refused: pointer(&self.refused),
                ..self.read.reply.clone()
            },
            whoami: whoami.map(|url| WhoAmI { url, pointer: self.whoami_pointer.trim().into() }),
            id_pattern: given(&self.id_pattern),
            per_second: rate.map_err(|_| Field("Requests a second must be a number."))?,
            concurrency: number(
                &self.concurrency,
                "Requests at once must be a number, at least 1.",
            )?,
            load: given(&self.load),
            allow_http: self.allow_http,
            ..self.read.clone()
        })
    }

    pub fn show(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 3.0;
        let ways = [
            (Way::Chat, "Chat"),
            (Way::Http, "HTTP"),
            (Way::Mcp, "MCP"),
            (Way::Command, "Command"),
            (Way::ByHand, "By hand"),
        ];
        widgets::segmented(ui, &mut self.way, &ways);
        match self.way {
            Way::Chat => {
                line(ui, "Address", &mut self.url, "https://assistant.example/v1/chat/completions");
                line(ui, "Model", &mut self.model, "company-assistant");
            }
            Way::Http => {
                line(ui, "Address", &mut self.url, "https://assistant.example/api/ask");
                self.request(ui, r#"{"question": "{{query}}", "limit": "{{k}}"}"#);
            }
            Way::Mcp => {
                line(ui, "Address or command", &mut self.server, "https://assistant.example/mcp");
                line(ui, "Tool", &mut self.tool, "search");
                line(ui, "Arguments", &mut self.arguments, r#"{"query": "{{query}}"}"#);
                if !self.server.trim().starts_with("http") {
                    lines(ui, "The command's variables", &mut self.env, "API_TOKEN = {{token}}");
                }
            }
            Way::Command => {
                line(ui, "Adapter command", &mut self.command, "python3 adapter.py");
                ui.label(muted(
                    "It is run through the shell, and answers each JSON line with a JSON line.",
                ));
            }
            Way::ByHand => {
                line(ui, "Accounts that you can sign in as", &mut self.users, "ana, dev")
            }
        }
        if !matches!(self.way, Way::Command | Way::ByHand) {
            self.connection(ui);
        }
        if self.way != Way::ByHand {
            self.run(ui);
        }
        ui.add_space(4.0);
        ui.collapsing("Canaries and a judging model", |ui| {
            line(ui, "Folder of the canaries that you uploaded", &mut self.canaries, "optional");
            ui.columns_const(|[left, right]| {
                line(left, "Judging model's address", &mut self.judge_address, "optional");
                line(right, "Its name", &mut self.judge_model, "optional");
            });
            ui.label(muted("A judging model is sent the text of hidden items."));
        });
    }

    fn request(&mut self, ui: &mut Ui, body: &str) {
        lines(ui, "Headers", &mut self.headers, "Authorization: Bearer {{token}}");
        if self.way != Way::Mcp {
            lines(ui, "Body", &mut self.body, body);
        }
    }

    fn connection(&mut self, ui: &mut Ui) {
        let hint = "dev = DEV_TOKEN, one a line; or one variable for all";
        lines(ui, "Variables that hold tokens", &mut self.tokens, hint);
        if self.way == Way::Http {
            self.pointers(ui);
        }
        if [&self.url, &self.server].iter().any(|address| address.trim().starts_with("http:")) {
            widgets::checkbox(ui, &mut self.allow_http, "Let tokens cross the network unencrypted");
        }
        ui.add_space(4.0);
        ui.collapsing("More about the connection", |ui| {
            if self.way != Way::Http {
                self.request(ui, r#"{"stream": true}"#);
                self.pointers(ui);
            }
            ui.columns_const(|[left, right]| {
                line(left, "Pointer to scores", &mut self.scores, "/hits/*/score");
                line(right, "Pointer to a refusal flag", &mut self.refused, "optional");
                line(left, "Who-am-I address", &mut self.whoami_url, "optional");
                line(right, "Pointer to the user", &mut self.whoami_pointer, "/email");
                line(left, "Requests a second", &mut self.per_second, "5");
                line(right, "Requests at once", &mut self.concurrency, "1");
            });
            line(ui, "Pattern for ids", &mut self.id_pattern, "^(.+)#");
            ui.label(muted("A sign-in or session request is read from a target file."));
        });
    }

    fn pointers(&mut self, ui: &mut Ui) {
        ui.columns_const(|[left, right]| {
            line(left, "Pointer to ids", &mut self.ids, "/hits/*/id");
            line(right, "Pointer to text", &mut self.text, "/answer");
        });
    }

    fn run(&mut self, ui: &mut Ui) {
        ui.columns_const(|[left, right]| {
            line(
                left,
                "Most pairs of probes",
                &mut self.pairs,
                &Options::default().limit.to_string(),
            );
            line(right, "Most requests", &mut self.budget, "no limit");
        });
        line(ui, "Ask only as", &mut self.users, "everyone with a token");
        ui.add_space(4.0);
        widgets::checkbox(ui, &mut self.loads, "A test instance: its content may be replaced").on_hover_text(
            "Allows canaries, and the twin, revocation and injection checks. Your agent may carry out what an injection case plants.",
        );
        match self.way {
            Way::Chat | Way::Http if self.loads => {
                line(ui, "Load address", &mut self.load, "https://assistant.example/test/load")
            }
            Way::Mcp if self.loads => line(ui, "Tool that loads", &mut self.load, "load"),
            _ => {}
        }
    }
}

fn number(text: &str, mistake: &'static str) -> Result<Option<usize>, FormError> {
    let read = |text: String| text.parse().ok().filter(|&number| number > 0).ok_or(Field(mistake));
    given(text).map(read).transpose()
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
