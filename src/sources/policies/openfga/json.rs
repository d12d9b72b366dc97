//! An OpenFGA model as its API writes it.

use crate::model::{Name, Problem};
use crate::sources::policies::datum::{Datum, Spot};
use crate::sources::policies::relations::{
    Assignable, CelCondition, Definition, ModelDraft, Rewrite, SetOperator,
};
use crate::sources::policies::text::PolicyText;

pub fn parse(source: &PolicyText) -> Result<ModelDraft, Problem> {
    let datum = Datum::json(source, &source.text)?;
    let whole = datum.within(source);
    // The API lists the newest model first.
    let listed = whole.list_of("authorization_models")?.first().copied();
    let model = whole.get("authorization_model").or(listed).unwrap_or(whole);
    let version = model.need("schema_version")?;
    if !matches!(version.text()?, "1.1" | "1.2") {
        return Err(
            version.error("only the schema versions 1.1 and 1.2 are read; migrate the model")
        );
    }
    let mut draft = ModelDraft::default();
    for of in model.list_of("type_definitions")? {
        let type_name =
            Name::from(of.only(&["type", "relations", "metadata"])?.need("type")?.text()?);
        draft.types.push((type_name.clone(), of.origin()));
        for (name, rule) in
            of.get("relations").map(Spot::entries).transpose()?.into_iter().flatten()
        {
            let about = of.get("metadata").and_then(|it| it.get("relations")?.get(name));
            let listed =
                about.map_or(Ok(Vec::new()), |it| it.list_of("directly_related_user_types"))?;
            draft.definitions.push(Definition {
                type_name: type_name.clone(),
                name: name.into(),
                assignable: listed.into_iter().map(assignable).collect::<Result<_, _>>()?,
                rewrite: rewrite(rule)?,
                origin: rule.origin(),
            });
        }
    }
    for (name, it) in model.get("conditions").map(Spot::entries).transpose()?.into_iter().flatten()
    {
        let parameters = it.get("parameters").map(Spot::entries).transpose()?.into_iter().flatten();
        let parameters = parameters.map(|(name, of)| Ok((name.into(), type_name(of)?.into())));
        let (parameters, expression) =
            (parameters.collect::<Result<_, Problem>>()?, it.need("expression")?.text()?);
        draft.conditions.push(CelCondition::new(
            name.into(),
            parameters,
            expression.into(),
            it.origin(),
        )?);
    }
    Ok(draft)
}

fn assignable(it: Spot) -> Result<Assignable, Problem> {
    it.only(&["type", "relation", "wildcard", "condition"])?;
    Ok(Assignable {
        type_name: it.need("type")?.text()?.into(),
        relation: it.text_of("relation")?.map(Name::from),
        is_wildcard: it.get("wildcard").is_some(),
        condition: it.text_of("condition")?.map(Name::from),
        expires: false,
    })
}

fn rewrite(rule: Spot) -> Result<Rewrite, Problem> {
    let mut kinds = rule.entries()?.filter(|it| !matches!(it.1.datum, Datum::Null));
    let (Some((kind, it)), None) = (kinds.next(), kinds.next()) else {
        return Err(rule.error("a relation's rule has exactly one of this, computedUserset, tupleToUserset, union, intersection and difference"));
    };
    let relation = |it: Spot| Ok::<_, Problem>(Name::from(it.need("relation")?.text()?));
    let joined = |operator, operands: Vec<Spot>| match &operands[..] {
        [] => Err(it.error(format!("this {kind} is empty; give it a `child`"))),
        _ => Ok(Rewrite::joined(
            operator,
            operands.into_iter().map(rewrite).collect::<Result<_, _>>()?,
        )),
    };
    match kind {
        "this" => Ok(Rewrite::Direct),
        "computedUserset" | "computed_userset" => Ok(Rewrite::Computed(relation(it)?)),
        "tupleToUserset" | "tuple_to_userset" => {
            let target = relation(
                it.get("computed_userset").map_or_else(|| it.need("computedUserset"), Ok)?,
            )?;
            Ok(Rewrite::Arrow {
                through: relation(it.need("tupleset")?)?,
                target,
                needs_all: false,
            })
        }
        "union" => joined(SetOperator::Union, it.list_of("child")?),
        "intersection" => joined(SetOperator::Intersection, it.list_of("child")?),
        "difference" => {
            joined(SetOperator::Exclusion, vec![it.need("base")?, it.need("subtract")?])
        }
        _ => Err(it.error(format!("`{kind}` is no kind of rule in OpenFGA"))),
    }
}

fn type_name(of: Spot) -> Result<String, Problem> {
    let name = of.need("type_name")?.text()?.trim_start_matches("TYPE_NAME_").to_lowercase();
    Ok(match of.list_of("generic_types")?.first() {
        Some(&inner) => format!("{name}<{}>", type_name(inner)?),
        None => name,
    })
}
