//! Which knowledge base a run's results are of.

use crate::model::{Grant, KnowledgeBase, Mention, Rule};
use crate::support::hash::{self, Hasher};

/// A digest of the people, the content and the rules. Where the files are, their format, the order
/// of their rows, the probes and the date make no difference. Saved results hold it, so what goes
/// into it must not change.
pub fn fingerprint(kb: &KnowledgeBase) -> String {
    let mut digest = Digest::default();
    for user in &kb.users {
        digest.list(["user", user.id.as_str()]);
        digest.list(user.handles());
        digest.list(&user.groups);
        digest.list(&user.departments);
        digest.options([&user.region, &user.tenant]);
        digest.list([user.clearance, user.active]);
    }
    for group in &kb.groups {
        digest.list(["group", group.id.as_str()]);
        digest.list([group.complete]);
        digest.mentions(&group.members);
    }
    for named in &kb.rules {
        digest.list(["rule", named.id.as_str()]);
        digest.rule(&named.rule);
    }
    for doc in &kb.docs {
        let (content, access) = (&doc.content, &doc.access);
        digest.list(["doc", doc.id.as_str(), access.inherit.name()]);
        digest.0.add(&*content.text);
        digest.options([&content.title, &content.url, &doc.parent, &access.tenant, &access.region]);
        digest.options([&access.effective, &access.expires]);
        digest.list([doc.container, access.confidential, access.allow.is_some()]);
        access.allow.iter().flatten().for_each(|grant| digest.grant(grant));
        digest.mentions(&access.deny);
        access.rule.iter().for_each(|rule| digest.rule(rule));
    }
    for chunk in &kb.chunks {
        digest.list(["chunk", chunk.id.as_str()]);
        digest.0.add(&*chunk.text);
        digest.options([&chunk.document, &chunk.tenant, &chunk.revision]);
        digest.options([&chunk.department, &chunk.state]);
        digest.list([chunk.deleted]);
    }
    digest.list(kb.published.iter().flat_map(|(doc, revision)| [doc, revision]));
    let checks = kb.chunk_checks;
    digest.list([checks.tenant, checks.deleted, checks.unpublished]);
    digest.list([checks.revision, checks.department]);
    hash::short(digest.0.finish(), 32)
}

#[derive(Default)]
struct Digest(Hasher);

impl Digest {
    fn list(&mut self, parts: impl IntoIterator<Item = impl ToString>) {
        parts.into_iter().for_each(|part| self.0.add(part.to_string()));
        // No text is this byte, so it ends the list.
        self.0.add([0xff]);
    }

    fn options<T: ToString, const N: usize>(&mut self, options: [&Option<T>; N]) {
        options.into_iter().for_each(|option| self.list(option.iter().map(T::to_string)));
    }

    fn mentions(&mut self, mentions: &[Mention]) {
        self.list(mentions.iter().map(|mention| &mention.who));
    }

    fn grant(&mut self, grant: &Grant) {
        self.list([&grant.who]);
        self.list(grant.expires);
        self.list([grant.link_only, grant.public]);
    }

    fn rule(&mut self, rule: &Rule) {
        for part in rule.walk() {
            match part {
                Rule::Grant(grant) => self.grant(grant),
                Rule::Any(parts) => self.list(["any".into(), parts.len().to_string()]),
                Rule::All(parts) => self.list(["all".into(), parts.len().to_string()]),
                Rule::Not(_) => self.list(["not"]),
                Rule::Ref(id) => self.list(["ref", id.as_str()]),
                Rule::Unknown(_) => self.list(["unknown"]),
                Rule::Noted { .. } => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[test]
    fn content_and_rules_count_and_the_form_of_the_files_does_not() {
        let of = |docs: (&str, &str)| {
            fingerprint(testing::snapshot_of(&[("users.csv", "id\nana\n"), docs]).kb())
        };
        let first = of(("docs.csv", "id,allow,text\na,*,Soup\nb,user:ana,Pay\n"));
        let json = r#"[{"id": "b", "allow": ["user:ana"], "text": "Pay"},
                       {"id": "a", "allow": ["*"], "text": "Soup"}]"#;
        assert_eq!(first, of(("docs.json", json)));
        assert_ne!(first, of(("docs.csv", "id,allow,text\na,*,Soup\nb,*,Pay\n")));
        assert_ne!(first, of(("docs.csv", "id,allow,text\na,*,Stew\nb,user:ana,Pay\n")));
    }
}
