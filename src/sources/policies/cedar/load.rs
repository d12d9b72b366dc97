//! Reads the files of a Cedar folder, as Cedar's own command line takes them.

use std::collections::{BTreeSet, HashMap};

use cedar_policy::ffi::DetailedError;
use cedar_policy::{
    Entities, EntityUid, PolicyId, PolicySet, PrincipalConstraint, ResourceConstraint, Schema,
    SchemaFragment, SlotId, ValidationMode, Validator,
};

use super::store::{
    ByUid, CedarData, CedarPolicies, CedarRequest, KnownEntity, WrittenPolicy, on_one_line,
};
use crate::model::rulebook::PolicyAction;
use crate::model::{Assumption, Name, Origin, Problem};
use crate::sources::policies::datum::{Datum, Spot};
use crate::sources::policies::detect::is_entities;
use crate::sources::policies::shelf::Shelf;
use crate::sources::policies::text::PolicyText;
use crate::sources::{File, ReadError};
use crate::support::atomic::folder_of;
use crate::support::text::some_of;

/// How deep an expression may lie. Cedar evaluates by recursion.
pub const DEEPEST: usize = 200;
const PEOPLE: [&str; 9] = [
    "user",
    "principal",
    "person",
    "account",
    "employee",
    "member",
    "customer",
    "agent",
    "service",
];

#[derive(Default)]
pub struct CedarLoader {
    pub policies: CedarPolicies,
    pub problems: Vec<Problem>,
    pub assumptions: Vec<Assumption>,
    templates: HashMap<PolicyId, (String, Origin)>,
    known: ByUid<KnownEntity>,
    /// How many policies and templates have been read, which numbers those without an `@id`.
    count: usize,
}

impl CedarLoader {
    pub fn load(
        &mut self,
        shelf: &mut Shelf,
        policy_files: &[&File],
    ) -> Result<CedarData, ReadError> {
        let files = shelf.files;
        let top = || files.all().iter().filter(|file| !file.name.contains('/'));
        let schema = top()
            .find(|it| it.extension() == "cedarschema")
            .or_else(|| top().find(|it| it.name.ends_with("schema.json")));
        let schema_text = schema.map(|file| shelf.open(file)).transpose()?;
        let schema = schema_text.as_ref().map(read_schema).transpose()?;
        let missing = || {
            Origin::whole(files.name())
                .error("has Cedar policies and no entities.json; add it, if only as []")
        };
        let entity_file = files
            .get("entities.json")
            .or_else(|| top().find(|it| is_entities(it)))
            .ok_or_else(missing)?;
        let entities = self.read_entities(&shelf.open(entity_file)?, schema.as_ref())?;
        if let Some(source) = &schema_text {
            let origin = Origin::whole(source.file.clone());
            enumerated(source).iter().for_each(|uid| _ = self.know(uid, &origin));
        }
        for file in policy_files {
            self.read_policies(&shelf.open(file)?)?;
        }
        for file in top().filter(|it| {
            it.name.to_lowercase().contains("link") && matches!(&*it.extension(), "" | "json")
        }) {
            self.read_links(&shelf.open(file)?)?;
        }
        let mut requests = Vec::new();
        for file in files.all().iter().filter(|file| file.extension() == "json") {
            if let Some(("ALLOW" | "DENY", _)) = file.name.to_uppercase().split_once('/') {
                requests.push(self.read_request(&shelf.open(file)?)?);
            }
        }
        let (actions, principal_types) = match &schema {
            Some(schema) => (self.declared_actions(schema), Vec::new()),
            None => self.likely_actions(&entities, &requests),
        };
        let (known, folder) =
            (std::mem::take(&mut self.known), entity_file.path().map(|it| folder_of(it).into()));
        Ok(CedarData { schema, entities, known, actions, principal_types, requests, folder })
    }

    fn read_entities(
        &mut self,
        source: &PolicyText,
        schema: Option<&Schema>,
    ) -> Result<Entities, Problem> {
        let datum = Datum::parse(source)?;
        for entity in datum.within(source).list()? {
            let uid = self.uid_at(entity.need("uid")?)?;
            let mut stated = entity.datum.to_json();
            stated.as_object_mut().map(|fields| fields.remove("uid"));
            stated.sort_all_objects();
            self.know(&uid, &entity.origin()).stated = Some(stated.to_string());
        }
        let read = |schema| {
            Entities::from_json_str(&source.text, schema).map_err(|error| {
                let message = DetailedError::from(&error).message;
                let named =
                    self.known.iter().filter_map(|(id, it)| Some((message.find(id.as_str())?, it)));
                named
                    .min_by_key(|it| it.0)
                    .map_or_else(|| source.error(&message), |it| it.1.origin.error(&message))
            })
        };
        read(schema).or_else(|mismatch| {
            let plain = read(None)?;
            // Without the schema, such a reference would be a record, and equal to no entity.
            if datum
                .within(source)
                .list()?
                .filter_map(|it| it.get("attrs"))
                .any(|it| has_implicit_form(it.datum))
            {
                return Err(mismatch);
            }
            self.problems.push(mismatch.origin.warning(format!(
                "{}; the entities are read without the schema",
                mismatch.message
            )));
            let actions = schema.and_then(|it| it.action_entities().ok()).unwrap_or_default();
            plain.upsert_entities(actions, None).map_err(|error| source.error(error.to_string()))
        })
    }

    fn read_policies(&mut self, source: &PolicyText) -> Result<(), Problem> {
        let set = PolicySet::from_str_with_depth_limit(&source.text, DEEPEST)
            .map_err(|error| placed(source, (&error).into()))?;
        let mut cursor = 0;
        for at in 0..set.num_of_policies() + set.num_of_templates() {
            let own = PolicyId::new(format!("policy{at}"));
            let (policy, template) = (set.policy(&own), set.template(&own));
            let whole = policy
                .map(ToString::to_string)
                .or(template.map(ToString::to_string))
                .unwrap_or_default();
            cursor += source.text[cursor..].find(&whole).unwrap_or(0);
            let (origin, text) = (source.at(&source.text[cursor..]), on_one_line(&whole));
            cursor = source.text.ceil_char_boundary(cursor + whole.len());
            let name =
                policy.and_then(|it| it.annotation("id")).or_else(|| template?.annotation("id"));
            let id =
                PolicyId::new(name.map_or_else(|| format!("policy{}", self.count), String::from));
            let twice = |_| origin.error(format!("two policies have the id \"{id}\"; change one"));
            self.count += 1;
            if let Some(template) = template {
                self.policies.set.add_template(template.new_id(id.clone())).map_err(twice)?;
                self.templates.insert(id, (text, origin));
            } else if let Some(policy) = policy.map(|it| it.new_id(id.clone())) {
                self.policies.set.add(policy.clone()).map_err(twice)?;
                let key = name.unwrap_or(&text).into();
                self.add(WrittenPolicy { policy, key, text, origin, template: None });
            }
        }
        Ok(())
    }

    fn read_links(&mut self, source: &PolicyText) -> Result<(), Problem> {
        let datum =
            Datum::json(source, if source.text.trim().is_empty() { "[]" } else { &source.text })?;
        for link in datum.within(source).list()? {
            let field = |usual, other| link.get(other).map_or_else(|| link.need(usual), Ok);
            let template = PolicyId::new(field("template_id", "templateId")?.text()?);
            let (id, mut slots, mut filled) =
                (field("link_id", "newId")?.text()?, HashMap::new(), String::new());
            for (name, value) in
                field("args", "values")?.only(&["?principal", "?resource"])?.entries()?
            {
                let uid = self.uid_at(value)?;
                filled += &format!(" {name} = {uid}");
                slots.insert(
                    if name == "?principal" { SlotId::principal() } else { SlotId::resource() },
                    uid,
                );
            }
            let linked = self.policies.set.link(template.clone(), PolicyId::new(id), slots);
            linked.map_err(|error| link.error(DetailedError::from(&error).message))?;
            if let (Some(policy), Some((text, at))) =
                (self.policies.set.policy(&PolicyId::new(id)), self.templates.get(&template))
            {
                let (policy, text, template) =
                    (policy.clone(), format!("{text}{filled}"), Some(at.clone()));
                self.add(WrittenPolicy {
                    policy,
                    key: id.into(),
                    text,
                    origin: link.origin(),
                    template,
                });
            }
        }
        Ok(())
    }

    fn read_request(&mut self, source: &PolicyText) -> Result<CedarRequest, Problem> {
        let datum = Datum::parse(source)?;
        let request = datum.within(source).only(&["principal", "action", "resource", "context"])?;
        let [principal, action, resource] =
            ["principal", "action", "resource"].map(|key| self.uid_at(request.need(key)?));
        Ok(CedarRequest {
            id: source.file.rsplit_once('.').map_or("", |it| it.0).into(),
            origin: request.origin(),
            uids: [principal?, action?, resource?],
            context: request.context()?,
            is_allowed: source.file.to_uppercase().starts_with("ALLOW"),
        })
    }

    fn add(&mut self, written: WrittenPolicy) {
        written.policy.entity_literals().iter().for_each(|uid| _ = self.know(uid, &written.origin));
        self.policies.written.insert(written.policy.id().clone(), written);
    }

    fn uid_at(&mut self, spot: Spot) -> Result<EntityUid, Problem> {
        let uid = match spot.text() {
            Ok(text) => text.parse().ok(),
            Err(_) => EntityUid::from_json(spot.datum.to_json()).ok(),
        };
        let uid =
            uid.ok_or_else(|| spot.error("this names no entity; give its type and its id"))?;
        self.know(&uid, &spot.origin());
        Ok(uid)
    }

    fn know(&mut self, uid: &EntityUid, origin: &Origin) -> &mut KnownEntity {
        let new = || KnownEntity {
            uid: uid.clone(),
            type_name: uid.type_name().to_string().into(),
            origin: origin.clone(),
            stated: None,
        };
        self.known.entry(uid.to_string().into()).or_insert_with(new)
    }

    fn declared_actions(&mut self, schema: &Schema) -> Vec<PolicyAction> {
        let result =
            Validator::new(schema.clone()).validate(&self.policies.set, ValidationMode::Strict);
        for error in result.validation_errors() {
            let written = self.policies.written.get(error.policy_id()).map(|it| &it.origin);
            let origin = written.or_else(|| Some(&self.templates.get(error.policy_id())?.1));
            self.problems.push(
                origin.cloned().unwrap_or_default().warning(format!("against the schema, {error}")),
            );
        }
        let action = |uid: &EntityUid| {
            let types: BTreeSet<Name> =
                schema.resources_for_action(uid)?.map(|it| it.to_string().into()).collect();
            Some(action(uid.to_string().into(), types)).filter(|it| !it.types.is_empty())
        };
        let mut actions: Vec<_> = schema.actions().filter_map(action).collect();
        actions.sort_by(|a, b| a.name.cmp(&b.name));
        actions
    }

    /// With no schema, the scopes of the policies say which types are principals and resources.
    fn likely_actions(
        &mut self,
        entities: &Entities,
        requests: &[CedarRequest],
    ) -> (Vec<PolicyAction>, Vec<Name>) {
        let type_of = |uid: &EntityUid| Name::from(uid.type_name().to_string());
        let is_action = |it: &&KnownEntity| it.uid.type_name().basename() == "Action";
        let others = || self.known.values().filter(|it| !is_action(it));
        let mut principals: BTreeSet<_> = requests.iter().map(|it| type_of(&it.uids[0])).collect();
        let mut resources: BTreeSet<_> = requests.iter().map(|it| type_of(&it.uids[2])).collect();
        let (mut groups, mut has_open_resource) = (BTreeSet::new(), false);
        for WrittenPolicy { policy, .. } in self.policies.written.values() {
            match policy.principal_constraint() {
                PrincipalConstraint::Eq(uid) => _ = principals.insert(type_of(&uid)),
                PrincipalConstraint::Is(of) | PrincipalConstraint::IsIn(of, _) => {
                    _ = principals.insert(of.to_string().into())
                }
                PrincipalConstraint::In(uid) => _ = groups.insert(uid),
                PrincipalConstraint::Any => {}
            }
            match policy.resource_constraint() {
                ResourceConstraint::Eq(uid) => _ = resources.insert(type_of(&uid)),
                ResourceConstraint::Is(of) | ResourceConstraint::IsIn(of, _) => {
                    _ = resources.insert(of.to_string().into())
                }
                ResourceConstraint::In(_) | ResourceConstraint::Any => has_open_resource = true,
            }
        }
        let above = |it: &KnownEntity| {
            Vec::from_iter(entities.ancestors(&it.uid).into_iter().flatten().cloned())
        };
        let parent_types: BTreeSet<_> =
            others().flat_map(|it| above(it).iter().map(type_of).collect::<Vec<_>>()).collect();
        let is_person = |it: &&KnownEntity| {
            PEOPLE.contains(&&*it.uid.type_name().basename().to_lowercase())
                || (!parent_types.contains(&it.type_name)
                    && above(it).iter().chain([&it.uid]).any(|it| groups.contains(it)))
        };
        principals.extend(others().filter(is_person).map(|it| it.type_name.clone()));
        let of_people = others().filter(|it| principals.contains(&it.type_name)).flat_map(above);
        let group_types: BTreeSet<_> =
            of_people.chain(groups.iter().cloned()).map(|it| type_of(&it)).collect();
        let every: BTreeSet<_> = others().map(|it| it.type_name.clone()).collect();
        resources.extend(
            every
                .iter()
                .filter(|it| {
                    has_open_resource && !principals.contains(*it) && !group_types.contains(*it)
                })
                .cloned(),
        );
        let [principals, resources] =
            [principals, resources].map(|it| if it.is_empty() { every.clone() } else { it });
        let [who, what] = [&principals, &resources].map(|types| some_of(&Vec::from_iter(types), 8));
        let message = format!(
            "With no schema, the principals are taken to be {who}, and the resources {what}."
        );
        let mut names: Vec<Name> =
            self.known.iter().filter(|it| is_action(&it.1)).map(|it| it.0.clone()).collect();
        if names.is_empty() {
            names.push(r#"Action::"read""#.into());
        }
        self.assumptions.push(Assumption::new(&Origin::default(), message));
        (
            names.into_iter().map(|name| action(name, resources.clone())).collect(),
            principals.into_iter().collect(),
        )
    }
}

fn action(name: Name, types: BTreeSet<Name>) -> PolicyAction {
    PolicyAction {
        name,
        types: types.into_iter().collect(),
        origins: Vec::new(),
        is_computed: true,
    }
}

fn read_schema(source: &PolicyText) -> Result<Schema, Problem> {
    if source.file.ends_with(".json") {
        Datum::parse(source)?;
        return Schema::from_json_str(&source.text)
            .map_err(|error| placed(source, (&error).into()));
    }
    Schema::from_cedarschema_str(&source.text)
        .map(|it| it.0)
        .map_err(|error| placed(source, (&error).into()))
}

/// The entities that the schema lists itself, and that no file of entities need have.
fn enumerated(schema: &PolicyText) -> Vec<EntityUid> {
    let fragment = match schema.file.ends_with(".json") {
        true => SchemaFragment::from_json_str(&schema.text).ok(),
        false => SchemaFragment::from_cedarschema_str(&schema.text).ok().map(|it| it.0),
    };
    let spaces = fragment.and_then(|it| it.to_json_value().ok()).unwrap_or_default();
    let mut uids = Vec::new();
    for (space, declared) in spaces.as_object().into_iter().flatten() {
        for (name, of) in declared["entityTypes"].as_object().into_iter().flatten() {
            let name = if space.is_empty() { name.clone() } else { format!("{space}::{name}") };
            let uid = |id| EntityUid::from_json(serde_json::json!({"type": name, "id": id})).ok();
            uids.extend(of["enum"].as_array().into_iter().flatten().filter_map(uid));
        }
    }
    uids
}

fn has_implicit_form(datum: &Datum) -> bool {
    match datum {
        Datum::List(list) => list.iter().any(has_implicit_form),
        Datum::Map(map) if map.iter().any(|it| it.0.starts_with("__")) => false,
        Datum::Map(map) => {
            let has =
                |keys: [&str; 2]| map.len() == 2 && map.iter().all(|it| keys.contains(&&*it.0));
            has(["type", "id"])
                || has(["fn", "arg"])
                || map.iter().any(|it| has_implicit_form(&it.1))
        }
        _ => false,
    }
}

fn placed(source: &PolicyText, error: DetailedError) -> Problem {
    let first = error.source_locations.first();
    let more = first.and_then(|it| it.label.as_ref()).into_iter().chain(&error.help);
    let message = more.fold(error.message.clone(), |message, more| format!("{message}; {more}"));
    Origin { file: Some(source.file.clone()), line: first.map(|it| source.line_at(it.loc.start)) }
        .error(message)
}
