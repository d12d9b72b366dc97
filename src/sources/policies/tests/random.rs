//! Random schemas against an evaluator that shares no code with the real one.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::open;
use crate::access::Verdict;
use crate::model::rulebook::Holds;

const NAMES: [&str; 6] = ["r0", "r1", "r2", "p0", "p1", "p2"];
const STORED: usize = 3;
const OBJECTS: usize = 5;
const USERS: usize = 3;
/// How a tuple ends, and whether it then surely and possibly counts. The last has expired.
const ENDINGS: [(&str, bool, bool); 6] = [
    ("", true, true),
    ("[c:{\"x\":true}]", true, true),
    ("[expiration:2030-01-01T00:00:00Z]", true, true),
    ("[c]", false, true),
    ("[c:{\"x\":false}]", false, false),
    ("[expiration:2020-01-01T00:00:00Z]", false, false),
];

enum Expression {
    Name(usize),
    Any(usize),
    All(usize),
    Joined(char, Box<[Expression; 2]>),
}

#[derive(Clone, Copy, PartialEq)]
enum Who {
    User(usize),
    Everyone,
    Set(usize, usize),
}

struct Model {
    permissions: Vec<Expression>,
    /// Object, relation, subject and ending.
    tuples: Vec<(usize, usize, Who, usize)>,
    /// Object, the object above it, and ending.
    links: Vec<(usize, usize, usize)>,
}

/// Pairs of an object and a name.
type Held = BTreeSet<(usize, usize)>;

/// In a layered model, an exclusion takes away only what is defined before it.
fn expression(rng: &mut Rng, names: usize, taken: usize, depth: usize) -> Expression {
    match rng.usize(..if depth == 0 { 6 } else { 14 }) {
        0..3 => Expression::Name(rng.usize(..names)),
        3..5 => Expression::Any(rng.usize(..names)),
        5 => Expression::All(rng.usize(..names)),
        kind => {
            let sign = ['+', '+', '&', '-'][kind % 4];
            let right = if sign == '-' { taken } else { names };
            Expression::Joined(
                sign,
                [names, right].map(|names| expression(rng, names, taken, depth - 1)).into(),
            )
        }
    }
}

fn written(expression: &Expression) -> String {
    match expression {
        Expression::Name(at) => NAMES[*at].into(),
        Expression::Any(at) => format!("up->{}", NAMES[*at]),
        Expression::All(at) => format!("up.all({})", NAMES[*at]),
        Expression::Joined(sign, both) => {
            format!("({} {sign} {})", written(&both[0]), written(&both[1]))
        }
    }
}

impl Model {
    fn random(rng: &mut Rng, is_layered: bool) -> Self {
        let limits = |at: usize| if is_layered { (at + 1, at) } else { (NAMES.len(), NAMES.len()) };
        let permissions = (STORED..NAMES.len())
            .map(|at| expression(rng, limits(at).0, limits(at).1, 3))
            .collect();
        let ending =
            |rng: &mut Rng| if rng.usize(..2) > 0 { 0 } else { rng.usize(..ENDINGS.len()) };
        let tuple = |rng: &mut Rng| {
            let who = match rng.usize(..12) {
                0 => Who::Everyone,
                1..5 => Who::Set(
                    rng.usize(..OBJECTS),
                    rng.usize(..if is_layered { STORED } else { NAMES.len() }),
                ),
                _ => Who::User(rng.usize(..USERS)),
            };
            (rng.usize(..OBJECTS), rng.usize(..STORED), who, ending(rng))
        };
        let tuples = (0..rng.usize(6..28)).map(|_| tuple(rng)).collect();
        let links = (0..rng.usize(1..9))
            .map(|_| (rng.usize(..OBJECTS), rng.usize(..OBJECTS), ending(rng)))
            .collect();
        Self { permissions, tuples, links }
    }

    fn files(&self) -> [String; 2] {
        let allowed = |types: Vec<String>| {
            Vec::from_iter(
                types.iter().map(|it| format!("{it} | {it} with c | {it} with expiration")),
            )
            .join(" | ")
        };
        let subjects = allowed(
            ["user".into(), "user:*".into()]
                .into_iter()
                .chain(NAMES.map(|it| format!("o#{it}")))
                .collect(),
        );
        let mut schema = format!(
            "definition user {{}}\ncaveat c(x bool) {{ x }}\ndefinition o {{\nrelation up: {}\n",
            allowed(vec!["o".into()])
        );
        schema.extend(NAMES[..STORED].iter().map(|name| format!("relation {name}: {subjects}\n")));
        schema.extend(
            NAMES[STORED..]
                .iter()
                .zip(&self.permissions)
                .map(|(name, it)| format!("permission {name} = {}\n", written(it))),
        );
        let tuples = self.tuples.iter().map(|&(object, relation, who, ending)| {
            let who = match who {
                Who::User(user) => format!("user:{user}"),
                Who::Everyone => "user:*".into(),
                Who::Set(object, name) => format!("o:{object}#{}", NAMES[name]),
            };
            format!("o:{object}#{}@{who}{}\n", NAMES[relation], ENDINGS[ending].0)
        });
        let links = self
            .links
            .iter()
            .map(|&(from, to, ending)| format!("o:{from}#up@o:{to}{}\n", ENDINGS[ending].0));
        [schema + "}", tuples.chain(links).collect()]
    }

    /// The well-founded answer: what surely holds and what possibly does, each refined by the other.
    fn answer(&self, user: usize) -> [Held; 2] {
        let mut surely = Held::new();
        loop {
            let possibly = self.least(user, true, &surely);
            let next = self.least(user, false, &possibly);
            if std::mem::replace(&mut surely, next) == surely {
                return [surely, possibly];
            }
        }
    }

    fn least(&self, user: usize, hopes: bool, opposite: &Held) -> Held {
        let mut held = Held::new();
        loop {
            let holds = |&(object, name): &(usize, usize)| match name.checked_sub(STORED) {
                Some(at) => self.holds(&self.permissions[at], object, hopes, [&held, opposite]),
                None => self.tuples.iter().any(|&(on, relation, who, ending)| {
                    let is_them = match who {
                        Who::Set(object, name) => held.contains(&(object, name)),
                        who => who == Who::Everyone || who == Who::User(user),
                    };
                    (on, relation) == (object, name) && counts(ending, hopes) && is_them
                }),
            };
            let next = (0..OBJECTS)
                .flat_map(|object| (0..NAMES.len()).map(move |name| (object, name)))
                .filter(holds)
                .collect();
            if std::mem::replace(&mut held, next) == held {
                return held;
            }
        }
    }

    fn holds(
        &self,
        expression: &Expression,
        object: usize,
        hopes: bool,
        [held, opposite]: [&Held; 2],
    ) -> bool {
        let mut links =
            self.links.iter().filter(|it| it.0 == object && it.2 != ENDINGS.len() - 1).peekable();
        let leads = |name| {
            move |&(_, to, ending): &(usize, usize, usize)| {
                counts(ending, hopes) && held.contains(&(to, name))
            }
        };
        match expression {
            Expression::Name(name) => held.contains(&(object, *name)),
            Expression::Any(name) => links.any(leads(*name)),
            Expression::All(name) => links.peek().is_some() && links.all(leads(*name)),
            Expression::Joined(sign, both) => {
                let [left, right] =
                    [0, 1].map(|at| self.holds(&both[at], object, hopes, [held, opposite]));
                match sign {
                    '+' => left || right,
                    '&' => left && right,
                    _ => left && !self.holds(&both[1], object, !hopes, [opposite, held]),
                }
            }
        }
    }
}

fn counts(ending: usize, hopes: bool) -> bool {
    if hopes { ENDINGS[ending].2 } else { ENDINGS[ending].1 }
}

#[test]
fn row_column_cell_and_why_agree_with_the_reference_on_random_models() {
    let mut seen = [0; 3];
    for seed in 0..150 {
        let (is_layered, action) = (seed % 3 > 0, NAMES.len() - 1 - (seed as usize / 3) % 4);
        let model = Model::random(&mut Rng::with_seed(seed), is_layered);
        let [schema, tuples] = model.files();
        let world = open(&[("s.zed", &schema), ("r.txt", &tuples)], NAMES[action], Value::Null);
        let (kb, access, number) =
            (world.kb(), world.snapshot.policy(), |id: &str| id[id.len() - 1..].parse().unwrap());
        let policy = kb.policy.as_ref().unwrap();
        for user in kb.user_ixs() {
            let (who, row) = (&kb.user(user).id, access.mask(user, world.now));
            let [surely, possibly] = model.answer(number(who));
            for item in kb.item_ixs() {
                let (id, verdict) = (kb.item(item).id(), world.verdict(user, item));
                let shown =
                    format!("seed {seed}: {id}#{}@{who}\n{schema}\n{tuples}", NAMES[action]);
                let found = if verdict == Verdict::Unresolved {
                    Holds::Unknown
                } else {
                    (verdict == Verdict::Visible).into()
                };
                let held =
                    [&surely, &possibly].map(|it| usize::from(it.contains(&(number(id), action))));
                let expected = [Holds::No, Holds::Unknown, Holds::Yes][held[0] + held[1]];
                // A cycle through an exclusion may stay unresolved where the reference decides it.
                assert!(
                    found == expected || (!is_layered && found == Holds::Unknown),
                    "{found:?}, {shown}"
                );
                assert_eq!(row.contains(item), found == Holds::Yes, "{shown}");
                assert_eq!(access.column(item, world.now)[user.index()], verdict, "{shown}");
                let cell = policy.cell(who, id, world.now).unwrap();
                assert_eq!(policy.rulebook.explain(&cell).unwrap().holds, found, "{shown}");
                seen[found as usize] += 1;
                if item.index() == user.index()
                    && let Some(edits) = policy.rulebook.flips(&cell).first()
                {
                    let edited = world.edited(edits, &Default::default()).unwrap();
                    assert_ne!(
                        edited.view(user).mask().contains(item),
                        found == Holds::Yes,
                        "{edits:?}, {shown}"
                    );
                }
            }
        }
    }
    assert!(seen.iter().all(|&cells| cells > 40), "{seen:?}");
}
