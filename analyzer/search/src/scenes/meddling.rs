//! Carries the members of an invented state over to one that a constructor has made.

use pathlens_exec::scene::{Act, Argument, Deed, Link};
use pathlens_ir::Program;

use super::author::SUBJECT;
use crate::{Binding, Datum, Root, Step, Test};

/// How many pointers away from the handle a member may lie.
const MOST_LINKS: usize = 3;

/// An act for each number and each null pointer behind one of a test's parameters.
pub(super) fn settings(program: &Program, test: &Test, parameter: usize) -> Vec<Act> {
    let target = |it: &Binding| match &it.value {
        Datum::Pointer { object, offset: 0 } => test.objects.iter().position(|it| it.name == *object),
        _ => None,
    };
    let own = test.inputs.iter().find(|it| it.root == Root::Parameter(parameter));
    let (mut reached, mut acts) = (Vec::from_iter(own.and_then(target).map(|it| (it, vec![]))), vec![]);
    for next in 0.. {
        let Some((object, way)) = reached.get(next).cloned() else { break };
        for binding in test.inputs.iter().filter(|it| it.root == Root::Object(object)) {
            let Some(links) = link(program, &binding.steps).map(|it| [&way[..], &[it]].concat()) else {
                continue;
            };
            let value = match (target(binding), &binding.value) {
                (Some(to), _) if links.len() < MOST_LINKS && reached.iter().all(|it| it.0 != to) => {
                    reached.push((to, links));
                    continue;
                }
                (_, Datum::Null) => Argument::Null,
                (_, Datum::Signed(number)) => Argument::Number(*number as u64),
                (_, Datum::Unsigned(number)) => Argument::Number(*number as u64),
                _ => continue,
            };
            acts.push(Act { deed: Deed::Set(SUBJECT, links), arguments: vec![value], times: 1 });
        }
    }
    acts
}

/// `None` unless the steps lead to a member of the first element.
fn link(program: &Program, steps: &[Step]) -> Option<Link> {
    let (cast, members) = match steps {
        [Step::View { offset: 0, element }, Step::Index(0), rest @ ..] => {
            (Some(program.types(*element).declare(element.id, "")?.trim().into()), rest)
        }
        [Step::Index(0), rest @ ..] => (None, rest),
        _ => return None,
    };
    let names = members.iter().map(|it| if let Step::Field(name) = it { Some(&**name) } else { None });
    Some(Link { cast, member: names.collect::<Option<Vec<_>>>()?.join(".").into() })
}
